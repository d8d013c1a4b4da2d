//! Runs of bytes that are named by their digest.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::Doing;
use crate::{BlobId, Result};

/// How much is read or written at a time.
pub const CHUNK: usize = 256 << 10;

/// How a record names a blob.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlobRef {
    /// The digest of its bytes.
    pub digest: BlobId,
    /// Their number.
    pub size: u64,
}

impl BlobRef {
    /// The reference to these bytes.
    pub fn of(bytes: &[u8]) -> Self {
        Self { digest: BlobId::of(bytes), size: bytes.len() as u64 }
    }
}

/// Bytes that are known to match their digest, in memory or on disk. Cloning one is cheap.
#[derive(Clone, Debug)]
pub struct Blob {
    reference: BlobRef,
    body: Body,
}

#[derive(Clone, Debug)]
enum Body {
    Memory(Arc<Vec<u8>>),
    Stored { storage: Arc<dyn Storage>, offset: u64 },
}

/// Somewhere outside memory that holds the bytes of blobs, such as a file.
pub trait Storage: std::fmt::Debug + Send + Sync {
    /// Fills a whole buffer from an offset.
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> Result<()>;

    /// Its path, if it is a file that holds one blob and nothing else.
    fn path(&self) -> Option<&Path> {
        None
    }
}

impl Blob {
    /// A blob in memory.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self { reference: BlobRef::of(&bytes), body: Body::Memory(Arc::new(bytes)) }
    }

    /// A blob in some storage. The caller has checked its bytes against the reference.
    #[doc(hidden)]
    pub fn stored(reference: BlobRef, storage: Arc<dyn Storage>, offset: u64) -> Self {
        Self { reference, body: Body::Stored { storage, offset } }
    }

    /// Where its bytes are, unless they are in memory.
    #[doc(hidden)]
    pub fn storage(&self) -> Option<&dyn Storage> {
        match &self.body {
            Body::Memory(_) => None,
            Body::Stored { storage, .. } => Some(&**storage),
        }
    }

    /// Its digest and size.
    pub fn reference(&self) -> BlobRef {
        self.reference
    }

    /// Fills as much of a buffer as there are bytes from `offset` on, and says how many that is.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let left = self.reference.size.saturating_sub(offset);
        let length = left.min(buffer.len() as u64) as usize;
        let buffer = &mut buffer[..length];
        match &self.body {
            _ if length == 0 => {}
            Body::Memory(bytes) => buffer.copy_from_slice(&bytes[offset as usize..][..length]),
            Body::Stored { storage, offset: start } => storage.fill(start + offset, buffer)?,
        }
        Ok(length)
    }

    /// All of its bytes.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.reference.size as usize];
        self.read_at(0, &mut bytes)?;
        Ok(bytes)
    }

    /// Its bytes as text, with U+FFFD for any that are not UTF-8.
    pub fn to_text(&self) -> Result<String> {
        Ok(String::from_utf8(self.to_vec()?)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    /// Copies it to a writer, which errors will call `name`.
    #[doc(hidden)]
    pub fn write_to(&self, writer: &mut dyn Write, name: &Path) -> Result<()> {
        let mut buffer = vec![0; self.reference.size.min(CHUNK as u64) as usize];
        let mut offset = 0;
        while offset < self.reference.size {
            let length = self.read_at(offset, &mut buffer)?;
            writer.write_all(&buffer[..length]).doing("write", name)?;
            offset += length as u64;
        }
        Ok(())
    }
}
