//! Reading the TOML files that users write, with errors that point into them.

use std::fmt::Display;
use std::path::Path;

use fumehood_record::text::line_and_column;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{BadValue, CallSpec, Grants};
use crate::{Error, Result, Variables};

/// A value of a file, with its place.
pub(crate) type Value<'t> = Spanned<DeValue<'t>>;

/// A toolbox, a task, a manifest or a file of cases.
#[derive(Clone, Copy)]
pub struct TomlFile<'a> {
    /// Where it is.
    pub path: &'a Path,
    /// What it holds.
    pub text: &'a str,
    /// What to do about a mistake in it.
    pub hint: &'a str,
}

impl<'a> TomlFile<'a> {
    /// The folder that its paths start from.
    pub fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// An error at a byte of the file, perhaps with a hint of its own.
    pub fn at(&self, offset: usize, why: impl Display, hint: Option<&str>) -> Error {
        let (line, column) = line_and_column(self.text, offset);
        let message = format!("{}:{line}:{column}: {why}", self.path.display());
        Error::call(message, hint.unwrap_or(self.hint))
    }

    /// Reads the whole file as a type.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text).map_err(|error| self.syntax(&error))
    }

    /// The whole file as a table.
    pub fn document(&self) -> Result<Value<'a>> {
        let table = DeTable::parse(self.text).map_err(|error| self.syntax(&error))?;
        Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
    }

    /// Refuses LaTeX such as `\boxed` or `\frac` in a string whose escapes TOML reads.
    pub fn check_backslashes(&self) -> Result<()> {
        let Some(offset) = first_mangled(&self.document()?) else { return Ok(()) };
        let why = r"in double quotes, \b is a backspace and \f a form feed";
        Err(self.at(offset, why, Some(r"write \\boxed and \\frac, or use single quotes")))
    }

    /// Reads one of its values as a type.
    pub(crate) fn read<T: DeserializeOwned>(&self, value: &Value<'_>) -> Result<T> {
        T::deserialize(value.clone().into_deserializer()).map_err(|error| self.syntax(&error))
    }

    /// Reads the keys of a table that it shares with any call. It may have its `own_keys` besides,
    /// and no others. Each list is of words.
    pub fn spec(&self, table: &Value<'_>, call_keys: &str, own_keys: &str) -> Result<CallSpec> {
        let mut shared = DeTable::new();
        for (key, item) in table.get_ref().as_table().into_iter().flatten() {
            let is_among = |keys: &str| keys.split_whitespace().any(|known| known == key.get_ref());
            if is_among(call_keys) {
                shared.insert(key.clone(), item.clone());
            } else if !is_among(own_keys) {
                let known = [own_keys, call_keys].into_iter().flat_map(str::split_whitespace);
                let known = Vec::from_iter(known).join("`, `");
                let why = format!("unknown field `{key}`, expected one of `{known}`");
                return Err(self.at(key.span().start, why, None));
            }
        }
        self.read(&Spanned::new(table.span(), DeValue::Table(shared)))
    }

    /// The grants and limits of a table's spec.
    pub fn grants(
        &self,
        table: &Value<'_>,
        spec: &CallSpec,
        variables: &Variables,
    ) -> Result<Grants> {
        spec.grants(Some(self.folder()), variables).map_err(|bad| self.bad_value(table, bad))
    }

    /// An error at the value of a table that is at fault.
    pub(crate) fn bad_value(&self, table: &Value<'_>, bad: BadValue) -> Error {
        let value = table.get_ref().get(bad.key).unwrap_or(table);
        let item = value.get_ref().get(bad.index).unwrap_or(value);
        self.at(item.span().start, &bad.error, bad.error.hint().as_deref())
    }

    fn syntax(&self, error: &toml::de::Error) -> Error {
        self.at(error.span().map_or(0, |span| span.start), error.message(), None)
    }
}

/// Where the first string starts that has a backspace or a form feed before a letter.
fn first_mangled(value: &Value<'_>) -> Option<usize> {
    match value.get_ref() {
        DeValue::String(text) => {
            let mut after = text.split(['\u{8}', '\u{c}']).skip(1);
            after.any(|rest| rest.starts_with(char::is_alphabetic)).then(|| value.span().start)
        }
        DeValue::Array(items) => items.iter().find_map(first_mangled),
        DeValue::Table(table) => table.values().find_map(first_mangled),
        _ => None,
    }
}
