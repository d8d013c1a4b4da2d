//! A bash shell, as a tool and as the programs `sh` and `bash`. The tool's doc comments are what the
//! model reads.
//!
//! bashkit parses and interprets a script, and brings most of the utilities. `files` gives it the run's
//! files, `programs` starts what was granted, and `utilities` replaces those of its utilities that
//! have a fixed cap or differ from GNU's. `script` puts these together.

mod call;
mod executor;
mod files;
mod options;
mod programs;
mod quoting;
mod reader;
mod script;
mod services;
mod utilities;

use std::io::{Read, Write};

use fumehood_sdk::{Result, fs, input, process, program, tool};

use crate::script::{Script, Stdin};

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
    let stdin = input.stdin.map_or(Stdin::Empty, |text| Stdin::Given(text.into_bytes()));
    process::exit(Script { stdin, is_whole_run: true, ..Script::new(input.script) }.run())
}

program!(main, commands = ["sh", "bash"], starts = ["jq"]);

fn main() -> u8 {
    match script_of(&process::args()) {
        Ok(script) => script.run(),
        Err(error) => {
            let _ = writeln!(process::stderr(), "bash: {error}");
            127
        }
    }
}

/// The script that a command line of `bash` names.
fn script_of(words: &[String]) -> std::io::Result<Script> {
    let named = |text: String, name: &String, args: &[String]| Script {
        name: name.clone(),
        args: args.to_vec(),
        stdin: Stdin::Inherited,
        ..Script::new(text)
    };
    Ok(match words {
        [_, flag, text, command @ ..] if flag == "-c" && text == programs::RUN_ARGUMENTS => {
            Script { stdin: Stdin::Inherited, ..Script::new(quoting::quote_all(command)) }
        }
        [_, flag, text, name, args @ ..] if flag == "-c" => named(text.clone(), name, args),
        [shell, flag, text] if flag == "-c" => named(text.clone(), shell, &[]),
        [_, path, args @ ..] if !path.starts_with(['-', '+']) => {
            let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
            Script { is_file: true, ..named(text, path, args) }
        }
        // bashkit's own `bash` knows the other options.
        [shell, args @ ..] if !args.is_empty() => named(r#"bash "$@""#.to_owned(), shell, args),
        _ => {
            let mut text = Vec::new();
            process::stdin().read_to_end(&mut text)?;
            Script::new(String::from_utf8_lossy(&text).into_owned())
        }
    })
}
