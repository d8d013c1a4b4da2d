//! `unzip`.

use std::io;
use std::time::Duration;

use fumehood_sdk::fs;

use super::archive::{self, Member};
use super::{stored_name, take_excluded};
use crate::call::{Call, Result, at};
use crate::files::{self, base_name};
use crate::options::Options;
use crate::pattern;

const NOTHING_MATCHED: u8 = 11;

pub(in crate::utilities) async fn unzip(call: &mut Call<'_>) -> Result<u8> {
    let mut args = call.args.to_vec();
    let excluded = take_excluded(&mut args)?;
    let options = Options::parse(&args, "l p t q o n j d= Z 1")?;
    let (name, globs) = options.required()?.split_first().ok_or("missing operand")?;
    let with_ending = format!("{name}.zip");
    let name = if files::check_file(&call.path(name)).is_err()
        && files::is_mounted(&call.path(&with_ending))
    {
        &with_ending
    } else {
        name
    };
    let mut members = archive::read(&call.read(name).await?)?;
    let globs: Vec<_> =
        globs.iter().map(|glob| pattern::glob(glob, false)).collect::<Result<_>>()?;
    members.retain(|member| {
        let matches = |glob: &regex::bytes::Regex| glob.is_match(member.name.as_bytes());
        (globs.is_empty() || globs.iter().any(matches)) && !excluded.iter().any(matches)
    });
    if members.is_empty() && !globs.is_empty() {
        call.warn("caution: filename not matched").await?;
        return Ok(NOTHING_MATCHED);
    }
    let is_quiet = options.last_of(&["q", "p", "Z"]).is_some();
    if !is_quiet {
        call.print(format!("Archive:  {name}\n"));
    }
    match options.last_of(&["l", "p", "t", "Z"]) {
        Some("Z") if !options.has("1") => return Err("-Z is here only as -Z1; use -l".into()),
        Some("Z") => members.iter().for_each(|member| call.print(format!("{}\n", member.name))),
        Some("l") => call.print(listing(&members)?),
        Some("p") => {
            for member in &members {
                call.print(member.content()?);
            }
        }
        Some(_) => {
            for member in &members {
                member.content()?;
                if !is_quiet {
                    call.print(format!("    testing: {:22}   OK\n", member.name));
                }
            }
            call.print(format!("No errors detected in compressed data of {name}.\n"));
        }
        None => return extract(call, &members, &options).await,
    }
    Ok(0)
}

fn listing(members: &[Member]) -> Result<String> {
    let mut text =
        "  Length      Date    Time    Name\n---------  ---------- -----   ----\n".to_owned();
    for member in members {
        let time = files::format_time(modified(member), "%F %R")?;
        text += &format!("{:9}  {time}   {}\n", member.size, member.name);
    }
    let total: u64 = members.iter().map(|member| member.size).sum();
    let noun = if members.len() == 1 { "file" } else { "files" };
    Ok(text + &format!("---------{0:21}-------\n{total:9}{0:21}{1} {noun}\n", "", members.len()))
}

fn modified(member: &Member) -> Duration {
    Duration::from_secs(member.modified.max(0).unsigned_abs())
}

async fn extract(call: &mut Call<'_>, members: &[Member], options: &Options) -> Result<u8> {
    let mut status = 0;
    // Links come last, so that no member is written through one.
    let (links, others): (Vec<&Member>, Vec<&Member>) =
        members.iter().partition(|member| member.is_link());
    for member in others.into_iter().chain(links) {
        let name = if options.has("j") { base_name(&member.name) } else { &member.name };
        let shown = files::join(
            options.value("d").unwrap_or_default(),
            &stored_name(name, member.is_folder()),
        );
        let path = call.path(&shown);
        let exists = fs::symlink_metadata(&path).is_ok();
        if (member.is_folder() && (exists || options.has("j"))) || (exists && options.has("n")) {
            continue;
        }
        if exists && !options.has("o") {
            call.warn(format!("{shown} is there already; give -o to replace it")).await?;
            status = 1;
            continue;
        }
        create(member, &path, member.content()?).map_err(at(&shown))?;
        if !options.has("q") {
            call.print(match member.is_stored() {
                _ if member.is_folder() => format!("   creating: {shown}\n"),
                true => format!(" extracting: {shown:22}  \n"),
                false => format!("  inflating: {shown:22}  \n"),
            });
        }
    }
    Ok(status)
}

fn create(member: &Member, path: &str, content: Vec<u8>) -> io::Result<()> {
    if member.is_folder() {
        return fs::create_dir_all(path);
    }
    files::create_parents(path)?;
    if fs::symlink_metadata(path).is_ok() {
        fs::remove_file(path)?;
    }
    if member.is_link() {
        return fs::symlink(String::from_utf8_lossy(&content), path);
    }
    fs::write(path, content)?;
    files::set_mode(path, if member.mode & 0o100 == 0 { 0o644 } else { 0o755 })?;
    fs::set_modified(path, modified(member))
}
