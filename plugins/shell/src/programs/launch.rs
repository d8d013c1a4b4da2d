//! Starts a process, and carries bytes between its pipes and the shell's.

use std::future::pending;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::OnceLock;
use std::time::Duration;

use bashkit::{CommandInput, CommandOutput};
use fumehood_sdk::process::{Child, Command, Ending, Event, PipeReader, PipeWriter, Stdio};
use fumehood_sdk::{fs, random};

use crate::call::{Call, Result, at};
use crate::executor::{both, unless, until};

/// The stack that deep recursion in Python or C needs. The shell and jq do with the default.
const DEEP_STACK: u64 = 40 << 20;
/// What a pipe holds.
const PIECE: usize = 64 << 10;
/// The status of a command that `timeout` ended.
const TIMED_OUT: u8 = 124;
/// The fuel that stands for a second of `timeout`, since computing does not move the clock.
const FUEL_PER_SECOND: f64 = 10e9;

/// Where the output of a command in the script goes, which bashkit does not tell a command.
pub(crate) struct Route {
    pub(crate) words: Vec<String>,
    /// Whether it is the script's own output. bashkit would hold that back until the command ends, and
    /// so lose it if the run is stopped.
    pub(crate) is_direct: bool,
    /// Whether its stderr goes where its stdout does.
    pub(crate) is_merged: bool,
}

static ROUTES: OnceLock<Vec<Route>> = OnceLock::new();

pub(crate) fn set_routes(routes: Vec<Route>) {
    ROUTES.get_or_init(|| routes);
}

fn route_of(call: &Call<'_>) -> Option<&'static Route> {
    ROUTES.get()?.iter().find(|route| route.words[0] == call.name && route.words[1..] == *call.args)
}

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

/// A process that is killed when its command is, as by `kill %1`.
struct Started(Child);

impl Drop for Started {
    fn drop(&mut self) {
        self.0.kill();
    }
}

impl Launch {
    pub(super) fn new(program: &str, args: &[String]) -> Self {
        Self { program: program.to_owned(), args: args.to_vec(), ..Self::default() }
    }

    pub(super) fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Runs it with a call's streams, and returns its status, or why it did not start.
    pub(crate) async fn run(mut self, call: &mut Call<'_>) -> Result<io::Result<u8>> {
        call.flush().await?;
        let copies = self.copy_substitutions(call).await?;
        let status = self.run_to_end(call).await;
        for path in copies {
            fs::remove_file(&path).map_err(at(&path))?;
        }
        status
    }

    /// Puts what each `<(command)` printed in a file, since only bashkit knows its /dev/fd/N.
    async fn copy_substitutions(&mut self, call: &Call<'_>) -> Result<Vec<String>> {
        let mut copies = Vec::new();
        for arg in self.args.iter_mut().filter(|arg| arg.starts_with("/dev/fd/")) {
            let mut number = [0; 8];
            random::fill(&mut number);
            let path = format!("/tmp/fd-{:016x}", u64::from_le_bytes(number));
            fs::write(&path, call.read(arg).await?).map_err(at(&path))?;
            arg.clone_from(&path);
            copies.push(path);
        }
        Ok(copies)
    }

    async fn run_to_end(&self, call: &mut Call<'_>) -> Result<io::Result<u8>> {
        let mut started = match self.start(call) {
            Ok(child) => Started(child),
            Err(error) => return Ok(Err(error)),
        };
        let timer = async {
            match self.time_limit {
                Some(limit) => until(Event::after(limit)).await,
                None => pending().await,
            }
        };
        let Some(ending) = unless(carry(&mut started.0, call), timer).await else {
            return Ok(Ok(TIMED_OUT));
        };
        if let Some(why) = self.complaint(&ending) {
            call.warn(why).await?;
        }
        Ok(Ok(ending.exit_code as u8))
    }

    fn start(&self, call: &Call<'_>) -> io::Result<Child> {
        let command = self.command(call);
        if matches!(self.program.as_str(), "bash" | "jq") {
            return command.spawn();
        }
        match command.stack(DEEP_STACK).spawn() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => self.command(call).spawn(),
            started => started,
        }
    }

    fn command(&self, call: &Call<'_>) -> Command {
        let folder = self.folder.clone().unwrap_or_else(|| call.path("."));
        let mut command = Command::new(&self.program).args(&self.args).env_clear();
        for (name, value) in call.shell.env {
            command = command.env(name, value);
        }
        command = command.current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::piped());
        command = command.stdin(if self.has_no_stdin { Stdio::null() } else { Stdio::piped() });
        if route_of(call).is_some_and(|route| route.is_direct) {
            command = command.stdout(Stdio::inherit()).stderr(Stdio::inherit());
        }
        if route_of(call).is_some_and(|route| route.is_merged) {
            command = command.stderr(Stdio::null()).stderr_to_stdout();
        }
        if let Some(name) = &self.name {
            command = command.arg0(name);
        }
        if let Some(limit) = self.time_limit {
            command = command.fuel((limit.as_secs_f64() * FUEL_PER_SECOND) as u64);
        }
        command
    }

    /// What to say of a process that did not end by itself.
    fn complaint(&self, ending: &Ending) -> Option<String> {
        match (ending.outcome.as_str(), &ending.cause) {
            ("ok" | "error", _) => None,
            ("out-of-fuel", _) if self.time_limit.is_some() => None,
            (outcome, Some(cause)) => Some(format!("it ended as {outcome} ({cause})")),
            (outcome, None) => Some(format!("it ended as {outcome}")),
        }
    }
}

/// Serves a process's pipes until it has ended and they are empty.
async fn carry(child: &mut Child, call: &Call<'_>) -> Ending {
    let stdin = child.stdin.take();
    let stdout = drain(child.stdout.take(), &call.shell.stdout);
    let stderr = drain(child.stderr.take(), &call.shell.stderr);
    let ended = both(both(stdout, stderr), until(Event::ended(child)));
    let feeding = async {
        feed(stdin, &call.shell.stdin).await;
        pending().await
    };
    unless(ended, feeding).await;
    child.wait()
}

async fn feed(pipe: Option<PipeWriter>, source: &CommandInput) {
    let Some(mut pipe) = pipe else { return };
    while let Ok(Some(chunk)) = source.read_chunk().await {
        let mut rest = chunk.as_slice();
        while !rest.is_empty() {
            until(Event::writable(&pipe)).await;
            let Ok(length) = pipe.write(rest) else { return };
            rest = &rest[length..];
        }
    }
}

/// Passes on what a process writes. If nobody takes it, the pipe closes, which ends the process.
async fn drain(pipe: Option<PipeReader>, sink: &CommandOutput) {
    let Some(mut pipe) = pipe else { return };
    let mut piece = vec![0; PIECE];
    loop {
        until(Event::readable(&pipe)).await;
        let Ok(length @ 1..) = pipe.read(&mut piece) else { return };
        if sink.write_all(&piece[..length]).await.is_err() {
            return;
        }
    }
}
