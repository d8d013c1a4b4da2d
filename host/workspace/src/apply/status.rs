//! How a change stands, and why it may not be written.

use std::io;

/// How the change to one path stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It can be written.
    Ready,
    /// It has just been written.
    Written,
    /// The host already had it.
    Already,
    /// It is not written, and that keeps nothing else from being written.
    Skipped(Skip),
    /// It is not written, and the host's copy stays as it is.
    Conflict(Conflict),
}

/// Why a change is passed over. The text may hold a guest's file name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Skip {
    /// The user excluded it from this apply.
    #[error("--exclude names it")]
    Excluded,
    /// A folder that should go holds something that was never the guest's to remove.
    #[error("the folder stays, since it also holds {0:?}")]
    Holds(String),
    /// A `.gitignore` that should go may be all that hides something which stays.
    #[error("the rules stay, since {0:?} stays and is ignored")]
    Hides(String),
}

impl Skip {
    /// Its name in reports.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Excluded => "excluded",
            Self::Holds(_) => "not-empty",
            Self::Hides(_) => "uncovers",
        }
    }
}

impl Status {
    /// Its name in reports.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Written => "written",
            Self::Already => "already",
            Self::Skipped(_) => "skipped",
            Self::Conflict(_) => "conflict",
        }
    }

    /// Whether the change is refused or excluded, and so is in no diff or patch.
    pub fn is_left_out(&self) -> bool {
        *self == Self::Skipped(Skip::Excluded) || self.conflict().is_some_and(Conflict::is_refusal)
    }

    /// Whether nothing is left to do for it.
    pub(super) fn is_done(&self) -> bool {
        matches!(
            self,
            Self::Written | Self::Already | Self::Skipped(Skip::Holds(_) | Skip::Hides(_))
        )
    }

    /// Why it is not written, if it is a conflict.
    pub fn conflict(&self) -> Option<&Conflict> {
        match self {
            Self::Conflict(conflict) => Some(conflict),
            _ => None,
        }
    }
}

/// Why a change is not written. The text may hold a guest's file name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Conflict {
    /// The host's copy is not the one that the change was made to.
    #[error("the host's copy has changed since")]
    Changed,
    /// The host's copy was edited where the change is.
    #[error("the host's copy has changed since, in the same place: at its line {line}")]
    Overlap {
        /// The first line of the host's copy that both edits touch.
        line: usize,
    },
    /// The host no longer has it.
    #[error("it has been removed from the host since")]
    Gone,
    /// The host has something else under this name.
    #[error("the host has {0} there")]
    Occupied(&'static str),
    /// What should hold it is not a folder.
    #[error("its folder is missing, or is a link or a file")]
    NoFolder,
    /// A folder that should go holds something that stays.
    #[error("the folder holds {0:?}, which stays")]
    NotEmpty(String),
    /// A file was moved to a name that is not written, so it keeps its old one.
    #[error("it was moved to {0:?}, which cannot be written")]
    Stranded(String),
    /// A move would put other rules over something that git ignores.
    #[error("a move would change the rules over {0:?}, which is ignored")]
    Uncovers(String),
    /// The path is excluded or a credential, or is in the store or the cache.
    #[error("the path is hidden from the guest, as excluded, a credential or fumehood's own")]
    Hidden,
    /// A link would lead out of the target, or cannot be shown not to.
    #[error("the link {0}")]
    Link(&'static str),
    /// The path is not a plain one below the target, or the record does not say what it was.
    #[error("the path is not a plain one inside the target, or is too long or too deep")]
    Invalid,
    /// The operating system or the store refused.
    #[error("{0}")]
    Failed(String),
}

impl Conflict {
    /// Its name in reports.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Changed | Self::Overlap { .. } => "changed",
            Self::Gone => "gone",
            Self::Occupied(_) => "occupied",
            Self::NoFolder => "no-folder",
            Self::NotEmpty(_) => "not-empty",
            Self::Stranded(_) => "stranded",
            Self::Uncovers(_) => "uncovers",
            Self::Hidden => "hidden",
            Self::Link(_) => "link",
            Self::Invalid => "invalid",
            Self::Failed(_) => "failed",
        }
    }

    /// Whether the change itself is at fault, whatever the host holds.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Hidden | Self::Link(_) | Self::Invalid)
    }
}

impl From<io::Error> for Conflict {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<fumehood_record::Error> for Conflict {
    fn from(error: fumehood_record::Error) -> Self {
        Self::Failed(error.to_string())
    }
}
