//! A file's lines, one at a time, whatever its packing, encoding and line ends.

use std::io::{BufRead, Cursor, Read};

use fumehood_sdk::{Result, ensure, fs};

const MAX_LINE: usize = 1 << 20;
const MAX_LINES: u32 = 20_000_000;
const MAX_BYTES: usize = 1 << 30;
const MAX_UTF16: usize = 128 << 20;

pub(super) struct Lines {
    path: String,
    source: Box<dyn BufRead>,
    text: Vec<u8>,
    number: u32,
    bytes: usize,
    after_return: bool,
    repeat: bool,
}

impl Lines {
    pub(super) fn open(path: &str) -> Result<Self> {
        let mut stream = fs::stream(path)?;
        let source: Box<dyn BufRead> = match stream.fill_buf()? {
            [0xff, 0xfe, ..] => Box::new(from_utf16(path, stream, u16::from_le_bytes)?),
            [0xfe, 0xff, ..] => Box::new(from_utf16(path, stream, u16::from_be_bytes)?),
            _ => Box::new(stream),
        };
        let (path, text) = (path.to_owned(), Vec::new());
        Ok(Self { path, source, text, number: 0, bytes: 0, after_return: false, repeat: false })
    }

    /// Moves to the next line, if there is one.
    pub(super) fn advance(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.repeat) {
            return Ok(true);
        }
        if std::mem::take(&mut self.after_return) && self.source.fill_buf()?.starts_with(b"\n") {
            self.source.consume(1);
        }
        self.text.clear();
        loop {
            let buffer = self.source.fill_buf()?;
            if buffer.is_empty() && self.text.is_empty() {
                return Ok(false);
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let done = end.is_some() || buffer.is_empty();
            self.after_return = end.is_some_and(|end| buffer[end] == b'\r');
            self.text.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.source.consume(used);
            self.bytes += used;
            ensure!(
                self.text.len() <= MAX_LINE,
                "{}: the line is longer than the limit of 1 MiB; is this a PDB or mmCIF file?",
                self.at(self.number + 1)
            );
            if done {
                break;
            }
        }
        self.number += 1;
        ensure!(
            self.number <= MAX_LINES && self.bytes <= MAX_BYTES,
            "{}: the file is beyond the limit of {MAX_LINES} lines or 1 GiB",
            self.at(self.number)
        );
        ensure!(
            memchr::memchr(0, &self.text).is_none(),
            "{}: this is binary data; give a PDB or mmCIF text file, plain or gzipped",
            self.at(self.number)
        );
        Ok(true)
    }

    /// Makes the next `advance` stay on this line.
    pub(super) fn repeat(&mut self) {
        self.repeat = true;
    }

    pub(super) fn text(&self) -> &[u8] {
        &self.text
    }

    pub(super) fn number(&self) -> u32 {
        self.number
    }

    /// The start of a message about a line.
    pub(super) fn at(&self, line: u32) -> String {
        format!("{}:{line}", self.path)
    }
}

fn from_utf16(path: &str, stream: impl Read, unit: fn([u8; 2]) -> u16) -> Result<Cursor<String>> {
    let mut bytes = Vec::new();
    stream.take(MAX_UTF16 as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_UTF16, "{path}: the limit for UTF-16 is 128 MiB; save it as UTF-8");
    let units = bytes.as_chunks().0.iter().skip(1).map(|pair| unit(*pair));
    let text = char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER));
    Ok(Cursor::new(text.collect()))
}
