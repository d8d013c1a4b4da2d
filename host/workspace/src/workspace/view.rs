//! A workspace as one call sees it: the folder as it is now, under the delta as it was at the start.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use fumehood_machine::path::{join, link_stays_inside};
use fumehood_record::{Answer, Blob, Kind, Lookup, Store};
use fumehood_runtime::files::hiding::{Hider, Hiding};
use fumehood_runtime::files::{Content, Files, HostFiles, Listing, Place, Snapshot, Viewer};
use fumehood_runtime::{Error, Result};

use super::delta::Mode;
use super::{State, ignored_changes};
use crate::edit::Node;
use crate::mounts::{MOUNT, WorkspaceFiles};

pub(crate) struct View {
    pub(super) store: Store,
    pub(crate) state: Arc<State>,
    pub(crate) hiding: Hiding,
}

impl View {
    /// Its mounts. `private` are the folders that no guest may see.
    pub(crate) fn files(&self, private: &[PathBuf]) -> Result<WorkspaceFiles> {
        let original: Arc<dyn Files> = match self.state.folder.as_ref().map(Path::new) {
            Some(folder) => Arc::new(self.open_folder(folder, private)?),
            None => Arc::new(Snapshot::default()),
        };
        let state = Arc::clone(&self.state);
        let now = WithChanges { original: Arc::clone(&original), state: Arc::clone(&state) };
        let changed = ChangedPaths { store: self.store.clone(), state, list: OnceLock::new() };
        Ok(WorkspaceFiles { now: Arc::new(now), original, changed: Arc::new(changed) })
    }

    /// Opens the workspace's folder, which had no link in its path when it was chosen.
    fn open_folder(&self, folder: &Path, private: &[PathBuf]) -> Result<HostFiles> {
        let files =
            HostFiles::open(folder, Some(Hider::new(folder, MOUNT, &self.hiding)?), private)?;
        if files.path() != folder || files.kind() != Kind::Dir {
            let message = format!("{} is no longer the folder that it was", folder.display());
            return Err(Error::call(
                message,
                "put it back, or serve the new folder as a workspace of its own",
            ));
        }
        Ok(files)
    }
}

/// A folder under a delta.
#[derive(Debug)]
struct WithChanges {
    original: Arc<dyn Files>,
    state: Arc<State>,
}

impl Files for WithChanges {
    fn lookup(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<Lookup> {
        Ok(match self.state.delta.after(place.path) {
            _ if viewer.excludes(place) => Lookup::Absent,
            Some(Node::File(content)) => Lookup::File(content.size),
            Some(Node::Link(to)) if link_stays_inside(place.path, to) => {
                Lookup::Symlink(to.clone())
            }
            Some(Node::Link(_)) => Lookup::Escape,
            Some(Node::Absent | Node::Other) => Lookup::Absent,
            Some(Node::Dir) => Lookup::Dir,
            None if self.state.delta.fills(place.path) => Lookup::Dir,
            None => self.original.lookup(place, viewer)?,
        })
    }

    fn list(&self, place: Place<'_>, room: u64, viewer: &mut Viewer) -> Result<Answer<Listing>> {
        let delta = &self.state.delta;
        let is_own = delta.after(place.path) == Some(&Node::Dir) || delta.fills(place.path);
        let mut listing = match self.original.list(place, room, viewer)? {
            _ if viewer.excludes(place) => return Ok(Answer::Unreadable),
            Answer::Found(listing) => listing,
            Answer::Unreadable if is_own => Listing::new(),
            other => return Ok(other),
        };
        // A folder's own entry comes before those of what it holds.
        for (inner, node) in delta.inside(place.path) {
            let (name, kind) = match (inner.split_once('/'), node) {
                (Some(_), Node::Absent) => continue,
                (Some((folder, _)), _) => (folder, Some(Kind::Dir)),
                (None, node) => (inner, node.kind()),
            };
            match kind.filter(|_| !viewer.excludes(place.beside(&join(place.guest, name)))) {
                Some(kind) => drop(listing.insert(name.to_owned(), kind)),
                None => drop(listing.remove(name)),
            }
        }
        Ok(Answer::Found(listing))
    }

    fn is_executable(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<bool> {
        match self.state.delta.mode(place.path) {
            Mode::Set(flag) => Ok(flag),
            Mode::AsAt(path) => {
                self.original.is_executable(place.beside(&join(MOUNT, path)), viewer)
            }
        }
    }

    fn read(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<Option<Content>> {
        match self.state.delta.after(place.path).and_then(Node::content) {
            _ if viewer.excludes(place) => Ok(None),
            Some(content) => Ok(Some(Content::Stored(content))),
            None => self.original.read(place, viewer),
        }
    }
}

/// A JSON array of a delta's paths, except those that git ignores. It is made only if it is read.
struct ChangedPaths {
    store: Store,
    state: Arc<State>,
    list: OnceLock<Blob>,
}

impl ChangedPaths {
    fn list(&self) -> &Blob {
        self.list.get_or_init(|| {
            let ignored = ignored_changes(&self.state, &self.store);
            let paths = self.state.delta.paths().filter(|path| !ignored.contains(*path));
            Blob::new(paths.collect::<serde_json::Value>().to_string())
        })
    }
}

impl Files for ChangedPaths {
    fn kind(&self) -> Kind {
        Kind::File
    }

    fn lookup(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<Lookup> {
        self.list().lookup(place, viewer)
    }

    fn read(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<Option<Content>> {
        self.list().read(place, viewer)
    }
}

impl fmt::Debug for ChangedPaths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChangedPaths").finish_non_exhaustive()
    }
}
