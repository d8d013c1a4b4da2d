//! How a saved reply ended, from what the provider or the harness wrote beside it.

use fumehood_providers::{Cause, Complaint, Finish};
use serde_json::{Map, Value, json};

use crate::documents::Reply;
use crate::options::as_text;

/// The fields that say why a reply ended, the plainest first.
const REASONS: [&str; 4] = ["finish_reason", "stop_reason", "done_reason", "finish_reasons"];
/// The types of a result in Anthropic's batches that have no reply and no error.
const UNANSWERED: [&str; 2] = ["expired", "canceled"];

/// Marks the replies that an object holds with the endings that it states.
pub(super) fn mark<'o>(replies: &mut [Reply], field: impl Fn(&str) -> Option<&'o Value>) {
    let text = |name: &str| field(name).and_then(Value::as_str).filter(|text| !text.is_empty());
    let status = field("status").filter(|_| text("object") == Some("response"));
    let details = field("incomplete_details").map(|details| &details["reason"]);
    let stated: Vec<&Value> =
        REASONS.into_iter().filter_map(&field).chain(details).chain(status).collect();
    for (index, reply) in replies.iter_mut().enumerate() {
        // A list has a reason for each reply.
        let mut own =
            stated.iter().filter_map(|reason| reason.get(index).unwrap_or(reason).as_str());
        let reason = own.find(|reason| !reason.is_empty());
        if let Some(refusal) = text("refusal") {
            reply.text += refusal;
            reply.finish = Finish::Refusal;
        } else if let Some(reason) = reason.filter(|reason| Finish::of(reason) != Finish::Complete)
        {
            reply.finish = Finish::of(reason);
            reply.reason = Some(format!("{reason:.200}"));
        }
    }
}

/// What a provider's batch has in place of a reply. An `error` beside a reply's text may be a
/// checker's, so that is none.
pub(super) fn failure(object: &Map<String, Value>, held: Option<&Value>) -> Option<Reply> {
    let is_blank = |value: &&Value| {
        value.is_null() || **value == false || **value == "" || **value == json!([])
    };
    let unanswered = object.get("type").filter(|kind| UNANSWERED.iter().any(|one| *kind == one));
    let error = object.get("error").filter(|error| !is_blank(error)).or(unanswered)?;
    let has_failed = |held: &Value| held["status_code"].as_u64() >= Some(400);
    if held.is_some_and(|held| !is_blank(&held) && !has_failed(held)) {
        return None;
    }
    // Some batches wrap the error twice.
    let error = error.get("error").unwrap_or(error);
    let is_filtered = Complaint::of(400, &json!({"error": error})).cause == Cause::Filtered;
    Some(Reply {
        text: String::new(),
        finish: if is_filtered { Finish::Refusal } else { Finish::Broken },
        reason: Some(format!("{:.500}", as_text(error.get("message").unwrap_or(error)))),
    })
}
