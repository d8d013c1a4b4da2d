//! Reading and writing through a stream, whatever is at its other end.

use super::handles::{Handle, Sink, Stream};
use super::{Machine, Trigger};
use crate::file::Result;
use crate::halt::Halt;
use crate::profile::{CHUNK, PIPE_CAPACITY};
use crate::transcript::Channel;

impl Stream {
    /// What a read of it would wait for.
    pub fn trigger(self) -> Trigger {
        match self {
            Self::Pipe(pipe) => Trigger::Readable(pipe),
            _ => Trigger::Now,
        }
    }
}

impl Sink {
    /// What a write to it would wait for.
    pub fn trigger(self) -> Trigger {
        match self {
            Self::Pipe { pipe, .. } => Trigger::Writable(pipe),
            _ => Trigger::Now,
        }
    }

    /// The most bytes in one write. No memory limit counts what pipes hold, so this bounds that.
    pub fn largest_write(self) -> usize {
        match self {
            Self::Pipe { .. } => PIPE_CAPACITY,
            _ => CHUNK,
        }
    }
}

impl Machine {
    /// Waits for some bytes, and takes up to `most`. Only the end gives none.
    pub fn read_stream(&mut self, stream: &mut Stream, most: u64) -> Result<Vec<u8>> {
        let most = most.min(CHUNK as u64);
        let bytes = match *stream {
            Stream::Empty => Vec::new(),
            Stream::Stdin => self.read_stdin(most as usize)?,
            Stream::Pipe(pipe) => self.read_pipe(pipe, most as usize)?,
            Stream::Response { request, offset } => self.read_response(request, offset, most)?,
            Stream::File { node, offset } => self.read_to_vec(node, offset, most)?,
        };
        if let Stream::Response { offset, .. } | Stream::File { offset, .. } = stream {
            *offset += bytes.len() as u64;
        }
        Ok(bytes)
    }

    /// Waits for room, and writes all of some bytes.
    pub fn write_sink(&mut self, sink: &mut Sink, bytes: &[u8]) -> Result<()> {
        match sink {
            Sink::Null => {}
            Sink::Stdio(channel) => self.write_stdio(*channel, bytes)?,
            Sink::Pipe { pipe, is_stdio } => self.write_pipe(*pipe, *is_stdio, bytes)?,
            Sink::Request(request) => self.write_request(*request, bytes)?,
            Sink::File { node, offset } => {
                let end = self.write(*node, *offset, bytes)?;
                *offset = offset.and(Some(end));
            }
        }
        Ok(())
    }

    /// Writes the start of a tool's result to the running process's own stdout or stderr, and says how
    /// many bytes that was. If the stream takes nothing, the result is dropped.
    pub fn write_result(&mut self, channel: Channel, bytes: &[u8]) -> Result<usize, Halt> {
        let (descriptor, own) = match channel {
            Channel::Stdout => (1, self.process.stdio.stdout),
            Channel::Stderr => (2, self.process.stdio.stderr),
        };
        // A module's descriptors have taken its streams over.
        let mut sink = match (own, self.process.handles.get(descriptor)) {
            (Sink::Null, Some(Handle::Output(sink))) if self.process.result.is_some() => *sink,
            _ => own,
        };
        let piece = &bytes[..bytes.len().min(sink.largest_write())];
        match self.write_sink(&mut sink, piece) {
            Ok(()) => Ok(piece.len()),
            Err(fault) => fault.errno().map(|_| bytes.len()),
        }
    }

    /// How many bytes one write can take without waiting.
    pub fn room_in(&self, sink: Sink) -> usize {
        match sink {
            Sink::Pipe { pipe, .. } => self.pipes.room(pipe),
            _ => CHUNK,
        }
    }

    /// Whether a read or a write would go on at once.
    pub fn can_go_on(&self, trigger: Trigger) -> bool {
        self.has_come(trigger, 0)
    }

    /// Waits until a read or a write would go on at once.
    pub fn wait_until(&mut self, trigger: Trigger) -> Result<(), Halt> {
        if self.can_go_on(trigger) { Ok(()) } else { Err(self.block(vec![trigger])) }
    }
}
