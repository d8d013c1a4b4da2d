//! What is done to a file by its path. Every path is absolute.

use std::sync::LazyLock;

use fumehood_sdk::{Value, json};
use serde::Deserialize;

use super::code::{Code, Result};
use super::wasi::files::{
    Datetime, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, NewTimestamp, OpenFlags,
    PathFlags,
};
use super::wasi::{modes, preopens};

static MOUNTS: LazyLock<Vec<(Descriptor, String)>> = LazyLock::new(preopens::get_directories);

/// The paths of the mounted folders, other than the root.
pub(super) fn mounts() -> Vec<&'static str> {
    MOUNTS.iter().map(|(_, path)| path.as_str()).filter(|&path| path != "/").collect()
}

/// A path, as the nearest preopened folder and the way from there.
pub(super) struct Place {
    folder: &'static Descriptor,
    rest: String,
}

/// How to open a file.
#[derive(Deserialize)]
pub(super) struct Opening {
    read: bool,
    write: bool,
    pub(super) append: bool,
    create: bool,
    exclusive: bool,
    truncate: bool,
    directory: bool,
    follow: bool,
}

/// An operation on a path. Times are in seconds since 1970.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Operation {
    Stat { follow: bool },
    List,
    MakeFolder,
    RemoveFolder,
    Unlink,
    ReadLink,
    Rename(String),
    Link(String),
    Symlink(String),
    SetExecutable(bool),
    SetTimes { accessed: f64, modified: f64, follow: bool },
}

impl Place {
    pub(super) fn of(path: &str) -> Result<Self> {
        let below = |mount: &str| {
            let rest = path.strip_prefix(mount.trim_end_matches('/'))?;
            (rest.is_empty() || rest.starts_with('/')).then_some(rest)
        };
        let found = MOUNTS.iter().filter_map(|(folder, mount)| Some((folder, below(mount)?)));
        let (folder, rest) = found.min_by_key(|(_, rest)| rest.len()).ok_or(Code("ENOENT"))?;
        Ok(Self { folder, rest: format!(".{rest}") })
    }

    pub(super) fn open(&self, how: &Opening) -> Result<Descriptor> {
        let mut flags = OpenFlags::empty();
        flags.set(OpenFlags::CREATE, how.create);
        flags.set(OpenFlags::EXCLUSIVE, how.exclusive);
        flags.set(OpenFlags::TRUNCATE, how.truncate);
        flags.set(OpenFlags::DIRECTORY, how.directory);
        let mut access = DescriptorFlags::empty();
        access.set(DescriptorFlags::READ, how.read);
        access.set(DescriptorFlags::WRITE, how.write);
        Ok(self.folder.open_at(following(how.follow), &self.rest, flags, access)?)
    }

    pub(super) fn apply(&self, operation: Operation) -> Result<Value> {
        let Self { folder, rest } = self;
        match operation {
            Operation::Stat { follow } => return self.stat(follow),
            Operation::List => return self.list(),
            Operation::ReadLink => return Ok(folder.readlink_at(rest)?.into()),
            Operation::MakeFolder => folder.create_directory_at(rest)?,
            Operation::RemoveFolder => folder.remove_directory_at(rest)?,
            Operation::Unlink => folder.unlink_file_at(rest)?,
            Operation::Symlink(target) => folder.symlink_at(&target, rest)?,
            Operation::SetExecutable(flag) => modes::set_executable(folder, rest, flag)?,
            Operation::Rename(to) => {
                let to = Self::of(&to)?;
                folder.rename_at(rest, to.folder, &to.rest)?;
            }
            Operation::Link(link) => {
                let link = Self::of(&link)?;
                folder.link_at(PathFlags::empty(), rest, link.folder, &link.rest)?;
            }
            Operation::SetTimes { accessed, modified, follow } => {
                let flags = following(follow);
                folder.set_times_at(flags, rest, timestamp(accessed), timestamp(modified))?;
            }
        }
        Ok(Value::Null)
    }

    fn stat(&self, follow: bool) -> Result<Value> {
        let stat = self.folder.stat_at(following(follow), &self.rest)?;
        let mut found = described(&stat);
        found["inode"] = self.folder.metadata_hash_at(following(follow), &self.rest)?.lower.into();
        if stat.type_ == DescriptorType::RegularFile {
            found["executable"] = modes::is_executable(self.folder, &self.rest)?.into();
        }
        Ok(found)
    }

    /// A folder's entries in order, each as its name and its kind.
    fn list(&self) -> Result<Value> {
        let (flags, access) = (OpenFlags::DIRECTORY, DescriptorFlags::READ);
        let folder = self.folder.open_at(following(true), &self.rest, flags, access)?;
        let stream = folder.read_directory()?;
        let mut entries = Vec::new();
        while let Some(entry) = stream.read_directory_entry()? {
            entries.push((entry.name, kind(entry.type_)));
        }
        entries.sort_unstable();
        Ok(json!(entries))
    }
}

/// What `stat` says of a file. Each time is its seconds and its nanoseconds.
pub(super) fn described(stat: &DescriptorStat) -> Value {
    let time = |time: Option<Datetime>| time.map_or([0, 0], |t| [t.seconds, t.nanoseconds.into()]);
    json!({
        "kind": kind(stat.type_),
        "size": stat.size,
        "links": stat.link_count,
        "accessed": time(stat.data_access_timestamp),
        "modified": time(stat.data_modification_timestamp),
        "changed": time(stat.status_change_timestamp),
    })
}

fn kind(kind: DescriptorType) -> &'static str {
    match kind {
        DescriptorType::RegularFile => "file",
        DescriptorType::Directory => "folder",
        DescriptorType::SymbolicLink => "link",
        _ => "device",
    }
}

fn following(follow: bool) -> PathFlags {
    if follow { PathFlags::SYMLINK_FOLLOW } else { PathFlags::empty() }
}

fn timestamp(seconds: f64) -> NewTimestamp {
    let microseconds = (seconds * 1e6).round() as u64;
    NewTimestamp::Timestamp(Datetime {
        seconds: microseconds / 1_000_000,
        nanoseconds: (microseconds % 1_000_000 * 1000) as u32,
    })
}
