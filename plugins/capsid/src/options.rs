//! Input values that several tools take.

use std::fmt;
use std::ops::RangeInclusive;

use fumehood_sdk::{Result, ensure, input};

/// An identifier, which may be written as a number.
#[input]
#[serde(untagged)]
pub(crate) enum Id {
    Number(u32),
    Text(String),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.trim().fmt(f),
        }
    }
}

/// Returns a number that lies in its field's range.
pub(crate) fn within(field: &str, value: f64, range: RangeInclusive<f64>) -> Result<f64> {
    let (low, high) = (range.start(), range.end());
    ensure!(range.contains(&value), "{field} must be from {low} to {high}, not {value}");
    Ok(value)
}

/// The first few of some names, for a message.
pub(crate) fn listed(names: impl IntoIterator<Item = impl fmt::Display>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(SHOWN).map(|name| name.to_string()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
