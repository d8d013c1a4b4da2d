//! Runs on their way between the nodes of one cluster, in a thin bundle that is never kept.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::path::Path;

use fumehood_record::{
    Blob, BlobRef, Bundle, Omission, Receipt, Record, Result, RunId, Source, Store,
};

/// A store's runs, each with only the executions that were chosen, or else its newest.
struct Chosen<'a> {
    store: &'a Store,
    receipts: BTreeMap<RunId, Vec<Receipt>>,
}

impl Source for Chosen<'_> {
    fn record(&self, run: RunId) -> Result<Record> {
        self.store.record(run)
    }

    fn receipts(&self, run: RunId) -> Result<Vec<Receipt>> {
        match self.receipts.get(&run) {
            Some(chosen) => Ok(chosen.clone()),
            None => Ok(vec![self.store.receipt(run)?]),
        }
    }

    fn blob(&self, blob: BlobRef) -> Result<Blob> {
        self.store.blob(blob)
    }
}

/// Packs some executions and the runs that they called, and lists the blobs that it left out.
/// No executions make no bytes.
pub(crate) fn pack(
    store: &Store,
    receipts: Vec<Receipt>,
    omit: impl Fn(BlobRef) -> bool,
) -> Result<(Vec<u8>, Vec<BlobRef>)> {
    if receipts.is_empty() {
        return Ok(Default::default());
    }
    let runs: Vec<RunId> = receipts.iter().map(|receipt| receipt.run).collect();
    let mut chosen = Chosen { store, receipts: BTreeMap::new() };
    for receipt in receipts {
        chosen.receipts.entry(receipt.run).or_default().push(receipt);
    }
    let mut left_out = BTreeSet::new();
    for run in store.with_descendants(&runs)? {
        left_out.extend(store.record(run)?.blobs().filter(|blob| omit(*blob)));
    }
    let blobs = Vec::from_iter(left_out);
    let omission = Omission { blobs: blobs.clone(), ..Omission::default() };
    Ok((Bundle::pack(&chosen, &runs, omission)?, blobs))
}

/// Reads what [`pack`] made, and takes from the store what it can of the blobs that were left out.
pub(crate) fn unpack(store: &Store, bytes: &[u8]) -> Result<Bundle> {
    let mut bundle = Bundle::read(Cursor::new(bytes), Path::new("what a node sent"), u64::MAX)?;
    for blob in bundle.lacking().into_iter().filter_map(|blob| store.blob(blob).ok()) {
        bundle.supply(blob);
    }
    Ok(bundle)
}
