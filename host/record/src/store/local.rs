//! What the store knows of a run that never leaves this machine: host paths and undo data. Neither
//! is reachable through [`Source`](crate::Source), from which bundles are made.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Store;
use super::layout::{Layout, Lock, replace_file};
use crate::{BlobId, BlobRef, Result, RunId};
use fumehood_format::Doing;
use fumehood_format::encoding::is_default;

/// How the name ends of the file that lists the blobs which a run's undo data needs.
const PINS: &str = ".blobs";

/// Where an execution's overlays were on this machine, and what was hidden in them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The globs that hid paths.
    pub exclude: Vec<String>,
    /// The host path of each mount that is not an overlay, by guest path.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mounts: BTreeMap<String, OsString>,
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
        read_or_empty(&self.layout.undo().join(run.to_string()))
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

    /// Makes gc keep some of the store's blobs for as long as it keeps the run.
    pub fn pin(&self, blobs: &[BlobRef]) -> Result<()> {
        let name = format!("{}{PINS}", self.run);
        let mut pinned = read_pins(&self.folder.join(&name))?;
        pinned.extend(blobs.iter().map(|blob| blob.digest));
        let bytes: Vec<u8> = pinned.iter().flat_map(|digest| digest.0).collect();
        replace_file(&self.folder, &name, &bytes)
    }
}

fn read_or_empty(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        read => read.doing("read", path),
    }
}

fn read_pins(path: &Path) -> Result<BTreeSet<BlobId>> {
    Ok(read_or_empty(path)?.as_chunks().0.iter().copied().map(BlobId).collect())
}

/// The names in the folder of undo files.
fn undo_names(layout: &Layout) -> Result<Vec<String>> {
    let folder = layout.undo();
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.doing("list", &folder)?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    names.collect::<std::io::Result<_>>().doing("list", &folder)
}

/// The runs that have undo data.
pub(super) fn runs_with_undo_data(layout: &Layout) -> Result<HashSet<RunId>> {
    let names = undo_names(layout)?;
    Ok(names.iter().filter_map(|name| name.trim_end_matches(PINS).parse().ok()).collect())
}

/// The blobs that the undo data of these runs has pinned. The caller is gc.
pub(super) fn undo_blobs(layout: &Layout, runs: &HashSet<RunId>) -> Result<Vec<BlobId>> {
    let mut blobs = Vec::new();
    for name in undo_names(layout)? {
        let run = name.strip_suffix(PINS).and_then(|run| run.parse().ok());
        if run.is_some_and(|run| runs.contains(&run)) {
            blobs.extend(read_pins(&layout.undo().join(name))?);
        }
    }
    Ok(blobs)
}

/// Removes the undo data of all runs but these, and returns its size. The caller is gc.
pub(super) fn remove_undo_files(
    layout: &Layout,
    kept: &HashSet<RunId>,
    dry_run: bool,
) -> Result<u64> {
    let mut freed = 0;
    for name in undo_names(layout)? {
        let run = name.trim_end_matches(PINS).parse().ok();
        if run.map_or(name == "draft", |run| !kept.contains(&run)) {
            let path = layout.undo().join(name);
            freed += path.metadata().map_or(0, |metadata| metadata.len());
            if !dry_run {
                fs::remove_file(&path).doing("remove", &path)?;
            }
        }
    }
    Ok(freed)
}
