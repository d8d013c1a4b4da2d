//! The compiler, which runs in a process of its own so that its memory and time can be capped.
//!
//! A program that links this crate needs to do nothing: it is started again, and becomes the
//! compiler before its `main` runs. A shared library cannot be started, so it calls [`start_with`]
//! once, with a command that loads it and calls [`serve`].

mod imports;
mod process;
mod start;

use fumehood_record::sys::{self, CommandExt};
use std::io::{self, Read, Write};
use std::process::{Child, Output, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use fumehood_machine::Profile;
use fumehood_record::units::{Size, Time};
use serde::{Deserialize, Serialize};

use super::POLL_INTERVAL;
use super::config::Target;
use super::program::unlinkable;
use crate::{Error, Result, Watch};

pub use process::serve;
#[doc(hidden)]
pub use start::command;
pub use start::start_with;

/// The variable that holds a [`Job`] as JSON. The guest follows on stdin, and its code on stdout.
const JOB: &str = "FUMEHOOD_COMPILE";

/// The compiler's exit statuses for a guest that it refuses. The reason is on stderr.
const INVALID: i32 = 70;
const UNLINKABLE: i32 = 71;
const OUT_OF_MEMORY: i32 = 72;
const OUT_OF_TIME: i32 = 73;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Job {
    target: Target,
    /// The number of the profile.
    profile: u32,
    /// The guest's size, in bytes.
    size: u64,
}

impl Job {
    /// The most memory that the compiler may hold, in bytes.
    fn memory(self) -> u64 {
        ((768 << 20) + 64 * self.size).min(8 << 30)
    }

    /// The most processor time that it may use. It leaves room for a build with no optimisation,
    /// whose compiler is many times slower.
    fn time(self) -> Duration {
        Duration::from_secs((120 + ((60 * self.size) >> 20)).min(1800))
    }
}

/// Compiles a guest, and returns its code.
pub(super) fn compile(
    name: &str,
    guest: &[u8],
    target: Target,
    profile: Profile,
    watch: &dyn Watch,
) -> Result<Vec<u8>> {
    let _span = tracing::debug_span!("compile", guest = ?name).entered();
    let job = Job { target, profile: profile.number, size: guest.len() as u64 };
    let failed = |error: io::Error| Error::Host(format!("cannot run the compiler: {error}"));
    let child = start::command()?
        .env(JOB, serde_json::to_string(&job).expect("a job is plain data"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        // Ctrl-C is for the caller, who then stops the compiler.
        .process_group(0)
        .spawn();
    let output = converse(child.map_err(failed)?, guest, watch).map_err(failed)?;
    let output = output.ok_or(Error::Cancelled)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(refusal(name, job, &output))
}

/// Gives the compiler its guest and collects what it writes. None if the caller gives up.
fn converse(mut child: Child, guest: &[u8], watch: &dyn Watch) -> io::Result<Option<Output>> {
    const PIPED: &str = "all three streams are piped";
    let mut stdin = child.stdin.take().expect(PIPED);
    let mut stdout = child.stdout.take().expect(PIPED);
    let (sender, receiver) = channel();
    let exchange = move || {
        // A compiler that has died takes no input, and its status says why.
        let _ = stdin.write_all(guest);
        let mut code = Vec::new();
        let _ = sender.send(stdout.read_to_end(&mut code).map(|_| code));
    };
    let code = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("compile".into());
        let code = thread.spawn_scoped(scope, exchange).and_then(|_| {
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(code) => break code.map(Some),
                    Err(RecvTimeoutError::Timeout) if !watch.cancelled() => {}
                    Err(_) => break Ok(None),
                }
            }
        });
        if !matches!(code, Ok(Some(_))) {
            let _ = child.kill();
        }
        code
    });
    let ended = child.wait_with_output()?;
    Ok(code?.map(|stdout| Output { stdout, ..ended }))
}

fn refusal(name: &str, job: Job, output: &Output) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let said = format!("{:.2000}", said.trim());
    let too_costly = |what: String| {
        Error::guest(
            format!("cannot compile {name}: it needs more than the compiler's limit of {what}"),
            "build it with optimisation, or split its largest functions",
        )
    };
    match output.status.code() {
        Some(INVALID) => Error::guest(
            format!("cannot compile {name}: {said}"),
            "check that the file is whole, and built without threads, GC or 64-bit memory; exceptions need the standard encoding (exnref)",
        ),
        Some(UNLINKABLE) => unlinkable(name, &said),
        Some(OUT_OF_MEMORY) => too_costly(format!("{} of memory", Size(job.memory()))),
        Some(OUT_OF_TIME) => too_costly(format!("{} of processor time", Time(job.time()))),
        // An allocation that fails under `ulimit -v` aborts, and so does a panic.
        _ if sys::crashed(output.status) => Error::guest(
            format!("cannot compile {name}: the compiler ran out of memory, or crashed: {said}"),
            "if this process has a limit on memory, raise it; or split the guest's largest functions",
        ),
        _ => Error::Host(format!("the compiler ended with {}: {said}", output.status)),
    }
}
