//! Running a program of the host's, and killing it if the user gives up.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind};
use std::process::{Command, ExitStatus, Stdio};

use crate::environment::{Environment, POLL_INTERVAL};
use crate::error::{Context, Error, Result, refuse};
use crate::files;

/// How many of a failed program's last lines are shown.
const SHOWN_LINES: usize = 30;

/// A program that has ended, and what it printed.
pub(crate) struct Ended {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// Runs a program quietly, and returns its stdout. The inner error says why it failed, in its own
/// last words if it had any.
pub(crate) fn run(env: &Environment<'_>, command: &mut Command) -> Result<Result<String, String>> {
    let name = command.get_program().display().to_string();
    let Some(Ended { status, stdout, stderr }) = run_to_end(env, command, |_| {})? else {
        return Ok(Err(format!("{name} is not installed")));
    };
    if status.success() {
        return Ok(Ok(stdout));
    }
    let said = stdout + &stderr;
    let lines: Vec<&str> = said.trim().lines().collect();
    Ok(Err(match lines.len() {
        0 => format!("{name} ended with {status}"),
        count => lines[count.saturating_sub(SHOWN_LINES)..].join("\n"),
    }))
}

/// Runs a program, and shows its stderr as it comes. `install` says how to get the program.
pub(crate) fn run_aloud(
    env: &Environment<'_>,
    command: &mut Command,
    install: &str,
) -> Result<Ended> {
    let show = |line: &str| env.progress.note(line.replace('\t', "    ").trim_end());
    let ended = run_to_end(env, command, show)?;
    ended.ok_or_else(|| {
        refuse(format!("{} is not installed", command.get_program().display()), install)
    })
}

/// Runs a program, and gives each line of its stderr to `show`. None if there is no such program.
///
/// Its streams are files, so that a child which outlives it cannot keep this waiting.
fn run_to_end(
    env: &Environment<'_>,
    command: &mut Command,
    show: impl Fn(&str),
) -> Result<Option<Ended>> {
    let failed = format!("cannot run {}", command.get_program().display());
    let work = files::temporary_folder()?;
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| work.path().join(name));
    command.stdin(Stdio::null());
    command.stdout(File::create(&stdout).context(&failed)?);
    command.stderr(File::create(&stderr).context(&failed)?);
    let mut printed = BufReader::new(File::open(&stderr).context(&failed)?);
    let mut child = match command.spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        child => child.context(&failed)?,
    };
    let mut line = Vec::new();
    loop {
        if env.progress.cancelled() {
            let _ = child.kill().and_then(|()| child.wait());
            return Err(Error::Cancelled);
        }
        let status = child.try_wait().context(&failed)?;
        printed.read_until(b'\n', &mut line).context(&failed)?;
        if line.ends_with(b"\n") || (status.is_some() && !line.is_empty()) {
            show(&String::from_utf8_lossy(&line));
            line.clear();
        } else if let Some(status) = status {
            let stdout = files::read_text(&stdout)?;
            return Ok(Some(Ended { status, stdout, stderr: files::read_text(&stderr)? }));
        } else {
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}
