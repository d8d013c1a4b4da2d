//! Turns bytes into text: UTF-8, or UTF-16 with a byte order mark. The mark is dropped.
//!
//! [`fs::read_text`](crate::fs::read_text) does all of this for a file.
//!
//! ```
//! use fumehood_sdk::text;
//!
//! assert_eq!(text::decode(b"\xff\xfe\xe9\0")?, "é");
//! assert_eq!(text::decode_lines(b"\xef\xbb\xbfa\r\nb")?, "a\nb");
//! assert_eq!(text::decode(b"a\ncaf\xe9").unwrap_err().line, 2);
//! assert_eq!(text::decode_lines(b"a\rb").unwrap_err().cause, text::Cause::CarriageReturn);
//! # Ok::<(), text::Unreadable>(())
//! ```

use std::borrow::Cow;
use std::fmt;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The place where some bytes stop being readable text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unreadable {
    /// The line, from 1.
    pub line: usize,
    /// What is wrong there.
    pub cause: Cause,
}

/// Why some bytes are not readable text. It is displayed with its fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// They are in another encoding, or damaged.
    Encoding,
    /// A carriage return has no line feed after it, so programs disagree on where the line ends.
    CarriageReturn,
}

/// Decodes some bytes, and leaves their line ends as they are.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Unreadable> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    match malformed {
        true => Err(Unreadable::at_first(char::REPLACEMENT_CHARACTER, &text, Cause::Encoding)),
        false => Ok(text),
    }
}

/// Decodes some bytes whose lines end in LF or CRLF, and ends them all in LF.
pub fn decode_lines(bytes: &[u8]) -> Result<String, Unreadable> {
    let text = decode(bytes)?;
    if !text.contains('\r') {
        return Ok(text.into_owned());
    }
    let text = text.replace("\r\n", "\n");
    match text.contains('\r') {
        true => Err(Unreadable::at_first('\r', &text, Cause::CarriageReturn)),
        false => Ok(text),
    }
}

/// Decodes a stream for a parser that checks its own bytes. Half a pair in UTF-16 becomes U+FFFD,
/// and all that is not UTF-16 passes unchecked.
pub fn decoder(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

impl Unreadable {
    fn at_first(character: char, text: &str, cause: Cause) -> Self {
        let before = text.split(character).next().unwrap_or_default();
        Self { line: before.matches('\n').count() + 1, cause }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}

impl std::error::Error for Unreadable {}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Encoding => {
                "the file is not UTF-8, or UTF-16 with a byte order mark; save it as UTF-8"
            }
            Self::CarriageReturn => {
                "a carriage return (CR) has no line feed after it; end lines with LF or CRLF"
            }
        })
    }
}
