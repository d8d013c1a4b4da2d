//! What can be started, and what it is started with.

use serde_json::json;

use super::{assert_error, c_guest, ending, grant, guest, replayed, report_of, results, run};
use crate::common::{Lab, probe};

/// A module of 36 bytes whose `_start` does nothing.
const EMPTY: &str = "0061736d0100000001040160000003020100070a01065f737461727400000a040102000b";

#[test]
fn a_module_that_the_run_wrote_starts_and_is_paid_for_once() {
    let lab = Lab::new();
    let write = format!("write-hex /tmp/a.wasm {EMPTY}");
    let script = [&*write, "run /tmp/a.wasm", "run ./a.wasm"];
    let fuel_for = |count: usize| {
        let report = report_of(&lab, &script[..count], &["--env=PWD=/tmp"]);
        assert_eq!(ending(&report["output"][count - 1]), "ok 0");
        report["fuel"].as_u64().unwrap()
    };
    // The first time is from the compiler, and the second from the cache.
    let once = fuel_for(2);
    assert_eq!(fuel_for(2), once);
    assert!((201_000_000..203_000_000).contains(&once), "{once}");
    assert!((1_000_000..2_000_000).contains(&(fuel_for(3) - once)));
}

#[test]
fn a_starter_that_cannot_pay_to_compile_a_file_runs_out_of_fuel() {
    let lab = Lab::new();
    lab.write("a.wasm", b"\0asm\x01\0\0\0");
    let options = [&*grant("start"), "--mount=a.wasm:/a.wasm", "--fuel=50M"];
    assert_eq!(report_of(&lab, &["run /a.wasm"], &options)["outcome"], "out-of-fuel");

    let step = run("start", json!({"args": [r#"{"program":"/a.wasm"}"#], "fuel": 5_000_000}));
    let gave = results(&lab, &[&step, "sum /a.wasm"], &options);
    assert_eq!(ending(&gave[0]), "out-of-fuel 124");
    assert_eq!(gave[1][0], 8);
}

#[test]
fn only_a_command_is_a_program() {
    let cut = format!("write-hex /tmp/cut {}", &EMPTY[..60]);
    let files = ["write /tmp/text (module)", &cut, "write-hex /tmp/bare 0061736d01000000"];
    let starts = ["run /tmp/text", "run /tmp/cut", "run /tmp/cut", "run /tmp/bare", "run /tmp"];
    let gave = results(&Lab::new(), &[&files[..], &starts].concat(), &[]);
    for refusal in &gave.as_array().unwrap()[files.len()..] {
        assert_error(refusal, "not a WASI command");
    }
}

#[test]
fn a_start_that_fails_says_why() {
    let cases = [
        ("run ungranted".to_owned(), "ungranted: it is no granted command"),
        ("run probe".to_owned(), "probe: it is no granted command"),
        (run("cat", json!({"tool_input": {}})), "malformed"),
        ("run /tmp/absent".to_owned(), "/tmp/absent: it is no granted command and no file"),
        (run("cat", json!({"current_dir": "/tmp/absent"})), "missing"),
        (run("cat", json!({"readable": ["/tmp/absent"]})), "missing"),
        (run("cat", json!({"args": ["a\0b"]})), "malformed"),
        (run("cat", json!({"stack": 1u64 << 40})), "no room for its stack"),
        (run("cat", json!({"stdin": "/tmp"})), "cat: its stdin: it is not a file"),
    ];
    let script = cases.each_ref().map(|(step, _)| step.as_str());
    let gave = results(&Lab::new(), &script, &[&grant("cat"), "--allow-tool", probe()]);
    for (index, (_, text)) in cases.iter().enumerate() {
        assert_error(&gave[index], text);
    }
}

#[test]
fn a_module_is_told_why_by_an_error_number() {
    for (request, number) in
        [("[]", 28), (r#"{"program":"cat","typo":1}"#, 28), (r#"{"program":"cat"}"#, 44)]
    {
        let report = replayed(&Lab::new(), &["run", &guest("start"), "--", request]);
        assert_eq!(report["exit_code"], number, "{request}");
    }
}

#[test]
fn a_confined_process_starts_nothing() {
    let starts = |confined: bool| {
        let mut options = json!({"args": [r#"{"program":"exit7"}"#]});
        options[if confined { "confined" } else { "no_files" }] = true.into();
        run("start", options)
    };
    let grants = [&*grant("start"), &grant("exit7")];
    let gave = results(&Lab::new(), &[&starts(false), &starts(true)], &grants);
    assert_eq!([ending(&gave[0]), ending(&gave[1])], ["error 7", "error 63"]);
}

#[test]
fn a_process_gets_its_name_arguments_variables_and_folder() {
    let Some(files) = c_guest("files") else { return };
    let asks = ["name", "variables", "write /dev/null two words"];
    let usual = run("c-files", json!({"args": asks}));
    let added = run("c-files", json!({"args": asks, "arg0": "é", "env": ["B=x=y"]}));
    let moved = run("c-files", json!({"args": asks, "clear": true, "current_dir": "../out/."}));
    let options = ["--allow-tool", &files, "--env=A=1", "--env=PWD=/tmp"];
    let gave = results(&Lab::new(), &[&usual, &added, &moved], &options);
    assert_eq!(gave[0]["stdout"], "c-files\n[A=1][PWD=/tmp]\n\n");
    assert_eq!(gave[1]["stdout"], "é\n[A=1][B=x=y][PWD=/tmp]\n\n");
    assert_eq!(gave[2]["stdout"], "c-files\n[PWD=/out]\n\n");
}
