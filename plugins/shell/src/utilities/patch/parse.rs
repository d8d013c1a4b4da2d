//! Reads unified diffs, with git's headers.

use std::mem::swap;

use crate::call::Result;

/// The changes to one file.
#[derive(Clone, Default)]
pub(super) struct FilePatch<'a> {
    /// Its name before, unless it is new.
    pub(super) old: Option<String>,
    /// Its name after, unless it is removed.
    pub(super) new: Option<String>,
    pub(super) is_rename: bool,
    pub(super) is_executable: Option<bool>,
    pub(super) hunks: Vec<Hunk<'a>>,
}

#[derive(Clone)]
pub(super) struct Hunk<'a> {
    pub(super) old: Side<'a>,
    pub(super) new: Side<'a>,
    /// How many lines of context it starts with.
    pub(super) lead: usize,
    /// How many it ends with.
    pub(super) trail: usize,
    /// The hunk as it was written.
    pub(super) text: &'a [u8],
}

#[derive(Clone)]
pub(super) struct Side<'a> {
    /// The index of its first line in the file.
    pub(super) start: usize,
    pub(super) lines: Vec<&'a [u8]>,
    length: usize,
}

impl FilePatch<'_> {
    pub(super) fn creates(&self) -> bool {
        let is_from_nothing = |hunk: &Hunk<'_>| hunk.old.lines.is_empty() && hunk.old.start == 0;
        self.old.is_none() || self.hunks.first().is_some_and(is_from_nothing)
    }

    pub(super) fn reversed(mut self) -> Self {
        swap(&mut self.old, &mut self.new);
        self.hunks.iter_mut().for_each(|hunk| swap(&mut hunk.old, &mut hunk.new));
        self.is_executable = self.is_executable.map(|is_executable| !is_executable);
        self
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    number: usize,
}

impl<'a> Reader<'a> {
    fn line(&mut self) -> Option<&'a [u8]> {
        let line = self.rest.split_inclusive(|&byte| byte == b'\n').next()?;
        self.rest = &self.rest[line.len()..];
        self.number += 1;
        Some(line)
    }

    /// Reads a hunk's lines. `start` is the text from its header on.
    fn hunk(&mut self, header: &str, start: &'a [u8]) -> Option<Hunk<'a>> {
        let mut ranges = header.split(' ').skip(1);
        let mut old = side(ranges.next()?.strip_prefix('-')?)?;
        let mut new = side(ranges.next()?.strip_prefix('+')?)?;
        let mut marks = Vec::new();
        while old.lines.len() < old.length || new.lines.len() < new.length {
            let line = self.line()?;
            // Editors strip the space from an empty line of context.
            let (mark, mut text) = if line == b"\n" { (b' ', line) } else { (line[0], &line[1..]) };
            if self.rest.starts_with(b"\\") {
                self.line();
                text = text.strip_suffix(b"\n").unwrap_or(text);
            }
            old.lines.extend(b" -".contains(&mark).then_some(text));
            new.lines.extend(b" +".contains(&mark).then_some(text));
            marks.push(b" -+".contains(&mark).then_some(mark)?);
        }
        let is_context = |mark: &&u8| **mark == b' ';
        (old.lines.len() == old.length && new.lines.len() == new.length).then(|| Hunk {
            old,
            new,
            lead: marks.iter().take_while(is_context).count(),
            trail: marks.iter().rev().take_while(is_context).count(),
            text: &start[..start.len() - self.rest.len()],
        })
    }
}

pub(super) fn patches(text: &[u8]) -> Result<Vec<FilePatch<'_>>> {
    let mut reader = Reader { rest: text, number: 0 };
    let mut patches: Vec<FilePatch<'_>> = Vec::new();
    // Whether the last patch has had a `diff --git` line, and no names since.
    let mut is_in_header = false;
    loop {
        let start = reader.rest;
        let Some(line) = reader.line().map(String::from_utf8_lossy) else { return Ok(patches) };
        if let Some(names) = line.trim_end().strip_prefix("diff --git ") {
            let (old, new) = names.split_once(" b/").unwrap_or((names, names));
            patches.push(FilePatch {
                old: name(old),
                new: name(&format!("b/{new}")),
                ..FilePatch::default()
            });
            is_in_header = true;
        } else if line.starts_with("--- ") && reader.rest.starts_with(b"+++ ") {
            let next = String::from_utf8_lossy(reader.line().unwrap_or_default());
            let header = patches.pop_if(|_| std::mem::take(&mut is_in_header)).unwrap_or_default();
            patches.push(FilePatch { old: name(&line[4..]), new: name(&next[4..]), ..header });
        } else if let Some(patch) = patches.last_mut() {
            if line.starts_with("@@ ") {
                let hunk = reader.hunk(&line, start).ok_or_else(|| {
                    let hint = "the numbers of lines in its @@ header are not those of the hunk";
                    format!("**** malformed patch at line {}: {hint}", reader.number)
                })?;
                patch.hunks.push(hunk);
            } else if is_in_header {
                read_git_header(line.trim_end(), patch)?;
            }
        }
    }
}

fn read_git_header(line: &str, patch: &mut FilePatch<'_>) -> Result<()> {
    if line.starts_with("GIT binary patch")
        || line.starts_with("Binary files")
        || line.starts_with("copy from")
    {
        return Err(format!("{line}: only changes to text can be applied").into());
    }
    patch.is_rename |= line.starts_with("rename from ");
    patch.old.take_if(|_| line.starts_with("new file mode "));
    patch.new.take_if(|_| line.starts_with("deleted file mode "));
    if line.starts_with("new mode ") || line == "new file mode 100755" {
        patch.is_executable = Some(line.ends_with("755"));
    }
    Ok(())
}

/// The name in a header, unless that says that there is no such file.
fn name(text: &str) -> Option<String> {
    let text = text.trim_end_matches(['\r', '\n']);
    let (name, date) = text.split_once('\t').unwrap_or((text.trim_end(), ""));
    (name != "/dev/null" && !date.starts_with("1970-01-01 00:00:00"))
        .then(|| name.trim_matches('"').to_owned())
}

fn side<'a>(range: &str) -> Option<Side<'a>> {
    let (first, length) = range.split_once(',').unwrap_or((range, "1"));
    let first: usize = first.parse().ok()?;
    let length = length.parse().ok()?;
    Some(Side {
        start: if length == 0 { first } else { first.saturating_sub(1) },
        lines: Vec::new(),
        length,
    })
}
