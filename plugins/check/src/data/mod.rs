//! The two sides of a check, each given as a value or as a file.

pub(crate) mod file;
mod json;
mod table;

use fumehood_sdk::{Result, anyhow, bail, ensure};
pub(crate) use json::{Data, Json, Place, unescaped};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::fault::{Fault, Report, Stop, quoted};

/// An input field that holds any JSON, unparsed so that its numbers keep their digits.
pub(crate) type Raw = Option<Box<RawValue>>;

/// Reads a [`Raw`] field, in which `null` is a value like any other.
pub(crate) fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Raw, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

/// One side of a check.
#[derive(Clone, Copy)]
pub(crate) enum Side<'a> {
    Value { field: &'a str, json: &'a str },
    File(&'a str),
}

impl<'a> Side<'a> {
    /// Whichever of `FIELD` and `FIELD_file` was given.
    pub(crate) fn new(
        field: &'static str,
        value: &'a Raw,
        file: &'a Option<String>,
    ) -> Result<Self> {
        match (value, file) {
            (Some(value), None) => Ok(Self::Value { field, json: value.get() }),
            (None, Some(path)) => Ok(Self::File(path)),
            (None, None) => bail!("give `{field}`, or a path as `{field}_file`"),
            (Some(_), Some(_)) => bail!("give `{field}` or `{field}_file`, and not both"),
        }
    }

    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::Value { field: name, .. } | Self::File(name) => name,
        }
    }

    /// `plain` reads a file that is not JSON and has no telling extension.
    pub(crate) fn read(self, plain: fn(&str) -> Option<Json>) -> Result<Json, Fault> {
        match self {
            Self::Value { json, .. } => Json::parse(json, 0),
            Self::File(path) => file::data(path, plain),
        }
    }

    /// Reads the task's own side.
    pub(crate) fn trusted(self, plain: fn(&str) -> Option<Json>) -> Result<Json> {
        self.read(plain).map_err(|fault| fault.of_task(self.name()))
    }

    /// Reads the artifact, or the part of it at a JSON Pointer.
    pub(crate) fn artifact(
        self,
        pointer: Option<&str>,
        plain: fn(&str) -> Option<Json>,
    ) -> Result<Json, Stop> {
        let Some(pointer) = pointer else { return Ok(self.read(plain)?) };
        let mut tokens = tokens(pointer)?;
        let whole = self.read(plain)?;
        let part = tokens.try_fold(&whole, Json::step).cloned();
        Ok(part.ok_or_else(|| Fault::new(0, format!("there is nothing at {}", quoted(pointer))))?)
    }

    /// Refuses a check of a file against itself, which could not fail.
    pub(crate) fn distinct_from(self, other: Self) -> Result<()> {
        match (self, other) {
            (Self::File(a), Self::File(b)) if a == b => {
                Err(anyhow!("both sides are {a}, so the check could not fail; name two files"))
            }
            _ => Ok(()),
        }
    }
}

/// For [`Side::read`], when only data will do.
pub(crate) fn strict(_: &str) -> Option<Json> {
    None
}

/// The tokens of a JSON Pointer that the task gave.
pub(crate) fn tokens(pointer: &str) -> Result<impl Iterator<Item = &str>> {
    ensure!(
        pointer.is_empty() || pointer.starts_with('/'),
        "{} is not a JSON Pointer; start it with `/`, as in /results/0",
        quoted(pointer)
    );
    Ok(pointer.split('/').skip(1))
}

/// Reports where two values differ in shape, and where `leaf` finds fault with what they hold.
pub(crate) fn compare(
    expected: &Json,
    actual: &Json,
    place: &Place<'_>,
    report: &mut Report,
    leaf: &mut dyn FnMut(&Json, &Json) -> bool,
) {
    match (&expected.data, &actual.data) {
        (Data::Array(wanted), Data::Array(found)) if wanted.len() == found.len() => {
            for (index, (wanted, found)) in wanted.iter().zip(found).enumerate() {
                compare(wanted, found, &Place::Item(place, index), report, leaf);
            }
        }
        (Data::Object(members), Data::Object(found)) => {
            for (key, wanted) in members {
                match actual.get(key) {
                    Some(found) => compare(wanted, found, &Place::Member(place, key), report, leaf),
                    None => report
                        .add(actual.line, || place.says(&format!("{} is missing", quoted(key)))),
                }
            }
            for (key, extra) in found.iter().filter(|(key, _)| expected.get(key).is_none()) {
                report.add(extra.line, || place.says(&format!("{} is not expected", quoted(key))));
            }
        }
        _ if leaf(expected, actual) => {}
        _ => report.add(actual.line, || {
            place.says(&format!("expected {}, found {}", expected.shown(), actual.shown()))
        }),
    }
}
