//! sed's commands that rewrite the pattern space: `s`, `y` and `l`.

use super::script::{Piece, Substitution};
use crate::call::Result;
use crate::pattern::{Groups, Pattern};

/// The width at which `l` folds a line.
const LISTING_WIDTH: usize = 70;

/// The text after a substitution, if it replaced anything.
pub(super) fn substitute(
    rule: &Substitution,
    pattern: &Pattern,
    text: &[u8],
) -> Result<Option<Vec<u8>>> {
    let needs_groups = rule.replacement.iter().any(|piece| matches!(piece, Piece::Group(1..)));
    let mut out = Vec::new();
    let mut copied = 0;
    let mut start = 0;
    let mut last_end = None;
    let mut count = 0;
    while start <= text.len() {
        let groups = match needs_groups {
            true => pattern.groups(text, start)?,
            false => pattern.find(text, start)?.map(|found| vec![Some(found)]),
        };
        let Some(groups) = groups else { break };
        let found = groups[0].clone().unwrap_or_default();
        start = if found.is_empty() { next_character(text, found.end) } else { found.end };
        if last_end.replace(found.end) == Some(found.end) {
            continue;
        }
        count += 1;
        if count >= rule.occurrence {
            out.extend_from_slice(&text[copied..found.start]);
            expand(&rule.replacement, &groups, text, &mut out);
            copied = found.end;
            if !rule.is_global {
                break;
            }
        }
    }
    Ok((count >= rule.occurrence).then(|| {
        out.extend_from_slice(&text[copied..]);
        out
    }))
}

fn next_character(text: &[u8], index: usize) -> usize {
    let continuations = text.iter().skip(index + 1).take_while(|byte| *byte & 0xc0 == 0x80);
    index + 1 + continuations.count()
}

fn expand(replacement: &[Piece], groups: &Groups, text: &[u8], out: &mut Vec<u8>) {
    let mut case = 'E';
    let mut case_of_next = None;
    for piece in replacement {
        let bytes = match piece {
            Piece::Text(bytes) => bytes.as_slice(),
            Piece::Group(number) => {
                &text[groups.get(*number).cloned().flatten().unwrap_or_default()]
            }
            Piece::Case(once @ ('u' | 'l')) => {
                case_of_next = Some(once.to_ascii_uppercase());
                continue;
            }
            Piece::Case(lasting) => {
                case = *lasting;
                continue;
            }
        };
        if case == 'E' && case_of_next.is_none() {
            out.extend_from_slice(bytes);
            continue;
        }
        out.extend(map_characters(bytes, |c| match case_of_next.take().unwrap_or(case) {
            'U' => c.to_uppercase().next().unwrap_or(c),
            'L' => c.to_lowercase().next().unwrap_or(c),
            _ => c,
        }));
    }
}

/// Changes each character, and leaves bytes that are not UTF-8 as they are.
pub(super) fn map_characters(text: &[u8], mut change: impl FnMut(char) -> char) -> Vec<u8> {
    let mut out = Vec::new();
    for chunk in text.utf8_chunks() {
        out.extend(chunk.valid().chars().map(&mut change).collect::<String>().bytes());
        out.extend_from_slice(chunk.invalid());
    }
    out
}

/// A text as `l` shows it.
pub(super) fn listing(text: &[u8]) -> String {
    let mut out = String::new();
    let mut width = 0;
    for &byte in text {
        let shown = match b"\\\x07\x08\x0c\n\r\t\x0b".iter().position(|special| *special == byte) {
            Some(index) => format!("\\{}", char::from(b"\\abfnrtv"[index])),
            None if byte == b' ' || byte.is_ascii_graphic() => char::from(byte).to_string(),
            None => format!("\\{byte:03o}"),
        };
        if width + shown.len() >= LISTING_WIDTH {
            out += "\\\n";
            width = 0;
        }
        width += shown.len();
        out += &shown;
    }
    out + "$\n"
}
