//! What the tests of the store and of bundles share.

use proptest::test_runner::{Config, RngSeed};

use crate::*;

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A run whose guest is the blob `x`.
pub(crate) fn small_run() -> (Record, Receipt) {
    let record = Record {
        observed: Observed::default(),
        request: Request::new(BlobRef::of(b"x"), 1, 1),
        result: RunResult::new(Outcome::Ok, 1, TranscriptId::of(b"")),
    };
    let receipt = Receipt::new(record.id());
    (record, receipt)
}

/// Stages a run that read these files, and returns the step that commits it.
pub(crate) fn begin<'s>(store: &'s Store, files: &[&[u8]]) -> impl FnOnce() -> RunId + use<'s> {
    let (mut record, mut receipt) = small_run();
    let mut staging = store.stage();
    staging.add(Blob::new("x"));
    for (number, bytes) in files.iter().enumerate() {
        let blob = staging.capture(*bytes).unwrap().unwrap();
        (record.observed.files).insert(format!("/{number}"), Answer::Found(blob.reference()));
    }
    receipt.run = record.id();
    receipt.started_us = std::time::UNIX_EPOCH.elapsed().unwrap().as_micros() as u64;
    move || {
        staging.add_run(record, receipt.clone(), None);
        store.commit([staging]).unwrap();
        receipt.run
    }
}

pub(crate) fn commit(store: &Store, files: &[&[u8]]) -> RunId {
    begin(store, files)()
}

/// Panics unless a source holds the whole of a run.
pub(crate) fn assert_whole(source: &dyn Source, run: RunId) {
    let record = source.record(run).unwrap();
    assert_eq!(record.id(), run);
    assert_eq!(source.receipt(run).unwrap().run, run);
    for blob in record.blobs() {
        let bytes = source.blob(blob).unwrap().to_vec().unwrap();
        assert_eq!(BlobRef::of(&bytes), blob);
    }
}
