//! The values that several commands' options take.

use std::path::PathBuf;

use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use fumehood_record::units::{Count, Size, Time};
use fumehood_runtime::spec::{Overrides, split_mount};
use serde::de::DeserializeOwned;

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct LimitOptions {
    /// Fuel, about one for each instruction [default: 200G]
    #[arg(long, value_name = "N")]
    fuel: Option<Count>,
    /// All memories and tables together [default: 1GiB]
    #[arg(long, value_name = "SIZE")]
    memory: Option<Size>,
    /// Wall time [default: 20m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,
    /// Stack [default: 64MiB]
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
    /// The limits that were given.
    pub(crate) fn given(&self) -> Overrides {
        let Self { fuel, memory, timeout, stack, max_output, max_scratch } = *self;
        Overrides { fuel, memory, timeout, stack, max_output, max_scratch, max_read: None }
    }
}

pub(crate) fn key_value(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.to_owned(), value.to_owned())),
        _ => Err("expected KEY=VALUE"),
    }
}

/// `HOST:GUEST`.
pub(crate) fn host_and_guest() -> impl TypedValueParser<Value = (PathBuf, String)> {
    OsStringValueParser::new().try_map(|text| split_mount(&text))
}

/// One of a record's codes, such as an outcome.
pub(crate) fn code<T>(codes: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(codes).try_map(|code| serde_json::from_value(code.into()))
}
