//! A tool's result as text, where its schema says which field is text.
//!
//! The field's `x-text` is `true`, or for a list of objects, a pattern for each, such as
//! `"{path} {size}"`. Its `x-first-line` names the field that has the number of its first line.

use serde_json::Value;

/// The name and the schema of the field that is text.
pub(crate) fn field(schema: &Value) -> Option<(&String, &Value)> {
    schema["properties"].as_object()?.iter().find(|(_, field)| field.get("x-text").is_some())
}

/// The text, unless it is empty, and then the other fields as JSON. A result with no such field
/// gives `None`.
pub(crate) fn blocks(schema: &Value, result: &Value) -> Option<Vec<String>> {
    let (name, marks) = field(schema)?;
    let mut others = result.as_object()?.clone();
    let mut text = lines(&others.remove(name)?, marks["x-text"].as_str());
    if text.is_empty() {
        return Some(vec![result.to_string()]);
    }
    if let Some(first) = marks["x-first-line"].as_str().and_then(|name| result[name].as_u64()) {
        text = numbered(&text, first);
    }
    let others = (!others.is_empty()).then(|| Value::from(others).to_string());
    Some([text].into_iter().chain(others).collect())
}

/// A value as text, with a line for each item of a list.
fn lines(value: &Value, pattern: Option<&str>) -> String {
    match (value, pattern) {
        (Value::Null, _) => String::new(),
        (Value::String(text), _) => text.clone(),
        (Value::Array(items), _) => {
            items.iter().map(|item| lines(item, pattern)).collect::<Vec<_>>().join("\n")
        }
        (Value::Object(_), Some(pattern)) => filled(pattern, value),
        _ => value.to_string(),
    }
}

/// A pattern with each `{name}` replaced by that field of an object. A field is given only once, so
/// that no pattern multiplies a result.
fn filled(pattern: &str, object: &Value) -> String {
    const MAX_PATTERN: usize = 100;
    let mut unused = object.clone();
    let mut text = String::new();
    let mut rest = &pattern[..pattern.floor_char_boundary(MAX_PATTERN)];
    while let Some((before, after)) = rest.split_once('{')
        && let Some((name, after)) = after.split_once('}')
    {
        text += before;
        text += &lines(&unused[name].take(), None);
        rest = after;
    }
    (text + rest).trim_end_matches([' ', '\n']).to_owned()
}

fn numbered(text: &str, first: u64) -> String {
    let numbers = u128::from(first)..;
    numbers.zip(text.split_inclusive('\n')).map(|(at, line)| format!("{at}\t{line}")).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_that_looks_like_a_pattern_stays_text() {
        let schema = json!({"properties": {"rows": {"x-text": "{a}: {b} {a}"}}});
        let result = json!({"rows": [{"a": "{b}", "b": [1, "x"]}, {"a": "y"}], "more": true});
        assert_eq!(blocks(&schema, &result).unwrap(), ["{b}: 1\nx\ny:", r#"{"more":true}"#]);
        assert_eq!(blocks(&schema, &json!({"rows": []})).unwrap(), [r#"{"rows":[]}"#]);
    }
}
