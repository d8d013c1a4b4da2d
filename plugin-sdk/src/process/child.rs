//! A process that has been started: waiting for it, ending it and collecting its output.

use std::io::{self, ErrorKind, Read, Write};

use super::stdio::{PipeReader, PipeWriter};
use crate::sys::{self, Event};
use crate::types::Ending;

/// The most that is taken from a pipe at once, which is what one holds.
const PIECE: usize = 64 << 10;

/// A process. It goes on when this is dropped, and is killed when its starter ends.
pub struct Child {
    pub(super) process: sys::Process,
    /// The way to its stdin, if that is piped.
    pub stdin: Option<PipeWriter>,
    /// Its stdout, if that is piped.
    pub stdout: Option<PipeReader>,
    /// Its stderr, if that is piped.
    pub stderr: Option<PipeReader>,
}

/// How a process ended, and what it wrote to its pipes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// How it ended.
    pub ending: Ending,
    /// Its stdout.
    pub stdout: Vec<u8>,
    /// Its stderr.
    pub stderr: Vec<u8>,
}

/// A pipe that has not met its end, and what it has given.
struct Collecting<'a> {
    pipe: PipeReader,
    bytes: &'a mut Vec<u8>,
}

impl Child {
    /// Closes its stdin, and waits for its end. One that fills a pipe which nobody reads never ends,
    /// so use [`Self::wait_with_output`] for that.
    pub fn wait(&mut self) -> Ending {
        self.stdin = None;
        self.process.wait()
    }

    /// Gives the other processes a turn, and says how it ended if it has.
    pub fn try_wait(&mut self) -> Option<Ending> {
        self.process.has_ended().then(|| self.process.wait())
    }

    /// Ends it and all that it has started, unless it has ended already.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Closes its stdin, reads both of its pipes as they fill, and waits for its end.
    pub fn wait_with_output(self) -> io::Result<Output> {
        self.exchange(&[])
    }

    /// Writes its input and reads its output, always serving whichever pipe is ready.
    pub(super) fn exchange(mut self, mut input: &[u8]) -> io::Result<Output> {
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let mut open = Vec::new();
        open.extend(self.stdout.map(|pipe| Collecting { pipe, bytes: &mut stdout }));
        open.extend(self.stderr.map(|pipe| Collecting { pipe, bytes: &mut stderr }));
        let mut piece = vec![0; PIECE];
        loop {
            self.stdin.take_if(|_| input.is_empty());
            if open.is_empty() && self.stdin.is_none() {
                return Ok(Output { ending: self.process.wait(), stdout, stderr });
            }
            let ready = first_ready(&open, self.stdin.as_ref());
            if let Some(one) = open.get_mut(ready) {
                match one.pipe.read(&mut piece)? {
                    0 => drop(open.remove(ready)),
                    length => one.bytes.extend_from_slice(&piece[..length]),
                }
            } else if let Some(stdin) = &mut self.stdin {
                input = match stdin.write(input) {
                    Err(error) if error.kind() == ErrorKind::BrokenPipe => &[],
                    written => &input[written?..],
                };
            }
        }
    }
}

/// Waits until one of a process's pipes would not wait, and returns which. Its stdin comes last.
fn first_ready(open: &[Collecting<'_>], stdin: Option<&PipeWriter>) -> usize {
    let readable = open.iter().map(|one| Event::readable(&one.pipe.0));
    let events: Vec<_> = readable.chain(stdin.map(|pipe| Event::writable(&pipe.0))).collect();
    sys::wait_for_any(&Vec::from_iter(&events))[0]
}
