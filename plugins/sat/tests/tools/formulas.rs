//! What DIMACS is accepted.

use crate::support::{assert_error, assert_passes, check, dimacs, list, lrat};

const PROOF: &str = "5 2 0 1 2 0\n6 0 5 3 4 0\n";

#[test]
fn layout_and_comments_do_not_matter() {
    for formula in [
        "c caf\u{e9} 1 0\n\n  p  cnf\t2 4 \n1 2 0 -1\n2 0\nc 7 0\n1 -2 0 c why\n-1 -2\n0",
        "C x\nP CNF 2 4\n1 2 0\n-1 2 0\n1 -2 0\n-1 -2 0\n%\n0\n\n",
        "p cnf 2147483647 4\n01 2 0\n-1 2 0\n1 -2 0\n-1 -2 0\n",
    ] {
        assert_passes(&lrat(formula, PROOF), 2);
    }
}

#[test]
fn a_malformed_formula_is_an_error_with_its_line() {
    for (formula, message) in [
        ("", "1: a DIMACS formula starts with the header"),
        ("c\n1 2 0\n", "2: a DIMACS formula starts with the header"),
        ("p wcnf 1 1 9\n", "1: expected the header `p cnf VARIABLES CLAUSES`, but the format is"),
        ("p cnf 2\n1 0\n", "1: the header `p cnf VARIABLES CLAUSES` needs two counts"),
        ("p cnf 2 -1\n", "1: the header `p cnf VARIABLES CLAUSES` needs two counts"),
        ("p cnf 2 1 2\n1 0\n", "1: the header ends after its two counts, but found `2`"),
        ("p cnf 2147483648 1\n1 0\n", "1: the header's counts are over the limit"),
        ("p cnf 2 2147483647\n1 0\n\n", "2: the header promises 2147483647 clauses, but the"),
        ("p cnf 2 1\n1 0\n-1 0\n", "3: the header promises 1 clause, but `-1` comes after"),
        ("p cnf 2 1\n1 0\n0\n", "3: the header promises 1 clause, but `0` comes after"),
        ("p cnf 2 1\n1 0\n%\n0\n-1 0\n", "5: the header promises"),
        ("p cnf 2 1\r\n\r\n1 -3 0\r\n", "3: literal -3 is beyond the header's 2 variables"),
        ("p cnf 2 1\r\n\r\n4294967297 0\r\n", "3: literal 4294967297 is beyond"),
        ("p cnf 2 1\n1 2\n", "2: expected a number or the closing 0, but found the end"),
        ("p cnf 2 1\n1 2.0 0\n", "2: expected a number or the closing 0, but found `2.0`"),
        ("p cnf 2 1\n1 - 2 0\n", "2: expected a number or the closing 0, but found `-`"),
        ("p cnf 2 1\nx1 2 0\n", "2: expected a clause, but found `x1`"),
        ("p cnf 2 1\n\u{1b}[0m 0\n", "2: expected a clause, but found `\\x1b[0m`"),
    ] {
        assert_error(check(formula, PROOF, None), &format!("formula.cnf:{message}"));
    }
}

#[test]
fn variables_keep_their_identity_in_any_order() {
    // A chain of implications from high numbers down, which start sparse and end up dense.
    let variables: Vec<i64> = (1..=6000).rev().map(|index| index * 2).collect();
    let mut clauses = vec![vec![variables[0]]];
    clauses.extend(variables.windows(2).map(|pair| vec![-pair[0], pair[1]]));
    clauses.push(vec![-2, -variables[0]]);
    let hints: Vec<i64> = (1..=6001).collect();
    assert_passes(&lrat(&dimacs(12_000, &clauses), format!("6002 0 {}", list(&hints))), 1);
}
