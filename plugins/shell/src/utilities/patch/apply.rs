//! Finds where each hunk belongs in a file, by GNU patch's rules.

use super::parse::{FilePatch, Hunk};

pub(super) struct Applied<'a> {
    /// The new file, unless the whole patch was skipped.
    pub(super) content: Option<Vec<u8>>,
    /// What to say of the hunks that were not where they said.
    pub(super) notes: Vec<String>,
    pub(super) rejected: Vec<&'a [u8]>,
}

impl<'a> Applied<'a> {
    pub(super) fn skipped(patch: &FilePatch<'a>) -> Self {
        Self {
            content: None,
            notes: vec![
                "Reversed (or previously applied) patch detected!  Skipping patch.".to_owned(),
            ],
            rejected: patch.hunks.iter().map(|hunk| hunk.text).collect(),
        }
    }
}

fn split(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

/// Whether the file has had this patch already.
pub(super) fn is_applied(patch: &FilePatch<'_>, old: &[u8]) -> bool {
    let lines = split(old);
    let fits = |patch: &FilePatch<'_>| {
        patch.hunks.first().is_some_and(|hunk| locate(hunk, &lines, 0, hunk.old.start, 0).is_some())
    };
    let is_made_twice = patch.old.is_none() && !old.is_empty();
    is_made_twice || (!fits(patch) && fits(&patch.clone().reversed()))
}

pub(super) fn hunks<'a>(patch: &FilePatch<'a>, old: &[u8], most_fuzz: usize) -> Applied<'a> {
    let lines = split(old);
    let mut new: Vec<&[u8]> = Vec::new();
    let mut notes = Vec::new();
    let mut rejected = Vec::new();
    let mut copied = 0;
    let mut offset = 0;
    for (number, hunk) in (1..).zip(&patch.hunks) {
        let growth = new.len() as isize - copied as isize;
        let guess = hunk.old.start.saturating_add_signed(offset);
        let mut fuzzes = 0..=most_fuzz.min(hunk.lead.max(hunk.trail));
        let found =
            fuzzes.find_map(|fuzz| Some((locate(hunk, &lines, copied, guess, fuzz)?, fuzz)));
        let Some((start, fuzz)) = found else {
            notes.push(format!(
                "Hunk #{number} FAILED at {}.",
                hunk.old.start.saturating_add_signed(growth) + 1
            ));
            rejected.push(hunk.text);
            continue;
        };
        offset = start as isize - hunk.old.start as isize;
        if fuzz > 0 || offset != 0 {
            notes.push(success(number, start.saturating_add_signed(growth) + 1, fuzz, offset));
        }
        // The context is the file's own, which fuzz lets differ.
        let trail = hunk.trail.min(hunk.old.lines.len() - hunk.lead);
        new.extend(&lines[copied..start + hunk.lead]);
        new.extend(&hunk.new.lines[hunk.lead..hunk.new.lines.len() - trail]);
        copied = start + hunk.old.lines.len() - trail;
    }
    new.extend(&lines[copied..]);
    Applied { content: Some(new.concat()), notes, rejected }
}

fn success(number: usize, line: usize, fuzz: usize, offset: isize) -> String {
    let fuzz = if fuzz > 0 { format!(" with fuzz {fuzz}") } else { String::new() };
    let offset = match offset {
        0 => String::new(),
        1 => " (offset 1 line)".to_owned(),
        _ => format!(" (offset {offset} lines)"),
    };
    format!("Hunk #{number} succeeded at {line}{fuzz}{offset}.")
}

/// The index nearest to `guess` at which a hunk fits, with its changes at or after `earliest`.
///
/// Up to `fuzz` lines of context at each end may differ. A hunk with less context at one end than at
/// the other belongs at that end of the file.
fn locate(
    hunk: &Hunk<'_>,
    lines: &[&[u8]],
    earliest: usize,
    guess: usize,
    fuzz: usize,
) -> Option<usize> {
    let wanted = &hunk.old.lines;
    let context = hunk.lead.max(hunk.trail);
    let ignored_lead = (fuzz + hunk.lead).checked_sub(context);
    let ignored_trail = (fuzz + hunk.trail).checked_sub(context);
    let compared = ignored_lead.unwrap_or(0)..wanted.len() - ignored_trail.unwrap_or(0);
    let fits = |start: &usize| {
        let is_misplaced = (ignored_lead.is_none() && hunk.old.start == 0 && *start != 0)
            || (ignored_trail.is_none() && start + wanted.len() != lines.len());
        let found = lines.get(start + compared.start..start + compared.end);
        !is_misplaced
            && start + hunk.lead >= earliest
            && found.is_some()
            && found == wanted.get(compared.clone())
    };
    let guess = guess.min(lines.len());
    let around = |distance| [Some(guess + distance), guess.checked_sub(distance)];
    (0..=lines.len()).flat_map(around).flatten().find(fits)
}
