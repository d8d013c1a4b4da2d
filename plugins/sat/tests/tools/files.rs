//! Ordinary differences between files, which must not change a verdict.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use sat::Format;

use crate::support::{
    FULL, PROOFS, assert_error, assert_fails, assert_passes, binary, check, fixture, list,
};

/// The lines of `pigeons.lrat` that add a clause.
const STEPS: u64 = 48;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn variants(bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut variants = vec![gzip(bytes), [bytes, b"\r\n\n"].concat()];
    if !bytes.contains(&0) {
        let text = std::str::from_utf8(bytes).unwrap();
        let marked = format!("\u{feff}{text}");
        variants.push(marked.encode_utf16().flat_map(u16::to_le_bytes).collect());
        variants.push(marked.encode_utf16().flat_map(u16::to_be_bytes).collect());
        variants.push(gzip(marked.as_bytes()));
        let texts = [
            marked,
            text.replace('\n', "\r\n"),
            text.replace('\n', " \n\n  "),
            text.replace(' ', "\t"),
            text.trim_end().to_owned(),
            text.to_uppercase(),
            format!("c {}\n{text}", "long ".repeat(60_000)),
        ];
        variants.extend(texts.map(String::into_bytes));
    }
    variants
}

#[test]
fn every_variant_gives_the_same_verdict() {
    let proofs = PROOFS.map(|(name, format)| ("pigeons.cnf", name, format));
    let cases = proofs.into_iter().chain([("roomy.cnf", "roomy.model", Format::Model)]);
    for (formula, name, format) in cases {
        let (formula, certificate) = (fixture(formula), fixture(name));
        let plain = check(&formula, &certificate, Some(format)).unwrap();
        assert_passes(&plain, if format == Format::Model { 28 } else { STEPS });
        for variant in variants(&certificate) {
            assert_eq!(check(&formula, variant, None).unwrap(), plain, "{name}");
        }
        for variant in variants(&formula) {
            assert_eq!(check(variant, &certificate, None).unwrap(), plain, "{name}");
        }
    }
}

#[test]
fn a_carriage_return_hides_no_line_in_a_comment() {
    let fix = "end lines with LF or CRLF";
    assert_error(
        check(format!("c made by hand\n{FULL}").replace('\n', "\r"), "2 0\n0\n", None),
        fix,
    );
    assert_error(check("p cnf 1 1\n1 0\nc and\r-1 0\n", "v 1 0\n", None), fix);
    assert_fails(&check(FULL, "c solver\r2 0\r0\r", None).unwrap(), 1, fix);
}

#[test]
fn a_proof_may_be_amid_a_solvers_output() {
    for proof in ["c solver\no proof DRUP\n2 0\n0\ns UNSATISFIABLE\n", "s UNSATISFIABLE\n2 0\n0"] {
        assert_passes(&check(FULL, proof, None).unwrap(), 2);
    }
}

#[test]
fn archives_are_unpacked_and_damaged_ones_are_errors() {
    let (xz, bzip2) = (fixture("pigeons.cnf.xz"), fixture("pigeons.lrat.bz2"));
    assert_passes(&check(&xz, &bzip2, None).unwrap(), STEPS);
    let cut = |bytes: &[u8]| bytes[..bytes.len() - 3].to_vec();
    assert_error(check(cut(&xz), &bzip2, None), "formula.cnf: cannot unpack");
    assert_error(check(&xz, cut(&bzip2), None), "certificate: cannot unpack");
    // The damage is far beyond the empty clause.
    let padded = gzip(&[fixture("pigeons.lrat"), vec![b'\n'; 300_000]].concat());
    assert_error(check(&xz, cut(&padded), None), "certificate: cannot unpack the gzip data");
    assert_error(check(&xz, b"\x28\xb5\x2f\xfd....", None), "this is a zstd file; unpack it");
}

#[test]
fn a_step_may_be_longer_than_the_buffer() {
    let hints = list(&[vec![1; 300_000], vec![2]].concat());
    assert_passes(&check(FULL, format!("5 2 0 {hints}\n6 0 5 3 4 0\n"), None).unwrap(), 2);

    let ids: Vec<i64> = (5..100_005).collect();
    let formula = FULL.replace("2 4", "2 100004") + &"1 2 0\n".repeat(ids.len());
    let proof = binary(&format!("d {} a 200000 2 0 1 2 0 a 200001 0 200000 3 4 0", list(&ids)));
    assert_passes(&check(formula, proof, None).unwrap(), 2);
}

#[test]
fn the_wrong_format_is_pointed_out() {
    let verdict = check(FULL, "2 0\n0\n", Some(Format::Lrat)).unwrap();
    assert_fails(&verdict, 2, "clause id 2 is not new");
    assert_eq!(
        verdict.findings[1].message,
        "the certificate looks like format=drat, not format=lrat"
    );
}
