//! What the shell remembers about files, since the run does not.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use fumehood_sdk::fs::{self, Kind};

use crate::executor::lock;

/// The modes that `chmod` gave. The run keeps only the executable bit, so the rest ends with the shell.
static MODES: Mutex<BTreeMap<String, u32>> = Mutex::new(BTreeMap::new());
/// The paths that were changed in ways that their times do not show.
static ALTERED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
static MAY_HAVE_CHANGED: AtomicBool = AtomicBool::new(true);

/// A path's permission bits.
pub(crate) fn mode(path: &str, kind: Kind) -> u32 {
    match kind {
        Kind::Symlink => 0o777,
        _ if let Some(mode) = lock(&MODES).get(path) => *mode,
        Kind::Dir => 0o755,
        // Installed packages' scripts are stored with no executable bit.
        _ if path.starts_with("/usr/local/bin/") => 0o755,
        _ if fs::is_executable(path).unwrap_or(false) => 0o755,
        _ => 0o644,
    }
}

/// Gives a path a mode, or takes it away, and returns the one that it had.
pub(super) fn replace_mode(path: &str, mode: Option<u32>) -> Option<u32> {
    match mode {
        Some(mode) => lock(&MODES).insert(path.to_owned(), mode),
        None => lock(&MODES).remove(path),
    }
}

pub(super) fn note_altered(path: &str) {
    lock(&ALTERED).insert(path.to_owned());
}

/// Whether a path, or a folder that it is in, was moved there or given a mode or a time.
pub(crate) fn was_altered(path: &str) -> bool {
    let altered = lock(&ALTERED);
    Path::new(path).ancestors().filter_map(Path::to_str).any(|one| altered.contains(one))
}

/// Notes that nothing in this run writes files.
pub(crate) fn note_read_only_run() {
    MAY_HAVE_CHANGED.store(false, Ordering::Relaxed);
}

pub(crate) fn may_have_changed() -> bool {
    MAY_HAVE_CHANGED.load(Ordering::Relaxed)
}
