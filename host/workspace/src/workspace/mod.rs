//! Workspaces: a host folder and a delta over it, which outlive the process.
//!
//! A workspace is a collection in the store. Its runs are its calls, its head holds its [`State`],
//! and its note what is spent. Any number of processes may use one, each step under its lock.

mod calls;
mod delta;
mod ignored;
mod view;

use fumehood_record::sys::OsStrExt;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use fumehood_record::{BlobId, Store};
use fumehood_record::{CollectionFiles, Head};
use serde::{Deserialize, Serialize};

use crate::undo_log::UndoLog;
use fumehood_runtime::files::hiding::Hiding;
use fumehood_runtime::is_identifier;
use fumehood_runtime::{Error, Result};

pub(crate) use delta::Delta;
pub(crate) use ignored::ignored_changes;
pub(crate) use view::View;

/// Its kind of collection, and the label that names it on its calls' receipts.
pub(crate) const KIND: &str = "workspace";
/// The name of a workspace with no folder, unless it is given one.
const SCRATCH: &str = "scratch";

/// A folder that tools change only a private copy of, until the changes are applied.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) store: Store,
    name: String,
    latest: Arc<Mutex<Latest>>,
}

/// A workspace's state as it was last read.
#[derive(Clone)]
struct Latest {
    /// The version of the head that it came from.
    version: Option<BlobId>,
    state: Arc<State>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) folder: Option<OsString>,
    /// As it was last served with, and all the globs that it remembers. What is hidden from tools is never written either.
    pub(crate) hiding: Hiding,
    pub(crate) delta: Delta,
    /// The way back from the last apply.
    pub(crate) journal: UndoLog,
    /// Whether that apply was cut off, so that the next one continues it.
    pub(crate) applying: bool,
}

impl Workspace {
    /// Opens a workspace, and makes it if it is new. Without a name it is the folder's own. Without a
    /// folder it has the one that it was made with, or starts empty.
    pub fn open(store: &Store, folder: Option<&Path>, name: Option<&str>) -> Result<Self> {
        let folder = folder.map(existing_folder).transpose()?;
        let name = match (name, &folder) {
            (Some(name), _) => name.to_owned(),
            (None, Some(folder)) => Self::name_for(folder),
            (None, None) => SCRATCH.to_owned(),
        };
        if !is_identifier(&name) || name.eq_ignore_ascii_case("last") {
            let hint = "a name is 1 to 64 letters, digits, `_` or `-`, and not `last`";
            return Err(Error::call(format!("{name:?} cannot name a workspace"), hint));
        }
        let state = State { folder: folder.clone().map(OsString::from), ..State::default() };
        let latest = Arc::new(Mutex::new(Latest { version: None, state: Arc::new(state) }));
        let workspace = Self { store: store.clone(), name, latest };
        workspace.lock()?;
        let own = workspace.folder();
        if folder.is_some() && folder != own {
            let has =
                own.map_or("no folder".to_owned(), |own| format!("the folder {}", own.display()));
            let message = format!("the workspace {} has {has}", workspace.name);
            return Err(Error::call(message, "give another --name, or leave out --workspace"));
        }
        Ok(workspace)
    }

    /// The workspace with this name, if there is one.
    pub fn find(store: &Store, name: &str) -> Result<Option<Self>> {
        let head = store.has_collection(name).then(|| store.lock_collection(name)?.head());
        match head.transpose()?.flatten() {
            Some(head) if head.kind == KIND && is_identifier(name) => {
                Self::open(store, None, Some(name)).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The name of a folder's own workspace. The path is absolute, with no link in it.
    pub fn name_for(folder: &Path) -> String {
        let last = folder.file_name().unwrap_or_default().to_string_lossy();
        let plain = last.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let plain = Some(plain.trim_matches('-')).filter(|plain| !plain.is_empty());
        format!(
            "{:.40}-{:.8}",
            plain.unwrap_or("folder"),
            BlobId::of(folder.as_os_str().as_bytes())
        )
    }

    /// Its name, which is also its collection's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The host folder, if it has one.
    pub fn folder(&self) -> Option<PathBuf> {
        self.latest().folder.as_ref().map(PathBuf::from)
    }

    /// The globs of `--include` that it remembers.
    pub fn included(&self) -> Vec<String> {
        self.latest().hiding.include.clone()
    }

    /// The globs of `--exclude` that it remembers.
    pub fn excluded(&self) -> Vec<String> {
        self.latest().hiding.exclude.clone()
    }

    /// How many paths have changes that are not applied, apart from those that git ignores.
    pub fn unapplied(&self) -> Result<usize> {
        let (_files, state) = self.lock()?;
        let ignored = ignored_changes(&state, &self.store);
        Ok(state.delta.paths().filter(|path| !ignored.contains(*path)).count())
    }

    fn latest(&self) -> Arc<State> {
        Arc::clone(&self.latest.lock().unwrap_or_else(PoisonError::into_inner).state)
    }

    fn remember(&self, version: Option<BlobId>, state: State) -> Arc<State> {
        let state = Arc::new(state);
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) =
            Latest { version, state: Arc::clone(&state) };
        state
    }

    /// Waits for the right to change it, and reads its state if another process has changed that.
    pub(crate) fn lock(&self) -> Result<(CollectionFiles, Arc<State>)> {
        let files = self.store.lock_collection(&self.name)?;
        let Latest { version: known, state } =
            self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let version = files.version()?;
        if version.is_some() && version == known {
            return Ok((files, state));
        }
        let state = match files.head()? {
            Some(head) => {
                let read = rmp_serde::from_slice::<State>(&head.state).ok();
                let read = read.filter(|read| {
                    head.kind == KIND && (known.is_none() || read.folder == state.folder)
                });
                let taken = format!("{} is the name of something else in the store", self.name);
                self.remember(version, read.ok_or(Error::call(taken, "give another --name"))?)
            }
            // It is new, or gc found it empty.
            None => {
                let (folder, hiding) = (state.folder.clone(), state.hiding.clone());
                self.save(&files, State { folder, hiding, ..State::default() })?
            }
        };
        Ok((files, state))
    }

    /// Replaces its state. Once this returns, that would survive a crash.
    pub(crate) fn save(&self, files: &CollectionFiles, state: State) -> Result<Arc<State>> {
        files.save(&Head {
            kind: KIND.to_owned(),
            // To lose an `--exclude` would show what it hides.
            keep: state.delta.len() > 0 || !state.hiding.exclude.is_empty(),
            pinned: state.delta.blobs().chain(state.journal.blobs()).collect(),
            state: rmp_serde::to_vec_named(&state).expect("a state is plain data"),
        })?;
        Ok(self.remember(files.version()?, state))
    }
}

fn existing_folder(folder: &Path) -> Result<PathBuf> {
    let why = match folder.canonicalize() {
        Ok(path) if path.is_dir() => return Ok(path),
        Ok(_) => "it is not a folder".to_owned(),
        Err(error) => error.to_string(),
    };
    let message = format!("cannot use {} as a workspace: {why}", folder.display());
    Err(Error::call(message, "name a folder that exists, by its absolute path"))
}
