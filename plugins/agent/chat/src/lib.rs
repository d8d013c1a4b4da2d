//! A conversation with a model, over OpenAI's chat completions protocol or Anthropic's messages.
//!
//! Keys and retries are the host's business: it adds the first to each request, and only it can wait.

mod anthropic;
mod endpoint;
mod openai;
mod types;

use std::collections::BTreeSet;

use fumehood_sdk::{Result, Value, ensure, json};

use endpoint::Endpoint;
pub use endpoint::Fault;
pub use types::{Finish, Reply, Sampling, Tool, ToolCall, Usage};

/// The longest name that every provider takes for a tool.
const MAX_NAME: usize = 64;
/// Members of a request that `extra` may not set.
const RESERVED: [&str; 6] = ["model", "messages", "system", "tools", "stream", "n"];
const ELIDED: &str = "[This result was removed, because the context is full.]";

/// A conversation, which grows with each reply and each result.
pub struct Conversation {
    endpoint: Endpoint,
    /// The next request.
    body: Value,
    ids: Ids,
    /// Where each result's text is in the body, as a JSON pointer.
    results: Vec<String>,
    elided: usize,
    /// The size of the last request.
    sent: usize,
}

/// How a conversation starts.
pub struct Opening<'a> {
    /// `PROVIDER/ID`.
    pub model: &'a str,
    /// Where the API is, if not at the provider's own address.
    pub base_url: Option<&'a str>,
    /// How replies are sampled.
    pub sampling: &'a Sampling,
    /// The system prompt, or nothing.
    pub system: &'a str,
    /// The first user message.
    pub prompt: &'a str,
    /// What the model may call.
    pub tools: &'a [Tool],
}

impl Conversation {
    /// Checks the settings, and sends nothing yet.
    pub fn new(opening: &Opening<'_>) -> Result<Self> {
        let endpoint = Endpoint::new(opening.model, opening.base_url)?;
        let Sampling { temperature, top_p, max_tokens, extra, .. } = opening.sampling;
        ensure!(temperature.is_none_or(|value| value >= 0.0), "temperature may not be negative");
        ensure!(top_p.is_none_or(|value| (0.0..=1.0).contains(&value)), "top_p is from 0 to 1");
        ensure!(*max_tokens != Some(0), "max_tokens must be at least 1");
        let mut body = match endpoint.anthropic {
            true => anthropic::request(opening),
            false => openai::request(opening, &endpoint.url),
        };
        body["model"] = endpoint.id.as_str().into();
        (body["temperature"], body["top_p"]) = (json!(temperature), json!(top_p));
        for (name, value) in extra {
            ensure!(!RESERVED.contains(&name.as_str()), "sampling.extra may not set {name}");
            body[name] = value.clone();
        }
        if let Some(members) = body.as_object_mut() {
            members.retain(|_, value| !value.is_null());
        }
        Ok(Self { endpoint, body, ids: Ids::default(), results: Vec::new(), elided: 0, sent: 0 })
    }

    /// Gets the next reply. Each of its calls needs an [`answer`](Self::answer) before the next.
    pub fn ask(&mut self) -> Result<Reply, Fault> {
        let body = serde_json::to_vec(&self.body).unwrap_or_default();
        self.sent = body.len();
        let response = self.endpoint.post(body)?;
        let read = if self.endpoint.anthropic { anthropic::reply } else { openai::reply };
        let (mut reply, message) =
            read(&response, &mut self.ids).ok_or_else(|| self.endpoint.no_message(&response))?;
        reply.revision = stated(&response["model"]).map(String::from);
        reply.fingerprint = stated(&response["system_fingerprint"]).map(String::from);
        // Some servers that do not count send zeros.
        reply.usage = reply.usage.filter(|usage| usage.input_tokens > 0);
        push(&mut self.body["messages"], message);
        Ok(reply)
    }

    /// Tells the model what came of a call.
    pub fn answer(&mut self, call: &ToolCall, text: &str, failed: bool) {
        let messages = &mut self.body["messages"];
        let place = match self.endpoint.anthropic {
            true => anthropic::answer(messages, &call.id, text, failed),
            false => openai::answer(messages, &call.id, text),
        };
        self.results.push(format!("/messages/{place}/content"));
    }

    /// Replaces the older half of the results that are still shown with a note. False if none is.
    pub fn elide(&mut self) -> bool {
        let shown = &self.results[self.elided..];
        for place in &shown[..shown.len().div_ceil(2)] {
            // A result that is shorter than the note stays.
            let long = |result: &&mut Value| text(result).len() > ELIDED.len();
            if let Some(result) = self.body.pointer_mut(place).filter(long) {
                *result = ELIDED.into();
            }
            self.elided += 1;
        }
        !shown.is_empty()
    }

    /// How many of the oldest results have been given up.
    pub fn elided(&self) -> usize {
        self.elided
    }

    /// The last reply's tokens at four bytes each, for a server that does not count them.
    pub fn estimate(&self, reply: &Reply) -> Usage {
        let calls = reply.calls.iter().map(|call| call.name.len() + call.arguments.len());
        let made = reply.text.len() + reply.thinking.len() + calls.sum::<usize>();
        let [input_tokens, output_tokens] = [self.sent, made].map(|bytes| bytes.div_ceil(4) as u64);
        Usage { input_tokens, output_tokens, cached_tokens: 0 }
    }
}

/// A tool's name in the letters, and of a length, that every provider takes.
pub fn plain_name(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    format!("{plain:_<1.MAX_NAME$}")
}

/// The ids of a conversation's calls.
#[derive(Default)]
struct Ids(BTreeSet<String>);

impl Ids {
    /// The server's id if it is new, or else one of nine letters and digits, as Mistral needs.
    fn admit(&mut self, given: &Value) -> String {
        let made = (self.0.len()..).map(|number| format!("call{number:05}"));
        let mut ids = stated(given).map(String::from).into_iter().chain(made);
        ids.find(|id| self.0.insert(id.clone())).unwrap_or_default()
    }
}

/// A schema as providers take one: of an object, with no alternatives at its root. The host checks
/// each input against the whole of it.
fn parameters(schema: &Value) -> Value {
    let mut members = schema.as_object().cloned().unwrap_or_default();
    members.retain(|key, _| !["$schema", "oneOf", "anyOf", "allOf", "not"].contains(&key.as_str()));
    members.insert("type".to_owned(), "object".into());
    members.entry("properties").or_insert(json!({}));
    members.into()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn stated(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Adds to an array, and returns the item's index.
fn push(array: &mut Value, item: Value) -> usize {
    let index = items(array).len();
    if let Some(array) = array.as_array_mut() {
        array.push(item);
    }
    index
}

/// A call's arguments as text. Some servers send text, and others the object itself.
fn arguments(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
