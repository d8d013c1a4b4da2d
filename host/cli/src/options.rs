//! The values that several commands' options take.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use fumehood_record::units::{Count, Size, Time};
use fumehood_record::{Budget, Limits};
use fumehood_runtime::internal::Overrides;
use serde::de::DeserializeOwned;

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct LimitOptions {
    /// Fuel, about one for each instruction [default: 100G]
    #[arg(long, value_name = "N")]
    fuel: Option<Count>,
    /// All memories and tables together [default: 1GiB]
    #[arg(long, value_name = "SIZE")]
    memory: Option<Size>,
    /// Wall time [default: 120s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,
    /// Native stack [default: 64MiB]
    #[arg(long, value_name = "SIZE")]
    stack: Option<Size>,
    /// Stdout, stderr and the result together [default: 64MiB]
    #[arg(long, value_name = "SIZE")]
    max_output: Option<Size>,
    /// Files written to scratch and overlay trees [default: 1GiB]
    #[arg(long, value_name = "SIZE")]
    max_scratch: Option<Size>,
}

impl LimitOptions {
    /// Sets the limits that were given, and leaves the rest.
    pub(crate) fn apply(&self, limits: &mut Limits, budget: &mut Budget) {
        let Self { fuel, memory, timeout, stack, max_output, max_scratch } = *self;
        Overrides { fuel, memory, timeout, stack, max_output, max_scratch, max_read: None }
            .apply(limits, budget);
    }
}

pub(crate) fn key_value(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.to_owned(), value.to_owned())),
        _ => Err("expected KEY=VALUE"),
    }
}

/// `HOST:GUEST`. The guest path is absolute, so the host's may hold colons.
pub(crate) fn host_and_guest() -> impl TypedValueParser<Value = (PathBuf, String)> {
    OsStringValueParser::new().try_map(|text: OsString| {
        let bytes = text.as_bytes();
        let at = bytes.windows(2).rposition(|pair| pair == b":/").filter(|at| *at > 0);
        let at =
            at.ok_or("expected HOST:GUEST with an absolute guest path, such as ./data:/data")?;
        let guest = str::from_utf8(&bytes[at + 1..]).map_err(|_| "the guest path is not UTF-8")?;
        Ok::<_, &str>((PathBuf::from(OsStr::from_bytes(&bytes[..at])), guest.to_owned()))
    })
}

/// One of a record's codes, such as an outcome.
pub(crate) fn code<T>(codes: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(codes).try_map(|code| serde_json::from_value(code.into()))
}

/// An instant, in nanoseconds since 1970. One with no offset is in UTC, wherever it is typed.
pub(crate) fn instant(text: &str) -> Result<u64, &'static str> {
    let utc = || {
        let civil: jiff::civil::DateTime = text.parse().ok()?;
        jiff::tz::TimeZone::UTC.to_timestamp(civil).ok()
    };
    let instant = match text.parse::<i64>() {
        Ok(seconds) => jiff::Timestamp::from_second(seconds).ok(),
        Err(_) if text.eq_ignore_ascii_case("now") => Some(jiff::Timestamp::now()),
        Err(_) => text.parse().ok().or_else(utc),
    };
    let instant = instant
        .ok_or("expected `now`, seconds since 1970, or a time such as 2030-01-31T12:00:00Z")?;
    u64::try_from(instant.as_nanosecond()).map_err(|_| "expected a time from 1970 to 2553")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instants_are_in_utc_unless_they_say() {
        for text in ["86400", "1970-01-02", "1970-01-02 00:00", "1970-01-02T01:00:00+01:00"] {
            assert_eq!(instant(text), Ok(86_400_000_000_000), "{text}");
        }
        for text in ["-1", "1969-12-31", "9999-01-01", "tomorrow"] {
            assert!(instant(text).is_err(), "{text}");
        }
    }
}
