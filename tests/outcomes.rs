//! Every way in which a run can end is recorded with its output so far, and replays.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::common::{Lab, Output, steps};

#[track_caller]
fn assert_ends(
    step: &str,
    options: &[&str],
    (outcome, status): (&str, i32),
    error: &str,
    replay: &str,
) {
    let lab = Lab::new();
    let run = lab.fumehood(&steps(&["log so far", step], &[options, &["--json"]].concat()));
    let report = run.expect(status).json();
    assert_eq!((&report["outcome"], &report["exit_code"]), (&outcome.into(), &status.into()));
    assert!(report["stderr"].as_str().unwrap().starts_with("so far\n"));
    assert!(report["error"].as_str().unwrap_or_default().contains(error), "{}", report["error"]);
    assert_eq!(lab.replay_elsewhere(), replay);
    let strict = lab.fumehood(&["replay", "last", "--strict"]);
    strict.expect((replay != "identical").into());
}

#[test]
fn ok() {
    assert_ends("now", &[], ("ok", 0), "", "identical");
}

#[test]
fn error() {
    assert_ends("fail no luck", &[], ("error", 2), "no luck", "identical");
}

#[test]
fn panic() {
    assert_ends("panic the message", &[], ("trap", 134), "the message", "identical");
    let run = Lab::new().fumehood(&steps(&["panic the message"], &[]));
    run.says("panicked at fixtures/guests/probe/src/lib.rs:").says("the message");
}

#[test]
fn out_of_fuel() {
    for step in ["spin", "tick"] {
        assert_ends(
            step,
            &["--fuel", "5M"],
            ("out-of-fuel", 124),
            "5M; raise it with --fuel",
            "identical",
        );
    }
}

#[test]
fn out_of_memory() {
    let hint = "16MiB; raise it with --memory";
    assert_ends("allocate 32", &["--memory", "16MiB"], ("out-of-memory", 124), hint, "identical");
    assert_ends("try-allocate 32", &["--memory", "16MiB"], ("ok", 0), "", "identical");
}

#[test]
fn quota() {
    assert_ends("flood", &["--max-output", "10000"], ("quota", 124), "--max-output", "identical");
    assert_ends(
        "random 5000",
        &["--max-output", "10000"],
        ("quota", 124),
        "--max-output",
        "identical",
    );
    let report = Lab::new().json(&steps(&["flood"], &["--max-output", "10000"]));
    assert_eq!(report["stderr"].as_str().unwrap().len(), 10_000);
}

#[test]
fn timeout() {
    for step in ["spin", "tick"] {
        assert_ends(
            step,
            &["--timeout", "500ms"],
            ("timeout", 124),
            "--timeout",
            "identical-until-stop",
        );
    }
}

#[test]
fn stack_overflow() {
    let (deep, hint) = ("recurse 100000", "256KiB; raise it with --stack");
    assert_ends(deep, &["--stack", "256KiB"], ("stack-overflow", 124), hint, "identical");
    assert_ends(deep, &[], ("ok", 0), "", "identical");
}

/// Starts a run, and waits until its guest has logged a line.
fn started(command: &mut Command) -> (Child, impl BufRead + use<>) {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    stderr.read_line(&mut String::new()).unwrap();
    (child, stderr)
}

#[test]
fn cancelled() {
    for signal in ["INT", "TERM"] {
        let lab = Lab::new();
        let (child, _stderr) = started(&mut lab.command(&steps(&["log so far", "spin"], &[])));
        lab.shell(&format!("kill -{signal} {}", child.id())).expect(0);
        Output::from(child.wait_with_output().unwrap()).expect(130);
        let shown = lab.json(&["show", "last"]);
        assert_eq!(
            (&shown["outcome"], &shown["stderr"]),
            (&"cancelled".into(), &"so far\n".into())
        );
        assert_eq!(lab.replay_elsewhere(), "identical-until-stop");
    }
}

#[test]
fn the_smallest_budgets_replay() {
    for (option, outcome, replay) in [
        ("--fuel=0", "out-of-fuel", "identical"),
        ("--fuel=1", "out-of-fuel", "identical"),
        ("--memory=0", "out-of-memory", "identical"),
        ("--max-output=0", "quota", "identical"),
        ("--timeout=0", "timeout", "identical-until-stop"),
    ] {
        let lab = Lab::new();
        assert_eq!(lab.json(&steps(&["log hello"], &[option]))["outcome"], outcome, "{option}");
        assert_eq!(lab.replay_elsewhere(), replay, "{option}");
    }
}

#[test]
fn the_fuel_that_a_run_reports_is_exactly_enough() {
    let lab = Lab::new();
    let run = |fuel: u64| {
        lab.json(&steps(
            &["log a", "work 300000", "log b"],
            &["--replay", &format!("--fuel={fuel}")],
        ))
    };
    let ample = run(u64::MAX);
    let needed = ample["fuel"].as_u64().unwrap();
    assert_eq!(run(needed)["run"], ample["run"]);
    for fuel in (1..8).map(|eighth| needed * eighth / 8).chain([needed - 1, needed - 1000]) {
        let report = run(fuel);
        assert_eq!(
            (&report["outcome"], &report["replay"]),
            (&"out-of-fuel".into(), &"identical".into())
        );
    }
}

#[test]
fn the_memory_limit_is_one_sum() {
    let lab = Lab::new();
    lab.write(
        "three.wat",
        "(module (memory 16) (memory 16) (table 131072 funcref) (func (export \"_start\")))",
    );
    assert_eq!(lab.json(&["run", "three.wat", "--memory", "3MiB"])["peak_memory"], 3 << 20);
    assert_eq!(lab.json(&["run", "three.wat", "--memory", "3071KiB"])["outcome"], "out-of-memory");
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn a_file_past_the_read_quota_is_not_copied() {
    let lab = Lab::new();
    std::fs::File::create(lab.path("huge")).unwrap().set_len(1 << 40).unwrap();
    let report = lab.json(&steps(&["sum /huge"], &["--mount", "huge:/huge"]));
    assert!(report["error"].as_str().unwrap().contains("4GiB; raise it with --max-read"));
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn a_deadline_in_the_middle_of_a_capture_replays() {
    let lab = Lab::new();
    std::fs::File::create(lab.path("huge")).unwrap().set_len(1 << 40).unwrap();
    let options = ["--mount", "huge:/huge", "--max-read", "2TiB", "--timeout", "100ms"];
    assert_eq!(lab.json(&steps(&["sum /huge"], &options))["outcome"], "timeout");
    assert_eq!(lab.replay_elsewhere(), "identical-until-stop");
}

#[test]
fn a_file_rewritten_during_a_run_is_fixed_at_first_touch() {
    let lab = Lab::new();
    lab.write("data/f", "first");
    let done = AtomicBool::new(false);
    let script = ["stat /data/f", "sum /data/f", "work 2000000", "sum /data/f", "list /data"];
    let reports: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            for round in (0..=255u8).cycle().take_while(|_| !done.load(Ordering::Relaxed)) {
                lab.write("data/f", vec![round; 2000 * usize::from(round)]);
            }
        });
        let options = ["--mount", "data:/data", "--replay", "--json"];
        let reports = (0..8).map(|_| lab.fumehood(&steps(&script, &options))).collect();
        done.store(true, Ordering::Relaxed);
        reports
    });
    for report in reports.iter().map(Output::json) {
        assert_eq!(report["replay"], "identical");
        assert!(report["output"][1].is_array());
        assert_eq!(report["output"][1], report["output"][3]);
    }
}
