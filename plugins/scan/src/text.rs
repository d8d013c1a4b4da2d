//! Reading a text file, however it was saved, and finding its lines.

use std::io::ErrorKind;

use fumehood_sdk::{fs, text};

use crate::files::File;
use crate::problem::Problem;

/// Reads at most `limit` MiB, unpacked, as UTF-8 or marked UTF-16, with `\n` ending each line.
pub(crate) fn read(file: &File, limit: u64) -> Result<String, Problem> {
    let bytes = fs::read_unpacked(&file.path, limit << 20).map_err(|error| match error.kind() {
        ErrorKind::FileTooLarge => file.too_large(limit),
        _ => file.problem(error),
    })?;
    decode(file, &bytes)
}

/// A file's bytes as text, with `\n` ending each line.
pub(crate) fn decode(file: &File, bytes: &[u8]) -> Result<String, Problem> {
    text::decode_lines(bytes).map_err(|error| Problem::at(&file.name, error.line, error.cause))
}

/// A text, and where its lines start.
pub(crate) struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let later = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self { text, starts: std::iter::once(0).chain(later).collect() }
    }

    pub(crate) fn starts(&self) -> &[usize] {
        &self.starts
    }

    /// The line, counted from 1, of a byte offset.
    pub(crate) fn at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    /// The line on which a slice of the text starts.
    pub(crate) fn of(&self, slice: &str) -> usize {
        self.at(slice.as_ptr().addr().saturating_sub(self.text.as_ptr().addr()))
    }

    /// The column after a line's last character, counted from 1 in UTF-16 units, as in SARIF.
    pub(crate) fn end_column(&self, line: usize) -> usize {
        self.text(line, line).map_or(0, |text| text.encode_utf16().count()) + 1
    }

    /// The text of the lines from `first` to `last`.
    pub(crate) fn text(&self, first: usize, last: usize) -> Option<&'a str> {
        let start = *self.starts.get(first.checked_sub(1)?)?;
        self.text.get(start..self.starts.get(last).map_or(self.text.len(), |next| next - 1))
    }
}
