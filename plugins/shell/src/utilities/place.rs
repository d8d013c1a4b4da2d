//! `cp`, `mv` and `ln`, which each put their sources in a place.

use std::io::{self, ErrorKind};

use fumehood_sdk::fs::{self, Kind};

use super::paths;
use crate::call::{Call, Result, at};
use crate::files::{self, Copying, base_name, join};
use crate::options::Options;

/// A source, and where it goes, as the user would write them.
struct Pair {
    source: String,
    target: String,
}

/// Reads the operands as `SOURCE TARGET` or as `SOURCE... FOLDER`.
fn pairs(call: &Call<'_>, options: &Options) -> Result<Vec<Pair>> {
    let (last, sources) = match (options.value("t"), options.required()?) {
        (Some(folder), sources) => (folder, sources),
        (None, sources @ [_]) if call.name == "ln" => (".", sources),
        (None, [sources @ .., last]) if !sources.is_empty() => (last.as_str(), sources),
        (None, _) => return Err("missing destination file operand".into()),
    };
    let path = call.path(last);
    let is_kept_link =
        options.has("no-dereference") && call.name == "ln" && fs::read_link(&path).is_ok();
    if files::is_folder(&path) && !options.has("T") && !is_kept_link {
        let inside = |source: &String| {
            let name = if options.has("parents") { source } else { base_name(source) };
            Pair { source: source.clone(), target: join(last, name) }
        };
        return Ok(sources.iter().map(inside).collect());
    }
    match sources {
        [source]
            if !options.has("t")
                && (!last.ends_with('/') || files::is_folder(&call.path(source))) =>
        {
            Ok(vec![Pair { source: source.clone(), target: last.to_owned() }])
        }
        _ => Err(format!("target '{last}' is not a directory").into()),
    }
}

/// Whether `-n`, `-i` or `-u` leaves a target as it is. Nobody can answer the question of `-i`.
fn is_spared(options: &Options, from: &str, to: &str) -> bool {
    let Ok(old) = fs::symlink_metadata(to) else { return false };
    let is_current = || fs::metadata(from).is_ok_and(|new| new.modified <= old.modified);
    matches!(options.last_of(&["n", "i", "f"]), Some("n" | "i"))
        || (options.has("u") && is_current())
}

fn check_apart(from: &str, to: &str) -> io::Result<()> {
    match to.strip_prefix(from) {
        Some("") => Err(io::Error::other("they are the same file")),
        Some(rest) if rest.starts_with('/') => Err(io::Error::other("it would be inside itself")),
        _ => Ok(()),
    }
}

async fn conclude(
    call: &mut Call<'_>,
    options: &Options,
    pair: &Pair,
    done: io::Result<()>,
) -> Result<()> {
    let Pair { source, target } = pair;
    let verb = match call.name {
        "cp" => "copy",
        "mv" => "move",
        _ => "link",
    };
    match done {
        Err(error) => {
            call.fail(at(&format!("cannot {verb} '{source}' to '{target}'"))(error)).await?
        }
        Ok(()) if !options.has("v") => {}
        Ok(()) if call.name == "mv" => call.print(format!("renamed '{source}' -> '{target}'\n")),
        Ok(()) if call.name == "ln" => call.print(format!("'{target}' -> '{source}'\n")),
        Ok(()) => call.print(format!("'{source}' -> '{target}'\n")),
    }
    Ok(())
}

pub(super) async fn cp(call: &mut Call<'_>) -> Result<u8> {
    let known = "r|R|recursive a|archive p|preserve? L|dereference P|d|no-dereference f|force n|no-clobber \
        i|interactive u|update v|verbose t|target-directory= T|no-target-directory parents";
    let options = Options::of(call, known)?;
    let is_recursive = options.has("r") || options.has("a");
    let copying = Copying {
        follows_links: options.last_of(&["L", "P", "a"]).map_or(!is_recursive, |key| key == "L"),
        keeps_metadata: options.has("p") || options.has("a"),
        spares: &|from, to| is_spared(&options, from, to),
    };
    for pair in pairs(call, &options)? {
        let [from, to] = [call.path(&pair.source), call.path(&pair.target)];
        if from.starts_with("/dev/") || to.starts_with("/dev/") {
            let bytes = call.read(&pair.source).await?;
            call.write(&pair.target, &bytes).await?;
        } else if !is_recursive && files::is_folder(&from) {
            call.fail(format!("-r not specified; omitting directory '{}'", pair.source)).await?;
        } else {
            let made = if options.has("parents") { files::create_parents(&to) } else { Ok(()) };
            let done = made.and(check_apart(&from, &to)).and_then(|()| copying.copy(&from, &to));
            conclude(call, &options, &pair, done).await?;
        }
    }
    Ok(0)
}

pub(super) async fn mv(call: &mut Call<'_>) -> Result<u8> {
    let known = "f|force n|no-clobber i|interactive u|update v|verbose t|target-directory= T|no-target-directory";
    let options = Options::of(call, known)?;
    for pair in pairs(call, &options)? {
        let [from, to] = [call.path(&pair.source), call.path(&pair.target)];
        if !is_spared(&options, &from, &to) {
            let done = check_apart(&from, &to).and_then(|()| files::rename(&from, &to));
            conclude(call, &options, &pair, done).await?;
        }
    }
    Ok(0)
}

pub(super) async fn ln(call: &mut Call<'_>) -> Result<u8> {
    let known = "s|symbolic f|force no-dereference|n r|relative v|verbose t|target-directory= T|no-target-directory";
    let options = Options::of(call, known)?;
    for pair in pairs(call, &options)? {
        let [from, to] = [call.path(&pair.source), call.path(&pair.target)];
        let link = || {
            match fs::symlink_metadata(&to) {
                Ok(old) if options.has("f") && old.kind != Kind::Dir && from != to => {
                    fs::remove_file(&to)?
                }
                Ok(_) => return Err(ErrorKind::AlreadyExists.into()),
                Err(_) => {}
            }
            match options.has("s") {
                true if options.has("r") => {
                    fs::symlink(paths::relative(&from, files::parent(&to)), &to)
                }
                true => fs::symlink(&pair.source, &to),
                false => fs::hard_link(&from, &to),
            }
        };
        conclude(call, &options, &pair, link()).await?;
    }
    Ok(0)
}
