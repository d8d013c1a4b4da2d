//! What a descriptor is, and what can be set on it.

use fumehood_format::Kind;

use super::{
    Memory, RIGHT_TO_READ, RIGHT_TO_WRITE, file_type, handle, new_times, node, opened, opened_as,
    write_stat,
};
use crate::file::{Errno, Result};
use crate::machine::{Handle, Machine};

/// Rights are reported, for libc's sake, but only those to read and write are enforced.
const ALL_RIGHTS: u64 = (1 << 30) - 1;
/// Seeking, and setting a size through a path or a descriptor.
const NOT_FOR_FOLDERS: u64 = 1 << 2 | 1 << 19 | 1 << 22;
const LAST_ADVICE: u32 = 5;
const ALL_FLAGS: u32 = 0b11111;

pub fn fd_close(machine: &mut Machine, _: &mut Memory<'_>, (fd,): (u32,)) -> Result<()> {
    handle(machine, fd)?;
    machine.close_handle(fd);
    Ok(())
}

pub fn fd_renumber(
    machine: &mut Machine,
    _: &mut Memory<'_>,
    (from, to): (u32, u32),
) -> Result<()> {
    handle(machine, from)?;
    handle(machine, to)?;
    if from != to {
        machine.process.handles.swap(from, to);
        machine.close_handle(from);
    }
    Ok(())
}

pub fn fd_sync(machine: &mut Machine, _: &mut Memory<'_>, (fd,): (u32,)) -> Result<()> {
    Ok(opened(machine, fd).map(drop)?)
}

pub use fd_sync as fd_datasync;

pub fn fd_advise(
    machine: &mut Machine,
    _: &mut Memory<'_>,
    (fd, _, _, advice): (u32, u64, u64, u32),
) -> Result<()> {
    opened_as(machine, fd, Kind::File)?;
    match advice {
        ..=LAST_ADVICE => Ok(()),
        _ => Err(Errno::Invalid.into()),
    }
}

pub fn fd_allocate(
    machine: &mut Machine,
    _: &mut Memory<'_>,
    (fd, ..): (u32, u64, u64),
) -> Result<()> {
    opened_as(machine, fd, Kind::File)?;
    Err(Errno::Unsupported.into())
}

pub fn fd_fdstat_get(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, out): (u32, u32),
) -> Result<()> {
    // Stdio is of no known type, so that no guest takes it for a terminal.
    let (node, flags, rights) = match handle(machine, fd)? {
        Handle::Descriptor(opened) => {
            let unless = |has: bool, right: u64| if has { 0 } else { right };
            let lacks = unless(opened.read, RIGHT_TO_READ) | unless(opened.write, RIGHT_TO_WRITE);
            (Some(opened.node), opened.cursor.flags, ALL_RIGHTS & !lacks)
        }
        Handle::Input(_) => (None, 0, RIGHT_TO_READ),
        _ => (None, 0, RIGHT_TO_WRITE),
    };
    let (kind, base, inheriting) = match node.map_or(Kind::Other, |node| machine.tree.kind(node)) {
        Kind::Dir => (Kind::Dir, rights & !NOT_FOR_FOLDERS, ALL_RIGHTS),
        kind => (kind, rights, rights),
    };
    let fields = [u64::from(file_type(kind)) | u64::from(flags) << 16, base, inheriting];
    Ok(memory.write(out, fields.map(u64::to_le_bytes).as_flattened())?)
}

pub fn fd_fdstat_set_flags(
    machine: &mut Machine,
    _: &mut Memory<'_>,
    (fd, flags): (u32, u32),
) -> Result<()> {
    let cursor = &mut opened_as(machine, fd, Kind::File)?.cursor;
    cursor.flags = descriptor_flags(flags)?;
    Ok(())
}

/// Of these only appending has an effect: nothing blocks, and nothing is on a disk to be synced.
pub(super) fn descriptor_flags(flags: u32) -> Result<u16> {
    match flags {
        ..=ALL_FLAGS => Ok(flags as u16),
        _ => Err(Errno::Invalid.into()),
    }
}

pub fn fd_fdstat_set_rights(
    machine: &mut Machine,
    _: &mut Memory<'_>,
    (fd, ..): (u32, u64, u64),
) -> Result<()> {
    handle(machine, fd)?;
    Err(Errno::Unsupported.into())
}

pub fn fd_filestat_get(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, out): (u32, u32),
) -> Result<()> {
    handle(machine, fd)?;
    Ok(match node(machine, fd) {
        Ok(node) => write_stat(memory, out, machine.stat(node)),
        Err(_) => memory.write(out, &[0; 64]),
    }?)
}

pub fn fd_filestat_set_size(
    machine: &mut Machine,
    _: &mut Memory<'_>,
    (fd, size): (u32, u64),
) -> Result<()> {
    let opened = opened_as(machine, fd, Kind::File)?;
    let (node, write) = (opened.node, opened.write);
    machine.set_size(node, size, write)
}

pub fn fd_filestat_set_times(
    machine: &mut Machine,
    _: &mut Memory<'_>,
    (fd, accessed, modified, flags): (u32, u64, u64, u32),
) -> Result<()> {
    let (times, node) = (new_times(accessed, modified, flags)?, node(machine, fd)?);
    machine.set_times(node, None, times)
}

fn preopen(machine: &mut Machine, fd: u32) -> Result<&str> {
    Ok(opened(machine, fd)?.cursor.preopen.as_deref().ok_or(Errno::BadDescriptor)?)
}

pub fn fd_prestat_get(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, out): (u32, u32),
) -> Result<()> {
    // A tag of zero for a folder, then the length of its name.
    memory.write_u64(out, (preopen(machine, fd)?.len() as u64) << 32)
}

pub fn fd_prestat_dir_name(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, buffer, room): (u32, u32, u32),
) -> Result<()> {
    match preopen(machine, fd)? {
        name if name.len() > room as usize => Err(Errno::NameTooLong.into()),
        name => Ok(memory.write(buffer, name.as_bytes())?),
    }
}

/// Preview1 cannot make a socket, and none is handed in. The root that nobody mounted counts as
/// closed here, since a guest that was given no folder expects nothing after stdio.
fn not_a_socket(machine: &mut Machine, fd: u32) -> Result<()> {
    handle(machine, fd)?;
    match node(machine, fd) {
        Ok(node) if !machine.tree.is_mounted(node) => Err(Errno::BadDescriptor.into()),
        _ => Err(Errno::NotSocket.into()),
    }
}

pub fn sock_accept(
    machine: &mut Machine,
    _: &mut Memory<'_>,
    (fd, ..): (u32, u32, u32),
) -> Result<()> {
    not_a_socket(machine, fd)
}

pub fn sock_recv(
    machine: &mut Machine,
    _: &mut Memory<'_>,
    (fd, ..): (u32, u32, u32, u32, u32, u32),
) -> Result<()> {
    not_a_socket(machine, fd)
}

pub fn sock_send(
    machine: &mut Machine,
    _: &mut Memory<'_>,
    (fd, ..): (u32, u32, u32, u32, u32),
) -> Result<()> {
    not_a_socket(machine, fd)
}

pub fn sock_shutdown(machine: &mut Machine, _: &mut Memory<'_>, (fd, _): (u32, u32)) -> Result<()> {
    not_a_socket(machine, fd)
}
