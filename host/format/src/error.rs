//! What can go wrong with a store or a bundle.

use std::io;
use std::path::Path;

use crate::units::Size;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong with a store or a bundle. [`Error::hint`] says what to do about it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused.
    #[error("cannot {action}: {error}")]
    Io {
        /// What was being done.
        action: String,
        /// Why it failed.
        error: io::Error,
    },
    /// The store's index failed, and so did rebuilding it.
    #[error("the store's index failed: {0}")]
    Index(String),
    /// Something in the store is missing, or does not match its digest.
    #[error("the store is damaged: {0}")]
    Damaged(String),
    /// The file is not a whole, well-formed bundle.
    #[error("{0}")]
    BadBundle(String),
    /// A thin bundle lacks a blob that is needed. The text says how to get it.
    #[error("the bundle is thin, and needs a runtime that is not installed here; {0}")]
    LeftOut(String),
    /// A bundle inflates past the limit.
    #[error("the bundle inflates to {}, past the limit of {}", Size(*.size), Size(*.limit))]
    TooLarge {
        /// The size that it declares.
        size: u64,
        /// The most that is accepted.
        limit: u64,
    },
    /// A bundle would hold private keys or tokens. The text says where, and never repeats one.
    #[error("the bundle would hold {0}; nothing was written")]
    Secrets(String),
    /// One of an export's other guards refuses it.
    #[error("{message}")]
    Refused {
        /// What is wrong.
        message: String,
        /// How to put it right.
        hint: &'static str,
    },
    /// A run in a bundle has more text than the limit leaves room for in memory.
    #[error("run {run:.12} has {} of input and output, which needs a limit of {}", Size(*.size), Size(*.needed))]
    TooMuchText {
        /// The run.
        run: crate::RunId,
        /// The size of its texts.
        size: u64,
        /// The least limit on a bundle that admits it.
        needed: u64,
    },
    /// A later release wrote this.
    #[error("the {what} is in format {found}, which is newer than this fumehood reads")]
    NewerFormat {
        /// A store or a bundle.
        what: &'static str,
        /// Its format.
        found: u32,
    },
    /// No run goes by this name.
    #[error("no run matches {0:?}")]
    UnknownRun(String),
    /// Several runs start with this prefix.
    #[error("more than one run starts with {0:?}")]
    AmbiguousRun(String),
}

impl Error {
    /// Whether a write failed for want of space.
    #[doc(hidden)]
    pub fn is_disk_full(&self) -> bool {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let Self::Io { error, .. } = self else { return false };
        matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
    }

    /// What the user can do next.
    pub fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::Io { .. } if self.is_disk_full() => {
                "free some space (`fumehood gc --max-size SIZE` shrinks the store) or choose \
                 another disk; nothing that was stored is lost"
            }
            Self::Io { .. } => return None,
            Self::Index(_) => "delete index.sqlite in the store; it is rebuilt from the records",
            Self::Damaged(_) => {
                "`fumehood verify` lists the runs affected; running or importing one again mends it, \
                 and `fumehood gc --drop-damaged` clears what is damaged"
            }
            Self::BadBundle(_) => "ask its sender for a fresh copy, made by `fumehood export`",
            Self::LeftOut(_) => {
                "it must be the very same build; to keep one of your own, set FUMEHOOD_PLUGINS to an \
                 empty folder for that install and for this command"
            }
            Self::TooLarge { .. } | Self::TooMuchText { .. } => {
                "if you trust its sender, raise the limit with --max-bundle"
            }
            Self::Secrets(_) => {
                "replay needs all that a run read, so run it again without the secret (--exclude \
                 hides a file); if it may leave, add --allow-secrets"
            }
            Self::Refused { hint, .. } => hint,
            Self::NewerFormat { .. } => "upgrade fumehood",
            Self::UnknownRun(_) => "`fumehood runs` lists the runs in this store",
            Self::AmbiguousRun(_) => "give more digits of the run id",
        })
    }
}

/// Says what an I/O error interrupted.
pub trait Doing<T> {
    /// Turns an error into "cannot VERB PATH".
    fn doing(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::Io { action: format!("{verb} {}", path.display()), error })
    }
}
