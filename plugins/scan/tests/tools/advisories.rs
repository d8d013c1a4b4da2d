//! How advisories are read, and which versions they affect.

use fumehood_sdk::{Value, json};

use crate::support::{Folder, advisory, fixture, refused, resaved, rows, zip};

/// Scans these versions of the package `a`.
fn scan(ecosystem: &str, versions: &str, advisories: &Value) -> Value {
    let folder = Folder::new();
    let entry = |version| format!("[[package]]\nname = 'a'\nversion = '{version}'\n");
    let name = if ecosystem == "PyPI" { "poetry.lock" } else { "Cargo.lock" };
    let lock = folder.file(name, versions.split_whitespace().map(entry).collect::<String>());
    folder.dependencies(&lock, &folder.file("osv.json", advisories.to_string())).unwrap()
}

#[test]
fn ranges_follow_each_ecosystems_order() {
    let range = |from: &str, edge: &str, to: &str| json!([{"introduced": from}, {edge: to}]);
    let unsorted =
        json!([{"fixed": "4"}, {"introduced": "3"}, {"introduced": "1"}, {"fixed": "2"}]);
    for (ecosystem, events, affected, unaffected) in [
        (
            "crates.io",
            range("1.2.0", "fixed", "1.10.0"),
            "1.10.0-rc.1 1.2.0 1.9.0",
            "1.2.0-a 1.10.0",
        ),
        ("crates.io", range("0", "last_affected", "1.0"), "0.0.0-a 1.0.0+b v1.0.0", "1.0.1-a"),
        ("crates.io", range("1.0.0-rc.2", "limit", "1.0.0"), "1.0.0-rc.10", "1.0.0-rc.1 1.0.0"),
        ("crates.io", range("1.0.0", "limit", "*"), "7.0.0", "0.9.0"),
        ("PyPI", range("0", "fixed", "2.0"), "0.dev0 1.10 2.0.dev1 2.0rc1", "2 2.0.post1 1!0.1"),
        ("PyPI", range("1.0", "last_affected", "1.5"), "1.0.0 1.5+cpu", "1.0b1 1.5.post1"),
        ("PyPI", unsorted, "1.5 3", "0.5 2.5 4"),
    ] {
        let advisories = advisory("X", ecosystem, "a", events);
        let report = scan(ecosystem, &format!("{affected} {unaffected}"), &advisories);
        assert_eq!(rows(&report["findings"], &["version"]).join(" "), affected);
        assert_eq!(report["complete"], true);
    }
}

#[test]
fn listed_versions_match_and_what_cannot_be_compared_is_listed() {
    let mut listed = advisory("LISTED", "PyPI", "a", json!([{"introduced": "0123abc"}]));
    listed["affected"][0]["ranges"][0]["type"] = "GIT".into();
    let mut commits_only = listed.clone();
    commits_only["id"] = "COMMITS".into();
    listed["affected"][0]["versions"] = json!(["1.0", "spring"]);
    let odd = advisory("ODD", "PyPI", "a", json!([{"introduced": "0"}, {"fixed": "autumn"}]));
    let report = scan("PyPI", "1.0.0 spring", &json!([listed, commits_only, odd]));
    assert_eq!(rows(&report["findings"], &["version", "id"]), ["1.0.0 LISTED", "spring LISTED"]);
    let reasons = rows(&report["unchecked"], &["reason"]).join("\n");
    for reason in ["1.0.0: COMMITS names", "ODD has the invalid version", "spring: the version is"]
    {
        assert!(reasons.contains(reason), "{reasons}");
    }
    let elsewhere = scan("crates.io", "1.0.0", &odd);
    assert_eq!(elsewhere["unchecked"][0]["reason"], "none of the advisories is for crates.io");
}

#[test]
fn the_latest_revision_of_an_advisory_counts() {
    let old = advisory("X", "PyPI", "a", json!([{"introduced": "0"}]));
    let mut new = old.clone();
    new["modified"] = "2026-01-01T00:00:00.5Z".into();
    new["withdrawn"] = new["modified"].clone();
    for (records, count) in [([&old, &old], 1), ([&old, &new], 0), ([&new, &old], 0)] {
        let report = scan("PyPI", "1", &json!(records));
        assert_eq!(rows(&report["findings"], &["id"]).len(), count);
        assert_eq!(report["advisories"], 1);
    }
}

#[test]
fn every_container_gives_the_same_report() {
    let folder = Folder::new();
    let scan = |advisories: &str| folder.dependencies(&fixture("project"), advisories).unwrap();
    let report = scan(&fixture("advisories.jsonl"));
    let fields = ["package", "id", "cvss", "level", "fixed", "cwe"];
    let finding = r#"example-parser EXAMPLE-1 7.5 error 1.4.2 ["CWE-674"]"#;
    assert_eq!(rows(&report["findings"], &fields), [finding]);

    let text = std::fs::read_to_string(fixture("advisories.jsonl")).unwrap();
    let (first, second) = text.trim().split_once('\n').unwrap();
    let mut containers = resaved(&text);
    containers.push(format!("[{first},\n{second}]").into());
    containers.push(format!(r#"{{"vulns": [{first}, {second}]}}"#).into());
    containers.push(zip(&[("a/1.json", first), ("2.JSON", second), ("._2.json", "\0"), ("x", "")]));
    for bytes in containers {
        assert_eq!(scan(&folder.file("advisories", bytes)), report);
    }
    folder.file("all/1.json", first);
    folder.file("all/more/all.zip", zip(&[("2.json", second)]));
    folder.file("all/README.md", "Not an advisory.");
    assert_eq!(scan(&folder.path("all")), report);
}

#[test]
fn a_damaged_or_empty_database_is_an_error() {
    let folder = Folder::new();
    let mut corrupt = zip(&[("1.json", r#"{"id": "X"}"#)]);
    let checksum = corrupt.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap() + 16;
    corrupt[checksum] ^= 1;
    for (bytes, error) in [
        (&b"{\"id\": \"X\"}\n{\"id\": \n"[..], "osv:3: not an OSV advisory"),
        (
            b"{\"id\": \"X\"}\n{\"name\": \"X\"}",
            "osv:2: not an OSV advisory: a record needs an `id`",
        ),
        (b"{\"id\": \"X\"} ]", "osv:1: not an OSV advisory"),
        (b"[]", "holds no advisories"),
        (b"", "holds no advisories"),
        (&zip(&[("1.json", "\n{]")]), "osv/1.json:2: not an OSV advisory"),
        (&corrupt[..40], "not a readable zip"),
        (&corrupt, "checksum"),
    ] {
        refused(folder.dependencies(&fixture("project"), &folder.file("osv", bytes)), error);
    }
}
