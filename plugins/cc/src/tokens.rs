//! Splitting C and C++ into tokens, as far as the driver needs. The text need not be UTF-8.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    /// A string or a character, with its quotation marks.
    Quoted,
    /// What an `#include` names, with its brackets or its quotation marks.
    Header,
    /// The end of a line that starts with `#`.
    EndOfDirective,
    /// Any other character.
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    /// Where it starts in the source.
    pub(crate) at: usize,
    pub(crate) text: &'a [u8],
}

/// The tokens of a source, without its comments.
pub(crate) fn tokens(source: &[u8]) -> Vec<Token<'_>> {
    let mut found: Vec<Token<'_>> = Vec::new();
    let mut in_directive = false;
    let mut at = 0;
    while at < source.len() {
        let rest = &source[at..];
        let before = found.last().map_or(&b""[..], |token| token.text);
        let is_header = in_directive && before == b"include";
        let (kind, length) = match rest {
            [b'\n', ..] if in_directive => (Some(Kind::EndOfDirective), 1),
            [b'\\', b'\n', ..] => (None, 2),
            [b'\\', b'\r', b'\n', ..] => (None, 3),
            [space, ..] if space.is_ascii_whitespace() => (None, 1),
            [b'/', b'/', ..] => (None, find(rest, 2, b"\n").unwrap_or(rest.len())),
            [b'/', b'*', ..] => (None, through(rest, 2, b"*/")),
            [b'<', ..] if is_header => (Some(Kind::Header), through(rest, 1, b">")),
            [b'"', ..] if is_header => (Some(Kind::Header), through(rest, 1, b"\"")),
            [b'"', ..] if is_raw(&source[..at], before) => (Some(Kind::Quoted), raw_string(rest)),
            [b'"' | b'\'', ..] => (Some(Kind::Quoted), quoted(rest)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Some(Kind::Number), number(rest)),
            _ => match rest.iter().take_while(|byte| is_in_word(**byte)).count() {
                0 => (Some(Kind::Sign), 1),
                length => (Some(Kind::Word), length),
            },
        };
        in_directive = rest[0] == b'#' || (in_directive && kind != Some(Kind::EndOfDirective));
        found.extend(kind.map(|kind| Token { kind, at, text: &rest[..length] }));
        at += length;
    }
    found
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

fn find(text: &[u8], from: usize, wanted: &[u8]) -> Option<usize> {
    Some(from + text[from..].windows(wanted.len()).position(|window| window == wanted)?)
}

/// The length of the text up to the end of `closing`, or else of all of it.
fn through(text: &[u8], from: usize, closing: &[u8]) -> usize {
    find(text, from, closing).map_or(text.len(), |start| start + closing.len())
}

fn is_raw(so_far: &[u8], last_token: &[u8]) -> bool {
    so_far.ends_with(b"R") && matches!(last_token, b"R" | b"LR" | b"uR" | b"UR" | b"u8R")
}

fn raw_string(text: &[u8]) -> usize {
    let opening = find(text, 1, b"(").filter(|opening| *opening <= 17);
    opening.map_or(1, |opening| through(text, opening, &[b")", &text[1..opening], b"\""].concat()))
}

/// An unclosed one ends with its line, as an apostrophe after `#error` does.
fn quoted(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length).filter(|byte| **byte != b'\n') {
        length += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] {
            break;
        }
    }
    length.min(text.len())
}

fn number(text: &[u8]) -> usize {
    let goes_on = |pair: &&[u8]| match pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] => true,
        _ => is_in_word(pair[1]) || pair[1] == b'.' || pair[1] == b'\'',
    };
    1 + text.windows(2).take_while(goes_on).count()
}
