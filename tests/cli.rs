//! What the command says, and how it behaves in a terminal.

use crate::common::{Lab, Output, checkout, probe, steps};

#[test]
fn every_refusal_says_what_to_do() {
    let lab = Lab::new();
    lab.fixture("metamath/logic.mm").write("probe.wasm", std::fs::read(probe()).unwrap());
    lab.write("broken.wat", "(module\n  (func oops))").shell("mkfifo pipe").expect(0);
    let refusals = [
        "run metamth",
        "run answer",
        "run node",
        "run check answer expected=1 response=@logic.mm",
        "run logic.mm",
        "run broken.wat",
        "run metamath",
        "run metamath chek",
        "run shell pwd",
        "run metamath check",
        "run metamath check logic.mm",
        "run metamath check database=@logic.mm depth=3",
        "run metamath check database=@logic.mm database=@logic.mm",
        "run metamath check database=@missing.mm",
        "run metamath check database=@pipe",
        "run metamath check database=@logic.mm -- -v",
        "run metamath check --input {",
        "run metamath check --input []",
        r#"run metamath check --input {"database":1}"#,
        r#"run metamath check --input {"database":"a","database":"b"}"#,
        "run probe.wasm echo count=many",
        "run probe.wasm echo numbers=-1",
        "run probe.wasm echo --mount logic.mm:/a --mount .:/a/",
        "run probe.wasm echo --mount logic.mm:/a --mount .:/a/b",
        "run probe.wasm echo --mount .:/a/../b",
        "run probe.wasm echo --mount .",
        "run probe.wasm echo --mount .:/a:ro",
        "run probe.wasm echo --memory lots",
        "run probe.wasm echo --stack 1",
        "show last",
        "replay missing.fume",
        "export 123 -o out.fume",
    ];
    let mut transcript = String::new();
    for line in refusals {
        let output = lab.fumehood(&line.split(' ').collect::<Vec<_>>()).expect(125);
        assert_eq!(output.stdout, "");
        transcript += &format!("$ fumehood {line}\n{}\n", output.stderr);
    }
    insta::assert_snapshot!(transcript);
    assert_eq!(lab.fumehood(&["runs", "--json"]).stdout, "");
}

#[test]
fn a_forgotten_at_sign_is_pointed_out() {
    let lab = Lab::new();
    lab.fixture("metamath/logic.mm");
    let run = lab.fumehood(&["run", "metamath", "check", "database=logic.mm"]);
    run.expect(2).says("write database=@logic.mm");
}

#[test]
fn plugins_and_their_tools_are_described() {
    let lab = Lab::new();
    let listed = lab.fumehood(&["plugins", "--json"]).json_lines();
    let mut crates: Vec<_> = std::fs::read_dir(checkout("plugins")).unwrap().flatten().collect();
    // That driver comes with its runtime.
    crates.retain(|entry| entry.file_name() != "cc");
    crates.sort_by_key(|entry| entry.file_name());
    let names = listed.iter().map(|plugin| plugin["name"].as_str().unwrap());
    assert!(crates.iter().map(|entry| entry.file_name()).eq(names), "every plugin is built in");
    let metamath = listed.iter().find(|plugin| plugin["name"] == "metamath").unwrap();
    assert_eq!(metamath["tools"], serde_json::json!(["check", "prove"]));
    let check = &lab.json(&["describe", "metamath"])["tools"][0];
    assert_eq!(
        (&check["verifier"], &check["input_schema"]["required"][0]),
        (&true.into(), &"database".into())
    );
    let described = lab.fumehood(&["describe", probe()]).expect(0).stdout;
    insta::assert_snapshot!(described.split_once("\n\n").unwrap().1);
}

#[test]
fn bash_completes_options() {
    let script = "source <($FUMEHOOD completions bash); COMP_WORDS=(fumehood replay --req); COMP_CWORD=2; \
                  _fumehood fumehood --req replay; echo ${COMPREPLY[@]}";
    assert_eq!(Lab::new().shell(script).expect(0).stdout, "--require\n");
}

#[test]
fn each_run_is_a_span_in_the_log() {
    let lab = Lab::new();
    let logged = Output::of(lab.command(&steps(&["now"], &["--json"])).env("FUMEHOOD_LOG", "info"));
    let id = logged.json()["run"].as_str().unwrap().to_owned();
    logged.says("run{").says(&id).says("outcome=\"ok\"");
    assert_eq!(lab.fumehood(&steps(&["now"], &["--json"])).stderr, "");
}

/// What a terminal receives from a run.
fn in_terminal(lab: &Lab, environment: &str, arguments: &str) -> String {
    let command = format!("{environment} $FUMEHOOD run {} steps {arguments}", probe());
    Output::of(lab.program("script").args(["-qec", &command, "/dev/null"])).stdout
}

#[test]
fn a_terminal_gets_colour_and_progress_unless_it_declines() {
    let lab = Lab::new();
    assert!(in_terminal(&lab, "", "steps=now").contains("\x1b[1;32mok\x1b[0m"));
    assert!(!in_terminal(&lab, "NO_COLOR=1", "steps=now").contains("\x1b[1"));
    let long = in_terminal(&lab, "", "steps=spin --timeout 1.5s");
    assert!(long.contains("running... ") && long.contains("\r\x1b[K"), "{long:?}");
    assert!(!in_terminal(&lab, "TERM=dumb", "steps=spin --timeout 600ms").contains('\x1b'));
    assert!(!lab.fumehood(&steps(&["spin"], &["--timeout", "600ms"])).stderr.contains('\x1b'));
}

#[test]
fn a_guests_text_stays_text() {
    let lab = Lab::new();
    let text = "\x1b]0;title\x07\u{9b}2J\u{202e}";
    let script = ["log", "read", "fail"].map(|verb| format!("{verb} {text}"));
    let label = format!("{text}={text}");
    let run = lab.fumehood(&steps(
        &script.each_ref().map(String::as_str),
        &["--label", &label, "--env", &label],
    ));
    let others = ["show last", "show last --json", "runs", "replay last", "export last --dry-run"];
    let others = others.map(|line| lab.fumehood(&line.split(' ').collect::<Vec<_>>()));
    for output in others.into_iter().chain([run]) {
        let all = output.stdout + &output.stderr;
        assert!(
            all.contains("title") && !all.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']),
            "{all:?}"
        );
    }
}

#[test]
fn a_slip_in_a_name_is_pointed_out() {
    let lab = Lab::new();
    for (slip, meant) in [("metamth", "metamath"), ("CHECK", "check"), ("jqq", "jq")] {
        lab.fumehood(&["run", slip]).expect(125).says(&format!("did you mean {meant}?"));
    }
    lab.fumehood(&["run", "metamath", "check", "--input", r#"{"db": "a"}"#])
        .expect(125)
        .says(r#""database" is a required property, and there is no field "db""#);
}

#[test]
fn input_that_does_not_reach_a_tool_gets_a_hint() {
    let lab = Lab::new();
    lab.write("a.txt", "text");
    let run = |line: &str| lab.shell(line).expect(0);
    run("$FUMEHOOD run files write path=/tmp/b content=@a.txt").says("content=\"$(cat a.txt)\"");
    run("$FUMEHOOD run jq filter=. null_input=true <a.txt").says("write text=\"$(cat)\"");
    for line in ["files read path=@a.txt", "check exact expected_file=@a.txt actual=text"] {
        assert!(!run(&format!("$FUMEHOOD run {line} <a.txt")).stderr.contains("hint"), "{line}");
    }
}
