//! The lines that sed reads, and those that it writes.

use std::collections::VecDeque;
use std::mem::take;

use crate::call::{Call, Result, at};
use crate::streams::Input;

/// The lines of several files, as one stream.
pub(super) struct Lines {
    unopened: VecDeque<String>,
    input: Input,
    block: Vec<u8>,
    /// Where the next line starts in the block.
    position: usize,
    end: u8,
    /// The number of the last line that was taken.
    pub(super) number: u64,
    pub(super) name: String,
    pub(super) has_failed: bool,
}

pub(super) struct Line {
    pub(super) text: Vec<u8>,
    pub(super) has_end: bool,
}

impl Lines {
    pub(super) fn new(operands: Vec<String>, end: u8) -> Self {
        Self {
            unopened: operands.into(),
            input: Input::of(Vec::new()),
            block: Vec::new(),
            position: 0,
            end,
            number: 0,
            name: String::new(),
            has_failed: false,
        }
    }

    /// Whether there is another line. It reads on as far as it must to know.
    pub(super) async fn has_more(&mut self, call: &mut Call<'_>) -> Result<bool> {
        while self.position >= self.block.len() {
            if let Some(block) = self.input.lines(self.end).await? {
                self.block = block;
                self.position = 0;
                continue;
            }
            let Some(operand) = self.unopened.pop_front() else { return Ok(false) };
            match call.open(&operand).await {
                Ok(input) => self.input = input,
                Err(error) => {
                    self.has_failed = true;
                    call.warn(format!("can't read {}", at(&operand)(error))).await?;
                }
            }
            self.name = operand;
        }
        Ok(true)
    }

    /// Leaves the lines that were not taken for the next command.
    pub(super) fn stop(&mut self) {
        self.input.seek_back(self.block.get(self.position..).unwrap_or_default());
    }

    /// Takes the line that [`Self::has_more`] found.
    pub(super) fn take(&mut self) -> Line {
        let rest = &self.block[self.position..];
        let length = memchr::memchr(self.end, rest);
        let text = rest[..length.unwrap_or(rest.len())].to_vec();
        self.position += text.len() + 1;
        self.number += 1;
        Line { text, has_end: length.is_some() }
    }
}

pub(super) struct Output {
    pub(super) bytes: Vec<u8>,
    pub(super) end: u8,
    /// Whether the last line lacks its end, which it gets if anything follows.
    pub(super) owes_end: bool,
}

impl Output {
    pub(super) fn write(&mut self, bytes: &[u8]) {
        if take(&mut self.owes_end) {
            self.bytes.push(self.end);
        }
        self.bytes.extend_from_slice(bytes);
    }

    pub(super) fn line(&mut self, text: &[u8], has_end: bool) {
        self.write(text);
        self.bytes.extend(has_end.then_some(self.end));
        self.owes_end = !has_end;
    }
}
