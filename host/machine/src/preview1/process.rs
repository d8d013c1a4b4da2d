//! Arguments, the environment, clocks and random bytes.

use super::Memory;
use crate::file::{Errno, Result};
use crate::halt::Halt;
use crate::machine::Machine;
use crate::profile::{CLOCK_STEP, price};

pub(super) const REALTIME: u32 = 0;
/// After the monotonic clock come those of process and thread time, which show the same.
pub(super) const LAST_CLOCK: u32 = 3;

/// The arguments or the environment, each ending in NUL.
fn strings(machine: &mut Machine, environment: bool) -> Vec<String> {
    let strings: Vec<String> = match environment {
        true => machine.process.env.iter().map(|(key, value)| format!("{key}={value}\0")).collect(),
        false => machine.process.args.iter().map(|arg| format!("{arg}\0")).collect(),
    };
    for string in &strings {
        machine.charge(price::ITEM + price::BYTE * string.len() as u64);
    }
    strings
}

fn write_sizes(
    strings: &[String],
    memory: &mut Memory<'_>,
    (count, size): (u32, u32),
) -> Result<()> {
    memory.write_size(count, strings.len())?;
    memory.write_size(size, strings.iter().map(String::len).sum())
}

fn write_strings(
    strings: &[String],
    memory: &mut Memory<'_>,
    (pointers, buffer): (u32, u32),
) -> Result<()> {
    let mut at = buffer;
    let mut table = Vec::new();
    for string in strings {
        table.extend(at.to_le_bytes());
        at = at.checked_add(string.len() as u32).ok_or(Halt::Abi)?;
    }
    memory.write(pointers, &table)?;
    Ok(memory.write(buffer, strings.concat().as_bytes())?)
}

pub fn args_sizes_get(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    out: (u32, u32),
) -> Result<()> {
    write_sizes(&strings(machine, false), memory, out)
}

pub fn args_get(machine: &mut Machine, memory: &mut Memory<'_>, out: (u32, u32)) -> Result<()> {
    write_strings(&strings(machine, false), memory, out)
}

pub fn environ_sizes_get(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    out: (u32, u32),
) -> Result<()> {
    write_sizes(&strings(machine, true), memory, out)
}

pub fn environ_get(machine: &mut Machine, memory: &mut Memory<'_>, out: (u32, u32)) -> Result<()> {
    write_strings(&strings(machine, true), memory, out)
}

pub fn clock_res_get(
    _: &mut Machine,
    memory: &mut Memory<'_>,
    (clock, out): (u32, u32),
) -> Result<()> {
    match clock {
        ..=LAST_CLOCK => memory.write_u64(out, CLOCK_STEP),
        _ => Err(Errno::Invalid.into()),
    }
}

pub fn clock_time_get(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (clock, _, out): (u32, u64, u32),
) -> Result<()> {
    match clock {
        REALTIME => memory.write_u64(out, machine.wall_now()),
        1..=LAST_CLOCK => memory.write_u64(out, machine.monotonic_now()),
        _ => Err(Errno::Invalid.into()),
    }
}

pub fn random_get(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (buffer, length): (u32, u32),
) -> Result<()> {
    Ok(machine.fill_random(memory.slice(buffer, length as usize)?)?)
}

pub fn sched_yield(machine: &mut Machine, _: &mut Memory<'_>, (): ()) -> Result<()> {
    Ok(machine.give_way()?)
}

pub fn proc_raise(_: &mut Machine, _: &mut Memory<'_>, _: (u32,)) -> Result<()> {
    Err(Errno::Unsupported.into())
}
