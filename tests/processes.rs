//! Programs that start programs, and the rest of what profile 2 gives them. Every run is replayed.

mod endings;
mod files;
mod pipes;
mod plugins;
mod programs;
mod views;

use serde_json::{Value, json};

use crate::common::{Lab, checkout, optional, steps};

/// The path of a guest in fixtures/guests/processes, or of one that other tests use too.
fn guest(name: &str) -> String {
    let paths = ["processes", "guards", "."]
        .map(|folder| checkout(&format!("fixtures/guests/{folder}/{name}.wat")));
    paths.iter().find(|path| path.exists()).unwrap().display().to_string()
}

/// The option that grants a guest.
fn grant(name: &str) -> String {
    format!("--allow-tool={}", guest(name))
}

/// The path of a C program that `scripts/guests` has built.
fn c_guest(name: &str) -> Option<String> {
    let path = optional(checkout(&format!(".tools/guests/c-{name}.wasm")))?;
    Some(path.display().to_string())
}

/// The probe's step that runs a program.
fn run(program: &str, options: Value) -> String {
    format!("run {program} {options}")
}

/// The report of a command line. The run must replay elsewhere with the same fuel.
#[track_caller]
fn replayed(lab: &Lab, args: &[impl AsRef<std::ffi::OsStr>]) -> Value {
    let report = lab.json(args);
    let other = Lab::new();
    let bundle = other.path("run.fume");
    let id = report["run"].as_str().unwrap_or_else(|| panic!("{report}"));
    lab.fumehood(&["export", id, "-o", bundle.to_str().unwrap()]).expect(0);
    let replay = other.fumehood(&["replay", "run.fume"]).expect(0).json();
    assert_eq!(json!([replay["replay"], replay["fuel_check"]]), json!(["identical", "compared"]));
    report
}

/// The report of the probe's run of some steps.
#[track_caller]
fn report_of(lab: &Lab, script: &[&str], options: &[&str]) -> Value {
    replayed(lab, &steps(script, options))
}

/// What each step gave, in a run that ended well.
#[track_caller]
fn results(lab: &Lab, script: &[&str], options: &[&str]) -> Value {
    let report = report_of(lab, script, options);
    assert_eq!(report["outcome"], "ok", "{report}");
    report["output"].clone()
}

/// How a run or a process ended, in a few words: its outcome, any cause and its exit code.
fn ending(of: &Value) -> String {
    let outcome = of["outcome"].as_str().unwrap_or_else(|| panic!("{of}"));
    let cause = of["cause"].as_str().map(|cause| format!(" ({cause})")).unwrap_or_default();
    format!("{outcome}{cause} {}", of["exit_code"])
}

/// Asserts that the `error` of a report or of a step has some text.
#[track_caller]
fn assert_error(of: &Value, text: &str) {
    assert!(of["error"].as_str().is_some_and(|error| error.contains(text)), "{of}");
}
