//! OpenAI's chat completions, as its many imitators speak them.

use fumehood_sdk::{Value, json};

use crate::{Finish, Ids, Opening, Reply, Tool, ToolCall, Usage};
use crate::{arguments, items, parameters, plain_name, push, stated, text};

/// Reasoning that the server which sent it needs to see again.
const ECHOED: [&str; 2] = ["reasoning_content", "reasoning_details"];

pub(crate) fn request(opening: &Opening<'_>, url: &str) -> Value {
    let Opening { system, prompt, sampling, tools, .. } = opening;
    let system = (!system.is_empty()).then(|| json!({"role": "system", "content": system}));
    let user = json!({"role": "user", "content": prompt});
    let tool = |Tool { name, description, schema }: &Tool| {
        let parameters = parameters(schema);
        let function = json!({"name": name, "description": description, "parameters": parameters});
        json!({"type": "function", "function": function})
    };
    // OpenAI's reasoning models refuse the old name, and many other servers ignore the new one.
    let host = url.split('/').nth(2).unwrap_or_default();
    let own = [".openai.com", ".openai.azure.com"].iter().any(|end| host.ends_with(end));
    json!({
        "messages": system.into_iter().chain([user]).collect::<Value>(),
        "tools": (!tools.is_empty()).then(|| tools.iter().map(tool).collect::<Value>()),
        "seed": sampling.seed,
        (if own { "max_completion_tokens" } else { "max_tokens" }): sampling.max_tokens,
    })
}

/// The reply, and its message as the next request holds it.
pub(crate) fn reply(response: &Value, ids: &mut Ids) -> Option<(Reply, Value)> {
    let choice = &response["choices"][0];
    let (message, finish) = (&choice["message"], text(&choice["finish_reason"]));
    let filtered = finish == "content_filter";
    if !(message.is_object() || filtered) || finish == "error" {
        return None;
    }
    let mut reply = Reply { usage: usage(&response["usage"]), ..Reply::default() };
    let reasoning = stated(&message["reasoning_content"]).or(stated(&message["reasoning"]));
    reply.thinking = reasoning.unwrap_or_default().to_owned();
    reply.text = text(&message["content"]).to_owned();
    let mut refusal = stated(&message["refusal"]);
    for part in items(&message["content"]) {
        match text(&part["type"]) {
            "thinking" => {
                reply.thinking += text(&part["thinking"]);
                reply
                    .thinking
                    .extend(items(&part["thinking"]).iter().map(|part| text(&part["text"])));
            }
            "refusal" => refusal = Some(text(&part["refusal"])),
            _ => reply.text += text(&part["text"]),
        }
    }
    // A server with no parser for its model's reasoning leaves it in the text.
    if let Some(rest) = reply.text.trim_start().strip_prefix("<think>") {
        let (thinking, said) = rest.split_once("</think>").unwrap_or((rest, ""));
        reply.thinking += thinking.trim();
        reply.text = said.trim_start().to_owned();
    }
    reply.text += refusal.unwrap_or_default();
    reply.finish = match finish {
        _ if filtered || refusal.is_some() => Finish::Refusal,
        "length" | "model_length" => Finish::Length,
        _ => Finish::Complete,
    };

    let mut echo =
        json!({"role": "assistant", "content": (!reply.text.is_empty()).then_some(&reply.text)});
    for name in ECHOED.into_iter().filter(|name| !message[name].is_null()) {
        echo[name] = message[name].clone();
    }
    let asked = match items(&message["tool_calls"]) {
        [] if message["function_call"].is_object() => {
            std::slice::from_ref(&message["function_call"])
        }
        asked => asked,
    };
    let (calls, echoes): (Vec<_>, Vec<_>) = asked.iter().map(|asked| call(asked, ids)).unzip();
    if !calls.is_empty() {
        (reply.calls, echo["tool_calls"]) = (calls, echoes.into());
    }
    Some((reply, echo))
}

fn call(asked: &Value, ids: &mut Ids) -> (ToolCall, Value) {
    let function = asked.get("function").unwrap_or(asked);
    let call = ToolCall {
        id: ids.admit(&asked["id"]),
        name: text(&function["name"]).to_owned(),
        arguments: arguments(&function["arguments"]),
    };
    // Servers parse the history, and refuse one that holds the malformed call which they sent.
    let sound = call.arguments.trim_start().starts_with('{') && call.input().is_ok();
    let arguments = if sound { call.arguments.as_str() } else { "{}" };
    let function = json!({"name": plain_name(&call.name), "arguments": arguments});
    let mut echo = json!({"id": call.id, "type": "function", "function": function});
    // Gemini signs its reasoning here.
    if let Some(extra) = asked.get("extra_content") {
        echo["extra_content"] = extra.clone();
    }
    (call, echo)
}

fn usage(usage: &Value) -> Option<Usage> {
    let input_tokens = usage["prompt_tokens"].as_u64()?;
    // Some servers count reasoning only in the total.
    let rest = usage["total_tokens"].as_u64().and_then(|total| total.checked_sub(input_tokens));
    let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64();
    Some(Usage {
        input_tokens,
        output_tokens: usage["completion_tokens"].as_u64().max(rest)?,
        cached_tokens: cached.unwrap_or(0).min(input_tokens),
    })
}

/// Adds a result, and returns its place among the messages.
pub(crate) fn answer(messages: &mut Value, id: &str, text: &str) -> String {
    push(messages, json!({"role": "tool", "tool_call_id": id, "content": text})).to_string()
}
