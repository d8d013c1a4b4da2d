//! JavaScript and TypeScript, run as Node.js runs them. Doc comments on the tool and its fields are
//! what the model reads.
//!
//! The engine is QuickJS-ng, with the C in `c/`. Most built-in modules are Node's own, and `lib/`
//! supplies what they expect of Node's C++. `build/` turns both into bytecode. This crate is the
//! operating system under them: `lib/engine.js` sends it the requests that `system` answers.

mod ffi;
mod system;
mod urls;

use fumehood_sdk::{Result, bail, ensure, input, json, process, program, tool};

use crate::system::{Exit, System};

#[input]
struct Run {
    /// The source to run. Give this or `file`.
    code: Option<String>,
    /// The path of a script to run instead.
    file: Option<String>,
    /// What process.argv.slice(2) holds.
    #[serde(default)]
    args: Vec<String>,
    /// The text of standard input.
    stdin: Option<String>,
}

/// Runs JavaScript or TypeScript as Node.js 20 does, with import, require, node_modules and
/// node:test. Print what you want to see: the result is stdout and stderr. Only files carry over
/// between calls. There is no network or npm install, and the clock is virtual.
#[tool]
fn run(input: Run) -> Result<()> {
    ensure!(input.code.is_some() != input.file.is_some(), "give either `code` or `file`");
    let task = json!({"code": input.code, "file": input.file, "args": input.args});
    match ffi::run(System::new(task, input.stdin)) {
        Exit { status: 0, .. } => Ok(()),
        Exit { error: Some(error), .. } => bail!(error),
        Exit { status, .. } => bail!("the program exited with status {status}"),
    }
}

fn command() -> u8 {
    ffi::run(System::new(json!({"commandLine": process::args()}), None)).status
}

program!(command, commands = ["node", "npm", "npx"], starts = ["shell"]);
