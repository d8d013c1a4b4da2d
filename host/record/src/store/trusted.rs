//! The blobs that this process has found whole and durable, so that a server does not hash its guests
//! and its workspace's files again at every commit. Reads are always checked.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use quick_cache::sync::Cache;

use super::pack::Pack;
use crate::BlobId;
use crate::sys::Stamp;

/// How many blobs are remembered, of those with files of their own and of those in packs.
const LARGE: usize = 4096;
const PACKED: usize = 100_000;

pub(super) struct Trusted {
    large: Cache<BlobId, Stamp>,
    packed: Cache<BlobId, (Pack, Stamp)>,
}

/// The stamps of a store's packs, each taken when it is first needed. The write lock must be held.
pub(super) struct PackStamps<'a> {
    folder: &'a Path,
    /// The packs that are in use, and their stamps. One that has changed too lately to tell has none.
    stamps: BTreeMap<Pack, OnceCell<Option<Stamp>>>,
}

impl<'a> PackStamps<'a> {
    pub(super) fn new(folder: &'a Path, packs: impl Iterator<Item = Pack>) -> Self {
        Self { folder, stamps: packs.map(|pack| (pack, OnceCell::new())).collect() }
    }

    fn of(&self, pack: Pack) -> Option<Stamp> {
        let take = || Stamp::of(&pack.path(self.folder)).ok().filter(Stamp::is_settled);
        *self.stamps.get(&pack)?.get_or_init(take)
    }
}

impl Default for Trusted {
    fn default() -> Self {
        Self { large: Cache::new(LARGE), packed: Cache::new(PACKED) }
    }
}

impl Trusted {
    /// Whether the blob's file is as it was when it was last committed.
    pub(super) fn has(&self, blob: BlobId, path: &Path) -> bool {
        self.large.get(&blob).is_some_and(|known| Some(known) == Stamp::of(path).ok())
    }

    pub(super) fn add(&self, blob: BlobId, path: &Path) {
        if let Ok(stamp) = Stamp::of(path) {
            self.large.insert(blob, stamp);
        }
    }

    /// Whether the blob was found whole in a pack that has not changed since.
    pub(super) fn has_packed(&self, blob: BlobId, packs: &PackStamps<'_>) -> bool {
        self.packed.get(&blob).is_some_and(|(pack, known)| packs.of(pack) == Some(known))
    }

    /// Remembers a blob that has just been read whole from a pack.
    pub(super) fn add_packed(&self, blob: BlobId, pack: Pack, packs: &PackStamps<'_>) {
        if let Some(stamp) = packs.of(pack) {
            self.packed.insert(blob, (pack, stamp));
        }
    }
}
