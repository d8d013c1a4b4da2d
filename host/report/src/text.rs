//! Plain text for people: clipping, wrapping and columns. The command line uses it too.

use textwrap::{Options, WordSeparator, WordSplitter};
use unicode_width::UnicodeWidthStr;

/// A text's first `most` characters, and an ellipsis if it has more.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A text's start and end, of `most` characters together, with a line that counts what is between.
/// The end gets more, since an answer or an error comes last.
pub fn clip_middle(text: &str, most: usize) -> String {
    let left_out = text.chars().count().saturating_sub(most);
    let offset = |chars| text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at);
    match left_out {
        0 => text.to_owned(),
        _ => {
            let start = &text[..offset(most / 3)];
            let end = &text[offset(most / 3 + left_out)..];
            format!("{start}\n[{left_out} characters are left out here]\n{end}")
        }
    }
}

/// Cuts each digest in a text to the 12 digits that the commands show.
pub(crate) fn short_digests(text: &str) -> String {
    let words = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric());
    let short = words.flat_map(|word| {
        let (digits, rest) = word.split_at(word.bytes().take_while(u8::is_ascii_hexdigit).count());
        let is_digest = digits.len() == 64 && !rest.starts_with(char::is_alphanumeric);
        [if is_digest { &digits[..12] } else { digits }, rest]
    });
    short.collect()
}

/// Breaks a text at spaces, after a `start` such as a bullet. Later lines are indented, so that none
/// can pass for a line of its own.
pub(crate) fn wrap(start: &str, text: &str, width: usize) -> Vec<String> {
    let indent = " ".repeat(start.width().max(2));
    let options = Options::new(width)
        .initial_indent(start)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).into_iter().map(String::from).collect()
}

/// The spaces that bring a text to a width in a terminal.
pub(crate) fn padding(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.width()))
}

/// Sets rows of equal length in columns. A cell that is wider than `widest` does not widen its column.
pub fn columns<Row: AsRef<[String]>>(
    rows: &[Row],
    widest: usize,
    is_flush_right: impl Fn(usize) -> bool,
) -> Vec<String> {
    let mut lines = vec![String::new(); rows.len()];
    for column in 0..rows.first().map_or(0, |row| row.as_ref().len()) {
        let cells = || rows.iter().map(|row| row.as_ref()[column].as_str());
        let width = cells().map(|cell| cell.width().min(widest)).max().unwrap_or(0);
        let flush_right = is_flush_right(column);
        for (line, cell) in lines.iter_mut().zip(cells()) {
            let padding = padding(cell, width);
            line.extend(if flush_right { [&padding, cell, "  "] } else { [cell, &padding, "  "] });
        }
    }
    lines.iter().map(|line| line.trim_end().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_and_combining_characters_line_up() {
        let rows = [["数学", "1"], ["e\u{301}", "22"], ["abcde", "3"]];
        let lines = columns(&rows.map(|row| row.map(String::from)), 60, |column| column == 1);
        assert_eq!(lines, ["数学    1", "e\u{301}      22", "abcde   3"]);
        assert_eq!(wrap("- ", "数学 数学 a-long-word", 9), ["- 数学", "  数学", "  a-long-word"]);
    }
}
