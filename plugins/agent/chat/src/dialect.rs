//! What each protocol must do, and the pieces of JSON that they all need.

use std::collections::BTreeSet;

use fumehood_providers::Route;
use fumehood_sdk::{Value, json};

use crate::types::{Opening, Reply, ToolCall, Usage};

/// The longest name that every provider takes for a tool.
const MAX_NAME: usize = 64;

/// How one protocol spells a conversation.
pub(crate) trait Dialect {
    /// The member of a request that holds the conversation.
    fn history(&self) -> &'static str {
        "messages"
    }

    /// The first request, less the model and what is spelt alike in all protocols.
    fn request(&self, opening: &Opening<'_>, route: &Route) -> Value;

    /// Adds one of the user's own members to a request.
    fn set(&self, request: &mut Value, name: &str, value: &Value) {
        request[name] = value.clone();
    }

    /// A response's reply, and the entries that stand for it in the history. None if it has none.
    fn reply(&self, response: &Value, ids: &mut Ids) -> Option<(Reply, Vec<Value>)>;

    /// Adds a call's result to the history, and gives the JSON pointer of its text there.
    fn answer(&self, history: &mut Value, id: &str, text: &str, failed: bool) -> String;

    /// Takes out of an entry any reasoning whose signature covers the entries before it.
    fn unsign(&self, _entry: &mut Value) {}

    /// An entry in which the assistant says something that no server sent.
    fn assistant(&self, text: &str) -> Value {
        json!({"role": "assistant", "content": text})
    }
}

/// The ids of a conversation's calls.
#[derive(Default)]
pub(crate) struct Ids(BTreeSet<String>);

impl Ids {
    /// The server's id if it is new, or else one of nine letters and digits, as Mistral needs.
    pub(crate) fn admit(&mut self, given: &Value) -> String {
        let made = (self.0.len()..).map(|number| format!("call{number:05}"));
        let mut ids = stated(given).map(String::from).into_iter().chain(made);
        ids.find(|id| self.0.insert(id.clone())).unwrap_or_default()
    }
}

/// A tool's name in the letters, and of a length, that every provider takes.
pub fn plain_name(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    format!("{plain:_<1.MAX_NAME$}")
}

/// A schema as providers take one: of an object, with no alternatives at its root. The host checks
/// each input against the whole of it.
pub(crate) fn parameters(schema: &Value) -> Value {
    let mut members = schema.as_object().cloned().unwrap_or_default();
    members.retain(|key, _| !["$schema", "oneOf", "anyOf", "allOf", "not"].contains(&key.as_str()));
    members.insert("type".to_owned(), "object".into());
    members.entry("properties").or_insert(json!({}));
    members.into()
}

/// A call's arguments as text. Some servers send text, and others the object itself.
pub(crate) fn arguments(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// A call's arguments as they go back. Servers parse the history, and refuse one that holds the
/// malformed call which they sent.
pub(crate) fn sound_arguments(call: &ToolCall) -> &str {
    let is_sound = call.arguments.trim_start().starts_with('{') && call.input().is_ok();
    if is_sound { &call.arguments } else { "{}" }
}

/// Reads the counts of either of OpenAI's protocols, which differ only in two of their names.
pub(crate) fn openai_usage(usage: &Value, input: &str, output: &str) -> Option<Usage> {
    let input_tokens = usage[input].as_u64()?;
    // Some servers count reasoning only in the total.
    let rest = usage["total_tokens"].as_u64().and_then(|total| total.checked_sub(input_tokens));
    let detail = |name: &str| usage[format!("{input}_details")][name].as_u64().unwrap_or(0);
    let cached_tokens = detail("cached_tokens").min(input_tokens);
    Some(Usage {
        input_tokens,
        output_tokens: usage[output].as_u64().max(rest)?,
        cached_tokens,
        cache_write_tokens: detail("cache_write_tokens").min(input_tokens - cached_tokens),
    })
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn stated(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Adds to an array, and returns the item's index.
pub(crate) fn push(array: &mut Value, item: Value) -> usize {
    let index = items(array).len();
    if let Some(array) = array.as_array_mut() {
        array.push(item);
    }
    index
}
