//! Pipes between processes.

use std::collections::{BTreeMap, VecDeque};

use fumehood_format::{BlobId, Cause};

use super::handles::{Handle, Sink, Stream};
use super::ids::PipeId;
use super::{Machine, Trigger};
use crate::file::{self, Errno, NodeId};
use crate::halt::Halt;
use crate::profile::{MAX_PIPES, PIPE_CAPACITY, price};
use crate::transcript::Step;

/// The status of a process that wrote to its stdout or stderr when nobody was reading, as after SIGPIPE.
const BROKEN_PIPE: u32 = 141;

#[derive(Default)]
struct Pipe {
    bytes: VecDeque<u8>,
    /// The file that it gives in place of bytes, and how far that has been read. All who share a file
    /// as their stdin so share one position.
    file: Option<(NodeId, u64)>,
    readers: usize,
    writers: usize,
}

#[derive(Default)]
pub(super) struct Pipes {
    open: BTreeMap<PipeId, Pipe>,
    made: usize,
}

impl Pipes {
    pub(super) fn is_readable(&self, id: PipeId) -> bool {
        self.open.get(&id).is_none_or(|pipe| !pipe.bytes.is_empty() || pipe.writers == 0)
    }

    pub(super) fn is_writable(&self, id: PipeId) -> bool {
        self.room(id) > 0
    }

    /// How many bytes a write can add without waiting. Any write to a broken pipe fails at once.
    pub(super) fn room(&self, id: PipeId) -> usize {
        let pipe = self.open.get(&id).filter(|pipe| pipe.readers > 0);
        PIPE_CAPACITY.saturating_sub(pipe.map_or(0, |pipe| pipe.bytes.len()))
    }

    fn add(&mut self, pipe: Pipe) -> Result<PipeId, Halt> {
        if self.open.len() == MAX_PIPES {
            return Err(Halt::Quota(Cause::Processes));
        }
        let id = PipeId(self.made);
        self.made += 1;
        self.open.insert(id, pipe);
        Ok(id)
    }

    fn get(&mut self, id: PipeId) -> &mut Pipe {
        self.open.get_mut(&id).expect("a pipe lives as long as a handle names it")
    }
}

impl Machine {
    /// Makes a pipe, and opens its reading end and its writing end.
    pub fn open_pipe(&mut self) -> Result<[u32; 2], Halt> {
        let pipe = self.pipes.add(Pipe::default())?;
        let reader = self.open_handle(Handle::Input(Stream::Pipe(pipe)))?;
        Ok([reader, self.open_handle(Handle::Output(Sink::Pipe { pipe, is_stdio: false }))?])
    }

    /// A pipe that gives a file's bytes from an offset on. The caller must open a handle on it.
    pub(super) fn pipe_from_file(&mut self, node: NodeId, offset: u64) -> Result<Stream, Halt> {
        let pipe = self.pipes.add(Pipe { file: Some((node, offset)), ..Pipe::default() })?;
        self.tree.retain(node);
        Ok(Stream::Pipe(pipe))
    }

    /// Counts a handle on either end of a pipe as opened or closed.
    pub(super) fn count_pipe_end(&mut self, handle: &Handle, change: isize) {
        let (id, is_reader) = match handle {
            Handle::Input(Stream::Pipe(pipe)) => (*pipe, true),
            Handle::Output(Sink::Pipe { pipe, .. }) => (*pipe, false),
            _ => return,
        };
        let pipe = self.pipes.get(id);
        let count = if is_reader { &mut pipe.readers } else { &mut pipe.writers };
        *count = count.saturating_add_signed(change);
        if pipe.readers + pipe.writers == 0
            && let Some((node, _)) = self.pipes.open.remove(&id).and_then(|pipe| pipe.file)
        {
            self.tree.release(node);
        }
    }

    /// Waits for some bytes, and takes up to `most`. Only the end gives none.
    pub(super) fn read_pipe(&mut self, id: PipeId, most: usize) -> file::Result<Vec<u8>> {
        if let Some((node, offset)) = self.pipes.get(id).file {
            let bytes = self.read_to_vec(node, offset, most as u64)?;
            self.pipes.get(id).file = Some((node, offset + bytes.len() as u64));
            return Ok(bytes);
        }
        if most > 0 && !self.pipes.is_readable(id) {
            return Err(self.block(vec![Trigger::Readable(id)]).into());
        }
        let waiting = &mut self.pipes.get(id).bytes;
        let bytes: Vec<u8> = waiting.drain(..most.min(waiting.len())).collect();
        self.charge(price::BYTE * bytes.len() as u64);
        self.recorder.note(Step::PipeRead { pipe: id.0, length: bytes.len() });
        Ok(bytes)
    }

    /// Waits for any room, and then adds all of some bytes, so that no write is ever split.
    pub(super) fn write_pipe(
        &mut self,
        id: PipeId,
        is_stdio: bool,
        bytes: &[u8],
    ) -> file::Result<()> {
        let readers = self.pipes.get(id).readers;
        match readers {
            0 if is_stdio => return Err(Halt::Exit(BROKEN_PIPE).into()),
            0 => return Err(Errno::Pipe.into()),
            _ if !self.pipes.is_writable(id) => {
                return Err(self.block(vec![Trigger::Writable(id)]).into());
            }
            _ => {}
        }
        self.pipes.get(id).bytes.extend(bytes);
        self.charge(price::BYTE * bytes.len() as u64);
        self.recorder.note(Step::PipeWrite { pipe: id.0, digest: BlobId::of(bytes) });
        Ok(())
    }
}
