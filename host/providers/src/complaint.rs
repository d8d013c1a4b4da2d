//! What a server means when it sends an error in place of a reply.

use serde_json::Value;

/// The codes of a filter that stopped the request.
const POLICIES: [&str; 5] =
    ["cyber_policy", "bio_policy", "invalid_prompt", "content_policy_violation", "content_filter"];
/// The codes of an account that can no longer be used, under any status.
const CLOSED: [&str; 3] = ["insufficient_quota", "access_terminated", "account_deactivated"];
/// The codes that stand for a status, where the error came under 200.
const STATUSES: [(&str, u16); 5] = [
    ("rate_limit_exceeded", 429),
    ("rate_limit_error", 429),
    ("server_error", 500),
    ("api_error", 500),
    ("overloaded_error", 529),
];
/// How servers say that a request is too long. They share no code for it.
const OVERFLOW: [&str; 10] = [
    "context length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum prompt length",
    "maximum model length",
    "max model len",
    "exceeds the maximum number of tokens",
];
/// How they say that a filter stopped it, if they have no code for that.
const FILTERED: [&str; 4] =
    ["content filter", "content policy", "usage policy", "requires moderation"];
/// How they say that the model wrote a call which they could not read.
const MALFORMED: [&str; 3] =
    ["error parsing tool call", "failed to parse tool call", "tool use failed"];
/// How a gateway passes on its upstream's trouble under 200, if it gives no status.
const BUSY: [&str; 5] =
    ["overloaded", "provider returned error", "rate limit", "timed out", "try again"];

/// A server's error.
#[derive(Debug)]
pub struct Complaint {
    /// The response's status, or for an error under 200, the one that the error gives.
    pub status: u16,
    /// The server's own words.
    pub message: String,
    /// What kind of error it is.
    pub cause: Cause,
}

/// The kinds of error, by what can be done about each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The conversation does not fit the model's context.
    Overflow,
    /// The provider's filter would not pass the request.
    Filtered,
    /// The model wrote a call that the server could not read.
    Malformed,
    /// The server is busy or has failed, and another try may succeed.
    Passing,
    /// No retry mends it, as with an unknown model, a refused parameter, a bad key or no credit.
    Lasting,
}

/// A response's body as JSON, or if it is not JSON, as a string.
pub fn read_body(body: &[u8]) -> Value {
    let (text, ..) = encoding_rs::UTF_8.decode(body);
    serde_json::from_str(&text).unwrap_or_else(|_| text.into())
}

impl Complaint {
    /// Reads a response's body, which need not be JSON.
    pub fn read(status: u16, body: &[u8]) -> Self {
        Self::of(status, &read_body(body))
    }

    /// Reads a body that has been parsed.
    pub fn of(status: u16, body: &Value) -> Self {
        // Gemini wraps an error in an array.
        let body = body.get(0).unwrap_or(body);
        let error = error_in(body);
        let places = [error.map(|error| &error["message"]), error, body.get("message"), Some(body)];
        let mut texts = places.into_iter().flatten().filter_map(Value::as_str);
        let message = texts.find(|text| !text.is_empty());
        let message = message.map_or_else(|| body.to_string(), String::from);
        let (status, cause) = match (status, error) {
            (200..=299, None) => (status, Cause::Lasting),
            (200..=299, Some(error)) => {
                let status = status_of(error).unwrap_or(status);
                (status, cause(status, error))
            }
            _ => (status, cause(status, error.unwrap_or(body))),
        };
        Self { status, message, cause }
    }
}

/// The error in a body, where any protocol or gateway puts it.
pub(crate) fn error_in(body: &Value) -> Option<&Value> {
    [&body["error"], &body["choices"][0]["error"]].into_iter().find(|error| !error.is_null())
}

/// Whether a status may be different at the next try. 501 and 505 say that it never will.
pub(crate) fn may_pass(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..=504 | 506..=599)
}

fn has_code(error: &Value, code: &str) -> bool {
    error["code"] == code || error["type"] == code
}

fn status_of(error: &Value) -> Option<u16> {
    let code = &error["code"];
    let number = code.as_u64().or_else(|| code.as_str()?.parse().ok());
    let named = || STATUSES.into_iter().find(|(name, _)| has_code(error, name));
    let status = number.filter(|number| (400..600).contains(number)).map(|number| number as u16);
    status.or_else(|| Some(named()?.1))
}

/// A code decides before any wording, since a rate limit may speak of tokens and lengths too.
fn cause(status: u16, error: &Value) -> Cause {
    let words = error.to_string().to_lowercase().replace('_', " ");
    let about_request = matches!(status, 200..=299 | 400 | 403 | 422 | 500);
    let says = |phrases: &[&str]| about_request && phrases.iter().any(|one| words.contains(one));
    if POLICIES.iter().any(|code| has_code(error, code)) {
        Cause::Filtered
    } else if CLOSED.iter().any(|code| has_code(error, code)) {
        Cause::Lasting
    } else if says(&MALFORMED) {
        Cause::Malformed
    } else if status == 413 && !has_code(error, "rate_limit_exceeded") || says(&OVERFLOW) {
        Cause::Overflow
    } else if says(&FILTERED) {
        Cause::Filtered
    } else if may_pass(status) || status < 300 && says(&BUSY) {
        Cause::Passing
    } else {
        Cause::Lasting
    }
}
