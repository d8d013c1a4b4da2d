//! One execution of a request in a fresh instance, against either world.

mod ending;
mod process;
mod scheduler;
mod transfer;
mod watchdog;

use std::cell::Cell;

use fumehood_machine::{Halt, Machine, Profile, World};
use fumehood_record::{Blob, Cause, Limits, Outcome, Record, Request, RunResult};

use crate::engine::Ready;
use crate::host::Running;
use crate::watch::StopSignal;
use crate::{Error, Result};
use ending::Ending;
pub(crate) use watchdog::Watchdog;

/// What to call in the instance.
#[derive(Clone, Copy)]
pub(crate) enum Task<'a> {
    Describe,
    Tool { name: &'a str, input: &'a str, output: Output },
    Command,
}

/// What a tool says that it returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Output {
    Verdict,
    /// Null, since what it prints is its result. So to exit with 0 is to succeed.
    Nothing,
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub(crate) request: &'a Request,
    pub(crate) profile: Profile,
    pub(crate) task: Task<'a>,
    pub(crate) fuel: u64,
    pub(crate) stack: u64,
    pub(crate) ceiling: Limits,
    /// For a replay of a run that was stopped from outside: that run's result.
    pub(crate) until: Option<&'a RunResult>,
}

pub(crate) struct Executed {
    pub(crate) record: Record,
    /// The blobs that its result names.
    pub(crate) blobs: Vec<Blob>,
    pub(crate) world: Box<dyn World>,
    /// Whether it was a replay, and got to where its run was stopped.
    pub(crate) reached: bool,
    pub(crate) fuel: u64,
    pub(crate) fuel_exact: bool,
    pub(crate) setup_fuel: u64,
    pub(crate) peak_memory: u64,
    pub(crate) backtrace: Vec<String>,
}

/// Why an execution has no outcome.
pub(crate) enum Failure {
    Unanswered(String),
    Error(Error),
}

impl Failure {
    /// The failure for a halt that is no outcome.
    fn of_halt(halt: Halt) -> Self {
        match halt {
            Halt::Unanswered(why) => Self::Unanswered(why),
            Halt::Ceiling(flag) => Self::Error(Error::Ceiling { flag }),
            Halt::Host(error) => Self::Error(crate::error::of_halt(error)),
            _ => Self::Error(Error::Cancelled),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Unanswered(why) => Self::Host(why),
            Failure::Error(error) => error,
        }
    }
}

/// Readies a program that a guest has started.
pub(crate) type Loader<'a> = &'a dyn Fn(Blob) -> Result<Ready>;

pub(crate) fn execute(
    guest: Ready,
    plan: &Plan<'_>,
    world: Box<dyn World>,
    stop: StopSignal,
    watchdog: &Watchdog,
    load: Loader<'_>,
) -> Result<Executed, Failure> {
    let mut machine = Machine::new(plan.request, plan.profile, world, Box::new(stop.clone()));
    machine.ceiling = plan.ceiling;
    machine.stop_after = plan.until.map(|result| result.operations);
    let running = Running::new(machine, stop);
    let watched =
        plan.profile.has_own_meter.then(|| watchdog.watch(&running.progress)).transpose()?;
    let setup_fuel = Cell::new(None);
    let mut ending = scheduler::run(&running, guest, plan, &setup_fuel, load)?;
    drop(watched);

    let mut machine = running.into_machine();
    let (used, _) = machine.fuel_used();
    let changes = machine.take_changes().unwrap_or_else(|cause| {
        if matches!(ending.outcome, Outcome::Ok | Outcome::Error) {
            ending = Ending::stopped(Outcome::Quota, Some(cause));
        }
        Default::default()
    });
    let peak_memory = machine.peak_memory();
    let recording = machine.take_recording().map_err(Failure::of_halt)?;
    let mut blobs = changes.blobs;
    let mut keep = |bytes: Option<Vec<u8>>| {
        blobs.push(Blob::new(bytes.filter(|bytes| !bytes.is_empty())?));
        blobs.last().map(Blob::reference)
    };
    let mut result = RunResult::new(ending.outcome, recording.operations, recording.transcript);
    result.cause = ending.cause;
    result.exit_code = ending.exit_code;
    result.verdict = ending.verdict;
    result.changes = changes.paths;
    result.executable = changes.executable;
    result.events = recording.events;
    result.message = keep(ending.message.map(String::into_bytes));
    result.output = keep(ending.output.map(String::into_bytes));
    result.stderr = keep(Some(machine.output.stderr));
    result.stdout = keep(Some(machine.output.stdout));
    let record = Record { observed: recording.observed, request: plan.request.clone(), result };
    Ok(Executed {
        fuel_exact: plan.profile.has_own_meter || engines_count_is_exact(&record),
        record,
        blobs,
        world: machine.world,
        reached: ending.reached,
        fuel: setup_fuel.get().map_or(0, |_| used),
        setup_fuel: setup_fuel.get().unwrap_or(used),
        peak_memory,
        backtrace: ending.backtrace,
    })
}

/// Whether wasmtime's own count is exact. Its code keeps that in a register, and stores it only at
/// calls and at these ends. A parent's count includes its children's, however they ended.
fn engines_count_is_exact(Record { observed, result, .. }: &Record) -> bool {
    match result.outcome {
        _ if !observed.calls.is_empty() => false,
        Outcome::Ok | Outcome::Error | Outcome::OutOfFuel | Outcome::Quota => true,
        Outcome::Trap | Outcome::OutOfMemory => {
            matches!(result.cause, None | Some(Cause::Unreachable))
        }
        _ => false,
    }
}
