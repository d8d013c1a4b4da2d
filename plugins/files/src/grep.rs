//! The `grep` tool.

use std::collections::VecDeque;

use fumehood_sdk::fs::{self, Kind};
use fumehood_sdk::{Context, Result, anyhow, ensure, input, output, tool};
use page::Next;
use regex::{Regex, RegexBuilder};

use crate::lookalike;
use crate::text::{self, Text};
use crate::walk::{Pattern, Skipped, Walk};
use crate::window::Window;

const DEFAULT_LIMIT: usize = 100;
const MAX_CONTEXT: usize = 50;
const MAX_PATTERN: usize = 64 << 10;
/// The largest file that a walk searches. Each file that it reads goes on record.
const MAX_WALKED: u64 = 16 << 20;
/// The most bytes that are shown of one line.
const WIDTH: usize = 300;

#[input]
struct Grep {
    /// A regular expression, with no look-around or backreferences.
    pattern: String,
    /// A file or folder. Default: the working folder.
    path: Option<String>,
    /// Only these files, such as `*.py`. A leading `!` excludes.
    glob: Option<String>,
    /// The pattern is plain text.
    #[serde(default)]
    fixed: bool,
    #[serde(default)]
    ignore_case: bool,
    /// Lines to show around each match.
    #[serde(default)]
    context: usize,
    /// Give only the paths.
    #[serde(default)]
    files_only: bool,
    /// The most matches. Default: 100.
    limit: Option<usize>,
    /// From `next`.
    offset: Option<usize>,
}

#[output]
struct Matches {
    #[schemars(extend("x-text" = "{path}\n{lines}"))]
    files: Vec<Matched>,
    /// What could not be searched, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<Next>,
}

#[output]
struct Matched {
    path: String,
    /// `12:text` for a match on line 12, `13-text` for context. `…` marks a cut in a long line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<String>,
}

/// Searches text files for lines that match. Skips binary files and links.
#[tool(read_only)]
fn grep(input: Grep) -> Result<Matches> {
    ensure!(input.context <= MAX_CONTEXT, "context may be at most {MAX_CONTEXT} lines");
    let root = lookalike::find(input.path.as_deref().unwrap_or("."))?;
    let mut search = Search {
        regex: compile(&input)?,
        window: Window::new(input.offset, input.limit.unwrap_or(DEFAULT_LIMIT))?,
        input: &input,
        files: Vec::new(),
    };
    let skipped = if fs::metadata(&root)?.kind == Kind::Dir {
        search.folder(&root)?.into_list()
    } else {
        let bytes = text::load_unpacked(&root)?;
        let text = Text::decode(&bytes).with_context(|| format!("{root} is binary, not text"))?;
        search.ensure_searchable(&root, &text)?;
        search.file(root, text.body());
        Vec::new()
    };
    Ok(Matches { files: search.files, skipped, next: search.window.next() })
}

fn compile(input: &Grep) -> Result<Regex> {
    let pattern = &input.pattern;
    ensure!(pattern.len() <= MAX_PATTERN, "the pattern is over the limit of {MAX_PATTERN} bytes");
    ensure!(!pattern.contains('\n'), "the pattern has a line break, and grep matches single lines");
    let source = if input.fixed { &regex::escape(pattern) } else { pattern };
    let mut builder = RegexBuilder::new(source);
    builder.case_insensitive(input.ignore_case).multi_line(true).crlf(true).build().map_err(
        |error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            anyhow!(
                "the pattern is not a valid regular expression: {cause}; set fixed for plain text"
            )
        },
    )
}

struct Search<'a> {
    input: &'a Grep,
    regex: Regex,
    window: Window,
    files: Vec<Matched>,
}

impl Search<'_> {
    fn folder(&mut self, root: &str) -> Result<Skipped> {
        let glob = self.input.glob.as_deref().filter(|glob| !glob.is_empty());
        let excludes = glob.is_some_and(|glob| glob.starts_with('!'));
        let filter = glob.map(|glob| Pattern::new(&glob[usize::from(excludes)..])).transpose()?;
        let mut walk = Walk::new(root, usize::MAX)?;
        while let Some(found) = walk.next() {
            let matched = filter
                .as_ref()
                .is_none_or(|filter| filter.matches(&found, root) || filter.matches(&found, "."));
            if matched && excludes {
                walk.leave(&found.path);
            }
            if matched == excludes || found.kind != Kind::File {
                continue;
            }
            let searched = text::load(&found.path, MAX_WALKED).and_then(|bytes| {
                if let Some(text) = Text::decode(&bytes) {
                    self.ensure_searchable(&found.path, &text)?;
                    self.file(found.path, text.body());
                }
                Ok(())
            });
            if let Err(error) = searched {
                walk.skipped.add(&error.to_string());
            }
            if self.window.next().is_some() {
                break;
            }
        }
        Ok(walk.skipped)
    }

    /// Refuses a file in which the pattern could be spelled in bytes that are not understood.
    fn ensure_searchable(&self, path: &str, text: &Text<'_>) -> Result<()> {
        ensure!(
            !text.lossy || self.input.pattern.is_ascii(),
            "{path} is not UTF-8, so only ASCII can be found in it; or save it as UTF-8"
        );
        Ok(())
    }

    fn file(&mut self, path: String, text: &str) {
        // One pass over the whole text rules out most files.
        if !self.regex.is_match(text) {
            return;
        }
        let cost = page::cost(&path) + r#"{"path":"","lines":[]},"#.len();
        if self.input.files_only {
            let found = text.lines().any(|line| self.regex.is_match(line));
            if found && !self.window.skips() && self.window.takes(cost) {
                self.files.push(Matched { path, lines: Vec::new() });
            }
        } else {
            let lines = self.lines(text, cost);
            self.files.extend((!lines.is_empty()).then_some(Matched { path, lines }));
        }
    }

    /// The matches that belong on this page, with their context.
    fn lines(&mut self, text: &str, mut overhead: usize) -> Vec<String> {
        let context = self.input.context;
        let (mut shown, mut before, mut last_shown) = (Vec::new(), VecDeque::new(), 0);
        let mut lines = (1..).zip(text.lines());
        while let Some(line) = lines.next() {
            if self.regex.is_match(line.1) && !self.window.skips() {
                let group = before.drain(..).chain([line]).chain(lines.clone().take(context));
                let group = group.filter(|&(number, _)| number > last_shown);
                let group: Vec<String> = group.map(|line| self.show(line)).collect();
                let cost: usize = group.iter().map(|line| page::cost(line) + 3).sum();
                if !self.window.takes(cost + std::mem::take(&mut overhead)) {
                    break;
                }
                shown.extend(group);
                last_shown = line.0 + context;
            } else {
                before.push_back(line);
                if before.len() > context {
                    before.pop_front();
                }
            }
        }
        shown
    }

    /// A numbered line. A long one is cut to the part around its first match.
    fn show(&self, (number, line): (usize, &str)) -> String {
        let found = self.regex.find(line);
        let start = found.filter(|_| line.len() > WIDTH).map_or(0, |found| found.start());
        let start = line.floor_char_boundary(start.saturating_sub(WIDTH / 3));
        let (mark, cut) =
            (if found.is_some() { ':' } else { '-' }, if start > 0 { "…" } else { "" });
        format!("{number}{mark}{cut}{}", page::clip(&line[start..], WIDTH))
    }
}
