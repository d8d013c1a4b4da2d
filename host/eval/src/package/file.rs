//! A task file as it is written, and errors that point into it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use fumehood_record::units::{Count, Size, Time};
use fumehood_record::{bounded, text};
use fumehood_report::Role;
use fumehood_runtime::signing::PublicKey;
use fumehood_runtime::spec::TomlFile;
use fumehood_runtime::{Error, Result, Toolbox};
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use crate::documents::Budget;
use crate::refuse;

pub(super) const MAX_TEXT: u64 = 1 << 20;
/// How many fields, canaries, milestones or forbidden things a task file may name.
pub(super) const MAX_LISTED: usize = 1000;
const HINT: &str = "`fumehood help eval` lists the keys of a task file";

pub(super) type Text = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct File {
    pub(super) version: Option<Spanned<Value>>,
    pub(super) objective: Option<String>,
    #[serde(alias = "not_tested")]
    pub(super) not_tested: Option<String>,
    pub(super) date: Option<Spanned<Value>>,
    pub(super) overlap: Option<String>,
    pub(super) group: Option<Text>,
    pub(super) family: Option<Text>,
    pub(super) instruction: Option<Text>,
    pub(super) solution: Option<Text>,
    pub(super) toolbox: Option<Text>,
    pub(super) fixtures: Option<Text>,
    pub(super) trust: Vec<Text>,
    pub(super) canaries: Vec<Text>,
    pub(super) tools: Option<Table>,
    pub(super) budget: BTreeMap<Text, Spanned<Value>>,
    pub(super) checks: Vec<Spanned<Step>>,
    pub(super) outputs: Vec<Output>,
    pub(super) milestones: Vec<Milestone>,
    pub(super) forbidden: Forbidden,
    pub(super) dataset: Option<Dataset>,
    pub(super) files: BTreeMap<Text, Text>,
    pub(super) generate: Option<Spanned<Step>>,
}

impl File {
    /// The name and the length of each list that every row's task repeats or searches.
    pub(super) fn lists(&self) -> [(&'static str, usize); 5] {
        let Forbidden { read, write, tools } = &self.forbidden;
        let dataset = self.dataset.as_ref();
        [
            ("canaries", self.canaries.len()),
            ("milestones", self.milestones.len()),
            ("forbidden paths and tools", read.len() + write.len() + tools.len()),
            ("hidden fields", dataset.map_or(0, |dataset| dataset.hidden.len())),
            ("allowed values", dataset.map_or(0, |dataset| dataset.allow.len())),
        ]
    }
}

/// A check, or the generator.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Step {
    pub(super) name: Option<Text>,
    pub(super) role: Option<Role>,
    pub(super) guest: Option<Text>,
    pub(super) tool: Option<Text>,
    pub(super) input: BTreeMap<Text, Value>,
    pub(super) allow_tool: Vec<Text>,
    pub(super) allow_http: Vec<Text>,
    pub(super) secret: Vec<Text>,
    pub(super) fuel: Option<Spanned<Value>>,
    pub(super) memory: Option<Spanned<Value>>,
    pub(super) timeout: Option<Spanned<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Output {
    pub(super) path: Option<Text>,
    pub(super) schema: Spanned<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Milestone {
    pub(super) name: Option<String>,
    pub(super) check: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Forbidden {
    pub(super) read: Vec<Text>,
    pub(super) write: Vec<Text>,
    pub(super) tools: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Dataset {
    pub(super) file: Text,
    pub(super) id: Option<Text>,
    #[serde(default)]
    pub(super) hidden: Vec<Text>,
    /// Values that are meant, although they are empty or look like a spreadsheet's errors.
    #[serde(default)]
    pub(super) allow: Vec<String>,
}

/// A task file's path and text.
pub(super) struct Origin {
    pub(super) path: PathBuf,
    pub(super) text: String,
    /// If there are any, one of these keys must have signed each guest that is not built in.
    pub(super) trusted: Vec<PublicKey>,
}

impl Origin {
    pub(super) fn read(path: &Path) -> Result<(Self, File)> {
        let text = read_text(path, MAX_TEXT)?;
        let mut origin = Self { path: path.to_owned(), text, trusted: Vec::new() };
        let file: File = origin.as_toml().parse()?;
        origin.as_toml().check_backslashes()?;
        if let Some((what, _)) = file.lists().into_iter().find(|(_, count)| *count > MAX_LISTED) {
            return Err(origin.too_many(what));
        }
        let key = |key: &Text| origin.about(key, PublicKey::open(key.get_ref(), origin.folder()));
        origin.trusted = file.trust.iter().map(key).collect::<Result<_>>()?;
        Ok((origin, file))
    }

    pub(super) fn too_many(&self, what: &str) -> Error {
        self.at(0, format!("a task file may name {MAX_LISTED} {what}"), Some("name fewer"))
    }

    /// What its paths are relative to.
    pub(super) fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }

    pub(super) fn as_toml(&self) -> TomlFile<'_> {
        TomlFile { path: &self.path, text: &self.text, hint: HINT }
    }

    /// An error at a byte of the file.
    pub(super) fn at(&self, offset: usize, why: impl Display, hint: Option<&str>) -> Error {
        self.as_toml().at(offset, why, hint)
    }

    pub(super) fn wrong<T>(&self, place: &Spanned<T>, why: impl Display, hint: &str) -> Error {
        self.at(place.span().start, why, Some(hint))
    }

    /// Says where in the file an error's cause is.
    pub(super) fn about<P, T>(&self, place: &Spanned<P>, result: Result<T>) -> Result<T> {
        result.map_err(|error| match error {
            Error::Call { message, hint } | Error::Guest { message, hint } => {
                self.wrong(place, message, &hint)
            }
            other => other,
        })
    }

    /// A string, a number or a date, as text.
    pub(super) fn scalar(&self, value: &Spanned<Value>) -> Result<String> {
        Ok(match value.get_ref() {
            Value::String(text) => text.clone(),
            Value::Integer(integer) => integer.to_string(),
            Value::Float(_) | Value::Datetime(_) => self.text[value.span()].to_owned(),
            _ => return Err(self.at(value.span().start, "expected a string or a number", None)),
        })
    }

    /// A limit, written as a number or as on the command line.
    pub(super) fn amount<T: FromStr<Err = String>>(
        &self,
        value: Option<&Spanned<Value>>,
    ) -> Result<Option<T>> {
        let read = |value: &Spanned<Value>| {
            self.scalar(value)?.parse().map_err(|why| self.at(value.span().start, why, None))
        };
        value.map(read).transpose()
    }

    pub(super) fn budget(&self, file: &File) -> Result<Budget> {
        let mut budget = Budget::default();
        for (key, value) in &file.budget {
            let set = budget.set(key.get_ref(), &self.scalar(value)?);
            set.map_err(|why| self.at(key.span().start, why, None))?;
        }
        Ok(budget)
    }
}

impl Default for Budget {
    fn default() -> Self {
        let (fuel, time_us) = (1_000_000_000_000, 1_800_000_000);
        Self { tokens: None, turns: 100, calls: 1000, fuel, time_us, cost: None }
    }
}

impl Budget {
    /// Sets one limit by its key in a task file, or says what is wrong.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let positive = |amount: u64| {
            Some(amount).filter(|amount| *amount > 0).ok_or(format!("{key} must be more than 0"))
        };
        let count = || value.parse().map(|Count(count)| count);
        match key {
            "tokens" => self.tokens = Some(positive(count()?)?),
            "turns" => self.turns = positive(count()?)?,
            "fuel" => self.fuel = positive(count()?)?,
            "time" => self.time_us = positive(value.parse::<Time>()?.micros())?,
            "calls" if count()? > Toolbox::MAX_CALLS => {
                return Err(format!("the most calls allowed are {}", Toolbox::MAX_CALLS));
            }
            "calls" => self.calls = count()?,
            "cost" => {
                let cost = value.parse().ok().filter(|cost: &f64| cost.is_finite() && *cost > 0.0);
                self.cost = Some(cost.ok_or("expected an amount of money, such as 0.25")?);
            }
            _ => {
                let known = "`tokens`, `turns`, `calls`, `fuel`, `time`, `cost`";
                return Err(format!("unknown field `{key}`, expected one of {known}"));
            }
        }
        Ok(())
    }
}

/// A text file, with CRLF as LF.
pub(super) fn read_text(path: &Path, most: u64) -> Result<String> {
    to_text(path, read_bytes(path, most)?)
}

pub(super) fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>> {
    bounded::file(path, most).map_err(|why| {
        let hint = match why.kind() {
            ErrorKind::NotFound => "put the file there, or correct its path".to_owned(),
            _ => format!("name a file of at most {}", Size(most)),
        };
        refuse(format!("cannot read {}: {why}", path.display()), hint)
    })
}

/// A file's bytes as text, with CRLF as LF, so that how it was saved changes no task.
pub(super) fn to_text(path: &Path, bytes: Vec<u8>) -> Result<String> {
    let path = path.display();
    let Some(mut text) = text::decode(bytes) else {
        let message = format!("cannot read {path}: it is not Unicode text");
        return Err(refuse(message, "save it as UTF-8"));
    };
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
    }
    let Some(offset) = text.find('\r') else { return Ok(text) };
    let (line, _) = text::line_and_column(&text, offset);
    let message = format!("{path}:{line}: a carriage return (CR) has no line feed after it");
    Err(refuse(message, "end lines with LF or CRLF"))
}
