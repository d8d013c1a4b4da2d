//! CIF 1.1 syntax, streamed: the rows of the wanted categories, from loops and from single items alike.

use std::collections::BTreeMap;

use fumehood_sdk::{Context, Result, bail, ensure};

use super::after;
use super::lines::Lines;
use crate::name::shown;

const MAX_COLUMNS: usize = 1000;
const MAX_ROW: usize = 4 << 20;

/// One row of a category.
#[derive(Default)]
pub(super) struct Row {
    /// In lower case and without the underscore, like the columns' names.
    pub(super) category: String,
    /// The line of its first value.
    pub(super) line: u32,
    /// Whether it is the first with these columns.
    pub(super) first: bool,
    columns: Vec<String>,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Row {
    pub(super) fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    /// A value, which is empty if it is `.` or `?`, or has no column.
    pub(super) fn value(&self, column: Option<usize>) -> &[u8] {
        let Some(column) = column else { return &[] };
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[column]]
    }

    fn add_column(&mut self, category: String, name: String) -> Result<()> {
        if self.columns.is_empty() {
            (self.category, self.first) = (category, true);
        }
        ensure!(self.columns.len() < MAX_COLUMNS, "there are more than {MAX_COLUMNS} columns");
        ensure!(self.column(&name).is_none(), "{} is given twice", shown(name.as_bytes()));
        self.columns.push(name);
        Ok(())
    }

    fn add_value(&mut self, value: &[u8], line: u32) -> Result<()> {
        if self.ends.is_empty() {
            self.line = line;
        }
        self.text.extend_from_slice(value);
        self.ends.push(self.text.len());
        ensure!(self.text.len() <= MAX_ROW, "the row is longer than the limit of 4 MiB");
        Ok(())
    }
}

enum State {
    Between,
    /// After the tag of a single item, with its category and name.
    Item(String, String),
    LoopTags,
    LoopValues,
}

struct Parser<'a, F> {
    wanted: &'a [&'a str],
    take: F,
    state: State,
    row: Row,
    /// The wanted categories that are given as single items.
    items: BTreeMap<String, Row>,
    /// The line that a failure is about.
    line: u32,
}

/// Calls `take` with each row of the wanted categories, and checks the syntax of the rest.
pub(super) fn parse(
    lines: &mut Lines,
    wanted: &[&str],
    take: impl FnMut(&Row) -> Result<()>,
) -> Result<()> {
    let (row, items) = (Row::default(), BTreeMap::new());
    let mut parser = Parser { wanted, take, state: State::Between, row, items, line: 0 };
    while lines.advance()? {
        let mut start = 0;
        if lines.text().starts_with(b";") {
            parser.line = lines.number();
            let field = text_field(lines)?;
            parser.value(field.trim_ascii()).with_context(|| lines.at(parser.line))?;
            start = 1;
        }
        let parsed = parser.tokens(&lines.text()[start..], lines.number());
        parsed.with_context(|| lines.at(parser.line))?;
    }
    parser.end_block().with_context(|| lines.at(parser.line))
}

/// Reads from the line that opens a text field to the one that closes it.
fn text_field(lines: &mut Lines) -> Result<Vec<u8>> {
    let (start, mut field) = (lines.number(), lines.text()[1..].to_vec());
    while field.len() <= MAX_ROW && lines.advance()? {
        if lines.text().starts_with(b";") {
            return Ok(field);
        }
        field.push(b'\n');
        field.extend_from_slice(lines.text());
    }
    bail!("{}: no `;` closes this text field within 4 MiB", lines.at(start))
}

impl<F: FnMut(&Row) -> Result<()>> Parser<'_, F> {
    fn tokens(&mut self, mut text: &[u8], line: u32) -> Result<()> {
        loop {
            text = text.trim_ascii_start();
            let [first, rest @ ..] = text else { return Ok(()) };
            self.line = line;
            match first {
                b'#' => return Ok(()),
                b'\'' | b'"' => {
                    // A quote ends a value only before white space.
                    let closes = |&at: &usize| rest.get(at + 1).is_none_or(u8::is_ascii_whitespace);
                    let end = memchr::memchr_iter(*first, rest).find(closes);
                    let end = end.context("a quoted value is not closed on its line")?;
                    self.value(&rest[..end])?;
                    text = &rest[end + 1..];
                }
                _ => {
                    let end = text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len());
                    self.word(&text[..end])?;
                    text = &text[end..];
                }
            }
        }
    }

    fn word(&mut self, word: &[u8]) -> Result<()> {
        match word {
            [b'_', tag @ ..] => self.tag(tag),
            b"." | b"?" => self.value(&[]),
            [_, _, _, _, b'_', ..] if after(word, "data_").or(after(word, "save_")).is_some() => {
                self.end_block()
            }
            [_, _, _, _, b'_'] if after(word, "loop_").is_some() => {
                self.end_statement()?;
                self.state = State::LoopTags;
                Ok(())
            }
            _ => self.value(word),
        }
    }

    fn tag(&mut self, tag: &[u8]) -> Result<()> {
        let tag = String::from_utf8_lossy(tag).to_ascii_lowercase();
        let (category, name) = tag.split_once('.').unwrap_or(("", &tag));
        ensure!(tag.len() <= 200, "the tag {} is over 200 characters long", shown(tag.as_bytes()));
        if let State::LoopTags = self.state {
            return self.row.add_column(category.to_owned(), name.to_owned());
        }
        self.end_statement()?;
        self.state = State::Item(category.to_owned(), name.to_owned());
        Ok(())
    }

    fn value(&mut self, value: &[u8]) -> Result<()> {
        match std::mem::replace(&mut self.state, State::LoopValues) {
            State::Between => {
                bail!("the value {} has no tag; quote values that have spaces", shown(value))
            }
            State::Item(category, name) => {
                self.state = State::Between;
                if self.wanted.contains(&category.as_str()) {
                    let row = self.items.entry(category.clone()).or_default();
                    row.add_column(category, name)?;
                    row.add_value(value, self.line)?;
                }
            }
            State::LoopTags | State::LoopValues => {
                let row = &mut self.row;
                ensure!(!row.columns.is_empty(), "`loop_` has no tags");
                row.add_value(value, self.line)?;
                if row.ends.len() == row.columns.len() {
                    if self.wanted.contains(&row.category.as_str()) {
                        self.line = row.line;
                        (self.take)(row)?;
                    }
                    row.first = false;
                    row.text.clear();
                    row.ends.clear();
                }
            }
        }
        Ok(())
    }

    fn end_statement(&mut self) -> Result<()> {
        if let State::Item(_, name) = std::mem::replace(&mut self.state, State::Between) {
            bail!("the tag {} before this has no value", shown(name.as_bytes()));
        }
        let row = std::mem::take(&mut self.row);
        if !row.ends.is_empty() {
            self.line = row.line;
            bail!(
                "the last row of {} has {} of {} values; the file is cut short, or a row lacks one",
                shown(row.category.as_bytes()),
                row.ends.len(),
                row.columns.len()
            );
        }
        Ok(())
    }

    fn end_block(&mut self) -> Result<()> {
        self.end_statement()?;
        for row in std::mem::take(&mut self.items).into_values() {
            self.line = row.line;
            (self.take)(&row)?;
        }
        Ok(())
    }
}
