//! jq filters, run by jq itself. Doc comments on the tool and its fields are what the model reads.
//!
//! `build.rs` compiles jq's C library and `libjq` wraps it. `source` reads the input, `program` runs
//! a filter for the tool, and `command` is the `jq` that a shell starts.

#![cfg_attr(not(target_family = "wasm"), expect(dead_code, reason = "only jq's C calls it"))]

mod command;
mod date;
mod libjq;
mod program;
mod source;

use std::collections::BTreeMap;

use fumehood_sdk::{Result, bail, ensure, input, output, tool};
use page::Next;
use serde_json::value::RawValue;

use crate::libjq::Layout;
use crate::program::Program;
use crate::source::{Reading, Values};

fumehood_sdk::program!(command::main, commands = ["jq"]);

#[input]
struct Run {
    /// A jq filter, such as `.items[] | select(.size > 3) | .name`.
    filter: String,
    /// The input as a value. A string here is not parsed, and keys come sorted.
    #[schemars(with = "Option<serde_json::Value>")]
    value: Option<Box<RawValue>>,
    /// The input as text: JSON, or many values as in JSON Lines.
    text: Option<String>,
    /// The input as paths of files that hold such text.
    files: Option<Vec<String>>,
    /// Run once, on an array of all the input values.
    #[serde(default)]
    slurp: bool,
    /// Run once, on null. The filter can read the values with `inputs`.
    #[serde(default)]
    null_input: bool,
    /// Each line is an input string. With slurp, the whole text is one.
    #[serde(default)]
    raw_input: bool,
    /// Print strings without quotes.
    #[serde(default)]
    raw_output: bool,
    /// Indent the output.
    #[serde(default)]
    pretty: bool,
    /// Values for the filter: {"n": 3} defines $n.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    variables: BTreeMap<String, Box<RawValue>>,
    /// Where to continue, from an earlier result's `next`.
    #[serde(default)]
    offset: usize,
}

#[output]
struct Printed {
    /// Each result as JSON, followed by a line break.
    output: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<Next>,
}

/// Runs a jq 1.8 filter on each JSON value of one input: value, text or files. With none it runs on
/// null. There is no clock or environment. If the result has `next`, there is more: repeat the call
/// with those fields.
#[tool(read_only)]
fn run(input: Run) -> Result<Printed> {
    ensure!(cfg!(target_family = "wasm"), "jq is built only for the sandbox");
    let sources = source::load(&input)?;
    let reading = Reading { raw: input.raw_input, slurp: input.slurp, keeps_returns: false };
    let values = Values::new(&sources, reading);
    let mut program = Program::compile(&input.filter, &input.variables, &values)?;
    let layout = if input.pretty { Layout::INDENTED } else { Layout::COMPACT };
    let mut printed = String::new();
    let ended = program.run(input.null_input, |value| {
        printed += &if input.raw_output { value.raw(layout) } else { value.dump(layout) };
        printed.push('\n');
        !page::is_full(printed.len(), input.offset)
    });
    // An error is reported in place of the last page, so that the pages before it can be read.
    match (page::at(&printed, input.offset), ended) {
        (Ok((output, None)), Err(error)) if !output.is_empty() => {
            bail!("{error:#}\nThe output before that:\n{output}")
        }
        (Ok((_, None)) | Err(_), Err(error)) => Err(error),
        (page, _) => page.map(|(output, next)| Printed { output, next }),
    }
}
