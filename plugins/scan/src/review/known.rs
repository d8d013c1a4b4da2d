//! The answers: known vulnerabilities, and places known to be safe.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::Value;
use fumehood_table::{Fault, SEPARATORS, Table};
use serde_json::value::RawValue;

use super::{MOST_MIB, weakness};
use crate::files::{File, normalise};
use crate::problem::Problem;
use crate::sarif::read::cwes_in;
use crate::text::{self, Lines};

const FIELDS: &[&str] =
    &["id", "file", "line", "end_line", "cwe", "advisory", "package", "safe", "note"];
const MOST_ENTRIES: usize = 100_000;

pub(super) struct Known {
    pub(super) id: String,
    pub(super) file: Option<String>,
    /// Without these, it is anywhere in the file.
    pub(super) lines: Option<(usize, usize)>,
    /// Families of CWEs.
    pub(super) weaknesses: BTreeSet<u32>,
    pub(super) advisory: Option<String>,
    pub(super) package: Option<String>,
    pub(super) safe: bool,
}

/// An entry's line, and its fields as text.
type Row = (usize, Vec<(String, String)>);

pub(super) fn read(path: &str) -> Result<Vec<Known>, Problem> {
    let file = File::named(path);
    let text = text::read(&file, MOST_MIB / 4)?;
    let lines = Lines::new(&text);
    let rows = match text.trim_start().starts_with(['[', '{']) {
        true => json_rows(&file.name, &text, &lines)?,
        false => table_rows(&file.name, &text)?,
    };
    if rows.len() > MOST_ENTRIES {
        return Err(file.problem(format!("has more than the limit of {MOST_ENTRIES} entries")));
    }
    let (mut all, mut ids) = (Vec::new(), BTreeSet::new());
    for (line, fields) in rows {
        let known = entry(fields).map_err(|reason| Problem::at(&file.name, line, reason))?;
        if !ids.insert(known.id.clone()) {
            return Err(Problem::at(&file.name, line, format!("`{}` is there twice", known.id)));
        }
        all.push(known);
    }
    Ok(all)
}

fn json_rows(file: &str, text: &str, lines: &Lines) -> Result<Vec<Row>, Problem> {
    let entries: Result<Vec<&RawValue>, _> = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(text),
        false => serde_json::Deserializer::from_str(text).into_iter().collect(),
    };
    let entries = entries.map_err(|error| Problem::json(file, "JSON", &error))?;
    let row = |entry: &RawValue| {
        let line = lines.of(entry.get());
        let fields: BTreeMap<String, Value> = serde_json::from_str(entry.get())
            .map_err(|_| Problem::at(file, line, "an entry must be an object"))?;
        let as_text = |value| match value {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        Ok((line, fields.into_iter().map(|(name, value)| (name, as_text(value))).collect()))
    };
    entries.into_iter().map(row).collect()
}

fn table_rows(file: &str, text: &str) -> Result<Vec<Row>, Problem> {
    let is_key = |name: &str| matches!(&*field(name), "file" | "advisory");
    let located = |fault: Fault| Problem::at(file, fault.line, fault);
    let table = Table::find(text, SEPARATORS, |row| usize::from(!row.cells().any(is_key)));
    let header = table.header().map_err(located)?;
    if header.count() > 0 && !header.cells().any(is_key) {
        return Err(Problem::at(file, header.line, "the heading needs `file` or `advisory`"));
    }
    let mut rows = Vec::new();
    for row in table.body().map_err(located)?.take(MOST_ENTRIES + 1) {
        let row = row.map_err(located)?;
        let cells = header.cells().zip(row.cells()).map(|(name, cell)| (name.into(), cell.into()));
        rows.push((row.line, cells.collect()));
    }
    Ok(rows)
}

fn field(name: &str) -> String {
    name.to_lowercase().replace([' ', '-'], "_")
}

fn entry(fields: Vec<(String, String)>) -> Result<Known, String> {
    let mut values = BTreeMap::new();
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.trim().is_empty()) {
        if !FIELDS.contains(&&*field(&name)) {
            return Err(format!("unknown field `{name}`; the fields are {}", FIELDS.join(", ")));
        }
        if values.insert(field(&name), value.trim().to_owned()).is_some() {
            return Err(format!("the field `{name}` is there twice"));
        }
    }
    let number = |name: &str| {
        let parse = |text: &String| {
            let line = text.trim_end_matches(".0").parse::<u32>().ok().filter(|&line| line > 0);
            line.map(|line| line as usize).ok_or(format!("`{name}` counts from 1, not `{text}`"))
        };
        values.get(name).map(parse).transpose()
    };
    let lines = match (number("line")?, number("end_line")?) {
        (None, None) => None,
        (Some(first), last) if last.is_none_or(|last| last >= first) => {
            Some((first, last.unwrap_or(first)))
        }
        _ => return Err("`end_line` needs a `line` that is not after it".to_owned()),
    };
    let safe = match values.get("safe").map(|text| text.to_lowercase()).as_deref() {
        None | Some("false" | "no" | "0") => false,
        Some("true" | "yes" | "1") => true,
        Some(other) => return Err(format!("`safe` is true or false, not `{other}`")),
    };
    let cwe = values.get("cwe").map_or(Ok(Vec::new()), |text| cwe_list(text))?;
    let (file, advisory) =
        (values.get("file").map(|path| normalise(path)), values.remove("advisory"));
    let package = values.remove("package");
    let Some(subject) = advisory.as_ref().or(file.as_ref()) else {
        return Err("an entry needs a `file` or an `advisory`".to_owned());
    };
    let id = values.remove("id").unwrap_or_else(|| {
        let line = lines.map(|(line, _)| format!(":{line}"));
        let rest = package.iter().chain(values.get("cwe")).map(|part| format!(" {part}"));
        std::iter::once(subject.clone()).chain(line).chain(rest).collect()
    });
    let weaknesses = cwe.into_iter().map(weakness::family).collect();
    Ok(Known { id, file, lines, weaknesses, advisory, package, safe })
}

/// Takes `89`, `CWE-89: SQL injection`, and lists of either.
fn cwe_list(text: &str) -> Result<Vec<u32>, String> {
    let words = text.split([',', ';', ' ', '[', ']', '"']);
    let mut numbers = cwes_in(text);
    if numbers.is_empty() {
        numbers.extend(words.filter_map(|word| word.parse::<u32>().ok()));
    }
    match numbers.is_empty() && text != "[]" {
        true => Err(format!("`cwe` is a number such as 89 or CWE-89, not `{text}`")),
        false => Ok(numbers),
    }
}
