//! Short ways to run the tool on bytes, and to judge its verdict.

use std::path::Path;

use fumehood_sdk::{Decision, Result, Verdict};
use sat::{Check, Format};
use tempfile::TempDir;

/// All four clauses over two variables.
pub(crate) const FULL: &str = "p cnf 2 4\n1 2 0\n-1 2 0\n1 -2 0\n-1 -2 0\n";

/// CaDiCaL's proofs for `pigeons.cnf`.
pub(crate) const PROOFS: [(&str, Format); 4] = [
    ("pigeons.lrat", Format::Lrat),
    ("pigeons.bin.lrat", Format::Lrat),
    ("pigeons.drat", Format::Drat),
    ("pigeons.bin.drat", Format::Drat),
];

pub(crate) fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/sat").join(name))
        .unwrap()
}

pub(crate) fn check(
    formula: impl AsRef<[u8]>,
    certificate: impl AsRef<[u8]>,
    format: Option<Format>,
) -> Result<Verdict> {
    check_named(formula, "certificate", certificate, format)
}

pub(crate) fn check_named(
    formula: impl AsRef<[u8]>,
    name: &str,
    certificate: impl AsRef<[u8]>,
    format: Option<Format>,
) -> Result<Verdict> {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        folder.path().join(name).display().to_string()
    };
    let formula = write("formula.cnf", formula.as_ref());
    sat::check(Check { formula, certificate: write(name, certificate.as_ref()), format })
}

pub(crate) fn lrat(formula: &str, proof: impl AsRef<[u8]>) -> Verdict {
    check(formula, proof, Some(Format::Lrat)).unwrap()
}

pub(crate) fn drat(formula: &str, proof: impl AsRef<[u8]>) -> Verdict {
    check(formula, proof, Some(Format::Drat)).unwrap()
}

/// Numbers and their closing 0.
pub(crate) fn list(numbers: &[i64]) -> String {
    numbers.iter().map(|number| format!("{number} ")).collect::<String>() + "0"
}

pub(crate) fn dimacs(variables: i64, clauses: &[Vec<i64>]) -> String {
    let body: String = clauses.iter().map(|clause| list(clause) + "\n").collect();
    format!("p cnf {variables} {}\n{body}", clauses.len())
}

/// Encodes words such as `a 5 2 0 1 2 0 d 1 0` as a binary proof.
pub(crate) fn binary(words: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for word in words.split_whitespace() {
        let Ok(number) = word.parse::<i64>() else {
            bytes.extend(word.bytes());
            continue;
        };
        let mut code = 2 * number.unsigned_abs() + u64::from(number < 0);
        while code > 0x7f {
            bytes.push(code as u8 | 0x80);
            code >>= 7;
        }
        bytes.push(code as u8);
    }
    bytes
}

#[track_caller]
pub(crate) fn assert_passes(verdict: &Verdict, steps: u64) {
    assert_eq!(verdict.verdict, Decision::Pass, "{verdict:#?}");
    assert_eq!(verdict.findings, []);
    assert_eq!(verdict.details["steps"], steps);
}

/// Asserts a failure whose first finding is on `line` and has `message` in it.
#[track_caller]
pub(crate) fn assert_fails(verdict: &Verdict, line: impl Into<Option<usize>>, message: &str) {
    assert_eq!(verdict.verdict, Decision::Fail, "{message}: {verdict:#?}");
    assert!(verdict.details["proves"].is_null());
    let finding = &verdict.findings[0];
    assert!(finding.message.contains(message), "no `{message}` in {finding:#?}");
    assert_eq!((finding.file.is_some(), finding.line), (true, line.into()), "{finding:#?}");
}

#[track_caller]
pub(crate) fn assert_error(result: Result<Verdict>, message: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(message), "no `{message}` in: {error}");
}
