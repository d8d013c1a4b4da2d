//! Why a guest must not go on.

use fumehood_format::Cause;

#[derive(Debug)]
pub enum Halt {
    Exit(u32),
    Quota(Cause),
    /// It broke the rules for calling the host.
    Abi,
    /// It called this import, which no host provides.
    MissingImport(String),
    /// Every process waits for another.
    Deadlock,
    /// The call must wait. It has done nothing, and is made again at the process's next turn.
    Blocked,
    OutOfFuel,
    Timeout,
    Cancelled,
    /// A replay has reached the operation at which its run was stopped.
    Reached,
    /// A replay asked something that its record does not answer.
    Unanswered(String),
    /// A replay passed the local limit that this option sets. Never an outcome.
    Ceiling(&'static str),
    /// The host failed. Never an outcome.
    Host(Box<dyn std::error::Error + Send + Sync>),
}

impl Halt {
    /// Whether the operation that ended so counts as done: replaying it ends the same way.
    pub(crate) fn completes(&self) -> bool {
        matches!(self, Self::Exit(_) | Self::Quota(_) | Self::Abi | Self::MissingImport(_))
    }
}

impl From<fumehood_format::Error> for Halt {
    fn from(error: fumehood_format::Error) -> Self {
        Self::Host(error.into())
    }
}
