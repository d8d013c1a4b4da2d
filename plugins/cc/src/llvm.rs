//! Starting LLVM's tools.

use std::io::{self, ErrorKind, Write};

use fumehood_sdk::process::{self, Command, Ending};
use fumehood_sdk::{Error, Result, bail};

use crate::arguments::variable;

/// The folder of the driver's own files.
pub(crate) const OWN: &str = "/usr/cc/driver";

/// One of the tools, all of which are in one program.
pub(crate) fn command(tool: &str) -> Command {
    // It would search the user's PATH for itself.
    let command = Command::new("llvm").arg(tool).env("PATH", OWN);
    // With no working folder, each relative path that it merely tries would count as a denial.
    if variable("PWD").is_some() { command } else { command.current_dir(OWN) }
}

/// The error for a tool that could not be started.
pub(crate) fn missing(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::NotFound => {
            Error::msg("the compiler is not installed; run `fumehood install cc`")
        }
        _ => error.into(),
    }
}

/// How a process ended, if it did not exit and so has not said why.
pub(crate) fn stopped(ending: &Ending) -> Option<String> {
    let exited = matches!(ending.outcome.as_str(), "ok" | "error");
    (!exited).then(|| format!("ended as {}", ending.outcome))
}

/// Whether a tool succeeded. It is an error if a limit or a crash ended it.
pub(crate) fn succeeded(ending: &Ending) -> Result<bool> {
    match stopped(ending) {
        Some(how) => bail!("the compiler {how}"),
        None => Ok(ending.success()),
    }
}

/// Writes to stderr, if anyone reads it.
pub(crate) fn say(text: &str) {
    let _ = process::stderr().write_all(text.as_bytes());
}
