//! `zip` and `unzip`. bashkit's own have a format that no other program reads.

mod archive;
mod unzip;

use fumehood_sdk::fs::{self, Kind};

use crate::call::{Call, Result, at};
use crate::files::{self, Walk, base_name};
use crate::options::Options;
use crate::pattern;
use archive::Member;
pub(super) use unzip::unzip;

const OPTIONS: &str = "r|recurse-paths q|quiet j|junk-paths D|no-dir-entries X|no-extra u|update #";
const NOTHING_TO_DO: u8 = 12;

/// Takes `-x` and the globs after it out of a command line.
fn take_excluded(args: &mut Vec<String>) -> Result<Vec<regex::bytes::Regex>> {
    let mut globs = Vec::new();
    while let Some(start) = args.iter().position(|arg| arg == "-x") {
        let count = args[start + 1..].iter().take_while(|arg| !arg.starts_with('-')).count();
        for glob in args.drain(start..=start + count).skip(1) {
            globs.push(pattern::glob(glob.trim_start_matches("./"), false)?);
        }
    }
    Ok(globs)
}

pub(super) async fn zip(call: &mut Call<'_>) -> Result<u8> {
    let mut args = call.args.to_vec();
    let excluded = take_excluded(&mut args)?;
    let options = Options::parse(&args, OPTIONS)?;
    let (target, operands) = options.required()?.split_first().ok_or("missing operand")?;
    let target = if target == "-" || base_name(target).contains('.') {
        target.clone()
    } else {
        format!("{target}.zip")
    };
    let is_quiet = options.has("q") || target == "-";
    let old = fs::read(call.path(&target)).ok();
    let mut members = old.as_deref().map(archive::read).transpose()?.unwrap_or_default();
    let level = options.number("#")?.unwrap_or(6);
    let mut has_added = false;
    for operand in operands {
        let Ok(walk) = Walk::new(operand, call.path(operand), true) else {
            call.warn(format!("name not matched: {operand}")).await?;
            continue;
        };
        let mut walk = walk.following_links(true);
        while let Some(found) = walk.next() {
            let is_folder = found.kind == Kind::Dir;
            if is_folder && options.has("r") {
                walk.enter(&found).map_err(at(&found.shown))?;
            }
            let name = stored_name(
                if options.has("j") { base_name(&found.shown) } else { &found.shown },
                is_folder,
            );
            let is_left_out = (is_folder && options.last_of(&["j", "D"]).is_some())
                || excluded.iter().any(|glob| glob.is_match(name.as_bytes()));
            if name.is_empty() || is_left_out || found.path == call.path(&target) {
                continue;
            }
            let content = if is_folder { Vec::new() } else { call.read(&found.shown).await? };
            let modified =
                fs::metadata(&found.path).map_err(at(&found.shown))?.modified.as_secs() as i64;
            let member =
                Member::new(name, &content, files::mode(&found.path, found.kind), modified, level)?;
            let place =
                members.iter().position(|old| old.name == member.name).filter(|_| old.is_some());
            if !is_quiet {
                let verb = if place.is_some() { "updating" } else { "  adding" };
                call.print(format!("{verb}: {} ({})\n", member.name, member.saving()));
            }
            match place {
                Some(place) => members[place] = member,
                None => members.push(member),
            }
            has_added = true;
        }
    }
    if !has_added {
        call.warn(format!("nothing to do ({target})")).await?;
        return Ok(NOTHING_TO_DO);
    }
    call.write(&target, &archive::write(&members)?).await?;
    Ok(0)
}

/// A path without what would lead out of the folder that it is unpacked in.
fn stored_name(path: &str, is_folder: bool) -> String {
    let name = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "." | ".."))
        .collect::<Vec<_>>()
        .join("/");
    if is_folder && !name.is_empty() { name + "/" } else { name }
}
