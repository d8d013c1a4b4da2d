//! `fumehood batch`

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{Lab, probe, steps};

fn exact(actual: impl ToString) -> Value {
    json!({"guest": "check", "tool": "exact", "input": {"expected": "7", "actual": actual.to_string()}})
}

fn probing(steps: &[&str]) -> Value {
    json!({"guest": probe(), "tool": "steps", "input": {"steps": steps}})
}

fn lines(calls: impl IntoIterator<Item = Value>) -> String {
    calls.into_iter().map(|call| format!("{call}\n")).collect()
}

fn with(mut call: Value, more: Value) -> Value {
    call.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    call
}

#[test]
fn reports_keep_their_order_and_every_run_is_stored() {
    let lab = Lab::new();
    let slow = probing(&["work 30000000"]);
    lab.write("calls.jsonl", lines([slow].into_iter().chain((1..=4500).map(exact))));
    let done = lab.fumehood(&["batch", "calls.jsonl", "--jobs", "3", "--label", "k=v"]).expect(0);
    let reports = done.json_lines();
    let passed = (0..).zip(&reports).filter(|(_, report)| report["output"]["verdict"] == "pass");
    assert_eq!((reports.len(), passed.map(|(at, _)| at).collect::<Vec<_>>()), (4501, vec![7]));
    let listed =
        lab.fumehood(&["runs", "--json", "--label", "k=v", "--limit", "9999"]).json_lines();
    assert!(listed.iter().rev().map(|one| &one["run"]).eq(reports.iter().map(|one| &one["run"])));
    let alone =
        lab.json(&["run", "--json", "check", "exact", "--input", &exact(7)["input"].to_string()]);
    assert_eq!(alone["run"], reports[7]["run"]);
    lab.fumehood(&["verify"]).expect(0);
}

#[test]
fn a_bad_line_gets_an_error_and_the_rest_go_on() {
    let lab = Lab::new();
    let bad = [
        ("{".to_owned(), "malformed"),
        ("[\"check\"]".to_owned(), "not a JSON object"),
        ("{}".to_owned(), "names no guest"),
        (json!({"guest": "jq", "stdin": "1"}).to_string(), "only a command reads `stdin`"),
        (json!({"guest": "nobody"}).to_string(), "cannot read the guest nobody"),
        (with(exact(1), json!({"fule": 1})).to_string(), "unknown field `fule`"),
        (with(exact(1), json!({"fuel": "lots"})).to_string(), "fuel: expected a count"),
        (with(exact(1), json!({"input": {"extra": 1}})).to_string(), "does not fit exact"),
        (with(exact(1), json!({"files": {"a": ""}})).to_string(), "guest path"),
        (with(exact(1), json!({"files": {"/a": {"base64": "?"}}})).to_string(), "not base64"),
        (with(exact(1), json!({"mounts": {"/a": "nowhere"}})).to_string(), "cannot mount nowhere"),
    ];
    let text: String = bad.iter().map(|(line, _)| format!("{line}\n")).collect();
    lab.write(
        "calls",
        [b"\n", text.as_bytes(), b"\xe9\n", exact(7).to_string().as_bytes()].concat(),
    );
    let done = lab.fumehood(&["batch", "calls"]).expect(125);
    let reports = done.says("12 of 13 calls had no run; the first is on line 2").json_lines();
    let causes = bad.iter().map(|(_, cause)| *cause).chain(["not Unicode"]);
    for ((line, cause), report) in (2..).zip(causes).zip(&reports) {
        assert!(report["error"].as_str().unwrap().contains(cause), "{report}");
        assert_eq!(
            json!([report["run"], report["line"], report["fault"]]),
            json!([null, line, "call"])
        );
    }
    assert_eq!(reports[bad.len() + 1]["output"]["verdict"], "pass");
}

#[test]
fn an_ordinary_file_reads_like_a_clean_one() {
    let lab = Lab::new();
    let clean = lines([exact("é"), exact(7)]);
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n \r\n"));
    let wide: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let remarked = format!("# Calls\n```json\n{clean}```\n");
    let array = format!("{:#}", json!([exact("é"), exact(7)]));
    let ids = |bytes: &[u8]| {
        let reports =
            lab.write("calls", bytes).fumehood(&["batch", "calls"]).expect(0).json_lines();
        reports.iter().map(|report| report["run"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(ids(clean.as_bytes()).len(), 2);
    for bytes in [saved.as_bytes(), &wide, remarked.as_bytes(), array.as_bytes()] {
        assert_eq!(ids(bytes), ids(clean.as_bytes()));
    }
}

#[test]
fn an_inline_file_is_the_same_as_a_mounted_one() {
    let lab = Lab::new();
    let reading = ["read /in/a", "stat /in/a", "list /in", "write /in/a x"];
    let calls = [
        json!({"files": {"/in/a": "text"}}),
        json!({"files": {"/in/a": {"base64": "dGV4dA=="}}}),
        json!({"mounts": {"/in/a": "a"}}),
    ];
    lab.write("a", "text").write("calls", lines(calls.map(|more| with(probing(&reading), more))));
    let mut alone = steps(&reading, &["--mount", "a:/in/a"]);
    alone.push("--json".into());
    let alone = lab.json(&alone);
    let reports = lab.fumehood(&["batch", "calls"]).expect(0).json_lines();
    assert_eq!(Vec::from_iter(reports.iter().map(|one| &one["run"])), [&alone["run"]; 3]);
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn a_line_overrides_the_options() {
    let lab = Lab::new();
    let work = probing(&["work 1000000"]);
    let calls = [
        work.clone(),
        with(work.clone(), json!({"fuel": 1e9})),
        with(probing(&["spin"]), json!({"fuel": "1T", "timeout": 0.05})),
        with(probing(&["allocate 20"]), json!({"fuel": "1G", "memory": "8MiB"})),
    ];
    lab.write("calls", lines(calls));
    let reports = lab.fumehood(&["batch", "calls", "--fuel", "1M"]).expect(0).json_lines();
    let outcomes: Value = reports.iter().map(|one| one["outcome"].clone()).collect();
    assert_eq!(outcomes, json!(["out-of-fuel", "ok", "timeout", "out-of-memory"]));
}

#[test]
fn a_report_comes_while_stdin_is_open_and_outlives_a_kill() {
    let lab = Lab::new();
    let mut command = lab.command(&["batch", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut reports = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut last = Value::Null;
    for actual in [6, 7] {
        writeln!(child.stdin.as_ref().unwrap(), "{}", exact(actual)).unwrap();
        last = serde_json::from_str(&reports.next().unwrap().unwrap()).unwrap();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    lab.fumehood(&[
        "replay",
        last["run"].as_str().unwrap(),
        "--require",
        "pass",
        "--guest",
        "check",
        "--any",
        "expected",
    ])
    .expect(0);
}

#[test]
fn an_interrupt_ends_the_calls_in_progress() {
    let lab = Lab::new();
    let spin = with(probing(&["spin"]), json!({"fuel": "100T", "timeout": "1h"}));
    lab.write("calls", lines([probing(&["now"])].into_iter().chain(vec![spin; 50])));
    let mut child =
        lab.command(&["batch", "calls", "-j", "2"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut reports = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(reports.next().unwrap().contains(r#""outcome":"ok""#));
    lab.shell(&format!("kill -INT {}", child.id())).expect(0);
    let rest: Vec<String> = reports.collect();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(
        rest.len() <= 2
            && rest.iter().all(|one| one.contains("cancelled") || one.contains("interrupted")),
        "{rest:?}"
    );
}

#[test]
fn a_reader_who_leaves_ends_an_endless_batch() {
    let lab = Lab::new();
    let done = lab.shell(&format!("yes '{}' | $FUMEHOOD batch - | head -n 3", exact(7))).expect(0);
    assert_eq!(done.json_lines().len(), 3);
}
