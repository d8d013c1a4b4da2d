//! Large records, and stores of several packs.

use std::fs;

use super::tests::{assert_clean, delete_index, forget, holds_bytes, store};
use super::*;
use crate::testing::{assert_whole, commit, small_run};
use crate::{Answer, Called};

fn packed_size(store: &Store) -> u64 {
    Pack::current(&store.layout.packs).unwrap().iter().map(|(_, size)| size).sum()
}

/// Commits a run that has read 5,000 files, of which the last has these bytes.
fn search(store: &Store, seed: u64, last: &[u8]) -> RunId {
    let (mut record, mut receipt) = small_run();
    record.request.seed = seed;
    let mut staging = store.stage();
    staging.add(Blob::new("x"));
    for number in 0..5000 {
        let bytes = if number == 4999 { last.to_vec() } else { format!("{number}").into_bytes() };
        let blob = staging.add(Blob::new(bytes));
        record.observed.files.insert(format!("/src/{number}.rs"), Answer::Found(blob));
    }
    receipt.run = record.id();
    staging.add_run(record, receipt.clone(), None);
    store.commit([staging]).unwrap();
    receipt.run
}

/// Commits runs until a new pack has been begun.
fn fill_a_pack(store: &Store) {
    let tag = packed_size(store).to_be_bytes();
    let files: Vec<Vec<u8>> =
        (0..=260u16).map(|n| [&tag[..], &n.to_be_bytes(), &[0; 65_000]].concat()).collect();
    commit(store, &files.iter().map(Vec::as_slice).collect::<Vec<_>>());
    commit(store, &[&tag]);
}

#[test]
fn similar_large_records_share_their_bytes() {
    let (folder, store) = store();
    let first = search(&store, 1, b"the same");
    let before = packed_size(&store);
    let second = search(&store, 2, b"the same");
    let whole = store.record(second).unwrap().encoded_size();
    assert!(
        packed_size(&store) - before < whole / 8,
        "{} of {whole}",
        packed_size(&store) - before
    );
    assert_eq!(fs::read_to_string(folder.path().join("format")).unwrap(), "fumehood store 2\n");
    assert_clean(&store, 2);

    assert_eq!(forget(&store, first).removed, [first]);
    drop(store);
    delete_index(&folder);
    let store = Store::open(folder.path()).unwrap();
    assert_whole(&store, second);
    assert_eq!(store.records_of(&store.record(second).unwrap().request, 9).unwrap().len(), 1);
    forget(&store, second);
    assert_eq!(packed_size(&store), 0);
}

#[test]
fn a_large_record_with_a_damaged_piece_is_reported_and_mended() {
    let (_folder, store) = store();
    let run = search(&store, 1, b"last");
    let path = Pack::new(0).path(&store.layout.packs);
    let mut bytes = fs::read(&path).unwrap();
    let at = bytes.windows(12).position(|window| window == b"/src/2500.rs").unwrap();
    bytes[at] ^= 1;
    fs::write(&path, bytes).unwrap();
    assert!(matches!(store.record(run), Err(Error::Damaged(_))));
    assert!(store.verify().unwrap().problems.iter().any(|problem| problem.contains("its record")));
    assert_eq!(search(&store, 1, b"last"), run);
    assert_whole(&store, run);
}

#[test]
fn forgetting_in_a_large_store_removes_only_what_nothing_else_needs() {
    let (folder, store) = store();
    let doomed = commit(&store, &[b"only in the doomed run", b"shared", b"in a large record"]);
    let child = commit(&store, &[b"a child's"]);
    fill_a_pack(&store);
    let large = search(&store, 1, b"in a large record");
    let sharer = commit(&store, &[b"shared"]);
    let (mut parent, mut receipt) = small_run();
    parent.observed.calls.push(Called::Run(child));
    receipt.run = parent.id();
    let mut staging = store.stage();
    staging.add(Blob::new("x"));
    staging.add_run(parent, receipt.clone(), None);
    store.commit([staging]).unwrap();
    // Only a whole gc would remove this, so its survival shows that there was none.
    let stray = store.layout.blob(crate::BlobId::of(b"stray"));
    fs::write(&stray, "stray").unwrap();

    let collected = forget(&store, doomed);
    assert_eq!((collected.removed, collected.kept), (vec![doomed], 6));
    assert!(!holds_bytes(folder.path(), b"only in the doomed run"));
    assert_eq!(forget(&store, child).removed, []);
    assert_eq!(forget(&store, receipt.run).removed, [receipt.run]);
    for run in [large, sharer, child] {
        assert_whole(&store, run);
    }
    assert_eq!(forget(&store, large).removed, [large]);
    assert!(!holds_bytes(&store.layout.packs, b"in a large record"));
    assert!(stray.exists());
    assert_clean(&store, 4);
}
