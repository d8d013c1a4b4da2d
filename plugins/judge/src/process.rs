//! Confining a process, following it to its end, and saying what that end means.

use std::io::Read;
use std::time::Duration;

use fumehood_sdk::process::{Child, Command, Ending, Event, PipeReader, wait_for_any};
use fumehood_sdk::toolbox::{self, Tool};
use fumehood_sdk::{Result, ensure, fs};

use crate::attempt::{Attempt, Status};
use crate::limits::Limits;

/// The most that is kept of one stream. A process that writes more is ended.
pub(crate) const MAX_OUTPUT: usize = 64 << 20;
/// How far the run's clock may move. It does so only while every process sleeps or waits.
const PATIENCE: Duration = Duration::from_secs(24 * 3600);
/// The deepest stack that a run has by default.
const STACK: u64 = 64 << 20;
/// The exit status of the driver after a `MemoryError`.
const OUT_OF_MEMORY: u32 = 113;
/// Where an installed runtime's files are.
const SYSTEM: &str = "/usr";

/// The granted tool that has a command. `guest` is the plugin to ask for if there is none.
pub(crate) fn require(command: &str, guest: &str) -> Result<Tool> {
    let tools = toolbox::list();
    if let Some(tool) = tools.iter().find(|tool| tool.commands.iter().any(|one| one == command)) {
        return Ok(tool.clone());
    }
    let is_old = tools.iter().any(|tool| tool.name == format!("{guest}_run"));
    ensure!(!is_old, "this {guest} cannot run as a process; run `fumehood install {guest}` again");
    fumehood_sdk::bail!("the judge needs the {guest} tool; grant it with `--allow-tool {guest}`")
}

/// A program with no variables, that sees only the runtimes' files and a working folder.
pub(crate) fn in_folder(program: &str, folder: &str) -> Command {
    let command = Command::new(program).env_clear().env("TMPDIR", folder);
    let command = command.writable(folder).current_dir(folder);
    if fs::metadata(SYSTEM).is_ok() { command.readable(SYSTEM) } else { command }
}

/// The same, with limits, and with no network, tools or processes.
pub(crate) fn confined(program: &str, folder: &str, limits: &Limits) -> Command {
    in_folder(program, folder).confined().fuel(limits.fuel).memory(limits.memory).stack(STACK)
}

/// A process that has ended, and what it wrote to its pipes.
pub(crate) struct Ended {
    pub(crate) ending: Ending,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
}

/// A pipe that has not met its end.
struct Open {
    pipe: PipeReader,
    /// Twice the index of its process, and one more for stderr.
    slot: usize,
}

/// Reads the processes' pipes until all have ended. If they stall or flood, it ends them.
pub(crate) fn follow<const N: usize>(mut children: [Child; N]) -> Result<[Ended; N]> {
    let pipes = children.iter_mut().flat_map(|child| [child.stdout.take(), child.stderr.take()]);
    let mut open: Vec<Open> =
        pipes.enumerate().filter_map(|(slot, pipe)| Some(Open { pipe: pipe?, slot })).collect();
    let mut written = vec![Vec::new(); 2 * N];
    let mut piece = vec![0; 64 << 10];
    let deadline = Event::after(PATIENCE);
    let comes_in_time = |events: &[Event]| {
        let all: Vec<&Event> = events.iter().chain([&deadline]).collect();
        wait_for_any(&all).first().copied().filter(|index| *index < events.len())
    };
    let mut is_cut_short = false;
    while !open.is_empty() && !is_cut_short {
        let ready =
            comes_in_time(&Vec::from_iter(open.iter().map(|one| Event::readable(&one.pipe))));
        let Some(index) = ready else { break };
        let bytes = &mut written[open[index].slot];
        match open[index].pipe.read(&mut piece)? {
            0 => drop(open.remove(index)),
            length => bytes.extend_from_slice(&piece[..length]),
        }
        is_cut_short = bytes.len() > MAX_OUTPUT;
    }
    let mut written = written.into_iter();
    Ok(children.map(|mut child| {
        if is_cut_short || comes_in_time(&[Event::ended(&child)]).is_none() {
            child.kill();
        }
        Ended {
            ending: child.wait(),
            stdout: written.next().unwrap_or_default(),
            stderr: written.next().unwrap_or_default(),
        }
    }))
}

impl Ended {
    /// What stopped the process, unless it exited by its own choice.
    pub(crate) fn mishap(&self) -> Option<Attempt> {
        let Ending { outcome, cause, exit_code, .. } = &self.ending;
        if self.stdout.len().max(self.stderr.len()) > MAX_OUTPUT {
            return Some(Attempt::new(Status::Error, "it printed more than the limit of 64MiB"));
        }
        Some(match (outcome.as_str(), cause.as_deref()) {
            ("out-of-fuel", _) => Attempt::new(Status::OutOfFuel, "it ran out of fuel"),
            _ if outcome == "out-of-memory" || *exit_code == OUT_OF_MEMORY => {
                Attempt::new(Status::OutOfMemory, "it ran out of memory")
            }
            ("ok" | "error", _) => return None,
            ("cancelled", _) => Attempt::new(Status::Error, "it waited for what never came"),
            (_, Some("missing-import")) => {
                Attempt::new(Status::Unsupported, "it called a function that the sandbox lacks")
            }
            (_, Some(cause)) => {
                Attempt::new(Status::Error, format!("it ended as {outcome}: {cause}"))
            }
            (_, None) => Attempt::new(Status::Error, format!("it ended as {outcome}")),
        })
    }
}
