//! The `judge` plugin. Most of its examples are data in tests/judge, which any build can run.

use std::path::Path;

use serde_json::{Value, json};

use crate::common::{BINARY, Lab, Output, checkout, optional};
use crate::python::python;

/// A lab in which a group of tests/judge has given the verdicts that it must.
fn expect(group: &str, plugins: &Path) -> Lab {
    let lab = Lab::new();
    let mut command = lab.program("python3");
    command.arg("-B").arg(checkout("tests/judge/expect.py")).args([BINARY, group]);
    let done = Output::of(command.env("FUMEHOOD_PLUGINS", plugins));
    assert!(done.status == 0, "{}{}", done.stdout, done.stderr);
    lab
}

fn statuses(report: &Value) -> Value {
    let cases =
        report["output"]["details"]["cases"].as_array().unwrap_or_else(|| panic!("{report}"));
    cases.iter().map(|case| case["status"].clone()).collect()
}

#[test]
fn every_cheat_fails_in_every_format() {
    let Some(python) = python() else { return };
    expect("cheats", python);
}

#[test]
fn blind_comparisons_and_shadowed_builtins_fail_where_fair_ones_pass() {
    let Some(python) = python() else { return };
    expect("doubts", python);
}

#[test]
fn values_cross_as_they_are_and_the_runs_replay() {
    let Some(python) = python() else { return };
    assert_eq!(expect("values", python).replay_elsewhere(), "identical");
}

#[test]
fn each_format_limit_and_fault_has_its_verdict() {
    let Some(python) = python() else { return };
    expect("formats", python);
}

#[test]
fn published_forms_and_real_replies_get_the_right_reward() {
    let Some(python) = python() else { return };
    expect("published", python);
}

#[test]
fn mocks_reach_the_solution_and_show_it_nothing() {
    let Some(python) = python() else { return };
    expect("mocks", python);
}

#[test]
fn the_whole_follows_from_the_cases_unless_the_caller_limits_it() {
    let Some(python) = python() else { return };
    let lab = Lab::new();
    let run = |options: &[&str]| {
        let fields = ["solution=def f(): return 1", "tests=assert f()", "--allow-tool=python"];
        let mut command = lab.command(&["run", "judge", "python", "--json"]);
        Output::of(command.args(fields).args(options).env("FUMEHOOD_PLUGINS", python)).json()
    };
    let report = run(&[]);
    assert_eq!(report["verdict"], "pass");
    // Compiling the driver, in place of loading its bytecode, would take many times as much.
    assert!(report["fuel"].as_u64().unwrap() < 100_000_000, "{report}");
    let shown = lab.json(&["show", "last"]);
    assert_eq!(shown["receipts"][0]["budget"]["fuel"], 2_000_000_000_000_000u64, "{shown}");
    assert_eq!(run(&["--fuel=1M"])["outcome"], "out-of-fuel");
}

#[test]
fn a_sample_of_each_data_set_agrees_with_native_python() {
    let Some(python) = python() else { return };
    let Some(data) = optional(checkout("../shared/data/rewards")) else { return };
    let lab = Lab::new();
    // The machine's Python may have packages that the tool lacks.
    Output::of(lab.program("python3").args(["-m", "venv", "--without-pip", "native"])).expect(0);
    let mut command = lab.program("python3");
    command.arg("-B").arg(checkout("scripts/bench/judge_agreement.py")).arg(data);
    command.args(["humaneval", "mbpp", "leetcode", "--sample=12", "--mutants=6"]);
    command.env("NATIVE_PYTHON", "native/bin/python").env("JUDGE_HOME", "kept");
    let done = Output::of(command.env("FUMEHOOD", BINARY).env("FUMEHOOD_PLUGINS", python));
    assert!(done.status == 0, "{}{}", done.stdout, done.stderr);
}

#[test]
fn the_task_files_run_on_the_data_sets_as_published() {
    let Some(python) = python() else { return };
    let Some(data) = optional(checkout("../shared/data/rewards")) else { return };
    let lab = crate::manual::with_examples();
    for (name, published) in [
        ("humaneval", "HumanEval.jsonl.gz"),
        ("mbpp", "mbpp.jsonl"),
        ("leetcode", "LeetCodeDataset-test.jsonl"),
    ] {
        let source = data.join(format!("{name}.jsonl.gz"));
        let copy = if published.ends_with(".gz") { "cat" } else { "gzip -dc" };
        lab.shell(&format!("{copy} {source:?} >examples/grade-code/{published}")).expect(0);
        let task = format!("examples/grade-code/{name}.toml");
        let mut command = lab.command(&["eval", &task, "--solution", "--limit=2", "--json"]);
        let summary = Output::of(command.env("FUMEHOOD_PLUGINS", python)).expect(0).json();
        assert_eq!(summary["passed"], 2, "{summary}");
    }
}

#[test]
fn it_agrees_with_native_python() {
    let (lab, Some(_)) = (Lab::new(), python()) else { return };
    let native = Output::of(lab.program("python3").arg(checkout("tests/judge/solutions.py")));
    let natives = native.expect(0).json_lines();
    let right = natives
        .iter()
        .filter(|one| one["passed"].as_array().unwrap().iter().all(|one| one == true));
    assert!(natives.len() >= 100 && (30..70).contains(&right.count()));
    // As text, since these tests' JSON values would round the long integers.
    let line = |one: &Value| {
        format!(
            "{{\"guest\":\"judge\",\"tool\":\"python\",\"input\":{}}}\n",
            one["input"].as_str().unwrap()
        )
    };
    lab.write("calls", natives.iter().map(line).collect::<String>());
    let mut command = lab.command(&["batch", "calls", "--allow-tool", "python"]);
    let reports =
        Output::of(command.env("FUMEHOOD_PLUGINS", python().unwrap())).expect(0).json_lines();
    assert_eq!(reports.len(), natives.len());
    for (native, report) in natives.iter().zip(&reports) {
        let passed: Value =
            statuses(report).as_array().unwrap().iter().map(|one| one == "pass").collect();
        assert_eq!(passed, native["passed"], "{}\n{report}", native["input"]);
    }
}

#[test]
fn a_missing_grant_is_an_error_and_not_a_verdict() {
    let lab = Lab::new();
    let input = json!({"solution": "", "cases": [{"stdout": ""}]}).to_string();
    for (tool, advice) in [("python", "--allow-tool python"), ("cpp", "--allow-tool cc")] {
        lab.fumehood(&["run", "judge", tool, "--input", &input]).expect(2).says(advice);
    }
}

#[test]
fn files_may_be_gzip() {
    let lab = Lab::new();
    lab.write("s.py", "def f(d): return list(d)");
    lab.write("c.jsonl", r#"{"args": [{"b": 1, "a": 2}], "expected": ["b", "a"]}"#);
    lab.shell("gzip s.py c.jsonl").expect(0);
    let Some(python) = python() else { return };
    let line = "run judge python --allow-tool python entry=f solution_file=@s.py.gz cases_file=@c.jsonl.gz";
    let mut command = lab.command(&Vec::from_iter(line.split(' ')));
    Output::of(command.env("FUMEHOOD_PLUGINS", python)).expect(0).says("1 of 1 cases passed");
}
