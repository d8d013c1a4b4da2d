//! Making the runtime's errors, which are this crate's too.

use std::fmt::Display;

pub(crate) use fumehood_runtime::{Error, Result};

/// An error of the user's, and what to do about it.
pub(crate) fn refuse(message: impl Into<String>, hint: impl Into<String>) -> Error {
    Error::Call { message: message.into(), hint: hint.into() }
}

/// The error for bytes that are not the ones that were named or pinned.
pub(crate) fn untrusted(message: String, hint: &str) -> Error {
    Error::Untrusted { message, hint: hint.to_owned() }
}

/// Turns any failure into the machine's, with what could not be done.
pub(crate) trait Context<T> {
    fn context(self, what: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, what: impl Display) -> Result<T> {
        self.map_err(|error| Error::Host(format!("{what}: {error}")))
    }
}
