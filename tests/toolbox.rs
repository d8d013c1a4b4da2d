//! Guests that call other tools.

use fumehood_record::Called;
use fumehood_record::Source;
use serde_json::{Value, json};

use crate::bundles::Forgery;
use crate::common::{Lab, files_in, holds, probe, steps};

/// A step that has the probe's copy in a toolbox carry out steps.
fn call(tool: &str, script: &[&str], mut options: Value) -> String {
    options["input"] = json!({"steps": script});
    format!("call {tool}_steps {options}")
}

fn lab(toolbox: &str) -> Lab {
    let lab = Lab::new();
    lab.write("box/fumehood.toml", toolbox.replace("PROBE", &format!("guest = {:?}", probe())));
    lab
}

const TOOLBOX: &str = "--toolbox=box/fumehood.toml";

#[test]
fn a_child_has_its_own_grants_and_seed_and_replays_with_its_parent() {
    let lab = lab("[tools.reader]\nPROBE\nmount = ['data:/data']\n");
    lab.write("box/data/a.txt", "the child's file")
        .write("mine/b.txt", "the parent's")
        .fixture("guests/cat.wat");
    let child = call("reader", &["read /data/a.txt", "read /mine/b.txt", "random 8"], json!({}));
    let script =
        [&child, &child, "read /data/a.txt", "random 8", r#"call cat {"stdin": "in"}"#, "tools"];
    let options = [TOOLBOX, "--mount=mine:/mine", "--allow-tool=cat.wat"];
    let report = lab.json(&steps(&script, &options));
    let output = &report["output"];
    assert_eq!(output[0]["output"][0], "the child's file");
    assert!(output[0]["output"][1]["error"].is_string() && output[2]["error"].is_string());
    assert!(
        output[0]["output"][2] != output[1]["output"][2] && output[0]["output"][2] != output[3]
    );
    assert_eq!(output[4]["stdout"], "in");
    assert_eq!(
        output[5],
        json!(["cat", "reader_echo", "reader_peek", "reader_prove", "reader_steps"])
    );
    assert_eq!(
        lab.json(&steps(&script, &[&options[..], &["--fuel=7G"]].concat()))["run"],
        report["run"]
    );
    assert_eq!(lab.replay_elsewhere(), "identical");

    assert_eq!(lab.json(&["runs"])["run"], report["run"]);
    assert_eq!(lab.fumehood(&["runs", "--children", "--json"]).json_lines().len(), 4);
    assert_eq!(lab.json(&["forget", output[0]["run"].as_str().unwrap()])["removed"], json!([]));
    lab.fumehood(&["export", "last", "-o", "run.fume"]).expect(0);
    lab.fumehood(&["forget", "last"]).expect(0);
    assert!(!files_in(&lab.store()).iter().any(|(_, bytes)| holds(bytes, "the child's file")));
    for command in
        [&["import", "run.fume"][..], &["gc"], &["verify"], &["replay", "last", "--strict"]]
    {
        lab.fumehood(command).expect(0);
    }
}

#[test]
fn what_is_not_granted_or_does_not_fit_is_refused() {
    let script = [
        "call other_steps",
        r#"call metamath_check {"input": {"database": 1}}"#,
        r#"call metamath_check {"stdin": "x"}"#,
    ];
    let lab = Lab::new();
    let report = lab.json(&steps(&script, &["--allow-tool=metamath"]));
    for (index, why) in
        ["is granted", "is not of type", "takes only an input"].into_iter().enumerate()
    {
        assert!(report["output"][index]["refused"].as_str().unwrap().contains(why), "{report}");
    }
    assert!(report["denied"][0]["hint"].as_str().unwrap().contains("--allow-tool"));
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn a_parent_can_lower_a_childs_limits_and_not_raise_them() {
    let lab = lab(
        "[tools.small]\nPROBE\nmemory = '32MiB'\nfuel = '200M'\n[tools.slow]\nPROBE\ntimeout = 0.1\n",
    );
    let script = [
        call("small", &["allocate 16"], json!({})),
        call("small", &["allocate 16"], json!({"memory": 8 << 20})),
        call("small", &["allocate 64"], json!({"memory": 1u64 << 31})),
        call("small", &["work 100000"], json!({"fuel": 1000})),
        call("small", &["work 100000000"], json!({"fuel": 1u64 << 40})),
        call("slow", &["spin"], json!({})),
    ];
    let report = lab.json(&steps(&script.each_ref().map(String::as_str), &[TOOLBOX]));
    let outcomes: Vec<&Value> =
        report["output"].as_array().unwrap().iter().map(|run| &run["outcome"]).collect();
    assert_eq!(
        outcomes,
        ["ok", "out-of-memory", "out-of-memory", "out-of-fuel", "out-of-fuel", "timeout"]
    );
    assert_eq!(lab.replay_elsewhere(), "identical-until-stop");
}

#[test]
fn fuel_time_calls_and_depth_are_shared() {
    let lab = lab("[budget]\ncalls = 20\n[tools.me]\nPROBE\nallow-tool = ['me']\n");
    let forever = |step: &str| call("me", &[step], json!({})).replacen("call", "call-forever", 1);
    for (step, option, outcome) in [
        ("spin", "--fuel=50M", "out-of-fuel"),
        ("spin", "--timeout=500ms", "timeout"),
        ("now", "--seed=0", "error"),
    ] {
        assert_eq!(lab.json(&steps(&[&forever(step)], &[TOOLBOX, option]))["outcome"], outcome);
        assert!(lab.replay_elsewhere().starts_with("identical"));
    }
    assert_eq!(lab.json(&["show", "last"])["observed"]["calls"].as_array().unwrap().len(), 21);

    let nested = (0..9).fold("now".to_owned(), |inner, _| call("me", &[&inner], json!({})));
    let report = lab.json(&steps(&[&nested], &[TOOLBOX]));
    let deepest = (0..8).fold(&report["output"][0], |run, _| &run["output"][0]);
    assert_eq!(deepest["refused"], "no more calls are allowed");
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn a_childs_start_function_is_paid_for() {
    let lab = Lab::new();
    let count = "(local i32) (loop (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 9000000))))";
    lab.write(
        "my.burn.wat",
        format!("(module (func $f {count}) (start $f) (func (export \"_start\")))"),
    );
    let report = lab.json(&steps(&["call my.burn"], &["--allow-tool=my.burn.wat", "--fuel=10M"]));
    assert_eq!(report["outcome"], "out-of-fuel");
}

#[test]
fn a_family_stops_calling_once_its_children_have_read_the_quota() {
    let lab = lab("[tools.me]\nPROBE\nmount = ['f:/f']\n");
    lab.write("box/f", [0; 60_000]);
    let child = call("me", &["sum /f"], json!({}));
    let report = lab.json(&steps(&[&child, &child, &child], &[TOOLBOX, "--max-read=100000"]));
    assert_eq!(
        (&report["output"][1]["outcome"], &report["denied"][0]["reason"]),
        (&json!("ok"), &json!("tool"))
    );
}

#[test]
fn another_run_cannot_stand_in_for_a_child() {
    let lab = lab("[tools.me]\nPROBE\n");
    let script = ["log one", "log two"].map(|step| call("me", &[step], json!({})));
    lab.fumehood(&steps(&[&script[0], &script[1]], &[TOOLBOX])).expect(0);
    Forgery::replay(&lab, &[], |forgery| forgery.record.observed.calls.reverse())
        .expect(1)
        .says("no answer");

    let forged_child = Forgery::replay(&lab, &[], |forgery| {
        let first = forgery.record.children().next().unwrap();
        let mut child = forgery.record(first).unwrap();
        child.result.stderr = forgery.add("three\n");
        forgery.record.observed.calls[0] = Called::Run(child.id());
        forgery.children.push((child, first));
    });
    assert_eq!(forged_child.expect(1).json()["replay"], "diverged");
}

#[test]
fn a_bad_toolbox_file_is_refused_at_its_line() {
    for (text, error) in [
        ("[tools.metamath]\r\nmemroy = 1\r\n", "fumehood.toml:2:1: unknown field `memroy`"),
        ("\u{feff}[tools.metamath]\nfuel = 'lots'", "fumehood.toml:2:8: fuel: expected a count"),
        ("[tools.metamath]\n\nmount = ['none:/d']", "fumehood.toml:3:10: cannot mount"),
        ("[tools.metamath]\nallow-tool = ['x']", "fumehood.toml:2:15: there is no [tools.x]"),
        ("[tools.metamath]\nallow-http = ['example.org']", "is not an origin"),
        ("[tools.nothing]", "fumehood.toml:1:8: cannot read the guest"),
    ] {
        lab(text).fumehood(&steps(&["now"], &[TOOLBOX])).expect(125).says(error);
    }
}

#[test]
fn the_child_of_a_hidden_run_leaves_only_on_request() {
    let lab = Lab::new();
    lab.fixture("guests/cat.wat");
    let options = ["--allow-tool", "cat.wat", "--label", "hidden=true"];
    lab.fumehood(&steps(&[r#"call cat {"stdin": "the answer"}"#], &options)).expect(0);
    let parent = lab.json(&["show", "last"]);
    let child = parent["observed"]["calls"][0]["run"].as_str().unwrap();
    lab.fumehood(&["export", child, "-o", "c.fume"]).expect(125).says("--include-hidden");
    lab.fumehood(&["export", child, "-o", "c.fume", "--include-hidden"]).expect(0);
}
