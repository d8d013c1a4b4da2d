//! Work that is too large is undecided, and shared terms are never written out as trees.

use fumehood_sdk::json;

use crate::support::{Export, HEADER, LIBRARY, LOGIC, check, fails, is_undecided, passes};

#[test]
fn a_term_of_exponential_size_is_checked_and_shown() {
    let mut export = LOGIC.clone().axiom("f", "(pi a Nat (pi b Nat Nat))");
    let [f, mut term, nat] = ["f", "#0", "Nat"].map(|text| export.writer.term(text));
    for _ in 0..200 {
        let partial = export.writer.app(f, term);
        term = export.writer.app(partial, term);
    }
    let function =
        export.writer.define("ie", json!({"lam": {"name": 0, "type": nat, "body": term}}));
    passes(&export.clone().declare("def", "d", "(pi n Nat Nat)", function).check());
    let misapplied = export.writer.app(f, function);
    let verdict = export.declare("def", "d", "Nat", misapplied).check();
    fails(&verdict, "f (f (f");
    assert!(verdict.summary.len() < 1000);
}

#[test]
fn a_long_computation_is_undecided_until_it_is_given_room() {
    let count = "((@ Nat.rec 1) (fun n Nat Bool) Bool.true (fun n Nat (fun b Bool b)) 5000)";
    let (claim, proof) =
        (format!("((@ Eq 1) Bool {count} Bool.true)"), "((@ Eq.refl 1) Bool Bool.true)");
    let text = LOGIC.clone().add("thm", "slow", &claim, proof).text();
    let verdict = check(&text, Some(10_000));
    is_undecided(&verdict, "slow: checking builds more than 10000 terms; raise `max_terms`");
    assert_eq!(verdict.details["undecided"], 1);
    passes(&check(&text, None));
}

#[test]
fn numbers_have_limits() {
    for sum in ["(Nat.pow 3 99999999999)", "(Nat.shiftLeft 1 99999999999999999999)"] {
        let (claim, proof) = (format!("((@ Eq 1) Nat {sum} 0)"), "((@ Eq.refl 1) Nat 0)");
        is_undecided(&LIBRARY.clone().add("thm", "huge", &claim, proof).check(), "67108864 bits");
    }
    is_undecided(&LOGIC.clone().add("def", "d", "Nat", &"9".repeat(100_001)).check(), "digits");
}

#[test]
fn levels_and_lines_have_limits() {
    is_undecided(&Export::default().axiom("a", "(sort 5000)").check(), "more than 4096 nodes");
    is_undecided(&check(format!("{HEADER}\n{}", " ".repeat(17 << 20)), None), "16 MiB");
}
