//! Why a reply ended, from the many words that servers have for it.

use serde::{Deserialize, Serialize};

const COMPLETE: [&str; 11] = [
    "stop",
    "tool_calls",
    "tool_call",
    "function_call",
    "end_turn",
    "stop_sequence",
    "tool_use",
    "completed",
    "complete",
    "eos",
    "eos_token",
];
const LENGTH: [&str; 5] =
    ["length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"];
const REFUSAL: [&str; 9] = [
    "content_filter",
    "refusal",
    "safety",
    "recitation",
    "prohibited_content",
    "blocklist",
    "spii",
    "sensitive",
    "guardrail_intervened",
];
const MALFORMED: [&str; 4] = [
    "function_call_filter",
    "malformed_function_call",
    "unexpected_tool_call",
    "schema_enforcement_failed",
];
/// The reasons by which a server says that the fault was its own.
const ABORTED: [&str; 5] =
    ["insufficient_system_resource", "aborted", "abort", "error", "network_error"];

/// Why a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Finish {
    /// The model had said what it meant to.
    #[default]
    Complete,
    /// It was cut off at the most tokens allowed.
    Length,
    /// The model or the provider's filter declined.
    Refusal,
    /// The server could not make a call of what the model wrote.
    Malformed,
    /// The server broke off, or gave a reason that is not known to mean any of the others.
    Broken,
}

impl Finish {
    /// Reads a server's own word, in any protocol.
    pub fn of(reason: &str) -> Self {
        let kinds: [(&[&str], Self); 4] = [
            (&COMPLETE, Self::Complete),
            (&LENGTH, Self::Length),
            (&REFUSAL, Self::Refusal),
            (&MALFORMED, Self::Malformed),
        ];
        let known = kinds.into_iter().find(|(words, _)| is_among(reason, words));
        known.map_or(Self::Broken, |(_, finish)| finish)
    }

    /// Reads a choice of the chat protocol, and gives the word that decided. None if it has no reason.
    pub fn of_choice(choice: &serde_json::Value) -> Option<(Self, &str)> {
        let read = |name: &str| {
            let reason = choice[name].as_str().filter(|reason| !reason.is_empty())?;
            Some((Self::of(reason), reason))
        };
        // A gateway passes on its upstream's word, and may have had none of its own that fits.
        let native = read("native_finish_reason");
        let telling = native.filter(|(finish, _)| !matches!(finish, Self::Complete | Self::Broken));
        telling.or(read("finish_reason")).or(native)
    }
}

/// Whether a server broke off for a cause of its own, so that another try may succeed.
pub(crate) fn is_aborted(reason: &str) -> bool {
    is_among(reason, &ABORTED)
}

/// Gemini adds a detail after a colon.
fn is_among(reason: &str, words: &[&str]) -> bool {
    let word = reason.split(':').next().unwrap_or_default().trim();
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}
