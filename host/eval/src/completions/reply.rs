//! Finding the replies in a row, however the program that wrote it wraps them.

use fumehood_providers::{Finish, split_thinking};
use serde_json::{Map, Value};

use super::ending;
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
    &["content", "text", "answer", "solution", "code", "body", "result", "pred", "predict"],
];
/// Those names that a data set also gives to its right answer.
const REFERENCES: [&str; 4] = ["answer", "solution", "code", "result"];
/// The words that mark a field of any name as a model's, as in `llama_pred`.
const MARKS: [&str; 8] = [
    "pred",
    "predict",
    "predicted",
    "prediction",
    "response",
    "completion",
    "generated",
    "generation",
];
/// The last words of the names of fields that only describe a reply, as in `response_id`.
const DETAILS: [&str; 6] = ["id", "at", "time", "format", "type", "tokens"];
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
        Value::Array(items) if is_likelihood(items) => {
            Err("it has log-likelihoods, and no reply that a check could judge".to_owned())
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
        && let Some(failure) = ending::failure(object, holder(object).ok())
    {
        return Ok(vec![failure]);
    }
    let is_message = ["role", "from"].iter().any(|name| object.contains_key(*name));
    let content = object.get("content").or(object.get("value")).filter(|_| is_message);
    let mut found = match (chosen, content) {
        (Some(name), _) => replies(field(object, &plain(name)).ok_or_else(|| lacking(object))?)?,
        (None, Some(content)) => vec![said(content)],
        (None, None) => replies(holder(object)?)?,
    };
    ending::mark(&mut found, |name| field(object, name));
    Ok(found)
}

/// What a row says that the model was asked. lm-eval keeps that in `doc`.
pub(super) fn prompt(row: &Object) -> Option<String> {
    let Some(asked) = PROMPTS.iter().chain(REPLIES[2]).find_map(|name| field(row, name)) else {
        return prompt(row.get("doc")?.as_object()?);
    };
    let Value::Array(messages) = asked else { return asked.as_str().map(String::from) };
    let first = messages.iter().find(|one| matches!(role(one), Some("user" | "human")))?;
    Some(text(first.get("content").or(first.get("value"))?))
}

/// The value of the field that plainly has an object's replies.
fn holder(object: &Object) -> Result<&Value, String> {
    let either = |one: &str, other: &str| format!("either {one:?} or {other:?} may be the reply");
    for (rank, names) in REPLIES.into_iter().enumerate() {
        let mut found = object.iter().filter(|(key, _)| names.contains(&&*plain(key)));
        let Some((name, value)) = found.next() else { continue };
        let is_rival = |(key, text): &(&String, &Value)| {
            rank > 0 && *key != name && text.is_string() && is_marked(key)
        };
        if let Some((rival, _)) = found.next().or(object.iter().find(is_rival)) {
            return Err(either(name, rival));
        }
        // Beside a question, such a field is as likely to be the data set's own.
        if REFERENCES.contains(&&*plain(name)) && prompt(object).is_some() {
            return Err(format!("{name:?} may be the right answer, and not a model's reply"));
        }
        return Ok(value);
    }
    Err(lacking(object))
}

/// Whether a field's name says that a model wrote it.
fn is_marked(name: &str) -> bool {
    let name = plain(name);
    name.split('_').any(|word| MARKS.contains(&word))
        && !name.rsplit('_').next().is_some_and(|last| DETAILS.contains(&last))
}

/// Whether a list is lm-eval's log-likelihood of an option, and whether that was the likeliest.
fn is_likelihood(items: &[Value]) -> bool {
    let [number, flag] = items else { return false };
    as_text(number).parse().is_ok_and(|number: f64| number <= 0.0)
        && as_text(flag).to_lowercase().parse::<bool>().is_ok()
}

fn lacking(object: &Object) -> String {
    let names: Vec<&String> = object.keys().collect();
    format!("the reply is in none of its fields, which are {}", super::listed(&names))
}

fn role(message: &Value) -> Option<&str> {
    message.get("role").or(message.get("from"))?.as_str()
}

fn is_assistant(message: &Value) -> bool {
    role(message).is_some_and(|role| ASSISTANTS.iter().any(|one| one.eq_ignore_ascii_case(role)))
}

fn is_part(item: &Value) -> bool {
    item["type"].as_str().is_some_and(|kind| {
        SPOKEN.contains(&kind) || kind == "thinking" || kind == "reasoning" || kind == "refusal"
    })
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
    let mut parts = content.as_array().into_iter().flatten();
    let refusal = parts.find_map(|part| part["refusal"].as_str());
    Reply {
        text: split_thinking(&whole).1.to_owned() + refusal.unwrap_or_default(),
        finish: if refusal.is_some() { Finish::Refusal } else { Finish::Complete },
        reason: None,
    }
}
