//! Finding the replies in a row, however the program that wrote it wraps them.

use fumehood_providers::{Finish, split_thinking};
use serde_json::{Map, Value};

use crate::documents::Reply;
use crate::options::as_text;

/// The names of a field that holds replies, the plainest first. A row may have only one of the
/// first rank that it has any of.
pub(super) const REPLIES: [&[&str]; 4] = [
    &[
        "completion",
        "completions",
        "response",
        "responses",
        "reply",
        "replies",
        "generation",
        "generations",
        "generated_text",
        "prediction",
        "predictions",
        "model_output",
        "model_response",
        "model_answer",
        "output_text",
        "choices",
        "resps",
    ],
    &["output", "outputs", "message"],
    &["messages", "conversation", "conversations"],
    &["content", "text", "answer", "solution", "code", "body", "result"],
];
/// The names of a field that holds what the model was asked.
const PROMPTS: [&str; 5] = ["prompt", "question", "problem", "instruction", "input"];
const ASSISTANTS: [&str; 4] = ["assistant", "model", "gpt", "ai"];
/// The types of the parts of a message that are its text.
const SPOKEN: [&str; 3] = ["text", "output_text", "input_text"];

type Object = Map<String, Value>;

/// A field's name in lower case, with `_` between its words.
pub(super) fn plain(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-'], "_")
}

/// The value of the field that has this plain name.
pub(super) fn field<'r>(row: &'r Object, name: &str) -> Option<&'r Value> {
    row.get(name).or_else(|| row.iter().find(|(key, _)| plain(key) == name).map(|(_, value)| value))
}

/// The replies in a value. An error says why they cannot be told.
pub(super) fn replies(value: &Value) -> Result<Vec<Reply>, String> {
    match value {
        Value::Object(object) => in_object(object, None),
        Value::Array(items) if items.iter().any(|item| role(item).is_some()) => {
            match items.iter().rfind(|item| role(item).is_some()).filter(|last| is_assistant(last))
            {
                Some(last) => replies(last),
                None => Err("its messages do not end with the assistant's".to_owned()),
            }
        }
        Value::Array(items) if !items.is_empty() && items.iter().all(is_part) => {
            Ok(vec![said(value)])
        }
        Value::Array(items) => {
            Ok(items.iter().map(replies).collect::<Result<Vec<_>, _>>()?.concat())
        }
        Value::Number(number) if number.is_f64() && number.to_string().contains('e') => {
            Err("its reply is a number that would lose digits; write it as a string".to_owned())
        }
        _ => Ok(vec![said(value)]),
    }
}

/// The replies in an object: in the field that is `chosen`, or else in the one that plainly has them.
pub(super) fn in_object(object: &Object, chosen: Option<&str>) -> Result<Vec<Reply>, String> {
    if chosen.is_none()
        && let Some(error) = failure(object)
    {
        return Ok(vec![Reply {
            text: String::new(),
            finish: Finish::Broken,
            reason: Some(error),
        }]);
    }
    let is_message = ["role", "from"].iter().any(|name| object.contains_key(*name));
    let content = object.get("content").or(object.get("value")).filter(|_| is_message);
    let mut found = match (chosen, content) {
        (Some(name), _) => replies(field(object, &plain(name)).ok_or_else(|| lacking(object))?)?,
        (None, Some(content)) => vec![said(content)],
        (None, None) => replies(holder(object)?)?,
    };
    let refusal = object.get("refusal").and_then(Value::as_str).filter(|text| !text.is_empty());
    let details = object.get("incomplete_details").map(|details| &details["reason"]);
    let reasons = [field(object, "finish_reason"), field(object, "stop_reason"), details];
    let reason =
        reasons.into_iter().flatten().filter_map(Value::as_str).find(|one| !one.is_empty());
    for reply in &mut found {
        if let Some(refusal) = refusal {
            reply.text += refusal;
            reply.finish = Finish::Refusal;
        } else if let Some(reason) = reason.filter(|reason| Finish::of(reason) != Finish::Complete)
        {
            reply.finish = Finish::of(reason);
            reply.reason = Some(format!("{reason:.200}"));
        }
    }
    Ok(found)
}

/// What a row says that the model was asked.
pub(super) fn prompt(row: &Object) -> Option<String> {
    let asked = PROMPTS.iter().chain(REPLIES[2]).find_map(|name| field(row, name))?;
    let Value::Array(messages) = asked else { return asked.as_str().map(String::from) };
    let first = messages.iter().find(|one| matches!(role(one), Some("user" | "human")))?;
    Some(text(first.get("content").or(first.get("value"))?))
}

fn holder(object: &Object) -> Result<&Value, String> {
    for (rank, names) in REPLIES.into_iter().enumerate() {
        let found: Vec<_> =
            object.iter().filter(|(key, _)| names.contains(&&*plain(key))).collect();
        match found[..] {
            [] => {}
            // Beside a question, such a field is as likely to be the data set's own.
            [(name, _)]
                if rank == REPLIES.len() - 1
                    && prompt(object).is_some()
                    && plain(name) != "text" =>
            {
                return Err(format!("{name:?} may be the right answer, and not a model's reply"));
            }
            [(_, value)] => return Ok(value),
            [(first, _), (second, _), ..] => {
                return Err(format!("either {first:?} or {second:?} may be the reply"));
            }
        }
    }
    Err(lacking(object))
}

fn lacking(object: &Object) -> String {
    let names: Vec<&String> = object.keys().collect();
    format!("the reply is in none of its fields, which are {}", super::listed(&names))
}

/// The error that a provider's batch has in place of a reply. An `error` beside a reply's text may
/// be a checker's, so that is none.
fn failure(object: &Object) -> Option<String> {
    let is_blank = |value: &Value| value.is_null() || *value == false || *value == "";
    let error = object.get("error").filter(|error| !is_blank(error))?;
    let has_reply =
        holder(object).is_ok_and(|held| !is_blank(held) && *held != Value::Array(vec![]));
    (!has_reply).then(|| format!("{:.500}", as_text(error.get("message").unwrap_or(error))))
}

fn role(message: &Value) -> Option<&str> {
    message.get("role").or(message.get("from"))?.as_str()
}

fn is_assistant(message: &Value) -> bool {
    role(message).is_some_and(|role| ASSISTANTS.iter().any(|one| one.eq_ignore_ascii_case(role)))
}

fn is_part(item: &Value) -> bool {
    item["type"]
        .as_str()
        .is_some_and(|kind| SPOKEN.contains(&kind) || kind == "thinking" || kind == "reasoning")
}

/// A message's content, which is text or a list of parts.
fn text(content: &Value) -> String {
    match content {
        Value::Null => String::new(),
        Value::Array(parts) => {
            let spoken =
                |part: &&Value| part["type"].as_str().is_none_or(|kind| SPOKEN.contains(&kind));
            parts
                .iter()
                .filter(spoken)
                .filter_map(|part| part.get("text").unwrap_or(part).as_str())
                .collect()
        }
        other => as_text(other),
    }
}

/// A reply as the loop would have read it, without its reasoning.
fn said(content: &Value) -> Reply {
    let whole = text(content);
    Reply { text: split_thinking(&whole).1.to_owned(), finish: Finish::Complete, reason: None }
}
