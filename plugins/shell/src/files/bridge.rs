//! bashkit's file system, over the SDK.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bashkit::time::{SystemTime, UNIX_EPOCH};
use bashkit::{DirEntry, FileSystem, FileSystemExt, FileType, Metadata, Result, async_trait};
use fumehood_sdk::fs::{self, Kind};

use super::change::{Copying, create_folder, remove, rename, set_mode};
use super::notes::{mode, note_altered};
use super::{Commands, command_at, join, read, reason, system};

/// What watches bashkit's reads, to make up for what its interface does not say.
pub(crate) trait Watcher: Send + Sync {
    /// Whether this read of a path's metadata goes through a link. bashkit asks for both kinds alike.
    fn follows_link(&self, path: &str) -> bool;
    /// What bashkit gets when it reads this file.
    fn adapt(&self, path: &str, content: Vec<u8>) -> Vec<u8>;
    /// What it gets when it reads this path in `/dev`, if there is such a device.
    fn device(&self, path: &str) -> Option<Vec<u8>>;
    /// The true bytes of what it writes.
    fn for_host<'a>(&self, content: &'a [u8]) -> Cow<'a, [u8]>;
}

pub(crate) struct Bridge {
    pub(crate) commands: Arc<dyn Commands>,
    pub(crate) watcher: Arc<dyn Watcher>,
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn failed(error: io::Error) -> bashkit::Error {
    io::Error::new(error.kind(), reason(&error)).into()
}

fn describe(path: &str, found: fs::Metadata) -> Metadata {
    let file_type = match found.kind {
        Kind::Dir => FileType::Directory,
        Kind::Symlink => FileType::Symlink,
        _ => FileType::File,
    };
    let modified = UNIX_EPOCH + found.modified;
    let mode = mode(path, found.kind);
    Metadata { file_type, size: found.size, mode, modified, created: modified }
}

impl Bridge {
    /// The metadata of a path, from the host or else from the made-up system.
    fn metadata(&self, path: &str, follows_link: bool) -> Result<Metadata> {
        let ask = if follows_link { fs::metadata } else { fs::symlink_metadata };
        let made_up = |file_type, mode| {
            Ok(Metadata { file_type, size: 0, mode, modified: UNIX_EPOCH, created: UNIX_EPOCH })
        };
        if system::is_device(path) || self.watcher.device(path).is_some() {
            return made_up(FileType::File, 0o666);
        }
        match system::check_mounted(path).and_then(|()| ask(path)) {
            Ok(found) => Ok(describe(path, found)),
            _ if system::is_folder(path) => made_up(FileType::Directory, 0o755),
            _ if command_at(path).and_then(|name| self.commands.script(name)).is_some() => {
                made_up(FileType::File, 0o755)
            }
            Err(error) => Err(failed(error)),
        }
    }
}

#[async_trait]
impl FileSystemExt for Bridge {}

#[async_trait]
impl FileSystem for Bridge {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        let path = text(path);
        // rg looks for rules in every folder up to the root, which is no request for access.
        if path.ends_with("ignore") {
            system::check_mounted(&path).map_err(failed)?;
        }
        match self.watcher.device(&path).or_else(|| system::read(&path, &*self.commands)) {
            Some(content) => Ok(content),
            None => Ok(self.watcher.adapt(&path, read(&path).map_err(failed)?)),
        }
    }

    async fn write_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        let path = text(path);
        if system::is_device(&path) {
            Ok(())
        } else {
            fs::write(path, self.watcher.for_host(content)).map_err(failed)
        }
    }

    async fn append_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        let path = text(path);
        if system::is_device(&path) {
            Ok(())
        } else {
            fs::append(path, self.watcher.for_host(content)).map_err(failed)
        }
    }

    async fn mkdir(&self, path: &Path, recursive: bool) -> Result<()> {
        let path = text(path);
        if recursive { fs::create_dir_all(path) } else { create_folder(&path) }.map_err(failed)
    }

    async fn remove(&self, path: &Path, recursive: bool) -> Result<()> {
        remove(&text(path), recursive).map_err(failed)
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        let path = text(path);
        self.metadata(&path, self.watcher.follows_link(&path))
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let path = text(path);
        let mut names = system::list(&path, &*self.commands);
        match system::check_mounted(&path).and_then(|()| fs::read_dir(&path)) {
            Ok(entries) => names.extend(entries.into_iter().map(|entry| entry.name)),
            Err(_) if system::is_folder(&path) => {}
            Err(error) => return Err(failed(error)),
        }
        names.sort();
        names.dedup();
        let entry = |name: String| {
            let path = join(&path, &name);
            Ok(DirEntry { metadata: self.metadata(&path, false)?, name })
        };
        names.into_iter().map(entry).collect()
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        Ok(self.metadata(&text(path), true).is_ok())
    }

    async fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        rename(&text(from), &text(to)).map_err(failed)
    }

    async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        Copying { follows_links: true, keeps_metadata: false, ..Copying::EXACT }
            .copy(&text(from), &text(to))
            .map_err(failed)
    }

    async fn symlink(&self, target: &Path, link: &Path) -> Result<()> {
        fs::symlink(text(target), text(link)).map_err(failed)
    }

    async fn read_link(&self, path: &Path) -> Result<PathBuf> {
        fs::read_link(text(path)).map(PathBuf::from).map_err(failed)
    }

    async fn chmod(&self, path: &Path, mode: u32) -> Result<()> {
        set_mode(&text(path), mode).map_err(failed)
    }

    async fn set_modified_time(&self, path: &Path, time: SystemTime) -> Result<()> {
        let time = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        note_altered(&text(path));
        fs::set_modified(text(path), time).map_err(failed)
    }
}
