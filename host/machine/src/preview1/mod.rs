//! WASI preview1, as a translation onto the machine. Each function takes the machine, the
//! guest's memory and its own arguments.
//!
//! Modules are linked to it directly. The usual adapter corrupts the heap of programs whose
//! allocator owns all of memory, and loses their exit codes.

mod descriptors;
mod memory;
mod paths;
mod poll;
mod process;
mod system;
mod transfer;

use fumehood_format::Kind;

use crate::file::{self, Errno, NewTime, NodeId, Opened, Stat};
use crate::halt::Halt;
use crate::machine::{Handle, Machine, Stdio};

pub use descriptors::*;
pub use memory::Memory;
pub use paths::*;
pub use poll::*;
pub use process::*;
pub use system::*;
pub use transfer::*;

/// Opens the descriptors that a module starts with: stdio, then the preopened folders.
pub fn prepare(machine: &mut Machine) -> Result<(), Halt> {
    // The descriptors take the streams over, so that to close one is seen at its other end.
    let stdio = std::mem::replace(&mut machine.process.stdio, Stdio::NONE);
    for (descriptor, original) in stdio.handles().into_iter().zip(stdio.handles()) {
        machine.open_handle(descriptor)?;
        machine.release(&original);
    }
    for (name, node) in machine.preopens() {
        machine.open_handle(Handle::Descriptor(Opened::preopen(node, name)))?;
    }
    Ok(())
}

/// Calls one of the functions on a guest's memory, and returns its error number.
pub fn call(
    machine: &mut Machine,
    memory: &mut [u8],
    function: impl FnOnce(&mut Machine, &mut Memory<'_>) -> file::Result<()>,
) -> Result<u32, Halt> {
    match function(machine, &mut Memory(memory)) {
        Ok(()) => Ok(0),
        Err(fault) => fault.errno().map(number),
    }
}

fn number(errno: Errno) -> u32 {
    match errno {
        Errno::Access => 2,
        Errno::BadDescriptor => 8,
        Errno::Busy => 10,
        Errno::Exist => 20,
        Errno::IllegalByteSequence => 25,
        Errno::Invalid => 28,
        Errno::IsDirectory => 31,
        Errno::Loop => 32,
        Errno::NameTooLong => 37,
        Errno::NoEntry => 44,
        Errno::NotAProgram => 45,
        Errno::NoMemory => 48,
        Errno::NotDirectory => 54,
        Errno::NotEmpty => 55,
        Errno::NotSocket => 57,
        Errno::Unsupported => 58,
        Errno::NotPermitted => 63,
        Errno::Pipe => 64,
        Errno::ReadOnly => 69,
        Errno::InvalidSeek => 70,
        Errno::CrossDevice => 75,
    }
}

/// The descriptor flag that sends every write to the end.
const APPEND: u16 = 1;
const RIGHT_TO_READ: u64 = 1 << 1;
const RIGHT_TO_WRITE: u64 = 1 << 6;

fn handle(machine: &mut Machine, fd: u32) -> Result<&mut Handle, Errno> {
    machine.process.handles.get(fd).ok_or(Errno::BadDescriptor)
}

fn opened(machine: &mut Machine, fd: u32) -> Result<&mut Opened, Errno> {
    match handle(machine, fd)? {
        Handle::Descriptor(opened) => Ok(opened),
        _ => Err(Errno::BadDescriptor),
    }
}

/// A descriptor that is of this kind.
fn opened_as(machine: &mut Machine, fd: u32, kind: Kind) -> Result<&mut Opened, Errno> {
    let node = opened(machine, fd)?.node;
    if machine.tree.kind(node) != kind {
        return Err(Errno::BadDescriptor);
    }
    opened(machine, fd)
}

fn node(machine: &mut Machine, fd: u32) -> Result<NodeId, Errno> {
    Ok(opened(machine, fd)?.node)
}

fn file_type(kind: Kind) -> u8 {
    match kind {
        Kind::Other => 0,
        Kind::Dir => 3,
        Kind::File => 4,
        Kind::Symlink => 7,
    }
}

fn write_stat(memory: &mut Memory<'_>, out: u32, stat: Stat) -> Result<(), Halt> {
    const DEVICE: u64 = 1;
    let (kind, times) = (file_type(stat.kind).into(), [stat.accessed, stat.modified, stat.changed]);
    let fields = [DEVICE, stat.inode, kind, stat.links, stat.size, times[0], times[1], times[2]];
    memory.write(out, fields.map(u64::to_le_bytes).as_flattened())
}

/// Reads the two pairs of "set" and "now" bits.
fn new_times(accessed: u64, modified: u64, flags: u32) -> Result<[NewTime; 2], Errno> {
    let time = |at, bits| match bits {
        0 => Ok(NewTime::Keep),
        1 => Ok(NewTime::At(at)),
        2 => Ok(NewTime::Now),
        _ => Err(Errno::Invalid),
    };
    Ok([time(accessed, flags & 3)?, time(modified, flags >> 2)?])
}
