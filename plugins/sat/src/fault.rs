//! Why reading or checking stopped, and where.

use std::{fmt, io};

/// The reader of the file knows the place, so a fault does not carry one.
pub(crate) enum Fault {
    /// The file is malformed, or what it claims is wrong.
    Invalid(String),
    /// One of the checker's limits was reached.
    Limit(String),
    /// The file cannot be read or unpacked. The error names it.
    Unreadable(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

pub(crate) type Checked<T = ()> = Result<T, Fault>;

/// Returns [`Fault::Invalid`] with a formatted message.
macro_rules! reject {
    ($($message:tt)*) => {
        return Err($crate::fault::Fault::Invalid(format!($($message)*)))
    };
}
pub(crate) use reject;

pub(crate) fn over_limit(most: usize, things: &str) -> Fault {
    Fault::Limit(format!("over the limit of {most} {things}"))
}

/// How far a reader has come.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Line(usize),
    /// A step of a binary proof, counted from 1, and the offset of its first byte.
    Step {
        number: u64,
        offset: u64,
    },
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Step { number, offset } => write!(f, "step {number} (byte {offset})"),
        }
    }
}

/// A clause as DIMACS writes it, cut short if it is long.
pub(crate) fn quoted(literals: &[i64]) -> String {
    const SHOWN: usize = 12;
    let shown: String = literals.iter().take(SHOWN).map(|literal| format!("{literal} ")).collect();
    format!("`{shown}{}0`", if literals.len() > SHOWN { "... " } else { "" })
}

pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
