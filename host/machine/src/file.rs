//! The values that file operations take and give.

use fumehood_format::{Denial, Kind};

use crate::halt::Halt;

/// The errors that a guest can get. The host's own never reach it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errno {
    Access,
    BadDescriptor,
    Busy,
    CrossDevice,
    Exist,
    IllegalByteSequence,
    Invalid,
    InvalidSeek,
    IsDirectory,
    Loop,
    NameTooLong,
    NoEntry,
    NoMemory,
    NotAProgram,
    NotDirectory,
    NotEmpty,
    NotPermitted,
    NotSocket,
    Pipe,
    ReadOnly,
    Unsupported,
}

impl Errno {
    /// Its name in the transcript.
    pub(crate) fn code(self) -> &'static str {
        match self {
            Self::Access => "access",
            Self::BadDescriptor => "bad-descriptor",
            Self::Busy => "busy",
            Self::CrossDevice => "cross-device",
            Self::Exist => "exist",
            Self::IllegalByteSequence => "illegal-byte-sequence",
            Self::Invalid => "invalid",
            Self::InvalidSeek => "invalid-seek",
            Self::IsDirectory => "is-directory",
            Self::Loop => "loop",
            Self::NameTooLong => "name-too-long",
            Self::NoEntry => "no-entry",
            Self::NoMemory => "insufficient-memory",
            Self::NotAProgram => "not-a-program",
            Self::Pipe => "pipe",
            Self::NotDirectory => "not-directory",
            Self::NotEmpty => "not-empty",
            Self::NotPermitted => "not-permitted",
            Self::NotSocket => "not-socket",
            Self::ReadOnly => "read-only",
            Self::Unsupported => "unsupported",
        }
    }

    /// Its name as a guest can ask for it: the words of its code, each with a capital.
    pub fn debug_string(self) -> String {
        let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
        self.code().split('-').map(capitalised).collect()
    }
}

/// How a file operation fails.
#[derive(Debug)]
pub enum Fault {
    Errno(Errno),
    /// An error for the guest, and an event for the record.
    Denied(Denial),
    Halt(Halt),
}

impl From<Errno> for Fault {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

impl From<Halt> for Fault {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl Fault {
    /// What the guest is told, unless it is stopped.
    pub fn errno(self) -> Result<Errno, Halt> {
        Ok(match self {
            Self::Errno(errno) => errno,
            Self::Denied(Denial::NotMounted) => Errno::NoEntry,
            Self::Denied(Denial::ReadOnly) => Errno::ReadOnly,
            Self::Denied(Denial::Escape) => Errno::NotPermitted,
            Self::Denied(_) => Errno::Access,
            Self::Halt(halt) => return Err(halt),
        })
    }
}

pub type Result<T, E = Fault> = std::result::Result<T, E>;

/// An open file or folder.
pub struct Opened {
    pub node: NodeId,
    pub read: bool,
    pub write: bool,
    /// What preview1 keeps in a descriptor, and WASI 0.2 in streams.
    pub cursor: Cursor,
}

#[derive(Default)]
pub struct Cursor {
    pub position: u64,
    pub flags: u16,
    pub preopen: Option<String>,
    pub listing: Option<Vec<Entry>>,
}

/// A name in a folder.
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    pub inode: u64,
}

/// Times are in nanoseconds since 1970.
#[derive(Clone, Copy)]
pub struct Stat {
    pub kind: Kind,
    pub inode: u64,
    pub links: u64,
    pub size: u64,
    pub accessed: u64,
    pub modified: u64,
    pub changed: u64,
}

/// Nodes are numbered as they come into being, and no number is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    pub const ROOT: Self = Self(0);

    pub fn inode(self) -> u64 {
        u64::from(self.0) + 1
    }
}

#[derive(Clone, Copy, Default)]
pub struct OpenOptions {
    pub follow: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
    pub directory: bool,
    pub read: bool,
    pub write: bool,
}

impl OpenOptions {
    pub(crate) fn writes(self) -> bool {
        self.write || self.create || self.truncate
    }
}

impl Opened {
    /// A folder that the guest starts with.
    pub fn preopen(node: NodeId, name: String) -> Self {
        Self {
            node,
            read: true,
            write: false,
            cursor: Cursor { preopen: Some(name), ..Cursor::default() },
        }
    }
}

#[derive(Clone, Copy)]
pub enum NewTime {
    Keep,
    Now,
    At(u64),
}
