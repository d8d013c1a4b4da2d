//! `fumehood:system`: processes and executable bits.

use fumehood_machine::file::{self, Errno};
use fumehood_machine::{Exit, Halt, Handle, Machine, ProcessId, Trigger};
use wasmtime::component::{ComponentType, Linker, Lower, Resource};
use wasmtime_wasi::p2::bindings::sync::filesystem::types::ErrorCode;

use super::filesystem::{Fd, code, node};
use super::io::{Input, Output, Pollable};
use super::{Give, Interface};
use crate::host::Host;

enum Process {}

#[derive(Clone, Copy, ComponentType, Lower)]
#[component(enum)]
#[repr(u8)]
enum StartError {
    #[component(name = "invalid")]
    Invalid,
    #[component(name = "not-found")]
    NotFound,
    #[component(name = "denied")]
    Denied,
    #[component(name = "not-a-program")]
    NotAProgram,
    #[component(name = "no-memory")]
    NoMemory,
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct Ending {
    outcome: String,
    cause: Option<String>,
    #[component(name = "exit-code")]
    exit_code: u32,
    fuel: u64,
    #[component(name = "peak-memory")]
    peak_memory: u64,
}

pub(super) fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut processes = Interface(linker.instance("fumehood:system/processes@0.1.0")?);
    processes.resource::<Process>("process")?;
    processes.func("pipe", |machine, ()| {
        let [reader, writer] = machine.open_pipe()?;
        Ok((Input::new_own(reader), Output::new_own(writer)))
    })?;
    processes.func("start", start)?;
    processes.func("[method]process.subscribe", |machine, (this,)| {
        let ended = Trigger::Ended(process(machine, &this)?);
        machine.give::<Pollable>(Handle::Pollable(ended))
    })?;
    processes.waiting("[method]process.wait", |machine, (this,)| {
        let process = process(machine, this)?;
        let Exit { outcome, cause, exit_code, fuel, peak_memory } =
            machine.wait_for_process(process)?;
        let (outcome, cause) = (outcome.to_string(), cause.map(|cause| cause.to_string()));
        Ok((Ending { outcome, cause, exit_code, fuel, peak_memory },))
    })?;
    processes.procedure("[method]process.kill", |machine, (this,)| {
        process(machine, &this).map(|process| machine.kill(process))
    })?;

    let mut modes = Interface(linker.instance("fumehood:system/modes@0.1.0")?);
    modes.func("is-executable", |machine, (folder, path): (Fd, String)| {
        let base = node(machine, &folder)?;
        with_code(machine.is_executable(base, &path))
    })?;
    modes.func("set-executable", |machine, (folder, path, flag): (Fd, String, bool)| {
        let base = node(machine, &folder)?;
        with_code(machine.set_executable(base, &path, flag))
    })
}

fn start(
    machine: &mut Machine,
    (request, stdin, stdout, stderr): (String, Option<Input>, Option<Output>, Option<Output>),
) -> Result<Result<Resource<Process>, StartError>, Halt> {
    let stdio =
        [stdin.map(|one| one.rep()), stdout.map(|one| one.rep()), stderr.map(|one| one.rep())];
    let errno = match machine.start(&request, stdio) {
        Ok(process) => return machine.give(Handle::Process(process)).map(Ok),
        Err(fault) => fault.errno()?,
    };
    Ok(Err(match errno {
        Errno::NoEntry | Errno::NotDirectory => StartError::NotFound,
        Errno::NotPermitted | Errno::Access => StartError::Denied,
        Errno::NotAProgram => StartError::NotAProgram,
        Errno::NoMemory => StartError::NoMemory,
        _ => StartError::Invalid,
    }))
}

fn process(machine: &mut Machine, this: &Resource<Process>) -> Result<ProcessId, Halt> {
    match machine.process.handles.get(this.rep()) {
        Some(Handle::Process(process)) => Ok(*process),
        _ => Err(Halt::Abi),
    }
}

fn with_code<T>(result: file::Result<T>) -> Result<Result<T, ErrorCode>, Halt> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(fault) => Ok(Err(code(fault.errno()?))),
    }
}
