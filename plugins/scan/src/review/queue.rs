//! The queue of findings, and how decisions pass from one to the next.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::output;
use serde::{Deserialize, Serialize};

use super::MOST_MIB;
use crate::files::File;
use crate::problem::Problem;
use crate::sarif::Level;
use crate::text::{self, Lines};

#[output]
#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Status {
    Unconfirmed,
    Confirmed,
    FalsePositive,
}

/// One finding, however many tools report it.
#[output]
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Item {
    pub(super) fingerprint: String,
    pub(super) status: Status,
    /// Who decided on it.
    pub(super) by: Option<String>,
    pub(super) note: Option<String>,
    /// Whether the latest scans report it.
    pub(super) present: bool,
    pub(super) file: Option<String>,
    pub(super) line: Option<usize>,
    pub(super) end_line: Option<usize>,
    pub(super) level: Level,
    pub(super) cwe: Vec<String>,
    pub(super) advisories: BTreeSet<String>,
    pub(super) package: Option<String>,
    pub(super) reports: BTreeSet<Report>,
    /// Hashes by which a later scan's finding is known to be this one.
    pub(super) anchors: Vec<String>,
}

#[output]
#[derive(Clone, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Report {
    pub(super) tool: String,
    pub(super) rule: String,
    pub(super) message: String,
}

/// The file. What `triage` prints has the same `findings`, so it can be read as one too.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Queue {
    pub(super) findings: Vec<Item>,
}

impl Queue {
    pub(super) fn read(path: Option<&str>) -> Result<Self, Problem> {
        let Some(file) = path.map(File::named) else { return Ok(Self::default()) };
        let text = text::read(&file, MOST_MIB)?;
        let queue: Self = serde_json::from_str(&text)
            .map_err(|error| Problem::json(&file.name, "a queue from `triage`", &error))?;
        let mut seen = BTreeSet::new();
        if let Some(twice) = queue.findings.iter().find(|item| !seen.insert(&item.fingerprint)) {
            let line = Lines::new(&text).at(text.rfind(&twice.fingerprint).unwrap_or_default());
            let reason = format!("the fingerprint {} is there twice; keep one", twice.fingerprint);
            return Err(Problem::at(&file.name, line, reason));
        }
        Ok(queue)
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        self.findings.iter().filter_map(|item| item.file.as_deref())
    }

    /// Replaces the findings with a new scan's, which inherit fingerprints and decisions. Decided
    /// findings that are no longer reported stay, as absent. Returns how many are new.
    pub(super) fn update(&mut self, mut items: Vec<Item>) -> usize {
        let ancestors = ancestors(&self.findings, &items);
        let taken: BTreeSet<String> = self.findings.iter().map(|i| i.fingerprint.clone()).collect();
        let mut earlier: Vec<_> = self.findings.drain(..).map(Some).collect();
        let (mut twins, mut new) = (BTreeMap::<String, usize>::new(), 0);
        for (item, ancestor) in items.iter_mut().zip(ancestors) {
            if let Some(old) = ancestor.and_then(|index| earlier[index].take()) {
                (item.fingerprint, item.status) = (old.fingerprint, old.status);
                (item.by, item.note) = (old.by, old.note);
                continue;
            }
            let anchor = item.anchors.first().cloned().unwrap_or_default();
            let count = twins.entry(anchor.clone()).or_default();
            while item.fingerprint.is_empty() || taken.contains(&item.fingerprint) {
                *count += 1;
                item.fingerprint =
                    if *count == 1 { anchor.clone() } else { format!("{anchor}-{count}") };
            }
            new += 1;
        }
        let decided = |old: &Item| old.status != Status::Unconfirmed || old.note.is_some();
        let absent = earlier.into_iter().flatten().filter(decided);
        items.extend(absent.map(|old| Item { present: false, ..old }));
        self.findings = items;
        new
    }
}

/// For each new item, the earlier one that it is.
///
/// Items that share an anchor, such as two identical lines, pair up in order if there are as many as
/// before. Otherwise only those whose line has not moved do, so that no decision passes to a stranger.
fn ancestors(earlier: &[Item], items: &[Item]) -> Vec<Option<usize>> {
    let mut by_anchor: BTreeMap<&str, [Vec<usize>; 2]> = BTreeMap::new();
    for (side, list) in [earlier, items].into_iter().enumerate() {
        for (index, item) in list.iter().enumerate() {
            for anchor in item.anchors.iter().collect::<BTreeSet<_>>() {
                by_anchor.entry(anchor).or_default()[side].push(index);
            }
        }
    }
    let (mut ancestors, mut claimed) = (vec![None; items.len()], vec![false; earlier.len()]);
    for [mut old, mut new] in by_anchor.into_values() {
        old.retain(|&index| !claimed[index]);
        new.retain(|&index| ancestors[index].is_none());
        if old.len() > new.len() && old.iter().any(|&index| earlier[index].present) {
            old.retain(|&index| earlier[index].present);
        }
        old.sort_by_key(|&index| earlier[index].line);
        let mut by_line: BTreeMap<_, _> = old.iter().map(|&i| (earlier[i].line, i)).collect();
        for (position, &index) in new.iter().enumerate() {
            ancestors[index] = match old.len() == new.len() {
                true => Some(old[position]),
                false => by_line.remove(&items[index].line),
            };
            ancestors[index].iter().for_each(|&ancestor| claimed[ancestor] = true);
        }
    }
    ancestors
}
