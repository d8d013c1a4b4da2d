//! Changes as unified diffs in git's format: whole for a program, and abridged for a person.

use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use fumehood_record::units::Size;
use fumehood_record::{Blob, BlobRef, Source};
use similar::{Algorithm, DiffTag};

use super::{Plan, Status, Step};
use crate::edit::Node;
use fumehood_runtime::Result;

/// A larger file is not compared line by line: a patch replaces it whole, and a person gets its size.
const MAX_COMPARED: u64 = 4 << 20;
/// Once a person has been shown this much, further files are given by their sizes.
const MAX_SHOWN: usize = 16 << 20;
/// The time to look for the shortest diff of one file, and of all. Past it diffs are only longer.
const PATIENCE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(10)];
const CONTEXT: usize = 3;
const NO_NEWLINE: &[u8] = b"\n\\ No newline at end of file\n";
/// git's name for the empty file, by which `patch` knows that one is to be made or removed.
const EMPTY: &str = "e69de29";
const LINK: u32 = 0o120_000;

/// A file or a link, as it is before or after.
struct Side {
    content: Content,
    mode: u32,
}

enum Content {
    Stored(BlobRef),
    /// A link's target, or a text of a merge.
    AtHand(Blob),
}

struct Printer<'a> {
    source: &'a dyn Source,
    out: &'a mut dyn Write,
    name: &'a Path,
    for_person: bool,
    written: usize,
    deadline: Instant,
}

/// Writes every change that is not refused, removals first.
pub(super) fn write(
    plan: &Plan,
    source: &dyn Source,
    out: &mut dyn Write,
    name: &Path,
) -> Result<()> {
    let mut printer = Printer::new(source, out, name, false);
    let accepted = plan.steps().filter(|(_, step)| !step.status.is_left_out());
    let (removals, others): (Vec<_>, Vec<_>) =
        accepted.partition(|(_, step)| matches!(step.edit.after, Node::Absent | Node::Dir));
    removals.into_iter().chain(others).try_for_each(|(path, step)| printer.step(plan, path, step))
}

/// What a person reads before saying yes.
pub(super) fn review(plans: &[Plan], source: &dyn Source) -> Result<String> {
    let mut bytes = Vec::new();
    let mut printer = Printer::new(source, &mut bytes, Path::new("the diff"), true);
    for plan in plans {
        let open =
            |(_, step): &(_, &Step)| step.status != Status::Already && !step.status.is_left_out();
        plan.steps().filter(open).try_for_each(|(path, step)| printer.step(plan, path, step))?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Side {
    fn of(node: &Node, mode: Option<u32>, exact: bool) -> Option<Self> {
        let mode = match mode.unwrap_or(0o644) {
            mode if exact => mode,
            mode if mode & 0o100 != 0 => 0o755,
            _ => 0o644,
        };
        match node {
            Node::File(blob) => {
                Some(Self { content: Content::Stored(*blob), mode: 0o100_000 | mode })
            }
            Node::Link(text) => {
                Some(Self { content: Content::AtHand(Blob::new(text.as_str())), mode: LINK })
            }
            _ => None,
        }
    }

    fn reference(&self) -> BlobRef {
        match &self.content {
            Content::Stored(blob) => *blob,
            Content::AtHand(text) => text.reference(),
        }
    }
}

impl<'a> Printer<'a> {
    fn new(
        source: &'a dyn Source,
        out: &'a mut dyn Write,
        name: &'a Path,
        for_person: bool,
    ) -> Self {
        Self { source, out, name, for_person, written: 0, deadline: Instant::now() + PATIENCE[1] }
    }

    fn put(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.written += bytes.as_ref().len();
        self.out.write_all(bytes.as_ref()).map_err(|error: io::Error| {
            let action = format!("write {}", self.name.display());
            fumehood_record::Error::Io { action, error }.into()
        })
    }

    fn step(&mut self, plan: &Plan, path: &str, step: &Step) -> Result<()> {
        let is_file = step.found.kind == Some(fumehood_record::Kind::File);
        let mode = step.found.permissions.filter(|_| is_file).map(|permissions| permissions.mode);
        // Without the host's file, the edit alone says what the modes are.
        let usual = |is_executable| if is_executable { 0o755 } else { 0o644 };
        let old_mode = mode.or(step.edit.executable.map(|flag| usual(!flag)));
        let new_mode = plan.mode(step).or(step.edit.executable.map(usual));
        let mut old = Side::of(&step.asked().before, old_mode, self.for_person);
        let mut new = Side::of(&step.asked().after, new_mode, self.for_person);
        // A person is shown what will happen to the host's copy.
        if let (Some(old), Some(new), Some(merge)) = (&mut old, &mut new, &step.merge)
            && self.for_person
        {
            old.content = Content::AtHand(merge.host.clone());
            new.content = Content::AtHand(merge.result.clone());
        }
        match (&old, &new) {
            (None, None) => Ok(()),
            (Some(a), Some(b)) if (a.mode == LINK) != (b.mode == LINK) => {
                self.file(path, Some(a), None)?;
                self.file(path, None, Some(b))
            }
            _ => self.file(path, old.as_ref(), new.as_ref()),
        }
    }

    fn file(&mut self, path: &str, old: Option<&Side>, new: Option<&Side>) -> Result<()> {
        let [a, b] = ["a", "b"].map(|side| quote(&format!("{side}/{path}"), self.for_person));
        self.put(format!("diff --git {a} {b}\n"))?;
        let sizes = [old, new].map(|side| side.map_or(0, |side| side.reference().size));
        match [old, new].map(|side| side.map(|side| side.mode)) {
            [None, Some(mode)] => self.put(format!("new file mode {mode:o}\n"))?,
            [Some(mode), None] => self.put(format!("deleted file mode {mode:o}\n"))?,
            [Some(old), Some(new)] if old != new || (old == LINK && !self.for_person) => {
                self.put(format!("old mode {old:o}\nnew mode {new:o}\n"))?;
            }
            _ => {}
        }
        if old.zip(new).is_some_and(|(old, new)| old.reference() == new.reference()) {
            return Ok(());
        }
        if sizes == [0, 0] {
            let [old, new] = [old, new].map(|side| side.map_or("0000000", |_| EMPTY));
            return self.put(format!("index {old}..{new}\n"));
        }
        let summary =
            |why| format!("({why}: {} before, {} after)\n", Size(sizes[0]), Size(sizes[1]));
        let large = sizes[0].max(sizes[1]) > MAX_COMPARED;
        if self.for_person && (large || self.written > MAX_SHOWN) {
            return self.put(summary("too much to show; --patch has it"));
        }
        let blobs = [self.blob(old)?, self.blob(new)?];
        let (a, b) = (old.map_or("/dev/null", |_| &a), new.map_or("/dev/null", |_| &b));
        let names = format!("--- {a}\n+++ {b}\n");
        if large {
            self.put(names)?;
            return self.replace_whole(&blobs);
        }
        let (old, new) = (blobs[0].to_vec()?, blobs[1].to_vec()?);
        if self.for_person && (old.contains(&0) || new.contains(&0)) {
            return self.put(summary("binary"));
        }
        self.put(names)?;
        self.hunks(&old, &new)
    }

    fn blob(&self, side: Option<&Side>) -> Result<Blob> {
        Ok(match side.map(|side| &side.content) {
            Some(Content::Stored(blob)) => self.source.blob(*blob)?,
            Some(Content::AtHand(text)) => text.clone(),
            None => Blob::new([]),
        })
    }

    fn hunks(&mut self, old: &[u8], new: &[u8]) -> Result<()> {
        let [old, new] = [old, new].map(|b| b.split_inclusive(|&b| b == b'\n').collect::<Vec<_>>());
        let deadline = self.deadline.min(Instant::now() + PATIENCE[0]);
        let ops =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
        for hunk in similar::group_diff_ops(ops, CONTEXT) {
            let Some(first) = hunk.first() else { continue };
            let old_lines = hunk.iter().map(|op| op.old_range().len()).sum();
            let new_lines = hunk.iter().map(|op| op.new_range().len()).sum();
            self.put(header([
                (first.old_range().start, old_lines),
                (first.new_range().start, new_lines),
            ]))?;
            for op in hunk {
                if op.tag() == DiffTag::Equal {
                    self.lines(" ", &old[op.old_range()])?;
                } else {
                    self.lines("-", &old[op.old_range()])?;
                    self.lines("+", &new[op.new_range()])?;
                }
            }
        }
        Ok(())
    }

    fn lines(&mut self, sign: &str, lines: &[&[u8]]) -> Result<()> {
        for line in lines {
            self.put(sign)?;
            self.put(line)?;
            if !line.ends_with(b"\n") {
                self.put(NO_NEWLINE)?;
            }
        }
        Ok(())
    }

    /// One hunk that removes every line and adds every line, with neither file in memory.
    fn replace_whole(&mut self, blobs: &[Blob; 2]) -> Result<()> {
        let mut counts = [(0, 0); 2];
        for (blob, (_, count)) in blobs.iter().zip(&mut counts) {
            each_piece(blob, |_, starts_line| {
                *count += usize::from(starts_line);
                Ok(())
            })?;
        }
        self.put(header(counts))?;
        for (blob, sign) in blobs.iter().zip(["-", "+"]) {
            let ended = each_piece(blob, |piece, starts_line| {
                self.put(if starts_line { sign } else { "" })?;
                self.put(piece)
            })?;
            if !ended {
                self.put(NO_NEWLINE)?;
            }
        }
        Ok(())
    }
}

/// Visits a blob in pieces that cross no line's end, and says whether its last line has one.
fn each_piece(blob: &Blob, mut visit: impl FnMut(&[u8], bool) -> Result<()>) -> Result<bool> {
    let (mut buffer, mut offset, mut starts_line) = (vec![0; 1 << 20], 0, true);
    while offset < blob.reference().size {
        let length = blob.read_at(offset, &mut buffer)?;
        for piece in buffer[..length].split_inclusive(|&byte| byte == b'\n') {
            visit(piece, starts_line)?;
            starts_line = piece.ends_with(b"\n");
        }
        offset += length as u64;
    }
    Ok(starts_line)
}

/// A hunk's header, from each side's number of lines before it and in it.
fn header(sides: [(usize, usize); 2]) -> String {
    let [old, new] = sides.map(|(before, lines)| match lines {
        0 => format!("{before},0"),
        1 => format!("{}", before + 1),
        _ => format!("{},{lines}", before + 1),
    });
    format!("@@ -{old} +{new} @@\n")
}

/// A name as git quotes it, on one line. For a person, letters beyond ASCII stay as they are.
fn quote(name: &str, for_person: bool) -> String {
    let is_bare = |c: char| {
        (c.is_ascii_graphic() && !matches!(c, '"' | '\\')) || (for_person && c.is_alphanumeric())
    };
    if name.chars().all(is_bare) {
        return name.to_owned();
    }
    let escape = |c: char| match c {
        _ if is_bare(c) || c == ' ' => c.to_string(),
        '"' | '\\' | '\n' | '\t' | '\r' => c.escape_default().to_string(),
        _ => c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
    };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}
