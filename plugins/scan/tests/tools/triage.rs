//! Merging, fingerprints, and how long decisions last.

use fumehood_sdk::{Value, json};

use crate::support::{Folder, log, refused, region, result, rows};

/// A log that uses each indirect form that SARIF allows.
pub(crate) const INDIRECT: &str = r#"{"version": "2.1.0", "runs": [{
"tool": {"driver": {"name": "indirect"}, "extensions": [{"name": "pack", "rules": [{
  "id": "py/shell", "defaultConfiguration": {"level": "error"},
  "messageStrings": {"default": {"text": "{0} reaches a shell"}},
  "relationships": [{"target": {"id": "88", "toolComponent": {"name": "CWE"}}}]}]}]},
"originalUriBaseIds": {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///w/"}},
"artifacts": [{"location": {"uri": "a%20b.py", "uriBaseId": "SRC"}}],
"results": [{"rule": {"index": 0, "toolComponent": {"index": 0}},
  "message": {"id": "default", "arguments": ["`name`"]},
  "locations": [{"physicalLocation": {"artifactLocation": {"index": 0},
    "region": {"startLine": 3, "endLine": 5}}}]}]}]}"#;

/// Scans `source` as `project/a.py`, and triages it on top of the queue so far.
fn rescan(folder: &Folder, source: &str) -> Value {
    folder.python(&folder.file("project/a.py", source)).unwrap();
    let queue = Some(folder.path("queue.json")).filter(|path| std::fs::exists(path).unwrap());
    folder.triage(json!({"sarif": [folder.path("out.sarif")], "queue": queue})).unwrap()
}

fn dismiss(folder: &Folder, item: &Value) {
    let (queue, list) = (folder.path("queue.json"), [&item["fingerprint"]]);
    folder.triage(json!({"queue": queue, "dismiss": list, "by": "me", "note": "why"})).unwrap();
}

#[test]
fn tools_that_report_the_same_thing_share_an_item_in_any_order() {
    let folder = Folder::new();
    let at = |line, cwe| result("/ci/src/a b.py", line, cwe);
    let plain = folder.file("plain.sarif", log("plain", &[at(4, 78), at(4, 89), at(5, 78)]));
    let indirect = folder.file("indirect.sarif", INDIRECT);
    let queue = folder.triage(json!({"sarif": [plain, indirect]})).unwrap();
    assert_eq!(
        rows(&queue["findings"], &["file", "line", "level", "cwe"]),
        [
            r#"src/a b.py 3 error ["CWE-78","CWE-88"]"#,
            r#"src/a b.py 4 warning ["CWE-89"]"#,
            r#"src/a b.py 5 warning ["CWE-78"]"#,
        ]
    );
    assert_eq!(
        rows(&queue["findings"][0]["reports"], &["tool", "rule", "message"]),
        ["indirect py/shell `name` reaches a shell", "plain rule-78 something is wrong"]
    );
    assert_eq!(folder.triage(json!({"sarif": [indirect, plain]})).unwrap(), queue);
}

#[test]
fn advisories_merge_by_alias_and_package() {
    let folder = Folder::new();
    let report = |id: &str, package: &str| {
        let mut one = result("uv.lock", 1, 0);
        one["ruleId"] = id.into();
        one["message"]["text"] = format!("Package: {package}\nInstalled Version: 1.0\n").into();
        one
    };
    let mut both: Value = serde_json::from_str(&log("b", &[report("PYSEC-1", "a")])).unwrap();
    both["runs"][0]["tool"]["driver"]["rules"] =
        json!([{"id": "PYSEC-1", "properties": {"aliases": ["CVE-1", "GHSA-1"]}}]);
    let apart = log("a", &[report("CVE-1", "a"), report("GHSA-1", "a"), report("CVE-1", "b")]);
    let sarif = [folder.file("a.sarif", apart), folder.file("b.sarif", both.to_string())];
    let queue = folder.triage(json!({"sarif": sarif})).unwrap();
    let mut merged = rows(&queue["findings"], &["package", "advisories"]);
    merged.sort();
    assert_eq!(merged, [r#"a@1.0 ["CVE-1","GHSA-1","PYSEC-1"]"#, r#"b@1.0 ["CVE-1"]"#]);
}

#[test]
fn a_decision_outlasts_moves_and_absence_but_not_a_change_of_the_line() {
    let folder = Folder::new();
    let first = rescan(&folder, "eval(a)\n");
    dismiss(&folder, &first["findings"][0]);
    let fields = ["line", "status", "present", "note"];
    let moved = rescan(&folder, "eval(b)\nif c:\n    eval( a )\n");
    let expected = ["1 unconfirmed true null", "3 false-positive true why"];
    assert_eq!(rows(&moved["findings"], &fields), expected);
    assert_eq!(moved["findings"][1]["fingerprint"], first["findings"][0]["fingerprint"]);
    assert_eq!(moved["new"], 1);
    let changed = rescan(&folder, "eval(a + b)\n");
    let expected = ["1 unconfirmed true null", "3 false-positive false why"];
    assert_eq!(rows(&changed["findings"], &fields), expected);
    let back = rescan(&folder, "eval(a)\n");
    assert_eq!(rows(&back["findings"], &fields), ["1 false-positive true why"]);
}

#[test]
fn a_decision_does_not_pass_to_an_identical_line() {
    let folder = Folder::new();
    dismiss(&folder, &rescan(&folder, "\neval(a)\neval(a)\n")["findings"][0]);
    let fields = ["line", "status", "present"];
    let moved = rescan(&folder, "\n\neval(a)\neval(a)\n");
    assert_eq!(rows(&moved["findings"], &fields), ["4 unconfirmed true", "3 false-positive true"]);
    let more = rescan(&folder, "eval(a)\n\n\neval(a)\neval(a)\n");
    assert_eq!((&more["unconfirmed"], &more["absent"]), (&json!(3), &json!(1)));
}

#[test]
fn with_the_source_every_tool_gives_the_same_fingerprint() {
    let folder = Folder::new();
    let ours = rescan(&folder, "eval(a)\n");
    folder.file("project/a.py", "\neval(a)\n");
    let mut theirs = result("checkout/a.py", 2, 78);
    theirs["ruleId"] = "B307".into();
    region(&mut theirs)["snippet"] = json!({"text": "requires login"});
    let sarif = [folder.file("theirs.sarif", log("Bandit", &[theirs]))];
    let queue = folder.triage(json!({"sarif": sarif, "source": folder.path("project")})).unwrap();
    let fingerprints = |queue: &Value| rows(&queue["findings"], &["file", "fingerprint"]);
    assert_eq!(fingerprints(&queue), fingerprints(&ours));
}

#[test]
fn mistakes_are_refused() {
    let folder = Folder::new();
    let item = rescan(&folder, "eval(a)\n")["findings"][0].clone();
    let (queue, known) = (folder.path("queue.json"), [&item["fingerprint"]]);
    let twice = folder.file("twice.json", json!({"findings": [item, item]}).to_string());
    for (input, error) in [
        (json!({}), "nothing to triage"),
        (json!({"sarif": [queue]}), "not a SARIF 2.1.0 log"),
        (json!({"queue": folder.path("out.sarif")}), "not a queue"),
        (json!({"queue": twice}), "is there twice"),
        (json!({"queue": queue, "confirm": known}), "needs `by`"),
        (json!({"queue": queue, "confirm": ["0"], "by": "me"}), "has the fingerprint 0"),
        (json!({"queue": queue, "confirm": known, "dismiss": known, "by": "me"}), "choose one"),
    ] {
        refused(folder.triage(input), error);
    }
}
