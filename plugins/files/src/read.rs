//! The `read` tool.

use encoding_rs::UTF_8;
use fumehood_sdk::{Context, Result, ensure, fs, input, output, tool};

use crate::text::{self, Text};
use crate::{lookalike, path};

#[input]
struct Read {
    path: String,
    /// From 1. -20 reads the last 20 lines.
    start_line: Option<i64>,
    /// The last line to read.
    end_line: Option<usize>,
    /// Where to go on in a very long line.
    column: Option<usize>,
}

#[output]
#[derive(Default)]
struct Excerpt {
    path: String,
    /// The lines, with no numbers added.
    #[schemars(extend("x-text" = true, "x-first-line" = "start_line"))]
    content: String,
    start_line: usize,
    end_line: usize,
    total_lines: usize,
    /// The file's encoding, unless it is valid UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<String>,
    /// The file has CRLF line ends, which are shown as LF.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    crlf: bool,
    /// Where a copy was left, if the file is an image. A server shows that to the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    image: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<Position>,
}

/// Present if there is more: repeat the call with these fields.
#[output]
struct Position {
    start_line: usize,
    column: usize,
}

/// Reads a file's lines, or shows a PNG, JPEG, GIF or WebP image.
/// If a result has `next`, there is more: repeat the call with those fields.
#[tool(read_only)]
fn read(input: Read) -> Result<Excerpt> {
    let path = lookalike::find(&input.path)?;
    let bytes = text::load_unpacked(&path)?;
    let text = Text::decode(&bytes);
    if text.is_none() && is_image(&bytes) {
        let copy = format!("/out/{}", path::split(&path).1);
        fs::write(&copy, bytes)?;
        return Ok(Excerpt { path, image: Some(copy), ..Excerpt::default() });
    }
    let text = text.with_context(|| {
        let start = bytes[..bytes.len().min(16)].escape_ascii();
        format!("{path} is not text: it is {} bytes of binary data, starting {start}", bytes.len())
    })?;
    let body = text.body();
    let total_lines = body.lines().count();
    let start_line = first_line(input.start_line, total_lines);
    ensure!(
        start_line <= total_lines.max(1),
        "start_line {start_line} is past the end: {path} has {total_lines} lines"
    );
    let last = input.end_line.unwrap_or(usize::MAX);
    ensure!(last >= start_line, "end_line {last} is before start_line {start_line}");

    let column = input.column.unwrap_or(1).max(1);
    let lines = body.split_inclusive('\n').take(last).skip(start_line - 1);
    let wanted = gather(lines, column)
        .with_context(|| format!("column {column} is past the end of line {start_line}"))?;
    let content = page::fit_numbered(&wanted, format!("{total_lines}\\t").len());
    let shown = content.lines().count();
    let next = (content.len() < wanted.len()).then(|| match content.ends_with('\n') {
        true => Position { start_line: start_line + shown, column: 1 },
        false => Position { start_line, column: column + content.chars().count() },
    });
    let name = text.encoding.name();
    Ok(Excerpt {
        path,
        content: content.to_owned(),
        start_line,
        end_line: start_line + shown - 1,
        total_lines,
        encoding: match text.lossy {
            true => Some(format!("{name} with invalid bytes")),
            false => (text.encoding != UTF_8).then(|| name.to_owned()),
        },
        crlf: body.contains("\r\n"),
        image: None,
        next,
    })
}

fn is_image(bytes: &[u8]) -> bool {
    let starts: [&[u8]; 4] = [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"];
    let is_webp = bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP");
    is_webp || starts.iter().any(|start| bytes.starts_with(start))
}

fn first_line(asked: Option<i64>, total: usize) -> usize {
    let asked = asked.unwrap_or(1);
    let count = usize::try_from(asked.unsigned_abs()).unwrap_or(usize::MAX);
    if asked < 0 { total.saturating_sub(count) + 1 } else { count.max(1) }
}

/// Lines with LF ends, from a column of the first, until they overfill a page.
fn gather<'a>(lines: impl Iterator<Item = &'a str>, column: usize) -> Option<String> {
    let mut text = String::new();
    for line in lines {
        let skipped = if text.is_empty() { line.char_indices().nth(column - 1)?.0 } else { 0 };
        match line[skipped..].strip_suffix("\r\n") {
            Some(rest) => text.extend([rest, "\n"]),
            None => text.push_str(&line[skipped..]),
        }
        if page::is_full(text.len(), 0) {
            break;
        }
    }
    Some(text)
}
