//! What is said to a model and by it, in no provider's spelling.

use fumehood_providers::{Finish, Protocol};
use fumehood_sdk::{Value, input, output};
use serde_json::Map;

use crate::endpoint::quote;

/// How a conversation starts.
pub struct Opening<'a> {
    /// `PROVIDER/ID`.
    pub model: &'a str,
    /// Where the API is, if not at the provider's own address.
    pub base_url: Option<&'a str>,
    /// Which API that is, if not the usual one there.
    pub protocol: Option<Protocol>,
    /// How replies are sampled.
    pub sampling: &'a Sampling,
    /// The system prompt, or nothing.
    pub system: &'a str,
    /// The first user message.
    pub prompt: &'a str,
    /// What the model may call.
    pub tools: &'a [Tool],
    /// Whether later requests may begin as this one does, so that it is worth a provider's caching.
    pub cache: bool,
}

/// How replies are sampled. What is left out is the server's choice.
#[input]
#[derive(Clone, Default, serde::Serialize)]
pub struct Sampling {
    /// The temperature.
    pub temperature: Option<f64>,
    /// The share of probability that tokens are drawn from.
    pub top_p: Option<f64>,
    /// The server's seed. Only the chat protocol has one.
    pub seed: Option<u64>,
    /// The most tokens in one reply. The messages protocol needs a figure, by default 20000.
    pub max_tokens: Option<u64>,
    /// More members for each request's body, such as `reasoning_effort` or `thinking`.
    #[serde(default)]
    pub extra: Map<String, Value>,
}

/// One reply of a model's.
#[output]
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// What it said, without its reasoning.
    pub text: String,
    /// Its reasoning, as far as the server shows it.
    pub thinking: String,
    /// The tools that it asked for, in order.
    pub calls: Vec<ToolCall>,
    /// Why it ended.
    pub finish: Finish,
    /// The server's own word for that.
    pub finish_reason: Option<String>,
    /// What more the server said of it, such as a refusal's category.
    pub finish_details: Option<String>,
    /// Null if the server did not say.
    pub usage: Option<Usage>,
    /// The model that answered, as the server names it.
    pub revision: Option<String>,
    /// The server's own version, where it gives a `system_fingerprint`.
    pub fingerprint: Option<String>,
}

impl Reply {
    /// Notes why the server says that it ended. A refusal in its message stands, whatever that is.
    pub(crate) fn end(&mut self, finish: Finish, reason: &str) {
        if self.finish != Finish::Refusal {
            self.finish = finish;
        }
        self.finish_reason = Some(reason.to_owned());
    }

    /// What the server said of its end, in parentheses after a space, or else nothing.
    pub fn why(&self) -> String {
        let said = self.finish_details.as_ref().or(self.finish_reason.as_ref());
        let telling =
            said.filter(|said| *said != "refusal" && Finish::of(said) != Finish::Complete);
        telling.map(|said| format!(" ({})", quote(said))).unwrap_or_default()
    }
}

/// A model's request for a tool.
#[output]
#[derive(Clone, Debug, Default)]
pub struct ToolCall {
    /// Unique in the conversation. It is made up if the server gave none, or repeated one.
    pub id: String,
    /// The name that the model used.
    pub name: String,
    /// Its arguments as it wrote them, which may not be JSON.
    pub arguments: String,
}

impl ToolCall {
    /// Its arguments as an object, or what is wrong with them. None at all are an empty object.
    pub fn input(&self) -> Result<Value, String> {
        if self.arguments.trim().is_empty() {
            return Ok(Map::new().into());
        }
        match serde_json::from_str(&self.arguments) {
            Ok(object @ Value::Object(_)) => Ok(object),
            Ok(Value::Null) => Ok(Map::new().into()),
            Ok(_) => Err("the arguments must be a JSON object".to_owned()),
            Err(error) => Err(format!("the arguments are not valid JSON: {error}")),
        }
    }
}

/// A tool, as a model is told of it.
pub struct Tool {
    /// A name that [`plain_name`](crate::plain_name) leaves as it is.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its input.
    pub schema: Value,
}

/// The tokens of one request and its reply.
#[output]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// All of the request's, cached or not.
    pub input_tokens: u64,
    /// All of the reply's, reasoning included.
    pub output_tokens: u64,
    /// Those of the input that were read from the provider's cache.
    pub cached_tokens: u64,
    /// Those that were written to it.
    pub cache_write_tokens: u64,
}
