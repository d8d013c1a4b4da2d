//! Reading whole inputs, each within a limit. An error's text is a clause, such as "it is not a
//! regular file", for the caller to put after the input's name.

use std::fs::File;
use std::io::{Error, ErrorKind, Read, Result};
use std::path::Path;

use crate::units::Size;

/// All that a reader gives, or None if that is more than `most` bytes.
pub fn bytes_within(reader: impl Read, most: u64) -> Result<Option<Vec<u8>>> {
    read_into(Vec::new(), reader, most)
}

/// All that a reader gives. More than `most` bytes are an error.
pub fn bytes(reader: impl Read, most: u64) -> Result<Vec<u8>> {
    bytes_within(reader, most)?.ok_or_else(|| too_large(most))
}

/// A regular file's bytes. One that is too large is refused unread.
pub fn file(path: &Path, most: u64) -> Result<Vec<u8>> {
    let found = path.metadata()?;
    if !found.is_file() {
        return Err(Error::other("it is not a regular file"));
    }
    if found.len() > most {
        return Err(too_large(most));
    }
    let room = Vec::with_capacity(found.len() as usize);
    read_into(room, File::open(path)?, most)?.ok_or_else(|| too_large(most))
}

/// The text of a file or a pipe.
pub fn text(path: &Path, most: u64) -> Result<String> {
    decode(bytes(File::open(path)?, most)?)
}

/// Bytes as text, by [`text::decode`](crate::text::decode).
pub fn decode(bytes: Vec<u8>) -> Result<String> {
    crate::text::decode(bytes)
        .ok_or_else(|| Error::other("it is not Unicode text; save it as UTF-8"))
}

/// The error for an input that is over its limit.
pub fn too_large(most: u64) -> Error {
    Error::new(ErrorKind::FileTooLarge, format!("it is larger than the limit of {}", Size(most)))
}

fn read_into(mut bytes: Vec<u8>, reader: impl Read, most: u64) -> Result<Option<Vec<u8>>> {
    let size = reader.take(most.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok((size as u64 <= most).then_some(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_itself_fits_and_an_endless_input_is_refused() {
        assert_eq!(bytes(&b"abc"[..], 3).unwrap(), b"abc");
        assert_eq!(bytes_within(&b"abcd"[..], 3).unwrap(), None);
        let error = bytes(std::io::repeat(0), 1024).unwrap_err();
        assert_eq!(error.to_string(), "it is larger than the limit of 1KiB");
    }
}
