//! The unified diff of two files, as `patch` and `git apply` read it.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

use crate::text::Text;

const CONTEXT: u32 = 3;

/// A file's label, and its bytes if it exists.
pub(crate) type Side<'a> = (&'a str, Option<&'a [u8]>);

/// Appends the difference between two files, if there is one.
pub(crate) fn write(out: &mut String, before: Side<'_>, after: Side<'_>) {
    if before.1 == after.1 {
        return;
    }
    let (a, b) = (label(before), label(after));
    let texts = [before.1, after.1].map(|bytes| Text::decode(bytes.unwrap_or_default()));
    let [Some(old), Some(new)] = texts else {
        return out.push_str(&format!("Binary files {a} and {b} differ\n"));
    };
    if old.whole == new.whole {
        return out.push_str(&match (before.1, after.1) {
            (None, _) => format!("Empty file {b} added\n"),
            (_, None) => format!("Empty file {a} deleted\n"),
            _ => format!("Files {a} and {b} differ only in encoding or in invalid bytes\n"),
        });
    }
    // A tab tells `patch` where a name with spaces ends.
    let end = |label: &str| if label.contains(' ') { "\t" } else { "" };
    out.push_str(&format!("--- {a}{}\n+++ {b}{}\n", end(&a), end(&b)));
    hunks(out, &old.whole, &new.whole);
}

fn label((name, bytes): Side<'_>) -> String {
    match bytes {
        None => "/dev/null".to_owned(),
        Some(_) if name.contains(char::is_control) => format!("{name:?}"),
        Some(_) => name.to_owned(),
    }
}

fn hunks(out: &mut String, old: &str, new: &str) {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let print = |out: &mut String, mark: char, range: Range<u32>| {
        let side = if mark == '+' { &input.after } else { &input.before };
        for &token in &side[range.start as usize..range.end as usize] {
            let line = input.interner[token];
            out.push(mark);
            out.push_str(line);
            if !line.ends_with('\n') {
                out.push_str("\n\\ No newline at end of file\n");
            }
        }
    };
    let changes: Vec<Hunk> = diff.hunks().collect();
    for group in changes.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let lead = first.before.start.min(CONTEXT);
        let trail = (input.before.len() as u32 - last.before.end).min(CONTEXT);
        let before = first.before.start - lead..last.before.end + trail;
        let after = first.after.start - lead..last.after.end + trail;
        out.push_str(&format!("@@ -{} +{} @@\n", span(&before), span(&after)));
        let mut from = before.start;
        for change in group {
            print(out, ' ', from..change.before.start);
            print(out, '-', change.before.clone());
            print(out, '+', change.after.clone());
            from = change.before.end;
        }
        print(out, ' ', from..before.end);
    }
}

fn span(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}
