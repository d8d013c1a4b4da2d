//! How a process ends, and which endings its starter survives.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{assert_error, ending, grant, guest, replayed, report_of, results, run};
use crate::common::{Lab, Output, probe, steps};

#[test]
fn a_starter_survives_each_failure_of_a_process() {
    let cases = [
        ("exit7", json!({}), "error 7"),
        ("trap", json!({}), "trap (unreachable) 134"),
        ("spin", json!({"fuel": 100_000}), "out-of-fuel 124"),
        ("yes", json!({"fuel": 100_000}), "out-of-fuel 124"),
        ("grow", json!({"memory": 4 << 20}), "out-of-memory (unreachable) 124"),
        ("cat", json!({"memory": 0}), "out-of-memory 124"),
        ("recurse", json!({"stack": 10_000}), "stack-overflow 124"),
        ("uncaught", json!({}), "trap (exception) 134"),
        ("hoard", json!({"memory": 1 << 20}), "out-of-memory 124"),
        ("missing", json!({"args": ["call"]}), "trap (missing-import) 134"),
        ("caught", json!({}), "error 42"),
    ];
    let script = cases.each_ref().map(|(program, options, _)| run(program, options.clone()));
    let grants = cases.each_ref().map(|(program, ..)| grant(program));
    let gave = results(
        &Lab::new(),
        &script.each_ref().map(String::as_str),
        &grants.each_ref().map(String::as_str),
    );
    for (index, (program, _, expected)) in cases.iter().enumerate() {
        assert_eq!(ending(&gave[index]), *expected, "{program}");
    }
    assert_eq!(gave[1]["stdout"], "about to trap\n");
    assert_eq!(gave[2]["fuel"], 100_000);
    assert_eq!(gave[4]["peak_memory"], (3 << 20) + (64 << 10));
}

#[test]
fn the_fuel_that_a_process_reports_is_exactly_enough() {
    let lab = Lab::new();
    let with = |fuel: u64| {
        let step = run("cat", json!({"input": "text", "fuel": fuel}));
        results(&lab, &[&step], &[&grant("cat")])[0].clone()
    };
    let needed = with(u64::MAX)["fuel"].as_u64().unwrap();
    assert_eq!(ending(&with(needed)), "ok 0");
    assert_eq!(ending(&with(needed - 1)), "out-of-fuel 124");
}

#[test]
fn limits_hold_for_all_that_a_process_starts() {
    let through = |request: Value, mut options: Value| {
        options["args"] = json!([request.to_string()]);
        run("start", options)
    };
    let spins = through(json!({"program": "spin", "fuel": 1u64 << 60}), json!({"fuel": 2_000_000}));
    let grows = through(json!({"program": "grow", "memory": 1 << 30}), json!({"memory": 4 << 20}));
    let grants = [&*grant("start"), &grant("spin"), &grant("grow")];
    let gave = results(&Lab::new(), &[&spins, &grows], &grants);
    assert_eq!(ending(&gave[0]), "out-of-fuel 124");
    assert_eq!(gave[0]["fuel"], 2_000_000);
    assert_eq!(ending(&gave[1]), "error 124");
    assert!((3 << 20..=4 << 20).contains(&gave[1]["peak_memory"].as_u64().unwrap()));
}

#[test]
fn a_process_gives_its_memory_back() {
    let step = run("grow", json!({}));
    let gave = results(&Lab::new(), &[&step, "allocate 8"], &[&grant("grow"), "--memory=16MiB"]);
    assert_eq!(gave[0]["outcome"], "out-of-memory");
    assert_eq!(gave[1], 8 << 20);
}

#[test]
fn a_kill_ends_only_what_is_still_running() {
    let script = ["kill cat", "kill yes", "kill exit7"];
    let gave = results(&Lab::new(), &script, &[&grant("cat"), &grant("yes"), &grant("exit7")]);
    let endings = [0, 1, 2].map(|index| format!("{} {}", gave[index][0], ending(&gave[index][1])));
    assert_eq!(endings, ["false cancelled 137", "false cancelled 137", "true error 7"]);
    assert_eq!(gave[1][1]["stdout"], "y\n".repeat(32 << 10));
}

#[test]
fn processes_share_the_clock_and_end_with_the_run() {
    let with = |sleep| report_of(&Lab::new(), &["leave sleep", sleep], &[&grant("sleep")]);
    assert_eq!(with("sleep 3599")["stdout"], "");
    assert_eq!(with("sleep 3601")["stdout"], "woke\n");
}

#[test]
fn a_fork_bomb_meets_the_quota() {
    let report = replayed(&Lab::new(), &["run", &guest("bomb"), &grant("bomb")]);
    assert_eq!(ending(&report), "quota (processes) 124");
    assert_error(&report, "64 processes");
}

#[test]
fn a_limit_of_the_run_ends_it_from_within_a_process() {
    let lab = Lab::new();
    let spun = report_of(&lab, &["run spin", "log after"], &[&grant("spin"), "--fuel=5M"]);
    assert_eq!(ending(&spun), "out-of-fuel 124");
    assert_eq!(json!([spun["fuel"], spun["stderr"]]), json!([5_000_000, ""]));

    let inherits = run("yes", json!({"inherit": true}));
    let flooded = report_of(&lab, &[&inherits], &[&grant("yes"), "--max-output=1000"]);
    assert_eq!(ending(&flooded), "quota (output) 124");
}

#[test]
fn no_process_has_more_stack_than_the_run() {
    let script = [&*run("recurse", json!({"stack": 1 << 20})), "leave cat", "recurse 100000"];
    let options = [&*grant("recurse"), &grant("cat"), "--stack=64KiB"];
    let gave = results(&Lab::new(), &script[..1], &options);
    assert_eq!(ending(&gave[0]), "stack-overflow 124");
    assert!(gave[0]["fuel"].as_u64().unwrap() < 20_000, "{gave}");
    assert_eq!(ending(&report_of(&Lab::new(), &script, &options)), "stack-overflow 124");
}

#[test]
fn fuel_and_stack_run_out_alike_with_child_runs() {
    let lab = Lab::new();
    let call = |step: &str| format!("call probe_steps {}", json!({"input": {"steps": [step]}}));
    let options = ["--allow-tool", probe(), "--fuel=20M", "--stack=256KiB"];
    let deep = call("recurse 100000");
    assert_eq!(results(&lab, &[&deep], &options)[0]["outcome"], "stack-overflow");
    for (script, outcome) in [
        ([&*deep, "recurse 100000"], "stack-overflow"),
        ([&deep, "spin"], "out-of-fuel"),
        (["now", &call("spin")], "out-of-fuel"),
    ] {
        assert_eq!(report_of(&lab, &script, &options)["outcome"], outcome, "{script:?}");
    }
}

#[test]
fn a_deadline_stops_a_process_in_a_tight_loop() {
    let lab = Lab::new();
    let step = run("busy", json!({"inherit": true}));
    let options = [&*grant("busy"), "--timeout=500ms", "--fuel=1000000G"];
    assert_eq!(lab.json(&steps(&[&step], &options))["outcome"], "timeout");
    assert_eq!(lab.replay_elsewhere(), "identical-until-stop");
}

#[test]
fn an_interrupt_stops_a_process_in_a_tight_loop() {
    let lab = Lab::new();
    let step = run("busy", json!({"inherit": true}));
    let mut command = lab.command(&steps(&[&step], &[&grant("busy"), "--fuel=1000000G"]));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_eq!(stderr.next().unwrap().unwrap(), "busy");
    lab.shell(&format!("kill -INT {}", child.id())).expect(0);
    Output::from(child.wait_with_output().unwrap()).expect(130);
    assert_eq!(lab.json(&["show", "last"])["outcome"], "cancelled");
    assert_eq!(lab.replay_elsewhere(), "identical-until-stop");
}

#[test]
fn exceptions_are_caught_or_trap_and_count_as_memory() {
    let of = |name| replayed(&Lab::new(), &["run", &guest(name), "--memory=4MiB"]);
    assert_eq!(ending(&of("caught")), "error 42");
    assert_eq!(ending(&of("uncaught")), "trap (exception) 134");
    assert_eq!(ending(&of("hoard")), "out-of-memory 124");
}

#[test]
fn an_import_that_no_host_provides_traps_by_name_when_it_is_called() {
    let lab = Lab::new();
    let module = guest("missing");
    assert_eq!(ending(&replayed(&lab, &["run", &module])), "ok 0");
    let called = replayed(&lab, &["run", &module, "--", "call"]);
    assert_eq!(ending(&called), "trap (missing-import) 134");
    assert_error(&called, "env::dlopen");

    let component = guest("missing-component");
    assert_eq!(replayed(&lab, &["run", &component, "ignores"])["output"], 5);
    let called = replayed(&lab, &["run", &component, "calls"]);
    assert_eq!(ending(&called), "trap (missing-import) 134");
    assert_error(&called, "example:gpu/device@1.0.0#allocate");
}
