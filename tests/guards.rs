//! Commands that misbehave, and surroundings that do.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{Lab, Output, checkout};

fn guard(name: &str) -> String {
    checkout(&format!("fixtures/guests/guards/{name}.wat")).display().to_string()
}

#[test]
fn no_guard_needs_the_deadline() {
    for (name, outcome, replay) in [
        ("spin", "out-of-fuel", "identical"),
        ("fill", "out-of-fuel", "identical"),
        ("flood", "quota", "identical"),
        ("random", "out-of-fuel", "identical"),
        ("clockspin", "out-of-fuel", "identical"),
        ("opens", "quota", "identical"),
        ("grow", "out-of-memory", "identical"),
        ("recurse", "stack-overflow", "identical"),
        ("sleep", "ok", "identical"),
        ("trap", "trap", "identical"),
        ("exit7", "error", "identical"),
        ("nan", "ok", "identical"),
    ] {
        let lab = Lab::new();
        let mut run =
            lab.command(&["run", &guard(name), "--fuel=1G", "--memory=128MiB", "--mount=.:/d"]);
        Output::of(run.stdout(Stdio::null()));
        assert_eq!(lab.json(&["runs"])["outcome"], outcome, "{name}");
        assert_eq!(lab.replay_elsewhere(), replay, "{name}");
    }
}

#[test]
fn nans_are_canonical() {
    let output = Lab::new().shell(&format!("$FUMEHOOD run {} | sha256sum", guard("nan")));
    assert!(
        output
            .stdout
            .starts_with("b17051221db741b7105b328b9a12e0387cd918f429a642eac32a70e910ec53b2")
    );
}

#[test]
fn stdio_is_binary_safe_and_stdin_is_recorded() {
    let lab = Lab::new();
    let bytes: Vec<u8> = (0..=255).cycle().take(200_000).collect();
    lab.fixture("guests/cat.wat").write("in", &bytes);
    let whole = lab.shell("$FUMEHOOD run cat.wat < in").expect(0);
    assert!(whole.bytes == bytes);
    assert_eq!(lab.replay_elsewhere(), "identical");
    let dribbled = lab.shell("dd if=in bs=777 status=none | $FUMEHOOD run cat.wat --json").json();
    whole.says(dribbled["run"].as_str().unwrap());
    lab.fumehood(&["run", &guard("exit7")]).expect(7);
}

#[test]
fn an_idle_stdin_cannot_outlast_the_deadline() {
    let lab = Lab::new();
    let mut command =
        lab.fixture("guests/cat.wat").command(&["run", "cat.wat", "--timeout=500ms", "--json"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::io::Write::write_all(&mut stdin, b"a line\nand half of").unwrap();
    let report = Output::from(child.wait_with_output().unwrap()).expect(124).json();
    assert_eq!((&report["outcome"], &report["stdout"]), (&"timeout".into(), &"a line\n".into()));
    assert_eq!(lab.replay_elsewhere(), "identical-until-stop");
}

#[test]
fn a_blocked_stdout_cannot_outlast_the_deadline() {
    let lab = Lab::new();
    let (_unread, pipe) = std::io::pipe().unwrap();
    let mut run = lab.command(&["run", &guard("flood"), "--timeout=500ms", "--max-output=1MiB"]);
    let output = Output::of(run.stdout(pipe)).expect(124).says("nobody read the output");
    output.says(lab.json(&["runs"])["run"].as_str().unwrap());
    assert_eq!(lab.fumehood(&["cat", "last", "stdout"]).bytes.len(), 1 << 20);
}

#[test]
fn it_works_with_little_address_space_and_gives_the_same_ids() {
    let lab = Lab::new();
    lab.fixture("metamath/logic.mm");
    for call in [
        "metamath check database=@logic.mm".to_owned(),
        format!("{} --memory 512MiB", guard("grow")),
    ] {
        let run = format!("$FUMEHOOD run {call} --json --replay");
        let cramped = lab.shell(&format!("ulimit -v 4000000; {run}")).json();
        assert_eq!(
            (&cramped["run"], &cramped["replay"]),
            (&lab.shell(&run).json()["run"], &"identical".into())
        );
    }
}

/// Calls a plugin whose input has this schema.
fn with_schema(schema: &Value, input: &str) -> Output {
    let (lab, schema) = (Lab::new(), schema.to_string());
    let plugin = std::fs::read_to_string(checkout("fixtures/guests/endings/echo.wat")).unwrap();
    let plugin = plugin.replace("129", &(127 + schema.len()).to_string());
    lab.write("p.wat", plugin.replacen("{}", &schema.replace('"', "\\\""), 1))
        .write("in.json", input);
    lab.fumehood(&["run", "p.wat", "cut", "--input", "@in.json"])
}

#[test]
fn no_schema_makes_the_check_of_an_input_endless() {
    let doubling = json!({"type": "object", "additionalProperties": {"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}});
    let nested = |depth| format!("{}1{}", "{\"a\":".repeat(depth), "}".repeat(depth));
    with_schema(&doubling, &nested(60)).expect(125).says("nested too deeply to say which");
    with_schema(&doubling, &nested(1)).expect(125).says("does not fit cut: a: ");

    // These five billion comparisons would take minutes.
    let wide =
        json!({"additionalProperties": {"items": {"allOf": vec![json!({"minimum": 0}); 60_000]}}});
    let input = json!({"a": vec![1; 90_000]}).to_string();
    with_schema(&wide, &input).expect(125).says("checking against it takes over 10 s");
}
