//! Satisfying assignments.

use fumehood_sdk::{Decision, Verdict};
use sat::Format;

use crate::support::{assert_error, assert_fails, assert_passes, check, check_named};

const FORMULA: &str = "p cnf 4 3\n1 2 0\n-1 3 0\nc the last\n-2 -3 0\n";

fn model(certificate: &str) -> Verdict {
    check(FORMULA, certificate, Some(Format::Model)).unwrap()
}

#[test]
fn solvers_outputs_are_recognised() {
    for certificate in [
        "c banner\ns SATISFIABLE\nv 1 -2\nv 3 4 0\nc statistics\n",
        "v 1 -2 3 0\ns SATISFIABLE\n",
        "SAT\n1 -2 3 -4 0\n",
        "s satisfiable\nV 3 3 -2 1 0",
    ] {
        let verdict = check(FORMULA, certificate, None).unwrap();
        assert_passes(&verdict, 3);
        assert_eq!(verdict.details["proves"], "satisfiable");
    }
}

#[test]
fn bare_literals_are_an_assignment_only_when_something_says_so() {
    assert_passes(&model("1 -2 3"), 3);
    assert_passes(&check_named(FORMULA, "out.model", "1 -2 3 0\n", None).unwrap(), 3);
    let unnamed = check(FORMULA, "1 -2 3 0\n", None).unwrap();
    assert_eq!(unnamed.verdict, Decision::Fail);
    assert!(unnamed.findings[1].message.contains("pass format=model"));
}

#[test]
fn an_assignment_is_no_proof() {
    for format in [Format::Lrat, Format::Drat] {
        let verdict = check(FORMULA, "s SATISFIABLE\nv 1 -2 3 0\n", Some(format)).unwrap();
        assert_fails(&verdict, 1, "`s`");
        assert!(verdict.findings[1].message.contains("looks like format=model"));
    }
}

#[test]
fn a_wrong_assignment_is_named() {
    for (certificate, line, message) in [
        ("v 1 2 3 0\n", 5, "clause 3, `-2 -3 0`, has no true literal"),
        ("v 1 3 0\n", 5, "clause 3"),
        ("v 1 -2 3\nv -1 0\n", 2, "variable 1 is both true and false"),
        ("v 1 -2 3 5 0\n", 1, "literal 5 is beyond the formula's 4 variables"),
        ("v 1 -2 3\n", 1, "found the end of the file"),
        ("v 1 -2 3 0\nv 2 0\n", 2, "comes after the assignment's closing 0"),
        ("s UNKNOWN\n", 1, "the solver's answer is `UNKNOWN`"),
        ("s UNSATISFIABLE\nv 1 -2 3 0\n", 1, "says that the formula is unsatisfiable"),
        ("s SATISFIABLE\n", 1, "has no assignment"),
        ("", 1, "has no assignment"),
    ] {
        assert_fails(&model(certificate), line, message);
    }
}

#[test]
fn only_the_first_missed_clauses_are_listed() {
    let verdict = check(format!("p cnf 1 30\n{}", "1 0\n".repeat(30)), "v -1 0", None).unwrap();
    assert!(verdict.summary.contains("misses 30 of 30 clauses"), "{}", verdict.summary);
    assert_eq!(verdict.findings.len(), 20);
}

#[test]
fn an_empty_formula_decides_nothing_and_a_malformed_one_is_an_error() {
    assert_eq!(check("p cnf 0 0\n", "v 0\n", None).unwrap().verdict, Decision::Undecided);
    for certificate in ["v 1 0\n", "v x\n"] {
        assert_error(check("p cnf 1 2\n1 0\n", certificate, None), "formula.cnf:2: the header");
    }
}
