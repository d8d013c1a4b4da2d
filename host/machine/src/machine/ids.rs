//! The numbers by which a run's processes and pipes are named.

/// Processes are numbered as they start, and no number is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProcessId(pub(super) usize);

impl ProcessId {
    /// The run's own guest. The run ends when it does.
    pub const FIRST: Self = Self(0);
}

/// Pipes are numbered as they are made, and no number is used again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PipeId(pub(super) usize);
