//! Running a toolchain's programs.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::process::{Command, Stdio};

use crate::environment::Environment;
use crate::error::{Context, Error, Result, refuse};

pub(super) struct Ended {
    pub(super) success: bool,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

/// Runs a program to its end, and shows its stderr as it comes. `install` says how to get it.
pub(super) fn run(env: &Environment<'_>, command: &mut Command, install: &str) -> Result<Ended> {
    let name = command.get_program().display().to_string();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = match command.spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(refuse(format!("{name} is not installed"), install));
        }
        child => child.context(format!("cannot run {name}"))?,
    };
    let pipes = child.stdout.take().zip(child.stderr.take());
    let (mut out, err) = pipes.ok_or_else(|| Error::Host(format!("cannot read from {name}")))?;
    let (mut stdout, mut stderr) = (Vec::new(), String::new());
    std::thread::scope(|scope| {
        scope.spawn(|| out.read_to_end(&mut stdout));
        for line in BufReader::new(err).split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line).replace('\t', "    ");
            env.progress.note(line.trim_end());
            stderr.extend([&line, "\n"]);
        }
    });
    let success = child.wait().context(format!("cannot run {name}"))?.success();
    Ok(Ended { success, stdout: String::from_utf8_lossy(&stdout).into_owned(), stderr })
}
