//! The large blobs that this process has found whole and durable, so that a server does not hash and
//! sync its guests again at every commit. Reads are always checked.

use std::path::Path;

use quick_cache::sync::Cache;

use crate::BlobId;
use crate::sys::Stamp;

/// How many blobs are remembered.
const REMEMBERED: usize = 4096;

pub(super) struct Trusted(Cache<BlobId, Stamp>);

impl Default for Trusted {
    fn default() -> Self {
        Self(Cache::new(REMEMBERED))
    }
}

impl Trusted {
    /// Whether the blob's file is as it was when it was last committed.
    pub(super) fn has(&self, blob: BlobId, path: &Path) -> bool {
        self.0.get(&blob).is_some_and(|known| Some(known) == Stamp::of(path))
    }

    pub(super) fn add(&self, blob: BlobId, path: &Path) {
        if let Some(stamp) = Stamp::of(path) {
            self.0.insert(blob, stamp);
        }
    }
}
