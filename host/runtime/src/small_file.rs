//! Reading the small text files that go with a guest: toolboxes, keys, signatures and locks.

use std::io::{self, ErrorKind};
use std::path::Path;

pub(crate) const LIMIT: u64 = 1 << 20;

/// A file or a pipe that the user named.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    fumehood_record::bounded::text(path, LIMIT)
}

/// A file that is only looked for. A link that leads nowhere is an error, and not an absence.
pub(crate) fn read_if_there(path: &Path) -> io::Result<Option<String>> {
    match path.symlink_metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) => {
            Ok(None)
        }
        _ if path.metadata()?.is_file() => read(path).map(Some),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}
