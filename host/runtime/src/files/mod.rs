//! Where a mount's files come from: a host folder, a snapshot, some bytes, or any other [`Files`].

pub mod hiding;
mod host;
mod mount;
mod mounts;
pub(crate) mod own;
mod snapshot;

use std::collections::HashMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, File};
use fumehood_record::sys::MetadataExt;
use fumehood_record::{Answer, Blob, BlobRef, Kind, Lookup};
use globset::GlobSet;

use crate::Result;
use hiding::Met;

pub use fumehood_machine::world::Listing;
pub use host::HostFiles;
pub use mount::Mount;
pub(crate) use mounts::Mounts;
pub use snapshot::{Item, Snapshot};

/// The files of one mount. A run's record cannot tell one source from another.
pub trait Files: Debug + Send + Sync {
    /// Whether it is a folder or a single file.
    fn kind(&self) -> Kind {
        Kind::Dir
    }

    /// What is at a place.
    fn lookup(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<Lookup>;

    /// The entries of the folder at a place. It may give up once they weigh more than `room`.
    fn list(&self, _place: Place<'_>, _room: u64, _viewer: &mut Viewer) -> Result<Answer<Listing>> {
        Ok(Answer::Unreadable)
    }

    /// Whether the file at a place is executable.
    fn is_executable(&self, _place: Place<'_>, _viewer: &mut Viewer) -> Result<bool> {
        Ok(false)
    }

    /// The content of the file at a place, unless it cannot be read.
    fn read(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<Option<Content>>;
}

/// A path in a mount. It has no `.`, `..` or link on the way.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// The whole guest path.
    pub guest: &'a str,
    /// Its end, from the mount. The mount itself is the empty path.
    pub path: &'a str,
}

impl<'a> Place<'a> {
    /// The place that a guest path has in the same mount.
    pub fn beside<'b>(self, guest: &'b str) -> Place<'b> {
        let mount = self.guest[..self.guest.len() - self.path.len()].trim_end_matches('/');
        Place { guest, path: guest.get(mount.len() + 1..).unwrap_or_default() }
    }

    /// The folder that holds it, and its name there.
    fn split(self) -> (Self, &'a str) {
        let (folder, name) = self.guest.rsplit_once('/').unwrap_or_default();
        (self.beside(if folder.is_empty() { "/" } else { folder }), name)
    }
}

/// The bytes of a file.
pub enum Content {
    /// They are at hand.
    Blob(Blob),
    /// They are in the store, or wait in the transaction.
    Stored(BlobRef),
    /// They are in a host file, which has this size for now.
    Host(File, u64),
}

/// One call, as its mounts meet it: what it must not see, and what it has looked at.
pub struct Viewer {
    excluded: GlobSet,
    /// The device and inode of each folder that no guest may see.
    private: Vec<(u64, u64)>,
    met: Met,
    /// The sizes of the host files that were found not to be hidden and are not read yet, by guest path.
    shown: HashMap<String, u64>,
    /// The host folder that was used last, by guest path. One descriptor serves all mounts.
    recent: Option<(String, Arc<Dir>)>,
    /// Says whether the run has been stopped.
    is_stopped: Box<dyn Fn() -> bool + Send>,
}

impl Viewer {
    fn new(exclude: &[String], private: &[PathBuf]) -> Result<Self> {
        Ok(Self {
            excluded: hiding::globs(exclude)?,
            private: private.iter().filter_map(identity).collect(),
            met: Met::default(),
            shown: HashMap::new(),
            recent: None,
            is_stopped: Box::new(|| false),
        })
    }

    /// Whether the call's own `exclude` hides a place.
    pub fn excludes(&self, place: Place<'_>) -> bool {
        !self.excluded.is_empty()
            && !place.path.is_empty()
            && (self.excluded.is_match(place.path) || self.excluded.is_match(place.guest))
    }
}

/// The device and inode of what is at a path.
fn identity(path: impl AsRef<Path>) -> Option<(u64, u64)> {
    path.as_ref().metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// A single file that is on no disk.
impl Files for Blob {
    fn kind(&self) -> Kind {
        Kind::File
    }

    fn lookup(&self, _: Place<'_>, _: &mut Viewer) -> Result<Lookup> {
        Ok(Lookup::File(self.reference().size))
    }

    fn read(&self, _: Place<'_>, _: &mut Viewer) -> Result<Option<Content>> {
        Ok(Some(Content::Blob(self.clone())))
    }
}
