//! The plain data that `fs`, `http` and `process` exchange with `sys`.

use std::time::Duration;

/// What a path names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A regular file.
    File,
    /// A folder.
    Dir,
    /// A symbolic link. Only listings and `symlink_metadata` show these; all else follows them.
    Symlink,
    /// A device, pipe or socket, which cannot be opened.
    Other,
}

/// A path's kind, size and time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// What it is.
    pub kind: Kind,
    /// Its size in bytes, if it is a file.
    pub size: u64,
    /// When it was last changed, since 1970-01-01T00:00:00Z. Mounted files start at the year 2000.
    pub modified: Duration,
}

/// One name in a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The name, without the folder.
    pub name: String,
    /// What it is.
    pub kind: Kind,
}

/// A request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// Its method, in upper case.
    pub method: String,
    /// Its URL.
    pub url: String,
    /// Its headers.
    pub headers: Vec<(String, String)>,
    /// Its body.
    pub body: Vec<u8>,
}

/// A response. A redirect is not followed: it is a response like any other.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// Its status.
    pub status: u16,
    /// Its headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// Its body, decompressed.
    pub body: Vec<u8>,
}

/// How a process ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// As a run's: `ok`, `error`, `trap`, `out-of-fuel` and so on. It is `cancelled` after a kill.
    pub outcome: String,
    /// What kind of trap or quota it was.
    pub cause: Option<String>,
    /// Its own status if it exited. Else 124 at a limit, 134 after a trap and 137 after a kill.
    pub exit_code: u32,
    /// The fuel that it used, with the processes that it started.
    pub fuel: u64,
    /// The most memory that they held at once, in bytes.
    pub peak_memory: u64,
}

impl Ending {
    /// Whether it exited with status 0.
    pub fn success(&self) -> bool {
        self.outcome == "ok"
    }
}
