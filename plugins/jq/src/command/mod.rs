//! The `jq` command, for a shell. Unlike the tool, it has the run's clock and its process's variables.

mod options;

use std::ffi::CString;
use std::io::{BufWriter, Read, Write};

use fumehood_sdk::{Result, fs, process};

use crate::libjq::{self, Inputs, Json, Layout, Machine, Rejected, Step};
use crate::source::{Reading, Source, Values};
use options::Options;

const FALSE_OR_NULL: u8 = 1;
const MISUSE: u8 = 2;
const DOES_NOT_COMPILE: u8 = 3;
const NO_OUTPUT: u8 = 4;
const FAILED: u8 = 5;

pub(crate) fn main() -> u8 {
    let outcome = options::parse(&process::args()[1..]).and_then(run);
    outcome.unwrap_or_else(|error| {
        report(&format!("jq: error: {error:#}\n"));
        MISUSE
    })
}

fn report(text: &str) {
    // Nobody is left to tell of a failure here.
    let _ = process::stderr().write_all(text.as_bytes());
}

fn run(options: Options) -> Result<u8> {
    let mut out = BufWriter::with_capacity(32 << 10, process::stdout());
    if let Some(text) = options.notice {
        out.write_all(text.as_bytes())?;
        return Ok(0);
    }
    libjq::allow_system(&process::vars());
    let mut sources = Vec::new();
    let mut is_incomplete = false;
    for operand in options.inputs() {
        match read(operand) {
            Ok(source) => sources.push(source),
            Err(error) => {
                report(&format!("jq: error: Could not open {error}\n"));
                is_incomplete = true;
            }
        }
    }
    let reading = Reading { raw: options.raw_input, slurp: options.slurp, keeps_returns: true };
    let values = Values::new(&sources, reading);
    let filter = CString::new(options.filter.as_str())?;
    let status = match Machine::compile(&filter, options.variables(), &values) {
        Ok(machine) => run_on_all(machine, &values, &options, &mut out)?,
        Err(Rejected::LeftOut(builtin)) => unreachable!("{builtin} is allowed"),
        Err(Rejected::Messages(messages)) => {
            report(&(messages.join("\n") + "\n"));
            DOES_NOT_COMPILE
        }
    };
    out.flush()?;
    Ok(if is_incomplete { MISUSE } else { status })
}

fn read(operand: &str) -> std::io::Result<Source> {
    if !matches!(operand, "-" | "/dev/stdin") {
        return Ok(Source { file: Some(operand.to_owned()), text: fs::read(operand)? });
    }
    let mut text = Vec::new();
    process::stdin().read_to_end(&mut text)?;
    Ok(Source { file: None, text })
}

/// Runs the filter on each input value. As in jq, the last one decides the status.
fn run_on_all(
    mut machine: Machine<'_>,
    values: &Values<'_>,
    options: &Options,
    out: &mut impl Write,
) -> Result<u8> {
    let mut null = options.null_input.then(|| Ok(Json::null()));
    let mut last_output = NO_OUTPUT;
    let mut has_failed = false;
    while let Some(value) = if options.null_input { null.take() } else { values.next() } {
        let value = match value {
            Ok(value) => value,
            Err(cause) => {
                out.flush()?;
                report(&format!("jq: parse error: {cause}\n"));
                return Ok(FAILED);
            }
        };
        has_failed = false;
        for step in machine.run(value) {
            match step {
                Step::Output(output) => {
                    last_output = if output.is_truthy() { 0 } else { FALSE_OR_NULL };
                    out.write_all(options.print(&output).as_bytes())?;
                }
                Step::Failed(error) => {
                    out.flush()?;
                    report(&failure(&error, values));
                    has_failed = true;
                }
                Step::Halted { status, message } => {
                    out.flush()?;
                    report(&message.as_ref().map(farewell).unwrap_or_default());
                    return Ok(status as u8);
                }
                Step::Done | Step::LeftOut(_) => {}
            }
        }
    }
    Ok(match has_failed {
        true => FAILED,
        false if options.exit_status => last_output,
        false => 0,
    })
}

fn failure(error: &Json, values: &Values<'_>) -> String {
    let place = match values.file_name().as_text() {
        Some(name) => format!("{name}:{}", values.line()),
        None => "<unknown>".to_owned(),
    };
    let kind = if error.as_text().is_some() { "" } else { " (not a string)" };
    format!("jq: error (at {place}){kind}: {}\n", error.raw(Layout::COMPACT))
}

/// What `halt_error` prints.
fn farewell(message: &Json) -> String {
    message.raw(Layout::COMPACT) + if message.as_text().is_some() { "" } else { "\n" }
}
