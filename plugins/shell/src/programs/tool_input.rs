//! A tool's input, from `KEY=VALUE` words that its schema gives types to.

use serde_json::{Map, Value};

use crate::call::{Call, Result};

/// Schemas may refer to themselves, so references are followed only this far.
const DEPTH: usize = 8;

pub(super) async fn parse(call: &Call<'_>, schema: &Value, words: &[String]) -> Result<Value> {
    let mut whole = Map::new();
    let mut fields = Map::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let (key, text) = match word.split_once('=') {
            Some(pair) => pair,
            None if word == "--input" => (word.as_str(), words.next().map_or("", String::as_str)),
            None => return Err(format!("{word:?} is not KEY=VALUE; --help lists the keys").into()),
        };
        if key == "--input" {
            whole = whole_input(call, text).await?;
            continue;
        }
        let Some(field) = schema["properties"].get(key) else {
            let keys = schema["properties"].as_object().into_iter().flat_map(Map::keys);
            let keys = keys.map(String::as_str).collect::<Vec<_>>().join(", ");
            return Err(format!("there is no key {key:?}; there are {keys}").into());
        };
        let text = match text.strip_prefix('@') {
            Some(path) if !path.starts_with('@') => call.path(path),
            Some(escaped) => escaped.to_owned(),
            None => text.to_owned(),
        };
        let forms = forms(schema, field, DEPTH);
        let list = forms.iter().find(|form| has_type(form, "array"));
        match (list, typed(&forms, &text), fields.get_mut(key)) {
            (Some(list), _, Some(Value::Array(items))) => items.push(item(schema, list, &text)),
            (_, _, Some(_)) => return Err(format!("{key} is given twice").into()),
            (Some(list), value, None) if !value.is_array() => {
                fields.insert(key.to_owned(), vec![item(schema, list, &text)].into());
            }
            (_, value, None) => drop(fields.insert(key.to_owned(), value)),
        }
    }
    whole.extend(fields);
    Ok(whole.into())
}

async fn whole_input(call: &Call<'_>, text: &str) -> Result<Map<String, Value>> {
    let json = match text.strip_prefix('@').or((text == "-").then_some(text)) {
        Some(file) => call.read(file).await?,
        None => text.into(),
    };
    Ok(serde_json::from_slice(&json)
        .map_err(|error| format!("--input is no JSON object: {error}"))?)
}

/// The plain schemas that a value may fit, with references and alternatives opened.
fn forms<'a>(root: &'a Value, schema: &'a Value, depth: usize) -> Vec<&'a Value> {
    let target = schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?));
    let lists = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array());
    let inner: Vec<&Value> = lists.flatten().chain(target).collect();
    match depth.checked_sub(1) {
        Some(depth) if !inner.is_empty() => {
            inner.into_iter().flat_map(|one| forms(root, one, depth)).collect()
        }
        _ => vec![schema],
    }
}

fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        one => one.as_str().into_iter().collect(),
    }
}

fn has_type(schema: &Value, name: &str) -> bool {
    types(schema).contains(&name)
}

fn item(root: &Value, list: &Value, text: &str) -> Value {
    typed(&forms(root, &list["items"], DEPTH), text)
}

/// A text as JSON, if the schema takes that kind of value, and otherwise as a string.
fn typed(forms: &[&Value], text: &str) -> Value {
    let Ok(value) = serde_json::from_str::<Value>(text) else { return text.into() };
    let names: &[&str] = match value {
        Value::Bool(_) => &["boolean"],
        Value::Number(_) => &["number", "integer"],
        Value::Array(_) => &["array"],
        Value::Object(_) => &["object"],
        Value::Null | Value::String(_) => &[],
    };
    let fits =
        |form: &&Value| types(form).is_empty() || names.iter().any(|name| has_type(form, name));
    if forms.iter().any(fits) { value } else { text.into() }
}

/// A line or two for each key of a schema.
pub(super) fn describe(schema: &Value) -> String {
    let mut text = String::new();
    for (key, field) in schema["properties"].as_object().into_iter().flatten() {
        let mut kinds = Vec::new();
        for form in forms(schema, field, DEPTH) {
            let listed = form["enum"].as_array().into_iter().flatten().chain(form.get("const"));
            let choices: Vec<String> =
                listed.filter_map(Value::as_str).map(str::to_owned).collect();
            match choices.is_empty() {
                true => kinds.extend(types(form).into_iter().map(str::to_uppercase)),
                false => kinds.extend(choices),
            }
        }
        kinds.retain(|kind| kind != "NULL");
        let kinds = if kinds.is_empty() { "JSON".to_owned() } else { kinds.join("|") };
        let is_required =
            schema["required"].as_array().is_some_and(|all| all.iter().any(|one| one == key));
        text += &format!("  {key}={kinds}{}\n", if is_required { " (required)" } else { "" });
        if let Some(description) = field["description"].as_str() {
            text += &format!("      {}\n", description.replace('\n', " "));
        }
    }
    text
}
