//! Tokens that nobody can guess.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use fumehood_record::BlobId;
use fumehood_runtime::{Error, Result};

/// 256 random bits, in hex.
pub(crate) fn random() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(BlobId::of(&bytes).to_string())
}

/// The token in a file that only this user can read, made on first need, so that clients still work
/// after a restart.
pub(crate) fn stored(path: &Path) -> Result<String> {
    let make = || {
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        writeln!(draft, "{}", random()?)?;
        draft.as_file().sync_data()?;
        match draft.persist_noclobber(path) {
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
            _ => Ok(()),
        }
    };
    let made = if path.exists() { Ok(()) } else { make() };
    made.and_then(|()| std::fs::read_to_string(path))
        .map_err(|error| Error::Host(format!("cannot use {}: {error}", path.display())))
}
