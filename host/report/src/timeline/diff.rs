//! The lines in which two versions of a file differ.

use std::time::Instant;

use serde::Serialize;
use similar::{Algorithm, DiffTag};

use crate::text::clip_middle;

/// How many unchanged lines are shown around a change.
const CONTEXT: usize = 3;
/// How many lines of one file's diff are kept.
const MOST_LINES: usize = 2000;
/// How many characters of one line are kept.
const LONGEST_LINE: usize = 2000;

/// A unified diff.
#[derive(Debug, Default, Serialize)]
pub struct Diff {
    pub(crate) added: usize,
    pub(crate) removed: usize,
    /// Each starts with a space, `+` or `-`, or with `@` for the start of a hunk.
    lines: Vec<String>,
    /// How many more lines it has.
    left_out: usize,
}

impl Diff {
    /// Compares two texts. Past the deadline the diff is still right, and may be longer than it need be.
    pub fn new(before: &str, after: &str, deadline: Instant) -> Self {
        let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let ops =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
        let mut diff = Self::default();
        for hunk in similar::group_diff_ops(ops, CONTEXT) {
            let Some(first) = hunk.first() else { continue };
            let (old_line, new_line) = (first.old_range().start + 1, first.new_range().start + 1);
            diff.push('@', &[&format!("{old_line} {new_line}\n")]);
            for op in hunk {
                if op.tag() == DiffTag::Equal {
                    diff.push(' ', &old[op.old_range()]);
                } else {
                    diff.removed += op.old_range().len();
                    diff.added += op.new_range().len();
                    diff.push('-', &old[op.old_range()]);
                    diff.push('+', &new[op.new_range()]);
                }
            }
        }
        diff
    }

    /// About how many bytes it takes in a page.
    pub fn size(&self) -> usize {
        self.lines.iter().map(String::len).sum()
    }

    /// Adds lines with their ends, so that a change of line ends alone can be seen.
    fn push(&mut self, sign: char, lines: &[&str]) {
        let kept = lines.len().min(MOST_LINES - self.lines.len());
        self.lines.extend(
            lines[..kept].iter().map(|line| format!("{sign}{}", clip_middle(line, LONGEST_LINE))),
        );
        self.left_out += lines.len() - kept;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_diff_has_context_and_counts_what_it_leaves_out() {
        let deadline = Instant::now() + Duration::from_secs(60);
        let diff = Diff::new("1\n2\n3\n4\n5\n6", "1\n2\n3\n4\nfive\n6", deadline);
        assert_eq!(diff.lines, ["@2 2\n", " 2\n", " 3\n", " 4\n", "-5\n", "+five\n", " 6"]);
        let long = Diff::new("", &"x\n".repeat(3000), deadline);
        assert_eq!([long.added, long.lines.len(), long.left_out], [3000, 2000, 1001]);
    }
}
