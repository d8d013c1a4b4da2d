//! Reads a utility's command line as GNU's getopt does.

use std::ffi::OsString;
use std::str::FromStr;

use lexopt::Arg;

use crate::call::{Call, Result, Stop};

/// The options that were given, each under its first name, and the operands.
pub(crate) struct Options {
    pub(crate) given: Vec<(&'static str, String)>,
    pub(crate) operands: Vec<String>,
}

impl Options {
    /// Parses a call's arguments. `known` has a word for each option, with `|` between its names. After
    /// them, `=` says that it takes a value, and `?` that it may have one attached. The option `#` is a
    /// number, as in `-3`.
    pub(crate) fn of(call: &Call<'_>, known: &'static str) -> Result<Self> {
        Self::parse(call.args, known)
    }

    pub(crate) fn parse(args: &[String], known: &'static str) -> Result<Self> {
        Self::parse_until(args, known, usize::MAX)
    }

    /// As [`Self::parse`], but all that follows this many operands is operands too.
    pub(crate) fn parse_until(args: &[String], known: &'static str, most: usize) -> Result<Self> {
        let text = |word: OsString| word.to_string_lossy().into_owned();
        let mut options = Self { given: Vec::new(), operands: Vec::new() };
        let mut parser = lexopt::Parser::from_args(args);
        parser.set_short_equals(false);
        while let Some(arg) = parser.next().map_err(|error| error.to_string())? {
            let name = match arg {
                Arg::Value(operand) => {
                    options.operands.push(text(operand));
                    if options.operands.len() == most {
                        options.operands.extend(parser.raw_args().into_iter().flatten().map(text));
                    }
                    continue;
                }
                Arg::Short(letter) => letter.to_string(),
                Arg::Long(name) => name.to_owned(),
            };
            let is_named = |entry: &&str| names(entry).any(|one| one == name);
            let Some(entry) = known.split_whitespace().find(is_named) else {
                if name.parse::<u8>().is_err() || !known.contains('#') {
                    return Err(unknown(&name, known));
                }
                let digits = parser.optional_value().map(text).unwrap_or_default();
                options.given.push(("#", name + &digits));
                continue;
            };
            let value = match entry.chars().last() {
                Some('=') => Some(parser.value().map_err(|error| error.to_string())?),
                Some('?') => parser.optional_value(),
                _ => None,
            };
            let key = names(entry).next().unwrap_or_default();
            options.given.push((key, value.map(text).unwrap_or_default()));
        }
        Ok(options)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.value(key).is_some()
    }

    /// The last value of an option.
    pub(crate) fn value(&self, key: &str) -> Option<&str> {
        self.values(key).last()
    }

    pub(crate) fn values<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a str> {
        self.given.iter().filter(move |(given, _)| *given == key).map(|(_, value)| value.as_str())
    }

    /// Which of these options came last.
    pub(crate) fn last_of(&self, keys: &[&str]) -> Option<&'static str> {
        self.given.iter().rev().map(|(key, _)| *key).find(|key| keys.contains(key))
    }

    pub(crate) fn number<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let parse = |text: &str| text.parse().map_err(|_| format!("invalid number '{text}'"));
        Ok(self.value(key).map(parse).transpose()?)
    }

    /// The operands, of which there must be one.
    pub(crate) fn required(&self) -> Result<&[String]> {
        if self.operands.is_empty() { Err("missing operand".into()) } else { Ok(&self.operands) }
    }

    /// The operands, or `-` if there are none.
    pub(crate) fn inputs(&self) -> Vec<String> {
        if self.operands.is_empty() { vec!["-".to_owned()] } else { self.operands.clone() }
    }
}

fn names(entry: &str) -> impl Iterator<Item = &str> {
    entry.trim_end_matches(['=', '?']).split('|')
}

fn spelled(name: &str) -> String {
    if name.chars().count() == 1 { format!("-{name}") } else { format!("--{name}") }
}

fn unknown(name: &str, known: &str) -> Stop {
    let all = known.split_whitespace().flat_map(names).filter(|name| *name != "#");
    let list = all.map(spelled).collect::<Vec<_>>().join(" ");
    match name {
        "help" => Stop::Help(format!("It takes these of the usual options: {list}\n")),
        "version" => Stop::Help(format!("fumehood's shell {}\n", env!("CARGO_PKG_VERSION"))),
        _ => Stop::Message(format!("there is no option {} here; it takes {list}", spelled(name))),
    }
}
