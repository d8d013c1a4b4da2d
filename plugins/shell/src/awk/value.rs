//! awk's values and arrays.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::rc::Rc;

use crate::formatting::{Piece, pieces};

pub(super) type Text = Rc<[u8]>;

#[derive(Clone, Default)]
pub(super) enum Value {
    #[default]
    Unset,
    Number(f64),
    Text(Text),
    /// Text from outside the program, which is compared as a number if it looks like one.
    Input(Text),
}

impl Value {
    pub(super) fn of(text: impl AsRef<[u8]>) -> Self {
        Self::Text(text.as_ref().into())
    }

    pub(super) fn input(text: &[u8]) -> Self {
        Self::Input(text.into())
    }

    pub(super) fn count(count: usize) -> Self {
        Self::Number(count as f64)
    }

    pub(super) fn truth(is_true: bool) -> Self {
        Self::Number(u8::from(is_true).into())
    }

    pub(super) fn number(&self) -> f64 {
        match self {
            Self::Unset => 0.0,
            Self::Number(number) => *number,
            Self::Text(text) | Self::Input(text) => {
                leading_number(text.trim_ascii_start()).map_or(0.0, |found| found.0)
            }
        }
    }

    /// Its number, if it is compared as one.
    pub(super) fn numeric(&self) -> Option<f64> {
        match self {
            Self::Text(_) => None,
            Self::Input(text) => {
                let text = text.trim_ascii();
                leading_number(text)
                    .filter(|(_, length)| *length == text.len())
                    .map(|found| found.0)
            }
            _ => Some(self.number()),
        }
    }

    pub(super) fn is_true(&self) -> bool {
        match self {
            Self::Text(text) | Self::Input(text) => {
                self.numeric().map_or(!text.is_empty(), |number| number != 0.0)
            }
            _ => self.number() != 0.0,
        }
    }

    /// Its text, for which a number that is not whole has this format.
    pub(super) fn text(&self, format: &Self) -> Text {
        match self {
            Self::Unset => Text::default(),
            Self::Text(text) | Self::Input(text) => Rc::clone(text),
            Self::Number(number) if (*number as i64) as f64 == *number && number.abs() < 1e18 => {
                (*number as i64).to_string().as_bytes().into()
            }
            Self::Number(number) if number.fract() == 0.0 => {
                format!("{number:.0}").as_bytes().into()
            }
            Self::Number(number) => {
                let format = format.text(&Self::of("%.6g"));
                let fill = |piece| match piece {
                    Piece::Text(text) => Vec::from(text),
                    Piece::Field(field) if matches!(field.letter, b'd' | b'i') => {
                        field.integer(*number as i128)
                    }
                    Piece::Field(field) => field.float(*number),
                };
                pieces(&format).flat_map(fill).collect()
            }
        }
    }

    /// The order of sorting, in which numbers come before text.
    pub(super) fn sorted(&self, other: &Self) -> Ordering {
        match (self.numeric(), other.numeric()) {
            (Some(left), Some(right)) => left.total_cmp(&right),
            (None, None) => self.text(&Self::Unset).cmp(&other.text(&Self::Unset)),
            (left, right) => left.is_none().cmp(&right.is_none()),
        }
    }
}

/// The decimal number at the start of a text, and its length.
pub(super) fn leading_number(text: &[u8]) -> Option<(f64, usize)> {
    let digits = |start: usize| {
        start + text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count()
    };
    let after = |start: usize, set: &[u8]| {
        start + usize::from(text.get(start).is_some_and(|byte| set.contains(byte)))
    };
    let mut end = digits(after(digits(after(0, b"+-")), b"."));
    if after(end, b"eE") > end {
        let power = after(end + 1, b"+-");
        end = if digits(power) > power { digits(power) } else { end };
    }
    Some((str::from_utf8(&text[..end]).ok()?.parse().ok()?, end))
}

/// The length of the first character. A byte that is not UTF-8 counts as one.
pub(super) fn first_length(text: &[u8]) -> usize {
    let first = text[..text.len().min(4)]
        .utf8_chunks()
        .next()
        .and_then(|chunk| chunk.valid().chars().next());
    first.map_or(1, char::len_utf8)
}

pub(super) fn characters(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || text.split_off(..first_length(text)))
}

pub(super) fn length(text: &[u8]) -> usize {
    if text.is_ascii() { text.len() } else { characters(text).count() }
}

struct Entry {
    /// How many entries were made before it.
    age: u64,
    value: Value,
}

#[derive(Default)]
pub(super) struct Array {
    entries: HashMap<Text, Entry>,
    made: u64,
}

impl Array {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn get(&self, key: &[u8]) -> Option<&Value> {
        self.entries.get(key).map(|entry| &entry.value)
    }

    /// An element, which is made if it is not there.
    pub(super) fn at(&mut self, key: Text) -> &mut Value {
        self.made += 1;
        &mut self.entries.entry(key).or_insert(Entry { age: self.made, value: Value::Unset }).value
    }

    pub(super) fn remove(&mut self, key: &[u8]) {
        self.entries.remove(key);
    }

    /// Replaces all the elements with these, numbered from `first`.
    pub(super) fn fill(&mut self, first: usize, values: impl IntoIterator<Item = Value>) {
        self.entries.clear();
        for (index, value) in (first..).zip(values) {
            *self.at(index.to_string().as_bytes().into()) = value;
        }
    }

    /// The keys in one of GNU's orders, such as `@val_num_desc`.
    ///
    /// With none, whole numbers come first and in order, and the rest as they were made.
    pub(super) fn keys(&self, order: &[u8]) -> Result<Vec<Text>, String> {
        let mut all: Vec<(&Text, &Entry)> = self.entries.iter().collect();
        if matches!(order, b"" | b"@unsorted") {
            let number = |key: &[u8]| str::from_utf8(key).ok()?.parse::<u64>().ok();
            all.sort_by_cached_key(|(key, entry)| (number(key).unwrap_or(u64::MAX), entry.age));
        } else {
            let name = String::from_utf8_lossy(order);
            let parts: Vec<&str> = name.split('_').collect();
            let [part @ ("@ind" | "@val"), kind @ ("str" | "num" | "type"), way @ ("asc" | "desc")] =
                parts[..]
            else {
                return Err(format!(
                    "there is no order '{name}' here; use one such as @val_num_desc"
                ));
            };
            let rank = |(key, entry): &(&Text, &Entry)| {
                let value =
                    if part == "@ind" { Value::Text(Rc::clone(key)) } else { entry.value.clone() };
                match kind {
                    "str" => Value::Text(value.text(&Value::of("%.6g"))),
                    "num" => Value::Number(value.number()),
                    _ => value,
                }
            };
            all.sort_by(|left, right| rank(left).sorted(&rank(right)).then(left.0.cmp(right.0)));
            if way == "desc" {
                all.reverse();
            }
        }
        Ok(all.into_iter().map(|(key, _)| Rc::clone(key)).collect())
    }
}
