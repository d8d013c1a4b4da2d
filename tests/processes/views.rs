//! A process sees and changes only the files that its starter chose.

use serde_json::{Value, json};

use super::{c_guest, results, run};
use crate::common::Lab;

const HIDDEN: &str = "No such file or directory";
const READ_ONLY: &str = "Read-only file system";

/// After the probe's own steps, runs a C program with a view. Each case is its step and its answer.
#[track_caller]
fn assert_answers(before: &[&str], mut view: Value, cases: &[(&str, &str)]) {
    let Some(files) = c_guest("files") else { return };
    let lab = Lab::new();
    for name in ["secret", "open/a", "open/deep/kept/b", "shown/c"] {
        lab.write(format!("w/{name}"), name);
    }
    view["args"] = cases.iter().map(|(step, _)| *step).collect();
    let start = run("c-files", view);
    let options = ["--allow-tool", &files, "--overlay=w:/w"];
    let gave = results(&lab, &[before, &[&start]].concat(), &options);
    let (process, prepared) = gave.as_array().unwrap().split_last().unwrap();
    assert!(prepared.iter().all(Value::is_null), "{gave}");
    let answers = process["stdout"].as_str().unwrap_or_else(|| panic!("{process}")).lines();
    assert_eq!(Vec::from_iter(cases.iter().map(|(step, _)| *step).zip(answers)), cases);
    assert_eq!(process["outcome"], "ok");
}

fn usual_view() -> Value {
    json!({"writable": ["/w/open"], "readable": ["/w/shown", "/w/open/deep/kept"]})
}

#[test]
fn what_is_not_shown_is_not_there() {
    let before = ["symlink ../secret /w/open/near", "symlink /w/secret /w/open/far"];
    let cases = [
        ("list /", "[w]"),
        ("list /w", "[open][shown]"),
        ("read /w/shown/c", "shown/c"),
        ("read /w/secret", HIDDEN),
        ("read /w/open/../secret", HIDDEN),
        ("read /w/open/near", HIDDEN),
        ("read /w/open/far", HIDDEN),
        ("symlink /w /w/open/up", ""),
        ("read /w/open/up/secret", HIDDEN),
        ("hard-link /w/secret /w/open/b", HIDDEN),
        ("move /w/secret /w/open/b", HIDDEN),
        ("move /w/open/a /w/secret", HIDDEN),
        ("write /w/new x", HIDDEN),
        ("write /tmp/new x", HIDDEN),
    ];
    assert_answers(&before, usual_view(), &cases);
}

#[test]
fn with_no_files_there_is_only_dev_null() {
    let cases = [("list /", ""), ("read /w/open/a", HIDDEN), ("write /dev/null x", "")];
    assert_answers(&[], json!({"no_files": true}), &cases);
}

#[test]
fn what_is_only_readable_cannot_be_changed() {
    let cases = [
        ("write /w/open/a new", ""),
        ("write /w/shown/c x", READ_ONLY),
        ("append /w/open/../shown/c x", READ_ONLY),
        ("write /w/shown/new x", READ_ONLY),
        ("write /w/open/deep/kept/b x", READ_ONLY),
        ("remove /w/shown/c", READ_ONLY),
        ("make-executable /w/shown c", READ_ONLY),
        ("move /w/open/a /w/shown/c", READ_ONLY),
        ("move /w/shown/c /w/open/c", READ_ONLY),
        ("move /w/open/deep/kept /w/open/aside", READ_ONLY),
        ("move /w/open/deep /w/open/aside", "Resource busy"),
        ("hard-link /w/shown/c /w/open/c", READ_ONLY),
        ("symlink /w/shown/c /w/open/c", ""),
        ("write /w/open/c x", READ_ONLY),
        ("read /w/open/c", "shown/c"),
        ("read /w/open/a", "new"),
    ];
    assert_answers(&[], usual_view(), &cases);
}

#[test]
fn a_file_with_hard_links_is_protected_under_all_of_its_names() {
    let before = [
        "hard-link /w/open/a /w/shown/a",
        "hard-link /w/shown/c /w/open/twin",
        "move /w/open/twin /w/open/c",
        "hard-link /w/secret /w/open/given",
        "hard-link /w/open/deep/kept/b /w/open/b",
        "remove /w/open/deep/kept/b",
    ];
    let cases = [
        ("write /w/shown/a x", READ_ONLY),
        ("write /w/open/a x", READ_ONLY),
        ("write /w/shown/c x", READ_ONLY),
        ("write /w/open/c x", READ_ONLY),
        ("write /w/open/given x", ""),
        ("write /w/open/b x", ""),
    ];
    assert_answers(&before, usual_view(), &cases);
}

#[test]
fn a_process_cannot_show_more_than_it_sees() {
    let Some(files) = c_guest("files") else { return };
    let lab = Lab::new();
    lab.write("w/secret", "secret").write("w/shown/c", "c");
    let asks = ["read /w/secret", "write /w/shown/c x", "read /w/shown/c"];
    let with = |path: &str| {
        let shown = json!([{"path": path, "writable": true}]);
        let request = json!({"program": "c-files", "args": asks, "files": shown});
        run("start", json!({"args": [request.to_string()], "readable": ["/w/shown"]}))
    };
    let options = ["--allow-tool", &files, &super::grant("start"), "--overlay=w:/w"];
    let gave = results(&lab, &[&with("/"), &with("/w/secret")], &options);
    assert_eq!(gave[0]["stdout"], format!("{HIDDEN}\n{READ_ONLY}\nc\n"));
    assert_eq!(gave[1]["exit_code"], 44);
}

#[test]
fn what_a_starter_withheld_is_not_blamed_on_the_options() {
    let Some(files) = c_guest("files") else { return };
    let lab = Lab::new();
    lab.write("w/a", "one");
    let options = json!({"args": ["read /w/a", "read /x/a"], "no_files": true});
    let grants = ["--mount", "w:/w", "--allow-tool", &files].map(String::from);
    let words = [crate::common::steps(&[&run("c-files", options)], &[]), grants.into()].concat();
    let denied = &lab.json(&words)["denied"];
    assert_eq!(denied[0]["target"], "/w/a");
    assert!(denied[0]["hint"].as_str().unwrap().starts_with("the guest withheld it"), "{denied}");
}
