//! JSON values that keep every digit and know their line, which `serde_json::Value` does not.

use std::cmp::Ordering;

use serde::de::IgnoredAny;

use crate::fault::{Fault, clipped, quoted};
use crate::number::Decimal;

const MAX_DEPTH: usize = 128;

#[derive(Clone, Debug)]
pub(crate) struct Json {
    /// Counted from 1, or 0 if it is not from a file.
    pub(crate) line: u32,
    pub(crate) data: Data,
}

#[derive(Clone, Debug)]
pub(crate) enum Data {
    Null,
    Bool(bool),
    /// Spelled so that `Decimal` reads it.
    Number(String),
    Text(String),
    Array(Vec<Json>),
    /// Sorted by key, with no key twice.
    Object(Vec<(String, Json)>),
}

impl Json {
    /// Reads a document that starts on a given line, or on line 0 if it is not from a file.
    pub(crate) fn parse(text: &str, line: u32) -> Result<Self, Fault> {
        if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
            let message = error.to_string();
            let what = message.split(" at line ").next().unwrap_or_default();
            let message = format!("malformed JSON at column {}: {what}", error.column());
            return Err(Fault::new((line + error.line() as u32).saturating_sub(1), message));
        }
        Builder { rest: text, line }.value(0)
    }

    pub(crate) fn object(line: u32, mut members: Vec<(String, Self)>) -> Result<Self, Fault> {
        members.sort_by(|a, b| a.0.cmp(&b.0));
        match members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(pair[1].1.fault(format!("{} is given twice", quoted(&pair[1].0)))),
            None => Ok(Self { line, data: Data::Object(members) }),
        }
    }

    pub(crate) fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.line, message)
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Data::Text(text) = &self.data { Some(text) } else { None }
    }

    /// A string, or the spelling of a number or a boolean.
    pub(crate) fn scalar(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) | Data::Number(text) => Some(text),
            Data::Bool(value) => Some(if *value { "true" } else { "false" }),
            _ => None,
        }
    }

    pub(crate) fn number(&self) -> Option<Decimal> {
        if let Data::Number(text) = &self.data { Decimal::parse(text) } else { None }
    }

    /// A number, or a string that spells one.
    pub(crate) fn amount(&self) -> Option<Decimal> {
        Decimal::parse(self.scalar()?.trim())
    }

    pub(crate) fn items(&self) -> Option<&[Self]> {
        if let Data::Array(items) = &self.data { Some(items) } else { None }
    }

    pub(crate) fn members(&self) -> Option<&[(String, Self)]> {
        if let Data::Object(members) = &self.data { Some(members) } else { None }
    }

    /// An array's items, or an object's values.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Self> {
        let values = self.members().unwrap_or_default().iter().map(|(_, value)| value);
        self.items().unwrap_or_default().iter().chain(values)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        let members = self.members()?;
        Some(&members[members.binary_search_by(|(name, _)| name.as_str().cmp(key)).ok()?].1)
    }

    /// A member by its key, or else the only one whose key differs just in letter case.
    pub(crate) fn field(&self, key: &str) -> Option<&Self> {
        self.get(key).or_else(|| {
            let mut alike =
                self.members()?.iter().filter(|(name, _)| name.eq_ignore_ascii_case(key));
            alike.next().filter(|_| alike.next().is_none()).map(|(_, value)| value)
        })
    }

    /// Follows one token of a JSON Pointer.
    pub(crate) fn step(&self, token: &str) -> Option<&Self> {
        match self.items() {
            Some(items) => items.get(token.parse::<usize>().ok()?),
            None => self.get(&unescaped(token)),
        }
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self.data {
            Data::Null => "null",
            Data::Bool(_) => "boolean",
            Data::Number(_) => "number",
            Data::Text(_) => "string",
            Data::Array(_) => "array",
            Data::Object(_) => "object",
        }
    }

    /// A few words for a message.
    pub(crate) fn shown(&self) -> String {
        match &self.data {
            Data::Text(text) => quoted(text),
            Data::Array(items) => format!("an array of {}", items.len()),
            Data::Object(_) => "an object".into(),
            _ => clipped(self.scalar().unwrap_or("null")),
        }
    }

    /// A total order in which equal values, such as 1 and 1.0, are equal.
    pub(crate) fn order(&self, other: &Self) -> Ordering {
        let differs = |order: &Ordering| order.is_ne();
        match (&self.data, &other.data) {
            (Data::Number(_), Data::Number(_)) => self.number().cmp(&other.number()),
            (Data::Array(a), Data::Array(b)) => (a.iter().zip(b).map(|(a, b)| a.order(b)))
                .find(differs)
                .unwrap_or(a.len().cmp(&b.len())),
            (Data::Object(a), Data::Object(b)) => (a.iter().zip(b))
                .map(|(a, b)| a.0.cmp(&b.0).then_with(|| a.1.order(&b.1)))
                .find(differs)
                .unwrap_or(a.len().cmp(&b.len())),
            _ => (self.kind(), self.scalar()).cmp(&(other.kind(), other.scalar())),
        }
    }
}

/// The key that a JSON Pointer's token names.
pub(crate) fn unescaped(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

/// Where a value is, kept on the stack and spelled only for a message.
#[derive(Clone, Copy)]
pub(crate) enum Place<'a> {
    Root,
    Item(&'a Place<'a>, usize),
    Member(&'a Place<'a>, &'a str),
}

impl Place<'_> {
    fn pointer(&self) -> String {
        match self {
            Self::Root => String::new(),
            Self::Item(parent, index) => format!("{}/{index}", parent.pointer()),
            Self::Member(parent, key) => {
                format!(
                    "{}/{}",
                    parent.pointer(),
                    clipped(key).replace('~', "~0").replace('/', "~1")
                )
            }
        }
    }

    pub(crate) fn says(&self, message: &str) -> String {
        match self {
            Self::Root => message.to_owned(),
            _ => format!("{}: {message}", self.pointer()),
        }
    }
}

/// Builds the value of a text whose syntax serde_json has accepted.
struct Builder<'a> {
    rest: &'a str,
    line: u32,
}

impl<'a> Builder<'a> {
    /// Moves to the next value or closing bracket, and returns its first byte.
    fn peek(&mut self) -> u8 {
        for (index, byte) in self.rest.bytes().enumerate() {
            match byte {
                b'\n' if self.line > 0 => self.line += 1,
                b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' => {}
                _ => {
                    self.take(index);
                    return byte;
                }
            }
        }
        0
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn string(&mut self) -> Result<String, Fault> {
        let (bytes, mut end) = (self.rest.as_bytes(), 1);
        while bytes[end] != b'"' {
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        serde_json::from_str(self.take(end + 1))
            .map_err(|_| Fault::new(self.line, "malformed JSON: half of a surrogate pair"))
    }

    fn value(&mut self, depth: usize) -> Result<Json, Fault> {
        let (first, line) = (self.peek(), self.line);
        let data = match first {
            b'[' | b'{' if depth == MAX_DEPTH => {
                return Err(Fault::new(
                    line,
                    format!("nested over the limit of {MAX_DEPTH} levels"),
                ));
            }
            b'"' => Data::Text(self.string()?),
            b'[' => {
                self.take(1);
                let mut items = Vec::new();
                while self.peek() != b']' {
                    items.push(self.value(depth + 1)?);
                }
                self.take(1);
                items.shrink_to_fit();
                Data::Array(items)
            }
            b'{' => {
                self.take(1);
                let mut members = Vec::new();
                while self.peek() != b'}' {
                    members.push((self.string()?, self.value(depth + 1)?));
                }
                self.take(1);
                members.shrink_to_fit();
                return Json::object(line, members);
            }
            _ => {
                let end = self.rest.bytes().position(|byte| b",]} \t\r\n".contains(&byte));
                match self.take(end.unwrap_or(self.rest.len())) {
                    "null" => Data::Null,
                    word @ ("true" | "false") => Data::Bool(word == "true"),
                    number if number.len() > 9 && Decimal::parse(number).is_none() => {
                        return Err(Fault::new(line, "a number's exponent is out of range"));
                    }
                    number => Data::Number(number.to_owned()),
                }
            }
        };
        Ok(Json { line, data })
    }
}
