//! One run's state, and the operation: the unit in which a guest changes it.

mod clock;
mod handles;
mod http;
mod ids;
mod memory;
mod pipes;
mod process;
mod random;
mod recorder;
mod start;
mod stdio;
mod streams;
mod tools;
mod turns;

use fumehood_format::{Access, Cause, Grant, Kind, Limits, Request};

use crate::halt::Halt;
use crate::profile::{self, Profile, price};
use crate::transcript::Channel;
use crate::tree::Tree;
use crate::world::World;

pub use handles::{Handle, HttpHandle, RequestHead, Sink, Stdio, Stream, Trigger, Word};
pub use ids::ProcessId;
pub use process::{Exit, Process, ToolCall};
pub use recorder::Recording;

/// Follows a run from outside, and can stop it.
pub trait Supervisor: Send {
    /// Fails once the run has been cancelled, or has passed its deadline.
    fn check(&self) -> Result<(), Halt>;

    /// The guest wrote these bytes.
    fn output(&self, channel: Channel, bytes: &[u8]);
}

pub struct Machine {
    pub profile: Profile,
    pub limits: Limits,
    /// What this computer will give, where a stranger's record asks for more.
    pub ceiling: Limits,
    /// Where a replay stops, as a count of operations.
    pub stop_after: Option<u64>,
    pub world: Box<dyn World>,
    /// The process whose turn it is.
    pub process: Process,
    pub tree: Tree,
    pub clock: clock::Clock,
    pub output: stdio::Output,
    pub http: http::Http,
    /// One more than the fuel that the running process has left, apart from the cost of the current
    /// operation. So a process that needs exactly its fuel ends with some, and 0 is too little.
    pub fuel: u64,
    pub(crate) recorder: recorder::Recorder,
    supervisor: Box<dyn Supervisor>,
    processes: process::Processes,
    pipes: pipes::Pipes,
    tools: tools::Tools,
    random: random::Random,
    /// What the running process waits for, from the call that must wait until the next turn.
    blocked_on: Option<Vec<Trigger>>,
    /// The fuel that the current operation has run up.
    cost: u64,
}

impl Machine {
    pub fn new(
        request: &Request,
        profile: Profile,
        world: Box<dyn World>,
        supervisor: Box<dyn Supervisor>,
    ) -> Self {
        let read_only = Grant { access: Access::ReadOnly, kind: Kind::Dir };
        let mut mounts = request.mounts.clone();
        mounts.extend(request.folders.keys().map(|folder| (folder.clone(), read_only)));
        Self {
            profile,
            limits: request.limits,
            ceiling: request.limits,
            stop_after: None,
            world,
            process: Process::first(request),
            tree: Tree::new(&mounts),
            clock: clock::Clock::new(request.clock),
            output: stdio::Output::default(),
            http: http::Http::new(request),
            fuel: profile::SETUP_FUEL + 1,
            recorder: recorder::Recorder::new(),
            supervisor,
            processes: process::Processes::new(request.limits.memory),
            pipes: pipes::Pipes::default(),
            tools: tools::Tools::new(request),
            random: random::Random::new(request.seed),
            blocked_on: None,
            cost: 0,
        }
    }

    /// Serves one call from the guest, and takes its price from [`Self::fuel`].
    pub fn serve<R>(&mut self, body: impl FnOnce(&mut Self) -> Result<R, Halt>) -> Result<R, Halt> {
        // Compiled code checks its fuel only here and there, so it can arrive with none.
        if self.fuel == 0 {
            return Err(Halt::OutOfFuel);
        }
        let result = self.operation(body);
        let price = std::mem::take(&mut self.cost).saturating_add(price::CALL);
        self.fuel = self.fuel.saturating_sub(price);
        match result {
            Ok(_) | Err(Halt::Blocked) if self.fuel == 0 => Err(Halt::OutOfFuel),
            result => result,
        }
    }

    /// Adds to the price of the current operation.
    pub fn charge(&mut self, fuel: u64) {
        self.cost = self.cost.saturating_add(fuel);
    }

    /// Runs one operation. It either completes and is counted, or leaves nothing in the record, so
    /// that a run stopped from outside can be replayed up to its count.
    fn operation<R>(&mut self, body: impl FnOnce(&mut Self) -> Result<R, Halt>) -> Result<R, Halt> {
        self.supervisor.check()?;
        let result = body(self);
        if result.as_ref().is_err_and(|halt| !halt.completes()) {
            self.recorder.abandon();
            return result;
        }
        self.process.waiting_since = None;
        let operations = self.recorder.complete();
        if self.stop_after == Some(operations) {
            return Err(Halt::Reached);
        }
        let value = result?;
        if self.recorder.is_full() {
            Err(Halt::Quota(Cause::Record))
        } else if operations >= profile::MAX_OPERATIONS {
            Err(Halt::Quota(Cause::Operations))
        } else {
            Ok(value)
        }
    }

    /// Checks bytes against a quota, and then against this computer's own.
    pub fn within(&self, cause: Cause, bytes: u64) -> Result<(), Halt> {
        let (flag, quota, ceiling) = match cause {
            Cause::Output => ("--max-output", self.limits.output, self.ceiling.output),
            Cause::Scratch => ("--max-scratch", self.limits.scratch, self.ceiling.scratch),
            _ => ("--max-read", self.limits.read, self.ceiling.read),
        };
        if bytes.min(quota) > ceiling {
            Err(Halt::Ceiling(flag))
        } else if bytes > quota {
            Err(Halt::Quota(cause))
        } else {
            Ok(())
        }
    }
}
