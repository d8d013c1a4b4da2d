//! One process: a fresh instance of a guest, from its instantiation to its end.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use fumehood_machine::profile::TRANSFER;
use fumehood_machine::{Channel, Halt, ToolCall, preview1};
use fumehood_meter::MeteredStore;
use wasmtime::component::{InstancePre, Val};
use wasmtime::{AsContextMut, Store};

use super::ending::{Ended, Returned};
use super::{Output, Plan, Task};
use crate::engine::{Entry, Program, Ready};
use crate::host::{Host, Running, begin_turn, fuel_of, serve_waiting};
use crate::wit_json;

/// Under the engine's own meter, how much fuel passes between looks at the deadline. No total depends on it.
const YIELD_INTERVAL: u64 = 1_000_000;

/// The tool's name with which a plugin is called when it is started as a program.
const AS_PROGRAM: &str = "";

#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    /// The run's own guest, whose instantiation has an allowance apart from its call's fuel.
    First { setup_fuel: &'a Cell<Option<u64>> },
    /// A program that a guest has started, with this much stack.
    Started { stack: u64 },
}

/// Runs a process. The future is pending whenever the process has given up its turn.
pub(super) async fn run_process(
    running: &Arc<Running>,
    guest: Ready,
    plan: &Plan<'_>,
    role: Role<'_>,
) -> Ended {
    let host = Host::new(running);
    let counters = host.counters.clone();
    let mut store = Store::new(&guest.engine, host);
    let transfer = TRANSFER.saturating_add(plan.request.limits.output);
    store.set_hostcall_fuel(transfer.try_into().unwrap_or(usize::MAX));
    store.limiter(|host| host);
    let stack = match role {
        Role::First { .. } => plan.stack,
        Role::Started { stack } => stack.min(plan.stack),
    };
    counters.set_stack_limit(stack);

    let mut instance =
        Instance { store: MeteredStore::new(store, &counters), plan, role, is_called: false };
    let returned = match role {
        Role::First { .. } => instance.enter(&guest.program.entry, plan.task).await,
        Role::Started { .. } => instance.enter_as_program(&guest.program).await,
    };
    let returned = instance.give_back().and(returned);
    let halt = instance.store.data_mut().halt.take();
    let reason = counters.reason().filter(|_| plan.profile.has_own_meter);
    Ended {
        returned,
        halt,
        reason,
        is_called: instance.is_called,
        is_command: matches!(role, Role::Started { .. }) || matches!(plan.task, Task::Command),
    }
}

struct Instance<'a> {
    store: MeteredStore<Host>,
    plan: &'a Plan<'a>,
    role: Role<'a>,
    /// Whether instantiation is over.
    is_called: bool,
}

impl Instance<'_> {
    /// Runs a started process, which ends with a status whether it is a command, a plugin or a tool.
    async fn enter_as_program(&mut self, program: &Program) -> wasmtime::Result<Returned> {
        let call = {
            let mut machine = self.store.data().running.machine();
            machine.process.is_command = program.is_command();
            machine.process.call.clone()
        };
        let task = match (&call, &program.entry) {
            (Some(ToolCall { tool, input }), _) => {
                Task::Tool { name: tool, input, output: Output::Other }
            }
            (None, Entry::Plugin { .. }) => {
                Task::Tool { name: AS_PROGRAM, input: "null", output: Output::Other }
            }
            (None, _) => Task::Command,
        };
        let status = match self.enter(&program.entry, task).await? {
            Returned::Exit(status) => status,
            Returned::Tool(Ok(text)) if call.is_none() => text.parse().unwrap_or(1),
            Returned::Tool(Ok(text)) if text == "null" => 0,
            Returned::Tool(Ok(text)) => self.print(Channel::Stdout, text).await.map(|()| 0)?,
            Returned::Tool(Err(text)) => self.print(Channel::Stderr, text).await.map(|()| 1)?,
        };
        Ok(Returned::Exit(status))
    }

    /// Writes a line to one of the process's own streams, which may have to wait for its reader.
    async fn print(&mut self, channel: Channel, text: String) -> wasmtime::Result<()> {
        let line = text + "\n";
        let mut rest = line.as_bytes();
        while !rest.is_empty() {
            let write = serve_waiting(&mut self.store, None, |machine, _| {
                machine.write_result(channel, rest)
            });
            let written = write.await?;
            rest = &rest[written..];
        }
        Ok(())
    }

    async fn enter(&mut self, entry: &Entry, task: Task<'_>) -> wasmtime::Result<Returned> {
        let has_own_meter = self.plan.profile.has_own_meter;
        if !has_own_meter {
            self.store.as_context_mut().fuel_async_yield_interval(Some(YIELD_INTERVAL))?;
        }
        begin_turn(&mut self.store.as_context_mut())?;
        if self.plan.until.is_some_and(|result| result.operations == 0) {
            return Err(self.store.data_mut().stop(Halt::Reached));
        }
        match (entry, task) {
            (Entry::Plugin { pre, describe, .. }, Task::Describe) => {
                let describe =
                    self.instantiate(pre).await?.get_typed_func(&mut self.store, describe)?;
                let (text,) =
                    self.drive(async |store| describe.call_async(store, ()).await).await?;
                Ok(Returned::Tool(Ok(text)))
            }
            (Entry::Plugin { pre, call, .. }, Task::Tool { name, input, .. }) => {
                let call = self.instantiate(pre).await?.get_typed_func(&mut self.store, call)?;
                let (result,) =
                    self.drive(async |store| call.call_async(store, (name, input)).await).await?;
                Ok(Returned::Tool(result))
            }
            (Entry::Command { pre, run }, _) => {
                let run = self.instantiate(pre).await?.get_typed_func(&mut self.store, run)?;
                let (status,): (Result<(), ()>,) =
                    self.drive(async |store| run.call_async(store, ()).await).await?;
                Ok(Returned::Exit(status.is_err().into()))
            }
            (Entry::Module { pre, .. }, _) => self.enter_module(pre, task).await,
            (Entry::Functions { pre, functions }, Task::Tool { name, input, .. })
                if let Some(function) = functions.get(name) =>
            {
                let stop = self.store.data().running.progress.stop.clone();
                let params = function.arguments(input, &|| stop.check().is_ok());
                stop.check().map_err(|halt| self.store.data_mut().stop(halt))?;
                let params = match params {
                    Ok(params) => params,
                    Err(why) => return Ok(Returned::Tool(Err(why))),
                };
                let func = self.instantiate(pre).await?.get_func(&mut self.store, function.index);
                let func = func.ok_or_else(|| wasmtime::format_err!("{name} is not exported"))?;
                let mut results = vec![Val::Bool(false); function.results];
                self.drive(async |store| func.call_async(store, &params, &mut results).await)
                    .await?;
                Ok(Returned::Tool(wit_json::result(results.first())))
            }
            _ => wasmtime::bail!("the guest has no such entry"),
        }
    }

    /// Runs a module's `_start`. One that is a plugin asks for its call, and may set a result.
    async fn enter_module(
        &mut self,
        pre: &wasmtime::InstancePre<Host>,
        task: Task<'_>,
    ) -> wasmtime::Result<Returned> {
        let has_own_meter = self.plan.profile.has_own_meter;
        let host = self.store.data_mut();
        if let Task::Tool { name, input, .. } = task {
            let call = ToolCall { tool: name.to_owned(), input: input.to_owned() };
            host.running.machine().process.call = Some(call);
        }
        let prepared = preview1::prepare(&mut host.running.machine());
        prepared.map_err(|halt| host.stop(halt))?;
        let instantiate = async |store: &mut MeteredStore<Host>| match has_own_meter {
            true => store.instantiate(pre).await,
            false => pre.instantiate_async(store).await,
        };
        let instance = self.drive(instantiate).await?;
        let start = instance.get_typed_func::<(), ()>(&mut self.store, "_start")?;
        self.begin_call()?;
        let ended = self.drive(async |store| start.call_async(store, ()).await).await;

        let host = self.store.data_mut();
        let result = host.running.machine().process.result.clone();
        match result {
            Some(result) if ended.is_ok() || matches!(host.halt, Some(Halt::Exit(_))) => {
                host.halt = None;
                Ok(Returned::Tool(result))
            }
            _ => ended.map(|()| Returned::Exit(0)),
        }
    }

    async fn instantiate(
        &mut self,
        pre: &InstancePre<Host>,
    ) -> wasmtime::Result<wasmtime::component::Instance> {
        let instance = self.drive(async |store| pre.instantiate_async(store).await).await?;
        self.begin_call().map(|()| instance)
    }

    fn begin_call(&mut self) -> wasmtime::Result<()> {
        if let Role::First { setup_fuel } = self.role {
            self.give_back()?;
            let host = self.store.data_mut();
            let (used, is_overdrawn) = host.running.machine().fuel_used();
            if is_overdrawn && self.plan.profile.has_own_meter {
                return Err(host.stop(Halt::OutOfFuel));
            }
            setup_fuel.set(Some(used));
            host.running.machine().begin_call(self.plan.fuel);
            begin_turn(&mut self.store.as_context_mut())?;
        }
        self.is_called = true;
        Ok(())
    }

    /// Tells the machine what the guest has left of its fuel, and what its exceptions hold.
    fn give_back(&mut self) -> wasmtime::Result<()> {
        let fuel = fuel_of(&self.store.as_context_mut())?;
        let host = self.store.data_mut();
        let told = host.with_memory(|machine| {
            machine.fuel = fuel;
            Ok(())
        });
        told.map_err(|halt| host.stop(halt))
    }

    /// Runs guest code. It is dropped where it has paused, if the run must stop.
    async fn drive<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut MeteredStore<Host>) -> wasmtime::Result<T>,
    ) -> wasmtime::Result<T> {
        let running = Arc::clone(&self.store.data().running);
        let has_own_meter = self.plan.profile.has_own_meter;
        let driven = {
            let mut future = pin!(work(&mut self.store));
            let poll = poll_fn(|context| {
                loop {
                    running.progress.stop.check()?;
                    match future.as_mut().poll(context) {
                        Poll::Ready(result) => return Poll::Ready(Ok(result)),
                        Poll::Pending if running.machine().is_blocked() => return Poll::Pending,
                        // The collector of exceptions has paused.
                        Poll::Pending if has_own_meter => {}
                        // The engine's own meter has yielded.
                        Poll::Pending => running.progress.stop.watch.used_fuel(YIELD_INTERVAL),
                    }
                }
            });
            poll.await
        };
        driven.unwrap_or_else(|halt: Halt| Err(self.store.data_mut().stop(halt)))
    }
}
