//! The built-in agent loop, against the scripted model server.

mod endings;
mod faults;
mod requests;
mod servers;

use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Lab, Output, checkout, files_in, holds, probe};
use crate::model::{Model, Reply, TOKENS};

const PROTOCOLS: [&str; 3] = ["chat", "responses", "messages"];

/// A run of the loop with the probe's tools. `more` adds to its input, and `grant` to its grant.
fn command(lab: &Lab, model: &Model, more: Value, grant: &str) -> Command {
    let mut input = json!({"model": "openai/m", "base_url": model.url(), "prompt": "Go."});
    input.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let (input, grant) = (input.to_string(), format!("POST {grant} {}", model.origin()));
    lab.command(&["run", "agent", "--json", "--input", &input, "--allow-http", &grant])
}

fn report(command: &mut Command) -> Value {
    Output::of(command.args(["--allow-tool", probe()])).json()
}

#[track_caller]
fn episode(lab: &Lab, model: &Model, more: Value) -> Value {
    let report = report(&mut command(lab, model, more, ""));
    assert_eq!(report["outcome"], "ok", "{report}");
    report["output"].clone()
}

/// One member of each message that has this role.
fn each(episode: &Value, role: &str, member: &str) -> Value {
    let messages = episode["messages"].as_array().unwrap().iter();
    messages.filter(|message| message["role"] == role).map(|it| it[member].clone()).collect()
}

fn pick(value: &Value, members: &str) -> Value {
    members.split(' ').map(|member| value[member].clone()).collect()
}

/// The history, as far as a run's stderr has it.
fn logged(report: &Value) -> Value {
    let lines = report["stderr"].as_str().unwrap().lines();
    lines.filter_map(|line| line.parse::<Value>().ok()).collect()
}

/// A response of the chat protocol.
fn openai(message: Value, finish: &str) -> Reply {
    Reply::json(200, json!({"choices": [{"message": message, "finish_reason": finish}]}))
}

/// A response of the messages protocol.
fn anthropic(content: Value, stop: &str) -> Reply {
    let usage = json!({"input_tokens": 5, "cache_read_input_tokens": 90,
        "cache_creation_input_tokens": 5, "output_tokens": 10});
    Reply::json(200, json!({"content": content, "stop_reason": stop, "usage": usage}))
}

/// An error in OpenAI's form.
fn error(status: u16, code: impl Into<Value>, message: &str) -> Reply {
    Reply::json(status, json!({"error": {"code": code.into(), "message": message}}))
}

fn steps(step: &str) -> (String, Value) {
    ("probe_steps".to_owned(), json!({"steps": [step]}))
}

fn calls(calls: impl Into<Vec<(String, Value)>>) -> Reply {
    Reply::Message(String::new(), calls.into())
}

#[test]
fn an_episode_replays_with_no_model_and_never_holds_the_key() {
    for protocol in PROTOCOLS {
        let header = if protocol == "messages" { "x-api-key" } else { "authorization" };
        let lab = Lab::new();
        let model = Model::script([
            Reply::call("probe_echo", json!({"count": 42})),
            calls([steps("fail no luck"), ("cat".into(), json!({"stdin": "meow"}))]),
            Reply::say("It is 42."),
        ]);
        let more = json!({
            "model": "any/org/m", "protocol": protocol, "system": "Be brief.",
            "sampling": {"temperature": 0.5, "max_tokens": 77, "extra": {"top_k": 3}},
            "prices": {"input": 2, "output": 10},
        });
        let mut command = command(&lab, &model, more, "");
        command.arg("--allow-tool").arg(checkout("fixtures/guests/cat.wat"));
        command.args(["--secret", &format!("{} {header}: {{KEY}}", model.origin())]);
        let report = report(command.env("KEY", "s3cret-value"));

        let episode = &report["output"];
        assert_eq!(
            pick(episode, "stop failure answer revision turns calls invalid_calls"),
            json!(["done", null, "It is 42.", "org/m-r1", 3, 3, 0])
        );
        assert_eq!(
            pick(episode, "input_tokens output_tokens cost"),
            json!([3 * TOKENS[0], 3 * TOKENS[1], 0.0009])
        );
        assert_eq!(each(episode, "tool", "outcome"), json!(["ok", "error", "ok"]));
        assert_eq!(logged(&report), episode["messages"]);
        let runs = each(episode, "tool", "run");
        let [first, second, third] = [0, 1, 2].map(|index| runs[index].as_str().unwrap());
        assert!(lab.fumehood(&["show", first]).expect(0).stdout.contains("echo"));

        let last = model.asked().pop().unwrap();
        assert_eq!(last.protocol(), protocol);
        assert_eq!((last.system(), last.prompt()), ("Be brief.", "Go."));
        let cap = if protocol == "responses" { "max_output_tokens" } else { "max_tokens" };
        assert_eq!(pick(&last.body, &format!("temperature {cap} top_k")), json!([0.5, 77, 3]));
        assert_eq!(last.tools()[..2], ["cat", "probe_echo"]);
        assert!(last.results()[0].contains(r#""count":42"#));
        assert_eq!(last.results()[1], format!("error: no luck\n[run {second:.16}]"));
        assert_eq!(last.results()[2], format!("meow\n[run {third:.16}]"));
        assert_eq!(last.headers[header], "s3cret-value");
        assert!(!files_in(&lab.store()).iter().any(|(_, bytes)| holds(bytes, "s3cret")));
        drop(model);
        assert_eq!(lab.replay_elsewhere(), "identical");
    }
}

#[test]
fn each_budget_ends_an_episode_and_says_so() {
    let (lab, model) = (Lab::new(), Model::script([calls([steps("now"), steps("now")])]));
    let prices = json!({"input": 10_000, "output": 0});
    for (budget, expected) in [
        (json!({"turns": 2}), json!(["turns", 2, 4])),
        (json!({"turns": 0}), json!(["turns", 0, 0])),
        (json!({"calls": 3}), json!(["calls", 2, 3])),
        (json!({"tokens": 219}), json!(["tokens", 2, 2])),
        (json!({"tokens": 220}), json!(["tokens", 2, 4])),
        (json!({"cost": 1.5}), json!(["cost", 2, 2])),
    ] {
        let episode = episode(&lab, &model, json!({"budget": budget, "prices": prices}));
        assert_eq!(pick(&episode, "stop turns calls"), expected, "{budget}");
        assert_eq!(episode["failure"], "budget");
        let outcomes = each(&episode, "tool", "outcome").as_array().unwrap().clone();
        assert_eq!(json!(outcomes.len() / 2), episode["turns"]);
        assert_eq!(json!(outcomes.iter().filter(|it| *it != "skipped").count()), episode["calls"]);
    }

    lab.write("box.toml", format!("budget.calls = 1\ntools.probe.guest = {:?}", probe()));
    let report = Output::of(command(&lab, &model, json!({}), "").arg("--toolbox=box.toml")).json();
    assert_eq!(pick(&report["output"], "stop calls invalid_calls"), json!(["calls", 1, 0]));

    // An answer needs no call, and may use the last token.
    let model = Model::script([calls([steps("now")]), Reply::say("Done.")]);
    let exact = json!({"budget": {"turns": 2, "calls": 1, "tokens": 220}});
    assert_eq!(episode(&lab, &model, exact)["stop"], "done");
    let over = episode(&lab, &model, json!({"budget": {"tokens": 219}}));
    assert_eq!(pick(&over, "stop answer"), json!(["tokens", "Done."]));
}

#[test]
fn a_model_is_told_of_invalid_calls_and_stopped_if_it_only_makes_those() {
    let lab = Lab::new();
    let bad =
        calls([("read hidden!".into(), json!({})), ("probe_echo".into(), json!({"count": "x"}))]);
    let model = Model::script([bad.clone(), calls([steps("now")]), bad]);
    let more = json!({"budget": {"invalid_turns": 2}});
    let report = report(&mut command(&lab, &model, more, ""));
    assert_eq!(
        pick(&report["output"], "stop failure turns calls invalid_calls"),
        json!(["invalid-action", "invalid-action", 4, 7, 6])
    );
    assert_eq!(report["denied"][0]["reason"], "tool");
    let asked = model.asked();
    let told = asked[1].results();
    assert!(told[0].starts_with("denied: ") && told[0].contains("probe_echo, "), "{told:?}");
    assert!(told[1].starts_with("invalid: ") && told[1].contains("count"), "{told:?}");
}

#[test]
fn a_run_that_is_stopped_keeps_its_history() {
    let (lab, model) = (Lab::new(), Model::script([calls([steps("now")]), calls([steps("spin")])]));
    let report = report(command(&lab, &model, json!({}), "").arg("--fuel=200M"));
    assert_eq!(pick(&report, "outcome output"), json!(["out-of-fuel", null]));
    let roles =
        logged(&report).as_array().unwrap().iter().map(|it| it["role"].clone()).collect::<Value>();
    assert_eq!(roles, json!(["user", "assistant", "tool", "assistant"]));
    assert_eq!(logged(&report)[3]["usage"]["input_tokens"], TOKENS[0]);
}

#[test]
fn a_long_result_loses_its_middle() {
    let long = format!("fail {}end", "é".repeat(1000));
    let (lab, model) = (Lab::new(), Model::script([calls([steps(&long)]), Reply::say("")]));
    let more = json!({"truncation": {"result_bytes": 100}, "show_runs": false});
    let episode = episode(&lab, &model, more);
    let expected = format!("error: {}\n[1910 bytes cut]\n{}end", "é".repeat(34), "é".repeat(11));
    assert_eq!(model.asked()[1].results(), [expected]);
    assert_eq!(each(&episode, "tool", "cut"), json!([1910]));
    assert_eq!(episode["truncation"], json!({"result_bytes": 100, "overflow": "elide"}));
}

#[test]
fn bad_settings_are_refused_before_the_model_is_asked() {
    let (lab, model) = (Lab::new(), Model::script([Reply::say("")]));
    for (more, expected) in [
        (json!({"model": "m"}), "PROVIDER/ID"),
        (json!({"model": "local/m", "base_url": null}), "give a base_url"),
        (json!({"base_url": model.url().replace("http://", "")}), "must start with"),
        (json!({"base_url": model.url().replace("//", "//me:pw@")}), "use --secret"),
        (json!({"prompt": " "}), "the prompt is empty"),
        (json!({"budget": {"cost": 1}}), "needs prices"),
        (json!({"prices": {"input": -1, "output": 1}}), "from 0"),
        (json!({"sampling": {"extra": {"stream": true}}}), "may not set stream"),
    ] {
        let report = Output::of(&mut command(&lab, &model, more, "")).expect(2).json();
        assert!(report["error"].as_str().unwrap().contains(expected), "{report}");
    }
    assert!(model.asked().is_empty());
}
