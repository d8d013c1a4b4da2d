//! What each way of ending a reply, and each error, is taken to mean.

use serde_json::{Value, json};

use super::{anthropic, command, each, episode, error, openai, pick};
use crate::common::{Lab, Output};
use crate::model::{Model, Reply};

fn responses(status: &str, reason: Option<&str>, part: Value) -> Reply {
    let output = json!([{"type": "message", "role": "assistant", "content": [part]}]);
    Reply::json(
        200,
        json!({"status": status, "incomplete_details": {"reason": reason}, "output": output}),
    )
}

fn half() -> Value {
    json!({"type": "output_text", "text": "The answer is"})
}

#[test]
fn a_reason_that_is_not_known_to_mean_complete_is_never_a_finished_answer() {
    let lab = Lab::new();
    let call = json!({"id": "a", "function": {"name": "probe_echo", "arguments": "{}"}});
    let message = json!({"content": "The answer is", "tool_calls": [call]});
    let chat = ["insufficient_system_resource", "aborted", "abort", "never_heard_of"];
    let chat = chat.map(|reason| ("chat", reason, openai(message.clone(), reason)));
    for (protocol, reason, reply) in chat.into_iter().chain([
        (
            "messages",
            "pause_turn",
            anthropic(json!([{"type": "text", "text": "So"}]), "pause_turn"),
        ),
        ("responses", "cancelled", responses("cancelled", None, half())),
        ("responses", "steered", responses("incomplete", Some("steered"), half())),
    ]) {
        let episode = episode(&lab, &Model::script([reply]), json!({"protocol": protocol}));
        assert_eq!(
            pick(&episode, "stop answer calls"),
            json!(["infrastructure", "", 0]),
            "{reason}"
        );
        assert_eq!(each(&episode, "assistant", "finish_reason"), json!([reason]));
        assert!(episode["reason"].as_str().unwrap().contains(reason));
    }

    let unexplained =
        |text| episode(&lab, &Model::script([openai(json!({"content": text}), "")]), json!({}));
    assert_eq!(unexplained("")["stop"], "infrastructure");
    assert!(unexplained("4")["warnings"][0].as_str().unwrap().contains("did not say why"));
}

#[test]
fn a_call_that_the_server_could_not_read_is_an_invalid_turn() {
    let lab = Lab::new();
    let call = json!([{"type": "tool_use", "id": "t", "name": "probe_echo", "input": {}}]);
    let gateway = json!({"message": {}, "finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"});
    for (protocol, reply) in [
        ("chat", openai(json!({}), "function_call_filter: MALFORMED_FUNCTION_CALL")),
        ("chat", Reply::json(200, json!({"choices": [gateway]}))),
        ("chat", error(500, Value::Null, "error parsing tool call: raw='{'")),
        ("responses", error(400, "tool_use_failed", "Failed to call a function.")),
        ("messages", anthropic(call, "schema_enforcement_failed")),
    ] {
        let more = json!({"protocol": protocol, "budget": {"invalid_turns": 2}});
        let mended = episode(&lab, &Model::script([reply.clone(), Reply::say("4")]), more.clone());
        assert_eq!(pick(&mended, "stop answer turns calls"), json!(["done", "4", 2, 0]));
        assert!(each(&mended, "user", "text")[1].as_str().unwrap().contains("malformed"));

        let model = Model::script([reply]);
        let report = super::report(&mut command(&lab, &model, more, "retry backoff=1ms"));
        assert_eq!(pick(&report["output"], "stop calls"), json!(["invalid-action", 0]));
        assert_eq!(model.asked().len(), 2);
    }
}

#[test]
fn an_error_is_put_down_to_whoever_caused_it() {
    let lab = Lab::new();
    let filtered = json!({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]});
    let details = json!({"type": "refusal", "category": "cyber", "explanation": "Malware."});
    let declined = json!({"content": [], "stop_reason": "refusal", "stop_details": details});
    let refusal = json!({"type": "refusal", "refusal": "No."});
    let too_long = "This model's maximum context length is 4096 tokens. However, you requested 5100 \
                    tokens (5000 in the messages, 100 in the completion).";
    for (protocol, reply, stop, reason) in [
        ("chat", error(400, "cyber_policy", "Flagged."), "refusal", "Flagged."),
        ("chat", error(400, "bio_policy", "Flagged."), "refusal", "Flagged."),
        ("responses", error(400, "invalid_prompt", "Flagged."), "refusal", "Flagged."),
        ("responses", error(200, "cyber_policy", "Flagged."), "refusal", "Flagged."),
        ("chat", Reply::json(200, filtered), "refusal", "PROHIBITED_CONTENT"),
        ("messages", Reply::json(200, declined), "refusal", "cyber: Malware."),
        ("responses", responses("completed", None, refusal), "refusal", "declined"),
        (
            "responses",
            responses("incomplete", Some("content_filter"), half()),
            "refusal",
            "content_filter",
        ),
        (
            "responses",
            responses("incomplete", Some("max_output_tokens"), half()),
            "length",
            "cut off",
        ),
        ("chat", error(413, "rate_limit_exceeded", "Too large for TPM."), "infrastructure", "TPM"),
        ("chat", error(413, Value::Null, "Too large."), "context", "Too large."),
        ("chat", error(400, 400, too_long), "context", "4096"),
        (
            "chat",
            error(400, Value::Null, "To use tools, use /v1/responses."),
            "infrastructure",
            "choose the protocol",
        ),
    ] {
        let more = json!({"protocol": protocol, "sampling": {"max_tokens": 100}});
        let episode = episode(&lab, &Model::script([reply]), more);
        assert_eq!(episode["stop"], stop, "{episode}");
        assert!(episode["reason"].as_str().unwrap().contains(reason), "{episode}");
    }
}

#[test]
fn a_max_tokens_that_alone_fills_the_context_is_a_wrong_option() {
    for words in [
        "This model's maximum context length is 4096 tokens. However, you requested 8222 tokens.",
        "max_tokens=8192 cannot be greater than max_model_len=max_total_tokens=4096.",
    ] {
        let (lab, model) = (Lab::new(), Model::script([error(400, 400, words)]));
        let more = json!({"sampling": {"max_tokens": 8192}});
        let report = Output::of(&mut command(&lab, &model, more, "")).expect(2).json();
        assert!(report["error"].as_str().unwrap().starts_with("max_tokens leaves no room"));
    }
}

#[test]
fn a_server_that_drops_old_messages_in_silence_is_noticed() {
    let lab = Lab::new();
    for (counts, warnings) in [([4000, 4050], 0), ([4000, 2100], 1)] {
        let model = Model::start(move |asked| {
            let call = json!({"function": {"name": "probe_echo"}});
            let message = if asked.turn() == 0 { json!({"tool_calls": [call]}) } else { json!({}) };
            let usage = json!({"prompt_tokens": counts[asked.turn()], "completion_tokens": 1});
            Reply::json(
                200,
                json!({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}),
            )
        });
        assert_eq!(
            episode(&lab, &model, json!({}))["warnings"].as_array().unwrap().len(),
            warnings
        );
    }
}
