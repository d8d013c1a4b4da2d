//! One file's text: its encoding, its character set and its line numbers.

use std::cell::OnceCell;
use std::io::{self, ErrorKind, Read};

use fumehood_sdk::{Finding, fs, text};

use crate::fault::Fault;

/// The largest file, once unpacked. Offsets are `u32`.
const MAX_FILE: usize = 512 << 20;

/// Line numbers are remembered once for this many bytes.
const STRIDE: usize = 4096;

pub(crate) struct Source {
    pub(crate) path: String,
    pub(crate) text: Vec<u8>,
    lines: OnceCell<Vec<usize>>,
}

impl Source {
    /// Undoes gzip, a byte order mark and UTF-16.
    pub(crate) fn decode(path: &str, bytes: Vec<u8>) -> io::Result<Self> {
        let named =
            |kind, cause: &dyn std::fmt::Display| io::Error::new(kind, format!("{path}: {cause}"));
        let bytes =
            fs::decompress(bytes, MAX_FILE as u64).map_err(|error| named(error.kind(), &error))?;
        let mut text = Vec::with_capacity(bytes.len());
        text::decoder(bytes.as_slice()).read_to_end(&mut text)?;
        if text.len() > MAX_FILE {
            let cause = format!("the file is over the limit of {} MiB", MAX_FILE >> 20);
            return Err(named(ErrorKind::FileTooLarge, &cause));
        }
        Ok(Self { path: path.to_owned(), text, lines: OnceCell::new() })
    }

    /// Refuses the first byte that the specification does not allow, even in a comment.
    pub(crate) fn check_characters(&self) -> Result<(), Fault> {
        // `|` and `fold` do not short-circuit, which lets the compiler vectorise the scan.
        let legal = |byte: u8| {
            (byte.wrapping_sub(b' ') < 95) | ((byte.wrapping_sub(b'\t') < 5) & (byte != 0x0b))
        };
        for (index, chunk) in self.text.chunks(STRIDE).enumerate() {
            if chunk.iter().fold(0, |bad, &byte| bad | u8::from(!legal(byte))) != 0
                && let Some(offset) = chunk.iter().position(|&byte| !legal(byte))
            {
                let hint = match chunk[offset] {
                    0 => "if this file is UTF-16, save it as ASCII or with a byte order mark",
                    _ => "only printable ASCII and white space are, even in comments",
                };
                let message = format!("byte 0x{:02x} is not allowed: {hint}", chunk[offset]);
                return Err(Fault::invalid((index * STRIDE + offset) as u32, message));
            }
        }
        Ok(())
    }

    /// The line, counted from 1, that holds an offset.
    pub(crate) fn line(&self, at: u32) -> usize {
        let lines = self.lines.get_or_init(|| {
            let mut lines = vec![1];
            for stride in 0..self.text.len() / STRIDE {
                lines.push(lines[stride] + self.line_ends(stride * STRIDE, (stride + 1) * STRIDE));
            }
            lines
        });
        let stride = at as usize / STRIDE;
        lines[stride] + self.line_ends(stride * STRIDE, at as usize)
    }

    fn line_ends(&self, from: usize, to: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.text[from..to]).count()
    }

    pub(crate) fn finding(&self, fault: &Fault) -> Finding {
        Finding::new(fault.message.as_str()).at(self.path.as_str(), self.line(fault.at))
    }

    /// A fault as `file:line: message`.
    pub(crate) fn describe(&self, fault: &Fault) -> String {
        format!("{}:{}: {}", self.path, self.line(fault.at), fault.message)
    }
}
