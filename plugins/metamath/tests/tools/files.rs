//! Inclusions, encodings and line numbers.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use metamath::Check;

use crate::support::{BASE, Folder, assert_error, assert_fails, assert_passes};

pub(crate) fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn encodings(text: &str) -> [Vec<u8>; 6] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        text.replace('\n', "\r\n").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        gzip(&marked),
        marked.into(),
    ]
}

#[test]
fn every_encoding_reads_alike() {
    let text = format!("{BASE}{}th $p |- T $=\nax-t $.", " \n".repeat(9000));
    for bytes in encodings(&text) {
        assert_passes(&Folder::new().check(bytes).unwrap());
    }
    for bytes in encodings(&text.replace("\nax-t", "\nwT")) {
        assert_fails(&Folder::new().check(bytes).unwrap(), 9003, "th: step 1 (wT)");
    }
}

#[test]
fn a_carriage_return_is_white_space_as_the_specification_says() {
    let text = format!("$( a $)\n{BASE}th $p |- T $=\nax-t $.").replace('\n', "\r");
    assert_passes(&Folder::new().check(&text).unwrap());
    assert_fails(&Folder::new().check(text.replace("\rax-t $.", "\rwT $.")).unwrap(), 1, "step 1");
}

#[test]
fn utf16_without_a_mark_is_named() {
    let bytes: Vec<_> = BASE.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_fails(&Folder::new().check(bytes).unwrap(), 1, "UTF-16");
}

#[test]
fn a_file_is_included_once_however_it_is_spelled() {
    let folder = Folder::new();
    folder.file("base.mm", format!("$[ main.mm $] $[ base.mm $] $[ sub/a.mm $] {BASE}"));
    folder.file("sub/a.mm", "$[ ../base.mm $]");
    let verdict = folder
        .check("$[ base.mm $] $[ ./sub/..//base.mm $] $[ main.mm $] th $p |- T $= ax-t $.")
        .unwrap();
    assert_passes(&verdict);
    assert_eq!(verdict.details["files"], 3);
}

#[test]
fn inclusions_are_found_beside_the_includer_and_then_beside_the_main_file() {
    let folder = Folder::new();
    folder.file("sub/a.mm", "$[ near.mm $] $[ far.mm $]");
    folder.file("sub/near.mm", gzip(BASE));
    folder.file("near.mm", "$}");
    folder.file("far.mm", "th $p |- T $= ax-t $.");
    assert_eq!(folder.check("$[ sub/a.mm $]").unwrap().details["proofs"], 1);
}

#[test]
fn an_included_file_must_be_whole_and_is_named_in_findings() {
    for (text, rest, message) in [
        ("\n$( a", "$)", "never closed"),
        ("\n${", "$}", "never closed"),
        ("\n$c a", "$.", "the file ends"),
        ("$c a $.\nth $p a $= ? $.", "", "th: step 1 (?)"),
    ] {
        let folder = Folder::new();
        let part = folder.file("part.mm", text);
        let verdict = folder.check(format!("$[ part.mm $] {rest}")).unwrap();
        assert_fails(&verdict, 2, message);
        assert_eq!(verdict.findings[0].file, Some(part));
    }
}

#[test]
fn unreadable_files_are_errors() {
    let folder = Folder::new();
    assert_error(folder.check("\n$[ absent.mm $]"), "main.mm:2: cannot include `absent.mm`");
    assert_error(folder.check("$[ absent.mm $]"), "`--mount DIR:/db database=/db/main.mm`");
    assert_error(folder.check(&gzip(BASE)[..40]), "main.mm: cannot unpack");
    let database = folder.file("a.mm", "") + ".absent";
    assert_error(metamath::check(Check { database }), "a.mm.absent");
}
