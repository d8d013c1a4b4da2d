//! Carries any bytes through bashkit, whose variables and text utilities hold only UTF-8.
//!
//! Each byte that is not UTF-8 stands there as one of Unicode's last 128 characters, which are for
//! private use. The true bytes come back wherever they leave bashkit.

use std::borrow::Cow;

use memchr::memmem;

/// The first of the characters that the shell keeps for itself. Where data has them, they are escaped.
pub(crate) const RESERVED: char = '\u{10FF00}';
/// The bytes that each reserved character starts with.
const LEAD: &[u8] = b"\xF4\x8F";
/// The length of a reserved character.
const LENGTH: usize = 4;

fn stand_in(byte: u8) -> char {
    char::from_u32(u32::from(RESERVED) + u32::from(byte)).unwrap_or(RESERVED)
}

pub(crate) fn has_escapes(text: &[u8]) -> bool {
    memmem::find(text, LEAD).is_some()
}

pub(crate) fn encode(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !has_escapes(bytes)
    {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c < RESERVED {
                text.push(c);
            } else {
                text.extend(c.encode_utf8(&mut [0; LENGTH]).bytes().map(stand_in));
            }
        }
        text.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    text.into()
}

pub(crate) fn encoded(bytes: Vec<u8>) -> Vec<u8> {
    match encode(&bytes) {
        Cow::Owned(text) => text.into_bytes(),
        Cow::Borrowed(_) => bytes,
    }
}

pub(crate) fn decode(text: &[u8]) -> Cow<'_, [u8]> {
    if !has_escapes(text) {
        return text.into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    loop {
        rest = match rest {
            [0xF4, 0x8F, high @ 0xBE..=0xBF, low @ 0x80..=0xBF, after @ ..] => {
                bytes.push(high << 6 | low & 0x3F);
                after
            }
            [byte, after @ ..] => {
                bytes.push(*byte);
                after
            }
            [] => return bytes.into(),
        };
    }
}

/// The length of the bytes without a last character that more bytes may complete.
pub(crate) fn whole_length(bytes: &[u8]) -> usize {
    let is_cut = |start: &usize| {
        str::from_utf8(&bytes[*start..])
            .is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    (bytes.len().saturating_sub(LENGTH - 1)..bytes.len()).find(is_cut).unwrap_or(bytes.len())
}

/// Replaces each run of escapes such as `\xe9` and `\351` with the text that stands for its bytes.
///
/// It leaves those of ASCII. With `octal_has_zero`, as in `echo -e`, the octal form is `\0351`.
pub(crate) fn resolve_high_bytes(text: &str, octal_has_zero: bool) -> String {
    let octal = if octal_has_zero { r"\0" } else { r"\" };
    let byte_at = |rest: &str, prefix: &str, digits: usize, radix: u32| {
        let byte = u8::from_str_radix(rest.strip_prefix(prefix)?.get(..digits)?, radix).ok()?;
        (!byte.is_ascii()).then_some((byte, prefix.len() + digits))
    };
    let mut resolved = String::new();
    let mut run = Vec::new();
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        if let Some((byte, length)) = byte_at(rest, r"\x", 2, 16).or(byte_at(rest, octal, 3, 8)) {
            run.push(byte);
            rest = &rest[length..];
            continue;
        }
        resolved += &encode(&std::mem::take(&mut run));
        let length = if rest.starts_with(r"\\") { 2 } else { next.len_utf8() };
        resolved += &rest[..length];
        rest = &rest[length..];
    }
    resolved + &encode(&run)
}
