//! A file's text, and what is wrong with it.

use std::io::{self, ErrorKind};

use fumehood_sdk::{Error, anyhow, fs, text};

/// The largest length, angle or factor. Below it, rounding stays far under the contact distance.
const MAX_MAGNITUDE: f64 = 1e6;

/// Something wrong at a line of a file.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) line: usize,
    pub(crate) message: String,
}

impl Fault {
    pub(crate) fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }

    /// As `file:line: message`.
    pub(crate) fn in_file(&self, path: &str) -> Error {
        anyhow!("{path}:{}: {}", self.line, self.message)
    }
}

impl From<fumehood_table::Fault> for Fault {
    fn from(fault: fumehood_table::Fault) -> Self {
        Self::new(fault.line, fault.to_string())
    }
}

/// Reads a file as text. The outer error is for a file that cannot be read at all, and the inner one
/// for what is in it.
pub(crate) fn read(path: &str, most_mib: u64) -> io::Result<Result<String, Fault>> {
    Ok(bytes(path, most_mib)?.and_then(|bytes| decode(&bytes)))
}

/// Reads a file, unpacked if it is gzip. The errors are those of `read`.
pub(crate) fn bytes(path: &str, most_mib: u64) -> io::Result<Result<Vec<u8>, Fault>> {
    use ErrorKind::{FileTooLarge, InvalidInput, UnexpectedEof};
    match fs::read_unpacked(path, most_mib << 20) {
        // The file is too large, or its gzip data is damaged.
        Err(error) if matches!(error.kind(), FileTooLarge | InvalidInput | UnexpectedEof) => {
            Ok(Err(Fault::new(1, error.to_string().replace(&format!("{path}: "), ""))))
        }
        other => other.map(Ok),
    }
}

fn decode(bytes: &[u8]) -> Result<String, Fault> {
    text::decode_lines(bytes).map_err(|error| Fault::new(error.line, error.cause.to_string()))
}

/// The folder that a file is in.
pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

/// Finds line numbers, in linear time overall if the offsets rise.
pub(crate) struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    pub(crate) fn at(&mut self, offset: usize) -> usize {
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        let offset = offset.min(self.text.len());
        let passed = &self.text.as_bytes()[self.offset..offset];
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count();
        self.offset = offset;
        self.line
    }

    /// The line on which a slice of the text starts.
    pub(crate) fn of(&mut self, part: &str) -> usize {
        self.at(part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr()))
    }
}

/// Someone else's text, made fit for a message.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Refuses NaN, infinities, and numbers too large to compute with.
pub(crate) fn bounded(value: f64) -> Result<f64, String> {
    match value.abs() <= MAX_MAGNITUDE {
        true => Ok(value),
        false => Err(format!("{value:e} is not a number within the limit of ±{MAX_MAGNITUDE}")),
    }
}

/// A number for a message, to six decimals.
pub(crate) fn rounded(value: f64) -> String {
    match value.abs() < 1e12 {
        true => format!("{}", (value * 1e6).round() / 1e6),
        false => format!("{value:.3e}"),
    }
}
