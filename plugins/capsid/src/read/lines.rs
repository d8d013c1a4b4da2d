//! A file's lines, one at a time, without their LF or CRLF.

use std::io::{BufRead, BufReader, Read};

use fumehood_sdk::text::Cause;
use fumehood_sdk::{Result, bail, ensure, fs};

const MAX_LINE: usize = 1 << 20;
const MAX_LINES: u32 = 20_000_000;
const MAX_BYTES: usize = 1 << 30;

pub(super) struct Lines {
    path: String,
    source: BufReader<Box<dyn Read>>,
    text: Vec<u8>,
    number: u32,
    bytes: usize,
    repeat: bool,
}

impl Lines {
    pub(super) fn open(path: &str) -> Result<Self> {
        let source = fs::stream(path)?;
        Ok(Self {
            path: path.to_owned(),
            source,
            text: Vec::new(),
            number: 0,
            bytes: 0,
            repeat: false,
        })
    }

    /// Moves to the next line, if there is one.
    pub(super) fn advance(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.repeat) {
            return Ok(true);
        }
        self.text.clear();
        let mut bounded = (&mut self.source).take(MAX_LINE as u64 + 2);
        if bounded.read_until(b'\n', &mut self.text)? == 0 {
            return Ok(false);
        }
        self.number += 1;
        self.bytes += self.text.len();
        self.text.pop_if(|byte| *byte == b'\n');
        self.text.pop_if(|byte| *byte == b'\r');
        let here = || self.at(self.number);
        if memchr::memchr2(0, b'\r', &self.text).is_some() {
            ensure!(
                !self.text.contains(&0),
                "{}: this is binary data; give a PDB or mmCIF text file, plain or gzipped",
                here()
            );
            bail!("{}: {}", here(), Cause::CarriageReturn);
        }
        ensure!(
            self.text.len() <= MAX_LINE,
            "{}: the line is longer than the limit of 1 MiB; is this a PDB or mmCIF file?",
            here()
        );
        ensure!(
            self.number <= MAX_LINES && self.bytes <= MAX_BYTES,
            "{}: the file is beyond the limit of {MAX_LINES} lines or 1 GiB",
            here()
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
