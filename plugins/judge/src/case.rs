//! Cases as they are written, and as they are tried.

use fumehood_sdk::{Context, Result, Value, bail, ensure, fs, input};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::plain::Plain;

/// JSON that is not parsed, so that its numbers keep their digits.
type Raw = Option<Box<RawValue>>;

/// One case.
#[input]
pub(crate) struct Case {
    /// The function's arguments, as a list.
    #[serde(default)]
    #[schemars(with = "Option<Vec<Value>>", skip_serializing_if = "Option::is_none")]
    args: Raw,
    /// Its keyword arguments.
    #[serde(default)]
    #[schemars(
        with = "Option<serde_json::Map<String, Value>>",
        skip_serializing_if = "Option::is_none"
    )]
    kwargs: Raw,
    /// What it must return.
    #[serde(default, deserialize_with = "present")]
    #[schemars(with = "Value", skip_serializing_if = "Option::is_none")]
    expected: Raw,
    /// What the program reads.
    #[serde(default)]
    stdin: Option<String>,
    /// What it must print.
    #[serde(default)]
    stdout: Option<String>,
}

/// Here `null` is a value like any other.
fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Raw, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

pub(crate) enum Trial<'a> {
    Function { entry: &'a str, args: &'a str, kwargs: &'a str, expected: Plain },
    Program { stdin: &'a str, stdout: &'a str },
}

impl Case {
    pub(crate) fn trial<'a>(&'a self, entry: Option<&'a str>) -> Result<Trial<'a>> {
        let text = |raw: &'a Raw, default| raw.as_deref().map_or(default, RawValue::get);
        let of_function = self.args.is_some() || self.kwargs.is_some() || self.expected.is_some();
        match (entry, &self.expected, &self.stdout) {
            (Some(entry), Some(expected), None) if self.stdin.is_none() => {
                let (args, kwargs) = (text(&self.args, "[]"), text(&self.kwargs, "{}"));
                ensure!(args.starts_with('['), "`args` must be a list");
                ensure!(kwargs.starts_with('{'), "`kwargs` must be an object");
                let expected =
                    Plain::parse(expected.get()).context("`expected` nests too deeply")?;
                Ok(Trial::Function { entry, args, kwargs, expected })
            }
            (None, _, Some(stdout)) if !of_function => {
                Ok(Trial::Program { stdin: self.stdin.as_deref().unwrap_or_default(), stdout })
            }
            (Some(_), ..) => bail!("with `entry`, a case has `args` and `expected`"),
            (None, ..) => bail!("without `entry`, a case has `stdin` and `stdout`"),
        }
    }
}

const MAX_FILE: u64 = 256 << 20;

pub(crate) fn read(path: &str) -> Result<Vec<Case>> {
    let text = fs::read_text(path, MAX_FILE)?;
    let cases = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(&text),
        false => serde_json::Deserializer::from_str(&text).into_iter().collect(),
    };
    cases.with_context(|| format!("{path} does not hold cases"))
}
