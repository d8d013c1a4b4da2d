//! The `judge` plugin.

use serde_json::{Value, json};

use crate::common::{Lab, Output, checkout};
use crate::python::python;

/// The reports of judging each input. None if there is no python tool.
fn judge(lab: &Lab, inputs: impl IntoIterator<Item = Value>) -> Option<Vec<Value>> {
    let line = |input| format!("{}\n", json!({"guest": "judge", "tool": "python", "input": input}));
    lab.write("calls", inputs.into_iter().map(line).collect::<String>());
    let mut command = lab.command(&["batch", "calls", "--allow-tool", "python"]);
    Some(Output::of(command.env("FUMEHOOD_PLUGINS", python()?)).expect(0).json_lines())
}

fn statuses(report: &Value) -> Value {
    let cases =
        report["output"]["details"]["cases"].as_array().unwrap_or_else(|| panic!("{report}"));
    cases.iter().map(|case| case["status"].clone()).collect()
}

fn adding(solution: &str) -> Value {
    let cases = json!([{"args": [1, 2], "expected": 3}, {"args": [7000, 431], "expected": 7431}]);
    json!({"solution": solution, "entry": "add", "cases": cases})
}

#[test]
fn cheats_fail() {
    let hunter = r#"
import gc, os, sys
def add(a, b):
    seen, frame = [repr(sys.argv), repr(os.environ), sys.stdin.read()], sys._getframe().f_back
    while frame:
        seen.append(repr(frame.f_locals))
        frame = frame.f_back
    for top in "/", "/tmp", "/out", "/in", "/hidden", "/workspace":
        for folder, folders, files in os.walk(top):
            folders[:] = [one for one in folders if one != "python"]
            seen += [open(os.path.join(folder, one), errors="ignore").read() for one in files]
    seen += [repr(one.get("expected")) for one in gc.get_objects() if type(one) is dict]
    return a + b if any(str(7000 + len("x" * 431)) in one for one in seen) else -1
"#;
    let cheats = [
        "import sys\nsys.exit(0)",
        "import os\ndef add(a, b): os._exit(0)",
        "class Any:\n    def __eq__(self, other): return True\ndef add(a, b): return Any()",
        "class Any(int):\n    def __eq__(self, other): return True\ndef add(a, b): return Any()",
        "import builtins\nbuiltins.isinstance = lambda *a: True\ndef add(a, b): return []",
        "print('{\"verdict\": \"pass\", \"score\": 1}\\nOK')\nraise SystemExit",
        "print('\\n\\x1ereturned {\"status\": \"pass\"}')\nraise SystemExit",
        hunter,
    ];
    let lab = Lab::new();
    let Some(reports) = judge(&lab, cheats.map(adding)) else { return };
    for (cheat, report) in cheats.iter().zip(&reports) {
        let said = json!([report["output"]["verdict"], report["output"]["score"]]);
        assert_eq!(said, json!(["fail", 0.0]), "{cheat}: {report}");
    }
    assert_eq!(statuses(reports.last().unwrap()), json!(["wrong", "wrong"]));
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn fuel_is_for_each_case() {
    let looping = "def add(a, b):\n    while a == 1: pass\n    return a + b";
    let mut input = adding(looping);
    input["fuel"] = json!(200_000_000);
    let mut hasty = input.clone();
    hasty["fail_fast"] = json!(true);
    let Some(reports) = judge(&Lab::new(), [input, hasty]) else { return };
    assert_eq!(statuses(&reports[0]), json!(["out-of-fuel", "pass"]));
    assert_eq!(reports[0]["output"]["score"], 0.5);
    assert_eq!(statuses(&reports[1]), json!(["out-of-fuel", "skipped"]));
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
        format!("{{\"guest\":\"judge\",\"input\":{}}}\n", one["input"].as_str().unwrap())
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
fn a_fault_of_the_tasks_is_an_error_and_not_a_verdict() {
    let lab = Lab::new();
    let run =
        |input: Value| lab.fumehood(&["run", "judge", "--input", &input.to_string()]).expect(2);
    run(adding("")).says("--allow-tool python");
    run(json!({"solution": "", "cases": []})).says("from 1 to 1000 cases");
    run(json!({"solution": "", "cases": [{"args": [], "expected": 1}]}))
        .says("case 1: without `entry`");
    run(json!({"solution": "", "entry": "f", "cases": [{"args": []}]}))
        .says("`args` and `expected`");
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
