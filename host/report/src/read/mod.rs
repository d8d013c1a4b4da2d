//! Reads a file of trial records: JSON Lines, or a table as a spreadsheet saves it.

mod fields;
mod json;
mod numbers;
mod room;
mod table;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use flate2::read::MultiGzDecoder;
use fumehood_format::bounded;

use crate::words::some_of;
use crate::{Evaluation, Trial};
use room::Room;

/// The most bytes that a trial file may have.
pub const MAX_FILE: u64 = 1 << 30;
/// The most that may come from a pipe, a device or gzip, whose size is not known beforehand.
pub const MAX_STREAM: u64 = 256 << 20;
const MAX_TRIALS: usize = 1_000_000;

/// Why a trial file cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {cause}", line.map(|line| format!(":{line}")).unwrap_or_default())]
#[non_exhaustive]
pub struct ReadError {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub hint: &'static str,
}

/// What is wrong with a trial file, before the file's name is known.
struct Fault {
    line: Option<usize>,
    cause: String,
    hint: &'static str,
}

impl Fault {
    fn new(cause: impl Into<String>, hint: &'static str) -> Self {
        Self { line: None, cause: cause.into(), hint }
    }

    fn at(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }
}

impl From<fumehood_table::Fault> for Fault {
    fn from(fault: fumehood_table::Fault) -> Self {
        Self::new(fault.cause, fault.hint).at(fault.line)
    }
}

/// What a file has given so far.
struct Rows {
    room: Room,
    trials: Vec<Trial>,
    /// The line that each starts on.
    lines: Vec<usize>,
    /// The fields that mean nothing here.
    ignored: BTreeSet<String>,
}

/// Reads the contents of a trial file. It is read whole or not at all: no record is ever skipped.
pub fn read(file: &str, bytes: &[u8]) -> Result<Evaluation, ReadError> {
    let located =
        |Fault { line, cause, hint }| ReadError { file: file.to_owned(), line, cause, hint };
    let room = Room::for_file(bytes.len());
    let bytes = unpack(bytes).map_err(located)?;
    let (text, malformed) = fumehood_format::text::decode_lossy(&bytes);
    let rows = parse(&text, malformed, room).map_err(located)?;
    let mut limitations = Vec::new();
    if !rows.ignored.is_empty() {
        limitations.push(format!("These fields were not read: {}.", some_of(&rows.ignored)));
    }
    Ok(Evaluation { name: file.into(), trials: rows.trials, limitations, ..Evaluation::default() })
}

fn unpack(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Fault> {
    let mut bytes = Cow::Borrowed(bytes);
    if bytes.starts_with(b"\x1f\x8b") {
        let damaged = |error| {
            Fault::new(format!("its gzip data is damaged: {error}"), "copy or compress it again")
        };
        let too_large =
            || Fault::new("it unpacks to more than the limit of 256MiB", "unpack it first");
        let inflated = bounded::bytes_within(MultiGzDecoder::new(&*bytes), MAX_STREAM);
        bytes = Cow::Owned(inflated.map_err(damaged)?.ok_or_else(too_large)?);
    }
    if bytes.len() as u64 > MAX_FILE {
        return Err(Fault::new("it holds more than 1GiB", "split it, or leave its traces out"));
    }
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(Fault::new("it is a workbook or an archive", "save the sheet as CSV UTF-8"));
    }
    Ok(bytes)
}

fn parse(text: &str, malformed: bool, room: Room) -> Result<Rows, Fault> {
    if let Some(at) = text.find('\0').or_else(|| text.find('\u{fffd}').filter(|_| malformed)) {
        let cause = "it is not text in UTF-8, or in UTF-16 with a byte order mark";
        let line = text[..at].matches('\n').count() + 1;
        return Err(Fault::new(cause, "save it as CSV UTF-8, or as JSON Lines").at(line));
    }
    let mut rows = Rows { room, trials: Vec::new(), lines: Vec::new(), ignored: BTreeSet::new() };
    match json::is_json(text) {
        true => json::read(text, &mut rows)?,
        false if text.trim().is_empty() => {}
        false => table::read(text, &mut rows)?,
    }
    if rows.trials.is_empty() {
        return Err(Fault::new("it holds no trials", fields::REQUIRED));
    }
    rows.refuse_conflicts()?;
    rows.room.take_families(&rows.trials)?;
    Ok(rows)
}

impl Rows {
    fn push(&mut self, trial: Trial, line: usize) -> Result<(), Fault> {
        if self.trials.len() == MAX_TRIALS {
            return Err(Fault::new("it holds more than 1,000,000 trials", "split it"));
        }
        self.room.take_trial(&trial)?;
        self.trials.push(trial);
        self.lines.push(line);
        Ok(())
    }

    fn refuse_conflicts(&self) -> Result<(), Fault> {
        let (mut numbers, mut families) = (HashMap::new(), HashMap::new());
        for (trial, &at) in self.trials.iter().zip(&self.lines) {
            let task = &trial.task_id;
            if let Some(number) = trial.trial
                && let Some(first) = numbers.insert((task, number), at)
            {
                let cause =
                    format!("trial {number} of task {task:.80} is a duplicate of line {first}");
                let hint = "remove or renumber one; give each system a file of its own";
                return Err(Fault::new(cause, hint).at(at));
            }
            if let Some(family) = &trial.family
                && let Some((other, first)) = families.insert(task, (family, at))
                && other != family
            {
                let cause = format!("task {task:.80} is in another family on line {first}");
                return Err(Fault::new(cause, "give a task one family").at(at));
            }
        }
        Ok(())
    }
}
