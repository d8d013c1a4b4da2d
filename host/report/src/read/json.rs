//! Reads JSON Lines, and the same records indented or in an array.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use fumehood_table::{MAX_COLUMNS, Numbers};
use serde::Deserialize;
use serde::de::{Deserializer, Error as _, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::fields::{Draft, Field, without_position};
use super::{Fault, Rows};

/// Whether a text starts as JSON does, and not as a title such as `[draft] results`.
pub(super) fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let inner = text.strip_prefix('[').map_or(text, str::trim_start);
    inner.starts_with(['{', ']'])
}

pub(super) fn read(text: &str, rows: &mut Rows) -> Result<(), Fault> {
    let in_array = text.trim_start().starts_with('[');
    let mut rest = text.trim_start().strip_prefix('[').unwrap_or(text);
    let mut names = Names::default();
    let mut line = 1;
    let mut counted = 0;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        let at = text.len() - rest.len();
        line += text[counted..at].matches('\n').count();
        counted = at;
        if rest.trim_end() == if in_array { "]" } else { "" } {
            return Ok(());
        }
        let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<Members<'_>>();
        let members = match stream.next() {
            Some(members) => members.map_err(|error| explain(&error, rest).at(line))?,
            None => return Err(Fault::new("the array is not closed", CUT_SHORT).at(line)),
        };
        let draft = names.draft(members, at, rows);
        draft.and_then(|draft| rows.push(draft.finish()?, line)).map_err(|fault| fault.at(line))?;
        rest = &rest[stream.byte_offset()..];
    }
}

const CUT_SHORT: &str = "the file may have been cut short; complete or remove its last record";

/// The keys met so far, so that each is looked up once.
#[derive(Default)]
struct Names {
    /// Each key's field, and its index in `last_given`.
    keys: HashMap<String, Option<(Field, usize)>>,
    fields: HashMap<String, usize>,
    /// For each field, the offset of the last record that had it.
    last_given: Vec<Option<usize>>,
}

impl Names {
    fn draft(&mut self, members: Members<'_>, at: usize, rows: &mut Rows) -> Result<Draft, Fault> {
        let mut draft = Draft::default();
        for (Text(name), value) in members.0 {
            if !self.keys.contains_key(&*name) {
                rows.room.take_name()?;
                self.learn(&name, rows);
            }
            let Some((field, index)) = &self.keys[&*name] else { continue };
            if self.last_given[*index].replace(at) == Some(at) {
                return Err(Fault::new(format!("{name:.60} is given twice"), "remove one"));
            }
            let value = match (value.get().as_bytes().first(), field) {
                (Some(b'n'), _) => continue,
                (Some(b'"'), _) => {
                    let text = serde_json::from_str::<Text<'_>>(value.get());
                    text.map_err(|error| explain(&error, value.get()))?.0
                }
                (Some(b'[' | b'{'), Field::TaskId) => {
                    return Err(Fault::new("task_id is not text", "give it as a string"));
                }
                _ => Cow::Borrowed(value.get()),
            };
            draft.set((&name, field), &value, Numbers::POINT, &mut rows.room)?;
        }
        Ok(draft)
    }

    fn learn(&mut self, name: &str, rows: &mut Rows) {
        let field = Field::named(name).map(|(field, key)| {
            let next = self.fields.len();
            (field, *self.fields.entry(key).or_insert(next))
        });
        self.last_given.resize(self.fields.len(), None);
        if field.is_none() {
            rows.ignored.insert(name.to_owned());
        }
        self.keys.insert(name.to_owned(), field);
    }
}

fn explain(error: &serde_json::Error, text: &str) -> Fault {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let (before, here) =
        line.split_at_checked(error.column().saturating_sub(1)).unwrap_or_default();
    if let Some(word) = ["NaN", "Infinity"].into_iter().find(|word| here.starts_with(word)) {
        let key = before.rsplit('"').nth(1).unwrap_or("a value");
        let cause = format!("{key:.60} is {word}, which is not a finite number");
        return Fault::new(cause, "write null for a value that is unknown");
    }
    if text.starts_with('\u{feff}') {
        let cause = "the record starts with a byte order mark, as where files were joined";
        return Fault::new(cause, "remove the mark");
    }
    let hint = if error.is_eof() { CUT_SHORT } else { "write one JSON object on each line" };
    Fault::new(format!("the record is not valid JSON: {:.300}", without_position(error)), hint)
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's members in order, duplicates included.
struct Members<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            if self.0.len() == MAX_COLUMNS {
                return Err(A::Error::custom(format!("it has more than {MAX_COLUMNS} fields")));
            }
            self.0.push(member);
        }
        Ok(self)
    }
}
