//! Reading labels: verdicts as JSON Lines, and people's tables as spreadsheets save them.

use std::collections::BTreeMap;

use fumehood_sdk::{Context, Result, Value, anyhow, bail, ensure, fs};
use fumehood_table::{Fault, Row, SEPARATORS, Table};

use crate::opinion::spelled;

const MAX_FILE: u64 = 64 << 20;
const MAX_RATERS: usize = 50;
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
        let column = |header: &Row, names: &[&str]| {
            names.iter().find_map(|name| header.cells().position(|cell| spelled(cell) == *name))
        };
        let item = |header: &Row| column(header, &ITEM).filter(|_| header.count() > 1);
        let at_line = |fault: Fault| anyhow!("line {}: {fault}", fault.line);
        let table = Table::find(text, SEPARATORS, |row| usize::from(item(row).is_none()));
        let header = table.header().map_err(at_line)?;
        let item = item(&header).context(
            "no header has an `item` column; write `item,NAME,NAME`, or `item,rater,label`",
        )?;
        let long = column(&header, &RATER).zip(column(&header, &["label"]));
        let is_rater = |name: &str| {
            let name = spelled(name);
            !name.is_empty() && !ITEM.iter().chain(&REMARKS).any(|other| name == *other)
        };
        let raters: Vec<_> =
            header.cells().enumerate().filter(|(_, name)| is_rater(name)).collect();
        for row in table.body().map_err(at_line)? {
            let row = row.map_err(at_line)?;
            let cell = |column| row.cell(column);
            match long {
                Some((rater, label)) => self.add(cell(item), cell(rater), cell(label)),
                None => {
                    raters.iter().try_for_each(|&(at, name)| self.add(cell(item), name, cell(at)))
                }
            }
            .with_context(|| format!("line {}", row.line))?;
        }
        Ok(())
    }
}
