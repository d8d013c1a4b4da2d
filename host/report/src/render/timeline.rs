//! The page of a timeline of runs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::document::{Block, Document, Rank, present};
use super::html::{self, App};
use crate::Quantity;
use crate::timeline::{Change, Entry, Timeline};
use crate::words::{BLANK, count, whole};

impl Timeline {
    /// One page that loads nothing. `visible` must make any text into one line that is safe to show.
    pub fn page(&self, visible: fn(&str) -> String) -> String {
        let data = json!({"program": self.program, "entries": self.entries});
        let app = App {
            sections: &[["timeline", "Timeline"]],
            markup: include_str!("page/timeline.html"),
            script: include_str!("page/timeline.js"),
            data: data.to_string(),
        };
        html::write(&document(self), &app, visible)
    }
}

fn document(timeline: &Timeline) -> Document {
    let entries = &timeline.entries;
    let outermost: Vec<&Entry> = entries.iter().filter(|entry| entry.depth == 0).collect();
    let is_bad = |entry: &&Entry| !["ok", "pass"].contains(&entry.result);
    let lead = match outermost[..] {
        [only] if only.summary.is_empty() => format!("{}: {}", only.name, only.result),
        [only] => format!("{}: {}. {}", only.name, only.result, only.summary),
        _ => match outermost.iter().copied().filter(is_bad).count() {
            0 => format!("{}, which all ended well.", count(outermost.len(), "call")),
            bad => format!(
                "{}, of which {} did not end well.",
                count(outermost.len(), "call"),
                whole(bad)
            ),
        },
    };
    let sections = [
        Rank::Leading.section("Changes", present([changes(entries)])),
        Rank::Leading.section("Denials", present([denials(entries)])),
        Rank::Following.section("Replay", vec![Block::Code(timeline.commands.clone())]),
    ];
    Document {
        kind: timeline.kind,
        title: timeline.name.clone(),
        subtitle: entries
            .first()
            .map(|first| format!("Started {}", first.started))
            .unwrap_or_default(),
        lead,
        tiles: tiles(entries, &outermost),
        warnings: timeline.warnings.clone(),
        sections: sections.into_iter().filter(|section| !section.blocks.is_empty()).collect(),
    }
}

fn tiles(entries: &[Entry], outermost: &[&Entry]) -> Vec<[String; 3]> {
    let read: BTreeSet<_> =
        entries.iter().flat_map(|entry| &entry.read).map(|[path, _]| path).collect();
    let kept = || entries.iter().filter(|entry| !entry.dropped).flat_map(|entry| &entry.changed);
    let changed: BTreeSet<_> = kept().map(|change| &change.path).collect();
    let denied: usize = entries.iter().map(|entry| entry.denied.len()).sum();
    let figure = |known: usize, list: &str| match entries.iter().any(|entry| entry.lacks(list) > 0)
    {
        true => format!("over {}", whole(known)),
        false => whole(known),
    };
    let hours = outermost.iter().map(|entry| entry.seconds).sum::<f64>() / 3600.0;
    let denied_in = entries.iter().filter(|entry| !entry.denied.is_empty()).count();
    vec![
        [
            "Runs".into(),
            whole(entries.len()),
            format!("in {}", Quantity::WallClockHours.show(hours)),
        ],
        ["Files read".into(), figure(read.len(), "read"), String::new()],
        [
            "Paths changed".into(),
            figure(changed.len(), "changed"),
            lines(kept()).unwrap_or_default(),
        ],
        [
            "Denials".into(),
            figure(denied, "denied"),
            if denied > 0 { format!("in {}", count(denied_in, "run")) } else { String::new() },
        ],
    ]
}

/// The lines that some changes added and removed, if any has a diff.
fn lines<'a>(changes: impl Iterator<Item = &'a Change>) -> Option<String> {
    let counts =
        changes.filter_map(|change| change.diff.as_ref()).map(|diff| [diff.added, diff.removed]);
    let [added, removed] = counts.reduce(|sum, one| [sum[0] + one[0], sum[1] + one[1]])?;
    Some(format!("+{} −{}", whole(added), whole(removed)))
}

/// Each path that was changed, linked to the last run that changed it.
fn changes(entries: &[Entry]) -> Option<Block> {
    let mut paths = BTreeMap::<&str, (usize, Vec<&Change>)>::new();
    for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| !entry.dropped) {
        for change in &entry.changed {
            let (last, all) = paths.entry(&change.path).or_default();
            *last = index;
            all.push(change);
        }
    }
    let rows = paths.into_iter().map(|(path, (last, all))| {
        let mut kinds: Vec<&str> = all.iter().map(|change| change.kind.as_str()).collect();
        kinds.dedup();
        let lines = lines(all.iter().copied()).unwrap_or(BLANK.into());
        (last, [path.to_owned(), kinds.join(", then "), lines])
    });
    Block::table(&["Path", "Change", "Lines"], rows)
}

fn denials(entries: &[Entry]) -> Option<Block> {
    let rows = entries.iter().enumerate().flat_map(|(index, entry)| {
        entry.denied.iter().map(move |[what, _]| (index, [entry.name.clone(), what.clone()]))
    });
    Block::table(&["Run", "What it tried"], rows)
}
