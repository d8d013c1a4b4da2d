//! Seeded random proofs, against the definitions in `oracle`.

use fastrand::Rng;
use fumehood_sdk::{Decision, Verdict};

use crate::oracle::{Clause, hints, is_satisfiable, propagate};
use crate::support::{dimacs, drat, list, lrat};

const VARIABLES: i64 = 7;

fn clause(rng: &mut Rng, variables: i64, length: usize) -> Clause {
    let mut chosen: Vec<i64> = (1..=variables).collect();
    rng.shuffle(&mut chosen);
    chosen[..length].iter().map(|&variable| if rng.bool() { variable } else { -variable }).collect()
}

fn formula(rng: &mut Rng) -> Vec<Clause> {
    let lengths: Vec<usize> = (0..rng.usize(15..40)).map(|_| rng.usize(2..5)).collect();
    lengths.into_iter().map(|length| clause(rng, VARIABLES, length)).collect()
}

/// Like a solver's, it often ends as the one before does.
fn lemma(rng: &mut Rng, before: &[i64]) -> Clause {
    let length = rng.usize(1..4);
    let mut lemma = clause(rng, VARIABLES + 1, length);
    let shared = &before[rng.usize(..=before.len())..];
    lemma.retain(|literal| shared.iter().all(|other| other.abs() != literal.abs()));
    [&lemma, shared].concat()
}

fn steps(verdict: &Verdict) -> u64 {
    verdict.details["steps"].as_u64().unwrap()
}

#[test]
fn drat_accepts_exactly_the_steps_that_the_definition_does() {
    let (mut refuted, mut rat_steps) = (0, 0);
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut live = formula(&mut rng);
        let cnf = dimacs(VARIABLES, &live);
        let (mut proof, mut valid, mut last) = (String::new(), 0, Vec::new());
        let length = rng.usize(..120);
        for round in 0.. {
            let root = propagate(&live, Vec::new());
            if root.conflict {
                (proof, valid, refuted) = (proof + "0\n", valid + 1, refuted + 1);
                break;
            }
            if rng.u8(..3) == 0 && !live.is_empty() {
                // Which of several possible reasons a checker keeps is its own choice.
                let index = rng.usize(..live.len());
                let open = live[index].iter().filter(|&literal| !root.literals.contains(&-literal));
                if open.count() > 1 {
                    proof += &format!("d {}\n", list(&live.swap_remove(index)));
                }
                continue;
            }
            last = lemma(&mut rng, &last);
            if last.iter().any(|&pivot| hints(&live, &last, Some(pivot)).is_some()) {
                (proof, valid) = (proof + &list(&last) + "\n", valid + 1);
                live.push(last.clone());
            } else if round >= length {
                proof += &list(&last);
                break;
            }
        }
        let verdict = drat(&cnf, &proof);
        assert_eq!(steps(&verdict), valid, "seed {seed}: {verdict:#?}");
        assert_eq!(verdict.verdict == Decision::Pass, proof.lines().last() == Some("0"));
        rat_steps += verdict.details["rat_steps"].as_u64().unwrap();
    }
    assert!(refuted > 30 && rat_steps > 300, "{refuted} refuted, {rat_steps} RAT steps");
}

#[test]
fn lrat_accepts_the_definitions_hints_and_no_hints_for_a_false_step() {
    let (mut refused, mut rat_steps) = (0, 0);
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let mut live = formula(&mut rng);
        let (cnf, given) = (dimacs(VARIABLES, &live), live.len());
        let mut proof = String::new();
        for _ in 0..30 {
            let new = lemma(&mut rng, &[]);
            let step =
                |hints: &[i64]| format!("{} {} {}\n", live.len() + 1, list(&new), list(hints));
            if let Some(hints) = hints(&live, &new, Some(new[0])) {
                proof += &step(&hints);
                live.push(new);
                continue;
            }
            // The most plausible hints for a false step are those for a formula that lacks a clause.
            let plausible = (0..live.len()).find_map(|lacking| {
                let mut fewer = live.clone();
                fewer[lacking] = vec![100, 101];
                hints(&fewer, &new, Some(new[0]))
            });
            if let Some(hints) = plausible {
                let verdict = lrat(&cnf, proof.clone() + &step(&hints));
                assert_eq!(steps(&verdict), (live.len() - given) as u64, "seed {seed}");
                refused += 1;
            }
        }
        let verdict = lrat(&cnf, &proof);
        assert_eq!(steps(&verdict), (live.len() - given) as u64, "seed {seed}: {verdict:#?}");
        rat_steps += verdict.details["rat_steps"].as_u64().unwrap();
    }
    assert!(refused > 50 && rat_steps > 100, "{refused} refused, {rat_steps} RAT steps");
}

/// Keeps whichever steps the checker accepts, with units and reasons deleted at will.
#[test]
fn no_drat_steps_refute_a_satisfiable_formula() {
    let mut ignored = 0;
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let mut written: Vec<Clause> =
            [1, 2, 2, 2, 2, 3].iter().map(|&length| clause(&mut rng, 4, length)).collect();
        if !is_satisfiable(4, &written) {
            continue;
        }
        let (cnf, mut proof, mut accepted) = (dimacs(4, &written), String::new(), 0);
        for _ in 0..20 {
            proof += &format!("d {}\n", list(&written[rng.usize(..written.len())]));
            let length = rng.usize(1..3);
            let new = clause(&mut rng, 4, length);
            let longer = format!("{proof}{}\n", list(&new));
            let verdict = drat(&cnf, &longer);
            assert_eq!(verdict.verdict, Decision::Fail, "seed {seed}:\n{cnf}{longer}");
            ignored += verdict.details["ignored_deletions"].as_u64().unwrap();
            if steps(&verdict) > accepted {
                (proof, accepted) = (longer, accepted + 1);
                written.push(new);
            }
        }
    }
    assert!(ignored > 100, "{ignored}");
}
