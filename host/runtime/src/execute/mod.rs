//! One execution of a request in a fresh instance, against either world.

mod ending;
mod transfer;

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use fumehood_machine::profile::{SETUP_FUEL, TRANSFER};
use fumehood_machine::{Halt, Machine, Profile, World, preview1};
use fumehood_record::{Blob, Cause, Limits, Outcome, Record, Request, RunResult};
use wasmtime::component::{InstancePre, Val};
use wasmtime::{Store, WasmBacktrace};

use crate::engine::{Entry, Ready};
use crate::host::Host;
use crate::watch::StopSignal;
use crate::{Error, Result, wit_json};
use ending::{Ending, Returned};

/// How much fuel passes between looks at the deadline. No total depends on it.
const YIELD_INTERVAL: u64 = 1_000_000;

/// What to call in the instance.
#[derive(Clone, Copy)]
pub(crate) enum Task<'a> {
    Describe,
    Tool { name: &'a str, input: &'a str, verifier: bool },
    Command,
}

pub(crate) struct Plan<'a> {
    pub(crate) request: &'a Request,
    pub(crate) profile: Profile,
    pub(crate) task: Task<'a>,
    pub(crate) fuel: u64,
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

pub(crate) fn execute(
    guest: &Ready,
    plan: &Plan<'_>,
    world: Box<dyn World>,
    stop: StopSignal,
) -> Result<Executed, Failure> {
    let mut machine = Machine::new(plan.request, plan.profile, world, Box::new(stop.clone()));
    machine.ceiling = plan.ceiling;
    machine.stop_after = plan.until.map(|result| result.operations);
    let host = Host { machine, stop, halt: None };
    let mut sandbox = Sandbox {
        store: Store::new(&guest.engine, host),
        // One more than the budget, so that a run which needs exactly its budget ends with some left.
        fuel: plan.fuel.saturating_add(1),
        called: false,
        setup_left: 0,
    };
    let returned = sandbox.enter(&guest.program.entry, plan);
    let left = sandbox.store.get_fuel().map_err(Error::engine)?;
    let used = if sandbox.called { (sandbox.fuel - left).min(plan.fuel) } else { 0 };
    let setup_fuel = SETUP_FUEL - if sandbox.called { sandbox.setup_left } else { left };
    let backtrace = returned.as_ref().err().map(frames).unwrap_or_default();
    let mut host = sandbox.store.into_data();

    let reached = matches!(host.halt, Some(Halt::Reached));
    let mut ending = Ending::of(returned, &mut host, plan, sandbox.called, left == 0)?;
    let mut machine = host.machine;
    let changes = machine.take_changes().unwrap_or_else(|cause| {
        if matches!(ending.outcome, Outcome::Ok | Outcome::Error) {
            ending = Ending::stopped(Outcome::Quota, Some(cause));
        }
        Default::default()
    });
    let mut blobs = changes.blobs;
    let mut keep = |bytes: Option<Vec<u8>>| {
        blobs.push(Blob::new(bytes.filter(|bytes| !bytes.is_empty())?));
        blobs.last().map(Blob::reference)
    };
    let recording = machine.take_recording().map_err(Failure::of_halt)?;
    let observed = recording.observed;
    let mut result = RunResult::new(ending.outcome, recording.operations, recording.transcript);
    result.cause = ending.cause;
    result.exit_code = ending.exit_code;
    result.verdict = ending.verdict;
    result.changes = changes.paths;
    result.events = recording.events;
    result.message = keep(ending.message.map(String::into_bytes));
    result.output = keep(ending.output.map(String::into_bytes));
    result.stderr = keep(Some(machine.stdio.stderr));
    result.stdout = keep(Some(machine.stdio.stdout));
    Ok(Executed {
        // Compiled code keeps the count in a register, and stores it only at calls and at these ends.
        // A parent's count includes its children's, however they ended.
        fuel_exact: match result.outcome {
            _ if !observed.calls.is_empty() => false,
            Outcome::Ok | Outcome::Error | Outcome::OutOfFuel | Outcome::Quota => true,
            Outcome::Trap | Outcome::OutOfMemory => {
                matches!(result.cause, None | Some(Cause::Unreachable))
            }
            _ => false,
        },
        record: Record { observed, request: plan.request.clone(), result },
        blobs,
        world: machine.world,
        reached,
        fuel: used,
        setup_fuel,
        peak_memory: machine.memory.used,
        backtrace,
    })
}

struct Sandbox {
    store: Store<Host>,
    fuel: u64,
    /// Whether instantiation is over, and the call's own fuel is in use.
    called: bool,
    /// What instantiation left of its allowance.
    setup_left: u64,
}

impl Sandbox {
    fn enter(&mut self, entry: &Entry, plan: &Plan<'_>) -> wasmtime::Result<Returned> {
        let transfer = TRANSFER.saturating_add(plan.request.limits.output);
        self.store.set_hostcall_fuel(transfer.try_into().unwrap_or(usize::MAX));
        self.store.limiter(|host| host);
        self.store.fuel_async_yield_interval(Some(YIELD_INTERVAL))?;
        // What instantiation costs differs between platforms, so it has an allowance of its own.
        self.store.set_fuel(SETUP_FUEL)?;
        if self.store.data().machine.stop_after == Some(0) {
            return Err(self.store.data_mut().stop(Halt::Reached));
        }
        match (entry, plan.task) {
            (Entry::Plugin { pre, describe, .. }, Task::Describe) => {
                let describe = self.instantiate(pre)?.get_typed_func(&mut self.store, describe)?;
                let (text,) = self.drive(async |store| describe.call_async(store, ()).await)?;
                Ok(Returned::Tool(Ok(text)))
            }
            (Entry::Plugin { pre, call, .. }, Task::Tool { name, input, .. }) => {
                let call = self.instantiate(pre)?.get_typed_func(&mut self.store, call)?;
                let (result,) =
                    self.drive(async |store| call.call_async(store, (name, input)).await)?;
                Ok(Returned::Tool(result))
            }
            (Entry::Command { pre, run }, _) => {
                let run = self.instantiate(pre)?.get_typed_func(&mut self.store, run)?;
                let (status,): (Result<(), ()>,) =
                    self.drive(async |store| run.call_async(store, ()).await)?;
                Ok(Returned::Exit(status.is_err().into()))
            }
            (Entry::Module(pre), _) => {
                let host = self.store.data_mut();
                preview1::prepare(&mut host.machine).map_err(|halt| host.stop(halt))?;
                let instance = self.drive(async |store| pre.instantiate_async(store).await)?;
                let start = instance.get_typed_func::<(), ()>(&mut self.store, "_start")?;
                self.begin_call()?;
                self.drive(async |store| start.call_async(store, ()).await)?;
                Ok(Returned::Exit(0))
            }
            (Entry::Functions { pre, functions }, Task::Tool { name, input, .. })
                if let Some(function) = functions.get(name) =>
            {
                let stop = self.store.data().stop.clone();
                let params = function.arguments(input, &|| stop.check().is_ok());
                stop.check().map_err(|halt| self.store.data_mut().stop(halt))?;
                let params = match params {
                    Ok(params) => params,
                    Err(why) => return Ok(Returned::Tool(Err(why))),
                };
                let func = self.instantiate(pre)?.get_func(&mut self.store, function.index);
                let func = func.ok_or_else(|| wasmtime::format_err!("{name} is not exported"))?;
                let mut results = vec![Val::Bool(false); function.results];
                self.drive(async |store| func.call_async(store, &params, &mut results).await)?;
                Ok(Returned::Tool(wit_json::result(results.first())))
            }
            _ => wasmtime::bail!("the guest has no such entry"),
        }
    }

    fn instantiate(
        &mut self,
        pre: &InstancePre<Host>,
    ) -> wasmtime::Result<wasmtime::component::Instance> {
        let instance = self.drive(async |store| pre.instantiate_async(store).await)?;
        self.begin_call().map(|()| instance)
    }

    fn begin_call(&mut self) -> wasmtime::Result<()> {
        (self.called, self.setup_left) = (true, self.store.get_fuel()?);
        self.store.set_fuel(self.fuel)
    }

    /// Runs guest code on this thread. It yields now and then, and is dropped there if it must stop.
    fn drive<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut Store<Host>) -> wasmtime::Result<T>,
    ) -> wasmtime::Result<T> {
        let stop = self.store.data().stop.clone();
        let halt = {
            let mut future = pin!(work(&mut self.store));
            loop {
                if let Err(halt) = stop.check() {
                    break halt;
                }
                match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                    Poll::Ready(result) => return result,
                    Poll::Pending => stop.watch.used_fuel(YIELD_INTERVAL),
                }
            }
        };
        Err(self.store.data_mut().stop(halt))
    }
}

/// The guest's frames at an error, by the names that the guest gave them.
fn frames(error: &wasmtime::Error) -> Vec<String> {
    let frames = error.downcast_ref::<WasmBacktrace>().map(WasmBacktrace::frames);
    let name = |frame: &wasmtime::FrameInfo| {
        let mut name = String::new();
        match frame.func_name().map(|raw| wasmtime_environ::demangle_function_name(&mut name, raw))
        {
            Some(Ok(())) => format!("{name:.200}"),
            _ => format!("function {}", frame.func_index()),
        }
    };
    frames.unwrap_or_default().iter().map(name).collect()
}
