//! What the commands say of an evaluation that did not go as its user meant.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use super::{SUMS, adder, evaluate, package, row, run, sums, trials, write};
use crate::common::{Lab, Output};
use crate::model::{Model, Reply};

#[test]
fn a_spreadsheets_dataset_is_scored_as_it_is_meant() {
    let lab = Lab::new();
    let rows = "id;a;b;answer;worked\nx;0,5;1;1,5;w\n";
    lab.write("sums.toml", SUMS.replace(".jsonl", ".csv")).write("sums.csv", rows);
    let model = Model::script([Reply::say("\\boxed{1.5}")]);
    assert_eq!(evaluate(&lab, &model, "sums.toml")["passed"], 1);
    assert_eq!(model.asked()[0].prompt(), "What is 0.5 + 1?");
    for (more, why) in [
        ("Total;0,5;1;1,5;\n", "sums.csv:3: this looks like a row of totals"),
        ("y;1;1;1.500;w\n", "sums.csv:3: answer is 1.500, which is ambiguous"),
    ] {
        lab.write("sums.csv", format!("{rows}{more}"));
        run(&lab, "eval sums.toml --solution").expect(125).says(why);
    }
}

#[test]
fn a_receiver_learns_which_budget_differed() {
    let lab = Lab::new();
    sums(&lab, 1);
    run(&lab, "eval sums.toml --solution --name e --budget turns=3").expect(0);
    let replayed = run(&lab, "replay e --tasks sums.toml").expect(1);
    let said =
        replayed.says("it ran with turns=3, and yours has turns=100; `eval --budget`").stderr;
    let last = "not as expected: e: 1 trial replayed, but with 1 difference from your tasks";
    assert_eq!(said.lines().last(), Some(last));
    // The budget hides no other difference.
    lab.write("sums.toml", format!("{SUMS}[tools.files]"));
    run(&lab, "replay e --tasks sums.toml").expect(1).says("in its tools").says("2 differences");
}

#[test]
fn a_refused_key_stops_the_evaluation_until_it_is_resumed() {
    let lab = Lab::new();
    sums(&lab, 4);
    let allowed = Arc::new(AtomicUsize::new(1));
    let left = Arc::clone(&allowed);
    let model = Model::start(move |asked| match left.load(SeqCst) {
        0 => Reply::status(401),
        _ if row(asked) == 4 => Reply::status(403),
        _ => {
            left.fetch_sub(1, SeqCst);
            Reply::say(format!("\\boxed{{{}}}", row(asked) + 1000))
        }
    });
    let line = format!("eval sums.toml --jobs 1 --model openai/m --base-url {}", model.url());
    let stopped =
        run(&lab, &line).expect(125).says("401: it wants a key, and OPENAI_API_KEY is not set");
    assert!(!stopped.says("--api-key-env").says("after 1 of 4 trials").stderr.contains("--secret"));
    assert_eq!(model.asked().len(), 2);

    let line = format!("{line} --resume --api-key-env MINE");
    let resume =
        || Output::of(lab.command(&Vec::from_iter(line.split(' '))).env("MINE", "k-7f3a91"));
    resume().expect(125).says("it refuses the key in MINE");
    allowed.store(9, SeqCst);
    let resumed = resume().expect(0).says("running 3 trials").says("--api-key-env");
    assert_eq!(resumed.stdout, "sums-m: 3 of 4 trials passed, with 1 infrastructure failure\n");
    assert!(!resumed.stderr.contains("--secret"), "{}", resumed.stderr);
}

#[test]
fn the_command_that_reproduces_it_resolves_or_says_that_it_does_not() {
    let (lab, other) = (Lab::new(), Lab::new());
    for (name, owner, command) in [
        ("in", &lab, "fumehood eval ./sums.toml --solution --name in"),
        (
            "out",
            &other,
            "fumehood eval sums.toml --solution --name out  # give your own path to sums.toml",
        ),
    ] {
        sums(owner, 1);
        let path = owner.path("sums.toml").canonicalize().unwrap();
        lab.fumehood(&["eval", path.to_str().unwrap(), "--solution", "--name", name]).expect(0);
        assert_eq!(lab.json(&["report", name])["commands"][0], command);
    }
}

#[test]
fn an_export_names_hidden_answers_and_an_import_its_new_name() {
    let (lab, other) = (Lab::new(), Lab::new());
    sums(&lab, 3);
    let part = run(&lab, "eval sums.toml --solution --name s --shard 1/2").expect(0).stdout;
    assert_eq!(part, "s: 2 of 2 trials passed; it has 2 of the 3 planned, as shard 1/2\n");
    let hidden = "the hidden answers, files and checks of 3 tasks";
    let listed = run(&lab, "export s --include-hidden --dry-run").expect(0).stdout;
    assert!(listed.contains(hidden) && listed.contains("solutions of 3 tasks"), "{listed}");
    let listed = run(&lab, "export last --include-hidden --dry-run").expect(0).stdout;
    assert!(listed.contains("any hidden answers and files in 1 run"), "{listed}");

    evaluate(&lab, &adder(|_, _| true), "sums.toml --name large");
    let sent = lab.json(&["export", "large", "-o", other.path("e.fume").to_str().unwrap()]);
    assert_eq!(json!([sent["tasks"], sent["hidden"], sent["withheld"]]), json!([3, 0, 3]));
    let imported = run(&other, "import e.fume").expect(0).stdout;
    let name = imported.trim().strip_prefix("imported the evaluation ").unwrap();
    for command in [
        "rescore large",
        "report large",
        "merge large --name x",
        "show large",
        "replay large",
        "export large --dry-run",
    ] {
        run(&other, command).expect(125).says(&format!("it was imported as {name}"));
    }
}

#[test]
fn a_model_that_never_calls_its_tools_is_warned_of() {
    let lab = Lab::new();
    package(&lab, "");
    sums(&lab, 1);
    let idle = Model::script([Reply::say("Done.")]);
    let busy = Model::script([write("a.txt", "draft"), Reply::say("Done.")]);
    for (name, tasks, model, warned) in [
        ("idle", "copy", &idle, true),
        ("busy", "copy", &busy, false),
        ("bare", "sums.toml", &idle, false),
    ] {
        let line =
            format!("eval {tasks} --name {name} --model openai/m --base-url {}", model.url());
        assert_eq!(run(&lab, &line).expect(0).stderr.contains("called none"), warned, "{name}");
        let warnings = lab.json(&["report", name])["warnings"].to_string();
        assert_eq!(warnings.contains("called none"), warned, "{name}");
    }
}

#[test]
fn a_failure_is_put_in_words() {
    let lab = Lab::new();
    sums(&lab, 1);
    for (name, command, notes) in [
        ("silent", "false", "the command exited with status 1, and wrote nothing to stderr"),
        ("loud", "echo no >&2; exit 3", "the command exited with status 3: no"),
    ] {
        lab.fumehood(&["eval", "sums.toml", "--name", name, "--agent-command", command]).expect(0);
        assert_eq!(trials(&lab, name)[0]["notes"], notes);
    }
    let header = "task_id,verifier_passed,failure\n";
    lab.write("a.csv", format!("{header}x,true,\ny,true,\n"));
    lab.write("b.csv", format!("{header}x,false,task\ny,false,budget\n"));
    let text = run(&lab, "compare a.csv b.csv").expect(0).stdout;
    assert!(text.contains("pass  fail\n") && text.contains("pass  fail: budget\n"), "{text}");
}
