//! Cuts results into pages, so that the MCP server never has to cut one in the middle of its JSON.

use fumehood_sdk::{Result, ensure, output};

/// The bytes of JSON that a page's content may take. The server cuts a whole result at 40 KiB.
pub const ROOM: usize = 36_000;

/// Present if there is more: repeat the call with these fields.
#[output]
pub struct Next {
    #[expect(missing_docs, reason = "the input field of this name has the description")]
    pub offset: usize,
}

/// The bytes that a text takes inside a JSON string.
pub fn cost(text: &str) -> usize {
    text.bytes().map(byte_cost).sum()
}

fn byte_cost(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..b' ' => 6,
        _ => 1,
    }
}

/// The start of a text that fits a page. It ends with a line, unless the first line is too long.
pub fn fit(text: &str) -> &str {
    fit_numbered(text, 0)
}

/// The same for a text whose lines will each get a number, of at most this many bytes.
pub fn fit_numbered(text: &str, number_cost: usize) -> &str {
    let mut used = 0;
    let Some(end) = text.bytes().position(|byte| {
        used += byte_cost(byte) + if byte == b'\n' { number_cost } else { 0 };
        used > ROOM
    }) else {
        return text;
    };
    let start = &text[..text.floor_char_boundary(end)];
    start.rfind('\n').map_or(start, |newline| &start[..=newline])
}

/// The page of a text that starts at a byte offset.
pub fn at(text: &str, offset: usize) -> Result<(String, Option<Next>)> {
    let length = text.len();
    ensure!(offset <= length, "offset {offset} is past the end, which is at {length}");
    let start = text.floor_char_boundary(offset);
    let page = fit(&text[start..]);
    let end = start + page.len();
    Ok((page.to_owned(), (end < length).then_some(Next { offset: end })))
}

/// Whether a text that is still being made already reaches past the page at an offset.
pub fn is_full(length: usize, offset: usize) -> bool {
    length.saturating_sub(offset) > ROOM
}

/// At most `most` bytes of a text, with a mark where the rest was.
pub fn clip(text: &str, most: usize) -> String {
    match text.len() > most {
        true => format!("{}…", &text[..text.floor_char_boundary(most)]),
        false => text.to_owned(),
    }
}
