//! `{{field}}` in a task file's text.

use std::collections::BTreeMap;

use fumehood_record::json;
use serde_json::value::RawValue;
use toml::Value;

/// The name that stands for the agent's final message, in a check's input.
pub(super) const MESSAGE: &str = "message";
/// How often one check's input may name it.
const MAX_MESSAGES: usize = 16;
const BRACES: &str = r#"{{"{{"}}"#;

/// A dataset's row. Each value is kept as its JSON text, so that no number loses a digit.
pub(super) type Row = BTreeMap<String, Box<RawValue>>;

#[derive(Debug, PartialEq)]
enum Piece<'t> {
    Text(&'t str),
    Field(&'t str),
}

/// Braces around anything but a name are text, as in `\frac{{a+b}}{2}`.
fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let in_name = |c: char| c.is_alphanumeric() || "_-. ".contains(c);
    let (mut pieces, mut from) = (Vec::new(), 0);
    while let Some(open) = text[from..].find("{{").map(|at| from + at) {
        let after = &text[open + 2..];
        let (name, rest) = after.split_at(after.find(|c| !in_name(c)).unwrap_or(after.len()));
        let (piece, rest) = match (text[open..].strip_prefix(BRACES), rest.strip_prefix("}}")) {
            (Some(rest), _) => (Piece::Text("{{"), rest),
            (_, Some(rest)) if !name.trim().is_empty() => (Piece::Field(name.trim()), rest),
            _ => {
                from = open + 1;
                continue;
            }
        };
        pieces.extend([Piece::Text(&text[..open]), piece]);
        (text, from) = (rest, 0);
    }
    pieces.push(Piece::Text(text));
    pieces.retain(|piece| *piece != Piece::Text(""));
    pieces
}

/// The fields that a text names.
pub(super) fn fields(text: &str) -> impl Iterator<Item = &str> {
    let names = pieces(text).into_iter().filter_map(|piece| match piece {
        Piece::Field(name) => Some(name),
        Piece::Text(_) => None,
    });
    names.flat_map(|name| [name].into_iter().chain(alternatives(name)))
}

/// The fields of a name such as `query or title`, which means the first that a row has.
fn alternatives(name: &str) -> impl Iterator<Item = &str> {
    name.split(" or ").map(str::trim).filter(move |one| *one != name)
}

/// Every string in a value.
pub(super) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Table(table) => table.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Whether showing one field shows any of another.
pub(super) fn overlaps(a: &str, b: &str) -> bool {
    folded(a).chain(['.']).zip(folded(b).chain(['.'])).all(|(a, b)| a == b)
}

fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars().flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c })
}

/// About how many bytes [`lookup`] reads to find a field that is not spelt as one of the row's keys.
pub(super) fn search_cost(row: &Row, name: &str) -> u64 {
    if row.contains_key(name) {
        return 0;
    }
    let outer = name.split_once('.').and_then(|(outer, _)| lookup(row, outer).ok());
    let parsed = outer.map_or(0, str::len) * name.matches('.').count();
    (row.len() * (1 + name.len() / 4) + parsed / 4) as u64
}

/// A field's JSON text. Letter case counts only where two names differ in nothing else.
pub(super) fn lookup<'r>(row: &'r Row, name: &str) -> Result<&'r str, String> {
    let top = |name: &str| {
        let loosely = || row.iter().find(|(key, _)| folded(key).eq(folded(name)));
        row.get(name).or_else(|| Some(loosely()?.1)).map(|value| value.get())
    };
    let inner = |text: &'r str, name: &str| match name.parse::<usize>() {
        Ok(index) if text.starts_with('[') => {
            Some(serde_json::from_str::<Vec<&RawValue>>(text).ok()?.get(index).copied()?.get())
        }
        _ => json::members(text).get(name).copied(),
    };
    let nested = || {
        let mut names = name.split('.');
        let first = top(names.next()?)?;
        names.try_fold(first, inner)
    };
    let either = || alternatives(name).find_map(|one| lookup(row, one).ok());
    match top(name).or_else(nested).or_else(either) {
        Some("null") => Err(format!("the field {name:?} is null")),
        Some(value) => Ok(value),
        None => {
            let names: Vec<&str> = row.keys().take(20).map(String::as_str).collect();
            Err(format!("there is no field {name:?}, only {}", names.join(", ")))
        }
    }
}

/// A string's own text, or any other value's JSON.
pub(super) fn as_text(value: &str) -> String {
    serde_json::from_str(value).unwrap_or_else(|_| value.to_owned())
}

/// Fills in a text. Without a dataset, it is taken as it stands.
pub(super) fn fill(text: &str, row: Option<&Row>) -> Result<String, String> {
    let Some(row) = row else { return Ok(text.to_owned()) };
    let piece = |piece| match piece {
        Piece::Text(text) => Ok(text.to_owned()),
        Piece::Field(name) => lookup(row, name).map(as_text),
    };
    pieces(text).into_iter().map(piece).collect()
}

/// Writes JSON, in pieces between which the final message goes.
pub(super) struct Input<'r> {
    row: Option<&'r Row>,
    /// Whether there is a final message to speak of.
    message: bool,
    done: Vec<String>,
    out: String,
}

impl<'r> Input<'r> {
    pub(super) fn new(row: Option<&'r Row>, message: bool) -> Self {
        Self { row, message, done: Vec::new(), out: String::new() }
    }

    /// Adds a member of the input. `schema` is that member's.
    pub(super) fn member(
        &mut self,
        key: &str,
        value: &Value,
        schema: &serde_json::Value,
    ) -> Result<(), String> {
        self.out += if self.out.is_empty() && self.done.is_empty() { "{" } else { "," };
        self.out += &format!("{}:", json::quote(key));
        self.value(value, schema)
    }

    pub(super) fn finish(mut self) -> Vec<String> {
        self.out += if self.out.is_empty() && self.done.is_empty() { "{}" } else { "}" };
        self.done.push(self.out);
        self.done
    }

    fn value(&mut self, value: &Value, schema: &serde_json::Value) -> Result<(), String> {
        match value {
            Value::String(text) => return self.string(text, schema),
            Value::Float(float) if !float.is_finite() => {
                return Err("JSON has no such number".into());
            }
            Value::Float(float) => self.out += &format!("{float:?}"),
            Value::Integer(integer) => self.out += &integer.to_string(),
            Value::Boolean(boolean) => self.out += &boolean.to_string(),
            Value::Datetime(time) => self.out += &json::quote(&time.to_string()),
            Value::Array(items) => {
                self.out.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.out += if index > 0 { "," } else { "" };
                    self.value(item, &schema["items"])?;
                }
                self.out.push(']');
            }
            Value::Table(table) => {
                self.out.push('{');
                for (index, (key, item)) in table.iter().enumerate() {
                    self.out +=
                        &format!("{}{}:", if index > 0 { "," } else { "" }, json::quote(key));
                    self.value(item, &schema["properties"][key])?;
                }
                self.out.push('}');
            }
        }
        Ok(())
    }

    fn string(&mut self, text: &str, schema: &serde_json::Value) -> Result<(), String> {
        let (pieces, message) = (pieces(text), self.message);
        let is_message = |name: &str| message && name == MESSAGE;
        if let ([Piece::Field(name)], Some(row)) = (pieces.as_slice(), self.row)
            && !is_message(name)
        {
            self.out += &typed(lookup(row, name)?, &schema["type"]);
            return Ok(());
        }
        self.out.push('"');
        for piece in pieces {
            match (piece, self.row) {
                (Piece::Field(name), _) if is_message(name) => {
                    if self.done.len() == MAX_MESSAGES {
                        return Err(format!("a check may name the message {MAX_MESSAGES} times"));
                    }
                    self.done.push(std::mem::take(&mut self.out));
                }
                (Piece::Field(name), Some(row)) => {
                    self.out += &escape(&as_text(lookup(row, name)?))
                }
                (Piece::Field(name), None) => {
                    let how = format!("to mean the braces themselves, write {BRACES}");
                    return Err(format!("there is no [dataset] with a field {name:?}; {how}"));
                }
                (Piece::Text(text), _) => self.out += &escape(text),
            }
        }
        self.out.push('"');
        Ok(())
    }
}

/// Text as it stands inside a JSON string.
pub(crate) fn escape(text: &str) -> String {
    let quoted = json::quote(text);
    quoted[1..quoted.len() - 1].to_owned()
}

/// A field's value, as text or from text if a schema's `type` takes only the other.
fn typed(value: &str, types: &serde_json::Value) -> String {
    let names = types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice);
    let takes = |name: &str| types.is_null() || names.iter().any(|own| own == name);
    let own = match value.as_bytes().first() {
        Some(b'"') => takes("string"),
        Some(b'[') => takes("array"),
        Some(b'{') => takes("object"),
        Some(b't' | b'f') => takes("boolean"),
        _ => takes("number") || takes("integer"),
    };
    match () {
        () if own => value.to_owned(),
        () if takes("string") => json::quote(value),
        () => json::canonical(&as_text(value)).unwrap_or_else(|_| value.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn row() -> Row {
        let text = r#"{"Q": "{{message}} \"x\"", "n": 123456789012345678901234567890,
                       "cell": "2.5", "a": {"b": [7, "z"]}, "none": null}"#;
        serde_json::from_str(text).unwrap()
    }

    #[test]
    fn only_a_name_in_braces_is_a_field() {
        for (text, filled) in [
            (r"\boxed{{{n}}}", r"\boxed{123456789012345678901234567890}"),
            (r"\frac{{1+2}}{3} {{ a.b.1 }} {{}}", r"\frac{{1+2}}{3} z {{}}"),
            ("{{absent or none or cell or n}}", "2.5"),
            (r#"{{"{{"}}n}} {{q}}"#, r#"{{n}} {{message}} "x""#),
        ] {
            assert_eq!(fill(text, Some(&row())).unwrap(), filled);
        }
        assert!(fill("{{a.c}}", Some(&row())).unwrap_err().contains("no field \"a.c\""));
        assert!(fill("{{none}}", Some(&row())).unwrap_err().contains("is null"));
    }

    #[test]
    fn an_input_keeps_types_and_expands_nothing_twice() {
        let row = row();
        let mut input = Input::new(Some(&row), true);
        for (key, text, schema) in [
            ("a", "{{n}}", json!({})),
            ("b", "{{n}}", json!({"type": ["string", "null"]})),
            ("c", "{{cell}}", json!({"type": "number"})),
            ("d", "{{Q}}: {{message}}!", json!({})),
        ] {
            input.member(key, &text.into(), &schema).unwrap();
        }
        let big = "123456789012345678901234567890";
        let start = format!(r#"{{"a":{big},"b":"{big}","c":2.5,"d":"{{{{message}}}} \"x\": "#);
        assert_eq!(input.finish(), [start.as_str(), "!\"}"]);
    }
}
