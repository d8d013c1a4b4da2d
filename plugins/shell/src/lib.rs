//! A bash shell, as a tool and as the programs `sh` and `bash`. The tool's doc comments are what the
//! model reads.
//!
//! bashkit parses and interprets a script, and brings most of the utilities. `files` gives it the run's
//! files, `programs` starts what was granted, and `utilities` replaces those of its utilities that
//! have a fixed cap or differ from GNU's. `streams` holds their input and output.
//! `script` rewrites what bashkit would get wrong, and puts all these together.

mod awk;
mod call;
mod executor;
mod files;
mod formatting;
mod limits;
mod options;
mod pattern;
mod programs;
mod quoting;
mod script;
mod services;
mod streams;
mod utilities;

use std::io::{ErrorKind, Write};

use fumehood_sdk::{Result, input, process, program, tool};

use crate::script::Script;

#[input]
struct Run {
    /// Commands, as for `bash -c`.
    script: String,
    /// Their standard input.
    stdin: Option<String>,
}

#[doc = "Runs a bash script in the working folder. It has pipes, redirections and the usual \
    utilities (grep, rg, sed, awk, find, xargs, diff, patch, tar, jq, make, curl), and python3, pytest, \
    node and cc where they are granted. `git status` and `git diff` show the workspace's changes. There \
    is no other git, and no installing. Each call is a new shell: files are kept, but variables and `cd` \
    are not."]
#[tool]
fn run(input: Run) -> Result<()> {
    process::exit(Script::of_tool(&input.script, input.stdin.unwrap_or_default()).run())
}

program!(main, commands = ["sh", "bash"], starts = ["jq"]);

fn main() -> u8 {
    let words = process::args();
    let status = match words.as_slice() {
        [_, first, args @ ..] if first == awk::FLAG => Ok(awk::main(args)),
        [_, first, args @ ..] if first == programs::RELAY => programs::relay(args),
        _ => Script::of_command_line(&words).map(Script::run),
    };
    status.unwrap_or_else(|error| {
        let _ = writeln!(process::stderr(), "bash: {error}");
        if error.kind() == ErrorKind::NotFound { 127 } else { 2 }
    })
}
