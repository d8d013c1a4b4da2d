//! Processes that talk through pipes and files.

use serde_json::json;

use super::{assert_error, c_guest, ending, grant, guest, replayed, report_of, results, run};
use crate::common::Lab;

#[test]
fn yes_ends_when_head_does() {
    let gave = results(&Lab::new(), &["pipe yes head"], &[&grant("yes"), &grant("head")]);
    assert_eq!(ending(&gave[0][0]), "error 141");
    assert_eq!(ending(&gave[0][1]), "ok 0");
    assert_eq!(gave[0][1]["stdout"], "y\ny\ny\n");
}

#[test]
fn a_conversation_goes_both_ways_with_either_abi() {
    let script = ["talk cat a b c", "talk splice a b c"];
    let gave = results(&Lab::new(), &script, &[&grant("cat"), &grant("splice")]);
    for talk in [&gave[0], &gave[1]] {
        assert_eq!(talk[0], json!(["a\n", "ab\n", "abc\n"]));
        assert_eq!(ending(&talk[1]), "ok 0");
    }
}

#[test]
fn binary_data_fills_three_pipes_many_times_over() {
    let script = ["pump tee 700000", "pump splice 700000", "pump head 700000", "pump tee 0"];
    let gave = results(&Lab::new(), &script, &[&grant("tee"), &grant("splice"), &grant("head")]);
    assert_eq!(gave, json!([[700_000, 700_000, 0], [700_000, 0, 0], [6, 0, 0], [0, 0, 0]]));
}

#[test]
fn a_component_that_splices_from_a_large_file_fills_no_pipe_past_its_bounds() {
    let lab = Lab::new();
    lab.write("large", "x".repeat(300_000));
    let step = run("splice", json!({"stdin": "/large"}));
    let gave = results(&lab, &[&step], &[&grant("splice"), "--mount=large:/large"]);
    assert_eq!(gave[0]["stdout"].as_str().unwrap().len(), 300_000);
}

#[test]
fn a_deadlock_ends_the_run() {
    let report = report_of(&Lab::new(), &["listen cat"], &[&grant("cat")]);
    assert_eq!(ending(&report), "trap (deadlock) 134");
    assert_error(&report, "waits for another");
}

#[test]
fn stdio_can_be_files_or_the_starters_own() {
    let lab = Lab::new();
    lab.write("text", "one\n");
    let to_one_file = run("tee", json!({"stdin": "/text", "stdout": "/tmp/a", "stderr": "/tmp/a"}));
    let inherited = run("tee", json!({"stdin": "/text", "inherit": true}));
    let script = ["write /tmp/a zero", &to_one_file, "read /tmp/a", &inherited];
    let report = report_of(&lab, &script, &[&grant("tee"), "--mount=text:/text"]);
    assert_eq!(report["output"][2], "zeroone\none\n");
    assert_eq!(json!([report["stdout"], report["stderr"]]), json!(["one\n", "one\n"]));
}

#[test]
fn a_module_starts_either_abi_on_the_runs_own_stdio() {
    for program in ["cat", "splice"] {
        let lab = Lab::new();
        let request = json!({"program": program});
        let line = format!("run '{}' '{}' -- '{request}'", guest("start"), grant(program));
        assert_eq!(lab.shell(&format!("echo hi | $FUMEHOOD {line}")).expect(0).stdout, "hi\n");
        assert_eq!(lab.replay_elsewhere(), "identical");
    }
}

#[test]
fn c_joins_polls_and_kills_programs() {
    let Some(pipeline) = c_guest("pipeline") else { return };
    let report_for = |programs: &[&str]| {
        let mut args = vec!["run".to_owned(), pipeline.clone()];
        args.extend(programs.iter().map(|program| grant(program)));
        args.push("--".to_owned());
        args.extend(programs.iter().map(|program| json!({"program": program}).to_string()));
        replayed(&Lab::new(), &args)
    };
    let joined = report_for(&["yes", "splice", "head"]);
    assert_eq!(joined["stdout"], "y\ny\ny\n");
    let broken = "outcome 0, exit code 141\n";
    assert_eq!(joined["stderr"], format!("{broken}{broken}outcome 0, exit code 0\n"));
    let killed = report_for(&["trap", "sleep"]);
    assert_eq!(killed["stderr"], "outcome 2, exit code 134\noutcome 1, exit code 137\n");
}
