//! Reading, writing, seeking and listing through a descriptor.

use std::ops::Range;

use fumehood_format::Kind;

use super::{APPEND, Memory, file_type, handle, opened, opened_as};
use crate::file::{Entry, Errno, NodeId, Opened, Result};
use crate::machine::{Handle, Machine, Sink};
use crate::profile::{PIPE_CAPACITY, price};

/// The size of a `dirent`, which its name follows.
const DIRENT: usize = 24;

/// A descriptor that has a position. Stdio has none.
fn seekable(machine: &mut Machine, fd: u32) -> Result<&mut Opened> {
    match handle(machine, fd)? {
        Handle::Descriptor(_) => Ok(opened_as(machine, fd, Kind::File)?),
        _ => Err(Errno::InvalidSeek.into()),
    }
}

/// The buffers of a read or a write.
fn buffers(
    machine: &mut Machine,
    memory: &Memory<'_>,
    vectors: u32,
    count: u32,
) -> Result<Vec<Range<usize>>> {
    let buffers = memory.vectors(vectors, count)?;
    machine.charge(price::ITEM * u64::from(count));
    Ok(buffers)
}

/// Reads a file at an offset, or else at the descriptor's position, which then moves.
fn read_file(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    fd: u32,
    buffers: Vec<Range<usize>>,
    offset: Option<u64>,
) -> Result<usize> {
    let file = seekable(machine, fd)?;
    let (node, start) = (file.node, offset.unwrap_or(file.cursor.position));
    if !file.read {
        return Err(Errno::BadDescriptor.into());
    }
    let mut at = start;
    for buffer in buffers {
        at += machine.read(node, at, &mut memory.0[buffer])? as u64;
    }
    if offset.is_none() {
        opened(machine, fd)?.cursor.position = at;
    }
    Ok((at - start) as usize)
}

/// Writes a file likewise. As on Linux, a descriptor that appends ignores the offset.
fn write_file(
    machine: &mut Machine,
    memory: &Memory<'_>,
    fd: u32,
    buffers: &[Range<usize>],
    offset: Option<u64>,
) -> Result<()> {
    let file = seekable(machine, fd)?;
    let (node, appends) = (file.node, file.cursor.flags & APPEND != 0);
    if !file.write {
        return Err(Errno::BadDescriptor.into());
    }
    let mut at = offset.unwrap_or(file.cursor.position);
    for buffer in buffers {
        at = machine.write(node, (!appends).then_some(at), &memory.0[buffer.clone()])?;
    }
    if offset.is_none() {
        opened(machine, fd)?.cursor.position = at;
    }
    Ok(())
}

pub fn fd_read(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, vectors, count, out): (u32, u32, u32, u32),
) -> Result<()> {
    let buffers = buffers(machine, memory, vectors, count)?;
    let length = match handle(machine, fd)? {
        Handle::Descriptor(_) => read_file(machine, memory, fd, buffers, None)?,
        &mut Handle::Input(mut stream) => {
            let most: usize = buffers.iter().map(Range::len).sum();
            let bytes = machine.read_stream(&mut stream, most as u64)?;
            let mut rest = bytes.as_slice();
            for buffer in buffers {
                let part;
                (part, rest) = rest.split_at(rest.len().min(buffer.len()));
                memory.0[buffer][..part.len()].copy_from_slice(part);
            }
            bytes.len()
        }
        _ => return Err(Errno::BadDescriptor.into()),
    };
    memory.write_size(out, length)
}

pub fn fd_pread(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, vectors, count, offset, out): (u32, u32, u32, u64, u32),
) -> Result<()> {
    let buffers = buffers(machine, memory, vectors, count)?;
    let length = read_file(machine, memory, fd, buffers, Some(offset))?;
    memory.write_size(out, length)
}

pub fn fd_write(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, vectors, count, out): (u32, u32, u32, u32),
) -> Result<()> {
    let buffers = buffers(machine, memory, vectors, count)?;
    match handle(machine, fd)? {
        Handle::Descriptor(_) => write_file(machine, memory, fd, &buffers, None)?,
        &mut Handle::Output(mut sink @ Sink::Pipe { .. }) => {
            // A pipe takes one piece, so that a wait never comes between two.
            let mut bytes = Vec::new();
            for buffer in buffers {
                let length = buffer.len().min(PIPE_CAPACITY - bytes.len());
                bytes.extend_from_slice(&memory.0[buffer][..length]);
            }
            machine.write_sink(&mut sink, &bytes)?;
            return memory.write_size(out, bytes.len());
        }
        &mut Handle::Output(mut sink) => {
            for buffer in &buffers {
                machine.write_sink(&mut sink, &memory.0[buffer.clone()])?;
            }
        }
        _ => return Err(Errno::BadDescriptor.into()),
    }
    memory.write_size(out, buffers.iter().map(Range::len).sum())
}

pub fn fd_pwrite(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, vectors, count, offset, out): (u32, u32, u32, u64, u32),
) -> Result<()> {
    let buffers = buffers(machine, memory, vectors, count)?;
    write_file(machine, memory, fd, &buffers, Some(offset))?;
    memory.write_size(out, buffers.iter().map(Range::len).sum())
}

pub fn fd_tell(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, out): (u32, u32),
) -> Result<()> {
    memory.write_u64(out, seekable(machine, fd)?.cursor.position)
}

pub fn fd_seek(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, delta, whence, out): (u32, i64, u32, u32),
) -> Result<()> {
    let file = seekable(machine, fd)?;
    let (node, position) = (file.node, file.cursor.position);
    let from = match whence {
        0 => 0,
        1 => position,
        2 => machine.stat(node).size,
        _ => return Err(Errno::Invalid.into()),
    };
    let position = from.checked_add_signed(delta).filter(|to| i64::try_from(*to).is_ok());
    let position = position.ok_or(Errno::Invalid)?;
    opened(machine, fd)?.cursor.position = position;
    memory.write_u64(out, position)
}

/// A cookie is an index into the listing that was taken at cookie 0, so that removing entries on
/// the way through skips none.
pub fn fd_readdir(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (fd, buffer, room, cookie, out): (u32, u32, u32, u64, u32),
) -> Result<()> {
    let folder = opened_as(machine, fd, Kind::Dir)?;
    let node = folder.node;
    if cookie == 0 || folder.cursor.listing.is_none() {
        let listing = listing(machine, node)?;
        machine.process.handles.weigh(fd, listing.len())?;
        opened(machine, fd)?.cursor.listing = Some(listing);
    }
    let buffer = memory.slice(buffer, room as usize)?;
    let listing = opened(machine, fd)?.cursor.listing.as_deref().unwrap_or_default();
    let mut filled = 0;
    for (index, entry) in listing.iter().enumerate().skip(cookie.try_into().unwrap_or(usize::MAX)) {
        let name_and_kind = entry.name.len() as u64 | u64::from(file_type(entry.kind)) << 32;
        let fields: [[u8; 8]; DIRENT / 8] =
            [index as u64 + 1, entry.inode, name_and_kind].map(u64::to_le_bytes);
        // The last entry may be cut off: a full buffer is how the guest knows that there is more.
        for part in [fields.as_flattened(), entry.name.as_bytes()] {
            let length = part.len().min(buffer.len() - filled);
            buffer[filled..][..length].copy_from_slice(&part[..length]);
            filled += length;
        }
        if filled == buffer.len() {
            break;
        }
    }
    machine.charge(price::BYTE * filled as u64);
    memory.write_size(out, filled)
}

fn listing(machine: &mut Machine, node: NodeId) -> Result<Vec<Entry>> {
    let dots = [(".", node.inode()), ("..", machine.parent_inode(node))]
        .map(|(name, inode)| Entry { name: name.to_owned(), kind: Kind::Dir, inode });
    Ok(dots.into_iter().chain(machine.read_dir(node)?).collect())
}
