//! The lines in which two texts differ, in diff's formats.

use std::borrow::Cow;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

use super::columns::Columns;
use crate::options::Options;

/// How much of a file is searched for the NUL that makes it binary.
const SNIFFED: usize = 8000;
/// How much of a function's first line git puts in a hunk's header.
const HEADING: usize = 80;

/// What does not count as a difference.
pub(crate) struct Rules {
    case: bool,
    all_space: bool,
    space_change: bool,
    trailing_space: bool,
    carriage_return: bool,
    /// Whether a hunk that could be in several places goes where git would put it.
    is_like_git: bool,
}

pub(crate) struct Comparison<'a> {
    old: Vec<&'a [u8]>,
    new: Vec<&'a [u8]>,
    hunks: Vec<Hunk>,
}

pub(crate) fn is_binary(content: &[u8]) -> bool {
    content[..content.len().min(SNIFFED)].contains(&0)
}

impl Rules {
    pub(crate) fn of(options: &Options) -> Self {
        Self {
            case: options.has("i"),
            all_space: options.has("w"),
            space_change: options.has("b"),
            trailing_space: options.has("Z"),
            carriage_return: options.has("strip-trailing-cr"),
            is_like_git: false,
        }
    }

    pub(crate) fn like_git(self) -> Self {
        Self { is_like_git: true, ..self }
    }

    /// What is compared of a line.
    fn key<'a>(&self, line: &'a [u8]) -> Cow<'a, [u8]> {
        let mut key = Cow::from(line);
        if self.all_space {
            key.to_mut().retain(|byte| !byte.is_ascii_whitespace());
        } else if self.space_change {
            let blank = |byte: &u8| if byte.is_ascii_whitespace() { b' ' } else { *byte };
            key = line.trim_ascii_end().iter().map(blank).collect();
            key.to_mut().dedup_by(|second, first| [*first, *second] == *b"  ");
        } else if self.trailing_space {
            key = line.trim_ascii_end().into();
        } else if self.carriage_return
            && let Some(text) = line.strip_suffix(b"\r\n")
        {
            key = [text, b"\n"].concat().into();
        }
        if self.case {
            key.to_mut().make_ascii_lowercase();
        }
        key
    }
}

impl<'a> Comparison<'a> {
    pub(crate) fn new(old: &'a [u8], new: &'a [u8], rules: &Rules) -> Self {
        let is_same = old == new;
        let split = |text: &'a [u8]| Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n'));
        let [old, new] = [old, new].map(split);
        if is_same {
            return Self { old, new, hunks: Vec::new() };
        }
        let mut input = InternedInput::default();
        input.update_before(old.iter().map(|line| rules.key(line)));
        input.update_after(new.iter().map(|line| rules.key(line)));
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        if rules.is_like_git {
            diff.postprocess_lines(&input);
        } else {
            diff.postprocess_no_heuristic(&input);
        }
        Self { hunks: diff.hunks().collect(), old, new }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.hunks.is_empty()
    }

    pub(crate) fn added(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.after.len()).sum()
    }

    pub(crate) fn removed(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.before.len()).sum()
    }

    /// Each line that is added, with its number.
    pub(crate) fn added_lines(&self) -> impl Iterator<Item = (usize, &'a [u8])> {
        let added = self.hunks.iter().flat_map(|hunk| indices(&hunk.after));
        added.map(|index| (index + 1, self.new[index]))
    }

    pub(super) fn write_normal(&self, out: &mut Vec<u8>) {
        let numbers = |range: &Range<u32>| match range.len() {
            0 | 1 => range.end.to_string(),
            _ => format!("{},{}", range.start + 1, range.end),
        };
        for hunk in &self.hunks {
            let letter = match hunk {
                _ if hunk.is_pure_insertion() => 'a',
                _ if hunk.is_pure_removal() => 'd',
                _ => 'c',
            };
            out.extend(
                format!("{}{letter}{}\n", numbers(&hunk.before), numbers(&hunk.after)).bytes(),
            );
            write_lines("< ", &self.old[indices(&hunk.before)], out);
            if letter == 'c' {
                out.extend(b"---\n");
            }
            write_lines("> ", &self.new[indices(&hunk.after)], out);
        }
    }

    pub(super) fn write_side_by_side(&self, columns: &Columns, out: &mut Vec<u8>) {
        let mut old = self.old.iter().copied();
        let mut new = self.new.iter().copied();
        let end = self.old.len() as u32;
        let mut position = 0;
        for hunk in self.hunks.iter().chain([&Hunk { before: end..end, after: 0..0 }]) {
            for _ in position..hunk.before.start {
                let [left, right] = [old.next(), new.next()];
                if columns.shows_common {
                    columns.write(left, b' ', right, out);
                }
            }
            let changed = hunk.before.len().min(hunk.after.len());
            (0..changed).for_each(|_| columns.write(old.next(), b'|', new.next(), out));
            (changed..hunk.after.len()).for_each(|_| columns.write(None, b'>', new.next(), out));
            (changed..hunk.before.len()).for_each(|_| columns.write(old.next(), b'<', None, out));
            position = hunk.before.end;
        }
    }

    /// Writes the hunks. With `has_headings`, each names the function that it is in.
    pub(crate) fn write_unified(&self, context: usize, has_headings: bool, out: &mut Vec<u8>) {
        let numbers = |start: usize, end: usize| match end - start {
            0 => format!("{start},0"),
            1 => end.to_string(),
            length => format!("{},{length}", start + 1),
        };
        let are_near = |first: &Hunk, second: &Hunk| {
            (second.before.start - first.before.end) as usize <= context.saturating_mul(2)
        };
        for group in self.hunks.chunk_by(are_near) {
            let first = &group[0];
            let last = &group[group.len() - 1];
            let lead = context.min(first.before.start as usize).min(first.after.start as usize);
            let trail = context.min(self.old.len() - last.before.end as usize);
            let mut position = first.before.start as usize - lead;
            let end = last.before.end as usize + trail;
            let old = numbers(position, end);
            let new = numbers(first.after.start as usize - lead, last.after.end as usize + trail);
            out.extend(format!("@@ -{old} +{new} @@").bytes());
            if has_headings && let Some(heading) = self.heading(position) {
                out.extend([b" ", heading].concat());
            }
            out.push(b'\n');
            for hunk in group {
                write_lines(" ", &self.old[position..hunk.before.start as usize], out);
                write_lines("-", &self.old[indices(&hunk.before)], out);
                write_lines("+", &self.new[indices(&hunk.after)], out);
                position = hunk.before.end as usize;
            }
            write_lines(" ", &self.old[position..end], out);
        }
    }

    fn heading(&self, position: usize) -> Option<&'a [u8]> {
        let starts_name = |line: &&&[u8]| line[0].is_ascii_alphabetic() || b"_$".contains(&line[0]);
        let line = self.old[..position].iter().rev().find(starts_name)?;
        Some(line[..line.len().min(HEADING)].trim_ascii_end())
    }
}

fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

fn write_lines(mark: &str, lines: &[&[u8]], out: &mut Vec<u8>) {
    for line in lines {
        out.extend_from_slice(mark.as_bytes());
        out.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            out.extend(b"\n\\ No newline at end of file\n");
        }
    }
}
