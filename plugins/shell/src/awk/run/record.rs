//! The current record and its fields.

use std::ops::Range;
use std::rc::Rc;

use super::places::{between, matches};
use super::streams::Ending;
use super::{Machine, Result};
use crate::awk::tree::special::{FIELDWIDTHS, FPAT, FS, OFS, RS};
use crate::awk::value::{Text, Value, characters, first_length};

pub(super) struct Record {
    /// It is out of date while `separator` is set.
    text: Text,
    /// There are none until one is asked for.
    fields: Option<Vec<Value>>,
    /// What joins the fields, after one of them has changed.
    separator: Option<Text>,
    /// Which of `FS`, `FPAT` and `FIELDWIDTHS` was set last.
    pub(super) splitter: usize,
    /// That variable and its value, as they were when the record was read.
    rule: (usize, Text),
}

impl Default for Record {
    fn default() -> Self {
        let rule = (FS, b" ".as_slice().into());
        Self { text: Text::default(), fields: None, separator: None, splitter: FS, rule }
    }
}

/// The places of pieces of these lengths, one after another.
fn consecutive(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut end = 0;
    let place = |length| {
        end += length;
        end - length..end
    };
    lengths.map(place).collect()
}

impl Machine<'_> {
    pub(super) fn set_record(&mut self, text: Text) {
        self.record.rule = (self.record.splitter, self.text(self.special(self.record.splitter)));
        self.record.text = text;
        self.record.fields = None;
        self.record.separator = None;
    }

    pub(super) fn record_text(&mut self) -> Text {
        if let Some(separator) = self.record.separator.take() {
            let parts: Vec<Text> =
                self.record.fields.iter().flatten().map(|field| self.text(field)).collect();
            self.record.text = parts.join(&*separator).into();
        }
        Rc::clone(&self.record.text)
    }

    fn fields(&mut self) -> Result<&mut Vec<Value>> {
        if self.record.fields.is_none() {
            let text = Rc::clone(&self.record.text);
            let places = match self.record.rule.clone() {
                (FPAT, source) => self.fields_by_content(&text, &source)?,
                (FIELDWIDTHS, widths) => by_widths(&text, &widths)?,
                // Where an empty line ends a record, a line break also ends a field.
                (_, separator)
                    if separator.len() == 1
                        && *separator != *b" "
                        && self.text(self.special(RS)).is_empty() =>
                {
                    let breaks = memchr::memchr2_iter(separator[0], b'\n', &text);
                    between(breaks.map(|start| start..start + 1), text.len())
                }
                (_, separator) => self.split(&text, &separator, false)?,
            };
            self.record.fields =
                Some(places.into_iter().map(|place| Value::input(&text[place])).collect());
        }
        Ok(self.record.fields.get_or_insert_default())
    }

    /// The places of a text's fields. Unless `is_regex`, one character stands for itself.
    pub(super) fn split(
        &mut self,
        text: &[u8],
        separator: &Text,
        is_regex: bool,
    ) -> Result<Vec<Range<usize>>> {
        let at = |start: usize| start..start + 1;
        Ok(match **separator {
            _ if text.is_empty() => Vec::new(),
            [] => consecutive(characters(text).map(<[u8]>::len)),
            [b' '] if !is_regex => {
                let blanks =
                    (0..text.len()).filter(|index| matches!(text[*index], b' ' | b'\t' | b'\n'));
                let mut places = between(blanks.map(at), text.len());
                places.retain(|place| !place.is_empty());
                places
            }
            [byte] if !is_regex => between(memchr::memchr_iter(byte, text).map(at), text.len()),
            _ => between(matches(&*self.regexes.get(separator)?, text)?, text.len()),
        })
    }

    /// The places of the fields that an expression matches. One is empty only between two separators.
    pub(super) fn fields_by_content(
        &mut self,
        text: &[u8],
        source: &Text,
    ) -> Result<Vec<Range<usize>>> {
        let pattern = self.regexes.get(source)?;
        let mut places: Vec<Range<usize>> = Vec::new();
        let mut start = 0;
        while start <= text.len()
            && !text.is_empty()
            && let Some(found) = pattern.find(text, start)?
        {
            start = found.end + if found.is_empty() { first_length(&text[found.end..]) } else { 0 };
            if !found.is_empty() || places.last().is_none_or(|last| last.end != found.start) {
                places.push(found);
            }
        }
        Ok(places)
    }

    pub(super) fn field_count(&mut self) -> Result<usize> {
        Ok(self.fields()?.len())
    }

    pub(super) fn set_field_count(&mut self, count: usize) -> Result<()> {
        self.fields()?.resize(count, Value::input(b""));
        self.record.separator = Some(self.text(self.special(OFS)));
        Ok(())
    }

    pub(super) fn field(&mut self, number: usize) -> Result<Value> {
        Ok(match number.checked_sub(1) {
            None => Value::Input(self.record_text()),
            Some(index) => self.fields()?.get(index).cloned().unwrap_or_else(|| Value::input(b"")),
        })
    }

    pub(super) fn set_field(&mut self, number: usize, value: Value) -> Result<()> {
        let Some(index) = number.checked_sub(1) else {
            self.set_record(self.text(&value));
            return Ok(());
        };
        let count = self.field_count()?.max(number);
        self.set_field_count(count)?;
        self.fields()?[index] = value;
        Ok(())
    }

    /// What ends a record, by `RS`.
    pub(super) fn record_ending(&mut self) -> Result<Ending> {
        let separator = self.text(self.special(RS));
        Ok(match *separator {
            [] => Ending::Paragraph(self.regexes.get(&b"\n\n+|\n$".as_slice().into())?),
            [byte] => Ending::Byte(byte),
            _ => Ending::Match(self.regexes.get(&separator)?),
        })
    }
}

fn by_widths(text: &[u8], widths: &[u8]) -> Result<Vec<Range<usize>>> {
    let mut left = characters(text);
    let mut lengths = Vec::new();
    for width in String::from_utf8_lossy(widths).split_whitespace() {
        let width = if width == "*" { Ok(usize::MAX) } else { width.parse() };
        let width = width.map_err(|_| "FIELDWIDTHS takes only numbers and * here")?;
        lengths.push(left.by_ref().take(width).map(<[u8]>::len).sum());
    }
    Ok(consecutive(lengths.into_iter().filter(|length| *length > 0)))
}
