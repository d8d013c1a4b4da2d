//! Profiles, and the numbers that all of them share. A guest can observe these, so once they are
//! released they never change: a new rule or number is a new profile.

/// A version of the rules that a guest runs under. A record names its own, and is replayed under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Profile {
    pub number: u32,
    /// Whether fuel and stack are counted by rules of ours, and not by the engine. Such a guest may
    /// use exceptions.
    pub has_own_meter: bool,
    /// Whether there are processes, executable bits, `/dev/null`, absolute links and a working folder,
    /// and whether an import that no host provides links.
    pub has_system: bool,
}

impl Profile {
    pub const FIRST: Self = Self { number: 1, has_own_meter: false, has_system: false };
    pub const SECOND: Self = Self { number: 2, has_own_meter: true, has_system: true };
    /// The profile of new runs.
    pub const NEWEST: Self = Self::SECOND;

    /// The profile that a record names, if this release knows it.
    pub fn numbered(number: u32) -> Option<Self> {
        [Self::FIRST, Self::SECOND].into_iter().find(|profile| profile.number == number)
    }
}

/// Where the clock starts unless the caller says otherwise: 2024-01-01T00:00:00Z, in nanoseconds.
pub const CLOCK_START: u64 = 1_704_067_200_000_000_000;
/// How far the clock moves on each read, in nanoseconds, so that a busy wait ends.
pub const CLOCK_STEP: u64 = 1_000;
/// Every time of a file that came from the host: 2000-01-01T00:00:00Z, in nanoseconds.
pub const FILE_TIME: u64 = 946_684_800_000_000_000;
/// A command's name for itself.
pub const ARGV0: &str = "guest";

/// The most that one stream read returns, and one stream write takes.
pub const CHUNK: usize = 1 << 20;
/// The longest path, in bytes.
pub const MAX_PATH: usize = 4095;
/// The longest name in a folder, in bytes.
pub const MAX_NAME: usize = 255;
/// How many symbolic links one path may pass through.
pub const MAX_LINKS: u32 = 40;
/// The most elements in one table.
pub const MAX_TABLE: usize = 1 << 20;
/// What a table's element counts for under the memory limit, in bytes.
pub const TABLE_ELEMENT: u64 = 8;

/// Quota: host operations.
pub const MAX_OPERATIONS: u64 = 100_000_000;
/// Quota: handles open at once.
pub const MAX_HANDLES: usize = 4096;
/// An open listing counts as one more handle for each this many entries.
pub const ENTRIES_PER_HANDLE: usize = 256;
/// Quota: files, folders and links made.
pub const MAX_NODES: u64 = 250_000;
/// Quota: random bytes.
pub const MAX_RANDOM: u64 = 1 << 30;
/// Quota: random bytes in one call.
pub const MAX_DRAW: u64 = 64 << 20;
/// Quota: HTTP requests.
pub const MAX_EXCHANGES: usize = 10_000;
/// Quota: the bytes of all request bodies together. One response's body may be as large.
pub const MAX_HTTP_BODY: u64 = 64 << 20;
/// The most bytes in one set of HTTP headers, or in a URL.
pub const MAX_HEADERS: usize = 64 << 10;
/// How deeply tools may call tools.
pub const MAX_DEPTH: u32 = 8;
/// Quota: the weight of a record's observations and events, and apart from those, of its changes.
pub const MAX_RECORD: u64 = 48 << 20;
/// The weight of an observation, an event or a change, besides its path.
pub const ITEM_WEIGHT: u64 = 80;
/// The weight of a listing's entry, besides its name.
pub const ENTRY_WEIGHT: u64 = 48;

/// Quota: what one call between guest and host may carry beyond the output quota, in bytes.
pub const TRANSFER: u64 = 64 << 20;
/// The largest input of a tool, in bytes.
pub const MAX_INPUT: u64 = 64 << 20;
/// What a guest is told when the depth limit, the budget of calls or the room for children is reached.
pub const NO_MORE_CALLS: &str = "no more calls are allowed";

/// Quota: processes at once, the first included.
pub const MAX_PROCESSES: usize = 64;
/// Quota: processes in all.
pub const MAX_STARTED: usize = 65_536;
/// Quota: pipes that are open at once.
pub const MAX_PIPES: usize = 256;
/// How many bytes a pipe holds before a write waits.
pub const PIPE_CAPACITY: usize = 64 << 10;
/// The stack of a started process, unless its starter names another or memory is short.
pub const PROCESS_STACK: u64 = 8 << 20;
/// The largest file that can be started as a program, in bytes.
pub const MAX_PROGRAM: u64 = 32 << 20;
/// The most bytes in a request to start a process, and so in its arguments and variables.
pub const MAX_START: usize = 1 << 20;
/// How much later each call of a series starts than the one before it, in nanoseconds.
pub const CALL_SPACING: u64 = 1_000_000_000;

/// The fuel for instantiation, and again for `describe`. Neither is taken from the call's.
pub const SETUP_FUEL: u64 = 2_000_000_000;

/// What host operations cost in fuel. No price depends on a cache.
pub mod price {
    /// Any call.
    pub const CALL: u64 = 500;
    /// Each byte read, written, copied or drawn at random.
    pub const BYTE: u64 = 1;
    /// Each part of a path, entry of a listing, or item of a list.
    pub const ITEM: u64 = 100;
    /// Each first lookup, listing or read of something on the host.
    pub const QUESTION: u64 = 5_000;
    /// Each HTTP exchange, and each call to another tool besides the fuel that it uses.
    pub const EXCHANGE: u64 = 100_000;
    /// Each wait that gives other processes their turn, besides an item for each thing waited for.
    pub const TURN: u64 = 5_000;
    /// Each process that is started, besides an eighth of its program's size.
    pub const START: u64 = 1_000_000;
    /// Each file that is started as a program for the first time in a run, to compile it.
    pub const COMPILE: u64 = 200_000_000;
    /// Each byte of such a file.
    pub const COMPILE_BYTE: u64 = 5_000;
}
