//! The pages of `report`, `compare` and `show`. `browser.py` uses them in Chromium.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde_json::json;

use super::study::{self, HIDDEN_ANSWER};
use super::{HOSTILE, sample, words};
use crate::common::{BINARY, Lab, Output, checkout, optional};
use crate::python::python;

/// Has `browser.py` use these pages of a lab's. It pastes their commands into a shell there.
fn browse(lab: &Lab, pages: &str) {
    let path = std::env::var_os("PATH").unwrap();
    let mut installed = std::env::split_paths(&path).map(|folder| folder.join("chromium"));
    let unpacked =
        || optional(checkout(".tools/chromium/usr/lib/chromium/chromium-headless-shell"));
    let Some(chromium) = installed.find(|path| path.exists()).or_else(unpacked) else { return };
    let Some(python) = optional(checkout(".tools/python/bin/python")) else { return };
    let own = Path::new(BINARY).parent().unwrap().to_owned();
    let mut browser = lab.program(python);
    browser.arg(checkout("tests/report/browser.py")).arg(chromium).args(words(pages));
    browser.env(
        "PATH",
        std::env::join_paths([own].into_iter().chain(std::env::split_paths(&path))).unwrap(),
    );
    browser.env("LD_LIBRARY_PATH", checkout(".tools/chromium/lib")).env("HOME", lab.path(""));
    browser.env("HOSTILE", HOSTILE).env("PYTHONDONTWRITEBYTECODE", "1");
    browser.envs(std::env::var_os("SCREENSHOTS").map(|folder| ("SCREENSHOTS", folder)));
    Output::of(&mut browser).expect(0);
}

#[test]
fn an_evaluation_and_a_comparison_work_in_chromium() {
    let lab = Lab::new();
    let _model = study::evaluate(&lab, &["before", "after"]);
    let script = "set -e; fumehood() { $FUMEHOOD --store 'my runs' \"$@\"; }
        fumehood report before --html evaluation.html
        fumehood compare before after --html comparison.html
        fumehood export before -o \"it's.fume\"
        $FUMEHOOD show \"it's.fume\" --html received.html";
    lab.shell(script).expect(0);
    browse(&lab, "evaluation comparison received");
}

#[test]
fn pages_of_trial_files_work_in_chromium() {
    let lab = Lab::new();
    sample(&lab, "made_up.jsonl", &["30", "4", "0.7"]);
    sample(&lab, "hostile.jsonl", &["3", "2", "0.9", HOSTILE]);
    let mut large = String::from("task_id,verifier_passed,calls\n");
    (0..100_000).for_each(|n| writeln!(large, "t{},{},{}", n / 5, n % 3 > 0, n % 41).unwrap());
    lab.write("large.csv", large);
    for file in ["made_up.jsonl", "hostile.jsonl", "large.csv"] {
        let page = Path::new(file).with_extension("html");
        lab.fumehood(&["report", file, "--html", page.to_str().unwrap()]).expect(0);
    }
    browse(&lab, "made_up hostile large");
}

#[test]
fn timelines_work_in_chromium() {
    let lab = Lab::new();
    lab.write("d/notes.txt", "one\ntwo\n")
        .write("d/old.txt", "gone\n")
        .write("d/read.txt", "kept\n");
    let write = format!("write /d/notes.txt one\n{HOSTILE}\n");
    let steps = ["read /d/read.txt", &write, "remove /d/old.txt", "read /etc/passwd"];
    lab.fumehood(&crate::common::steps(&steps, &["--overlay", "d:/d"]));
    lab.fumehood(&words("show last --html run.html")).expect(0).says("wrote run.html");
    lab.fixture("golden/release-0.1/workspace.fume").fixture("golden/release-0.1/runs.fume");
    lab.fumehood(&words("show runs.fume --html bundle.html")).expect(0);
    lab.fumehood(&words("show runs.fume --html runs.fume")).expect(125).says("is a source");
    lab.fumehood(&words("import workspace.fume")).expect(0);
    let name = lab.json(&words("workspace list"))["name"].as_str().unwrap().to_owned();
    lab.fumehood(&["show", &name, "--html", "workspace.html"]).expect(0);
    browse(&lab, "run bundle workspace");
}

#[test]
fn a_released_evaluation_gets_the_page() {
    for release in ["format-1", "release-0.1"] {
        let lab = Lab::new();
        lab.fixture(&format!("golden/{release}/evaluation.fume"));
        let page = lab.fumehood(&words("show evaluation.fume --html -")).expect(0).stdout;
        assert!(page.contains("Passed 2 of 2 trials") && page.contains("probe_steps"));
    }
}

#[test]
fn a_reference_solution_and_a_checks_run_stay_hidden() {
    let lab = Lab::new();
    study::write_tasks(&lab);
    lab.fumehood(&["eval", "my tasks/sums", "--task=*multiply", "--solution", "--name=s"])
        .expect(0);
    let check = lab.json(&words("show s"))["checks"][0]["run"].as_str().unwrap().to_owned();
    for command in ["report s", "compare s s", "show s", &format!("show {check}")] {
        for (option, is_shown) in [("", false), (" --include-hidden", true)] {
            let page =
                lab.fumehood(&words(&format!("{command} --html -{option}"))).expect(0).stdout;
            assert_eq!(page.contains(HIDDEN_ANSWER), is_shown, "{command}{option}");
        }
    }
}

#[test]
fn a_failed_case_is_shown_unless_it_is_hidden() {
    let Some(plugins) = python() else { return };
    let lab = Lab::new();
    let cases = json!([{"args": [2], "expected": 4}, {"args": [9157], "expected": 18314}]);
    let task = |cases: &str| {
        format!(
            "instruction = 'Write double(x).'\n[[checks]]\nguest = 'judge'\ntool = 'python'\nallow-tool = ['python']\n\
             input = {{ solution = '{{{{message}}}}', entry = 'double', {cases} }}"
        )
    };
    lab.write("t/closed/task.toml", task("cases_file = '/hidden/cases.json'"));
    lab.write("t/closed/hidden/cases.json", cases.to_string());
    lab.write(
        "t/open/task.toml",
        task("cases = [{args = [2], expected = 4}, {args = [3], expected = 6}]"),
    );
    let mut eval = lab.command(&[
        "eval",
        "t",
        "--name=e",
        "--agent-command",
        "echo 'def double(x): return x * x'",
    ]);
    Output::of(eval.env("FUMEHOOD_PLUGINS", plugins)).expect(0);
    lab.fumehood(&words("report e --html cases.html")).expect(0);
    let page = fs::read_to_string(lab.path("cases.html")).unwrap();
    assert!(!page.contains("double(9157)") && !page.contains("83850649"));
    let whole = lab.fumehood(&words("report e --html - --include-hidden")).expect(0).stdout;
    assert!(whole.contains("double(9157)") && whole.contains("it returned 83850649"));
    assert_eq!(lab.json(&words("report e"))["mean_score"], 0.5);
    browse(&lab, "cases");
}
