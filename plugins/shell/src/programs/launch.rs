//! Runs a process, and carries bytes between its pipes and the shell's.

use std::future::pending;
use std::io::{self, Read, Write};
use std::time::Duration;

use fumehood_sdk::fs;
use fumehood_sdk::process::{Child, Command, Ending, Event, PipeReader, PipeWriter, Stdio};

use super::relay::{Leftover, RELAY};
use super::spawn::{complaint, spawn};
use crate::call::{Call, Result, at};
use crate::executor::{at_once, both, unless, until};
use crate::files;
use crate::streams::{CALLEE, DIRECT, MERGED, Output, Source, Stdin};

/// What a pipe holds.
const PIECE: usize = 64 << 10;
/// The status of a command that `timeout` ended.
const TIMED_OUT: u8 = 124;
/// The fuel that stands for a second of `timeout`, since computing does not move the clock.
const FUEL_PER_SECOND: f64 = 10e9;
/// How long an idle input is first waited for, before a look at whether a relay's program has ended.
const FIRST_PATIENCE: Duration = Duration::from_millis(1);

/// A process that is yet to be started.
#[derive(Default)]
pub(crate) struct Launch {
    program: String,
    name: Option<String>,
    args: Vec<String>,
    /// Its working folder, if that is not the shell's.
    pub(crate) folder: Option<String>,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) has_no_stdin: bool,
}

/// How a process gets its stdin.
enum Supply {
    Nothing,
    Inherited,
    Piped,
    /// Through a relay, which leaves this file.
    Relayed(String),
}

/// A process that is killed when its command is, as by `kill %1`.
struct Started(Child);

impl Drop for Started {
    fn drop(&mut self) {
        self.0.kill();
    }
}

impl Launch {
    pub(crate) fn new(program: &str, args: &[String]) -> Self {
        Self { program: program.to_owned(), args: args.to_vec(), ..Self::default() }
    }

    pub(super) fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Runs it with a call's streams, and returns its status, or why it did not start.
    pub(crate) async fn run(mut self, call: &mut Call<'_>) -> Result<io::Result<u8>> {
        call.flush().await?;
        let copies = self.copy_substitutions(call).await?;
        let supply = self.supply(&call.stdin);
        let mut status = self.run_to_end(call, &supply).await;
        if let Supply::Relayed(path) = &supply
            && let Some(leftover) = Leftover::take(path)
        {
            call.stdin.put_back(leftover.unread);
            if !leftover.has_started {
                // This fails in the same way, and gives the reason.
                status = self.run_to_end(call, &Supply::Nothing).await;
            }
        }
        for path in copies {
            fs::remove_file(&path).map_err(at(&path))?;
        }
        status
    }

    /// Puts what each `<(command)` printed in a file, since only bashkit knows its /dev/fd/N.
    async fn copy_substitutions(&mut self, call: &Call<'_>) -> Result<Vec<String>> {
        let mut copies = Vec::new();
        for arg in self.args.iter_mut().filter(|arg| arg.starts_with("/dev/fd/")) {
            let path = files::temporary_path();
            fs::write(&path, call.read(arg).await?).map_err(at(&path))?;
            arg.clone_from(&path);
            copies.push(path);
        }
        Ok(copies)
    }

    fn supply(&self, stdin: &Stdin) -> Supply {
        match stdin.untouched_source() {
            _ if self.has_no_stdin => Supply::Nothing,
            Some(Source::Ended) => Supply::Nothing,
            Some(Source::Process) => Supply::Inherited,
            _ if stdin.is_shared() && files::is_mounted("/tmp") => {
                Supply::Relayed(files::temporary_path())
            }
            _ => Supply::Piped,
        }
    }

    async fn run_to_end(&self, call: &mut Call<'_>, supply: &Supply) -> Result<io::Result<u8>> {
        let program = if matches!(supply, Supply::Relayed(_)) { "bash" } else { &self.program };
        let mut started = match spawn(program, || self.command(call, supply)) {
            Ok(child) => Started(child),
            Err(error) => return Ok(Err(error)),
        };
        let timer = async {
            match self.time_limit {
                Some(limit) => until(Event::after(limit)).await,
                None => pending().await,
            }
        };
        let Some(ending) = unless(carry(&mut started.0, call, supply), timer).await else {
            return Ok(Ok(TIMED_OUT));
        };
        let is_timed_out = self.time_limit.is_some() && ending.outcome == "out-of-fuel";
        if let Some(why) = complaint(&ending).filter(|_| !is_timed_out) {
            call.warn(why).await?;
        }
        Ok(Ok(ending.exit_code as u8))
    }

    fn command(&self, call: &Call<'_>, supply: &Supply) -> Command {
        let name = self.name.as_ref().unwrap_or(&self.program);
        let mut command = match supply {
            Supply::Relayed(path) => Command::new("bash").args([RELAY, path, &self.program, name]),
            _ => Command::new(&self.program).arg0(name),
        };
        command = command.args(&self.args).env_clear();
        let routes = [CALLEE, DIRECT, MERGED];
        for (name, value) in
            call.shell.env.iter().filter(|(name, _)| !routes.contains(&name.as_str()))
        {
            command = command.env(name, value);
        }
        command = command.current_dir(self.folder.clone().unwrap_or_else(|| call.path(".")));
        command = command.stdin(match supply {
            Supply::Nothing => Stdio::null(),
            Supply::Inherited => Stdio::inherit(),
            Supply::Piped | Supply::Relayed(_) => Stdio::piped(),
        });
        let output = if call.stdout.is_direct() { Stdio::inherit } else { Stdio::piped };
        command = command.stdout(output()).stderr(output());
        if call.shell.env.contains_key(MERGED) {
            command = command.stderr(Stdio::null()).stderr_to_stdout();
        }
        if let Some(limit) = self.time_limit {
            command = command.fuel((limit.as_secs_f64() * FUEL_PER_SECOND) as u64);
        }
        command
    }
}

/// Serves a process's pipes until it has ended and they are empty.
async fn carry(child: &mut Child, call: &mut Call<'_>, supply: &Supply) -> Ending {
    let stdin = child.stdin.take();
    let stdout = drain(child.stdout.take(), &mut call.stdout);
    let stderr = drain(child.stderr.take(), &mut call.stderr);
    let ended = both(both(stdout, stderr), until(Event::ended(child)));
    let feeding = async {
        feed(stdin, &call.stdin, supply).await;
        pending().await
    };
    unless(ended, feeding).await;
    child.wait()
}

async fn feed(pipe: Option<PipeWriter>, source: &Stdin, supply: &Supply) {
    let Some(mut pipe) = pipe else { return };
    while let Some(chunk) = next_chunk(source, supply).await {
        let mut rest = chunk.as_slice();
        while !rest.is_empty() {
            until(Event::writable(&pipe)).await;
            let Ok(length) = pipe.write(rest) else { return };
            rest = &rest[length..];
        }
    }
}

/// More input for a process, unless there is none or a relay's program has ended.
async fn next_chunk(source: &Stdin, supply: &Supply) -> Option<Vec<u8>> {
    let Supply::Relayed(path) = supply else { return source.chunk().await.ok()? };
    let mut patience = FIRST_PATIENCE;
    while fs::metadata(path).is_err() {
        if let Some(chunk) = at_once(source.chunk()) {
            return chunk.ok()?;
        }
        if let Some(chunk) = unless(source.chunk(), until(Event::after(patience))).await {
            return chunk.ok()?;
        }
        patience *= 2;
    }
    None
}

/// Passes on what a process writes. If nobody takes it, the pipe closes, which ends the process.
async fn drain(pipe: Option<PipeReader>, sink: &mut Output) {
    let Some(mut pipe) = pipe else { return };
    let mut piece = vec![0; PIECE];
    loop {
        until(Event::readable(&pipe)).await;
        let Ok(length @ 1..) = pipe.read(&mut piece) else { return };
        if sink.write(&piece[..length]).await.is_err() {
            return;
        }
    }
}
