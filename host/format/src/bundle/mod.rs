//! Bundles: runs, with all that their replay needs, in one compressed file.
//!
//! ```text
//! file   = "fumehood" format:u32 inflated:u64 zstd(entry*) blake3(all the bytes before)
//! entry  = kind:u8 digest[32] length:u64 bytes[length]
//! ```
//!
//! [`check_file`] reads the frame around the compressed stream. The caller inflates that stream, and
//! [`Contents::read`] checks what comes out.

mod omission;
mod read;

use std::collections::HashMap;
use std::sync::Arc;

use crate::encoding::decode;
use crate::{Blob, BlobRef, Collection, Error, Receipt, Record, Result, RunId, Source, Storage};

pub use omission::Omission;
pub use read::{Frame, Spool, check_file};

/// How a bundle starts.
pub const MAGIC: &[u8; 8] = b"fumehood";
/// The newest format.
pub const FORMAT: u32 = 2;
/// The bytes before the compressed stream.
pub const HEADER: u64 = 20;
/// The bytes after it.
pub const TRAILER: u64 = 32;
/// The bytes before an entry's own.
pub const ENTRY_HEADER: u64 = 41;
/// The size that a bundle may inflate to unless its reader says otherwise.
pub const DEFAULT_LIMIT: u64 = 2 << 30;

/// The kind of an entry that holds a record.
pub const RUN: u8 = b'R';
/// The kind of an entry that holds a receipt.
pub const RECEIPT: u8 = b'E';
/// The kind of an entry that holds a blob.
pub const BLOB: u8 = b'B';
/// The kind of an entry that holds a collection.
pub const COLLECTION: u8 = b'C';
/// The kind of an entry that lists blobs which are left out.
pub const OMISSION: u8 = b'O';

/// What a bundle holds, read and checked whole.
#[derive(Debug)]
pub struct Contents {
    /// Its runs in the order in which they were exported, less those that another called.
    pub order: Vec<RunId>,
    /// Its collections.
    pub collections: Vec<Collection>,
    spool: Arc<dyn Storage>,
    runs: HashMap<RunId, Spooled>,
    /// Where each blob is in the spool.
    blobs: HashMap<BlobRef, u64>,
    /// The blobs that it leaves out and that have not been supplied.
    lacking: HashMap<BlobRef, Arc<Omission>>,
    supplied: HashMap<BlobRef, Blob>,
}

/// A run's record and receipts, in the spool.
#[derive(Debug)]
struct Spooled {
    record: Blob,
    receipts: Vec<Blob>,
}

impl Contents {
    /// The blobs that it leaves out and that have not been supplied.
    pub fn lacking(&self) -> Vec<BlobRef> {
        self.lacking.keys().copied().collect()
    }

    /// Takes a blob, if it is one that was left out.
    pub fn supply(&mut self, blob: Blob) {
        if self.lacking.remove(&blob.reference()).is_some() {
            self.supplied.insert(blob.reference(), blob);
        }
    }

    fn run(&self, run: RunId) -> Result<&Spooled> {
        (self.runs.get(&run)).ok_or_else(|| Error::UnknownRun(run.to_string()))
    }

    fn spooled(&self, reference: BlobRef, offset: u64) -> Blob {
        Blob::stored(reference, Arc::clone(&self.spool), offset)
    }
}

impl Source for Contents {
    fn record(&self, run: RunId) -> Result<Record> {
        decode(&self.run(run)?.record.to_vec()?).map_err(Error::BadBundle)
    }

    fn receipts(&self, run: RunId) -> Result<Vec<Receipt>> {
        (self.run(run)?.receipts.iter())
            .map(|receipt| decode(&receipt.to_vec()?).map_err(Error::BadBundle))
            .collect()
    }

    fn blob(&self, blob: BlobRef) -> Result<Blob> {
        let held = self.blobs.get(&blob).map(|&offset| self.spooled(blob, offset));
        held.or_else(|| self.supplied.get(&blob).cloned()).ok_or_else(|| {
            let unknown = || Error::BadBundle(format!("the bundle has no blob {}", blob.digest));
            self.lacking.get(&blob).map_or_else(unknown, |omission| omission.error())
        })
    }
}
