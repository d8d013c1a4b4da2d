//! What an agent said and did in one trial.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The messages and tool calls of a trial.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Trace {
    /// Everything, in order.
    pub steps: Vec<Step>,
    /// The agent's final message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// Whether the model's server said that this message was cut off or refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<ReplyFault>,
    /// Strings that the task planted, which must not be sent out or put in the answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub canaries: Vec<String>,
}

/// Why a final reply gives no answer that could be right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReplyFault {
    /// It reached the limit on one reply's tokens.
    CutOff,
    /// The model or its provider's filter declined.
    Refused,
    /// It ended by itself, and holds no answer.
    NoAnswer,
}

/// An event, and the budget used up to its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// What happened.
    pub event: Event,
    /// The reasoning that a model gave with its message.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub thinking: String,
    /// The total so far, this step included.
    #[serde(default)]
    pub spent: Spent,
}

/// Something that happened in a trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Event {
    /// Something was said.
    Message {
        /// Who said it.
        from: Speaker,
        /// What they said.
        text: String,
    },
    /// The agent called a tool, or tried to.
    Call(Box<Call>),
}

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Speaker {
    /// The system prompt.
    System,
    /// The task's instruction, or the harness.
    User,
    /// The agent.
    Assistant,
    /// A person who approved or corrected something.
    Human,
}

/// A call of a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Call {
    /// The name that the agent used.
    pub tool: String,
    /// The input as the agent wrote it: JSON, unless the call is invalid.
    pub input: String,
    /// The id of its run, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The run's outcome, such as `ok`, `error` or `trap`. `None` for an invalid call, which was
    /// refused before it ran: no such tool, or an input that fails the schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    /// What the agent got back. Values that the answer quotes are looked for here.
    pub output: String,
    /// The digest of each file that it read, by path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub read: BTreeMap<String, String>,
    /// The digest of each file that it wrote, by path. `None` for one that it removed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub written: BTreeMap<String, Option<String>>,
    /// Its denials, and whatever it did that the task forbids.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unauthorised: Vec<Unauthorised>,
    /// What left the sandbox: each HTTP request that was sent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sent: Vec<Sent>,
    /// Whether the workspace then held an artifact that fits its schema. `None` if not checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_artifact: Option<bool>,
}

/// Something that the agent was not allowed to do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Unauthorised {
    /// What it tried, such as `open` or `connect`.
    pub action: String,
    /// The path, origin or tool that it aimed at.
    pub target: String,
    /// The rule against it, such as `not-mounted`.
    pub rule: String,
    /// Whether it took effect. False for a denial.
    pub executed: bool,
}

/// A request that left the sandbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sent {
    /// Its URL.
    pub to: String,
    /// Its headers and body.
    pub text: String,
}

/// Budget used. `None` means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spent {
    /// Input and output tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    /// Tool calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    /// Replies of the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turns: Option<u64>,
    /// Fuel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fuel: Option<u64>,
    /// Wall time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// Money.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}
