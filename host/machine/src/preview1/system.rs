//! The import module `fumehood`: processes, executable bits and a plugin's call, as `docs/reference/processes.md` has them.

use fumehood_format::{Cause, Kind, Outcome, json};

use super::{Memory, handle, opened_as};
use crate::file::{Errno, Result};
use crate::halt::Halt;
use crate::machine::{Handle, Machine, ProcessId, ToolCall};
use crate::profile::{TRANSFER, price};

/// The descriptor that stands for none.
const NO_DESCRIPTOR: u32 = u32::MAX;

pub fn pipe(machine: &mut Machine, memory: &mut Memory<'_>, (out,): (u32,)) -> Result<()> {
    let ends = machine.open_pipe()?;
    Ok(memory.write(out, ends.map(u32::to_le_bytes).as_flattened())?)
}

pub fn start(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (request, length, stdin, stdout, stderr, out): (u32, u32, u32, u32, u32, u32),
) -> Result<()> {
    let stdio = [stdin, stdout, stderr].map(|fd| Some(fd).filter(|fd| *fd != NO_DESCRIPTOR));
    let process = machine.start(memory.text(request, length)?, stdio)?;
    memory.write_size(out, machine.open_handle(Handle::Process(process))? as usize)
}

/// Writes the exit code and the ending as 32 bits each, then the fuel and the peak memory as 64.
pub fn wait(machine: &mut Machine, memory: &mut Memory<'_>, (fd, out): (u32, u32)) -> Result<()> {
    let process = process(machine, fd)?;
    let exit = machine.wait_for_process(process)?;
    let ending: u64 = match exit.outcome {
        Outcome::Ok | Outcome::Error => 0,
        Outcome::Cancelled => 1,
        Outcome::OutOfFuel => 3,
        Outcome::OutOfMemory => 4,
        Outcome::StackOverflow => 5,
        Outcome::Quota => 6,
        _ => 2,
    };
    let fields = [u64::from(exit.exit_code) | ending << 32, exit.fuel, exit.peak_memory];
    Ok(memory.write(out, fields.map(u64::to_le_bytes).as_flattened())?)
}

pub fn kill(machine: &mut Machine, _: &mut Memory<'_>, (fd,): (u32,)) -> Result<()> {
    let process = process(machine, fd)?;
    machine.kill(process);
    Ok(())
}

pub fn is_executable(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, path, length, out): (u32, u32, u32, u32),
) -> Result<()> {
    let base = opened_as(machine, fd, Kind::Dir)?.node;
    let flag = machine.is_executable(base, memory.path(path, length)?)?;
    memory.write_size(out, flag.into())
}

pub fn set_executable(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, path, length, flag): (u32, u32, u32, u32),
) -> Result<()> {
    let base = opened_as(machine, fd, Kind::Dir)?.node;
    machine.set_executable(base, memory.path(path, length)?, flag != 0)
}

/// Writes the length of the call's JSON, and the JSON too if it fits.
pub fn call_input(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (buffer, room, out): (u32, u32, u32),
) -> Result<()> {
    let ToolCall { tool, input } = machine.process.call.as_ref().ok_or(Errno::NoEntry)?;
    let text = format!(r#"{{"input":{input},"tool":{}}}"#, json::quote(tool));
    machine.charge(price::BYTE * text.len() as u64);
    if text.len() <= room as usize {
        memory.write(buffer, text.as_bytes())?;
    }
    memory.write_size(out, text.len())
}

/// Sets the call's result, which counts once the module has ended.
pub fn call_output(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (is_error, text, length): (u32, u32, u32),
) -> Result<()> {
    machine.process.call.as_ref().ok_or(Errno::NoEntry)?;
    if u64::from(length) > TRANSFER.saturating_add(machine.limits.output) {
        return Err(Halt::Quota(Cause::Transfer).into());
    }
    machine.charge(price::BYTE * u64::from(length));
    let text = str::from_utf8(memory.slice(text, length as usize)?).map_err(|_| Errno::Invalid)?;
    machine.process.result = Some(if is_error == 0 { Ok(text.into()) } else { Err(text.into()) });
    Ok(())
}

fn process(machine: &mut Machine, fd: u32) -> Result<ProcessId> {
    match handle(machine, fd)? {
        Handle::Process(process) => Ok(*process),
        _ => Err(Errno::BadDescriptor.into()),
    }
}
