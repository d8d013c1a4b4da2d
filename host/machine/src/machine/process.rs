//! Processes: the programs of one run, each with its own handles and a share of the run's limits.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fumehood_format::{Blob, BlobId, Cause, Outcome, Request};

use super::handles::{Handle, Handles, Sink, Stream};
use super::{Machine, ProcessId, Stdio, Trigger};
use crate::halt::Halt;
use crate::path::is_plain_path;
use crate::profile::{ARGV0, SETUP_FUEL};
use crate::transcript::{Channel, Step};
use crate::view::View;

/// The call of a tool that a process is to answer.
#[derive(Clone)]
pub struct ToolCall {
    pub tool: String,
    /// In canonical form.
    pub input: String,
}

/// What belongs to one running program.
pub struct Process {
    pub id: ProcessId,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub handles: Handles,
    pub stdio: Stdio,
    /// Its program and its stack in bytes, unless it is the first.
    pub program: Option<(Blob, u64)>,
    /// The tool that it runs, if it was started as one or is a module that must ask for it.
    pub call: Option<ToolCall>,
    /// The result that a module has given for its call.
    pub result: Option<Result<String, String>>,
    /// Whether it is a command, which may not know where its working folder is.
    pub is_command: bool,
    pub was_refused_memory: bool,
    /// The part of the files that it sees, if not all.
    pub(crate) view: Option<View>,
    /// Whether it has no network and no tools, and starts nothing.
    pub(super) is_confined: bool,
    /// The monotonic time at which its current call first gave the others a turn, if it has.
    pub(super) waiting_since: Option<u64>,
}

impl Process {
    pub(super) fn first(request: &Request) -> Self {
        Self {
            id: ProcessId::FIRST,
            args: std::iter::once(ARGV0.to_owned()).chain(request.args.clone()).collect(),
            env: request.env.clone().into_iter().collect(),
            handles: Handles::default(),
            stdio: Stdio {
                stdin: Stream::Stdin,
                stdout: Sink::Stdio(Channel::Stdout),
                stderr: Sink::Stdio(Channel::Stderr),
            },
            program: None,
            call: None,
            result: None,
            is_command: request.tool.is_none(),
            was_refused_memory: false,
            view: None,
            is_confined: false,
            waiting_since: None,
        }
    }
}

/// How a process ended, as its starter is told.
#[derive(Clone, Copy)]
pub struct Exit {
    pub outcome: Outcome,
    pub cause: Option<Cause>,
    /// Its own status if it exited, and else the one that a shell would give.
    pub exit_code: u32,
    /// What it and the processes that it started used.
    pub fuel: u64,
    pub peak_memory: u64,
}

/// A process's share of the run's limits, which the processes that it starts also draw on.
pub(super) struct Share {
    pub(super) starter: Option<ProcessId>,
    /// One more than the fuel that was left when the current turn began.
    pub(super) fuel: u64,
    pub(super) fuel_used: u64,
    pub(super) memory_limit: u64,
    pub(super) memory_used: u64,
    pub(super) peak_memory: u64,
    /// The stack that its starter pays for.
    pub(super) stack: u64,
    pub(super) exit: Option<Exit>,
}

impl Share {
    pub(super) fn new(
        starter: Option<ProcessId>,
        fuel: u64,
        memory_limit: u64,
        stack: u64,
    ) -> Self {
        Self {
            starter,
            fuel: fuel.saturating_add(1),
            fuel_used: 0,
            memory_limit,
            memory_used: 0,
            peak_memory: 0,
            stack,
            exit: None,
        }
    }
}

pub(super) struct Processes {
    /// By process, ended ones too.
    pub(super) shares: Vec<Share>,
    /// Those that have not ended, apart from the running one, and what each waits for.
    pub(super) waiting: BTreeMap<ProcessId, (Process, Vec<Trigger>)>,
    /// The value of [`Machine::fuel`] when it was last settled with the shares.
    pub(super) settled_fuel: u64,
    /// The granted programs that have been fetched.
    pub(super) granted: HashMap<BlobId, Blob>,
    /// The files whose compiling has been paid for.
    pub(super) compiled: BTreeSet<BlobId>,
}

impl Processes {
    pub(super) fn new(memory: u64) -> Self {
        Self {
            shares: vec![Share::new(None, SETUP_FUEL, memory, 0)],
            waiting: BTreeMap::new(),
            settled_fuel: SETUP_FUEL + 1,
            granted: HashMap::new(),
            compiled: BTreeSet::new(),
        }
    }

    /// A process, its starter, and so on up to the first.
    pub(super) fn lineage(&self, id: ProcessId) -> impl Iterator<Item = ProcessId> {
        std::iter::successors(Some(id), |id| self.shares[id.0].starter)
    }

    /// Changes the share of a process, and of each that it draws on.
    pub(super) fn draw_on(&mut self, id: ProcessId, change: impl Fn(&mut Share)) {
        let mut next = Some(id);
        while let Some(id) = next {
            change(&mut self.shares[id.0]);
            next = self.shares[id.0].starter;
        }
    }
}

impl Machine {
    /// Ends the first process's instantiation, which has an allowance of its own, and gives it the
    /// fuel for its call.
    pub fn begin_call(&mut self, fuel: u64) {
        self.settle_fuel();
        let first = &mut self.processes.shares[0];
        first.fuel = fuel.saturating_add(1);
        first.fuel_used = 0;
        self.refuel();
    }

    /// The fuel that the run has used, in its call or else in its instantiation, and whether that is
    /// more than it had.
    pub fn fuel_used(&mut self) -> (u64, bool) {
        self.settle_fuel();
        let first = &self.processes.shares[0];
        (first.fuel_used - u64::from(first.fuel == 0), first.fuel == 0)
    }

    /// Takes what the running process has used from each share that it draws on.
    pub(super) fn settle_fuel(&mut self) {
        let used = std::mem::replace(&mut self.processes.settled_fuel, self.fuel)
            .saturating_sub(self.fuel);
        self.processes.draw_on(self.process.id, |share| {
            share.fuel = share.fuel.saturating_sub(used);
            share.fuel_used = share.fuel_used.saturating_add(used);
        });
    }

    /// Gives the running process the least fuel that any of its shares has.
    pub(super) fn refuel(&mut self) {
        let shares = self.processes.lineage(self.process.id);
        self.fuel = shares.map(|id| self.processes.shares[id.0].fuel).min().unwrap_or(0);
        self.processes.settled_fuel = self.fuel;
    }

    /// The running process's working folder: its `PWD`, if that is a plain path.
    pub fn working_folder(&self) -> Option<&str> {
        let (_, folder) = self.process.env.iter().find(|(name, _)| name == "PWD")?;
        (self.profile.has_system && is_plain_path(folder)).then_some(folder)
    }

    pub fn is_alive(&self, id: ProcessId) -> bool {
        self.processes.shares[id.0].exit.is_none()
    }

    /// Ends the running process, which is not the first, as one operation.
    pub fn end_process(
        &mut self,
        outcome: Outcome,
        cause: Option<Cause>,
        exit_code: Option<u32>,
    ) -> Result<(), Halt> {
        let exit_code = exit_code.unwrap_or(if outcome == Outcome::Trap { 134 } else { 124 });
        self.operation(|machine| {
            machine.end(machine.process.id, outcome, cause, exit_code);
            Ok(())
        })
    }

    /// Waits for a process to end.
    pub fn wait_for_process(&mut self, id: ProcessId) -> Result<Exit, Halt> {
        self.processes.shares[id.0].exit.ok_or_else(|| self.block(vec![Trigger::Ended(id)]))
    }

    /// Ends a process that the running one has started, unless it has ended already.
    pub fn kill(&mut self, id: ProcessId) {
        if self.is_alive(id) {
            self.end(id, Outcome::Cancelled, None, 137);
        }
    }

    /// Ends a process and all that it has started, and gives back what they held.
    fn end(&mut self, id: ProcessId, outcome: Outcome, cause: Option<Cause>, exit_code: u32) {
        self.settle_fuel();
        let is_its_own = |other: &ProcessId| self.processes.shares[other.0].starter == Some(id);
        for started in self.processes.waiting.keys().copied().filter(is_its_own).collect::<Vec<_>>()
        {
            self.kill(started);
        }
        let handles = match self.processes.waiting.remove(&id) {
            Some((mut process, _)) => process.take_handles(),
            None => self.process.take_handles(),
        };
        for handle in handles {
            self.release(&handle);
        }
        let share = &mut self.processes.shares[id.0];
        let fuel = share.fuel_used - u64::from(share.fuel == 0);
        share.exit = Some(Exit { outcome, cause, exit_code, fuel, peak_memory: share.peak_memory });
        let freed = share.memory_used + share.stack;
        if let Some(starter) = share.starter {
            self.processes.draw_on(starter, |share| share.memory_used -= freed);
        }
        self.recorder.note(Step::End { process: id.0, outcome: outcome.code(), exit_code });
    }
}

impl Process {
    /// All that it holds open.
    fn take_handles(&mut self) -> Vec<Handle> {
        let stdio = std::mem::replace(&mut self.stdio, Stdio::NONE);
        self.handles.drain().chain(stdio.handles()).collect()
    }
}
