//! What the store knows of a run that never leaves this machine: host paths and undo data. Neither
//! is reachable through [`Source`](crate::Source), from which bundles are made.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Store;
use super::layout::{Layout, Lock, replace_file};
use crate::error::Doing;
use crate::{Result, RunId};

/// Where an execution's overlays were on this machine, and what was hidden in them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The globs that hid paths.
    pub exclude: Vec<String>,
    /// Each overlay's host path, by guest path.
    pub overlays: BTreeMap<String, OsString>,
    /// The store's and the cache's folders.
    pub private: Vec<OsString>,
}

/// The right to change a run's undo data. While it is held, gc and other holders wait.
pub struct UndoFile {
    folder: PathBuf,
    run: RunId,
    _locks: [Lock; 2],
}

impl Store {
    /// The origin of the newest execution of a run on this machine, if it had overlays.
    #[doc(hidden)]
    pub fn origin(&self, run: RunId) -> Result<Option<Origin>> {
        Ok(self.executions(run)?.into_iter().rev().find_map(|execution| execution.origin))
    }

    /// A run's undo data, which is the caller's to interpret. Empty if there is none.
    #[doc(hidden)]
    pub fn undo_data(&self, run: RunId) -> Result<Vec<u8>> {
        let path = self.layout.undo().join(run.to_string());
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            read => read.doing("read", &path),
        }
    }

    /// Waits for the right to change the undo data of a run, which must be in the store.
    #[doc(hidden)]
    pub fn lock_undo(&self, run: RunId) -> Result<UndoFile> {
        let locks =
            [self.layout.hold_off_removal()?, Layout::lock_own_folder(&self.layout.undo())?];
        self.executions(run)?;
        Ok(UndoFile { folder: self.layout.undo(), run, _locks: locks })
    }
}

impl UndoFile {
    /// Replaces the data in one step. Once this returns, it would survive a crash.
    pub fn save(&self, bytes: &[u8]) -> Result<()> {
        replace_file(&self.folder, &self.run.to_string(), bytes)
    }
}

/// Removes the undo data of all runs but these, and returns its size. The caller is gc.
pub(super) fn remove_undo_files(
    layout: &Layout,
    kept: &HashSet<RunId>,
    dry_run: bool,
) -> Result<u64> {
    let folder = layout.undo();
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(0),
        entries => entries.doing("list", &folder)?,
    };
    let mut freed = 0;
    for entry in entries {
        let entry = entry.doing("list", &folder)?;
        let name = entry.file_name();
        let run = name.to_str().and_then(|name| name.parse().ok());
        if run.map_or(name == "draft", |run| !kept.contains(&run)) {
            freed += entry.metadata().map_or(0, |metadata| metadata.len());
            if !dry_run {
                fs::remove_file(entry.path()).doing("remove", &entry.path())?;
            }
        }
    }
    Ok(freed)
}
