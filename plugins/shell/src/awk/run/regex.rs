//! awk's regular expressions, each compiled once.

use std::collections::HashMap;
use std::rc::Rc;

use super::Result;
use crate::awk::parse::{bracket_length, take_digits};
use crate::awk::value::{Text, first_length};
use crate::pattern::{self, Pattern, Syntax};

/// How many are kept. A program may make a new one for each record.
const MOST_KEPT: usize = 1000;

#[derive(Default)]
pub(super) struct Regexes {
    compiled: HashMap<Text, Rc<Pattern>>,
    pub(super) ignores_case: bool,
}

impl Regexes {
    pub(super) fn set_ignores_case(&mut self, ignores_case: bool) {
        self.ignores_case = ignores_case;
        self.compiled.clear();
    }

    pub(super) fn get(&mut self, source: &Text) -> Result<Rc<Pattern>> {
        if let Some(pattern) = self.compiled.get(source) {
            return Ok(Rc::clone(pattern));
        }
        if self.compiled.len() >= MOST_KEPT {
            self.compiled.clear();
        }
        let flags = if self.ignores_case { "(?si)" } else { "(?s)" };
        let translated = pattern::translate(&like_seds(source), Syntax::Extended, true)?;
        let pattern = Rc::new(Pattern::new(&format!("{flags}{translated}"), true)?);
        self.compiled.insert(Rc::clone(source), Rc::clone(&pattern));
        Ok(pattern)
    }
}

/// An expression as sed would have it. awk also has `\y`, octal codes, and escapes in brackets.
fn like_seds(mut rest: &[u8]) -> String {
    let code = |byte: u8| format!(r"\x{byte:02x}");
    let mut out = String::new();
    // How much is left after the bracket expression that this is in.
    let mut after_bracket = usize::MAX;
    while let Some(piece) = rest.split_off(..first_length(rest)) {
        let is_in_bracket = rest.len() >= after_bracket;
        match piece {
            b"[" if !is_in_bracket => {
                let length = bracket_length(&[piece, rest].concat());
                after_bracket = length.map_or(usize::MAX, |length| rest.len() + 1 - length);
                out.push('[');
            }
            b"\\" if let Some(octal) = take_digits(&mut rest, 8, 3) => out += &code(octal as u8),
            b"\\" => match rest.split_off_first().copied() {
                Some(b'y') => out += r"\b",
                Some(b's') if is_in_bracket => out += "[:space:]",
                Some(b'w') if is_in_bracket => out += "[:alnum:]_",
                Some(byte)
                    if !byte.is_ascii() || (is_in_bracket && !byte.is_ascii_alphabetic()) =>
                {
                    out += &code(byte)
                }
                other => out.extend(['\\', other.map_or('\\', char::from)]),
            },
            _ => out += &str::from_utf8(piece).map_or_else(|_| code(piece[0]), str::to_owned),
        }
    }
    out
}
