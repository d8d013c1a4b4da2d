//! The run's own stdin, stdout and stderr.

use fumehood_format::{BlobId, Cause};

use super::Machine;
use crate::halt::Halt;
use crate::profile::{CHUNK, price};
use crate::transcript::{Channel, Step};

#[derive(Default)]
pub struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    pub fn written(&self) -> u64 {
        (self.stdout.len() + self.stderr.len()) as u64
    }
}

impl Machine {
    /// Writes what the quota has room for, and stops the guest if that is not all.
    pub fn write_stdio(&mut self, channel: Channel, bytes: &[u8]) -> Result<(), Halt> {
        let written = self.output.written();
        let fits = self.within(Cause::Output, written + bytes.len() as u64);
        if matches!(fits, Err(Halt::Ceiling(_))) {
            return fits;
        }
        let room = self.limits.output - written;
        let bytes = &bytes[..room.min(bytes.len() as u64) as usize];
        self.charge(price::BYTE * bytes.len() as u64);
        let kept = match channel {
            Channel::Stdout => &mut self.output.stdout,
            Channel::Stderr => &mut self.output.stderr,
        };
        kept.extend_from_slice(bytes);
        self.recorder.note(Step::Output { channel, digest: BlobId::of(bytes) });
        self.supervisor.output(channel, bytes);
        fits
    }

    /// Reads through the next newline, `most` bytes or the end. Only the end gives no bytes.
    pub fn read_stdin(&mut self, most: usize) -> Result<Vec<u8>, Halt> {
        if most == 0 || self.recorder.observed.stdin_ended {
            return Ok(Vec::new());
        }
        let (bytes, ended) = self.world.stdin(most.min(CHUNK))?;
        self.recorder.observed.stdin_ended = ended;
        self.recorder.captured += bytes.len() as u64;
        self.charge(price::BYTE * bytes.len() as u64);
        self.recorder.note(Step::Stdin { length: bytes.len() });
        self.within(Cause::Read, self.recorder.captured)?;
        Ok(bytes)
    }
}
