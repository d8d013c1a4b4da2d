//! The rows of a file of replies: JSON Lines, one JSON value, or a table.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use fumehood_record::{BlobId, bounded};
use fumehood_runtime::Result;
use fumehood_table::{Fault, SEPARATORS, Table};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::reply::{self, REPLIES, plain};
use crate::documents::Reply;
use crate::options::as_text;
use crate::package::{is_spreadsheet_error, parquet};
use crate::refuse;

/// The names of a field that holds a task's id, the plainest first.
pub(super) const IDS: [&str; 7] =
    ["task_id", "custom_id", "problem_id", "question_id", "instance_id", "unique_id", "id"];
/// The names of a field that holds a task's position, from 0 or from 1.
pub(super) const POSITIONS: [&str; 4] = ["doc_id", "index", "idx", "row"];
const MAX_FILE: u64 = 1 << 30;
const MAX_ROW: usize = 32 << 20;
const MAX_ROWS: usize = 1_000_000;
/// The longest value that may be an id.
const MAX_KEY: usize = 1000;
/// The names under which one JSON object may hold all the rows, besides those of replies.
const WRAPPERS: [&str; 5] = ["samples", "results", "data", "rows", "items"];
/// How the ids start that providers give their responses, which are no tasks' ids.
const RESPONSE_IDS: [&str; 5] = ["chatcmpl", "cmpl", "gen-", "resp_", "msg_"];
/// What pandas and R call the first column, which counts the rows.
const UNNAMED: [&str; 2] = ["", "Unnamed: 0"];
const PYTHON_LIST: &str =
    "a cell holds a list that is not JSON; write it with json.dumps, or save JSON Lines";
const FORMS: &str = "give JSON Lines, JSON or CSV, with rows such as \
                     {\"task_id\": \"1\", \"completion\": \"...\"}; --reply-field names another field";

/// One row, less what is not needed of it.
pub(super) struct Row {
    /// The line that it starts on.
    pub(super) line: usize,
    /// Its short values, by their fields' plain names.
    pub(super) keys: BTreeMap<String, String>,
    pub(super) prompt: Option<String>,
    pub(super) replies: Vec<Reply>,
}

/// Gathers a file's rows.
struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    /// The field that the user says has the replies.
    chosen: Option<&'a str>,
    rows: Vec<Row>,
    /// How far lines have been counted, and which one that is on.
    counted: usize,
    line: usize,
}

/// The file's digest and its rows, of which there is at least one.
pub(super) fn read(path: &Path, chosen: Option<&str>) -> Result<(BlobId, Vec<Row>)> {
    let bad = |why: &dyn Display| refuse(format!("cannot read {}: {why}", path.display()), FORMS);
    let file = std::fs::File::open(path).map_err(|error| bad(&error))?;
    if file.metadata().is_ok_and(|found| found.len() > MAX_FILE) {
        return Err(bad(&bounded::too_large(MAX_FILE)));
    }
    let mut bytes = bounded::bytes(file, MAX_FILE).map_err(|error| bad(&error))?;
    let digest = BlobId::of(&bytes);
    if bytes.starts_with(b"\x1f\x8b") {
        bytes = bounded::bytes(MultiGzDecoder::new(bytes.as_slice()), MAX_FILE)
            .map_err(|error| bad(&error))?;
    }
    if bytes.starts_with(parquet::START) {
        return Err(bad(&"replies are not read from Parquet"));
    }
    let text = bounded::decode(bytes).map_err(|error| bad(&error))?;

    let mut reader = Reader { path, text: &text, chosen, rows: Vec::new(), counted: 0, line: 1 };
    let name = path.to_string_lossy().to_ascii_lowercase();
    let is_named =
        |ends: [&str; 2]| ends.iter().any(|end| name.trim_end_matches(".gz").ends_with(end));
    let is_json = is_named([".json", ".jsonl"]) || text.trim_start().starts_with(['{', '[']);
    if is_json && !is_named([".csv", ".tsv"]) {
        reader.json()?;
    } else {
        reader.table()?;
    }
    if reader.rows.is_empty() {
        return Err(bad(&"it has no rows"));
    }
    Ok((digest, of_one_filter(reader.rows)))
}

/// lm-eval writes a reply once for each of its filters, so only the first filter's rows are kept.
fn of_one_filter(mut rows: Vec<Row>) -> Vec<Row> {
    let filter = |row: &Row| row.keys.get("doc_id").and(row.keys.get("filter")).cloned();
    if let Some(first) = rows.first().and_then(filter) {
        rows.retain(|row| filter(row).is_none_or(|own| own == first));
    }
    rows
}

impl<'a> Reader<'a> {
    fn wrong(&self, line: usize, why: impl Display) -> fumehood_runtime::Error {
        refuse(format!("{}, line {line}: {why}", self.path.display()), FORMS)
    }

    fn json(&mut self) -> Result<()> {
        let values = serde_json::Deserializer::from_str(self.text).into_iter::<&RawValue>();
        let values: Vec<_> = (values.take(MAX_ROWS + 1).collect::<Result<_, _>>())
            .map_err(|error| self.wrong(error.line(), format!("it is not JSON: {error}")))?;
        let [whole] = values[..] else {
            return values.into_iter().try_for_each(|value| self.add_json(None, value));
        };
        if let Some(items) = items(whole) {
            return items.into_iter().try_for_each(|item| self.add_json(None, item));
        }
        let Ok(members) = serde_json::from_str::<BTreeMap<String, &RawValue>>(whole.get()) else {
            return self.add_json(None, whole);
        };
        let member =
            |names: &[&str]| members.iter().find(|(name, _)| names.contains(&&*plain(name)));
        let has_replies = REPLIES.iter().any(|names| member(names).is_some())
            || self.chosen.is_some_and(|chosen| member(&[&plain(chosen)]).is_some());
        let is_row = member(&IDS).or(member(&POSITIONS)).or(member(&["choices"])).is_some();
        let wrapped = member(&WRAPPERS).or(member(REPLIES[0])).and_then(|(_, value)| items(value));
        match wrapped {
            _ if is_row && has_replies => self.add_json(None, whole),
            Some(items) => items.into_iter().try_for_each(|item| self.add_json(None, item)),
            None if has_replies => self.add_json(None, whole),
            None => {
                let mut members = Vec::from_iter(members);
                members.sort_by_key(|(_, value)| value.get().as_ptr());
                members.into_iter().try_for_each(|(id, value)| self.add_json(Some(id), value))
            }
        }
    }

    /// Adds a value that is a part of the text, after any that come before it there.
    fn add_json(&mut self, id: Option<String>, value: &'a RawValue) -> Result<()> {
        let start = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        self.line += self.text[self.counted..start].matches('\n').count();
        self.counted = start;
        if value.get().len() > MAX_ROW {
            return Err(self.wrong(self.line, "the row is larger than the limit of 32MiB"));
        }
        let value =
            serde_json::from_str(value.get()).map_err(|error| self.wrong(self.line, error))?;
        self.add(self.line, id, &value)
    }

    fn table(&mut self) -> Result<()> {
        let path = self.path.display();
        let wrong = |fault: Fault| {
            refuse(format!("{path}, line {}: {}", fault.line, fault.cause), fault.hint)
        };
        let chosen = self.chosen;
        let is_reply = |name: &str| match chosen {
            Some(chosen) => plain(name) == plain(chosen),
            None => REPLIES.iter().any(|names| names.contains(&&*plain(name))),
        };
        let table =
            Table::find(self.text, SEPARATORS, |row| usize::from(!row.cells().any(is_reply)));
        let header = table.header().map_err(wrong)?;
        for row in table.body().map_err(wrong)? {
            let row = row.map_err(wrong)?;
            if row.count() < header.width() {
                return Err(wrong(row.misfit(header.width())));
            }
            let cells = header.cells().zip(row.untrimmed_cells());
            let cells = cells.enumerate().map(|(column, (name, text))| {
                let name = if column == 0 && UNNAMED.contains(&name) { "index" } else { name };
                Ok((name.into(), cell(name, text, is_reply(name))?))
            });
            let cells: Result<Map<_, _>, &str> = cells.collect();
            self.add(row.line, None, &cells.map_err(|why| self.wrong(row.line, why))?.into())?;
        }
        let mut replies = self.rows.iter().flat_map(|row| &row.replies);
        let are_lists = replies
            .clone()
            .all(|reply| reply.text.starts_with("['") || reply.text.starts_with("[\""));
        if chosen.is_none() && are_lists && replies.any(|reply| reply.text.starts_with("['")) {
            return Err(self.wrong(self.rows[0].line, PYTHON_LIST));
        }
        Ok(())
    }

    fn add(&mut self, line: usize, id: Option<String>, value: &Value) -> Result<()> {
        if self.rows.len() == MAX_ROWS {
            return Err(self.wrong(line, format!("a file may have {MAX_ROWS} rows; split it")));
        }
        let (replies, mut keys, prompt) = match value {
            Value::Object(row) => {
                (reply::in_object(row, self.chosen), keys(row), reply::prompt(row))
            }
            other => (reply::replies(other), BTreeMap::new(), None),
        };
        keys.extend(id.map(|id| (IDS[0].to_owned(), id)));
        let replies = replies.map_err(|why| self.wrong(line, why))?;
        self.rows.push(Row { line, keys, prompt, replies });
        Ok(())
    }
}

/// A table's cell: text, or the JSON of chat messages or of several replies.
fn cell(column: &str, text: &str, is_reply: bool) -> Result<Value, &'static str> {
    let is_plural = plain(column).ends_with('s');
    let is_list = text.trim_start().starts_with('[');
    match is_list.then(|| serde_json::from_str::<Value>(text)) {
        Some(Ok(list)) if is_plural || list[0].get("role").is_some() => Ok(list),
        Some(Err(_)) if is_reply && (is_plural || text.contains("'role':")) => Err(PYTHON_LIST),
        _ if is_reply && is_spreadsheet_error(text.trim()) => {
            Err("its reply is a spreadsheet's error; save the replies as text, or as JSON Lines")
        }
        _ => Ok(text.replace("\r\n", "\n").into()),
    }
}

/// The items of an array, unless it is one conversation.
fn items(value: &RawValue) -> Option<Vec<&RawValue>> {
    let items: Vec<&RawValue> = serde_json::from_str(value.get()).ok()?;
    let first = items.first().and_then(|first| serde_json::from_str::<Value>(first.get()).ok());
    let opens = |first: Value| first["role"] == "system" || first["role"] == "user";
    (!first.is_some_and(opens)).then_some(items)
}

/// The values of a row that may say which task it answers.
fn keys(row: &Map<String, Value>) -> BTreeMap<String, String> {
    let id = row.get("id").and_then(Value::as_str).unwrap_or_default();
    let is_response = RESPONSE_IDS.iter().any(|start| id.starts_with(start))
        && ["choices", "object", "stop_reason"].iter().any(|name| row.contains_key(*name));
    let is_reply = |name: &str| REPLIES.iter().any(|names| names.contains(&name));
    let short = row.iter().filter(|(_, value)| {
        value.is_number() || value.as_str().is_some_and(|text| (1..=MAX_KEY).contains(&text.len()))
    });
    // pandas writes whole numbers as floats once a column has a gap.
    let text = |value: &Value| match value.as_f64().filter(|_| value.is_f64()) {
        Some(float) => float.to_string(),
        None => as_text(value).trim().to_owned(),
    };
    let keys = short.map(|(name, value)| (plain(name), text(value)));
    keys.filter(|(name, _)| !(is_reply(name) || is_response && name == "id")).collect()
}
