//! `mkdir`, `rm` and `chmod`.

use std::io::{self, ErrorKind};

use fumehood_sdk::fs::{self, Kind};

use crate::call::{Call, Result, at};
use crate::files::{self, Walk, base_name};
use crate::options::Options;

pub(super) async fn mkdir(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "p|parents v|verbose m|mode=")?;
    let mode = options.value("m").map(|text| changed_mode(text, 0o777, true)).transpose()?;
    for operand in options.required()? {
        let parents = operand.match_indices('/').map(|(index, _)| &operand[..index]);
        for name in
            parents.filter(|name| options.has("p") && !name.is_empty()).chain([operand.as_str()])
        {
            let path = call.path(name);
            if options.has("p") && files::is_folder(&path) {
                continue;
            }
            let mode = mode.filter(|_| name == operand);
            let made = files::create_folder(&path);
            if let Err(error) =
                made.and_then(|()| mode.map_or(Ok(()), |mode| files::set_mode(&path, mode)))
            {
                call.fail(at(&format!("cannot create directory '{name}'"))(error)).await?;
                break;
            }
            if options.has("v") {
                call.print(format!("mkdir: created directory '{name}'\n"));
            }
        }
    }
    Ok(0)
}

pub(super) async fn rm(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "r|R|recursive f|force d|dir v|verbose")?;
    let operands = if options.has("f") { &options.operands } else { options.required()? };
    for operand in operands {
        let path = call.path(operand);
        let kind = fs::symlink_metadata(&path).map(|found| found.kind);
        let is_folder = matches!(kind, Ok(Kind::Dir));
        let removed = match kind {
            _ if operand.is_empty() => Err(ErrorKind::NotFound.into()),
            _ if path == "/" || matches!(base_name(operand), "." | "..") => {
                Err(io::Error::other("refusing to remove '/', '.' or '..'"))
            }
            Ok(Kind::Dir) if !options.has("r") && !options.has("d") => {
                Err(ErrorKind::IsADirectory.into())
            }
            _ => files::remove(&path, options.has("r")),
        };
        match removed {
            Err(error) if error.kind() == ErrorKind::NotFound && options.has("f") => {}
            Err(error) => call.fail(at(&format!("cannot remove '{operand}'"))(error)).await?,
            Ok(()) if options.has("v") => {
                call.print(format!(
                    "removed {}'{operand}'\n",
                    if is_folder { "directory " } else { "" }
                ));
            }
            Ok(()) => {}
        }
    }
    Ok(0)
}

pub(super) async fn chmod(call: &mut Call<'_>) -> Result<u8> {
    // A mode such as `-x` looks like an option.
    let is_flag = |arg: &&String| matches!(arg.as_str(), "-R" | "--recursive" | "--");
    let (flags, words): (Vec<&String>, Vec<&String>) = call.args.iter().partition(is_flag);
    let (text, operands) =
        words.split_first().filter(|_| words.len() > 1).ok_or("missing operand")?;
    let is_recursive = flags.iter().any(|flag| *flag != "--");
    changed_mode(text, 0, false)?;
    for operand in operands {
        let change = || {
            let mut walk = Walk::new(operand, call.path(operand), true).map_err(at(operand))?;
            while let Some(found) = walk.find(|found| found.kind != Kind::Symlink) {
                let is_folder = found.kind == Kind::Dir;
                let mode = changed_mode(text, files::mode(&found.path, found.kind), is_folder)?;
                files::set_mode(&found.path, mode).map_err(at(&found.shown))?;
                if is_folder && is_recursive {
                    walk.enter(&found).map_err(at(&found.shown))?;
                }
            }
            Ok::<(), String>(())
        };
        if let Err(message) = change() {
            call.fail(message).await?;
        }
    }
    Ok(0)
}

/// A mode after a change such as `755` or `u+x,go-w`.
pub(super) fn changed_mode(
    text: &str,
    mode: u32,
    is_folder: bool,
) -> std::result::Result<u32, String> {
    let mask = |letters: &str, names: &str, masks: &[u32]| {
        letters.chars().try_fold(0, |all, letter| Some(all | masks[names.find(letter)?]))
    };
    let apply = |mode: u32, clause: &str| {
        let (who, rest) = clause.split_at(clause.find(['+', '-', '='])?);
        let searchable = if is_folder || mode & 0o111 != 0 { 0o111 } else { 0 };
        let what = mask(&rest[1..], "rwxX", &[0o444, 0o222, 0o111, searchable])?;
        // With no users named, the umask of 022 applies.
        let who =
            if who.is_empty() { 0o755 } else { mask(who, "ugoa", &[0o700, 0o070, 0o007, 0o777])? };
        Some(match &rest[..1] {
            "+" => mode | (who & what),
            "-" => mode & !(who & what),
            _ => (mode & !who) | (who & what),
        })
    };
    let octal = u32::from_str_radix(text, 8).ok().filter(|_| !text.starts_with('+'));
    octal
        .or_else(|| text.split(',').try_fold(mode, apply))
        .ok_or_else(|| format!("invalid mode: '{text}'"))
}
