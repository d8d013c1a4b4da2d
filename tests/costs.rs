//! Small inputs that would end the process, or take gigabytes, if they were taken as they come.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::common::{Lab, Output, probe};

/// Runs a script in which no process may have more than 1 GiB of data.
fn capped(lab: &Lab, script: &str) -> Output {
    lab.shell(&format!("ulimit -d 1048576; {script}"))
}

/// 14 MiB of JSON that takes a hundred times as much once it is parsed.
pub(crate) fn tiny_objects() -> String {
    format!("[{}]", vec![r#"{"":0}"#; 2_000_000].join(","))
}

#[test]
fn an_allocator_that_recurses_on_a_deep_stack_overflows_it() {
    let lab = Lab::new();
    lab.fixture("guests/deep-allocator.wat");
    let call = |depth| json!({"guest": "deep-allocator.wat", "input": {"depth": depth}});
    lab.write("calls", format!("{}\n{}\n", call(100_000), call(10)));
    let mut reports = lab.fumehood(&["batch", "calls"]).expect(0).json_lines();
    reports.push(lab.json(&["run", "deep-allocator.wat", "go", "depth=100000"]));
    let outcomes: Vec<_> = reports.iter().map(|report| &report["outcome"]).collect();
    assert_eq!(outcomes, ["stack-overflow"; 3]);
}

#[test]
fn the_compiler_has_a_cap_and_is_not_asked_twice() {
    let lab = Lab::new();
    let branches = "(if (global.get 0) (then))".repeat(8000);
    let stores: String =
        (0..8000).map(|n| format!("(i32.store (i32.const 0) (local.get {n}))")).collect();
    let body = format!("(local {}) {branches} {stores}", "i32 ".repeat(8000));
    let module = |import: &str| {
        format!(
            r#"(module {import} (memory 1) (global (mut i32) (i32.const 0)) (func (export "_start") {body}))"#
        )
    };
    lab.write("bomb.wat", module("")).write("calls", "{\"guest\": \"bomb.wat\"}\n".repeat(5));
    let batch = lab.shell("FUMEHOOD_LOG=debug $FUMEHOOD batch calls").expect(125);
    let errors = batch.json_lines().into_iter().map(|line| line["error"].to_string());
    assert_eq!(errors.filter(|error| error.contains("the compiler's limit of")).count(), 5);
    assert_eq!(batch.stderr.matches("compile{").count(), 1, "{}", batch.stderr);

    lab.write("unlinkable.wat", module(r#"(import "env" "mystery" (global i32))"#));
    lab.fumehood(&["run", "unlinkable.wat"]).expect(125).says("env::mystery");
}

#[test]
fn processes_that_need_the_same_guest_compile_it_once() {
    let lab = Lab::new();
    let start = || {
        let mut command = lab.command(&["run", probe(), "echo"]);
        command.env("FUMEHOOD_CACHE", lab.path("cache")).env("FUMEHOOD_LOG", "debug");
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let ended = [(); 4].map(|()| start()).map(|run| Output::from(run.wait_with_output().unwrap()));
    let compiled = ended.map(|run| run.expect(0).stderr.matches("compile{").count());
    assert_eq!(compiled.iter().sum::<usize>(), 1);
    assert_eq!(fs::read_dir(lab.path("cache/code")).unwrap().count(), 1);
}

#[test]
fn no_call_is_lost_to_a_full_pool() {
    let lab = Lab::new();
    let work = "(local i32) (loop (br_if 0 (i32.ne (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 9000000))))";
    let memories = "(memory 1)".repeat(16);
    lab.write("many.wat", format!(r#"(module {memories} (func (export "_start") {work}))"#));
    // This one needs more memories than a whole pool has.
    let instances = "(core instance (instantiate $m))".repeat(20);
    lab.write(
        "more.wat",
        format!(
            r#"(component (core module $m {memories} (func (export "f"))) {instances} (func (export "f") (canon lift (core func 0 "f"))))"#
        ),
    );
    lab.write("calls", "{\"guest\": \"many.wat\"}\n".repeat(64) + "{\"guest\": \"more.wat\"}\n");
    let reports = lab.fumehood(&["batch", "calls", "--jobs", "32"]).expect(0).json_lines();
    assert_eq!(reports.iter().filter(|report| report["outcome"] == "ok").count(), 65);
}

#[test]
fn an_input_of_too_many_parts_is_refused() {
    let lab = Lab::new();
    let input = format!(r#"{{"actual": {}}}"#, tiny_objects());
    lab.write("input.json", &input);
    capped(&lab, "$FUMEHOOD run check exact --input @input.json").expect(125).says("4,000,000");

    let args = vec![r#""""#; 20_000_000].join(",");
    lab.write("calls", format!("{{\"guest\": \"check\", \"args\": [{args}]}}\n"));
    let report = capped(&lab, "$FUMEHOOD batch calls").expect(125).json();
    assert!(report["error"].as_str().unwrap().contains("4,000,000"), "{report}");
}

#[test]
fn a_file_with_no_end_is_refused() {
    let lab = Lab::new();
    for command in [
        "batch /dev/zero",
        "run check exact --input @/dev/zero",
        "run check exact --toolbox /dev/zero",
        "run /dev/zero",
        "replay /dev/zero",
        "verify a.fume --key /dev/zero",
    ] {
        capped(&lab, &format!("$FUMEHOOD {command}")).expect(125).says("error: ");
    }
}

#[test]
fn a_toolbox_has_a_limit_on_its_tables() {
    let lab = Lab::new();
    let tables =
        |count| (0..count).map(|n| format!("[tools.t{n}]\nguest = 'jq'\n")).collect::<String>();
    let run = "$FUMEHOOD run check exact expected=a actual=a --toolbox tools.toml";
    lab.write("tools.toml", tables(25_000));
    capped(&lab, run).expect(125).says("limit of 1000");
    lab.write("tools.toml", tables(1000));
    capped(&lab, run).expect(0);
}

#[test]
fn a_bundle_whose_texts_would_fill_memory_is_refused() {
    let lab = Lab::new();
    lab.fixture("guests/guards/flood.wat");
    lab.shell(
        "$FUMEHOOD run flood.wat --max-output 140MiB >/dev/null; $FUMEHOOD export last -o a.fume",
    )
    .expect(0);
    capped(&lab, "$FUMEHOOD show a.fume").expect(125).says("--max-bundle");
    lab.fumehood(&["verify", "a.fume", "--max-bundle", "3GiB"]).expect(0);
}
