//! The tokens that all the text formats share: numbers and words, between white space and comments.

use std::{fmt, io};

use fumehood_sdk::text::Cause;

use super::append;
use super::source::Source;
use crate::fault::{Checked, reject};

/// No number or keyword is this long.
const MAX_TOKEN: usize = 32;

pub(crate) enum Token {
    Number(i64),
    Word(String),
    End,
}

impl Token {
    /// Whether it is this word, in either case.
    pub(crate) fn is(&self, keyword: &str) -> bool {
        matches!(self, Self::Word(word) if word.eq_ignore_ascii_case(keyword))
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "`{number}`"),
            Self::Word(word) => write!(f, "`{word}`"),
            Self::End => f.write_str("the end of the file"),
        }
    }
}

pub(crate) struct Text {
    pub(super) source: Source,
    /// The line of the next byte.
    next_line: usize,
    token_line: usize,
}

impl Text {
    pub(super) fn new(source: Source) -> Self {
        Self { source, next_line: 1, token_line: 1 }
    }

    /// The line of the last token that was read.
    pub(crate) fn line(&self) -> usize {
        self.token_line
    }

    /// The next token. A word that starts with `c` begins a comment.
    pub(crate) fn token(&mut self) -> Checked<Token> {
        self.skip_comments()?;
        self.next()
    }

    /// The next token if it is on this line, even if it starts with `c`.
    pub(crate) fn token_on_line(&mut self) -> Checked<Option<Token>> {
        self.skip_space()?;
        if self.next_line != self.token_line {
            return Ok(None);
        }
        Ok(Some(self.next()?).filter(|token| !matches!(token, Token::End)))
    }

    /// Appends the numbers before the next 0.
    pub(super) fn list(&mut self, list: &mut Vec<i64>) -> Checked {
        loop {
            let buffered = self.source.buffered();
            let mut rest = buffered;
            let mut closed = false;
            while let Some((number, length)) = rest.first_chunk().and_then(spaced_number) {
                rest = &rest[length..];
                if number == 0 {
                    closed = true;
                    break;
                }
                append(list, number)?;
            }
            self.source.consume(buffered.len() - rest.len());
            if closed {
                return Ok(());
            }
            match self.token()? {
                Token::Number(0) => return Ok(()),
                Token::Number(number) => append(list, number)?,
                other => reject!("expected a number or the closing 0, but found {other}"),
            }
        }
    }

    /// Skips white space and comments.
    pub(super) fn skip_comments(&mut self) -> io::Result<()> {
        while matches!(self.skip_space()?, Some(b'c' | b'C')) {
            self.skip_line()?;
        }
        Ok(())
    }

    /// Skips to the end of the line, or to a carriage return, so that none can hide a line.
    pub(super) fn skip_line(&mut self) -> io::Result<()> {
        loop {
            let ahead = self.source.ahead(1)?;
            let length = ahead.iter().take_while(|&&byte| byte != b'\n' && byte != b'\r').count();
            if length == 0 {
                return Ok(());
            }
            self.source.consume(length);
        }
    }

    /// Skips white space, and returns the byte after it.
    fn skip_space(&mut self) -> io::Result<Option<u8>> {
        loop {
            match *self.source.ahead(2)? {
                [b' ' | b'\t' | 0x0c, ..] | [b'\r', b'\n', ..] => {}
                [b'\n', ..] => self.next_line = self.next_line.saturating_add(1),
                [byte, ..] => return Ok(Some(byte)),
                [] => return Ok(None),
            }
            self.source.consume(1);
        }
    }

    fn next(&mut self) -> Checked<Token> {
        let ahead = self.source.ahead(MAX_TOKEN)?;
        let length =
            ahead.iter().take(MAX_TOKEN).take_while(|byte| !byte.is_ascii_whitespace()).count();
        if ahead.is_empty() {
            return Ok(Token::End);
        }
        self.token_line = self.next_line;
        if ahead[0] == b'\r' {
            reject!("{}", Cause::CarriageReturn);
        }
        let token = parse(&ahead[..length])?;
        self.source.consume(length);
        Ok(token)
    }
}

fn parse(bytes: &[u8]) -> Checked<Token> {
    let (sign, digits) = bytes.strip_prefix(b"-").map_or((1, bytes), |digits| (-1, digits));
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return Ok(Token::Word(bytes.escape_ascii().to_string()));
    }
    let magnitude = digits
        .iter()
        .try_fold(0i64, |sum, digit| sum.checked_mul(10)?.checked_add(i64::from(digit - b'0')));
    match magnitude {
        Some(0) if sign < 0 => reject!("`-0` is not a literal; a list ends with `0`"),
        Some(magnitude) if bytes.len() < MAX_TOKEN => Ok(Token::Number(sign * magnitude)),
        _ => reject!("the number `{}` does not fit in 63 bits", bytes.escape_ascii()),
    }
}

/// Reads the usual case without a loop: one space, then up to eight digits with or without a sign,
/// before white space. Returns the number and the bytes taken. All else is left to [`parse`].
#[inline]
fn spaced_number(bytes: &[u8; 11]) -> Option<(i64, usize)> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let negative = bytes[1] == b'-';
    let start = 1 + usize::from(negative);
    // Digits become 0 to 9. Any other byte has its high bit set, as it is or once 0x76 is added.
    let word = u64::from_le_bytes(*bytes[start..].first_chunk()?) ^ (EACH * 0x30);
    let others = (word | word.wrapping_add(EACH * 0x76)) & (EACH * 0x80);
    let digits = others.trailing_zeros() as usize / 8;
    if bytes[0] != b' ' || digits == 0 || !matches!(bytes[start + digits], b' ' | b'\n' | b'\r') {
        return None;
    }
    // Pad with leading zeros, then join neighbours into numbers of two, four and eight digits.
    let word = word << (64 - 8 * digits);
    let word = (word.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let word = (word.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    let magnitude = (word.wrapping_mul(1 + (10_000 << 32)) >> 32) as i64;
    let number = if negative { -magnitude } else { magnitude };
    (magnitude != 0 || !negative).then_some((number, start + digits))
}
