//! Reading labels: verdicts as JSON Lines, and people's tables as spreadsheets save them.

use std::collections::BTreeMap;

use fumehood_sdk::{Context, Result, Value, bail, ensure, fs};

use crate::opinion::spelled;

const MAX_FILE: u64 = 64 << 20;
const MAX_RATERS: usize = 50;
/// How many lines of titles may come before a table's header.
const MAX_TITLES: usize = 20;
const ITEM: [&str; 3] = ["item", "id", "task-id"];
const RATER: [&str; 3] = ["rater", "judge", "annotator"];
const REMARKS: [&str; 5] = ["note", "notes", "comment", "comments", "reason"];

/// Who gave what label to what.
#[derive(Default)]
pub(crate) struct Labels {
    /// The only raters to keep, if any are named.
    pub(crate) only: Vec<String>,
    /// In the order that they were met.
    pub(crate) raters: Vec<String>,
    /// For each item, its labels by the rater's index.
    pub(crate) items: BTreeMap<String, BTreeMap<usize, String>>,
    /// How many labels were a judge's `invalid`, which is no opinion.
    pub(crate) invalid: usize,
}

impl Labels {
    pub(crate) fn add(&mut self, item: &str, rater: &str, label: &str) -> Result<()> {
        let (item, rater, label) = (item.trim(), rater.trim(), spelled(label));
        let is_rater = |name: &String| name.eq_ignore_ascii_case(rater);
        if label.is_empty() || !(self.only.is_empty() || self.only.iter().any(is_rater)) {
            return Ok(());
        }
        ensure!(!item.is_empty(), "a label has no item; give each verdict an `item`");
        ensure!(!rater.is_empty(), "a label has no rater's name");
        let label = match label.as_str() {
            "invalid" => {
                self.invalid += 1;
                return Ok(());
            }
            "true" | "yes" => "pass".to_owned(),
            "false" | "no" => "fail".to_owned(),
            _ => label,
        };
        let index = self.raters.iter().position(is_rater).unwrap_or(self.raters.len());
        if index == self.raters.len() {
            ensure!(
                index < MAX_RATERS,
                "there are over {MAX_RATERS} raters; name some in `raters`"
            );
            self.raters.push(rater.to_owned());
        }
        let labels = self.items.entry(item.to_owned()).or_default();
        let held = labels.entry(index).or_insert_with(|| label.clone());
        ensure!(*held == label, "{rater:?} labels {item:?} both {held:?} and {label:?}; keep one");
        Ok(())
    }

    pub(crate) fn read(&mut self, path: &str) -> Result<()> {
        let text = fs::read_text(path, MAX_FILE)?;
        ensure!(!text.contains('\0'), "{path} is not UTF-8; save it as CSV UTF-8");
        match text.trim_start().starts_with(['{', '[']) {
            true => self.read_json(&text),
            false => self.read_table(&text),
        }
        .with_context(|| path.to_owned())
    }

    /// Objects with `item` and `labels`, by themselves or inside verdicts or runs' reports.
    fn read_json(&mut self, text: &str) -> Result<()> {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        while let Some(value) = values.next() {
            let value = value?;
            let line = || format!("line {}", text[..values.byte_offset()].lines().count());
            for entry in value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice) {
                self.add_entry(entry).with_context(line)?;
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, entry: &Value) -> Result<()> {
        let plain = |value: &Value| match value {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            other => other.to_string(),
        };
        ensure!(
            entry.get("outcome").is_none_or(|outcome| outcome == "ok"),
            "this run gave no verdict; run it again, or take it out"
        );
        let entry = entry.pointer("/output/details").or(entry.get("details")).unwrap_or(entry);
        let item = plain(&entry["item"]);
        match (entry["labels"].as_object(), entry["rater"].as_str()) {
            (Some(all), _) => all.iter().try_for_each(|(by, it)| self.add(&item, by, &plain(it))),
            (None, Some(rater)) => self.add(&item, rater, &plain(&entry["label"])),
            (None, None) => {
                bail!("expected a verdict, or `item` with `labels` or `rater` and `label`")
            }
        }
    }

    /// A column for each rater, or the columns `rater` and `label`.
    fn read_table(&mut self, text: &str) -> Result<()> {
        let column = |header: &csv::StringRecord, names: &[&str]| {
            names.iter().find_map(|name| header.iter().position(|cell| spelled(cell) == *name))
        };
        let found = b",;\t|".iter().find_map(|&separator| {
            let mut reader = csv::ReaderBuilder::new();
            reader.delimiter(separator).has_headers(false).flexible(true);
            let mut rows = reader.from_reader(text.as_bytes()).into_records();
            let wide = |row: &csv::StringRecord| row.len() > 1;
            let mut top = rows.by_ref().take(MAX_TITLES).flatten().filter(wide);
            let (item, header) = top.find_map(|row| Some((column(&row, &ITEM)?, row)))?;
            Some((item, header, rows))
        });
        let (item, header, rows) = found.context(
            "no header has an `item` column; write `item,NAME,NAME`, or `item,rater,label`",
        )?;
        let long = column(&header, &RATER).zip(column(&header, &["label"]));
        let is_rater = |name: &str| {
            let name = spelled(name);
            !name.is_empty() && !ITEM.iter().chain(&REMARKS).any(|other| name == *other)
        };
        let raters: Vec<_> = header.iter().enumerate().filter(|(_, name)| is_rater(name)).collect();
        for row in rows {
            let row = row?;
            let cell = |index: usize| row.get(index).unwrap_or_default();
            let line = || format!("line {}", row.position().map_or(0, csv::Position::line));
            if row.iter().skip(header.len()).any(|cell| !cell.trim().is_empty()) {
                bail!(
                    "{}: it has more cells than the header; quote a cell that holds the separator",
                    line()
                );
            }
            match long {
                _ if row == header => Ok(()),
                Some((rater, label)) => self.add(cell(item), cell(rater), cell(label)),
                None => {
                    raters.iter().try_for_each(|&(at, name)| self.add(cell(item), name, cell(at)))
                }
            }
            .with_context(line)?;
        }
        Ok(())
    }
}
