//! Bundles as files. `fumehood-format` has their layout, and checks what they hold.

mod plan;
mod seal;
mod secrets;
#[cfg(test)]
mod tests;
mod write;

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use fumehood_format::Doing;
use fumehood_format::bundle::{Contents, DEFAULT_LIMIT, MAGIC, Spool, check_file};

use crate::storage::SharedFile;
use crate::{Blob, BlobRef, Collection, Receipt, Record, Result, RunId, Source};

pub use plan::{ExportOptions, ExportPlan, ExportedFile};
pub use write::Exported;

/// The largest zstd window that is accepted, as a power of two.
const MAX_WINDOW_LOG: u32 = 27;

/// A bundle that has been read and checked whole. Its contents are in a temporary file.
#[derive(Debug)]
pub struct Bundle(Contents);

impl Bundle {
    /// The size that a bundle may inflate to unless its reader says otherwise.
    pub const DEFAULT_LIMIT: u64 = DEFAULT_LIMIT;

    /// Reads and checks a whole bundle, which may inflate to at most `limit` bytes.
    pub fn open(path: &Path, limit: u64) -> Result<Self> {
        if !path.metadata().doing("read", path)?.is_file() {
            let error = io::Error::other("a bundle must be a regular file");
            return Err(error).doing("read", path);
        }
        Self::read(File::open(path).doing("read", path)?, path, limit)
    }

    /// Reads and checks a whole bundle from any reader, which errors will call `name`.
    pub fn read(mut file: impl Read + Seek, name: &Path, limit: u64) -> Result<Self> {
        let frame = check_file(&mut file, name, limit)?;
        let mut stream = zstd::Decoder::new(file.take(frame.compressed)).doing("read", name)?;
        stream.window_log_max(MAX_WINDOW_LOG).doing("read", name)?;

        let folder = std::env::temp_dir();
        let spool = Arc::new(tempfile::tempfile().doing("unpack the bundle in", &folder)?);
        let spool = Spool {
            writer: &mut BufWriter::new(Arc::clone(&spool)),
            storage: Arc::new(SharedFile(spool)),
            name: &folder,
        };
        Contents::read(frame, stream, spool).map(Self)
    }

    /// Whether a file starts as a bundle does.
    #[doc(hidden)]
    pub fn is_at(path: &Path) -> bool {
        let mut start = [0; MAGIC.len() + 1];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && start.strip_suffix(&[0]) == Some(MAGIC)
    }

    /// Its runs in the order in which they were exported, less those that another called.
    /// There is at least one.
    pub fn runs(&self) -> &[RunId] {
        &self.0.order
    }

    /// Its collections, all of whose runs it holds.
    pub fn collections(&self) -> &[Collection] {
        &self.0.collections
    }

    /// The blobs that a thin bundle leaves out, and that have not been supplied yet.
    pub fn lacking(&self) -> Vec<BlobRef> {
        self.0.lacking()
    }

    /// Gives a thin bundle a blob that it leaves out. Any other is ignored.
    pub fn supply(&mut self, blob: Blob) {
        self.0.supply(blob);
    }
}

impl Source for Bundle {
    fn record(&self, run: RunId) -> Result<Record> {
        self.0.record(run)
    }

    fn receipts(&self, run: RunId) -> Result<Vec<Receipt>> {
        self.0.receipts(run)
    }

    fn blob(&self, blob: BlobRef) -> Result<Blob> {
        self.0.blob(blob)
    }
}
