//! A run's record: what was asked, what the world answered, and what came of it.
//!
//! Fields are declared in the order of their names, and variants are encoded by name.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::encoding::{encode, is_default};
use crate::{
    Access, Action, BlobId, BlobRef, Cause, Decision, Denial, Exchange, Kind, Outcome, RunId,
    TranscriptId,
};

/// All that is needed to compute a run again, and its result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// Every answer that the world gave.
    pub observed: Observed,
    /// What was asked.
    pub request: Request,
    /// What came of it.
    pub result: RunResult,
}

impl Record {
    /// The run's id.
    pub fn id(&self) -> RunId {
        RunId::of(&encode(self))
    }

    /// The oldest format that has all its fields and codes.
    pub fn format(&self) -> u32 {
        use Cause::{Deadlock, Exception, MissingImport, Processes};
        let Self { observed, request, result } = self;
        let fits_the_first = request.folders.is_empty()
            && observed.executable.is_empty()
            && observed.paid.is_empty()
            && observed.programs.is_empty()
            && observed.unloadable.is_empty()
            && result.executable.is_empty()
            && !matches!(result.cause, Some(Deadlock | Exception | MissingImport | Processes));
        if fits_the_first { 1 } else { 2 }
    }

    /// The size of its encoding, in bytes.
    #[doc(hidden)]
    pub fn encoded_size(&self) -> u64 {
        encode(self).len() as u64
    }

    /// The runs of the tools that it called, perhaps more than once.
    pub fn children(&self) -> impl Iterator<Item = RunId> {
        self.observed.calls.iter().filter_map(|called| match called {
            Called::Run(run) => Some(*run),
            Called::Refused(_) => None,
        })
    }

    /// Every blob that the record names, perhaps more than once.
    pub fn blobs(&self) -> impl Iterator<Item = BlobRef> {
        let Self { observed, request, result } = self;
        let single = [
            Some(request.guest),
            request.input,
            observed.stdin,
            observed.tools,
            result.message,
            result.output,
            result.stderr,
            result.stdout,
        ];
        (single.into_iter().flatten())
            .chain(observed.files.values().filter_map(|file| file.found().copied()))
            .chain(observed.programs.iter().copied())
            .chain(self.owners_of_files_read())
            .chain(observed.exchanges.iter().flat_map(Exchange::blobs))
            .chain(result.changes.values().filter_map(Change::content))
    }

    /// The blobs that come with its guests and not from its caller: their code, and their own files.
    #[doc(hidden)]
    pub fn blobs_of_guests(&self) -> impl Iterator<Item = BlobRef> {
        let files = self.request.folders.keys().flat_map(|folder| self.files_read_in(folder));
        std::iter::once(self.request.guest)
            .chain(self.observed.programs.iter().copied())
            .chain(self.owners_of_files_read())
            .chain(files)
    }

    /// The guests whose own files were read. Each lists its files, so a replay can check them.
    fn owners_of_files_read(&self) -> impl Iterator<Item = BlobRef> {
        let was_read = |folder: &String| self.files_read_in(folder).next().is_some();
        self.request
            .folders
            .iter()
            .filter_map(move |(folder, owner)| was_read(folder).then_some(*owner))
    }

    fn files_read_in(&self, folder: &str) -> impl Iterator<Item = BlobRef> + use<'_> {
        // `0` is the character after `/`.
        let inside = self.observed.files.range(format!("{folder}/")..format!("{folder}0"));
        inside.filter_map(|(_, file)| file.found().copied())
    }
}

/// What was asked: everything that the guest can depend on, apart from the world's answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Request {
    /// A command's arguments, after the fixed `argv[0]`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub args: Vec<String>,
    /// Where the clock starts, in nanoseconds since 1970.
    pub clock: u64,
    /// Environment variables.
    #[serde(default, skip_serializing_if = "is_default")]
    pub env: BTreeMap<String, String>,
    /// The read-only folders that come with the programs that it may start, by guest path, each with
    /// the guest that lists its files.
    #[serde(default, skip_serializing_if = "is_default")]
    pub folders: BTreeMap<String, BlobRef>,
    /// The WebAssembly binary.
    pub guest: BlobRef,
    /// The origins that it may send HTTP requests to, each with its methods.
    #[serde(default, skip_serializing_if = "is_default")]
    pub http: BTreeMap<String, Vec<String>>,
    /// The tool's input, as canonical JSON.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input: Option<BlobRef>,
    /// The limits that the guest can observe.
    pub limits: Limits,
    /// What is mounted, by guest path.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mounts: BTreeMap<String, Grant>,
    /// The version of the virtual host's rules.
    pub profile: u32,
    /// The key of the random stream.
    pub seed: u64,
    /// The tool to call. A command has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool: Option<String>,
    /// The tools that it may call, by the names that it calls them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub toolbox: BTreeMap<String, Callee>,
}

impl Request {
    /// A request that grants nothing, under the default limits.
    #[doc(hidden)]
    pub fn new(guest: BlobRef, profile: u32, clock: u64) -> Self {
        Self {
            args: Vec::new(),
            clock,
            env: BTreeMap::new(),
            folders: BTreeMap::new(),
            guest,
            http: BTreeMap::new(),
            input: None,
            limits: Limits::default(),
            mounts: BTreeMap::new(),
            profile,
            seed: 0,
            tool: None,
            toolbox: BTreeMap::new(),
        }
    }
}

/// A tool that a guest may call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Callee {
    /// The digest of its guest, which a bundle holds only if it was called.
    pub guest: BlobId,
    /// Its name in that guest. A command has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool: Option<String>,
}

/// The limits that are part of a run's identity, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// All memories and tables together.
    pub memory: u64,
    /// Stdout, stderr and the tool's result together.
    pub output: u64,
    /// Files and stdin captured into the record.
    pub read: u64,
    /// Files written to scratch and overlay trees.
    pub scratch: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: 1 << 30, output: 64 << 20, read: 4 << 30, scratch: 1 << 30 }
    }
}

/// The guest's side of a mount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// What the guest may do there.
    pub access: Access,
    /// A file or a folder.
    pub kind: Kind,
}

/// What the world answered, by guest path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Observed {
    /// Each call to another tool, in order.
    #[serde(skip_serializing_if = "is_default")]
    pub calls: Vec<Called>,
    /// Each HTTP request that was sent, in order.
    #[serde(skip_serializing_if = "is_default")]
    pub exchanges: Vec<Exchange>,
    /// Whether each host file that the guest asked about is executable.
    #[serde(skip_serializing_if = "is_default")]
    pub executable: BTreeMap<String, bool>,
    /// Each file that was read.
    #[serde(skip_serializing_if = "is_default")]
    pub files: BTreeMap<String, Answer<BlobRef>>,
    /// Each folder that was listed.
    #[serde(skip_serializing_if = "is_default")]
    pub listings: BTreeMap<String, Answer<BTreeMap<String, Kind>>>,
    /// Each path that was looked up.
    #[serde(skip_serializing_if = "is_default")]
    pub lookups: BTreeMap<String, Lookup>,
    /// What the guest paid for each of its child runs, in order. Profile 1 has none.
    #[serde(skip_serializing_if = "is_default")]
    pub paid: Vec<Paid>,
    /// Each granted program that was started as a process, once.
    #[serde(skip_serializing_if = "is_default")]
    pub programs: Vec<BlobRef>,
    /// The bytes of stdin that the guest consumed.
    #[serde(skip_serializing_if = "is_default")]
    pub stdin: Option<BlobRef>,
    /// Whether the guest reached the end of stdin.
    #[serde(skip_serializing_if = "is_default")]
    pub stdin_ended: bool,
    /// The JSON list of the tools that the guest may call, if it asked.
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Option<BlobRef>,
    /// The digest of each file that the guest tried to start, and that is no program that can run.
    #[serde(skip_serializing_if = "is_default")]
    pub unloadable: Vec<BlobId>,
}

/// The fuel that a child run used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Paid {
    /// In its call, as its receipt has it.
    pub fuel: u64,
    /// In its instantiation.
    pub setup: u64,
}

/// The answer to a call of another tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Called {
    /// The child run.
    Run(RunId),
    /// There was no run, and the guest was told this.
    Refused(String),
}

/// The answer to a read or a listing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer<T> {
    /// Its contents.
    Found(T),
    /// It was gone, or the host's user may not read it.
    Unreadable,
    /// It would have passed a quota.
    TooLarge,
}

impl<T> Answer<T> {
    /// The contents, if there were any.
    pub fn found(&self) -> Option<&T> {
        match self {
            Self::Found(contents) => Some(contents),
            Self::Unreadable | Self::TooLarge => None,
        }
    }
}

/// The answer to a lookup.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lookup {
    /// Nothing is there.
    Absent,
    /// A regular file of this size.
    File(u64),
    /// A folder.
    Dir,
    /// A symbolic link to this relative path.
    Symlink(String),
    /// A symbolic link that leads out of its mount. Its target is a host path, and is not recorded.
    Escape,
    /// A device, pipe or socket.
    Other,
    /// The host's user may not look.
    Unreadable,
}

/// What came of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RunResult {
    /// Which trap, quota or error ended it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cause: Option<Cause>,
    /// How the writable trees differ at the end, by guest path.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changes: BTreeMap<String, Change>,
    /// Opens, listings and denials, in the order in which each first happened.
    #[serde(default, skip_serializing_if = "is_default")]
    pub events: Vec<Event>,
    /// The files among the changes that were made executable, or were made not to be.
    #[serde(default, skip_serializing_if = "is_default")]
    pub executable: BTreeMap<String, bool>,
    /// The status that the guest exited with, if it exited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exit_code: Option<u32>,
    /// The text of the error that the tool returned, an output that was refused, or the name of a
    /// missing import.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<BlobRef>,
    /// How many host operations finished.
    pub operations: u64,
    /// How it ended.
    pub outcome: Outcome,
    /// The tool's result, as canonical JSON.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<BlobRef>,
    /// What it wrote to stderr, if anything.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stderr: Option<BlobRef>,
    /// What it wrote to stdout, if anything.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stdout: Option<BlobRef>,
    /// The hash of every host operation and its result.
    pub transcript: TranscriptId,
    /// The verdict, if the tool is a verifier and gave one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: Option<Decision>,
}

impl RunResult {
    /// A result with no output and no changes.
    #[doc(hidden)]
    pub fn new(outcome: Outcome, operations: u64, transcript: TranscriptId) -> Self {
        Self {
            cause: None,
            changes: BTreeMap::new(),
            events: Vec::new(),
            executable: BTreeMap::new(),
            exit_code: None,
            message: None,
            operations,
            outcome,
            output: None,
            stderr: None,
            stdout: None,
            transcript,
            verdict: None,
        }
    }
}

/// What a path in a writable tree became.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// A file.
    File {
        /// Its bytes.
        content: BlobRef,
        /// The overlaid file that it was moved or linked from, whose permissions it keeps.
        #[serde(default, skip_serializing_if = "is_default")]
        from: Option<String>,
    },
    /// A folder.
    Dir,
    /// A symbolic link to this path.
    Symlink(String),
    /// Nothing.
    Removed,
}

impl Change {
    /// The new bytes, if it is a file.
    pub fn content(&self) -> Option<BlobRef> {
        match self {
            Self::File { content, .. } => Some(*content),
            _ => None,
        }
    }
}

/// Something that the guest did, kept so that a run can be audited and a difference named.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Event {
    /// What it tried.
    pub action: Action,
    /// How often it tried the same, with the same result.
    pub count: u64,
    /// The rule that refused it, if one did.
    #[serde(default, skip_serializing_if = "is_default")]
    pub denial: Option<Denial>,
    /// Whether the guest got an error.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failed: bool,
    /// The guest path, or whatever else it aimed at.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: String,
}

impl Event {
    /// One that has not been counted yet.
    #[doc(hidden)]
    pub fn new(action: Action, denial: Option<Denial>, failed: bool, target: String) -> Self {
        Self { action, count: 0, denial, failed, target }
    }
}
