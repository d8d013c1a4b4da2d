//! Compiles a filter, runs it on each input value, and puts its failures into words.

use std::collections::BTreeMap;
use std::ffi::CString;

use fumehood_sdk::{Context, Error, Result, anyhow, bail, ensure};
use serde_json::value::RawValue;

use crate::libjq::{Inputs, Json, Layout, Machine, Parser, Rejected, Step};
use crate::source::Values;

const MAX_FILTER: usize = 64 << 10;
/// How many of the compiler's messages an error shows.
const MAX_MESSAGES: usize = 5;

pub(crate) struct Program<'a, 'text> {
    machine: Machine<'a>,
    values: &'a Values<'text>,
}

impl<'a, 'text> Program<'a, 'text> {
    pub(crate) fn compile(
        filter: &str,
        variables: &BTreeMap<String, Box<RawValue>>,
        values: &'a Values<'text>,
    ) -> Result<Self> {
        ensure!(filter.len() <= MAX_FILTER, "the filter is over the limit of {MAX_FILTER} bytes");
        let filter = if filter.trim().is_empty() { "." } else { filter };
        let filter = CString::new(filter).ok().context("the filter has a NUL; write \\u0000")?;
        let mut named = Vec::new();
        for (name, value) in variables {
            let parsed = Parser::new(value.get().as_bytes()).next().and_then(Result::ok);
            let parsed = parsed.with_context(|| format!("jq cannot read the variable {name}"))?;
            named.push((name.trim_start_matches('$'), parsed));
        }
        let none = std::iter::empty().collect();
        let arguments =
            Json::object([("positional", none), ("named", Json::object(named.clone()))]);
        named.push(("ARGS", arguments));
        match Machine::compile(&filter, named, values) {
            Ok(machine) => Ok(Self { machine, values }),
            Err(Rejected::LeftOut(builtin)) => Err(left_out(&builtin)),
            Err(Rejected::Messages(messages)) => Err(compile_error(&messages)),
        }
    }

    /// Gives each result to `take`, for as long as that returns true.
    pub(crate) fn run(
        &mut self,
        null_input: bool,
        mut take: impl FnMut(Json) -> bool,
    ) -> Result<()> {
        if null_input {
            return self.run_on(Json::null(), &mut take).map(drop);
        }
        while let Some(value) = self.values.next() {
            let value = value.map_err(|cause| {
                let (name, cause) = (self.values.name(), brief(&cause));
                anyhow!("{name} is not JSON: {cause}; for plain text, set raw_input")
            })?;
            if !self.run_on(value, &mut take)? {
                break;
            }
        }
        Ok(())
    }

    /// Runs the filter on one value, and says whether to go on to the next.
    fn run_on(&mut self, value: Json, take: &mut impl FnMut(Json) -> bool) -> Result<bool> {
        let describe = |value: Json| brief(&value.raw(Layout::COMPACT));
        for step in self.machine.run(value) {
            match step {
                Step::Output(output) => {
                    if !take(output) {
                        return Ok(false);
                    }
                }
                Step::Done => {}
                Step::Failed(error) => {
                    let place = self.values.place().map(|place| format!(" at {place}"));
                    bail!("the filter failed{}: {}", place.unwrap_or_default(), describe(error));
                }
                Step::Halted { status: 0, .. } => return Ok(false),
                Step::Halted { status, message } => {
                    let message = message.map(describe).unwrap_or_default();
                    bail!("the filter halted with status {status}: {}", message.trim_end());
                }
                Step::LeftOut(builtin) => return Err(left_out(&builtin)),
            }
        }
        Ok(true)
    }
}

fn left_out(builtin: &str) -> Error {
    anyhow!(
        "{builtin} is left out: there is no clock or environment, and dates are in UTC; \
         give what the filter needs in variables"
    )
}

/// jq's messages quote the filter's whole line, so only the first line of each is kept.
fn compile_error(messages: &[String]) -> Error {
    let causes = messages.iter().filter_map(|message| {
        let line = message.strip_prefix("jq: error: ")?.lines().next()?;
        let cause = brief(&line.trim_end_matches(':').replace("<top-level>, ", ""));
        Some(match cause.starts_with('$') && cause.contains(" is not defined") {
            true => format!("{cause} (give it in variables)"),
            false => cause,
        })
    });
    let causes: Vec<String> = causes.take(MAX_MESSAGES).collect();
    anyhow!("the filter does not compile: {}", causes.join("; "))
}

/// A text as an error message shows it. A long one keeps only its two ends.
fn brief(text: &str) -> String {
    const END: usize = 200;
    match text.len() > 2 * END {
        true => page::clip(text, END) + &text[text.ceil_char_boundary(text.len() - END)..],
        false => text.to_owned(),
    }
}
