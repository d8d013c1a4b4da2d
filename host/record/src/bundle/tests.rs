use std::io::{Cursor, Write};
use std::path::Path;

use proptest::prelude::*;
use tempfile::TempDir;

use super::write::{begin, entry_header, finish, push_entry};
use super::*;
use crate::testing::{assert_whole, commit, seeded, small_run};
use crate::{BlobId, Error, Store};
use fumehood_format::ReceiptId;
use fumehood_format::bundle::{BLOB, RECEIPT, RUN};
use fumehood_format::encoding::encode;

fn read(bytes: &[u8]) -> Result<Bundle> {
    Bundle::read(Cursor::new(bytes), Path::new("b.fume"), 1 << 20)
}

/// A file with a right checksum around any entries.
fn seal(entries: &[u8], declared: usize) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = begin(&mut file, 1, declared as u64).unwrap();
    encoder.write_all(entries).unwrap();
    finish(encoder).unwrap();
    file
}

/// The entries of a whole bundle: a record, its receipt and its blob.
fn entries() -> [Vec<u8>; 3] {
    let (record, receipt) = small_run();
    let receipt = encode(&receipt);
    let mut entries = [Vec::new(), Vec::new(), Vec::new()];
    push_entry(&mut entries[0], RUN, record.id().0, &encode(&record));
    push_entry(&mut entries[1], RECEIPT, ReceiptId::of(&receipt).0, &receipt);
    push_entry(&mut entries[2], BLOB, BlobId::of(b"x").0, b"x");
    entries
}

#[test]
fn runs_travel_whole_and_import_once() {
    let folder = TempDir::new().unwrap();
    let sender = Store::open(&folder.path().join("sender")).unwrap();
    let first = commit(&sender, &[b"", &vec![1; 700_000]]);
    let second = commit(&sender, &[b"small"]);
    commit(&sender, &[b"stays behind"]);
    let path = folder.path().join("b.fume");
    let exported = Bundle::export(&sender, &[second, first, second], &[], &path).unwrap();
    assert_eq!(exported.size, path.metadata().unwrap().len());

    assert!(Bundle::open(&path, exported.inflated - 1).is_err());
    let bundle = Bundle::open(&path, exported.inflated).unwrap();
    assert_eq!(bundle.runs(), [second, first]);
    assert!(bundle.blob(BlobRef::of(b"stays behind")).is_err());

    let receiver = Store::open(&folder.path().join("receiver")).unwrap();
    for _ in 0..2 {
        receiver.import(&bundle).unwrap();
        assert_whole(&receiver, first);
        assert_whole(&receiver, second);
        let executions = receiver.executions(first).unwrap();
        assert!(matches!(&executions[..], [only] if only.imported_us.is_some()));
    }
}

#[test]
fn every_flipped_bit_and_every_cut_is_refused() {
    let entries = entries().concat();
    let file = seal(&entries, entries.len());
    read(&file).unwrap();
    for bit in 0..file.len() * 8 {
        let mut flipped = file.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(read(&flipped).is_err(), "bit {bit}");
    }
    for end in 0..file.len() {
        assert!(matches!(read(&file[..end]), Err(Error::BadBundle(_))));
    }
}

#[test]
fn a_sealed_but_ill_formed_bundle_is_refused() {
    let [run, receipt, blob] = entries();
    let (run, receipt, blob) = (&run[..], &receipt[..], &blob[..]);
    let mut stowaway = Vec::new();
    push_entry(&mut stowaway, BLOB, BlobId::of(b"y").0, b"y");
    let swapped = [&blob[..blob.len() - 1], b"y"].concat();
    let endless = entry_header(BLOB, [0; 32], u64::MAX);
    for (parts, reason) in [
        (&[][..], "holds no run"),
        (&[run, blob], "has no receipt"),
        (&[run, receipt], "is missing"),
        (&[receipt, run, blob], "for no run before it"),
        (&[run, receipt, run, blob], "appears twice"),
        (&[run, receipt, blob, blob], "is repeated"),
        (&[run, receipt, blob, &stowaway], "not one that its runs need"),
        (&[run, receipt, &swapped], "does not match its digest"),
        (&[run, receipt, &endless], "past the size that it declares"),
    ] {
        let entries = parts.concat();
        let error = read(&seal(&entries, entries.len())).unwrap_err();
        assert!(error.to_string().contains(reason), "{reason}: {error}");
    }
}

#[test]
fn a_bomb_is_refused_whatever_it_declares() {
    let entries = entries().concat();
    let bomb = [entries.as_slice(), &vec![0; 8 << 20]].concat();
    let honest = read(&seal(&bomb, bomb.len()));
    assert!(matches!(honest, Err(Error::TooLarge { .. })));
    let lying = read(&seal(&bomb, entries.len())).unwrap_err();
    assert!(lying.to_string().contains("past the size that it declares"));
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn any_change_under_a_new_checksum_is_refused(at: prop::sample::Index, mask in 1..=255u8) {
        let mut entries = entries().concat();
        *at.get_mut(&mut entries) ^= mask;
        prop_assert!(read(&seal(&entries, entries.len())).is_err());
    }
}
