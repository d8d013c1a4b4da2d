//! Large records, stored in pieces so that similar ones share their bytes.
//!
//! A second search of a folder differs from the first in little but its seed and its clock. Its record
//! is cut where its content says, each piece is stored as a blob, and an outline lists them:
//!
//! ```text
//! outline = request_key:i64 piece[32]* check[32]
//! ```
//!
//! The outline's entry has the run's id as its digest, and `check` ties its bytes to that id.

use fastcdc::v2020::FastCDC;

use super::pack::{Entry, Kind, outline_check};
use super::staging::SMALL;
use crate::{Blob, BlobId, Result, RunId};

/// The size from which a record is stored in pieces, in bytes.
pub(super) const LARGE_RECORD: usize = 64 << 10;
const SMALLEST_PIECE: usize = 2 << 10;
const USUAL_PIECE: usize = 8 << 10;

pub(super) struct Outline {
    /// What the index finds the record by.
    pub(super) request_key: i64,
    pub(super) pieces: Vec<BlobId>,
}

impl Outline {
    /// Cuts an encoded record into pieces.
    pub(super) fn cut(record: &[u8], request_key: i64) -> (Self, Vec<Blob>) {
        let cuts = FastCDC::new(record, SMALLEST_PIECE, USUAL_PIECE, SMALL as usize);
        let blobs: Vec<Blob> =
            cuts.map(|cut| Blob::new(&record[cut.offset..][..cut.length])).collect();
        let pieces = blobs.iter().map(|blob| blob.reference().digest).collect();
        (Self { request_key, pieces }, blobs)
    }

    pub(super) fn encode(&self, run: RunId) -> Vec<u8> {
        let mut bytes = self.request_key.to_be_bytes().to_vec();
        bytes.extend(self.pieces.iter().flat_map(|piece| piece.0));
        bytes.extend(outline_check(&run.0, &bytes));
        bytes
    }

    /// The outline in some bytes, if they are whole and of this run.
    pub(super) fn decode(bytes: &[u8], run: RunId) -> Option<Self> {
        let (body, check) = bytes.split_last_chunk::<32>()?;
        let (key, pieces) = body.split_first_chunk()?;
        (outline_check(&run.0, body) == *check).then(|| Self {
            request_key: i64::from_be_bytes(*key),
            pieces: pieces.as_chunks().0.iter().copied().map(BlobId).collect(),
        })
    }

    /// The encoded record, if `read` finds every piece.
    pub(super) fn join(
        &self,
        run: RunId,
        read: impl Fn(BlobId) -> Result<Option<Vec<u8>>>,
    ) -> Result<Option<Vec<u8>>> {
        let mut record = Vec::new();
        for piece in &self.pieces {
            let Some(bytes) = read(*piece)? else { return Ok(None) };
            record.extend(bytes);
        }
        Ok(Some(record).filter(|record| RunId::of(record) == run))
    }
}

/// A record as the store holds it.
pub(super) struct StoredRecord {
    pub(super) bytes: Vec<u8>,
    /// The blobs that it is made of, if it is large.
    pub(super) pieces: Vec<BlobId>,
}

impl StoredRecord {
    /// The record that an entry holds or outlines.
    pub(super) fn of(
        (entry, bytes): (Entry, Vec<u8>),
        read: impl Fn(BlobId) -> Result<Option<Vec<u8>>>,
    ) -> Result<Option<Self>> {
        let run = RunId(entry.digest);
        match entry.kind {
            Kind::Record => Ok(Some(Self { bytes, pieces: Vec::new() })),
            Kind::Outline if let Some(outline) = Outline::decode(&bytes, run) => {
                Ok(outline.join(run, read)?.map(|bytes| Self { bytes, pieces: outline.pieces }))
            }
            _ => Ok(None),
        }
    }
}
