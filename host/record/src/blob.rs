//! Runs of bytes that are named by their digest.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::Doing;
use crate::{BlobId, Result};

/// How much is read or written at a time.
pub(crate) const CHUNK: usize = 256 << 10;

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
    pub(crate) reference: BlobRef,
    pub(crate) body: Body,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Memory(Arc<Vec<u8>>),
    /// Part of a temporary file that many blobs share.
    Spooled {
        file: Arc<File>,
        offset: u64,
    },
    /// A whole file. It is opened for each read, so that no number of blobs uses up descriptors.
    File(Arc<PathBuf>),
}

impl Blob {
    /// A blob in memory.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self { reference: BlobRef::of(&bytes), body: Body::Memory(Arc::new(bytes)) }
    }

    /// A file that should hold this blob, if it does.
    pub(crate) fn checked(path: &Path, reference: BlobRef) -> Result<Option<Self>> {
        let file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file.doing("read", path)?,
        };
        let whole = crate::hashing::hash(file, |_, _| Ok(()))?.doing("read", path)? == reference;
        Ok(whole.then(|| Self { reference, body: Body::File(Arc::new(path.to_owned())) }))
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
            Body::Spooled { file, offset: base } => file
                .read_exact_at(buffer, base + offset)
                .doing("read", Path::new("a temporary file"))?,
            Body::File(path) => File::open(path.as_path())
                .and_then(|file| file.read_exact_at(buffer, offset))
                .doing("read", path)?,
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
