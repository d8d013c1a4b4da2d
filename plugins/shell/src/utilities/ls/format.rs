//! How `ls` shows entries.

use std::io::{self, ErrorKind};
use std::time::Duration;

use fumehood_sdk::clock;
use fumehood_sdk::fs::{self, Kind};

use crate::call::{Call, Result};
use crate::files;
use crate::options::Options;

/// The user and the group of every file, which `whoami` prints too.
pub(crate) const OWNER: &str = "sandbox";
/// The age up to which a time is shown with its hour, and not with its year.
const RECENT: Duration = Duration::from_secs(183 * 86_400);

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) kind: Kind,
    pub(crate) size: u64,
    pub(crate) modified: Duration,
}

impl Entry {
    pub(crate) async fn of(
        call: &Call<'_>,
        name: &str,
        path: String,
        follows: bool,
    ) -> io::Result<Self> {
        let found = if follows { fs::metadata(&path) } else { fs::symlink_metadata(&path) };
        let name = name.to_owned();
        if let Ok(found) = found {
            return Ok(Self {
                name,
                path,
                kind: found.kind,
                size: found.size,
                modified: found.modified,
            });
        }
        // Only bashkit's view has /bin and /dev.
        let found = call.shell.fs.stat(path.as_ref()).await.map_err(|_| ErrorKind::NotFound)?;
        let kind = if found.file_type.is_dir() { Kind::Dir } else { Kind::File };
        Ok(Self { name, path, kind, size: found.size, modified: Duration::ZERO })
    }

    pub(crate) fn mode(&self) -> u32 {
        files::mode(&self.path, self.kind)
    }
}

pub(super) fn is_long(options: &Options) -> bool {
    options.last_of(&["l", "g", "o", "n", "full-time"]).is_some()
}

/// A kind and a mode, as in `-rw-r--r--`.
pub(crate) fn rights(kind: Kind, mode: u32) -> String {
    let first = match kind {
        Kind::Dir => 'd',
        Kind::Symlink => 'l',
        _ => '-',
    };
    let shown =
        |(index, letter): (usize, char)| if mode & (0o400 >> index) == 0 { '-' } else { letter };
    [first].into_iter().chain("rwxrwxrwx".char_indices().map(shown)).collect()
}

/// A size such as `4.0K`, rounded up.
pub(super) fn human(bytes: u64) -> String {
    let power = bytes.checked_ilog(1024).unwrap_or(0).min(4);
    let unit = 1024_u64.pow(power);
    let letter = ["", "K", "M", "G", "T"][power as usize];
    match bytes.saturating_mul(10).div_ceil(unit) {
        tenths @ ..100 if power > 0 => format!("{}.{}{letter}", tenths / 10, tenths % 10),
        _ => format!("{}{letter}", bytes.div_ceil(unit)),
    }
}

pub(super) fn lines(entries: &[Entry], options: &Options) -> Result<String> {
    if !is_long(options) {
        let names: Vec<String> = entries.iter().map(|entry| name(entry, options)).collect();
        let end = if names.is_empty() { "" } else { "\n" };
        return Ok(names.join(if options.has("m") { ", " } else { "\n" }) + end);
    }
    let size =
        |entry: &Entry| if options.has("h") { human(entry.size) } else { entry.size.to_string() };
    let width = entries.iter().map(|entry| size(entry).len()).max().unwrap_or(0);
    let owner = if options.has("n") { "1000 ".to_owned() } else { format!("{OWNER} ") };
    let owners = owner.repeat(
        usize::from(!options.has("g")) + usize::from(options.last_of(&["o", "G"]).is_none()),
    );
    let now = clock::now();
    let mut text = String::new();
    for entry in entries {
        let style = options.value("time-style").or(options.has("full-time").then_some("full-iso"));
        let format = match style {
            None if now.checked_sub(entry.modified).is_some_and(|age| age < RECENT) => "%b %e %R",
            None => "%b %e  %Y",
            Some("full-iso") => files::FULL_TIME,
            Some("long-iso") => "%F %R",
            Some(other) => other
                .strip_prefix('+')
                .ok_or("the time styles are full-iso, long-iso and +FORMAT")?,
        };
        let time = files::format_time(entry.modified, format)?;
        let link =
            (entry.kind == Kind::Symlink).then(|| fs::read_link(&entry.path).unwrap_or_default());
        let name = link
            .map_or_else(|| name(entry, options), |target| format!("{} -> {target}", entry.name));
        text += &format!(
            "{} 1 {owners}{:>width$} {time} {name}\n",
            rights(entry.kind, entry.mode()),
            size(entry)
        );
    }
    Ok(text)
}

fn name(entry: &Entry, options: &Options) -> String {
    let mark = match (options.last_of(&["F", "p"]), entry.kind) {
        (Some(_), Kind::Dir) => "/",
        (Some("F"), Kind::Symlink) => "@",
        (Some("F"), _) if entry.mode() & 0o100 != 0 => "*",
        _ => "",
    };
    format!("{}{mark}", entry.name)
}
