//! Runs on their way between the nodes of one cluster. A thin bundle leaves out the blobs
//! that its receiver has, and is never kept.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_record::{Blob, BlobRef, Error, Receipt, Record, RunId, Source, Store};
use serde::{Deserialize, Serialize, Serializer};

use crate::Result;

#[derive(Default)]
pub(crate) struct ThinBundle {
    roots: Vec<RunId>,
    runs: BTreeMap<RunId, (Record, Vec<Receipt>)>,
    blobs: BTreeMap<BlobRef, Blob>,
}

#[derive(Deserialize)]
struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

type Packed<'a> = (Vec<RunId>, Vec<(Record, Vec<Receipt>)>, Vec<Bytes<'a>>);

impl ThinBundle {
    /// Some executions of a store's runs, with the runs that those called.
    pub(crate) fn of(
        store: &Store,
        receipts: Vec<Receipt>,
        omit: impl Fn(BlobRef) -> bool,
    ) -> Result<Self> {
        let mut bundle = Self::default();
        bundle.roots.extend(receipts.iter().map(|receipt| receipt.run));
        let mut own: BTreeMap<RunId, Vec<Receipt>> = BTreeMap::new();
        receipts.into_iter().for_each(|receipt| own.entry(receipt.run).or_default().push(receipt));
        for run in store.with_descendants(&bundle.roots)? {
            let receipts =
                own.remove(&run).map_or_else(|| store.receipt(run).map(|one| vec![one]), Ok)?;
            bundle.runs.insert(run, (store.record(run)?, receipts));
        }
        for blob in bundle.left_out().filter(|blob| !omit(*blob)).collect::<Vec<_>>() {
            bundle.blobs.insert(blob, Blob::new(store.blob(blob)?.to_vec()?));
        }
        Ok(bundle)
    }

    /// The blobs that its records name and it lacks.
    pub(crate) fn left_out(&self) -> impl Iterator<Item = BlobRef> {
        let named: BTreeSet<BlobRef> =
            self.runs.values().flat_map(|(record, _)| record.blobs()).collect();
        named.into_iter().filter(|blob| !self.blobs.contains_key(blob))
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let blobs = self.blobs.values().map(|blob| blob.to_vec().expect("it is in memory"));
        let blobs: Vec<Vec<u8>> = blobs.collect();
        let blobs: Vec<Bytes<'_>> = blobs.iter().map(|bytes| Bytes(bytes)).collect();
        let packed = (&self.roots, Vec::from_iter(self.runs.values()), blobs);
        rmp_serde::to_vec_named(&packed).expect("records hold only what MessagePack can")
    }

    /// Every id and digest is computed here, from the bytes that arrived.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (roots, runs, blobs): Packed<'_> =
            rmp_serde::from_slice(bytes).map_err(|error| Error::BadBundle(error.to_string()))?;
        let runs = runs.into_iter().map(|run| (run.0.id(), run)).collect();
        let mut bundle = Self { roots, runs, blobs: BTreeMap::new() };
        blobs.into_iter().for_each(|Bytes(bytes)| bundle.supply(bytes));
        Ok(bundle)
    }

    pub(crate) fn supply(&mut self, bytes: &[u8]) {
        let blob = Blob::new(bytes);
        self.blobs.insert(blob.reference(), blob);
    }

    /// Takes what it lacks from a store, and lists what it lacks still.
    pub(crate) fn fill_from(&mut self, store: &Store) -> Vec<BlobRef> {
        let found: Vec<Blob> = self.left_out().filter_map(|blob| store.blob(blob).ok()).collect();
        self.blobs.extend(found.into_iter().map(|blob| (blob.reference(), blob)));
        self.left_out().collect()
    }

    pub(crate) fn import(&self, store: &Store) -> Result<()> {
        Ok(store.import_runs(self, &self.roots)?)
    }

    fn run(&self, run: RunId) -> fumehood_record::Result<&(Record, Vec<Receipt>)> {
        let whole =
            |(_, receipts): &&(Record, Vec<Receipt>)| receipts.iter().all(|one| one.run == run);
        self.runs
            .get(&run)
            .filter(whole)
            .ok_or_else(|| Error::BadBundle(format!("it lacks run {run:.12}")))
    }
}

impl Source for ThinBundle {
    fn record(&self, run: RunId) -> fumehood_record::Result<Record> {
        Ok(self.run(run)?.0.clone())
    }

    fn receipts(&self, run: RunId) -> fumehood_record::Result<Vec<Receipt>> {
        Ok(self.run(run)?.1.clone())
    }

    fn blob(&self, blob: BlobRef) -> fumehood_record::Result<Blob> {
        let lacking = || Error::BadBundle(format!("it lacks blob {:.12}", blob.digest));
        self.blobs.get(&blob).cloned().ok_or_else(lacking)
    }
}
