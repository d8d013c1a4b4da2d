//! OpenAI's chat completions, as its many imitators speak them.

use fumehood_providers::{Finish, Route};
use fumehood_sdk::{Value, json};

use crate::dialect::{Dialect, Ids, arguments, items, openai_usage, parameters, plain_name};
use crate::dialect::{push, sound_arguments, stated, text};
use crate::types::{Opening, Reply, Tool, ToolCall};

pub(crate) struct Completions;

impl Dialect for Completions {
    fn request(&self, opening: &Opening<'_>, route: &Route) -> Value {
        let Opening { system, prompt, sampling, tools, .. } = opening;
        let system = (!system.is_empty()).then(|| json!({"role": "system", "content": system}));
        let user = json!({"role": "user", "content": prompt});
        let tool = |Tool { name, description, schema }: &Tool| {
            let parameters = parameters(schema);
            let function =
                json!({"name": name, "description": description, "parameters": parameters});
            json!({"type": "function", "function": function})
        };
        // OpenAI's reasoning models refuse the old name, and many other servers ignore the new one.
        let cap = if route.is_gpt() { "max_completion_tokens" } else { "max_tokens" };
        json!({
            "messages": system.into_iter().chain([user]).collect::<Value>(),
            "tools": (!tools.is_empty()).then(|| tools.iter().map(tool).collect::<Value>()),
            "seed": sampling.seed,
            cap: sampling.max_tokens,
        })
    }

    fn reply(&self, response: &Value, ids: &mut Ids) -> Option<(Reply, Vec<Value>)> {
        let choice = &response["choices"][0];
        let message = &choice["message"];
        let ending = Finish::of_choice(choice);
        let needs_message = ending.is_none_or(|(finish, _)| finish == Finish::Complete);
        if needs_message && !message.is_object() || !choice["error"].is_null() {
            return None;
        }
        let mut reply = said(message);
        reply.usage = openai_usage(&response["usage"], "prompt_tokens", "completion_tokens");
        if let Some((finish, reason)) = ending {
            reply.end(finish, reason);
        }

        let content = Some(&message["content"]).filter(|content| *content != "");
        let mut echo = json!({"role": "assistant", "content": content});
        // OpenRouter sends its reasoning twice, and wants the details back. vLLM and Ollama have none.
        let has_details = !items(&message["reasoning_details"]).is_empty();
        let reasoning = if has_details { "reasoning_details" } else { "reasoning" };
        for name in ["reasoning_content", reasoning] {
            if !message[name].is_null() {
                echo[name] = message[name].clone();
            }
        }
        let asked = match items(&message["tool_calls"]) {
            [] if message["function_call"].is_object() => {
                std::slice::from_ref(&message["function_call"])
            }
            asked => asked,
        };
        let (calls, echoes): (Vec<_>, Vec<_>) = asked.iter().map(|asked| call(asked, ids)).unzip();
        if !calls.is_empty() {
            reply.calls = calls;
            echo["tool_calls"] = echoes.into();
        }
        Some((reply, vec![echo]))
    }

    fn answer(&self, history: &mut Value, id: &str, text: &str, _failed: bool) -> String {
        let index = push(history, json!({"role": "tool", "tool_call_id": id, "content": text}));
        format!("/{index}/content")
    }

    /// A gateway passes on Claude's signed thinking as details.
    fn unsign(&self, entry: &mut Value) {
        let is_claudes = |detail: &Value| text(&detail["format"]).starts_with("anthropic");
        if items(&entry["reasoning_details"]).iter().any(is_claudes)
            && let Some(members) = entry.as_object_mut()
        {
            members.remove("reasoning_details");
        }
    }
}

/// A message's text and reasoning, and whether it is a refusal.
fn said(message: &Value) -> Reply {
    let mut reply = Reply::default();
    let reasoning = stated(&message["reasoning_content"]).or(stated(&message["reasoning"]));
    reply.thinking += reasoning.unwrap_or_default();
    reply.text += text(&message["content"]);
    let mut refusal = stated(&message["refusal"]);
    for part in items(&message["content"]) {
        match text(&part["type"]) {
            "thinking" => {
                reply.thinking += text(&part["thinking"]);
                let inner = items(&part["thinking"]).iter();
                reply.thinking.extend(inner.map(|part| text(&part["text"])));
            }
            "refusal" => refusal = Some(text(&part["refusal"])),
            _ => reply.text += text(&part["text"]),
        }
    }
    if let Some(refusal) = refusal {
        reply.text += refusal;
        reply.finish = Finish::Refusal;
    }
    reply
}

/// A call, and the same as the next request holds it.
fn call(asked: &Value, ids: &mut Ids) -> (ToolCall, Value) {
    let function = asked.get("function").unwrap_or(asked);
    let call = ToolCall {
        id: ids.admit(&asked["id"]),
        name: text(&function["name"]).to_owned(),
        arguments: arguments(&function["arguments"]),
    };
    let function = json!({"name": plain_name(&call.name), "arguments": sound_arguments(&call)});
    let mut echo = json!({"id": call.id, "type": "function", "function": function});
    // Gemini signs its reasoning here.
    if let Some(extra) = asked.get("extra_content") {
        echo["extra_content"] = extra.clone();
    }
    (call, echo)
}
