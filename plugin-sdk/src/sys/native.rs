//! The SDK's services outside the sandbox, for a plugin's own tests.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};
use std::{fs, io};

pub(crate) use std::fs::{File, create_dir, remove_dir, remove_file, rename};
pub(crate) use std::thread::sleep;

use crate::types::{Entry, Kind, Metadata};

pub(crate) fn open(path: &str) -> io::Result<File> {
    File::open(path)
}

pub(crate) fn create(path: &str) -> io::Result<File> {
    File::create(path)
}

pub(crate) fn read(path: &str) -> io::Result<Vec<u8>> {
    fs::read(path)
}

pub(crate) fn metadata(path: &str) -> io::Result<Metadata> {
    fs::metadata(path)
        .map(|metadata| Metadata { kind: kind(metadata.file_type()), size: metadata.len() })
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

pub(crate) fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub(crate) fn fill_random(buffer: &mut [u8]) {
    let state = RandomState::new();
    for (index, byte) in buffer.iter_mut().enumerate() {
        *byte = state.hash_one(index) as u8;
    }
}
