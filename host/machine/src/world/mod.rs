//! Where the machine gets all that comes from outside. Replay is the same code with another world.

mod recorded;
mod stdin;

use std::any::Any;
use std::collections::BTreeMap;

use fumehood_format::{
    Answer, Blob, BlobId, BlobRef, Callee, Cause, Exchange, Kind, Lookup, Outcome, Paid, Record,
    RunId,
};

use crate::halt::Halt;

pub use recorded::Recorded;
pub use stdin::Lines;

/// A folder's entries.
pub type Listing = BTreeMap<String, Kind>;

/// The outside of a run. Paths are absolute guest paths with no `.`, `..` or link on the way. What a
/// world leaves out, it does not have: `()` is the world of a guest that is granted nothing.
pub trait World: Any + Send {
    fn lookup(&mut self, _path: &str) -> Result<Lookup, Halt> {
        Ok(Lookup::Absent)
    }

    /// A folder's entries, if they weigh no more than `room`.
    fn list(&mut self, _path: &str, _room: u64) -> Result<Answer<Listing>, Halt> {
        Ok(Answer::Unreadable)
    }

    /// A file's bytes, if there are no more than `room`.
    fn read(&mut self, _path: &str, _room: u64) -> Result<Answer<Blob>, Halt> {
        Ok(Answer::Unreadable)
    }

    /// Whether a file is executable.
    fn is_executable(&mut self, _path: &str) -> Result<bool, Halt> {
        Ok(false)
    }

    /// The bytes of a granted program, by its name and its digest.
    fn program(&mut self, _name: &str, _digest: BlobId) -> Result<Blob, Halt> {
        Err(Halt::Abi)
    }

    /// Whether a file is a program that can run.
    fn can_load(&mut self, _program: &Blob) -> Result<bool, Halt> {
        Ok(false)
    }

    /// Stdin through the next newline or `most` bytes, and whether its end came first.
    fn stdin(&mut self, _most: usize) -> Result<(Vec<u8>, bool), Halt> {
        Ok((Vec::new(), true))
    }

    /// All that the guest has consumed of stdin, if anything. It is asked once, at the end.
    fn consumed_stdin(&mut self) -> Result<Option<BlobRef>, Halt> {
        Ok(None)
    }

    /// Sends an HTTP request. A response's body comes with it.
    fn exchange(&mut self, _request: Outgoing) -> Result<(Exchange, Option<Blob>), Halt> {
        Err(Halt::Abi)
    }

    /// The JSON list of the tools that the guest may call.
    fn tools(&mut self) -> Result<Blob, Halt> {
        Ok(Blob::new("[]"))
    }

    /// Calls another tool. The inner error is why there was no run.
    fn call(&mut self, _call: &ChildCall) -> Result<Result<Child, String>, Halt> {
        Err(Halt::Abi)
    }
}

impl World for () {}

/// A guest's call to a tool that it is granted.
pub struct ChildCall {
    /// The name that the guest calls the tool by.
    pub name: String,
    pub callee: Callee,
    /// In canonical form.
    pub input: Option<String>,
    pub args: Vec<String>,
    pub stdin: String,
    pub seed: u64,
    pub clock: u64,
    /// The most memory that the caller allows it.
    pub memory: u64,
    /// The most fuel that the caller allows it, and can pay.
    pub fuel: u64,
}

impl ChildCall {
    /// Whether a record is of this call, and not of another that was put in its place.
    fn is(&self, child: &Record) -> bool {
        let Record { request, observed, .. } = child;
        let consumed = observed.stdin.unwrap_or(BlobRef::of(b""));
        let stdin = self.stdin.as_bytes();
        request.guest.digest == self.callee.guest
            && request.tool == self.callee.tool
            && request.input == self.input.as_ref().map(|input| BlobRef::of(input.as_bytes()))
            && request.args == self.args
            && request.seed == self.seed
            && request.clock == self.clock
            && request.limits.memory <= self.memory
            && stdin.get(..consumed.size as usize).map(BlobRef::of) == Some(consumed)
            && (!observed.stdin_ended || consumed.size == stdin.len() as u64)
    }
}

/// What a parent learns of a child's run.
pub struct Child {
    pub run: RunId,
    pub outcome: Outcome,
    pub cause: Option<Cause>,
    pub exit_code: Option<u32>,
    pub message: String,
    pub output: Option<String>,
    pub stdout: String,
    pub stderr: String,
    /// What the parent pays for it.
    pub paid: Paid,
}

/// A request whose origin and method are granted.
#[derive(Clone, Default)]
pub struct Outgoing {
    pub method: String,
    pub origin: String,
    pub url: String,
    pub headers: Vec<(String, Vec<u8>)>,
    pub body: Vec<u8>,
}

impl Outgoing {
    /// Its headers, as a record holds them.
    pub fn recorded_headers(&self) -> Vec<(String, String)> {
        let text = |(name, value): &(String, Vec<u8>)| {
            (name.clone(), String::from_utf8_lossy(value).into_owned())
        };
        self.headers.iter().map(text).collect()
    }

    /// Whether an exchange is of this request.
    pub fn is(&self, exchange: &Exchange) -> bool {
        (&self.method, &self.url) == (&exchange.method, &exchange.url)
            && exchange.headers == self.recorded_headers()
            && exchange.body == (!self.body.is_empty()).then(|| BlobRef::of(&self.body))
    }
}
