//! The SDK's services outside the sandbox, for a plugin's own tests.

use std::convert::Infallible;
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};
use std::{fs, io};

pub(crate) use std::fs::{File, create_dir, hard_link, remove_dir, remove_file, rename};
pub(crate) use std::io::{PipeReader as Reader, PipeWriter as Writer, pipe};
pub(crate) use std::thread::sleep;

use crate::types::{Ending, Entry, Kind, Metadata};

pub(crate) fn open(path: &str) -> io::Result<File> {
    File::open(path)
}

pub(crate) fn create(path: &str) -> io::Result<File> {
    File::create(path)
}

pub(crate) fn append(path: &str) -> io::Result<File> {
    File::options().append(true).create(true).open(path)
}

pub(crate) fn read(path: &str) -> io::Result<Vec<u8>> {
    fs::read(path)
}

pub(crate) fn metadata(path: &str) -> io::Result<Metadata> {
    describe(&fs::metadata(path)?)
}

pub(crate) fn symlink_metadata(path: &str) -> io::Result<Metadata> {
    describe(&fs::symlink_metadata(path)?)
}

fn describe(metadata: &fs::Metadata) -> io::Result<Metadata> {
    let modified = metadata.modified()?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    Ok(Metadata { kind: kind(metadata.file_type()), size: metadata.len(), modified })
}

pub(crate) fn set_modified(path: &str, time: Duration) -> io::Result<()> {
    let time = SystemTime::UNIX_EPOCH.checked_add(time).ok_or(io::ErrorKind::InvalidInput)?;
    File::options().read(true).write(cfg!(windows)).open(path)?.set_modified(time)
}

pub(crate) fn read_link(path: &str) -> io::Result<String> {
    let target = fs::read_link(path)?.into_os_string().into_string();
    target.map_err(|_| io::ErrorKind::InvalidFilename.into())
}

pub(crate) use platform::{is_executable, set_executable, symlink};

#[cfg(unix)]
mod platform {
    use std::os::unix::fs::PermissionsExt;
    use std::{fs, io};

    pub(crate) use std::os::unix::fs::symlink;

    pub(crate) fn is_executable(path: &str) -> io::Result<bool> {
        Ok(fs::metadata(path)?.permissions().mode() & 0o100 != 0)
    }

    /// Whoever may read the file may then execute it.
    pub(crate) fn set_executable(path: &str, executable: bool) -> io::Result<()> {
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            return Ok(());
        }
        let plain = metadata.permissions().mode() & !0o111;
        let mode = if executable { plain | (plain & 0o444) >> 2 } else { plain };
        fs::set_permissions(path, fs::Permissions::from_mode(mode))
    }
}

#[cfg(not(unix))]
mod platform {
    use std::io;

    fn unsupported<T>() -> io::Result<T> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "this needs the sandbox, or Unix"))
    }

    pub(crate) fn symlink(_: &str, _: &str) -> io::Result<()> {
        unsupported()
    }

    pub(crate) fn is_executable(_: &str) -> io::Result<bool> {
        unsupported()
    }

    pub(crate) fn set_executable(_: &str, _: bool) -> io::Result<()> {
        unsupported()
    }
}

pub(crate) fn read_dir(path: &str) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        // As in the sandbox, where a name that is not UTF-8 does not exist.
        if let Ok(name) = entry.file_name().into_string() {
            let kind = kind(entry.file_type()?);
            entries.push(Entry { name, kind });
        }
    }
    Ok(entries)
}

fn kind(kind: fs::FileType) -> Kind {
    match kind {
        _ if kind.is_file() => Kind::File,
        _ if kind.is_dir() => Kind::Dir,
        _ if kind.is_symlink() => Kind::Symlink,
        _ => Kind::Other,
    }
}

pub(crate) fn send(_: &crate::types::Request) -> crate::Result<crate::types::Response> {
    anyhow::bail!("HTTP works only in the sandbox")
}

pub(crate) fn list_tools() -> String {
    "[]".to_owned()
}

pub(crate) fn call_tool(_: &str) -> Result<String, String> {
    Err("tools can be called only in the sandbox".to_owned())
}

/// A process, of which there is none here: a native program would have none of the sandbox's limits.
pub(crate) struct Process(Infallible);

impl Process {
    pub(crate) fn has_ended(&self) -> bool {
        match self.0 {}
    }

    pub(crate) fn wait(&self) -> Ending {
        match self.0 {}
    }

    pub(crate) fn kill(&self) {
        match self.0 {}
    }
}

/// The time at which an event happens. A pipe counts as ready, and waits when it is used.
pub(crate) struct Event(Duration);

impl Event {
    pub(crate) fn readable(_: &Reader) -> Self {
        Self(Duration::ZERO)
    }

    pub(crate) fn writable(_: &Writer) -> Self {
        Self(Duration::ZERO)
    }

    pub(crate) fn ended(process: &Process) -> Self {
        match process.0 {}
    }

    pub(crate) fn after(duration: Duration) -> Self {
        Self(now().saturating_add(duration))
    }
}

pub(crate) fn wait_for_any(events: &[&Event]) -> Vec<usize> {
    let first = events.iter().map(|event| event.0).min().unwrap_or_default();
    sleep(first.saturating_sub(now()));
    let reached = now().max(first);
    (0..events.len()).filter(|&index| events[index].0 <= reached).collect()
}

fn no_processes<T>() -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "programs can be started only in the sandbox"))
}

pub(crate) fn start(
    _: &str,
    _: Option<&Reader>,
    _: Option<&Writer>,
    _: Option<&Writer>,
) -> io::Result<Process> {
    no_processes()
}

pub(crate) fn stdin() -> io::Result<Reader> {
    no_processes()
}

pub(crate) fn stdout() -> io::Result<Writer> {
    no_processes()
}

pub(crate) fn stderr() -> io::Result<Writer> {
    no_processes()
}

pub(crate) fn file_reader(_: &File) -> io::Result<Reader> {
    no_processes()
}

pub(crate) fn file_writer(_: &File) -> io::Result<Writer> {
    no_processes()
}

pub(crate) fn arguments() -> Vec<String> {
    std::env::args().collect()
}

pub(crate) fn exit(status: u8) -> ! {
    std::process::exit(status.into())
}

pub(crate) fn variables() -> Vec<(String, String)> {
    let as_text = |(name, value): (OsString, OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(as_text).collect()
}

pub(crate) fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub(crate) fn fill_random(buffer: &mut [u8]) {
    let state = RandomState::new();
    for (index, byte) in buffer.iter_mut().enumerate() {
        *byte = state.hash_one(index) as u8;
    }
}
