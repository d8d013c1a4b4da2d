//! Anthropic's messages.

use fumehood_sdk::{Value, json};

use crate::{Finish, Ids, Opening, Reply, Tool, ToolCall, Usage};
use crate::{arguments, items, parameters, plain_name, push, text};

pub(crate) const VERSION: &str = "2023-06-01";
const MAX_TOKENS: u64 = 4096;

pub(crate) fn request(opening: &Opening<'_>) -> Value {
    let Opening { system, prompt, sampling, tools, .. } = opening;
    let tool = |Tool { name, description, schema }: &Tool| json!({"name": name, "description": description, "input_schema": parameters(schema)});
    json!({
        "system": (!system.is_empty()).then_some(system),
        "messages": [{"role": "user", "content": prompt}],
        "tools": (!tools.is_empty()).then(|| tools.iter().map(tool).collect::<Value>()),
        "max_tokens": sampling.max_tokens.unwrap_or(MAX_TOKENS),
    })
}

/// The reply, and its message as the next request holds it.
pub(crate) fn reply(response: &Value, ids: &mut Ids) -> Option<(Reply, Value)> {
    let finish = match text(&response["stop_reason"]) {
        "" if !response["content"].is_array() => return None,
        "refusal" => Finish::Refusal,
        "max_tokens" | "model_context_window_exceeded" => Finish::Length,
        _ => Finish::Complete,
    };
    let mut reply = Reply { finish, usage: usage(&response["usage"]), ..Reply::default() };
    reply.text += text(&response["content"]);
    // Thinking is signed, so blocks go back as they came, but for those that would be refused.
    let mut echo = Vec::new();
    for block in items(&response["content"]) {
        match text(&block["type"]) {
            "text" => {
                reply.text += text(&block["text"]);
                echo.extend((!text(&block["text"]).trim().is_empty()).then(|| block.clone()));
            }
            "tool_use" => {
                let call = ToolCall {
                    id: ids.admit(&block["id"]),
                    name: text(&block["name"]).to_owned(),
                    arguments: arguments(&block["input"]),
                };
                let (name, input) = (plain_name(&call.name), call.input().unwrap_or(json!({})));
                echo.push(json!({"type": "tool_use", "id": call.id, "name": name, "input": input}));
                reply.calls.push(call);
            }
            _ => {
                reply.thinking += text(&block["thinking"]);
                echo.push(block.clone());
            }
        }
    }
    Some((reply, json!({"role": "assistant", "content": echo})))
}

/// Here `input_tokens` leaves out what was read from the cache or written to it.
fn usage(usage: &Value) -> Option<Usage> {
    let [read, written] = ["cache_read_input_tokens", "cache_creation_input_tokens"]
        .map(|name| usage[name].as_u64().unwrap_or(0));
    Some(Usage {
        input_tokens: usage["input_tokens"].as_u64()?.saturating_add(read).saturating_add(written),
        output_tokens: usage["output_tokens"].as_u64()?,
        cached_tokens: read,
    })
}

/// Adds a result, and returns its place among the messages. One turn's results share a message.
pub(crate) fn answer(messages: &mut Value, id: &str, text: &str, failed: bool) -> String {
    let mut last = items(messages).len() - 1;
    if messages[last]["role"] == "assistant" {
        last = push(messages, json!({"role": "user", "content": []}));
    }
    let result =
        json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed});
    format!("{last}/content/{}", push(&mut messages[last]["content"], result))
}
