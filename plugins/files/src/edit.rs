//! The `edit` tool. It splices bytes, so that all outside the replaced text stays as it was.

use std::borrow::Cow;

use encoding_rs::UTF_16LE;
use fumehood_sdk::{Context, Result, bail, ensure, fs, input, output, tool};
use memchr::memmem;

use crate::lookalike;
use crate::text::{self, MAX_FILE, Text, is_utf16, line_at};

/// How many places a result or an error names.
const NAMED: usize = 10;

#[input]
struct Edit {
    path: String,
    /// The exact text, with no line numbers. It must occur once, unless all is set.
    old: String,
    /// The text to put in its place.
    new: String,
    /// Replace every occurrence.
    #[serde(default)]
    all: bool,
}

#[output]
struct Edited {
    path: String,
    replacements: usize,
    /// The line where the first one starts.
    line: usize,
}

/// Replaces exact text in a file. Write line ends as LF: the file keeps its own line ends and encoding.
#[tool]
fn edit(input: Edit) -> Result<Edited> {
    let path = lookalike::find(&input.path)?;
    ensure!(!input.old.is_empty(), "old is empty; to create or replace a whole file, use write");
    ensure!(input.old != input.new, "old and new are the same, so there is nothing to change");
    let bytes = text::load(&path, MAX_FILE)?;
    let text = Text::decode(&bytes).with_context(|| format!("{path} is binary, not text"))?;
    // UTF-16 is edited as UTF-8, and converted back.
    let wide = is_utf16(text.encoding);
    ensure!(!(wide && text.lossy), "{path} is not valid UTF-16; use write to replace it");
    let source = if wide { text.whole.as_bytes() } else { &bytes };
    // A file with no UTF-8 beyond ASCII is in another encoding, which UTF-8 must not be mixed into.
    let is_foreign = text.lossy && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii());
    ensure!(
        !is_foreign || (input.old.is_ascii() && input.new.is_ascii()),
        "{path} is not UTF-8, so old and new must be ASCII; or save it as UTF-8"
    );

    let (old_lf, new_lf) = (input.old.replace("\r\n", "\n"), input.new.replace("\r\n", "\n"));
    // An edit that changes nothing but line ends must be meant to change them.
    let (view, old, new) = match old_lf == new_lf {
        true => (View::exact(source), &input.old, &input.new),
        false => (View::with_lf(source), &old_lf, &new_lf),
    };
    let absent = || format!("old does not occur in {path}{}", hint(text.body(), &old_lf, &new_lf));
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let starts: Vec<usize> = memmem::find_iter(&view.bytes, old).collect();
    let first = *starts.first().with_context(absent)?;
    if !input.all {
        unique(&view.bytes, old, &starts).with_context(|| path.clone())?;
    }
    let growth = starts.len() as u64 * new.len().saturating_sub(old.len()) as u64;
    let mib = MAX_FILE >> 20;
    ensure!(bytes.len() as u64 + growth <= MAX_FILE, "{path} would pass the limit of {mib} MiB");

    let mut edited = view.replace(&starts, old, new);
    if wide {
        let order = if text.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        edited = String::from_utf8(edited)?.encode_utf16().flat_map(order).collect();
    }
    fs::write(&path, edited)?;
    Ok(Edited { path, replacements: starts.len(), line: line_at(&view.bytes, first) })
}

fn unique(bytes: &[u8], old: &[u8], starts: &[usize]) -> Result<()> {
    let advice = "add surrounding text to make it unique, or set all";
    if let [only] = *starts {
        let overlaps = memmem::find(&bytes[only + 1..], old).is_some();
        let line = line_at(bytes, only);
        ensure!(!overlaps, "old occurs in overlapping places from line {line}; {advice}");
        return Ok(());
    }
    let lines: Vec<_> =
        starts.iter().take(NAMED).map(|&at| line_at(bytes, at).to_string()).collect();
    let more = if starts.len() > NAMED { " and more" } else { "" };
    bail!("old occurs {} times, on lines {}{more}; {advice}", starts.len(), lines.join(", "))
}

/// Says where a text that was not found comes closest.
fn hint(body: &str, old: &str, new: &str) -> String {
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let wanted = squeeze(old);
    let found = squeeze(body).find(&wanted).filter(|_| !wanted.is_empty());
    if let Some(at) = found {
        let mut seen = 0;
        let before = body.lines().take_while(|line| {
            seen += squeeze(line).len();
            seen <= at
        });
        return format!(
            "; it differs only in whitespace from {}",
            quote(body, before.count(), old)
        );
    }
    let first = old.lines().map(str::trim).find(|line| !line.is_empty());
    if let Some(at) = first.and_then(|first| body.find(first)) {
        let before = line_at(body.as_bytes(), at) - 1;
        return format!("; its first line is in {}", quote(body, before, old.trim_start()));
    }
    match body.find(new).filter(|_| !new.trim().is_empty()) {
        Some(at) => format!("; new is already on line {}", line_at(body.as_bytes(), at)),
        None => "; read the file again, and copy the text exactly".to_owned(),
    }
}

/// As many lines as `old` has, after skipping some.
fn quote(body: &str, skipped: usize, old: &str) -> String {
    let lines: Vec<&str> = body.lines().skip(skipped).take(old.lines().count()).collect();
    format!("the text at line {}:\n{}", skipped + 1, page::clip(&lines.join("\n"), 2000))
}

/// A file as it is searched, and the way back to its own bytes.
struct View<'a> {
    source: &'a [u8],
    bytes: Cow<'a, [u8]>,
    /// Where in `bytes` each LF is that lost its CR.
    stripped: Vec<usize>,
}

impl<'a> View<'a> {
    fn exact(source: &'a [u8]) -> Self {
        Self { source, bytes: source.into(), stripped: Vec::new() }
    }

    fn with_lf(source: &'a [u8]) -> Self {
        let (mut bytes, mut stripped, mut from) = (Vec::with_capacity(source.len()), Vec::new(), 0);
        for cr in memmem::find_iter(source, b"\r\n") {
            bytes.extend_from_slice(&source[from..cr]);
            stripped.push(bytes.len());
            from = cr + 1;
        }
        bytes.extend_from_slice(&source[from..]);
        Self { source, bytes: bytes.into(), stripped }
    }

    fn in_source(&self, offset: usize) -> usize {
        offset + self.stripped.partition_point(|&newline| newline < offset)
    }

    /// The source with `new` for `old` at each start. New lines end as the line that they are put in.
    fn replace(&self, starts: &[usize], old: &[u8], new: &[u8]) -> Vec<u8> {
        // What both texts begin and end with stays untouched, which matters where line ends are mixed.
        let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let tails = old[head..].iter().rev().zip(new[head..].iter().rev());
        let tail = tails.take_while(|(a, b)| a == b).count();
        let lf = &new[head..new.len() - tail];
        let crlf = lf.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);

        let last_newline = memchr::memrchr(b'\n', &self.bytes);
        let mut newlines = memchr::memchr_iter(b'\n', &self.bytes).peekable();
        let (mut edited, mut from) = (Vec::with_capacity(self.source.len()), 0);
        for &start in starts {
            while newlines.next_if(|&newline| newline < start + head).is_some() {}
            let newline = newlines.peek().copied().or(last_newline);
            let had_cr = newline.is_some_and(|at| self.stripped.binary_search(&at).is_ok());
            edited.extend_from_slice(&self.source[from..self.in_source(start + head)]);
            edited.extend_from_slice(if had_cr { &crlf } else { lf });
            from = self.in_source(start + old.len() - tail);
        }
        edited.extend_from_slice(&self.source[from..]);
        edited
    }
}
