//! Why there is no run. Whatever a guest does is an outcome, and never one of these.

use fumehood_machine::Halt;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call or a replay could not be carried out. [`Error::hint`] says what to do about it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The call is wrong: its tool, its input, a mount or a limit.
    #[error("{message}")]
    Call {
        /// What is wrong.
        message: String,
        /// How to put it right.
        hint: String,
    },
    /// The guest cannot be found, compiled or linked.
    #[error("{message}")]
    Guest {
        /// What is wrong.
        message: String,
        /// How to put it right.
        hint: String,
    },
    /// A guest or a bundle is not the one that was pinned, or lacks a signature that holds.
    #[error("{message}")]
    Untrusted {
        /// What is wrong.
        message: String,
        /// How to put it right.
        hint: String,
    },
    /// A store or a bundle failed.
    #[error(transparent)]
    Record(#[from] fumehood_record::Error),
    /// The machine failed.
    #[error("{0}")]
    Host(String),
    /// A replay needs more than this machine allows a record to ask for.
    #[error("the replay needs more than the local {flag} limit allows")]
    Ceiling {
        /// The option that sets the limit.
        flag: &'static str,
    },
    /// A session's budget is used up. The message says when it is renewed.
    #[error("{0}")]
    Budget(String),
    /// The caller gave up before there was a run, or during a replay.
    #[error("interrupted")]
    Cancelled,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The caller's: what was asked for is wrong, or is not allowed.
    Call,
    /// The computer's, or the store's.
    Host,
    /// Nobody's: the caller gave up.
    Cancelled,
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        use fumehood_record::Error::{Damaged, Index, Io};
        match self {
            Self::Host(_) | Self::Record(Io { .. } | Index(_) | Damaged(_)) => ErrorKind::Host,
            Self::Cancelled => ErrorKind::Cancelled,
            _ => ErrorKind::Call,
        }
    }

    /// What the user can do next.
    pub fn hint(&self) -> Option<String> {
        match self {
            Self::Call { hint, .. } | Self::Guest { hint, .. } => Some(hint.clone()),
            Self::Untrusted { hint, .. } => Some(hint.clone()),
            Self::Record(error) => error.hint().map(String::from),
            Self::Ceiling { flag } => Some(format!(
                "`fumehood show` gives the run's own limits; if you accept them, raise {flag}"
            )),
            Self::Budget(_) => Some("wait, or raise it in the toolbox's [budget]".to_owned()),
            Self::Host(_) | Self::Cancelled => None,
        }
    }

    /// Whether the call is at fault, and not the machine, so that it would fail again.
    pub fn is_callers(&self) -> bool {
        self.kind() == ErrorKind::Call
    }

    /// An [`Error::Call`].
    pub fn call(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Call { message: message.into(), hint: hint.into() }
    }

    pub(crate) fn guest(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Guest { message: message.into(), hint: hint.into() }
    }

    pub(crate) fn untrusted(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Untrusted { message: message.into(), hint: hint.into() }
    }

    pub(crate) fn unreadable(what: &str, error: &std::io::Error) -> Self {
        Self::Host(format!("cannot read {what} for the guest: {error}"))
    }

    pub(crate) fn engine(error: wasmtime::Error) -> Self {
        Self::Host(format!("the engine failed: {error:#}"))
    }
}

#[doc(hidden)]
impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        match error {
            Error::Cancelled => Self::Cancelled,
            error => Self::Host(Box::new(error)),
        }
    }
}

/// The error that a [`Halt::Host`] carries.
pub(crate) fn of_halt(error: Box<dyn std::error::Error + Send + Sync>) -> Error {
    match error.downcast::<Error>().map_err(|other| other.downcast::<fumehood_record::Error>()) {
        Ok(own) => *own,
        Err(Ok(of_the_store)) => Error::Record(*of_the_store),
        Err(Err(other)) => Error::Host(other.to_string()),
    }
}
