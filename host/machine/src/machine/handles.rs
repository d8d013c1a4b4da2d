//! What the guest holds open. No handle holds anything of the operating system's.

use std::collections::BTreeSet;

use fumehood_format::Cause;

use super::Machine;
use super::ids::{PipeId, ProcessId};
use crate::file::{Entry, Errno, NodeId, Opened};
use crate::halt::Halt;
use crate::profile::{ENTRIES_PER_HANDLE, MAX_HANDLES};
use crate::transcript::Channel;

pub enum Handle {
    Descriptor(Opened),
    Listing(std::vec::IntoIter<Entry>),
    Input(Stream),
    Output(Sink),
    Pollable(Trigger),
    /// A process that this one started.
    Process(ProcessId),
    Error(Errno),
    Http(HttpHandle),
    /// Something that only has to exist, such as the network that no socket is made on.
    Token,
}

#[derive(Clone, Copy)]
pub enum Stream {
    /// The run's own stdin.
    Stdin,
    Empty,
    Pipe(PipeId),
    /// The body of the response to this HTTP request.
    Response {
        request: usize,
        offset: u64,
    },
    File {
        node: NodeId,
        offset: u64,
    },
}

#[derive(Clone, Copy)]
pub enum Sink {
    /// The run's own stdout or stderr.
    Stdio(Channel),
    Null,
    /// A process that writes to its stdout or stderr ends if nobody reads that.
    Pipe {
        pipe: PipeId,
        is_stdio: bool,
    },
    /// The body of this HTTP request.
    Request(usize),
    /// With no offset, it appends.
    File {
        node: NodeId,
        offset: Option<u64>,
    },
}

/// A process's stdin, stdout and stderr.
#[derive(Clone, Copy)]
pub struct Stdio {
    pub stdin: Stream,
    pub stdout: Sink,
    pub stderr: Sink,
}

impl Stdio {
    pub(crate) const NONE: Self =
        Self { stdin: Stream::Empty, stdout: Sink::Null, stderr: Sink::Null };

    pub(crate) fn handles(self) -> [Handle; 3] {
        [Handle::Input(self.stdin), Handle::Output(self.stdout), Handle::Output(self.stderr)]
    }
}

/// Something that can be waited for.
#[derive(Clone, Copy)]
pub enum Trigger {
    /// What is always ready, as a file is.
    Now,
    /// A monotonic time.
    Time(u64),
    /// A pipe that has bytes, or no more writers.
    Readable(PipeId),
    /// A pipe that has room, or no more readers.
    Writable(PipeId),
    Ended(ProcessId),
}

/// What the guest holds of an exchange. A `request` is its number in the machine.
pub enum HttpHandle {
    Fields {
        entries: Headers,
        mutable: bool,
    },
    Request(Box<RequestHead>),
    /// The guest's timeouts. They are kept for it to read, and the run's deadline governs.
    Options([Option<u64>; 3]),
    OutgoingBody {
        request: usize,
        taken: bool,
    },
    /// A response that is awaited, or a pollable for it.
    Future {
        request: usize,
        taken: bool,
    },
    Response {
        request: usize,
        status: u16,
        headers: Headers,
        taken: bool,
    },
    IncomingBody {
        request: usize,
        taken: bool,
    },
    Trailers {
        taken: bool,
    },
}

/// HTTP headers, whose names are in lower case.
type Headers = Vec<(String, Vec<u8>)>;

/// A method or a scheme. The guest gets back the form that it gave.
#[derive(Clone)]
pub enum Word {
    Standard(&'static str),
    Other(String),
}

impl Word {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Standard(word) => word,
            Self::Other(word) => word,
        }
    }
}

/// An HTTP request that the guest is still building.
#[derive(Clone)]
pub struct RequestHead {
    pub request: usize,
    /// Whether its body has been taken.
    pub taken: bool,
    pub method: Word,
    pub scheme: Option<Word>,
    pub authority: Option<String>,
    pub path: Option<String>,
    pub headers: Headers,
}

impl Handle {
    fn node(&self) -> Option<NodeId> {
        match self {
            Self::Descriptor(Opened { node, .. })
            | Self::Input(Stream::File { node, .. })
            | Self::Output(Sink::File { node, .. }) => Some(*node),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Handles {
    /// Each handle, and how much of the quota it takes.
    slots: Vec<Option<(Handle, usize)>>,
    free: BTreeSet<u32>,
    weight: usize,
}

impl Handles {
    pub fn get(&mut self, index: u32) -> Option<&mut Handle> {
        let (handle, _) = self.slots.get_mut(index as usize)?.as_mut()?;
        Some(handle)
    }

    /// Says that a handle now holds a listing of this many entries.
    pub fn weigh(&mut self, index: u32, entries: usize) -> Result<(), Halt> {
        if let Some(Some((_, weight))) = self.slots.get_mut(index as usize) {
            self.weight -= std::mem::replace(weight, 1 + entries / ENTRIES_PER_HANDLE);
            self.weight += *weight;
        }
        if self.weight > MAX_HANDLES {
            return Err(Halt::Quota(Cause::Handles));
        }
        Ok(())
    }

    /// Takes every handle out.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = Handle> + use<> {
        std::mem::take(self).slots.into_iter().flatten().map(|(handle, _)| handle)
    }

    /// Exchanges two handles that are both open.
    pub fn swap(&mut self, a: u32, b: u32) {
        self.slots.swap(a as usize, b as usize);
    }
}

impl Machine {
    /// Opens a handle under the lowest free number.
    pub fn open_handle(&mut self, handle: Handle) -> Result<u32, Halt> {
        self.retain(&handle);
        let entries = match &handle {
            Handle::Listing(entries) => entries.len(),
            _ => 0,
        };
        let handles = &mut self.process.handles;
        let index = handles.free.pop_first().unwrap_or_else(|| {
            handles.slots.push(None);
            handles.slots.len() as u32 - 1
        });
        handles.slots[index as usize] = Some((handle, 0));
        handles.weigh(index, entries).map(|()| index)
    }

    /// Closes a handle, and says whether it was open.
    pub fn close_handle(&mut self, index: u32) -> bool {
        let slot = self.process.handles.slots.get_mut(index as usize);
        let Some((handle, weight)) = slot.and_then(Option::take) else {
            return false;
        };
        self.process.handles.weight -= weight;
        self.process.handles.free.insert(index);
        self.release(&handle);
        true
    }

    /// Keeps the file or the pipe of a handle alive.
    pub(crate) fn retain(&mut self, handle: &Handle) {
        if let Some(node) = handle.node() {
            self.tree.retain(node);
        }
        self.count_pipe_end(handle, 1);
    }

    pub(crate) fn release(&mut self, handle: &Handle) {
        if let Some(node) = handle.node() {
            self.tree.release(node);
        }
        self.count_pipe_end(handle, -1);
    }
}
