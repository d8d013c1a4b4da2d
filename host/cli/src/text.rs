//! Making text safe and readable in a terminal.

use std::borrow::Cow;
use std::fmt::Write;
use std::io;

pub(crate) use fumehood_eval::time;
use fumehood_record::terminal::is_active;
pub(crate) use fumehood_record::terminal::{count, include_option, line, plain, shell_word};
use fumehood_report::text::columns;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Writes a value as JSON, with the characters escaped that JSON allows and terminals act on.
pub(crate) fn write_json(out: impl io::Write, value: &impl Serialize) -> io::Result<()> {
    struct Inert;
    impl Formatter for Inert {
        fn write_string_fragment<W: io::Write + ?Sized>(
            &mut self,
            out: &mut W,
            text: &str,
        ) -> io::Result<()> {
            out.write_all(escape_json(text).as_bytes())
        }

        fn write_raw_fragment<W: io::Write + ?Sized>(
            &mut self,
            out: &mut W,
            text: &str,
        ) -> io::Result<()> {
            self.write_string_fragment(out, text)
        }
    }
    Ok(value.serialize(&mut Serializer::with_formatter(out, Inert))?)
}

fn escape_json(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_active(c) && c != '\t' {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// Canonical JSON, indented. It works on the text, so that no number loses a digit.
pub(crate) fn indented(canonical: &str) -> String {
    const DEEPEST: usize = 12;
    let text = escape_json(canonical);
    let mut out = String::new();
    let (mut depth, mut quoted, mut escaped) = (0usize, false, false);
    let mut chars = text.chars().peekable();
    let new_line = |out: &mut String, depth: usize| {
        out.push('\n');
        out.extend(std::iter::repeat_n("  ", depth.min(DEEPEST)));
    };
    while let Some(c) = chars.next() {
        if !quoted && matches!(c, '}' | ']') {
            depth = depth.saturating_sub(1);
            new_line(&mut out, depth);
        }
        out.push(c);
        match c {
            _ if quoted => (quoted, escaped) = (escaped || c != '"', !escaped && c == '\\'),
            '"' => quoted = true,
            ':' => out.push(' '),
            ',' => new_line(&mut out, depth),
            '{' | '[' => match chars.next_if(|next| matches!(next, '}' | ']')) {
                Some(close) => out.push(close),
                None => {
                    depth += 1;
                    new_line(&mut out, depth);
                }
            },
            _ => {}
        }
    }
    out
}

/// Rows in columns. Each cell is kept to one line.
pub(crate) fn table<const N: usize>(rows: &[[String; N]]) -> String {
    const WIDEST: usize = 72;
    let rows: Vec<[String; N]> =
        rows.iter().map(|row| row.each_ref().map(|cell| line(cell))).collect();
    columns(&rows, WIDEST, |_| false).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_reaches_a_terminal_that_it_would_act_on() {
        let text = "a\x1b[2J\r\n\u{9b}\u{202e}\rb\té";
        assert_eq!(plain(text), "a\\u{1b}[2J\n\\u{9b}\\u{202e}\\rb\té");
        assert!(!line(text).contains(is_active));
        let mut encoded = Vec::new();
        write_json(&mut encoded, &text).unwrap();
        let encoded = String::from_utf8(encoded).unwrap();
        assert!(!encoded.contains(is_active));
        assert_eq!(serde_json::from_str::<String>(&encoded).unwrap(), text);
    }

    #[test]
    fn indenting_changes_only_white_space() {
        let text = r#"{"a":[],"b":[1,{"c":"x\\","d":"\",:{"}],"e":123456789012345678901234567890}"#;
        let expected = "{\n  \"a\": [],\n  \"b\": [\n    1,\n    {\n      \"c\": \"x\\\\\",\n      \"d\": \"\\\",:{\"\n    }\n  ],\n  \"e\": 123456789012345678901234567890\n}";
        assert_eq!(indented(text), expected);
    }
}
