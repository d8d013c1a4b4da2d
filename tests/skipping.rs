//! Tests that lack a tool or data. Rust's harness cannot skip a test once it has begun, so such a test
//! writes its name to a file, from which `scripts/count-skips` corrects the harness's report. Run in
//! any other way, it fails: it never counts as passed.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

/// A path that a test needs and that may be missing. Then the test is skipped, and must return.
pub(crate) fn optional(path: impl Into<PathBuf>) -> Option<PathBuf> {
    let path = path.into();
    if path.exists() {
        return Some(path);
    }
    let why = format!("{} is missing", path.display());
    // Other people's data lies in `shared`, beside the checkout. CI can install all else.
    let shared = path.ancestors().find(|folder| folder.ends_with("../shared"));
    match shared {
        Some(shared) if !shared.exists() => passed_over(&why),
        _ => left_out(&why),
    }
    None
}

/// Skips a test for want of something that CI should have, and so fails it there.
pub(crate) fn left_out(why: &str) {
    assert!(std::env::var_os("CI").is_none(), "{why}");
    passed_over(why);
}

/// Skips a test for want of something that even CI cannot install, such as a privilege.
pub(crate) fn passed_over(why: &str) {
    let Some(list) = std::env::var_os("FUMEHOOD_SKIPPED_TESTS") else {
        panic!("cannot run: {why}; `cargo test` would count this test as skipped");
    };
    let thread = std::thread::current();
    let test = thread.name().expect("a test is skipped from its own thread");
    let line = format!("{test}\t{}\n", why.lines().next().unwrap_or_default());
    let written =
        File::options().append(true).open(list).map(|mut list| list.write(line.as_bytes()));
    written.flatten().expect("the list of skipped tests can be written");
}
