//! The binary encoding that DRAT and LRAT share.
//!
//! A step is `a` or `d`, and lists of numbers that each end with 0. A number `n` is stored as `2n`,
//! and `-n` as `2n + 1`, seven bits to a byte from the lowest, with the high bit set on all but the last.

use super::append;
use super::source::Source;
use crate::fault::{Checked, Place, reject};

/// The most bytes in a number.
const MAX_NUMBER: usize = 9;

pub(crate) struct Binary {
    source: Source,
    steps: u64,
    step_offset: u64,
}

impl Binary {
    pub(super) fn new(source: Source) -> Self {
        Self { source, steps: 0, step_offset: 0 }
    }

    pub(super) fn place(&self) -> Place {
        Place::Step { number: self.steps, offset: self.step_offset }
    }

    /// Starts the next step, if there is one, and says whether it is a deletion.
    pub(super) fn start(&mut self) -> Checked<Option<bool>> {
        let offset = self.source.offset();
        let Some(&kind) = self.source.ahead(1)?.first() else { return Ok(None) };
        if kind.is_ascii_whitespace() && self.only_space_is_left()? {
            return Ok(None);
        }
        (self.steps, self.step_offset) = (self.steps + 1, offset);
        if kind != b'a' && kind != b'd' {
            reject!("a step of a binary proof starts with `a` or `d`, not byte 0x{kind:02x}");
        }
        self.source.consume(1);
        Ok(Some(kind == b'd'))
    }

    pub(super) fn number(&mut self) -> Checked<i64> {
        let ahead = self.source.ahead(MAX_NUMBER)?;
        match decode(ahead) {
            Some((number, length)) => {
                self.source.consume(length);
                Ok(number)
            }
            None if ahead.iter().take(MAX_NUMBER).any(|&byte| byte < 0x80) => {
                reject!("-0 is not a literal; a list ends with 0")
            }
            None if ahead.len() < MAX_NUMBER => reject!("the file ends in the middle of a step"),
            None => reject!("a number is longer than {MAX_NUMBER} bytes"),
        }
    }

    /// Appends the numbers before the next 0.
    pub(super) fn list(&mut self, list: &mut Vec<i64>) -> Checked {
        loop {
            let buffered = self.source.buffered();
            let mut rest = buffered;
            while let Some((number, length)) = rest.first_chunk().and_then(short_number) {
                rest = &rest[length..];
                append(list, number)?;
            }
            self.source.consume(buffered.len() - rest.len());
            match self.number()? {
                0 => return Ok(()),
                number => append(list, number)?,
            }
        }
    }

    fn only_space_is_left(&mut self) -> Checked<bool> {
        while self.source.ahead(1)?.first().is_some_and(u8::is_ascii_whitespace) {
            self.source.consume(1);
        }
        Ok(self.source.buffered().is_empty())
    }
}

/// The number that `bytes` starts with, and its length, unless it is cut off, too long or -0.
pub(super) fn decode(bytes: &[u8]) -> Option<(i64, usize)> {
    let mut code = 0;
    for (index, &byte) in bytes.iter().take(MAX_NUMBER).enumerate() {
        code |= i64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return (code != 1).then_some((signed(code), index + 1));
        }
    }
    None
}

/// Reads the usual case without a loop: a number of up to four bytes, other than 0.
#[inline]
fn short_number(bytes: &[u8; 4]) -> Option<(i64, usize)> {
    let word = u32::from_le_bytes(*bytes);
    let ends = !word & 0x8080_8080;
    let word = word & (ends ^ ends.wrapping_sub(1));
    let pairs = (word & 0x007f_007f) | ((word & 0x7f00_7f00) >> 1);
    let code = (pairs & 0x3fff) | ((pairs >> 16) << 14);
    (ends != 0 && code > 1).then(|| (signed(code.into()), ends.trailing_zeros() as usize / 8 + 1))
}

#[inline]
fn signed(code: i64) -> i64 {
    if code & 1 == 0 { code >> 1 } else { -(code >> 1) }
}
