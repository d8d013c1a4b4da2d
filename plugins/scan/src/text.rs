//! Reading a text file, however it was saved, and finding its lines.

use std::io::Read;

use fumehood_sdk::fs;

use crate::files::File;
use crate::problem::Problem;

/// Reads at most `limit` MiB, unpacked, as UTF-8 or marked UTF-16, with `\n` ending each line.
///
/// Other bytes, such as a Latin-1 comment's, become U+FFFD.
pub(crate) fn read(file: &File, limit: u64) -> Result<String, Problem> {
    file.check_size(limit)?;
    let mut bytes = Vec::new();
    fs::stream(&file.path)
        .and_then(|stream| stream.take((limit << 20) + 1).read_to_end(&mut bytes))
        .map_err(|error| file.problem(error))?;
    if bytes.len() as u64 > limit << 20 {
        return Err(file.too_large(limit));
    }
    let text = match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    };
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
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
