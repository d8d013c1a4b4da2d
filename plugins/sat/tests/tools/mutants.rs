//! Seeded damage to each kind of file: nothing panics, every fault has a place, and nothing false passes.

use fastrand::Rng;
use fumehood_sdk::{Decision, Result, Verdict};

use crate::support::{PROOFS, check, fixture};

const ROUNDS: usize = 120;

fn mutate(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    const PIECES: [&[u8]; 10] = [
        b"0",
        b"-",
        b" ",
        b"\n",
        b"d",
        b"c",
        b"\0",
        b"\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
        b" 9223372036854775807 ",
        b" -2147483647 ",
    ];
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..=bytes.len());
        let end = bytes.len().min(at + rng.usize(..12));
        match rng.u8(..9) {
            0 => bytes.truncate(at),
            1 | 2 => drop(bytes.drain(at..end)),
            3 | 4 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
            5 | 6 => drop(bytes.splice(at..end.min(at + 1), [rng.u8(..)])),
            _ => drop(bytes.splice(at..at, PIECES[rng.usize(..PIECES.len())].to_vec())),
        }
    }
    bytes
}

/// Says whether it is a pass. Anything else must name a file.
fn passes(result: Result<Verdict>) -> bool {
    match result {
        Ok(verdict) if verdict.verdict == Decision::Pass => return true,
        Ok(verdict) => assert!(verdict.findings[0].file.is_some(), "{verdict:#?}"),
        Err(error) => {
            let error = error.to_string();
            assert!(error.contains("/formula.cnf:") || error.contains("/certificate:"), "{error}");
        }
    }
    false
}

#[test]
fn no_damaged_proof_refutes_a_satisfiable_formula() {
    let mut rng = Rng::with_seed(1);
    let unsatisfiable = String::from_utf8(fixture("pigeons.cnf")).unwrap();
    let clauses: Vec<&str> = unsatisfiable.lines().skip(2).collect();
    for (name, format) in PROOFS {
        let proof = fixture(name);
        let mut refused = 0;
        for _ in 0..ROUNDS {
            let mutant = mutate(&mut rng, &proof);
            refused += usize::from(!passes(check(&unsatisfiable, &mutant, None)));
            // Every clause is needed, so weakening any one makes the formula satisfiable.
            let clause = clauses[rng.usize(..clauses.len())];
            let satisfiable = unsatisfiable
                .replace("p cnf 20", "p cnf 21")
                .replace(&format!("\n{clause}\n"), &format!("\n21 {clause}\n"));
            assert!(!passes(check(satisfiable, &mutant, Some(format))), "{name}: {mutant:?}");
        }
        assert!(refused > ROUNDS / 2, "{name}: {refused}");
    }
}

#[test]
fn no_damaged_assignment_satisfies_an_unsatisfiable_formula() {
    let mut rng = Rng::with_seed(2);
    let model = fixture("roomy.model");
    let roomy = String::from_utf8(fixture("roomy.cnf")).unwrap();
    let crowded = roomy.replace("16 28", "16 32") + "-1 0\n-5 0\n-9 0\n-13 0\n";
    for _ in 0..ROUNDS {
        assert!(!passes(check(&crowded, mutate(&mut rng, &model), None)));
    }
}

#[test]
fn damaged_formulas_and_archives_are_refused() {
    let mut rng = Rng::with_seed(3);
    let (formula, proof) = (fixture("pigeons.cnf"), fixture("pigeons.drat"));
    let (xz, bzip2) = (fixture("pigeons.cnf.xz"), fixture("pigeons.lrat.bz2"));
    let mut refused = [0; 3];
    for _ in 0..ROUNDS {
        let results = [
            check(mutate(&mut rng, &formula), &proof, None),
            check(mutate(&mut rng, &xz), &proof, None),
            check(&formula, mutate(&mut rng, &bzip2), None),
        ];
        for (count, result) in refused.iter_mut().zip(results) {
            *count += usize::from(!passes(result));
        }
    }
    assert!(refused.iter().all(|&count| count > ROUNDS / 2), "{refused:?}");
}
