use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::testing::{assert_whole, begin, commit};

pub(super) fn store() -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path()).unwrap();
    (folder, store)
}

fn large(byte: u8) -> Vec<u8> {
    vec![byte; 100_000]
}

fn only_pack(folder: &TempDir) -> PathBuf {
    let packs = folder.path().join("packs");
    let [(pack, _)] = Pack::all(&packs).unwrap()[..] else {
        panic!("expected one pack");
    };
    pack.path(&packs)
}

pub(super) fn delete_index(folder: &TempDir) {
    fs::remove_file(folder.path().join("index.sqlite")).unwrap();
}

pub(super) fn holds_bytes(folder: &Path, needle: &[u8]) -> bool {
    fs::read_dir(folder).unwrap().flatten().any(|entry| {
        let path = entry.path();
        match fs::read(&path) {
            Ok(bytes) => bytes.windows(needle.len()).any(|window| window == needle),
            Err(_) => holds_bytes(&path, needle),
        }
    })
}

pub(super) fn forget(store: &Store, run: RunId) -> Collected {
    let retention = Retention { forget: vec![run], ..Retention::default() };
    store.collect(&retention).unwrap()
}

#[track_caller]
pub(super) fn assert_clean(store: &Store, runs: usize) {
    let audit = store.verify().unwrap();
    assert_eq!((audit.problems, audit.runs), (vec![], runs));
}

#[test]
fn finds_runs_by_prefix_and_last() {
    let (_folder, store) = store();
    assert!(matches!(store.resolve("last"), Err(Error::UnknownRun(_))));
    let runs: Vec<RunId> = (0..17).map(|n| commit(&store, &[&[n]])).collect();
    assert_eq!(store.resolve("last").unwrap(), runs[16]);
    let prefix = format!("{:.9}", runs[3]).to_uppercase();
    assert_eq!(store.resolve(&prefix).unwrap(), runs[3]);
    let ambiguous =
        |run: &RunId| matches!(store.resolve(&format!("{run:.1}")), Err(Error::AmbiguousRun(_)));
    assert!(runs.iter().any(ambiguous));
    for name in ["", "é", "xyz", &"0".repeat(65)] {
        assert!(matches!(store.resolve(name), Err(Error::UnknownRun(_))));
    }

    assert_eq!(commit(&store, &[&[3]]), runs[3]);
    assert_eq!(store.resolve("last").unwrap(), runs[3]);
    assert_eq!(store.receipts(runs[3]).unwrap().len(), 2);
}

#[test]
fn a_lost_or_damaged_index_is_rebuilt() {
    let (folder, store) = store();
    let run = commit(&store, &[b"small", &large(1)]);
    drop(store);
    let index = folder.path().join("index.sqlite");
    // Closing a connection of its own moves the log into the database.
    rusqlite::Connection::open(&index).unwrap().execute_batch("vacuum").unwrap();
    let good = fs::read(&index).unwrap();
    let mut scribbled = good.clone();
    scribbled[4096..].fill(0xAB);
    for bytes in [&b""[..], b"not a database at all", &good[..5000], &scribbled] {
        fs::write(&index, bytes).unwrap();
        let store = Store::open(folder.path()).unwrap();
        assert_eq!(store.resolve("last").unwrap(), run);
        assert_whole(&store, run);
    }
    fs::write(folder.path().join("index.sqlite-wal"), [0xAB; 9000]).unwrap();
    assert_whole(&Store::open(folder.path()).unwrap(), run);
}

#[test]
fn a_commit_cut_off_anywhere_loses_only_itself() {
    let (folder, store) = store();
    let first = commit(&store, &[b"first"]);
    let pack = only_pack(&folder);
    let safe = fs::read(&pack).unwrap().len();
    commit(&store, &[b"second"]);
    drop(store);
    let whole = fs::read(&pack).unwrap();
    let zeros = [&whole[..safe], &[0; 500]].concat();
    let cuts = (safe..whole.len()).step_by(37).map(|end| &whole[..end]);
    for bytes in cuts.chain([zeros.as_slice()]) {
        fs::write(&pack, bytes).unwrap();
        delete_index(&folder);
        let store = Store::open(folder.path()).unwrap();
        assert_clean(&store, 1);
        let second = commit(&store, &[b"second"]);
        assert_clean(&store, 2);
        assert_whole(&store, first);
        assert_whole(&store, second);
    }
}

#[test]
fn any_changed_byte_is_reported_and_spares_the_other_runs() {
    let (folder, store) = store();
    commit(&store, &[b"shares its blob with both"]);
    let pack = only_pack(&folder);
    let start = fs::read(&pack).unwrap().len();
    commit(&store, &[b"victim"]);
    let end = fs::read(&pack).unwrap().len();
    let later = commit(&store, &[b"later"]);
    drop(store);
    let whole = fs::read(&pack).unwrap();
    for offset in (start..end).step_by(13) {
        let mut bytes = whole.clone();
        bytes[offset] ^= 0x40;
        fs::write(&pack, bytes).unwrap();
        delete_index(&folder);
        let store = Store::open(folder.path()).unwrap();
        assert_ne!(store.verify().unwrap().problems, [""; 0], "at {offset}");
        assert_whole(&store, later);
    }
}

#[test]
fn a_pack_that_lost_its_end_is_reported() {
    let (folder, store) = store();
    let first = commit(&store, &[b"first"]);
    let pack = only_pack(&folder);
    let bytes = fs::read(&pack).unwrap();
    let lost = commit(&store, &[b"second"]);
    fs::write(&pack, bytes).unwrap();

    let third = commit(&store, &[b"third"]);
    let problems = store.verify().unwrap().problems.join("\n");
    assert!(problems.contains(&lost.to_string()), "{problems}");
    store.collect(&Retention::default()).unwrap();
    assert_clean(&store, 2);
    assert_whole(&store, first);
    assert_whole(&store, third);
}

#[test]
fn running_again_mends_a_damaged_blob() {
    let (folder, store) = store();
    let run = commit(&store, &[b"needle", &large(1)]);
    let blob = BlobRef::of(&large(1));
    fs::write(store.layout.blob(blob.digest), large(2)).unwrap();
    let pack = only_pack(&folder);
    let mut bytes = fs::read(&pack).unwrap();
    let at = bytes.windows(6).position(|w| w == b"needle").unwrap();
    bytes[at] = b'N';
    fs::write(&pack, bytes).unwrap();
    assert!(matches!(store.blob(blob), Err(Error::Damaged(_))));
    assert!(matches!(store.blob(BlobRef::of(b"needle")), Err(Error::Damaged(_))));

    commit(&store, &[b"needle", &large(1)]);
    assert_whole(&store, run);
    assert!(matches!(store.collect(&Retention::default()), Err(Error::Damaged(_))));
    store.collect(&Retention { drop_damaged: true, ..Retention::default() }).unwrap();
    assert_clean(&store, 1);
    assert_whole(&store, run);
}

#[test]
fn forgetting_removes_only_what_that_run_held() {
    let (folder, store) = store();
    let other_process = Store::open(folder.path()).unwrap();
    let gone = commit(&store, &[b"private text", &large(1), b"common", &large(2)]);
    let kept = commit(&store, &[b"common", &large(2)]);
    assert_whole(&other_process, kept);

    let collected = forget(&store, gone);
    assert_eq!((collected.removed, collected.kept), (vec![gone], 1));
    assert!((100_000..110_000).contains(&collected.freed));
    assert!(matches!(store.record(gone), Err(Error::UnknownRun(_))));
    for trace in [b"private text", &large(1)[..1000], gone.as_ref()] {
        assert!(!holds_bytes(folder.path(), trace));
    }
    assert_whole(&other_process, kept);
    assert_clean(&store, 1);
}

#[test]
fn forgetting_one_run_of_many_leaves_no_trace_in_the_index() {
    let (folder, store) = store();
    let runs: Vec<RunId> = (0..30).map(|n| commit(&store, &[&[n]])).collect();
    assert_eq!(forget(&store, runs[7]).kept, 29);
    assert!(matches!(store.resolve(&runs[7].to_string()), Err(Error::UnknownRun(_))));
    assert!(!holds_bytes(folder.path(), &runs[7].0[..16]));
    assert_whole(&store, runs[8]);
    assert_clean(&store, 29);
}

#[test]
fn gc_keeps_the_newest_runs_that_fit() {
    let (_folder, store) = store();
    let runs: Vec<RunId> = (0..4).map(|n| commit(&store, &[&large(n)])).collect();
    let mut retention = Retention {
        max_size: Some(250_000),
        older_than: Some(Duration::from_secs(3600)),
        dry_run: true,
        ..Retention::default()
    };
    let planned = store.collect(&retention).unwrap();
    assert_clean(&store, 4);
    retention.dry_run = false;
    let done = store.collect(&retention).unwrap();
    assert_eq!(done.removed, [runs[1], runs[0]]);
    assert_eq!((planned.removed, planned.freed), (done.removed, done.freed));
    assert_clean(&store, 2);

    retention.older_than = Some(Duration::ZERO);
    assert_eq!(store.collect(&retention).unwrap().kept, 0);
    assert_whole(&store, commit(&store, &[&large(0)]));
}

#[test]
fn gc_spares_a_run_in_progress_even_if_its_blobs_were_anothers() {
    let (_folder, store) = store();
    let old = commit(&store, &[b"common", &large(1)]);
    let finish = begin(&store, &[&large(1), b"common", &large(2)]);
    forget(&store, old);
    assert_whole(&store, finish());
    assert_clean(&store, 1);
}

#[test]
fn many_small_files_spill_to_disk_and_over_packs() {
    let (folder, store) = store();
    let files: Vec<Vec<u8>> = (0..300u32).map(|n| n.to_le_bytes().repeat(16_000)).collect();
    let files: Vec<&[u8]> = files.iter().map(Vec::as_slice).collect();
    let first = commit(&store, &files);
    let second = commit(&store, &files[..2]);
    assert_eq!(Pack::all(&folder.path().join("packs")).unwrap().len(), 2);
    assert_whole(&store, first);
    forget(&store, first);
    assert_whole(&store, second);
    assert_clean(&store, 1);
}

#[test]
fn somebody_elses_folder_is_not_adopted() {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("blobs")).unwrap();
    fs::write(folder.path().join("blobs").join("0".repeat(64)), "theirs").unwrap();
    assert!(Store::open(folder.path()).err().unwrap().to_string().contains("not a store"));
}

#[test]
fn a_newer_store_is_refused() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("format"), "fumehood store 3\n").unwrap();
    let opened = Store::open(folder.path());
    assert!(matches!(opened, Err(Error::NewerFormat { found: 3, .. })));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_blob_that_was_found_whole_is_written_again_once_its_pack_is_damaged() {
    let (folder, store) = store();
    // A pack that is full is never appended to, so only damage changes it.
    let files: Vec<_> = (0..300_u32).map(|number| number.to_be_bytes().repeat(15_000)).collect();
    commit(&store, &files.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let pack = only_pack(&folder);
    while !crate::sys::Stamp::of(&pack).unwrap().is_settled() {
        std::thread::sleep(Duration::from_millis(100));
    }
    commit(&store, &[&files[7]]);

    let mut bytes = fs::read(&pack).unwrap();
    let at = bytes.windows(100).position(|window| window == &files[7][..100]).unwrap();
    bytes[at + 50] ^= 1;
    fs::write(&pack, bytes).unwrap();
    assert_whole(&store, commit(&store, &[&files[7], b"more"]));
}
