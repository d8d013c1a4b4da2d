//! The transcript: the steps of a run's host operations, whose hash is part of the run id.
//!
//! `docs/internals/transcript.md` specifies these bytes. Every tag and every order is spelt out here, so no
//! change to another type can alter them.

mod encode;
#[cfg(test)]
mod vectors;

use fumehood_format::{BlobId, Called, HttpAnswer};

use crate::file::{NewTime, NodeId, OpenOptions, Stat};
pub(crate) use encode::Encode;
use encode::array;

/// Stdout or stderr.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// The guest's stdout.
    Stdout,
    /// The guest's stderr.
    Stderr,
}

/// Something that a host operation did. Times are monotonic, in nanoseconds.
pub(crate) enum Step<'a> {
    /// The end of an operation that had steps, with the count of all operations so far.
    Done(u64),
    Clock {
        now: u64,
    },
    Wait {
        now: u64,
        ready: &'a [u32],
    },
    Random {
        seed: u64,
        length: u64,
    },
    /// A memory or a table was not allowed to grow by this many bytes.
    Refused {
        bytes: u64,
    },
    Stdin {
        length: usize,
    },
    Output {
        channel: Channel,
        digest: BlobId,
    },
    Read {
        node: NodeId,
        digest: Option<BlobId>,
        offset: u64,
        length: usize,
    },
    Write {
        node: NodeId,
        offset: u64,
        digest: BlobId,
    },
    Stat(Stat),
    /// Where a link or a rename puts its node.
    NewName {
        folder: NodeId,
        name: &'a str,
    },
    Path {
        operation: PathOperation<'a>,
        base: NodeId,
        path: &'a str,
        result: &'a dyn Encode,
    },
    Socket {
        target: &'a str,
    },
    Request {
        number: usize,
        method: &'a str,
        url: &'a str,
        headers: &'a Headers,
        granted: bool,
    },
    Send {
        number: usize,
        body: BlobId,
    },
    Answer(&'a HttpAnswer),
    Response {
        number: usize,
        offset: u64,
        length: u64,
    },
    Tools,
    Call {
        request: BlobId,
    },
    Called(&'a Called),
    Start {
        request: BlobId,
        program: BlobId,
    },
    /// A process has ended.
    End {
        process: usize,
        outcome: &'a str,
        exit_code: u32,
    },
    PipeRead {
        pipe: usize,
        length: usize,
    },
    PipeWrite {
        pipe: usize,
        digest: BlobId,
    },
}

type Headers = Vec<(String, Vec<u8>)>;

/// What was done to a path.
#[derive(Clone, Copy)]
pub(crate) enum PathOperation<'a> {
    Open(OpenOptions),
    Find { follow: bool },
    ReadLink,
    List,
    SetSize(u64),
    SetTimes([NewTime; 2]),
    CreateDir,
    Symlink(&'a str),
    Link,
    Rename,
    RemoveFile,
    RemoveDir,
    IsExecutable,
    SetExecutable(bool),
}

impl Encode for Step<'_> {
    fn encode(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Done(count) => count.encode(out),
            Self::Clock { now } => array!(out: "clock", now),
            Self::Wait { now, ready } => array!(out: "wait", now, ready),
            Self::Random { seed, length } => array!(out: "random", seed, length),
            Self::Refused { bytes } => array!(out: "refused", bytes),
            Self::Stdin { length } => array!(out: "stdin", length),
            Self::Output { channel: Channel::Stdout, digest } => array!(out: "stdout", digest),
            Self::Output { channel: Channel::Stderr, digest } => array!(out: "stderr", digest),
            Self::Read { node, digest, offset, length } => {
                array!(out: "read", node, digest, offset, length);
            }
            Self::Write { node, offset, digest } => array!(out: "write", node, offset, digest),
            Self::Stat(stat) => array!(out: "stat", stat),
            Self::NewName { folder, name } => array!(out: folder, name),
            Self::Path { operation, base, path, result } => {
                array!(out: operation, base, path, result);
            }
            Self::Socket { target } => array!(out: "socket", target),
            Self::Request { number, method, url, headers, granted } => {
                array!(out: "request", number, method, url, headers, granted);
            }
            Self::Send { number, body } => array!(out: "send", number, body),
            Self::Answer(answer) => answer.encode(out),
            Self::Response { number, offset, length } => {
                array!(out: "response", number, offset, length);
            }
            Self::Tools => "tools".encode(out),
            Self::Call { request } => array!(out: "call", request),
            Self::Called(called) => called.encode(out),
            Self::Start { request, program } => array!(out: "start", request, program),
            Self::End { process, outcome, exit_code } => {
                array!(out: "end", process, outcome, exit_code)
            }
            Self::PipeRead { pipe, length } => array!(out: "pipe-read", pipe, length),
            Self::PipeWrite { pipe, digest } => array!(out: "pipe-write", pipe, digest),
        }
    }
}

impl Encode for PathOperation<'_> {
    fn encode(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Open(options) => array!(out: "open", options),
            Self::Find { follow } => array!(out: "find", follow),
            Self::ReadLink => "read-link".encode(out),
            Self::List => "list".encode(out),
            Self::SetSize(size) => array!(out: "set-size", size),
            Self::SetTimes(times) => array!(out: "set-times", times),
            Self::CreateDir => "create-dir".encode(out),
            Self::Symlink(target) => array!(out: "symlink", target),
            Self::Link => "link".encode(out),
            Self::Rename => "rename".encode(out),
            Self::RemoveFile => "remove-file".encode(out),
            Self::RemoveDir => "remove-dir".encode(out),
            Self::IsExecutable => "is-executable".encode(out),
            Self::SetExecutable(flag) => array!(out: "set-executable", flag),
        }
    }
}
