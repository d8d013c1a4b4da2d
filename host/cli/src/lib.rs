//! The `fumehood` command, as a function, so that the Python wheel can hold it too.
//!
//! This crate is a part of the `fumehood` command, and has no API that it keeps.

#![doc(hidden)]

mod changes;
mod commands;
mod console;
mod context;
mod environment;
mod grants;
mod help;
mod options;
mod sharing;
mod sys;
mod text;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

pub use commands::command_line;
use context::{Context, Refusal};
pub use environment::{cache_folder, package_indexes, runtime, store_folder};

/// The exit status when fumehood itself fails, and there is no run.
const OWN_ERROR: u8 = 125;
const INTERRUPTED: u8 = 130;

/// Runs untrusted code, tools and verifiers as WebAssembly, and replays any run bit for bit.
#[derive(Parser)]
#[command(name = "fumehood", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,

    /// Where runs are kept [default: $FUMEHOOD_STORE, or the user's data folder]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    store: Option<PathBuf>,

    /// Print JSON instead of text
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
}

impl Cli {
    fn read(words: &[OsString]) -> Result<Self, clap::Error> {
        let mut matches = help::complete(Self::command()).try_get_matches_from(words)?;
        Self::from_arg_matches_mut(&mut matches)
    }
}

/// Runs a command line, whose first word is the program's name, and returns its exit status. It takes
/// over the process's signals and standard streams.
pub fn main(words: Vec<OsString>) -> u8 {
    let cli = match Cli::read(&words) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { OWN_ERROR } else { 0 };
        }
    };
    let context = Context::new(cli.store, cli.json, words);
    let status = start_log()
        .and_then(|()| cli.command.run(&context))
        .unwrap_or_else(|error| report(&context, &error));
    context.console.finish(status)
}

fn start_log() -> anyhow::Result<()> {
    let Some(filter) = environment::variable("FUMEHOOD_LOG") else {
        return Ok(());
    };
    let filter = filter.to_string_lossy();
    // A bare level is for fumehood's own crates: the compiler's log would drown them.
    let filter = match filter.parse::<tracing::Level>() {
        Ok(level) => Targets::new().with_target("fumehood", level),
        Err(_) => filter.parse().map_err(|error| {
            Refusal::new(format!("FUMEHOOD_LOG is not a filter: {error}"), "try FUMEHOOD_LOG=info")
        })?,
    };
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let layer = layer.with_span_events(FmtSpan::CLOSE).with_filter(filter);
    Ok(tracing_subscriber::registry().with(layer).try_init()?)
}

/// Prints an error with its hint, and returns the exit status for it.
fn report(context: &Context, error: &anyhow::Error) -> u8 {
    context.console.error(&format!("{error:#}"));
    if let Some(hint) = context::hint(error) {
        context.console.hint(&hint);
    }
    match error.downcast_ref() {
        Some(fumehood_runtime::Error::Cancelled) => INTERRUPTED,
        _ => OWN_ERROR,
    }
}
