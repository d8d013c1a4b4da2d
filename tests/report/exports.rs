//! What `report` writes for other tools, and the figures of a real evaluation.

use std::fs;

use serde_json::{Value, json};

use super::study::{self, HIDDEN_ANSWER};
use super::{HOSTILE, words};
use crate::common::{Lab, Output, checkout, files_in, optional};

/// What Inspect's own reader finds in a log. None if Inspect is not installed.
fn inspected(lab: &Lab, log: &str) -> Option<Value> {
    let mut reader = lab.program(optional(checkout(".tools/wheel/bin/python"))?);
    reader.arg(checkout("tests/report/read_log.py")).arg(log).env("HOME", lab.path(""));
    Some(Output::of(&mut reader).expect(0).json())
}

#[test]
fn an_evaluation_leaves_with_its_run_ids_and_without_its_answers() {
    let lab = Lab::new();
    study::evaluate(&lab, &["before"]);
    let fumehood = |line: &str| lab.fumehood(&[&["--store", "my runs"], &words(line)[..]].concat());
    let formats = "--html out/r.html --markdown out/r.md --csv out/r.csv --jsonl out/r.jsonl";
    let report =
        fumehood(&format!("report before --json {formats} --inspect logs/r.eval --atif out/atif"));
    let report = report.expect(0).json();
    assert_eq!(report["replies"], json!({"cut_off": 1, "refused": 1, "no_answer": 1}));
    assert_eq!(report["majority_vote"], json!({"rate": 5.0 / 6.0, "tasks": 6, "k": 3}));
    assert_eq!(report["weakest_group"], "unseen");
    let written = files_in(&lab.path("out"));
    assert_eq!(written.len(), 4 + 21);
    // A digest may have the same digits.
    let leaks = |text: &str| {
        text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == HIDDEN_ANSWER)
    };
    for (path, bytes) in &written {
        assert!(!leaks(&String::from_utf8_lossy(bytes)), "{path:?}");
    }
    assert!(leaks(&fumehood("report before --include-hidden --jsonl -").expect(0).stdout));

    let records = fumehood("show before --json").expect(0).json_lines();
    let repair = records.iter().find(|trial| trial["task_id"] == "repair").unwrap();
    let read = &repair["trace"]["steps"][2]["event"]["call"];
    assert_eq!(read["run"].as_str().unwrap().len(), 64);
    let atif: Value =
        fs::read_to_string(lab.path("out/atif/repair.1.json")).unwrap().parse().unwrap();
    assert_eq!(atif["session_id"], repair["run"]);
    assert_eq!(atif["steps"][1]["tool_calls"][0]["arguments"], json!({"path": "mean.py"}));
    assert_eq!(atif["steps"][1]["observation"]["results"][0]["extra"]["run"], read["run"]);
    assert_eq!(atif["extra"]["checks"][0]["run"], repair["checks"][0]["run"]);

    let Some(log) = inspected(&lab, "logs/r.eval") else { return };
    assert!(!leaks(&log.to_string()));
    assert_eq!(log["eval"]["model"], "local/before");
    assert_eq!(log["results"]["scores"][0]["metrics"]["accuracy"]["value"], report["rate"]);
    let samples = log["samples"].as_array().unwrap();
    assert_eq!(samples.len(), 21);
    assert_eq!(samples.iter().filter(|sample| sample["error"].is_object()).count(), 1);
    let sample = samples.iter().find(|sample| sample["id"] == "repair").unwrap();
    assert_eq!(sample["metadata"]["run"], repair["run"]);
    assert_eq!(sample["messages"][2]["metadata"]["run"], read["run"]);
    assert_eq!(sample["scores"]["reward:exact"]["metadata"]["run"], repair["checks"][0]["run"]);
}

#[test]
fn any_task_id_names_its_own_sample_and_file() {
    let lab = Lab::new();
    let long = "é".repeat(200);
    let ids =
        ["../up", "/root", "a:b\\c", "a%3Ab\\c", "数学/1", HOSTILE, &long, &format!("{long}2")];
    let line =
        |id| json!({"task_id": id, "verifier_passed": true, "trace": {"answer": "x"}}).to_string();
    lab.write("t", ids.map(line).join("\n"));
    lab.fumehood(&words("report t --inspect logs/t.eval --atif atif")).expect(0);
    assert_eq!(fs::read_dir(lab.path("atif")).unwrap().count(), ids.len());
    let Some(log) = inspected(&lab, "logs/t.eval") else { return };
    assert_eq!(log["samples"].as_array().unwrap().len(), ids.len());
}
