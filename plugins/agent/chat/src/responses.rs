//! OpenAI's responses. The server is asked to keep nothing, so each request holds every earlier item,
//! with the model's reasoning encrypted.

use fumehood_providers::{Finish, Route};
use fumehood_sdk::{Value, json};

use crate::dialect::{Dialect, Ids, arguments, items, openai_usage, parameters, plain_name};
use crate::dialect::{push, sound_arguments, stated, text};
use crate::types::{Opening, Reply, Tool, ToolCall};

pub(crate) struct Responses;

impl Dialect for Responses {
    fn history(&self) -> &'static str {
        "input"
    }

    fn request(&self, opening: &Opening<'_>, _: &Route) -> Value {
        let Opening { system, prompt, sampling, tools, .. } = opening;
        // A strict tool would have every optional field filled in.
        let tool = |Tool { name, description, schema }: &Tool| {
            json!({
                "type": "function",
                "name": name,
                "description": description,
                "parameters": parameters(schema),
                "strict": false,
            })
        };
        json!({
            "instructions": (!system.is_empty()).then_some(system),
            "input": [{"role": "user", "content": prompt}],
            "tools": (!tools.is_empty()).then(|| tools.iter().map(tool).collect::<Value>()),
            "max_output_tokens": sampling.max_tokens,
            "store": false,
            "include": ["reasoning.encrypted_content"],
        })
    }

    /// Members of the chat protocol go where this one has them, so one setting serves both.
    fn set(&self, request: &mut Value, name: &str, value: &Value) {
        let (name, value) = match name {
            "max_tokens" | "max_completion_tokens" => ("max_output_tokens", value.clone()),
            "reasoning_effort" => ("reasoning", json!({"effort": value})),
            "verbosity" => ("text", json!({"verbosity": value})),
            "response_format" => ("text", json!({"format": text_format(value)})),
            _ => (name, value.clone()),
        };
        match (&mut request[name], value) {
            (Value::Object(members), Value::Object(more)) => members.extend(more),
            (Value::Array(all), Value::Array(mut more)) => {
                more.retain(|item| !all.contains(item));
                all.extend(more);
            }
            (place, value) => *place = value,
        }
    }

    fn reply(&self, response: &Value, ids: &mut Ids) -> Option<(Reply, Vec<Value>)> {
        let mut echo =
            response["output"].as_array().filter(|_| response["error"].is_null())?.clone();
        echo.retain(Value::is_object);
        let usage = openai_usage(&response["usage"], "input_tokens", "output_tokens");
        let mut reply = Reply { usage, ..Reply::default() };
        for item in &mut echo {
            match text(&item["type"]) {
                "message" => read_message(item, &mut reply),
                "reasoning" => {
                    let content = items(&item["content"]);
                    let parts = if content.is_empty() { items(&item["summary"]) } else { content };
                    parts.iter().for_each(|part| add(&mut reply.thinking, text(&part["text"])));
                }
                "function_call" => {
                    let call = ToolCall {
                        id: ids.admit(&item["call_id"]),
                        name: text(&item["name"]).to_owned(),
                        arguments: arguments(&item["arguments"]),
                    };
                    item["call_id"] = call.id.as_str().into();
                    item["name"] = plain_name(&call.name).into();
                    item["arguments"] = sound_arguments(&call).into();
                    reply.calls.push(call);
                }
                _ => {}
            }
        }
        let reason = stated(&response["incomplete_details"]["reason"]);
        if let Some(reason) = reason.or(stated(&response["status"])) {
            reply.end(Finish::of(reason), reason);
        }
        Some((reply, echo))
    }

    fn answer(&self, history: &mut Value, id: &str, text: &str, _failed: bool) -> String {
        let result = json!({"type": "function_call_output", "call_id": id, "output": text});
        format!("/{}/output", push(history, result))
    }

    fn assistant(&self, text: &str) -> Value {
        json!({"type": "message", "role": "assistant", "content": text})
    }
}

fn read_message(message: &Value, reply: &mut Reply) {
    let mut said = text(&message["content"]).to_owned();
    for part in items(&message["content"]) {
        said += text(&part["text"]);
        if part["type"] == "refusal" {
            said += text(&part["refusal"]);
            reply.finish = Finish::Refusal;
        }
    }
    add(&mut reply.text, &said);
}

/// Adds a paragraph to a text.
fn add(whole: &mut String, paragraph: &str) {
    if !whole.is_empty() && !paragraph.is_empty() {
        *whole += "\n\n";
    }
    *whole += paragraph;
}

/// The chat protocol has a schema's members one level further down.
fn text_format(format: &Value) -> Value {
    let Some(mut members) = format["json_schema"].as_object().cloned() else {
        return format.clone();
    };
    members.insert("type".to_owned(), "json_schema".into());
    members.into()
}
