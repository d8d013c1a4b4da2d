//! The live world: mounts, stdin, the network and other tools, captured as they are touched.

mod staged;
mod stdin;

use std::io::{self, Read};
use std::sync::Arc;

use fumehood_machine::world::{Child, ChildCall, Listing, Outgoing};
use fumehood_machine::{Halt, World};
use fumehood_record::{Answer, Blob, BlobId, BlobRef, Exchange, Lookup};

use crate::Error;
use crate::files::{Content, Mounts};
use crate::http::Network;
use crate::watch::StopSignal;

pub(crate) use staged::Staged;
pub(crate) use stdin::Stdin;

/// The tools that a run may call.
pub(crate) trait Children: Send {
    /// The JSON list of them.
    fn list(&self) -> String;

    /// The bytes of the one with this name.
    fn program(&self, name: &str) -> Option<Blob>;

    /// Whether any bytes are a command that can run as a process.
    fn can_load(&self, program: &Blob, stop: &StopSignal) -> Result<bool, Halt>;

    /// Runs one. The inner error is why there is no run.
    fn call(&self, call: &ChildCall, stop: &StopSignal) -> Result<Result<Child, String>, Halt>;
}

pub(crate) struct Live {
    pub(crate) mounts: Mounts,
    pub(crate) network: Network,
    pub(crate) stdin: Stdin,
    pub(crate) children: Box<dyn Children>,
    pub(crate) staged: Arc<Staged>,
    pub(crate) stop: StopSignal,
}

impl Live {
    /// Readies it for the run itself, whose deadline is only now known.
    pub(crate) fn begin(&mut self, stop: StopSignal, stdin: Option<Box<dyn Read + Send>>) {
        self.stdin = Stdin::new(stdin);
        self.stop = stop.clone();
        self.mounts.stop_when(move || stop.check().is_err());
    }

    /// The halt for a read that failed, which it may have done because the run was stopped.
    fn failed(&self, error: Error) -> Halt {
        self.stop.check().err().unwrap_or_else(|| error.into())
    }
}

impl World for Live {
    fn lookup(&mut self, path: &str) -> Result<Lookup, Halt> {
        Ok(self.mounts.lookup(path)?)
    }

    fn list(&mut self, path: &str, room: u64) -> Result<Answer<Listing>, Halt> {
        self.mounts.list(path, room).map_err(|error| self.failed(error))
    }

    fn read(&mut self, path: &str, room: u64) -> Result<Answer<Blob>, Halt> {
        let blob = match self.mounts.read(path)? {
            None => return Ok(Answer::Unreadable),
            Some(Content::Blob(blob)) => blob,
            Some(Content::Stored(content)) => self.staged.blob(content)?,
            Some(Content::Host(_, size)) if size > room => return Ok(Answer::TooLarge),
            Some(Content::Host(file, size)) => {
                // The size is only a guess: the file may be growing, or be one that the kernel makes up.
                let reader = Stoppable(file.take(room.saturating_add(1)), &self.stop);
                let captured = self.staged.staging().capture_file(reader, size)?;
                captured.map_err(|error| self.failed(Error::unreadable(path, &error)))?
            }
        };
        if blob.reference().size > room {
            return Ok(Answer::TooLarge);
        }
        self.staged.staging().add(blob.clone());
        Ok(Answer::Found(blob))
    }

    fn is_executable(&mut self, path: &str) -> Result<bool, Halt> {
        Ok(self.mounts.is_executable(path)?)
    }

    fn program(&mut self, name: &str, _: BlobId) -> Result<Blob, Halt> {
        let program = self.children.program(name).ok_or(Halt::Abi)?;
        self.staged.staging().add(program.clone());
        Ok(program)
    }

    fn can_load(&mut self, program: &Blob) -> Result<bool, Halt> {
        self.children.can_load(program, &self.stop)
    }

    fn stdin(&mut self, most: usize) -> Result<(Vec<u8>, bool), Halt> {
        self.stdin.read(most, &self.stop)
    }

    fn consumed_stdin(&mut self) -> Result<Option<BlobRef>, Halt> {
        self.stdin.stage(&self.staged)
    }

    fn exchange(&mut self, request: Outgoing) -> Result<(Exchange, Option<Blob>), Halt> {
        let method = request.method.clone();
        let url = request.url.clone();
        let headers = request.recorded_headers();
        let body = (!request.body.is_empty()).then(|| self.staged.keep(&request.body));
        let body = body.transpose()?.as_ref().map(Blob::reference);
        let (answer, response) = self.network.send(request, &self.stop)?;
        let response = response.map(|bytes| self.staged.keep(&bytes)).transpose()?;
        Ok((Exchange { answer, body, headers, method, url }, response))
    }

    fn tools(&mut self) -> Result<Blob, Halt> {
        Ok(self.staged.keep(self.children.list().as_bytes())?)
    }

    fn call(&mut self, call: &ChildCall) -> Result<Result<Child, String>, Halt> {
        self.children.call(call, &self.stop)
    }
}

/// A reader that gives up when its run is stopped.
struct Stoppable<'a, R>(R, &'a StopSignal);

impl<R: Read> Read for Stoppable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.1.check()).map_err(|_| io::Error::other("the run was stopped"))?;
        self.0.read(buffer)
    }
}
