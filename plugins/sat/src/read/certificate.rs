//! Tells a certificate's encoding and format from its start.
//!
//! Each checker is sound on any input, so a wrong guess can only turn a pass into a failure.

use std::io;

use super::binary::{Binary, decode};
use super::proof::{Reader, skip_remarks};
use super::source::{Source, WINDOW};
use super::text::Text;
use crate::Format;

/// What marks a bare list of literals as an assignment, where it could be a DRAT step as well.
const MODEL_EXTENSIONS: [&str; 4] = ["model", "sol", "solution", "assignment"];

pub(crate) struct Certificate {
    pub(crate) reader: Reader,
    /// The format that it seems to have, unless it is empty.
    pub(crate) looks_like: Option<Format>,
    /// Whether it starts by saying that the formula is unsatisfiable.
    pub(crate) announces_proof: bool,
}

impl Certificate {
    /// `clauses` is how many the formula has.
    pub(crate) fn open(path: &str, clauses: i64) -> io::Result<Self> {
        let mut source = Source::open(path)?;
        let start = source.ahead(WINDOW)?;
        if is_binary(start) {
            let looks_like = Some(binary_format(start, clauses));
            let reader = Reader::Binary(Binary::new(source));
            return Ok(Self { reader, looks_like, announces_proof: false });
        }
        let mut text = Text::new(source);
        let announces_proof = skip_remarks(&mut text)?;
        let looks_like = text_format(text.source.ahead(WINDOW)?, path);
        Ok(Self { reader: Reader::Text(text), looks_like, announces_proof })
    }
}

fn is_binary(start: &[u8]) -> bool {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    // Every binary step ends with a zero byte, but the first may be longer than the window.
    matches!(start, [b'a' | b'd', ..])
        && (start.contains(&0) || (start.len() == WINDOW && !start[..256].iter().all(is_text)))
}

/// Reads the start as LRAT, until it meets what only one of the formats can have.
fn binary_format(start: &[u8], clauses: i64) -> Format {
    let first = |bytes| decode(bytes).map_or(0, |(number, _)| number);
    let mut lists = start.strip_suffix(&[0]).unwrap_or(start).split(|&byte| byte == 0);
    let mut last_id = clauses;
    while let Some([kind, numbers @ ..]) = lists.next() {
        if *kind == b'd' {
            if numbers.split_inclusive(|&byte| byte < 0x80).any(|number| first(number) < 0) {
                return Format::Drat;
            }
            continue;
        }
        // Hints can start with the same bytes as a step: `d` is also 50, and `a` is -48.
        match lists.next() {
            Some([b'a' | b'd', ..]) if first(numbers) > last_id => last_id = first(numbers),
            Some([b'a' | b'd', ..]) | None => return Format::Drat,
            Some(_) => return Format::Lrat,
        }
    }
    Format::Lrat
}

fn text_format(start: &[u8], path: &str) -> Option<Format> {
    let line = start.split(|&byte| byte == b'\n').next()?;
    let words: Vec<&[u8]> = line
        .split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
        .take_while(|word| !matches!(word, [b'c' | b'C', ..]))
        .collect();
    let named_as_model = path
        .rsplit('/')
        .next()?
        .split('.')
        .skip(1)
        .any(|part| MODEL_EXTENSIONS.iter().any(|known| part.eq_ignore_ascii_case(known)));
    Some(match words[..] {
        [] => return None,
        [[b's' | b'S' | b'v' | b'V', ..], ..] => Format::Model,
        [b"d" | b"D", ..] => Format::Drat,
        [_, b"d" | b"D", ..] => Format::Lrat,
        [_, ref inner @ .., _] if inner.contains(&b"0".as_slice()) => Format::Lrat,
        _ if named_as_model => Format::Model,
        _ => Format::Drat,
    })
}
