//! Anthropic's messages.

use fumehood_providers::{Finish, Route};
use fumehood_sdk::{Value, json};

use crate::dialect::{Dialect, Ids, arguments, items, parameters, plain_name, push, stated, text};
use crate::types::{Opening, Reply, Tool, ToolCall, Usage};

/// The most tokens in a reply, unless the user says. Thinking counts toward them, and Anthropic's
/// own clients ask for little more than this without streaming.
const MAX_TOKENS: u64 = 20_000;
/// What is left for the answer after a budget for thinking that the user has set.
const ANSWER_TOKENS: u64 = 4096;

pub(crate) struct Messages;

impl Dialect for Messages {
    fn request(&self, opening: &Opening<'_>, route: &Route) -> Value {
        let Opening { system, prompt, sampling, tools, .. } = opening;
        let tool = |Tool { name, description, schema }: &Tool| json!({"name": name, "description": description, "input_schema": parameters(schema)});
        let thinking = sampling.extra.get("thinking").and_then(|one| one["budget_tokens"].as_u64());
        let usual = MAX_TOKENS.max(thinking.unwrap_or(0).saturating_add(ANSWER_TOKENS));
        json!({
            "system": (!system.is_empty()).then_some(system),
            "messages": [{"role": "user", "content": prompt}],
            "tools": (!tools.is_empty()).then(|| tools.iter().map(tool).collect::<Value>()),
            "max_tokens": sampling.max_tokens.unwrap_or(usual),
            "cache_control": (opening.cache && route.is_claude()).then(|| json!({"type": "ephemeral"})),
        })
    }

    fn reply(&self, response: &Value, ids: &mut Ids) -> Option<(Reply, Vec<Value>)> {
        let reason = stated(&response["stop_reason"]);
        if reason.is_none() && !response["content"].is_array() {
            return None;
        }
        let mut reply = Reply { usage: usage(&response["usage"]), ..Reply::default() };
        if let Some(reason) = reason {
            reply.end(Finish::of(reason), reason);
        }
        let details =
            ["category", "explanation"].map(|name| stated(&response["stop_details"][name]));
        let details = Vec::from_iter(details.into_iter().flatten());
        reply.finish_details = (!details.is_empty()).then(|| details.join(": "));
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
                    let name = plain_name(&call.name);
                    let input = call.input().unwrap_or(json!({}));
                    echo.push(
                        json!({"type": "tool_use", "id": call.id, "name": name, "input": input}),
                    );
                    reply.calls.push(call);
                }
                _ => {
                    reply.thinking += text(&block["thinking"]);
                    echo.push(block.clone());
                }
            }
        }
        Some((reply, vec![json!({"role": "assistant", "content": echo})]))
    }

    /// One turn's results share a message.
    fn answer(&self, history: &mut Value, id: &str, text: &str, failed: bool) -> String {
        let mut last = items(history).len() - 1;
        if history[last]["role"] == "assistant" {
            last = push(history, json!({"role": "user", "content": []}));
        }
        let result =
            json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed});
        format!("/{last}/content/{}/content", push(&mut history[last]["content"], result))
    }

    fn unsign(&self, entry: &mut Value) {
        if let Some(blocks) = entry["content"].as_array_mut() {
            blocks
                .retain(|block| !matches!(text(&block["type"]), "thinking" | "redacted_thinking"));
        }
    }
}

/// Here `input_tokens` leaves out what was read from the cache or written to it.
fn usage(usage: &Value) -> Option<Usage> {
    let read = usage["cache_read_input_tokens"].as_u64().unwrap_or(0);
    let written = usage["cache_creation_input_tokens"].as_u64().unwrap_or(0);
    Some(Usage {
        input_tokens: usage["input_tokens"].as_u64()?.saturating_add(read).saturating_add(written),
        output_tokens: usage["output_tokens"].as_u64()?,
        cached_tokens: read,
        cache_write_tokens: written,
    })
}
