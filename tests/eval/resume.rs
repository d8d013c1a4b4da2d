//! Evaluations that are killed, grown, rescored and forgotten.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

use serde_json::json;

use super::{SECRET, SUMS, adder, evaluate, package, row, run, sums, trials, write};
use crate::common::{Lab, files_in, holds};
use crate::model::{Model, Reply};

#[test]
fn killed_halfway_it_resumes_with_no_trial_lost_or_repeated() {
    let lab = Lab::new();
    sums(&lab, 20);
    let ((reached, halfway), served) = (mpsc::channel(), AtomicUsize::new(0));
    let (reached, alive) = (Mutex::new(reached), Arc::new(AtomicBool::new(true)));
    let is_first = Arc::clone(&alive);
    let model = Model::start(move |asked| {
        if is_first.load(SeqCst) && served.fetch_add(1, SeqCst) >= 17 {
            reached.lock().unwrap().send(()).unwrap();
            return Reply::Stall;
        }
        Reply::say(format!("\\boxed{{{}}}", row(asked) + 1000))
    });
    let line =
        format!("eval sums.toml --trials 2 --jobs 3 --model openai/m --base-url {}", model.url());
    let mut command = lab.command(&line.split(' ').collect::<Vec<_>>());
    let mut first = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // Once all three are held up, every answered trial has been stored.
    halfway.iter().take(3).for_each(drop);
    run(&lab, &format!("{line} --resume")).expect(125).says("is being run already");
    run(&lab, "gc --older-than 0s").expect(0);
    first.kill().unwrap();
    first.wait().unwrap();
    alive.store(false, SeqCst);

    let (kept, asked) = (trials(&lab, "sums-m"), model.asked().len());
    assert_eq!(kept.len(), 17);
    assert!(run(&lab, "evals").stdout.contains("17 of 40"));
    run(&lab, &format!("{line} --resume --temperature 1 --name sums-m"))
        .expect(125)
        .says("another sampling");
    run(&lab, &format!("{line} --name sums-m")).expect(125).says("--resume");
    run(&lab, &format!("{line} --resume")).expect(0).says("running 23 trials");
    let all = trials(&lab, "sums-m");
    let keys: BTreeSet<_> =
        all.iter().map(|one| format!("{} {}", one["task_id"], one["trial"])).collect();
    assert_eq!((all.len(), keys.len(), model.asked().len() - asked), (40, 40, 23));
    assert!(kept.iter().all(|trial| all.contains(trial)));
    run(&lab, &format!("{line} --resume")).expect(0).says("running 0 trials");
    run(&lab, "verify").expect(0);
}

#[test]
fn it_can_grow_and_retry_but_not_change() {
    let lab = Lab::new();
    sums(&lab, 4);
    let model = Model::start(|asked| match (row(asked), asked.attempt) {
        (1, 0) => Reply::status(500),
        (row, _) => Reply::say(format!("\\boxed{{{}}}", row + 1000)),
    });
    let counts = |rest: &str| {
        let summary = evaluate(&lab, &model, &format!("sums.toml --name e --retries 0 {rest}"));
        json!([summary["trials"], summary["passed"], summary["infrastructure"]])
    };
    assert_eq!(counts("--limit 2"), json!([2, 1, 1]));
    assert!(run(&lab, "report e").stdout.contains("past --limit 2"));
    assert_eq!(counts("--resume --trials 2"), json!([8, 7, 1]));
    assert_eq!(counts("--retry-infrastructure"), json!([8, 8, 0]));
    assert!(run(&lab, "report e").stdout.contains("replaced an infrastructure failure"));
    lab.write("sums.toml", SUMS.replace("What is", "Work out"));
    let again =
        format!("eval sums.toml --name e --resume --model openai/m --base-url {}", model.url());
    run(&lab, &again).expect(125).says("the instruction of 1 changed");
    run(&lab, "rescore e").expect(125).says("the instruction of 1 changed");
}

#[test]
fn a_changed_check_rescores_stored_trials_and_runs_no_agent() {
    let lab = Lab::new();
    package(&lab, "");
    let model = Model::script([write("b.txt", &SECRET.to_uppercase()), Reply::say("Done.")]);
    assert_eq!(evaluate(&lab, &model, "copy --name e --trials 2")["passed"], 0);
    drop(model);
    let before = trials(&lab, "e");
    assert_eq!(run(&lab, "rescore e --json").expect(0).json()["checks_run"], 0);

    let task = std::fs::read_to_string(lab.path("copy/task.toml")).unwrap();
    lab.write(
        "copy/task.toml",
        task.replace("{ expected_file", "{ ignore_case = true, expected_file"),
    );
    let copied = run(&lab, "rescore e --name lenient --json").expect(0).json();
    assert_eq!(
        json!([copied["checks_run"], copied["passed"], copied["gained"][1]]),
        json!([2, 2, ["copy", 2]])
    );
    assert_eq!(trials(&lab, "e"), before);
    let after = trials(&lab, "lenient");
    assert_eq!(
        (&after[0]["run"], &after[0]["checks"][1]),
        (&before[0]["run"], &before[0]["checks"][1])
    );
    assert_eq!(run(&lab, "compare e lenient --json").json()["only_b"], 2);

    // In place, by a change to a hidden file alone, and back.
    lab.write("copy/task.toml", task).write("copy/hidden/b.txt", SECRET.to_uppercase());
    run(&lab, "rescore e").expect(0);
    assert_eq!(run(&lab, "report e --json").json()["passed"], 2);
    lab.write("copy/hidden/b.txt", SECRET);
    assert!(run(&lab, "rescore e").expect(0).stdout.contains("now fails: copy, trial 1"));
    run(&lab, "forget e").expect(0);
    run(&lab, "replay lenient --strict").expect(0).says("2 passed");
}

#[test]
fn gc_keeps_an_evaluation_until_it_is_forgotten() {
    let lab = Lab::new();
    sums(&lab, 2);
    package(&lab, "");
    evaluate(&lab, &adder(|_, _| true), "sums.toml --name sums");
    run(&lab, "eval copy --agent-command true --name idle").expect(0);
    let episode = trials(&lab, "sums")[0]["run"].as_str().unwrap().to_owned();
    lab.fumehood(&["forget", &episode]).expect(0).says("an evaluation rests on it");
    run(&lab, "gc --max-size 0").expect(0);
    run(&lab, "replay sums --strict").expect(0).says("2 passed");
    run(&lab, "rescore idle --name again").expect(0);
    assert_eq!(run(&lab, "workspace list --json").stdout, "");

    let has_secret = || files_in(&lab.store()).iter().any(|(_, bytes)| holds(bytes, SECRET));
    assert!(has_secret());
    run(&lab, "forget sums idle again").expect(0);
    assert_eq!((run(&lab, "evals --json").stdout + &run(&lab, "runs --json").stdout).as_str(), "");
    assert!(!has_secret());
    run(&lab, "report sums").expect(125).says("no evaluation and no file named sums");
}
