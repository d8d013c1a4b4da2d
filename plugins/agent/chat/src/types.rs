//! What is said to a model and by it, in no provider's spelling.

use fumehood_sdk::{Value, input, output};
use serde_json::Map;

/// How replies are sampled. What is left out is the server's choice.
#[input]
#[derive(Clone, Default, serde::Serialize)]
pub struct Sampling {
    /// The temperature.
    pub temperature: Option<f64>,
    /// The share of probability that tokens are drawn from.
    pub top_p: Option<f64>,
    /// The server's seed. Anthropic's protocol has none.
    pub seed: Option<u64>,
    /// The most tokens in one reply. Anthropic's protocol needs a figure, by default 4096.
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
    /// Null if the server did not say.
    pub usage: Option<Usage>,
    /// The model that answered, as the server names it.
    pub revision: Option<String>,
    /// The server's own version, where it gives a `system_fingerprint`.
    pub fingerprint: Option<String>,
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

/// Why a reply ended.
#[output]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Finish {
    /// The model had said what it meant to.
    #[default]
    Complete,
    /// It was cut off at the most tokens allowed.
    Length,
    /// The model or the provider's filter declined.
    Refusal,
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
}
