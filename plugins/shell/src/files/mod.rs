//! The run's files, as bashkit and the utilities see them.

mod bridge;
mod change;
mod notes;
mod system;
mod walk;

use std::fmt::Write;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use chrono::DateTime;
use fumehood_sdk::fs::{self, Kind};
use fumehood_sdk::random;

pub(crate) use bridge::{Bridge, Watcher};
pub(crate) use change::{Copying, create_folder, remove, rename, set_mode};
pub(crate) use notes::{may_have_changed, mode, note_read_only_run, was_altered};
pub(crate) use system::{Commands, command_at};
pub(crate) use walk::{Found, MOST_LINKS, Walk};

/// The format of a time in full, as `diff` and `stat` print it.
pub(crate) const FULL_TIME: &str = "%F %T%.9f +0000";
/// What stands for an empty path. That names nothing, but joined to a folder it would name the folder.
pub(crate) const NOWHERE: &str = "/proc/nowhere/nothing";

/// The absolute path that `operand` names from `folder`.
pub(crate) fn resolve(folder: &Path, operand: &str) -> String {
    bashkit::normalize_path(&folder.join(operand)).to_string_lossy().into_owned()
}

/// A name below a folder, which is written as the user wrote it.
pub(crate) fn join(folder: &str, name: &str) -> String {
    let has_separator = folder.is_empty() || folder.ends_with('/');
    [folder, if has_separator { "" } else { "/" }, name].concat()
}

pub(crate) fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or(path)
}

/// The folder that an absolute path is in.
pub(crate) fn parent(path: &str) -> &str {
    &path[..path.rfind('/').unwrap_or(0).max(1)]
}

/// Whether a path is there. If it is in no mount, that is not recorded as a denial.
pub(crate) fn is_mounted(path: &str) -> bool {
    system::check_mounted(path).and_then(|()| fs::metadata(path)).is_ok()
}

/// Fails unless a path leads to a file.
pub(crate) fn check_file(path: &str) -> io::Result<()> {
    if fs::metadata(path)?.kind == Kind::Dir { Err(ErrorKind::IsADirectory.into()) } else { Ok(()) }
}

/// A new name in `/tmp`.
pub(crate) fn temporary_path() -> String {
    let mut number = [0; 8];
    random::fill(&mut number);
    format!("/tmp/.fd-{:016x}", u64::from_le_bytes(number))
}

/// Reads a whole file.
pub(crate) fn read(path: &str) -> io::Result<Vec<u8>> {
    fs::read(path).map_err(|error| match error.kind() {
        ErrorKind::Other if is_folder(path) => ErrorKind::IsADirectory.into(),
        _ => error,
    })
}

/// A file's time in a format of `strftime`'s, in UTC.
pub(crate) fn format_time(time: Duration, format: &str) -> Result<String, String> {
    let time =
        DateTime::from_timestamp(time.as_secs() as i64, time.subsec_nanos()).unwrap_or_default();
    let mut text = String::new();
    write!(text, "{}", time.format(format))
        .map_err(|_| format!("invalid time format '{format}'"))?;
    Ok(text)
}

/// Makes the folders that lead to a path.
pub(crate) fn create_parents(path: &str) -> io::Result<()> {
    fs::create_dir_all(parent(path))
}

pub(crate) fn is_folder(path: &str) -> bool {
    fs::metadata(path).is_ok_and(|found| found.kind == Kind::Dir)
}

/// Why an operation failed, in the C library's words, which scripts and models know.
pub(crate) fn reason(error: &io::Error) -> String {
    let known = match error.kind() {
        ErrorKind::NotFound => "No such file or directory",
        ErrorKind::PermissionDenied => "Permission denied",
        ErrorKind::IsADirectory => "Is a directory",
        ErrorKind::NotADirectory => "Not a directory",
        ErrorKind::ReadOnlyFilesystem => "Read-only file system",
        ErrorKind::AlreadyExists => "File exists",
        ErrorKind::DirectoryNotEmpty => "Directory not empty",
        ErrorKind::InvalidFilename => "File name too long",
        ErrorKind::CrossesDevices => "Invalid cross-device link",
        _ => return error.to_string(),
    };
    known.to_owned()
}
