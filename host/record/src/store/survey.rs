//! What the packs hold, read from them alone. gc and verify do not trust the index.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use super::Execution;
use super::layout::Layout;
use super::outline::StoredRecord;
use super::pack::{Entry, Kind, Pack, Place};
use crate::{BlobId, BlobRef, Record, Result, RunId};
use fumehood_format::Doing;
use fumehood_format::encoding::decode;

#[derive(Default)]
pub(super) struct Survey {
    /// Each pack, its size, and its whole entries in order.
    pub(super) packs: Vec<(Pack, u64, Vec<Entry>)>,
    /// The last whole copy of each blob and record.
    pub(super) objects: HashMap<(Kind, [u8; 32]), Place>,
    /// Each execution's place, run and time of arrival, oldest first. A child has no time, since it
    /// is kept only for its parent's sake.
    pub(super) executions: Vec<(Place, RunId, Option<u64>)>,
    /// Where packs hold bytes that are no whole entry.
    pub(super) damage: Vec<(Pack, u64)>,
}

impl Survey {
    /// Reads the packs up to the given sizes.
    pub(super) fn take(folder: &Path, packs: &[(Pack, u64)]) -> Result<Self> {
        let mut survey = Self::default();
        for &(pack, size) in packs {
            let mut entries = Vec::new();
            let scanned = pack.scan(folder, 0..size, |entry, bytes| {
                entries.push(entry);
                if entry.kind != Kind::Execution {
                    survey.objects.insert(entry.object(), entry.place);
                } else if let Ok(Execution { child, imported_us, receipt, .. }) = decode(bytes) {
                    let arrived = (!child).then(|| imported_us.unwrap_or(receipt.started_us));
                    survey.executions.push((entry.place, receipt.run, arrived));
                }
                Ok(())
            })?;
            let damage = scanned.damage.into_iter();
            survey.damage.extend(damage.map(|offset| (pack, offset)));
            survey.packs.push((pack, size, entries));
        }
        Ok(survey)
    }

    /// A run's record, if it is whole, and the pieces that it is stored in.
    pub(super) fn record(
        &self,
        folder: &Path,
        run: RunId,
    ) -> Result<Option<(Record, Vec<BlobRef>)>> {
        let read = |object| self.objects.get(&object).map_or(Ok(None), |place| place.read(folder));
        let Some(entry) = read((Kind::Record, run.0))? else { return Ok(None) };
        let read_piece = |piece: BlobId| Ok(read((Kind::Blob, piece.0))?.map(|(_, bytes)| bytes));
        let Some(stored) = StoredRecord::of(entry, read_piece)? else { return Ok(None) };
        let sized = |digest: BlobId| BlobRef {
            digest,
            size: self.objects[&(Kind::Blob, digest.0)].length.into(),
        };
        let pieces = stored.pieces.into_iter().map(sized).collect();
        Ok(decode(&stored.bytes).ok().map(|record| (record, pieces)))
    }
}

/// Each large blob's file: the digest that it is named by, and its size.
pub(super) fn blob_files(layout: &Layout) -> Result<Vec<BlobRef>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(&layout.blobs).doing("list", &layout.blobs)? {
        let entry = entry.doing("list", &layout.blobs)?;
        let name = entry.file_name();
        let digest = name.to_str().and_then(|name| name.parse::<BlobId>().ok());
        if let (Some(digest), Ok(metadata)) = (digest, entry.metadata()) {
            let size = metadata.len();
            files.push(BlobRef { digest, size });
        }
    }
    Ok(files)
}
