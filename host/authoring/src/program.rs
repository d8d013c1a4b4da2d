//! Running a program of the host's quietly, and killing it if the user gives up.

use std::fs::File;
use std::io::ErrorKind;
use std::process::{Command, Stdio};

use crate::environment::{Environment, POLL_INTERVAL};
use crate::error::{Context, Error, Result};
use crate::files;

/// How many of a failed program's last lines are shown.
const SHOWN_LINES: usize = 30;

/// Runs a program to its end, and returns its stdout. The inner error says why it failed, in its own
/// last words if it had any.
pub(crate) fn run(env: &Environment<'_>, command: &mut Command) -> Result<Result<String, String>> {
    let name = command.get_program().display().to_string();
    let work = files::temporary_folder()?;
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| work.path().join(name));
    let mut start = || {
        command
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .spawn()
    };
    let mut child = match start() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Ok(Err(format!("{name} is not installed")));
        }
        child => child.context(format!("cannot run {name}"))?,
    };
    let status = loop {
        if env.progress.cancelled() {
            let _ = child.kill().and_then(|()| child.wait());
            return Err(Error::Cancelled);
        }
        match child.try_wait().context(format!("cannot run {name}"))? {
            Some(status) if status.success() => return files::read_text(&stdout).map(Ok),
            Some(status) => break status,
            None => std::thread::sleep(POLL_INTERVAL),
        }
    };
    let said = files::read_text(&stdout)? + &files::read_text(&stderr)?;
    let lines: Vec<&str> = said.trim().lines().collect();
    Ok(Err(match lines.len() {
        0 => format!("{name} ended with {status}"),
        count => lines[count.saturating_sub(SHOWN_LINES)..].join("\n"),
    }))
}
