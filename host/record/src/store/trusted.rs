//! The large blobs that this process has found whole and durable, so that a server does not hash and
//! sync its guests again at every commit. Reads are always checked.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use crate::BlobId;

const MOST: usize = 4096;

/// What changes when a file is written to or replaced.
type Stamp = (u64, u64, i64, i64);

#[derive(Default)]
pub(super) struct Trusted(Mutex<HashMap<BlobId, Stamp>>);

impl Trusted {
    /// Whether the blob's file is as it was when it was last committed.
    pub(super) fn has(&self, blob: BlobId, path: &Path) -> bool {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&blob).copied();
        known.is_some() && known == stamp(path)
    }

    pub(super) fn add(&self, blob: BlobId, path: &Path) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() >= MOST {
            known.clear();
        }
        known.extend(stamp(path).map(|stamp| (blob, stamp)));
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}
