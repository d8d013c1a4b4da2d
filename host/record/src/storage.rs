//! The files that hold the bytes of blobs.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fumehood_format::{Blob, BlobRef, Doing, Result, Storage};

use crate::sys::FileExt;

/// A temporary file that many blobs share.
#[derive(Debug)]
pub(crate) struct SharedFile(pub(crate) Arc<File>);

impl Storage for SharedFile {
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.0.read_exact_at(buffer, offset).doing("read", Path::new("a temporary file"))
    }
}

/// A file with one blob. It is opened for each read, so that no number of blobs uses up descriptors.
#[derive(Debug)]
struct OwnFile(PathBuf);

impl Storage for OwnFile {
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let read = File::open(&self.0).and_then(|file| file.read_exact_at(buffer, offset));
        read.doing("read", &self.0)
    }

    fn path(&self) -> Option<&Path> {
        Some(&self.0)
    }
}

/// The blob that a file is known to hold.
pub(crate) fn blob_in(path: PathBuf, reference: BlobRef) -> Blob {
    Blob::stored(reference, Arc::new(OwnFile(path)), 0)
}

/// The file that holds a blob and nothing else, if there is one.
pub(crate) fn file_of(blob: &Blob) -> Option<&Path> {
    blob.storage()?.path()
}
