//! `report` and `compare` on files of trials. host/report tests the statistics and the reader.

mod exports;
mod pages;
mod study;

use std::fs;

use serde_json::{Value, json};

use crate::common::{Lab, Output, checkout};

const TRIALS: &str = "\
task_id,trial,verifier_passed,group,milestones_total,milestones_passed,input_tokens,output_tokens,failure
a,1,true,seen,4,4,900,100,
a,2,true,seen,4,4,1800,200,
b,1,true,seen,2,2,2700,300,
b,2,false,seen,2,1,3600,400,budget
c,1,false,unseen,4,0,4500,500,
c,2,,unseen,4,0,,,infrastructure
";
const HOSTILE: &str = "</script><img src=x onerror=alert(1)>\x1b[2J\u{202e}|[x](y)\n# z;=1+1";

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[track_caller]
fn assert_close(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 1e-9, "{value} is not {expected}");
}

/// A file with one trial of each of 40 tasks.
fn results(passed: impl Fn(usize) -> bool) -> String {
    let line = |task| json!({"task_id": task, "verifier_passed": passed(task)}).to_string() + "\n";
    (0..40).map(line).collect()
}

#[test]
fn a_report_has_the_figures_of_the_interface() {
    let lab = Lab::new();
    let report = lab.write("t.csv", TRIALS).json(&words("report t.csv --budget tokens=2k"));
    assert_eq!((&report["trials"], &report["passed"]), (&json!(6), &json!(3)));
    assert_close(&report["wilson"][0], 0.187_616_306_482_650_5);
    assert_close(&report["exact"][1], 0.881_882_751_242_974_8);
    assert_eq!(report["pass_at_k"], json!({"1": 0.5, "2": 2.0 / 3.0}));
    assert_close(&report["completion_rate"], 11.0 / 20.0);
    assert_close(&report["tokens_per_milestone"], 15_000.0 / 11.0);
    assert_close(&report["groups"]["unseen"]["gap"], 0.75);
    assert_eq!(report["distributions"]["tokens"]["known"], 5);
    assert_eq!(report["cost_per_success"], Value::Null);
    assert_eq!(
        (&report["within_budget"][0]["passed"], &report["within_budget"][0]["trials"]),
        (&json!(2), &json!(6))
    );
    assert_eq!(report["failures"]["infrastructure"], 1);
    assert!(!lab.store().exists());

    let text = lab.shell("$FUMEHOOD report - --claim 'It works' < t.csv").expect(0).stdout;
    for part in [
        "Passed 3 of 6 trials on 3 tasks: 50.0%",
        "It works",
        "ABLATIONS: not stated",
        "as high as 66.7%",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

#[test]
fn what_a_report_writes_it_reads_back() {
    let lab = Lab::new();
    let figures = |file: &str| {
        let mut report = lab.json(&["report", file]);
        report
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !["name", "digest", "commands"].contains(&&**key));
        report
    };
    lab.write("t.csv", TRIALS.replace("\na,", "\n=a;-b,"));
    lab.fumehood(&words("report t.csv --csv out.csv --jsonl out.jsonl"))
        .expect(0)
        .says("wrote out.csv");
    assert!(fs::read_to_string(lab.path("out.csv")).unwrap().contains("\n'=a;'-b,1,true,"));
    assert_eq!(figures("out.csv"), figures("t.csv"));
    assert_eq!(figures("out.jsonl"), figures("t.csv"));
}

#[test]
fn a_refusal_names_its_cause_and_nothing_is_lost() {
    let lab = Lab::new();
    lab.write("t.csv", TRIALS).write("bad.csv", TRIALS.replace("2700", "NaN"));
    fs::File::create(lab.path("huge.csv")).unwrap().set_len((1 << 30) + 1).unwrap();
    for (command, cause) in [
        ("report bad.csv --html out.html", "bad.csv:4: input_tokens is \"NaN\""),
        ("compare t.csv none.csv", "none.csv"),
        ("report huge.csv", "more than 1GiB"),
        ("report t.csv --csv ./t.csv", "is a source"),
        ("report t.csv --csv out.html --html out.html", "two formats would go to out.html"),
        ("report t.csv --csv - --json", "two formats would go to stdout"),
        ("report t.csv --inspect log.json", "must end in .eval"),
        ("report t.csv --atif traces", "no trial has a trace"),
        ("report t.csv --atif t.csv", "expected a folder"),
        ("report t.csv --budget joules=1", "expected tokens"),
        ("compare t.csv t.csv --max-drop 5", "a percentage such as 2%"),
        ("compare t.csv t.csv --allow-noise", "--max-drop"),
    ] {
        lab.fumehood(&words(command)).expect(125).says(cause);
    }
    assert_eq!(fs::read_to_string(lab.path("t.csv")).unwrap(), TRIALS);
    assert!(!lab.path("out.html").exists());
}

#[test]
fn compare_ranks_only_beyond_the_noise_and_gates() {
    let lab = Lab::new();
    lab.write("a", results(|task| task < 30))
        .write("near", results(|task| (3..31).contains(&task)));
    lab.write("worse", results(|task| task < 20));
    lab.write("short", results(|_| true).split_once('\n').unwrap().1);
    let near = lab.json(&words("compare a near"));
    assert_eq!(
        (&near["only_a"], &near["only_b"], &near["verdict"]),
        (&json!(3), &json!(1), &json!("within-noise"))
    );
    assert_close(&near["mcnemar_p"], 0.625);
    let better = lab.json(&words("compare worse a"));
    assert_eq!(better["verdict"], "b-better");
    assert_close(&better["mcnemar_p"], 2.0 / 1024.0);
    assert_eq!(lab.json(&words("compare a short"))["a"]["unpaired_tasks"], json!(["0"]));
    assert_eq!(lab.json(&words("report a --ablation worse"))["ablations"][0]["difference"], -0.25);
    lab.fumehood(&words("compare a worse")).expect(0);
    for (options, status, reason) in [
        ("near --max-drop 5%", 0, "fell by 5 points"),
        ("near --max-drop 0.04", 1, "fell by 5 points, and 4 are allowed"),
        ("near --max-drop 0 --allow-noise", 0, "within the noise"),
        ("worse --max-drop 0 --allow-noise", 1, "fell by 25 points"),
        ("short --max-drop 0", 1, "B lacks 1 trial"),
        ("short --max-drop 0 --allow-unpaired", 0, "did not fall"),
    ] {
        lab.fumehood(&words(&format!("compare a {options}"))).expect(status).says(reason);
    }
}

#[test]
fn an_audit_replays_the_runs_behind_a_score() {
    let lab = Lab::new();
    lab.write("empty.mm", "$c a $. ax $a a $. th $p a $= ? $.\n");
    lab.write("good.mm", "$c a $. ax $a a $. th $p a $= ax $.\n");
    let [failed, passed] = ["empty", "good"].map(|name| {
        lab.json(&["run", "metamath", "check", &format!("database=@{name}.mm")])["run"].clone()
    });
    let audit = |run: &Value, status| {
        let check = json!({"name": "proof", "verdict": "pass", "run": run});
        lab.write(
            "t",
            json!({"task_id": "t", "verifier_passed": true, "checks": [check]}).to_string(),
        );
        let report = lab.fumehood(&words("report t --replay 1 --json")).expect(status).json();
        report["replays"][0]["problem"].to_string()
    };
    assert_eq!(audit(&passed, 0), "null");
    assert!(audit(&failed, 1).contains("its verdict is not the one"));
    assert!(audit(&json!("0".repeat(64)), 1).contains("run 000000000000"));
    assert!(audit(&Value::Null, 1).contains("no verifier's run"));
}

/// Writes made-up trials with traces.
fn sample(lab: &Lab, file: &str, arguments: &[&str]) {
    let mut script = lab.program("python3");
    lab.write(
        file,
        Output::of(script.arg(checkout("tests/report/sample.py")).args(arguments)).expect(0).bytes,
    );
}

#[test]
fn an_agents_text_stays_text() {
    let lab = Lab::new();
    sample(&lab, "a", &["6", "2", "0.6", HOSTILE]);
    sample(&lab, "b", &["7", "2", "0.1", HOSTILE]);
    for command in ["report a", "compare a b"] {
        let output =
            |format: &str| lab.fumehood(&words(&format!("{command} {format}"))).expect(0).stdout;
        let [text, json, markdown, csv, html] =
            ["--audit", "--json", "--markdown -", "--csv -", "--html -"].map(output);
        for output in [&text, &json, &markdown, &csv, &html] {
            assert!(output.contains("onerror") && !output.contains(['\x1b', '\u{202e}']));
        }
        assert!(!text.contains("\n# z") && !markdown.contains("\n# z"));
        assert!(!markdown.replace("\\<", "").contains('<') && !markdown.contains("[x]"));
        assert!(csv.contains(";'=1+1") && !csv.contains(";="));
        assert!(!html.contains("<img") && html.matches("</script>").count() == 2);
    }
}
