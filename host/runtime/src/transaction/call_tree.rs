//! A run and its descendants, which share one budget and are staged together.

use std::any::Any;
use std::collections::{BTreeMap, HashSet};
use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Instant, SystemTime};

use fumehood_machine::profile::{MAX_DEPTH, MAX_RECORD, NO_MORE_CALLS};
use fumehood_machine::world::{Child, ChildCall};
use fumehood_machine::{Halt, Profile};
use fumehood_record::{Blob, Budget, ExportPlan, Limits, Origin, Paid, Receipt, Request};
use serde_json::Value;
use tracing::field::{Empty, display};

use super::Shared;
use crate::call::{Resolved, check_folders_of, check_strings};
use crate::engine::{self, WhenFull};
use crate::execute::Plan;
use crate::live::{Children, Live, Staged, Stdin};
use crate::runtime::task;
use crate::toolbox::Programs;
use crate::watch::{Quiet, StopSignal};
use crate::{
    Call, Description, Error, GrantedTool, Guest, Phase, Result, Run, Runtime, Toolbox, Watch,
};

pub(super) struct CallTree {
    pub(super) runtime: Runtime,
    pub(super) staged: Arc<Staged>,
    shared: Shared,
    /// The folders that no guest may see.
    private: Vec<PathBuf>,
    /// The bytes of the children's records, which wait in memory.
    records: AtomicU64,
    /// The bytes of their blobs.
    blobs: AtomicU64,
}

/// A call's request, and the world that it would meet.
pub(super) struct Prepared {
    description: Arc<Description>,
    pub(super) request: Request,
    input: Option<Blob>,
    pub(super) world: Live,
}

impl CallTree {
    pub(super) fn new(runtime: &Runtime, staged: &Arc<Staged>, shared: Shared) -> Arc<Self> {
        Arc::new(Self {
            runtime: runtime.clone(),
            staged: Arc::clone(staged),
            shared,
            private: runtime.private(&staged.store),
            records: 0.into(),
            blobs: 0.into(),
        })
    }

    /// Resolves a call that is `depth` calls below the first.
    pub(super) fn prepare(
        self: &Arc<Self>,
        call: &Call,
        depth: u32,
        stop: StopSignal,
    ) -> Result<Prepared> {
        let description = self.runtime.describe(&call.guest, Arc::clone(&stop.watch))?;
        let Resolved { mut request, input, mut mounts, network } =
            call.resolve(&description, &self.private, &self.runtime.options.proxies)?;
        let tools = call.toolbox.tools_of_guest(&self.runtime, &stop.watch)?;
        let programs =
            Programs::find(&self.runtime, Some(&call.guest), &call.toolbox, &tools, &stop.watch)?;
        request.toolbox = programs.callees(&tools);
        for (path, (owner, folder)) in programs.folders {
            request.folders.insert(path.clone(), owner.reference());
            mounts.add_folder(path, folder, owner.blob);
        }
        check_folders_of(&request)?;
        let children = Box::new(Caller {
            tree: Arc::clone(self),
            depth,
            toolbox: call.toolbox.clone(),
            tools,
            commands: programs.commands,
            limits: call.limits,
            stack: call.budget.stack,
            is_hidden: call.labels.contains_key(ExportPlan::HIDDEN),
        });
        let (stdin, staged) = (Stdin::new(None), Arc::clone(&self.staged));
        let world = Live { mounts, network, stdin, children, staged, stop };
        Ok(Prepared { description, request, input, world })
    }

    /// Runs a call that is `depth` calls below the first, and stages its run.
    pub(super) fn execute(
        self: &Arc<Self>,
        call: Call,
        depth: u32,
        watch: Arc<dyn Watch>,
    ) -> Result<Run> {
        let span = tracing::info_span!("run", guest = ?call.guest.name(), tool = Empty, id = Empty, outcome = Empty, fuel = Empty);
        let _entered = span.enter();
        let mut stop = StopSignal { deadline: None, watch };
        let Prepared { description, request, input, mut world } =
            self.prepare(&call, depth, stop.clone())?;
        span.record("tool", request.tool.as_deref());
        let input_text = input.as_ref().map(Blob::to_text).transpose()?;
        let plan = Plan {
            request: &request,
            profile: Profile::NEWEST,
            task: task(&description, &request, input_text.as_deref()).map_err(Error::Host)?,
            fuel: call.budget.fuel,
            stack: call.budget.stack,
            ceiling: request.limits,
            until: None,
        };
        let when_full = if depth > 0 { WhenFull::Overflow } else { WhenFull::Wait };
        let ready =
            self.runtime.ready(&call.guest, plan.profile, plan.stack, when_full, &*stop.watch)?;

        stop.watch.phase(Phase::Running);
        let started_at = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let started = Instant::now();
        stop.deadline = started.checked_add(call.budget.timeout());
        world.begin(stop.clone(), call.stdin.filter(|_| request.tool.is_none()));
        let executed = self.runtime.execute(ready, &plan, Box::new(world), stop)?;
        let wall = started.elapsed();

        let mut receipt = Receipt::new(executed.record.id());
        receipt.engine = engine::version();
        receipt.budget = call.budget;
        receipt.guest = call.guest.name;
        receipt.labels = call.labels;
        receipt.fuel = executed.fuel;
        receipt.fuel_exact = executed.fuel_exact;
        receipt.peak_memory = executed.peak_memory;
        receipt.backtrace = executed.backtrace;
        receipt.started_us = started_at.as_micros() as u64;
        receipt.wall_us = wall.as_micros() as u64;
        let world: Box<dyn Any> = executed.world;
        let mounts = world.downcast::<Live>().expect("it is the world that was given").mounts;
        let mut run = Run::executed(executed.record, receipt, input_text, &executed.blobs)?;
        run.setup_fuel = executed.setup_fuel;
        run.hidden = mounts.hidden(&run.record.result.events);
        self.staged.staging().add(call.guest.blob);
        let named: HashSet<_> = run.record.blobs_of_guests().collect();
        for owner in mounts.owners.iter().filter(|owner| named.contains(&owner.reference())) {
            self.staged.staging().add(owner.clone());
        }
        self.stage(&run, executed.blobs.into_iter().chain(input), depth, mounts.origin)?;
        span.record("id", display(run.id))
            .record("outcome", run.record.result.outcome.code())
            .record("fuel", run.receipt.fuel);
        Ok(run)
    }

    /// Stages a finished run. Only a lone one's blobs stay in memory, since there may be many others.
    fn stage(
        &self,
        run: &Run,
        blobs: impl Iterator<Item = Blob>,
        depth: u32,
        origin: Option<Origin>,
    ) -> Result<()> {
        let is_alone = depth == 0 && !self.staged.staging().has_runs();
        for blob in blobs {
            if is_alone {
                self.staged.staging().add(blob);
            } else {
                self.staged.keep(&blob.to_vec()?)?;
            }
        }
        let (record, receipt) = (run.record.clone(), run.receipt.clone());
        if depth == 0 {
            self.staged.staging().add_run(record, receipt, origin);
            return Ok(());
        }
        let of_guests: HashSet<_> = record.blobs_of_guests().collect();
        let blobs = record.blobs().filter(|blob| !of_guests.contains(blob));
        self.blobs.fetch_add(blobs.map(|blob| blob.size).sum(), Ordering::Relaxed);
        self.records.fetch_add(record.encoded_size(), Ordering::Relaxed);
        self.staged.staging().add_child(record, receipt, false);
        Ok(())
    }
}

/// A run in a call tree, as the caller of its own tools.
struct Caller {
    tree: Arc<CallTree>,
    depth: u32,
    toolbox: Toolbox,
    /// By the name that the guest calls each.
    tools: BTreeMap<String, GrantedTool>,
    /// The programs that it may start besides those tools, by name.
    commands: BTreeMap<String, Guest>,
    limits: Limits,
    stack: u64,
    /// Whether it may hold a task's hidden answers. Its children then may too.
    is_hidden: bool,
}

impl Children for Caller {
    fn list(&self) -> String {
        self.tools.values().map(GrantedTool::listing).collect::<Value>().to_string()
    }

    fn program(&self, name: &str) -> Option<Blob> {
        let of_tool = self.tools.get(name).map(|tool| &tool.table.guest);
        Some(of_tool.or(self.commands.get(name))?.blob.clone())
    }

    fn can_load(&self, program: &Blob, stop: &StopSignal) -> Result<bool, Halt> {
        match self.tree.runtime.ready_process(program.clone(), Profile::NEWEST, self.stack, stop) {
            Ok(ready) => Ok(ready.program.is_command()),
            Err(Error::Guest { .. }) => Ok(false),
            Err(Error::Cancelled) => Err(stop.reason()),
            Err(error) => Err(error.into()),
        }
    }

    fn call(&self, asked: &ChildCall, stop: &StopSignal) -> Result<Result<Child, String>, Halt> {
        let Some(tool) = self.tools.get(&asked.name) else {
            return Ok(Err("that is a program, which can only be started as a process".to_owned()));
        };
        if let Some(why) = misfit(tool, asked, stop)? {
            return Ok(Err(why));
        }
        let CallTree { shared, records, blobs, .. } = &*self.tree;
        let is_full = records.load(Ordering::Relaxed) > MAX_RECORD
            || blobs.load(Ordering::Relaxed) > self.limits.read;
        if self.depth == MAX_DEPTH || is_full || !shared.account.admit_child() {
            return Ok(Err(NO_MORE_CALLS.to_owned()));
        }

        let workspace = shared.workspace.as_ref().filter(|_| self.depth == 0);
        let mut call = self.child_call(tool, asked, stop, workspace.is_some());
        call.fixtures = shared.fixtures.clone().filter(|_| !call.http.is_empty());
        if let Some(workspace) = workspace {
            workspace.mount_into(&mut call, tool.workspace());
        }
        let run = self.execute_apart(call, Arc::new(Quiet(Arc::clone(&stop.watch))))?;
        stop.check()?;
        if let Some(workspace) = workspace {
            workspace.take_changes(&run.record);
        }
        Ok(Ok(Child {
            run: run.id,
            outcome: run.record.result.outcome,
            cause: run.record.result.cause,
            exit_code: run.record.result.exit_code,
            message: run.message,
            output: run.output,
            stdout: run.stdout,
            stderr: run.stderr,
            paid: Paid { fuel: run.receipt.fuel, setup: run.setup_fuel },
        }))
    }
}

impl Caller {
    /// An agent has far more fuel and time than one call needs, so its tools start from the usual limits.
    fn child_call(
        &self,
        tool: &GrantedTool,
        asked: &ChildCall,
        stop: &StopSignal,
        is_agent: bool,
    ) -> Call {
        let time_left = stop.deadline.map(|at| at.saturating_duration_since(Instant::now()));
        let mut left = Budget::default();
        left.fuel = asked.fuel;
        left.stack = self.stack;
        left.timeout_us = time_left.map_or(u64::MAX, |time| time.as_micros() as u64 + 1);
        let usual = if is_agent { Budget::default() } else { left };
        let mut call = Call::of_tool(&self.toolbox, tool, self.limits, usual);
        call.input = asked.input.clone();
        call.args = asked.args.clone();
        call.stdin = Some(Box::new(Cursor::new(asked.stdin.clone())));
        if self.is_hidden {
            call.labels.insert(ExportPlan::HIDDEN.to_owned(), "true".to_owned());
        }
        call.seed = asked.seed;
        call.clock = asked.clock;
        call.limits.memory = call.limits.memory.min(asked.memory);
        call.budget.fuel = call.budget.fuel.min(left.fuel);
        call.budget.timeout_us = call.budget.timeout_us.min(left.timeout_us);
        call
    }

    /// Runs a child on a thread, since this is the parent's fiber, whose stack may be nearly used up.
    fn execute_apart(&self, call: Call, watch: Arc<dyn Watch>) -> Result<Run> {
        let span = tracing::Span::current();
        let execute = || span.in_scope(|| self.tree.execute(call, self.depth + 1, watch));
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().name("child".into()).stack_size(8 << 20);
            let child = thread.spawn_scoped(scope, execute);
            let child =
                child.map_err(|error| Error::Host(format!("cannot start a child run: {error}")))?;
            child.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

/// What is wrong with a guest's own part of a call. Only that is told to it: any other error may name
/// host paths, and is the host's fault.
fn misfit(
    tool: &GrantedTool,
    asked: &ChildCall,
    stop: &StopSignal,
) -> Result<Option<String>, Halt> {
    let error = match (tool.tool(), asked.input.clone()) {
        (Some(_), Some(input)) if asked.args.is_empty() && asked.stdin.is_empty() => {
            // Both the schema and the input are guests', and together they can take any time.
            let tool = tool.clone();
            stop.detach("schema", move || tool.tool()?.validate(&input).err())?
        }
        (None, None) => check_strings(&asked.args, &tool.table.grants.env).err(),
        _ => {
            let why = "a plugin's tool takes only an input, and a command only args and stdin";
            return Ok(Some(why.to_owned()));
        }
    };
    Ok(error.map(|error| format!("{:.1000}", error.to_string())))
}
