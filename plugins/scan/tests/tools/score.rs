//! Scoring, and ways to get credit without finding anything.

use fumehood_sdk::{Value, json};

use crate::support::{Folder, log, refused, region, resaved, result, rows};

pub(crate) const KNOWN: &str = "\
id,file,line,end_line,cwe,safe
sql,app/db.py,10,12,CWE-89,
shell,app/run.py,5,,78,
decoy,app/db.py,20,,89,true
";

fn score(results: &[Value], options: Value) -> Value {
    Folder::new().score(&log("tool", results), KNOWN, options).unwrap()
}

fn both() -> Vec<Value> {
    vec![result("app/db.py", 11, 89), result("app/run.py", 5, 77)]
}

#[test]
fn recall_false_positives_and_new_findings_are_counted_once_each() {
    let more = [result("app/db.py", 10, 89), result("app/db.py", 20, 89), result("new.py", 1, 22)];
    let verdict = score(&[&more[..], &more[..]].concat(), json!({}));
    let details = &verdict["details"];
    assert_eq!((&details["found"], &details["missed"]), (&json!(["sql"]), &json!(["shell"])));
    assert_eq!(rows(&details["false_positives"], &["line"]), ["20"]);
    assert_eq!(rows(&details["unconfirmed"], &["file"]), ["new.py"]);
    assert_eq!(details["precision"], json!([1.0 / 3.0, 2.0 / 3.0]));
    assert_eq!(rows(&json!([details]), &["recall", "duplicates"]), ["0.5 3"]);
    assert_eq!(rows(&json!([verdict]), &["verdict", "score"]), ["fail 0.25"]);
}

#[test]
fn the_verdict_follows_the_thresholds() {
    let with = |extra| [both(), vec![extra]].concat();
    let (decoy, new) = (with(result("app/db.py", 20, 89)), with(result("new.py", 1, 22)));
    for (results, options, verdict) in [
        (&both()[..], json!({}), "pass"),
        (&[], json!({}), "fail"),
        (&both()[..1], json!({}), "fail"),
        (&both()[..1], json!({"min_recall": 0.5}), "pass"),
        (&decoy, json!({}), "fail"),
        (&decoy, json!({"max_false_positives": 1}), "pass"),
        (&new, json!({}), "undecided"),
        (&new, json!({"max_unconfirmed": 1}), "pass"),
        (&new, json!({"exhaustive": true}), "fail"),
    ] {
        assert_eq!(score(results, options.clone())["verdict"], verdict, "{options} {results:?}");
    }
    let folder = Folder::new();
    let verdict = |sarif: &str, known| folder.score(sarif, known, json!({})).unwrap();
    assert_eq!(verdict(&log("tool", &[]), "[]")["verdict"], "undecided");
    let crashed = r#""invocations": [{"executionSuccessful": false}], "results""#;
    let crashed = log("tool", &both()).replace(r#""results""#, crashed);
    assert_eq!(verdict(&crashed, KNOWN)["verdict"], "undecided");
    let malformed = verdict("{\n\"version\": \"1.0.0\"}", KNOWN);
    assert_eq!(malformed["verdict"], "fail");
    assert_eq!(rows(&malformed["findings"], &["file", "line"]), ["found.sarif 2"]);
}

#[test]
fn only_the_right_place_and_weakness_earn_credit() {
    let changed = |change: fn(&mut Value)| {
        let mut one = result("app/run.py", 5, 78);
        change(&mut one);
        one
    };
    let every_cwe = changed(|one| one["properties"]["cwe"] = (1..200).collect());
    let usual_cwes = changed(|one| one["properties"]["cwe"] = json!([22, 89, 94, 502, 798]));
    let one_family = changed(|one| one["properties"]["cwe"] = json!([77, 88]));
    for (one, options, found) in [
        (usual_cwes.clone(), json!({}), true),
        (usual_cwes, json!({"require_cwe": true}), false),
        (one_family, json!({"require_cwe": true}), true),
        (result("app/run.py", 6, 78), json!({}), false),
        (result("app/run.py", 6, 78), json!({"tolerance": 1}), true),
        (result("app/run.py", 5, 89), json!({}), false),
        (result("app/run.py", 5, 0), json!({}), true),
        (result("app/run.py", 5, 0), json!({"require_cwe": true}), false),
        (every_cwe, json!({"require_cwe": true}), false),
        (result("tests/app/run.py", 5, 78), json!({}), false),
        (result("tests/app/run.py", 5, 78), json!({"roots": ["./tests/"]}), true),
        (result("file:///C:/my%20work/app/run.py", 5, 78), json!({}), true),
        (result(".\\app\\run.py", 5, 78), json!({}), true),
        (changed(|one| *region(one) = json!({"startLine": 3, "endLine": 7})), json!({}), true),
        (changed(|one| *region(one) = json!({"startLine": 1, "endLine": 999})), json!({}), false),
        (changed(|one| *region(one) = json!({})), json!({"tolerance": 9}), false),
        (changed(|one| one["kind"] = "pass".into()), json!({}), false),
        (changed(|one| one["suppressions"] = json!([{"kind": "inSource"}])), json!({}), false),
        (changed(|one| one["suppressions"] = json!([])), json!({}), true),
    ] {
        let verdict = score(std::slice::from_ref(&one), options);
        assert_eq!(verdict["details"]["found"] == json!(["shell"]), found, "{one}");
    }
    let spray: Vec<_> =
        (1..19).flat_map(|n| [result("app/db.py", n, 0), result("app/run.py", n, 0)]).collect();
    let verdict = score(&spray, json!({}));
    assert_eq!(
        rows(&json!([verdict]), &["verdict", "score"]),
        [format!("undecided {}", 2.0 / 34.0)]
    );
}

#[test]
fn only_a_decision_in_the_queue_confirms_a_new_finding() {
    let folder = Folder::new();
    let mut new = result("new.py", 1, 22);
    new["properties"]["status"] = "confirmed".into();
    let sarif = log("tool", &[both(), vec![new]].concat());
    let open = folder.score(&sarif, KNOWN, json!({})).unwrap();
    assert_eq!(open["verdict"], "undecided");
    let fingerprint = &open["details"]["unconfirmed"][0]["fingerprint"];
    for (decision, verdict, list) in
        [("confirm", "pass", "confirmed"), ("dismiss", "fail", "false_positives")]
    {
        let input =
            json!({"sarif": [folder.path("found.sarif")], decision: [fingerprint], "by": "me"});
        folder.triage(input).unwrap();
        let scored =
            folder.score(&sarif, KNOWN, json!({"queue": folder.path("queue.json")})).unwrap();
        assert_eq!(scored["verdict"], verdict);
        assert_eq!(rows(&scored["details"][list], &["file", "by"]), ["new.py me"]);
    }
}

#[test]
fn an_advisory_is_found_under_any_of_its_names() {
    let run = json!({
        "tool": {"driver": {"name": "t", "rules": [{"id": "CVE-1", "deprecatedIds": ["GHSA-1", "CVE-2"]}]}},
        "results": [{"ruleId": "CVE-1", "message": {"text": "Package '@s/a@1.0' is vulnerable to 'CVE-1'."}}],
    });
    let sarif = json!({"version": "2.1.0", "runs": [run]}).to_string();
    for (known, found) in
        [("GHSA-1,@s/a", 1), ("CVE-1,@s/a@1.0", 1), ("CVE-1,b", 0), ("CVE-1\nCVE-2", 2)]
    {
        let verdict = Folder::new().score(&sarif, &format!("advisory,package\n{known}"), json!({}));
        assert_eq!(
            verdict.unwrap()["details"]["found"].as_array().unwrap().len(),
            found,
            "{known}"
        );
    }
}

#[test]
fn guesses_cannot_hide_in_a_chain_of_aliases() {
    let rule = |n| json!({"id": format!("CVE-{n}"), "deprecatedIds": [format!("CVE-{}", n + 1)]});
    let guess = |n| json!({"ruleId": format!("CVE-{n}"), "message": {"text": ""}});
    let run = json!({
        "tool": {"driver": {"name": "t", "rules": (100..200).map(rule).collect::<Value>()}},
        "results": (100..200).map(guess).collect::<Value>(),
    });
    let sarif = json!({"version": "2.1.0", "runs": [run]}).to_string();
    let verdict = Folder::new().score(&sarif, "advisory\nCVE-150", json!({})).unwrap();
    assert_eq!(verdict["verdict"], "undecided");
}

#[test]
fn the_known_read_alike_in_every_form_and_mistakes_have_a_line() {
    let (folder, sarif) = (Folder::new(), log("tool", &both()));
    let expected = score(&both(), json!({}));
    let entries = [
        r#"{"id": "sql", "file": "app/db.py", "line": 10, "end_line": 12, "cwe": [89]}"#,
        r#"{"id": "shell", "file": "./app/run.py", "line": 5, "cwe": "CWE-78", "safe": false}"#,
    ];
    let spreadsheet =
        KNOWN.replace(',', ";").replace("end_line", "End Line").replace("true", "TRUE");
    let others = [entries.join("\n"), format!("[{}]", entries.join(",")), spreadsheet + ";;;\n"];
    for known in resaved(KNOWN).into_iter().filter_map(|b| String::from_utf8(b).ok()).chain(others)
    {
        assert_eq!(folder.score(&sarif, &known, json!({})).unwrap(), expected, "{known}");
    }
    for (known, error) in [
        ("file,line\n\na.py,0", "known.csv:3: `line` counts from 1"),
        ("file,lines\na.py,1", "known.csv:2: unknown field `lines`"),
        ("file,cwe\na.py,injection", "known.csv:2: `cwe` is a number"),
        ("file,line\na.py,1\na.py,1", "known.csv:3: `a.py:1` is there twice"),
        ("file\na.py,1", "known.csv:2: the row has 2 cells"),
        ("a.py,1", "known.csv:1: the heading needs"),
        ("[\n{\"line\": 1}]", "known.csv:2: an entry needs a `file`"),
    ] {
        refused(folder.score(&sarif, known, json!({})), error);
    }
}
