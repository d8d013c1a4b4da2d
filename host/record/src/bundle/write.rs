//! Writing a bundle.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use super::Bundle;
use crate::{BlobId, Collection, Error, Omission, Result, RunId, Source, sys};
use fumehood_format::Doing;
use fumehood_format::ReceiptId;
use fumehood_format::bundle::{
    BLOB, COLLECTION, ENTRY_HEADER, MAGIC, OMISSION, RECEIPT, RUN, TRAILER,
};
use fumehood_format::encoding::encode;

const COMPRESSION_LEVEL: i32 = 3;

/// The sizes of a bundle that was written, in bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// The file.
    pub size: u64,
    /// What it inflates to.
    pub inflated: u64,
}

impl Bundle {
    /// Writes a bundle that an [`ExportPlan`](super::ExportPlan) has passed.
    pub(super) fn write_unguarded(
        source: &dyn Source,
        runs: &[RunId],
        collections: &[Collection],
        omissions: &[Omission],
        path: &Path,
    ) -> Result<Exported> {
        let failed = |error| Error::Io { action: format!("write {}", path.display()), error };
        sys::replace_file(path, 0o666, failed, |file| {
            write(source, runs, collections, omissions, file, path)
        })
    }

    /// The bytes of a thin bundle, which passes no guard: it is for another node of one's own cluster.
    #[doc(hidden)]
    pub fn pack(source: &dyn Source, runs: &[RunId], omission: Omission) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        write(source, runs, &[], &[omission], &mut bytes, Path::new("a bundle in memory"))?;
        Ok(bytes)
    }
}

/// Every run that a bundle of these runs and collections holds.
pub(super) fn members(
    source: &dyn Source,
    runs: &[RunId],
    collections: &[Collection],
) -> Result<Vec<RunId>> {
    let collected = collections.iter().flat_map(|collection| &collection.runs);
    source.with_descendants(&runs.iter().chain(collected).copied().collect::<Vec<_>>())
}

fn write(
    source: &dyn Source,
    runs: &[RunId],
    collections: &[Collection],
    omissions: &[Omission],
    out: impl Write,
    path: &Path,
) -> Result<Exported> {
    let mut records = Vec::new();
    let mut blobs = BTreeSet::new();
    // The oldest format that will do, so that older releases read what they can.
    let mut format = 1;
    for run in members(source, runs, collections)? {
        let record = source.record(run)?;
        blobs.extend(record.blobs());
        format = format.max(record.format());
        push_entry(&mut records, RUN, run.0, &encode(&record));
        for receipt in source.receipts(run)? {
            let bytes = encode(&receipt);
            push_entry(&mut records, RECEIPT, ReceiptId::of(&bytes).0, &bytes);
        }
    }
    for collection in collections {
        blobs.extend(collection.documents.iter().map(|document| document.content));
        push_entry(&mut records, COLLECTION, collection.id().0, &encode(collection));
    }
    for omission in omissions {
        let mut omission = omission.clone();
        omission.blobs.retain(|blob| blobs.remove(blob));
        if !omission.blobs.is_empty() {
            let bytes = encode(&omission);
            push_entry(&mut records, OMISSION, BlobId::of(&bytes).0, &bytes);
            format = format.max(2);
        }
    }
    let blob_bytes: u64 = blobs.iter().map(|blob| ENTRY_HEADER + blob.size).sum();
    let inflated = records.len() as u64 + blob_bytes;

    let mut encoder = begin(out, format, inflated).doing("write", path)?;
    encoder.write_all(&records).doing("write", path)?;
    for blob in blobs {
        let header = entry_header(BLOB, blob.digest.0, blob.size);
        encoder.write_all(&header).doing("write", path)?;
        source.blob(blob)?.write_to(&mut encoder, path)?;
    }
    let size = finish(encoder).doing("write", path)?;
    Ok(Exported { size, inflated })
}

pub(super) fn entry_header(kind: u8, digest: [u8; 32], length: u64) -> Vec<u8> {
    [&[kind], digest.as_slice(), &length.to_be_bytes()].concat()
}

pub(super) fn push_entry(out: &mut Vec<u8>, kind: u8, digest: [u8; 32], bytes: &[u8]) {
    out.extend(entry_header(kind, digest, bytes.len() as u64));
    out.extend(bytes);
}

type Encoder<W> = zstd::Encoder<'static, Hashing<W>>;

pub(super) fn begin<W: Write>(out: W, format: u32, inflated: u64) -> io::Result<Encoder<W>> {
    let mut out = Hashing(out, blake3::Hasher::new());
    out.write_all(&[&MAGIC[..], &format.to_be_bytes(), &inflated.to_be_bytes()].concat())?;
    zstd::Encoder::new(out, COMPRESSION_LEVEL)
}

/// Ends the file, and returns its size.
pub(super) fn finish<W: Write>(encoder: Encoder<W>) -> io::Result<u64> {
    let Hashing(mut out, hasher) = encoder.finish()?;
    out.write_all(hasher.finalize().as_bytes())?;
    Ok(hasher.count() + TRAILER)
}

pub(super) struct Hashing<W>(pub(super) W, pub(super) blake3::Hasher);

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.0.write(bytes)?;
        self.1.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
