//! `cargo test` calls the verifier natively, as the plain function that it is.

use fumehood_sdk::Decision;

use super::*;

#[test]
fn the_challenge_is_not_its_own_answer() {
    let fruit = || "cases/fruit.txt".to_owned();
    let verdict = check(Input { challenge: fruit(), submission: fruit() }).unwrap();
    assert_eq!(verdict.verdict, Decision::Fail);
}
