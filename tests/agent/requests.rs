//! What the loop sends, in each protocol.

use serde_json::{Value, json};

use super::{PROTOCOLS, anthropic, calls, each, episode, error, openai, pick, steps};
use crate::common::{Lab, Output, checkout, optional};
use crate::model::{Asked, Model, Reply};

fn long_step() -> (String, Value) {
    steps(&format!("fail {}", "x".repeat(100)))
}

/// Whether a request holds more than this many whole results.
fn overflows(asked: &Asked, most: usize) -> bool {
    asked.results().iter().filter(|result| result.contains("xxx")).count() > most
}

#[test]
fn every_request_fits_the_types_of_its_providers_own_sdk() {
    let Some(python) = optional(checkout(".tools/python/bin/python")) else { return };
    let lab = Lab::new();
    let model = Model::start(|asked| match asked.turn() {
        _ if overflows(asked, 2) => error(400, "context_length_exceeded", "Too much."),
        0 => {
            Reply::Message("Let me see.".into(), vec![long_step(), ("no such!".into(), json!({}))])
        }
        1 => error(500, Value::Null, "error parsing tool call"),
        2 | 3 => calls([long_step()]),
        _ => Reply::say("Done."),
    });
    let thinking = json!({"thinking": {"type": "adaptive"}});
    let format = json!({"type": "json_schema", "json_schema": {"name": "a", "schema": {}}});
    let effort = json!({"reasoning_effort": "low", "verbosity": "low", "response_format": format});
    for protocol in PROTOCOLS {
        let (name, sampling) = match protocol {
            "messages" => ("anthropic/m", json!({"extra": thinking})),
            _ => (
                "openai/gpt-6-sol",
                json!({"max_tokens": 99, "temperature": 1, "top_p": 1, "seed": 1, "extra": effort}),
            ),
        };
        let more = json!({"model": name, "protocol": protocol, "system": "Be brief.", "sampling": sampling});
        let episode = episode(&lab, &model, more);
        assert_eq!(episode["stop"], "done", "{episode}");
        assert_eq!(each(&episode, "assistant", "elided"), json!([0, 0, 0, 0, 2]));

        let judge = ["run", "rubric", "grade", "rubric=a", "response=b", "--allow-http"];
        let mut judge = lab.command(&judge);
        judge.args([format!("POST {}", model.origin()), format!("base_url={}", model.url())]);
        Output::of(judge.args([format!("model={name}"), format!("protocol={protocol}")]));
    }

    let mut requests: Vec<Value> =
        model.asked().iter().map(|one| json!([one.protocol(), one.body])).collect();
    assert_eq!(requests.len(), 21);
    // The check must be able to fail: at the top, and deep in the history.
    for [protocol, place] in
        [["chat", ""], ["responses", "/input/1"], ["messages", "/messages/2/content/0"]]
    {
        let mut spoilt = requests.iter().filter(|one| one[0] == protocol).nth(1).unwrap().clone();
        spoilt[1].pointer_mut(place).unwrap()["unheard_of"] = json!(1);
        requests.push(spoilt);
    }
    lab.write("requests.json", json!(requests).to_string());
    let mut check = lab.program(python);
    let faults = Output::of(check.arg(checkout("tests/agent/sdk_types.py")).arg("requests.json"));
    let faults = faults.expect(0).json_lines();
    assert_eq!(faults[..21], vec![Value::Null; 21]);
    assert!(
        faults[21..].iter().all(|fault| fault.as_str().unwrap().contains("unheard_of")),
        "{faults:?}"
    );
}

#[test]
fn responses_keeps_nothing_on_the_server_and_gives_every_item_back() {
    let (lab, model) = (Lab::new(), Model::script([calls([steps("now")]), Reply::say("Done.")]));
    let extra =
        json!({"reasoning": {"summary": "auto"}, "reasoning_effort": "low", "include": ["more"]});
    let episode =
        episode(&lab, &model, json!({"protocol": "responses", "sampling": {"extra": extra}}));
    assert_eq!(each(&episode, "assistant", "thinking"), json!(["Hm.", "Hm."]));
    let asked = model.asked();
    assert_eq!(
        pick(&asked[1].body, "store include reasoning"),
        json!([false, ["reasoning.encrypted_content", "more"], {"effort": "low", "summary": "auto"}])
    );
    assert_eq!(json!(asked[1].history()[1..3]), asked[0].spell("", &[steps("now")])["output"]);
}

#[test]
fn reasoning_goes_back_as_the_server_sent_it() {
    let lab = Lab::new();
    let details = json!([{"type": "reasoning.encrypted", "data": "d"}]);
    let inline = "<think>Plan.</think>\nSo.";
    for (mut message, expected) in [
        (json!({"reasoning": "Plan."}), json!([null, "Plan.", null])),
        (json!({"reasoning": "Plan.", "reasoning_details": details}), json!([null, null, details])),
        (json!({"content": inline}), json!([inline, null, null])),
    ] {
        message["tool_calls"] = json!([{"function": {"name": "probe_echo"}}]);
        let model = Model::script([openai(message, "tool_calls"), Reply::say("Done.")]);
        assert_eq!(each(&episode(&lab, &model, json!({})), "assistant", "thinking")[0], "Plan.");
        assert_eq!(
            pick(&model.asked()[1].history()[1], "content reasoning reasoning_details"),
            expected
        );
    }
}

#[test]
fn eliding_drops_just_the_thinking_that_was_signed_after_a_changed_result() {
    let model = Model::start(|asked| match asked.turn() {
        _ if overflows(asked, 2) => error(400, Value::Null, "prompt is too long"),
        turn @ ..4 => {
            let (name, input) = long_step();
            let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": turn});
            anthropic(
                json!([thinking, {"type": "tool_use", "name": name, "input": input}]),
                "tool_use",
            )
        }
        _ => Reply::say("Done."),
    });
    assert_eq!(episode(&Lab::new(), &model, json!({"model": "anthropic/m"}))["stop"], "done");
    let last = model.asked().pop().unwrap();
    let replies = last.history().iter().filter(|entry| entry["role"] == "assistant");
    let signatures: Value = replies.map(|reply| reply["content"][0]["signature"].clone()).collect();
    assert_eq!(signatures, json!([0, null, null, 3]));
}

#[test]
fn claude_has_room_to_think_and_uses_its_cache() {
    let (lab, model) = (Lab::new(), Model::script([Reply::say("Done.")]));
    let cached = json!({"type": "ephemeral"});
    let thinking = json!({"extra": {"thinking": {"type": "enabled", "budget_tokens": 30_000}}});
    for (more, expected) in [
        (json!({"model": "anthropic/m"}), json!([20_000, cached])),
        (json!({"model": "anthropic/m", "sampling": thinking}), json!([34_096, cached])),
        (
            json!({"model": "anthropic/m", "sampling": {"extra": {"cache_control": null}}}),
            json!([20_000, null]),
        ),
        (json!({"model": "local/m", "protocol": "messages"}), json!([20_000, null])),
    ] {
        episode(&lab, &model, more);
        assert_eq!(pick(&model.asked().pop().unwrap().body, "max_tokens cache_control"), expected);
    }
}

#[test]
fn writing_to_a_cache_has_its_own_price() {
    let details = json!({"cached_tokens": 20, "cache_write_tokens": 40});
    let usage =
        json!({"prompt_tokens": 100, "completion_tokens": 0, "prompt_tokens_details": details});
    let reply = json!({"choices": [{"message": {}, "finish_reason": "stop"}], "usage": usage});
    let (lab, model) = (Lab::new(), Model::script([Reply::json(200, reply)]));
    for (cache_write, cost) in [(None, 40.0 + 2.0 + 50.0), (Some(2e6), 40.0 + 2.0 + 80.0)] {
        let prices = json!({"input": 1e6, "output": 0, "cached": 1e5, "cache_write": cache_write});
        assert_eq!(episode(&lab, &model, json!({"prices": prices}))["cost"], cost);
    }
}

#[test]
fn a_default_max_tokens_gives_way_to_a_conversation_that_grows() {
    let lab = Lab::new();
    let model = Model::start(|asked| {
        let is_first = asked.body["messages"].as_array().unwrap().len() == 1;
        match asked.body["max_tokens"].as_u64() {
            _ if is_first => Reply::call("missing", json!({})),
            Some(20_000) => error(400, Value::Null, "input and `max_tokens` exceed context limit"),
            _ => Reply::say("Done."),
        }
    });
    assert_eq!(episode(&lab, &model, json!({"model": "anthropic/m"}))["stop"], "done");
    let caps: Value = model.asked().iter().map(|asked| asked.body["max_tokens"].clone()).collect();
    assert_eq!(caps, json!([20_000, 20_000, 8192]));
}

#[test]
fn what_the_user_did_not_ask_for_gives_way_when_a_server_refuses_it() {
    let lab = Lab::new();
    let model = Model::start(|asked| {
        let has = |name: &str| asked.body.get(name).is_some();
        let complaint = match asked.protocol() {
            "chat" if has("max_tokens") => {
                "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            }
            "responses" if has("include") => "Encrypted content is not supported with this model.",
            "messages" if has("cache_control") => "cache_control: Extra inputs are not permitted",
            "messages" if asked.body["max_tokens"].as_u64() > Some(8192) => {
                "max_tokens: 20000 > 8192"
            }
            _ => return Reply::say("Done."),
        };
        error(400, Value::Null, complaint)
    });
    let capped = |most: u64| json!({"max_tokens": most});
    for (more, stop, requests, caps) in [
        (json!({"sampling": capped(9)}), "done", 2, json!([null, 9])),
        (json!({"model": "proxy/gpt-5.6-sol", "sampling": capped(9)}), "done", 1, json!([null, 9])),
        (json!({"protocol": "responses"}), "done", 2, json!([null, null])),
        (json!({"model": "anthropic/m"}), "done", 3, json!([8192, null])),
        (
            json!({"protocol": "messages", "sampling": capped(9000)}),
            "infrastructure",
            1,
            json!([9000, null]),
        ),
    ] {
        let before = model.asked().len();
        assert_eq!(episode(&lab, &model, more.clone())["stop"], stop, "{more}");
        assert_eq!(model.asked().len() - before, requests, "{more}");
        assert_eq!(
            pick(&model.asked().pop().unwrap().body, "max_tokens max_completion_tokens"),
            caps
        );
    }
}
