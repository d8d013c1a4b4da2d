//! The rules of DRAT, and the policy on deletions.

use crate::support::{FULL, assert_fails, assert_passes, binary, check, drat, lrat};

const SATISFIABLE: &str = "p cnf 2 2\n1 0\n-1 2 0\n";

#[test]
fn a_wrong_step_is_named() {
    for (proof, line, message) in [
        ("0\n", 1, "the empty clause does not follow"),
        ("d 2 1 0\n2 0\n0\n", 2, "clause `2 0` does not follow"),
        ("1 2 3 0\n", 1, "ends without the empty clause"),
        ("s UNSATISFIABLE\n", 1, "adds no clause"),
        ("2 0\n0\n1 x 0\n", 3, "found `x`"),
        ("2 0\n1", 2, "found the end of the file"),
        ("pseudo-Boolean proof version 2.0\n", 1, "found `pseudo-Boolean`"),
    ] {
        assert_fails(&drat(FULL, proof), line, message);
    }
}

#[test]
fn a_conflict_stands_for_the_empty_clause() {
    assert_passes(&drat(FULL, "2 0\n0\n"), 2);
    assert_passes(&drat(FULL, "2 0\n"), 1);
    assert_passes(&drat("p cnf 1 2\n1 0\n-1 0\n", "0\n"), 1);
    assert_fails(&drat("p cnf 1 2\n1 0\n-1 0\n", ""), 1, "adds no clause");
}

#[test]
fn a_formula_with_the_empty_clause_needs_no_steps() {
    for checker in [drat, lrat] {
        assert_passes(&checker("p cnf 1 2\n1 0\n0\n", ""), 0);
    }
}

#[test]
fn units_and_reasons_are_kept_and_still_block_rat_steps() {
    for proof in ["d -1 2 0\n-2 0\n0\n", "d 1 0\n-1 0\n0\n"] {
        let verdict = drat(SATISFIABLE, proof);
        assert_fails(&verdict, 2, "does not follow");
        assert_eq!(verdict.details["ignored_deletions"], 1);
    }
}

#[test]
fn a_reason_is_still_kept_after_the_clauses_have_moved() {
    let filler: String = (0..50).map(|_| "3 4 5 0\nd 3 4 5 0\n").collect();
    let formula = "p cnf 5 3\n3 4 0\n1 0\n-1 2 0\n";
    let verdict = drat(formula, format!("d 3 4 0\n{filler}d -1 2 0\n-2 0\n0\n"));
    assert_fails(&verdict, 103, "clause `-2 0` does not follow");
}

#[test]
fn a_deletion_removes_one_copy_in_any_order_of_literals() {
    let once = "2 1 0\nd 1 2 2 0\n2 0\n0\n";
    assert_passes(&drat(FULL, once), 3);
    assert_fails(&drat(FULL, once.replace("d 1 2 2 0", "d 1 2 0 d 2 1 0")), 3, "does not follow");
    let absent = drat(FULL, "d 1 2 3 0\nd 1 0\n2 0\n0\n");
    assert_passes(&absent, 2);
    assert_eq!(absent.details["ignored_deletions"], 2);
}

#[test]
fn any_literal_may_be_the_pivot() {
    let formula = "p cnf 3 2\n-1 2 0\n1 3 0\n";
    assert_fails(&drat(formula, "1 0\n"), 1, "is not RAT on any literal");
    let verdict = drat(formula, "1 2147483647 0\n");
    assert_fails(&verdict, 1, "after 1 valid step");
    assert_eq!(verdict.details["rat_steps"], 1);
}

#[test]
fn a_leading_deletion_is_told_apart_in_each_encoding() {
    // In binary, 16 is a space and 24 is the digit `0`.
    for proof in [binary("d 16 24 0 a 2 0 a 0"), b"d 16 24 0\n2 0\n0\n".to_vec()] {
        let verdict = check(FULL, proof, None).unwrap();
        assert_passes(&verdict, 2);
        assert_eq!(verdict.details["format"], "drat");
    }
}
