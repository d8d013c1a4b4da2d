//! The runs and blobs that wait for a commit, in front of the store that they will go to.

use std::sync::{Mutex, MutexGuard, PoisonError};

use fumehood_record::{Blob, BlobRef, Result, Source, Staging, Store};

pub(crate) struct Staged {
    pub(crate) store: Store,
    staging: Mutex<Staging>,
}

impl Staged {
    pub(crate) fn new(store: &Store) -> Self {
        Self { store: store.clone(), staging: Mutex::new(store.stage()) }
    }

    pub(crate) fn staging(&self) -> MutexGuard<'_, Staging> {
        self.staging.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stages bytes, on disk once there are many.
    pub(crate) fn keep(&self, bytes: &[u8]) -> Result<Blob> {
        Ok(self.staging().capture(bytes)?.expect("a slice can be read"))
    }

    /// A blob that is staged or stored.
    pub(crate) fn blob(&self, blob: BlobRef) -> Result<Blob> {
        let staged = self.staging().blob(blob);
        staged.map_or_else(|| self.store.blob(blob), Ok)
    }
}
