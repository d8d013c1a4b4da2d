//! The functions that take a folder and a path.

use fumehood_format::Kind;

use super::descriptors::descriptor_flags;
use super::{Memory, RIGHT_TO_READ, RIGHT_TO_WRITE, new_times, node, opened_as, write_stat};
use crate::file::{NodeId, OpenOptions, Result};
use crate::machine::{Handle, Machine};

/// A folder's descriptor, and the address and length of a path.
type At = (u32, u32, u32);

fn follows(lookup: u32) -> bool {
    lookup & 1 != 0
}

/// The folder that a path starts from. For any other descriptor only `path_open` says "not a
/// directory", as in wasmtime.
fn folder(machine: &mut Machine, fd: u32) -> Result<NodeId> {
    Ok(opened_as(machine, fd, Kind::Dir)?.node)
}

pub fn path_open(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, lookup, path, length, how, rights, _, flags, out): (
        u32,
        u32,
        u32,
        u32,
        u32,
        u64,
        u64,
        u32,
        u32,
    ),
) -> Result<()> {
    let options = OpenOptions {
        follow: follows(lookup),
        create: how & 1 != 0,
        directory: how & 2 != 0,
        exclusive: how & 4 != 0,
        truncate: how & 8 != 0,
        read: rights & RIGHT_TO_READ != 0,
        write: rights & RIGHT_TO_WRITE != 0,
    };
    let (base, flags) = (node(machine, fd)?, descriptor_flags(flags)?);
    let mut opened = machine.open(base, memory.path(path, length)?, options)?;
    opened.cursor.flags = flags;
    memory.write_size(out, machine.open_handle(Handle::Descriptor(opened))? as usize)
}

pub fn path_filestat_get(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, lookup, path, length, out): (u32, u32, u32, u32, u32),
) -> Result<()> {
    let base = folder(machine, fd)?;
    let stat = machine.stat_at(base, memory.path(path, length)?, follows(lookup))?;
    Ok(write_stat(memory, out, stat)?)
}

pub fn path_filestat_set_times(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, lookup, path, length, accessed, modified, flags): (u32, u32, u32, u32, u64, u64, u32),
) -> Result<()> {
    let (times, base) = (new_times(accessed, modified, flags)?, folder(machine, fd)?);
    machine.set_times(base, Some((memory.path(path, length)?, follows(lookup))), times)
}

pub fn path_readlink(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, path, length, buffer, room, out): (u32, u32, u32, u32, u32, u32),
) -> Result<()> {
    let base = folder(machine, fd)?;
    let mut target = machine.read_link(base, memory.path(path, length)?)?.into_bytes();
    target.truncate(room as usize);
    memory.write(buffer, &target)?;
    memory.write_size(out, target.len())
}

pub fn path_create_directory(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, path, length): At,
) -> Result<()> {
    let base = folder(machine, fd)?;
    machine.create_dir(base, memory.path(path, length)?)
}

pub fn path_remove_directory(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, path, length): At,
) -> Result<()> {
    let base = folder(machine, fd)?;
    machine.remove_dir(base, memory.path(path, length)?)
}

pub fn path_unlink_file(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, path, length): At,
) -> Result<()> {
    let base = folder(machine, fd)?;
    machine.remove_file(base, memory.path(path, length)?)
}

pub fn path_symlink(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (target, target_length, fd, path, length): (u32, u32, u32, u32, u32),
) -> Result<()> {
    let base = folder(machine, fd)?;
    machine.symlink(memory.path(target, target_length)?, base, memory.path(path, length)?)
}

pub fn path_link(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, lookup, path, length, new_fd, new_path, new_length): (u32, u32, u32, u32, u32, u32, u32),
) -> Result<()> {
    let (old, new_base) = (
        (folder(machine, fd)?, memory.path(path, length)?, follows(lookup)),
        folder(machine, new_fd)?,
    );
    machine.link(old, new_base, memory.path(new_path, new_length)?)
}

pub fn path_rename(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, path, length, new_fd, new_path, new_length): (u32, u32, u32, u32, u32, u32),
) -> Result<()> {
    let (base, new) =
        (folder(machine, fd)?, (folder(machine, new_fd)?, memory.path(new_path, new_length)?));
    machine.rename(base, memory.path(path, length)?, new)
}
