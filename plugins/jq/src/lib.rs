//! jq filters, run by jaq. Doc comments on the tool and its fields are what the model reads.
//!
//! Models write jq, not jaq, so `compat.jq`, `rewrite` and `paths` supply what jaq lacks or defines
//! otherwise. `docs/tools.md` lists the differences that remain.

mod paths;
mod print;
mod program;
mod rewrite;
mod source;

use std::collections::BTreeMap;

use fumehood_sdk::{Result, Value, bail, input, output, tool};
use page::Next;

use crate::print::Style;
use crate::program::Program;
use crate::source::Sources;

#[input]
struct Run {
    /// A jq filter, such as `.items[] | select(.size > 3) | .name`.
    filter: String,
    /// The input as a value. A string here is not parsed, and keys come sorted.
    value: Option<Value>,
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
    variables: BTreeMap<String, Value>,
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

/// Runs a jq filter on each JSON value of one input: value, text or files. With none it runs on
/// null. There is no clock or environment. If the result has `next`, there is more: repeat the call
/// with those fields.
#[tool(read_only)]
fn run(input: Run) -> Result<Printed> {
    let program = Program::compile(&input.filter, &input.variables)?;
    let sources = Sources::load(&input)?;
    let style = Style { raw: input.raw_output, pretty: input.pretty };
    let mut printed = String::new();
    let ended = program.run(&sources, input.null_input, |value| {
        style.print(&mut printed, value)?;
        Ok(!page::is_full(printed.len(), input.offset))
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
