//! How the scripted server reads a request and spells a reply, in each protocol.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Asked, TOKENS};

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The id of a call, or of the call that a result answers.
fn call_id(entry: &Value) -> &str {
    ["call_id", "tool_call_id", "tool_use_id", "id"]
        .iter()
        .find_map(|name| entry[name].as_str())
        .unwrap_or_default()
}

impl Asked {
    /// Its protocol's name, which is empty if its path is that of none.
    pub(crate) fn protocol(&self) -> &'static str {
        match self.path.as_str() {
            "/v1/chat/completions" => "chat",
            "/v1/responses" => "responses",
            "/v1/messages" => "messages",
            _ => "",
        }
    }

    fn is_anthropic(&self) -> bool {
        self.protocol() == "messages"
    }

    /// Its messages, or its items.
    pub(crate) fn history(&self) -> &[Value] {
        items(self.body.get("input").unwrap_or(&self.body["messages"]))
    }

    /// The entries of its history that have this role or type.
    fn of(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.history().iter().filter(move |entry| entry["role"] == kind || entry["type"] == kind)
    }

    /// How many replies the conversation holds already. A reply may be several items in a row.
    pub(crate) fn turn(&self) -> usize {
        let is_reply = |entry: &Value| {
            entry["role"] == "assistant"
                || entry["type"] == "reasoning"
                || entry["type"] == "function_call"
        };
        self.history().windows(2).filter(|pair| !is_reply(&pair[0]) && is_reply(&pair[1])).count()
    }

    pub(crate) fn system(&self) -> &str {
        let apart = self.body.get("instructions").unwrap_or(&self.body["system"]);
        text(self.of("system").next().map_or(apart, |first| &first["content"]))
    }

    /// The first user message.
    pub(crate) fn prompt(&self) -> &str {
        self.of("user").next().map_or("", |first| text(&first["content"]))
    }

    /// The names of the tools on offer.
    pub(crate) fn tools(&self) -> Vec<&str> {
        let tools = items(&self.body["tools"]).iter();
        tools.map(|tool| text(&tool.get("function").unwrap_or(tool)["name"])).collect()
    }

    /// What the model has been told of each of its calls.
    pub(crate) fn results(&self) -> Vec<&str> {
        self.answers()
            .map(|result| text(result.get("output").unwrap_or(&result["content"])))
            .collect()
    }

    fn answers(&self) -> impl Iterator<Item = &Value> {
        let blocks = self.of("user").flat_map(|message| items(&message["content"]));
        self.of("tool").chain(self.of("function_call_output")).chain(blocks)
    }

    /// Why a real server would refuse it.
    pub(super) fn fault(&self) -> Option<&'static str> {
        let blocks = || self.of("assistant").flat_map(|message| items(&message["content"]));
        let functions = || {
            let nested = self.of("assistant").flat_map(|message| items(&message["tool_calls"]));
            nested.chain(self.of("function_call"))
        };
        let uses = || blocks().filter(|block| block["type"] == "tool_use");
        let ids: Vec<&str> = functions().chain(uses()).map(call_id).collect();
        let answered = self.answers().map(call_id);
        let plain = |name: &str| {
            (1..=64).contains(&name.len())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        };
        let declared = || functions().map(|call| call.get("function").unwrap_or(call));
        let mut names = declared().chain(uses());
        let is_object = |call: &Value| {
            text(&call["arguments"]).parse().is_ok_and(|value: Value| value.is_object())
        };
        let is_sealed = |item: &Value| item["encrypted_content"].is_string();
        let versioned = self.headers.contains_key("anthropic-version");
        let rules = [
            (answered.eq(ids.iter().copied()), "each call needs its result"),
            (BTreeSet::from_iter(&ids).len() == ids.len(), "ids must be unique"),
            (ids.iter().copied().chain(self.tools()).all(plain), "a name or an id is malformed"),
            (names.all(|call| plain(text(&call["name"]))), "a call's name is malformed"),
            (declared().all(is_object), "arguments must be a JSON object"),
            (uses().all(|block| block["input"].is_object()), "an input must be an object"),
            (blocks().all(|block| block["text"] != ""), "a text block may not be empty"),
            (self.of("reasoning").all(is_sealed), "reasoning that is not stored must be encrypted"),
            (self.body["tools"] != json!([]), "tools may not be empty"),
            (!self.is_anthropic() || versioned, "anthropic-version is required"),
            (!self.is_anthropic() || self.body["max_tokens"].is_u64(), "max_tokens is required"),
        ];
        rules.into_iter().find(|(kept, _)| !kept).map(|(_, rule)| rule)
    }

    /// A message as this request's protocol spells it. The revision is the model's id with `-r1`.
    pub(crate) fn spell(&self, said: &str, calls: &[(String, Value)]) -> Value {
        let model = format!("{}-r1", text(&self.body["model"]));
        let ids = (0..).map(|index| format!("c{}_{index}", self.turn()));
        let (calls, [input, output]) = (ids.zip(calls).collect::<Vec<_>>(), TOKENS);
        if self.is_anthropic() {
            let said = (!said.is_empty()).then(|| json!({"type": "text", "text": said}));
            let uses = calls.iter().map(|(id, (name, input))| {
                json!({"type": "tool_use", "id": id, "name": name, "input": input})
            });
            return json!({
                "type": "message", "role": "assistant", "model": model,
                "content": said.into_iter().chain(uses).collect::<Value>(),
                "stop_reason": if calls.is_empty() { "end_turn" } else { "tool_use" },
                "usage": {"input_tokens": input, "output_tokens": output},
            });
        }
        if self.protocol() == "responses" {
            let turn = self.turn();
            let mut reasoning = json!({
                "type": "reasoning", "id": format!("rs_{turn}"),
                "summary": [{"type": "summary_text", "text": "Hm."}],
            });
            if items(&self.body["include"]).contains(&json!("reasoning.encrypted_content")) {
                reasoning["encrypted_content"] = json!(format!("sealed {turn}"));
            }
            let said = (!said.is_empty()).then(|| {
                let part = json!({"type": "output_text", "text": said, "annotations": []});
                json!({
                    "type": "message", "id": format!("msg_{turn}"), "role": "assistant",
                    "status": "completed", "content": [part],
                })
            });
            let functions = calls.iter().map(|(id, (name, input))| {
                json!({
                    "type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name,
                    "arguments": input.to_string(), "status": "completed",
                })
            });
            let items: Value = [reasoning].into_iter().chain(said).chain(functions).collect();
            return json!({
                "object": "response", "model": model, "status": "completed", "error": null,
                "output": items,
                "usage": {"input_tokens": input, "output_tokens": output},
            });
        }
        let mut message =
            json!({"role": "assistant", "content": (!said.is_empty()).then_some(said)});
        if !calls.is_empty() {
            let functions = calls.iter().map(|(id, (name, input))| {
                let function = json!({"name": name, "arguments": input.to_string()});
                json!({"id": id, "type": "function", "function": function})
            });
            message["tool_calls"] = functions.collect();
        }
        let finish = if calls.is_empty() { "stop" } else { "tool_calls" };
        json!({
            "model": model, "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": input, "completion_tokens": output},
        })
    }
}
