//! The rules of LRAT.

use crate::support::{FULL, assert_fails, assert_passes, binary, check, lrat};

/// Defines 3 as `1 and 2`, which takes RAT steps, and then refutes [`FULL`].
const EXTENDED: &str = "5 -3 1 0 0\n6 -3 2 0 0\n7 3 -1 -2 0 -5 -6 0\n8 2 0 1 2 0\n9 0 8 3 4 0\n";

#[test]
fn a_wrong_step_is_named() {
    assert_passes(&lrat(FULL, "5 2 0 1 2 0\n5 d 1 2 0\n9 0 5 3 4 0\n"), 2);
    for (proof, line, message) in [
        ("5 2 0 1 0\n", 1, "clause 5, `2 0`: its hints reach no conflict"),
        ("5 0 1 2 3 4 0\n", 1, "hint 1 is not a unit"),
        ("5 0 0\n", 1, "its hints reach no conflict"),
        ("5 0 -1 2 0\n", 1, "its hints reach no conflict"),
        ("5 2 0 5 0\n", 1, "hint 5 names a clause that was never added"),
        ("5 2 0 1 2 77 0\n", 1, "hint 77 names"),
        ("5 2 0 1 2 -77 0\n", 1, "hint 77 names"),
        ("5 2 0 1 4294967298 0\n", 1, "hint 4294967298 names"),
        ("4 d 2 0\n5 2 0 1 2 0\n", 2, "hint 2 names"),
        ("4 2 0 1 2 0\n", 1, "clause id 4 is not new"),
        ("6 2 0 1 2 0\n6 d 6 0\n6 2 0 1 2 0\n", 3, "clause id 6 is not new"),
        ("4 d 1 0\n4 d 1 0\n", 2, "cannot delete clause 1"),
        ("4 d -1 0\n", 1, "cannot delete clause -1"),
        ("5 2 0 1 2 0\n6 -2 0 3 4 0\n\n", 2, "ends without the empty clause, after 2 valid steps"),
        ("", 1, "adds no clause"),
        ("5 4294967298 0 1 2 0\n", 1, "literal 4294967298 is beyond 2147483647"),
        ("5 2 0 1 2 0\n6 0 5 3 4\n", 2, "found the end of the file"),
        ("5 2 0 1 2 0\n6 0 5 3 4 0\nrubbish\n", 3, "not `rubbish`"),
        ("5 2 0 1 2 -0              \n", 1, "`-0` is not a literal"),
        ("5 2 0 1 2x 0              \n", 1, "found `2x`"),
        ("5 2 0 18446744073709551617 0\n", 1, "does not fit"),
    ] {
        assert_fails(&lrat(FULL, proof), line, message);
    }
}

#[test]
fn a_rat_step_covers_every_live_clause_with_the_negated_pivot() {
    let extended = lrat(FULL, EXTENDED);
    assert_passes(&extended, 5);
    assert_eq!(extended.details["rat_steps"], 3);
    // Resolvents that are tautologies need no hints.
    assert_passes(&lrat(FULL, EXTENDED.replace("-5 -6 ", "")), 5);

    let formula = "p cnf 4 4\n-1 2 0\n-1 3 0\n2 4 0\n2 -4 0\n";
    for (proof, line, message) in [
        ("5 1 0 -1 3 4 0\n", 1, "leave out clause 2"),
        ("5 1 0 -1 3 4 -1 3 4 0\n", 1, "leave out clause 2"),
        ("5 1 0 -1 3 4 -2 0\n", 1, "resolvent with clause 2 reach no conflict"),
        // What one resolvent assumes is undone before the next.
        ("5 1 0 -1 3 4 -2 4 0\n", 1, "hint 4 is not a unit"),
        ("4 d 2 0\n5 1 0 -1 3 4 0\n", 2, "after 1 valid step;"),
        // Clause 6 comes after the first RAT step has listed the clauses by literal.
        ("5 7 0 0\n6 -8 0 0\n7 8 0 0\n", 3, "clause 7, `8 0`: its hints reach no conflict"),
        // Only the first literal is a pivot.
        ("5 1 9 0 0\n", 1, "its hints reach no conflict"),
    ] {
        assert_fails(&lrat(formula, proof), line, message);
    }
}

#[test]
fn repeats_and_tautologies_keep_their_ids() {
    let formula = "p cnf 2 5\n1 -1 0\n1 1 2 0\n1 1 2 0\n-1 -1 0\n-2 0\n";
    assert_passes(&lrat(formula, "6 2 -2 0 0\n7 2 2 0 4 3 0\n8 0 7 7 5 0\n"), 3);
    assert_fails(&lrat(formula, "6 0 1 4 0\n"), 1, "hint 1 is not a unit");
}

#[test]
fn numbers_of_every_length_are_read_in_both_encodings() {
    let mut steps = vec!["5 2 0 1 2 0".to_owned()];
    let mut last = 5_i64;
    while let Some(id) = last.checked_mul(3).filter(|id| id >> 62 == 0) {
        steps.push(format!("{id} 2 {} 0 {last} 0", -(id % (1 << 31))));
        steps.push(format!("{} 2 0 {last} {id} 0", id + 1));
        last = id + 1;
    }
    steps.push(format!("{} 0 {last} 3 4 0", last + 1));
    let count = steps.len() as u64;
    assert_passes(&lrat(FULL, steps.join("\n")), count);
    assert_passes(&lrat(FULL, binary(&format!("a {}", steps.join(" a ")))), count);
}

#[test]
fn a_fault_in_a_binary_proof_has_a_step_and_an_offset() {
    let start = binary("a 5 2 0 1 2 0");
    for (rest, message) in [
        (binary("a 6 0 5 0"), "step 2 (byte 7): clause 6, `0`: its hints reach no conflict"),
        (binary("a 6 0 5 3 4"), "step 2 (byte 7): the file ends in the middle of a step"),
        (binary("a -6 0 5 3 4 0"), "clause id -6 is not new"),
        (binary("a 6 0 5 3 4 0 x"), "step 3 (byte 14): a step of a binary proof starts with"),
        (b"\na\x0c\0\x0a\x06\x08\0".to_vec(), "not byte 0x0a"),
        (b"a\x0c\x01\0\0\0\0".to_vec(), "-0 is not a literal"),
        ([b"a\x0c".as_slice(), &[0xff; 9], &[1, 0]].concat(), "longer than 9 bytes"),
    ] {
        assert_fails(&lrat(FULL, [start.clone(), rest].concat()), None, message);
    }
}

#[test]
fn binary_hints_that_look_like_a_step_are_still_lrat() {
    // Hint 50 is the byte `d`.
    let formula = format!("p cnf 2 51\n{}1 0\n-1 0\n", "1 2 0\n".repeat(49));
    let verdict = check(formula, binary("d 1 0 a 52 0 50 51 0"), None).unwrap();
    assert_passes(&verdict, 1);
    assert_eq!(verdict.details["format"], "lrat");
}
