//! The input and output of `agent run`. `Sampling` and `Reply` are in `../chat/src/types.rs`.
//!
//! A harness makes one `Call` of it for each trial:
//!
//! ```text
//! call.input   = {"model": "openai/small", "base_url": "http://127.0.0.1:8080/v1", "prompt": "..",
//!                 "sampling": {"temperature": 0}, "budget": {"tokens": 50000, "calls": 20}}
//! call.http    = ["POST retry=5 backoff=1s stall=10m http://127.0.0.1:8080".parse()?]
//! call.secrets = [Secret::from_env("ORIGIN Authorization: Bearer {OPENAI_API_KEY}")?]
//!             or [Secret::from_env("ORIGIN x-api-key: {ANTHROPIC_API_KEY}")?], or none
//! call.toolbox = the task's tools, all of which are offered to the model
//! ```
//!
//! The grant's words make the host try again, with real waits, after a 429, a 5xx, a broken
//! connection or a stall (docs/reference/http.md). Those are the values that a bare `retry` has, and a test
//! writes `backoff=1ms stall=200ms`. Only the last answer is recorded, and the loop never waits.
//!
//! However an episode ends by itself, the run is `ok` and its output is an [`Episode`]:
//!
//! ```text
//! {"stop": "done", "failure": null, "reason": "..", "answer": "42", "revision": "small-2026-01",
//!  "turns": 2, "calls": 1, "invalid_calls": 0, "input_tokens": 90, "output_tokens": 12, "cost": null,
//!  "truncation": {"result_bytes": 50000, "overflow": "elide"}, "messages": [
//!   {"role": "system", "text": ".."},
//!   {"role": "user", "text": ".."},
//!   {"role": "assistant", "text": "", "thinking": "", "finish": "complete", "cost": null, "elided": 0,
//!    "calls": [{"id": "c1", "name": "files_read", "arguments": "{\"path\": \"a\"}"}],
//!    "usage": {"input_tokens": 40, "output_tokens": 9, "cached_tokens": 0, "cache_write_tokens": 0},
//!    "revision": "small-2026-01", "fingerprint": null},
//!   {"role": "tool", "id": "c1", "tool": "files_read", "input": {"path": "a"}, "outcome": "ok",
//!    "run": "<64 hex digits>", "text": "..", "cut": 0},
//!   {"role": "assistant", "text": "42", ..}]}
//! ```
//!
//! An `error` outcome means that the input was wrong. A run that is stopped from outside (time, fuel,
//! a quota, an interrupt) has no output, so each [`Message`] is also written to **stderr** as it
//! happens, as one line of JSON. The lines that parse are the history so far.

use chat::{Protocol, Reply, Sampling};
use fumehood_sdk::{Value, input, output};

/// An episode to run.
#[input]
pub struct Input {
    /// `PROVIDER/ID`.
    pub model: String,
    /// Where the API is, such as `http://127.0.0.1:8080/v1`. Only `openai` and `anthropic` have a default.
    pub base_url: Option<String>,
    /// The API. By default it is `responses` at OpenAI's own address, `messages` for `anthropic`, and else `chat`.
    pub protocol: Option<Protocol>,
    /// The task, as the first user message.
    pub prompt: String,
    /// The system prompt. By default there is none.
    pub system: Option<String>,
    /// How replies are sampled.
    pub sampling: Option<Sampling>,
    /// What the episode may use.
    pub budget: Option<Budget>,
    /// What tokens cost. Without them the cost is unknown.
    pub prices: Option<Prices>,
    /// What the model is not shown.
    pub truncation: Option<Truncation>,
    /// Whether each result ends with `[run ID]`, 16 hex digits that an answer can cite. By default it does.
    pub show_runs: Option<bool>,
}

/// What an episode may use. A reply that passes `tokens` or `cost` ends it, and its calls are not run.
#[input]
#[derive(Default)]
pub struct Budget {
    /// Input and output tokens, over all turns. Where a server does not count, four bytes are taken as one.
    pub tokens: Option<u64>,
    /// Tool calls, valid or not.
    pub calls: Option<u64>,
    /// Replies from the model, by default 100.
    pub turns: Option<u64>,
    /// Money, in the currency of `prices`, which it needs.
    pub cost: Option<f64>,
    /// Turns in a row whose calls are all malformed, invalid or denied, by default 5.
    pub invalid_turns: Option<u64>,
}

/// The price of a million tokens.
#[input]
pub struct Prices {
    /// Of input.
    pub input: f64,
    /// Of output.
    pub output: f64,
    /// Of input that was read from the provider's cache, by default the same as other input.
    pub cached: Option<f64>,
    /// Of input that was written to it, by default a quarter more than other input.
    pub cache_write: Option<f64>,
}

/// What the model is not shown. The history keeps every message, and a tool's run its whole result.
#[input]
#[derive(Clone, Copy, serde::Serialize)]
#[serde(default)]
pub struct Truncation {
    /// A longer result loses its middle.
    pub result_bytes: usize,
    /// What happens when the server says that the context is full.
    pub overflow: Overflow,
}

impl Default for Truncation {
    fn default() -> Self {
        Self { result_bytes: 50_000, overflow: Overflow::Elide }
    }
}

/// What happens when the server says that the context is full.
#[input]
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Overflow {
    /// The older half of the results that are still shown give way to a note, until the request fits.
    Elide,
    /// The episode ends.
    Stop,
}

/// What happened.
#[output]
pub struct Episode {
    /// Why it ended.
    pub stop: Stop,
    /// Null if the model ended it, in which case only a check can say whether it did the task.
    pub failure: Option<Failure>,
    /// The same in a sentence, with the server's words if it failed.
    pub reason: String,
    /// Reasons to doubt the episode, each in a sentence.
    pub warnings: Vec<String>,
    /// The text of the model's last reply, unless the server broke that off.
    pub answer: String,
    /// The model that last answered, as the server names it.
    pub revision: Option<String>,
    /// How many replies there were.
    pub turns: u64,
    /// How many calls were made, valid or not. Skipped ones do not count.
    pub calls: u64,
    /// How many of them were invalid or denied.
    pub invalid_calls: u64,
    /// Null unless the server counted every turn's.
    pub input_tokens: Option<u64>,
    /// Likewise.
    pub output_tokens: Option<u64>,
    /// Null unless the tokens and their prices are known.
    pub cost: Option<f64>,
    /// The policy that was in force.
    pub truncation: Truncation,
    /// The whole history.
    pub messages: Vec<Message>,
}

/// Why an episode ended.
#[output]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// The model replied with no call.
    Done,
    /// The model, or its provider's filter, declined.
    Refusal,
    /// Budget: tokens.
    Tokens,
    /// Budget: calls, the episode's or the toolbox's.
    Calls,
    /// Budget: turns.
    Turns,
    /// Budget: money.
    Cost,
    /// Budget: the last reply was cut off at `max_tokens`.
    Length,
    /// Budget: the conversation does not fit the model's context.
    Context,
    /// Too many turns in a row had no valid call.
    InvalidAction,
    /// The server could not be reached, failed, broke a reply off, or did not speak the protocol.
    Infrastructure,
}

/// The category of an end that the model did not choose.
#[output]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Failure {
    /// Something that it may use ran out.
    Budget,
    /// It kept making calls that could not run.
    InvalidAction,
    /// It was not the model's doing.
    Infrastructure,
}

/// One entry of the history.
#[output]
#[serde(tag = "role", rename_all = "kebab-case")]
pub enum Message {
    /// The system prompt.
    System {
        /// Its text.
        text: String,
    },
    /// The task, or the news that a call was malformed.
    User {
        /// Its text.
        text: String,
    },
    /// A turn.
    Assistant {
        /// What the server sent.
        #[serde(flatten)]
        reply: Reply,
        /// Null unless its tokens and their prices are known.
        cost: Option<f64>,
        /// How many of the oldest results were elided from the request that it answers.
        elided: usize,
    },
    /// What came of a call. Each call has one, in order.
    Tool(ToolResult),
}

/// What came of a call.
#[output]
pub struct ToolResult {
    /// The call's id.
    pub id: String,
    /// The tool's name in the toolbox, or the name that the model made up.
    pub tool: String,
    /// Its input, or null if the arguments were not a JSON object.
    pub input: Value,
    /// The run's outcome (`ok`, `error`, `out-of-fuel` and so on), or why there was no run: `invalid`
    /// for arguments that do not fit, `denied` for a tool that is not granted, `skipped` past a budget.
    pub outcome: String,
    /// The child run's id, if there was one.
    pub run: Option<String>,
    /// What the model was told.
    pub text: String,
    /// How many bytes were cut from the middle of that.
    pub cut: usize,
}
