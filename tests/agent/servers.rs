//! What real servers send that their protocol's plainest form does not show.

use serde_json::{Value, json};

use super::{PROTOCOLS, anthropic, calls, each, episode, openai, pick, steps};
use crate::common::Lab;
use crate::model::{Model, Reply};

fn function(id: Value, arguments: Value) -> Value {
    json!({"id": id, "function": {"name": "probe_echo", "arguments": arguments}})
}

#[test]
fn odd_calls_are_run_or_answered_and_the_history_stays_acceptable() {
    let mut signed = function(json!("a"), json!(r#"{"count": 1}"#));
    signed["extra_content"] = json!({"signature": "s"});
    let asked = [
        signed,
        function(json!("a"), json!({"count": 2})),
        function(json!(null), json!("")),
        function(json!(""), json!(r#"{"count": "#)),
        function(json!(7), json!("[1]")),
        json!(null),
    ];
    let message = json!({"content": null, "reasoning_content": "Hm.", "tool_calls": asked});
    let parts =
        json!({"content": [{"type": "text", "text": "<think>So.</think>\n4"}, {"text": "2"}]});
    let (lab, model) =
        (Lab::new(), Model::script([openai(message, "stop"), openai(parts, "stop")]));
    let episode = episode(&lab, &model, json!({"prices": {"input": 1, "output": 1}}));
    assert_eq!(
        pick(&episode, "stop answer revision input_tokens output_tokens cost"),
        json!(["done", "42", null, null, null, null])
    );
    assert_eq!(
        each(&episode, "tool", "outcome"),
        json!(["ok", "ok", "ok", "invalid", "invalid", "denied"])
    );
    assert_eq!(each(&episode, "tool", "input")[1], json!({"count": 2}));
    assert_eq!(each(&episode, "assistant", "thinking"), json!(["Hm.", "So."]));
    assert_eq!(each(&episode, "assistant", "calls")[0][3]["arguments"], r#"{"count": "#);
    let echoed = &model.asked()[1].body["messages"][1];
    assert_eq!(echoed["reasoning_content"], "Hm.");
    assert_eq!(
        pick(&echoed["tool_calls"][0], "id extra_content"),
        json!(["a", {"signature": "s"}])
    );
}

#[test]
fn a_budget_holds_against_a_server_that_does_not_count() {
    let message = json!({"tool_calls": [function(json!(null), json!(null))]});
    let (lab, model) = (Lab::new(), Model::script([openai(message, "tool_calls")]));
    let episode = episode(&lab, &model, json!({"budget": {"tokens": 1500}}));
    assert_eq!(pick(&episode, "stop input_tokens"), json!(["tokens", null]));
    assert!(episode["reason"].as_str().unwrap().ends_with("by an estimate"));
    assert!(model.asked().len() > 1);
}

#[test]
fn signed_thinking_goes_back_unchanged_and_cached_tokens_count() {
    let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "s"});
    let redacted = json!({"type": "redacted_thinking", "data": "d"});
    let call = json!({"type": "tool_use", "id": "t", "name": "probe_echo", "input": {}});
    let first =
        anthropic(json!([thinking, redacted, {"type": "text", "text": ""}, call]), "tool_use");
    let (lab, model) = (Lab::new(), Model::script([first, anthropic(json!([]), "end_turn")]));
    let prices = json!({"input": 1e6, "output": 2e6, "cached": 1e5});
    let more = json!({"model": "anthropic/m", "base_url": model.origin(), "prices": prices});
    let episode = episode(&lab, &model, more);
    assert_eq!(pick(&episode, "stop answer input_tokens cost"), json!(["done", "", 200, 80.5]));
    assert_eq!(model.asked()[1].body["messages"][1]["content"], json!([thinking, redacted, call]));
}

#[test]
fn refusals_and_replies_that_were_cut_off_are_not_answers() {
    let lab = Lab::new();
    let filter = json!({"error": {"code": "content_filter", "message": "No."}});
    let said = json!([{"type": "text", "text": "So"}]);
    for (provider, reply, expected) in [
        ("openai", openai(json!({"refusal": "No."}), "stop"), json!(["refusal", null, "No."])),
        ("openai", openai(json!(null), "content_filter"), json!(["refusal", null, ""])),
        ("openai", Reply::json(400, filter), json!(["refusal", null, ""])),
        (
            "openai",
            openai(json!({"content": "<think>4"}), "length"),
            json!(["length", "budget", ""]),
        ),
        (
            "openai",
            openai(json!({"content": "4"}), "error"),
            json!(["infrastructure", "infrastructure", ""]),
        ),
        ("anthropic", anthropic(json!([]), "refusal"), json!(["refusal", null, ""])),
        ("anthropic", anthropic(said, "max_tokens"), json!(["length", "budget", "So"])),
    ] {
        let episode =
            episode(&lab, &Model::script([reply]), json!({"model": format!("{provider}/m")}));
        assert_eq!(pick(&episode, "stop failure answer"), expected);
    }

    let call = json!({"type": "tool_use", "name": "probe_echo", "input": {}});
    let model = Model::script([anthropic(json!([call, call]), "max_tokens"), Reply::say("")]);
    let episode = episode(&lab, &model, json!({"model": "anthropic/m"}));
    assert_eq!(each(&episode, "tool", "outcome"), json!(["ok", "invalid"]));
}

#[test]
fn a_full_context_loses_its_oldest_results_or_ends_the_episode() {
    let lab = Lab::new();
    let complaints = [
        json!({"error": {"code": "context_length_exceeded", "message": "Too much."}}),
        json!({"error": {"message": "Your input exceeds the context window of this model."}}),
        json!({"type": "error", "error": {"message": "prompt is too long: 9 tokens > 8 maximum"}}),
    ];
    for (protocol, complaint) in PROTOCOLS.into_iter().zip(complaints) {
        // There is room for two whole results.
        let model = Model::start(move |asked| {
            let whole = asked.results().iter().filter(|result| result.contains("xxx")).count();
            match asked.turn() {
                _ if whole > 2 || asked.prompt() == "Too long." => {
                    Reply::json(400, complaint.clone())
                }
                ..4 => calls([steps(&format!("fail {}", "x".repeat(100)))]),
                _ => Reply::say("Done."),
            }
        });
        let elided = episode(&lab, &model, json!({"protocol": protocol}));
        assert_eq!(elided["stop"], "done");
        assert_eq!(each(&elided, "assistant", "elided"), json!([0, 0, 0, 2, 2]));
        assert!(each(&elided, "tool", "text")[0].as_str().unwrap().contains("xxx"));
        let last = model.asked().pop().unwrap();
        assert!(last.results()[1].contains("was removed") && last.results()[2].contains("xxx"));

        let stopped = episode(
            &lab,
            &model,
            json!({"protocol": protocol, "truncation": {"overflow": "stop"}}),
        );
        assert_eq!(pick(&stopped, "stop failure turns"), json!(["context", "budget", 3]));
        let hopeless = episode(&lab, &model, json!({"protocol": protocol, "prompt": "Too long."}));
        assert_eq!(pick(&hopeless, "stop turns"), json!(["context", 0]));
    }
}

#[test]
fn a_base_url_is_read_in_each_customary_form() {
    let (lab, model) = (Lab::new(), Model::script([Reply::say("")]));
    for (provider, path) in [
        ("ollama", ""),
        ("OpenAI", "/v1/"),
        ("openai", "/v1/chat/completions"),
        ("openai", "/v1/responses"),
        ("Anthropic", "/"),
        ("anthropic", "/v1/messages"),
    ] {
        let more = json!({"model": format!("{provider}/m"), "base_url": model.origin() + path});
        assert_eq!(episode(&lab, &model, more)["stop"], "done", "{provider} {path}");
    }
}

#[test]
fn tools_whose_names_a_provider_would_refuse_get_others() {
    let lab = Lab::new();
    let (long, probe) = ("t".repeat(62), crate::common::probe());
    lab.write("box.toml", format!("tools.{long}.guest = {probe:?}"));
    let model = Model::start(|asked| match asked.turn() {
        0 => calls(Vec::from_iter(asked.tools().iter().map(|name| ((*name).into(), json!({}))))),
        _ => Reply::say(""),
    });
    let mut command = super::command(&lab, &model, json!({}), "");
    let report = crate::common::Output::of(command.arg("--toolbox=box.toml")).json();
    let mut called: Vec<String> =
        serde_json::from_value(each(&report["output"], "tool", "tool")).unwrap();
    called.sort();
    assert_eq!(called, ["echo", "peek", "prove", "steps"].map(|tool| format!("{long}_{tool}")));
}
