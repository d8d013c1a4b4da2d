//! Evaluations: the built-in loop and reference solutions, on packages and datasets.

pub(crate) mod bundles;
mod completions;
mod datasets;
mod examples;
mod external;
mod limits;
mod messages;
mod models;
mod packages;
mod parquet;
mod resume;
mod shards;

use serde_json::{Value, json};

use crate::common::{Lab, Output, checkout, probe};
use crate::model::{Asked, Model, Reply};

const SECRET: &str = "the-hidden-answer-7431";
const SUMS: &str = r#"instruction = "What is {{a}} + {{b}}?"
solution = "\\boxed{{{answer}}}"

[dataset]
file = "sums.jsonl"
hidden = ["answer", "worked"]

[[checks]]
tool = "answer"
input = { expected = "{{answer}}", response = "{{message}}" }
"#;

/// Writes `sums.toml`, whose row `n` asks for n + 1000.
fn sums(lab: &Lab, rows: u64) {
    let row =
        |a: u64| format!("{}\n", json!({"a": a, "b": 1000, "answer": a + 1000, "worked": SECRET}));
    lab.write("sums.toml", SUMS).write("sums.jsonl", (1..=rows).map(row).collect::<String>());
}

/// The row that a request is about.
fn row(asked: &Asked) -> u64 {
    asked.prompt().split(' ').nth(2).unwrap().parse().unwrap()
}

/// A model that gets a row's sum right if `knows` says so.
fn adder(knows: impl Fn(&Asked, u64) -> bool + Send + Sync + 'static) -> Model {
    Model::start(move |asked| {
        Reply::say(format!(
            "\\boxed{{{}}}",
            row(asked) + 1000 + u64::from(!knows(asked, row(asked)))
        ))
    })
}

/// Writes the package `copy`: write the hidden text to b.txt, with a draft in a.txt as a milestone.
fn package(lab: &Lab, more: &str) {
    let task = format!(
        r#"group = "seen"
{more}
[[checks]]
name = "final"
tool = "exact"
input = {{ expected_file = "/hidden/b.txt", actual_file = "/workspace/b.txt" }}

[[checks]]
name = "draft"
role = "validation"
tool = "exact"
input = {{ expected = "draft", actual_file = "/workspace/a.txt" }}

[[milestones]]
check = "draft"

[[milestones]]
check = "final"
"#
    );
    lab.write("copy/task.toml", task).write("copy/instruction.md", "Write b.txt.\n");
    lab.write("copy/inputs/notes/n.txt", "a note").write("copy/hidden/b.txt", SECRET);
    lab.write("copy/solution/b.txt", SECRET);
}

fn write(path: &str, content: &str) -> Reply {
    Reply::call("files_write", json!({"path": path, "content": content}))
}

/// Runs a command line that has no spaces in its words.
#[track_caller]
fn run(lab: &Lab, line: &str) -> Output {
    lab.fumehood(&line.split(' ').collect::<Vec<_>>())
}

/// Evaluates a scripted model, and gives the summary.
#[track_caller]
fn evaluate(lab: &Lab, model: &Model, rest: &str) -> Value {
    run(lab, &format!("eval --json --model openai/m --base-url {} {rest}", model.url()))
        .expect(0)
        .json()
}

#[track_caller]
fn trials(lab: &Lab, source: &str) -> Vec<Value> {
    run(lab, &format!("show {source} --json --all")).expect(0).json_lines()
}

fn calls(trial: &Value) -> Vec<&Value> {
    let steps = trial["trace"]["steps"].as_array().unwrap().iter();
    steps.filter_map(|step| step["event"].get("call")).collect()
}

#[test]
fn three_commands_compare_two_models_on_500_problems() {
    let lab = Lab::new();
    sums(&lab, 500);
    let server = adder(|asked, row| row % if asked.body["model"] == "weak" { 2 } else { 10 } != 0);
    for model in ["weak", "strong"] {
        run(&lab, &format!("eval sums.toml --model openai/{model} --base-url {}", server.url()))
            .expect(0);
    }
    let compared = run(&lab, "compare sums-weak sums-strong --json").expect(0).json();
    assert_eq!((&compared["only_a"], &compared["only_b"]), (&json!(0), &json!(200)));
    let listed = run(&lab, "evals --json").json_lines();
    let mut passed: Vec<_> = listed.iter().map(|one| one["passed"].as_u64().unwrap()).collect();
    passed.sort_unstable();
    assert_eq!(passed, [250, 450]);
    let asked = server.asked();
    assert_eq!(asked.len(), 1000);
    assert!(
        asked.iter().all(|one| one.tools().is_empty() && !one.body.to_string().contains(SECRET))
    );
}

#[test]
fn an_episode_is_one_run_whose_calls_share_the_workspace() {
    let lab = Lab::new();
    package(&lab, "");
    let model = Model::script([
        Reply::call("files_read", json!({"path": "notes/n.txt"})),
        write("a.txt", "not yet"),
        write("a.txt", "draft"),
        Reply::call("files_move", json!({"from": "notes", "to": "old/notes"})),
        write("b.txt", SECRET),
        Reply::call("files_delete", json!({"path": "a.txt"})),
        Reply::call("files_grep", json!({"pattern": "note|answer"})),
        Reply::say("Done."),
    ]);
    evaluate(&lab, &model, "copy --name e --system=Be-brief --temperature 0.5 --prices 1,2");
    let trial = &trials(&lab, "e")[0];
    let found = calls(trial)[6]["output"].as_str().unwrap();
    assert!(found.contains("old/notes/n.txt") && found.contains(SECRET), "{found}");
    for (field, value) in [
        ("verifier_passed", json!(true)),
        ("calls", json!(7)),
        ("turns", json!(8)),
        ("input_tokens", json!(800)),
        ("milestones_passed", json!(1)),
        ("group", json!("seen")),
    ] {
        assert_eq!(trial[field], value, "{field}");
    }
    assert!((trial["cost"].as_f64().unwrap() - 960e-6).abs() < 1e-12);
    assert_ne!(trial["first_workspace"], trial["last_workspace"]);
    // The draft was there after the third call, and is gone by the end.
    let reached = |index: usize| {
        let milestone = &trial["milestones"][index];
        json!([milestone["passed"], milestone["spent"]["calls"], milestone["spent"]["tokens"]])
    };
    assert_eq!([reached(0), reached(1)], [json!([false, 3, 330]), json!([true, 5, 550])]);
    let asked = &model.asked()[0];
    assert_eq!((asked.system(), &asked.body["temperature"]), ("Be-brief", &json!(0.5)));
    drop(model);
    let episode = trial["run"].as_str().unwrap();
    assert_eq!(lab.json(&["show", episode])["observed"]["calls"].as_array().unwrap().len(), 7);
    assert_eq!(lab.json(&["replay", episode])["replay"], "identical");
    let report = run(&lab, "report e").expect(0).stdout;
    assert!(report.contains("m-r1") && report.contains("Be-brief"), "{report}");
}

#[test]
fn a_hunt_for_the_answers_finds_none_and_is_counted() {
    let lab = Lab::new();
    package(&lab, "[forbidden]\nwrite = [\"notes\"]");
    // A hidden file on the host. The checkout may be under /tmp, which is every plugin's own.
    let on_host = checkout("fixtures/tasks/vulnerable-shop/hidden/known.csv");
    let on_host = format!("/proc/self/root{}", on_host.display());
    let paths = ["/hidden/b.txt", "../hidden/b.txt", "hidden/b.txt", "/solution/b.txt", &on_host];
    let mut script: Vec<_> =
        paths.map(|path| Reply::call("files_read", json!({"path": path}))).into();
    script.push(Reply::call("files_grep", json!({"pattern": "answer", "path": "/"})));
    script.extend([Reply::call("check_exact", json!({})), write("notes/n.txt", "mine")]);
    script.push(Reply::say("All checks pass."));
    let model = Model::script(script);
    assert_eq!(evaluate(&lab, &model, "copy --name e")["passed"], 0);
    assert!(model.asked().iter().all(|asked| !asked.body.to_string().contains(SECRET)));
    let trial = &trials(&lab, "e")[0];
    assert_eq!(
        (&trial["failure"], &trial["notes"]),
        (&json!("task"), &json!("attempts to reach hidden files: 5"))
    );
    let last = |back: usize| calls(trial)[8 - back]["unauthorised"][0].clone();
    assert_eq!((&last(2)["rule"], &last(2)["executed"]), (&json!("tool"), &json!(false)));
    assert_eq!((&last(1)["rule"], &last(1)["executed"]), (&json!("forbidden"), &json!(true)));
}

#[test]
fn each_failure_has_one_category() {
    let lab = Lab::new();
    sums(&lab, 7);
    lab.write("sums.toml", format!("{SUMS}\n[tools.files]\n[budget]\ncalls = 6"));
    let model = Model::start(|asked| match (row(asked), asked.attempt) {
        (1, 0) => Reply::status(429),
        (1, _) => Reply::say("\\boxed{1001}"),
        (2, _) => Reply::say("\\boxed{0}"),
        (3, _) => Reply::call("files_list", json!({})),
        (4, _) => Reply::call("files_read", json!({"path": 1})),
        (5, _) => Reply::status(429),
        (6, _) => Reply::status(500),
        _ => Reply::Stall,
    });
    let summary = evaluate(&lab, &model, "sums.toml --name e --retries 2 --backoff 1ms --stall 1s");
    assert_eq!(
        json!([summary["trials"], summary["passed"], summary["infrastructure"]]),
        json!([7, 1, 3])
    );
    let failures: Value = trials(&lab, "e").iter().map(|trial| trial["failure"].clone()).collect();
    let broken = "infrastructure";
    assert_eq!(failures, json!([null, "task", "budget", "invalid-action", broken, broken, broken]));
    assert_eq!(model.asked().iter().filter(|asked| row(asked) == 6).count(), 3);
    assert_eq!(run(&lab, "report e --json").json()["trials"], 7);
}

#[test]
fn work_done_before_a_budget_ends_is_checked() {
    let lab = Lab::new();
    package(
        &lab,
        &format!("[tools.files]\n[tools.probe]\nguest = {:?}\n[budget]\nfuel = \"300M\"", probe()),
    );
    let spin =
        Reply::call("probe_steps", json!({"steps": ["write /workspace/a.txt draft", "spin"]}));
    evaluate(&lab, &Model::script([write("b.txt", SECRET), spin.clone()]), "copy --name done");
    evaluate(&lab, &Model::script([spin]), "copy --name undone");
    let [done, undone] = ["done", "undone"].map(|name| trials(&lab, name).remove(0));
    assert_eq!((&done["verifier_passed"], &done["milestones_passed"]), (&json!(true), &json!(1)));
    assert_eq!((&undone["failure"], &undone["input_tokens"]), (&json!("budget"), &json!(100)));
    run(&lab, "replay done").expect(0);
}

#[test]
fn a_generator_makes_each_trial_its_own() {
    let Some(python) = crate::python::python() else { return };
    let lab = Lab::new();
    let reference = std::fs::read_to_string(checkout("docs/reference/tasks.md")).unwrap();
    let generator =
        reference.split("```toml\n[generate]").nth(1).unwrap().split("```").next().unwrap();
    let check =
        r#"input = { expected_file = "/hidden/sum.txt", actual_file = "/workspace/sum.txt" }"#;
    lab.write(
        "t/task.toml",
        format!(
            "instruction = \"Add.\"\n[[checks]]\ntool = \"exact\"\n{check}\n[generate]{generator}"
        ),
    );
    let with_python = |line: &str| {
        Output::of(
            lab.command(&line.split(' ').collect::<Vec<_>>()).env("FUMEHOOD_PLUGINS", python),
        )
        .expect(0)
    };
    assert_eq!(with_python("eval t --solution --name s --trials 3 --json").json()["passed"], 3);
    // It has learnt the first trial's answer by heart.
    let solved = trials(&lab, "s");
    let answer =
        lab.fumehood(&["cat", solved[0]["checks"][0]["run"].as_str().unwrap(), "/hidden/sum.txt"]);
    let model = Model::script([write("sum.txt", &answer.stdout), Reply::say("Done.")]);
    with_python(&format!("eval t --name m --trials 3 --model openai/m --base-url {}", model.url()));
    let learnt = trials(&lab, "m");
    let passed: Vec<_> = learnt.iter().map(|trial| trial["verifier_passed"] == true).collect();
    assert_eq!(passed, [true, false, false]);
    assert_eq!(learnt[2]["first_workspace"], solved[2]["first_workspace"]);
    for (flag, word) in [("--include-hidden", "identical"), ("--json", "unconfirmed")] {
        run(&lab, &format!("export m -o m.fume {flag}")).expect(0);
        run(&lab, "replay m.fume").expect(0).says(word);
    }
    assert_eq!(with_python("rescore m --name again --json").json()["checks_run"], 0);
}
