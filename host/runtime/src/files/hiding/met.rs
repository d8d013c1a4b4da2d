//! The hidden paths that a guest met. They are told to its caller, and are no part of its record.

use std::collections::BTreeMap;

use fumehood_record::Event;
use serde::Serialize;

use fumehood_machine::path::below;

/// How many paths are kept of those that were asked for, and of those that listings left out.
const MAX_MET: usize = 100;

/// Why a path is hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HiddenAs {
    /// It is a key, a `.env` file, a token file or `.git`.
    Credential,
    /// The user has excluded it from the workspace.
    Excluded,
    /// Git ignores it, and does not track it.
    Ignored,
}

/// A host file or folder that a guest would have found, had it not been hidden.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HiddenPath {
    /// Its guest path.
    pub path: String,
    /// Why it is hidden.
    pub reason: HiddenAs,
    /// Whether the guest asked for it by name. If not, a listing left it out.
    pub asked: bool,
}

/// The first hidden paths that one run has met.
#[derive(Default)]
pub(crate) struct Met {
    asked: BTreeMap<String, HiddenAs>,
    left_out: BTreeMap<String, HiddenAs>,
}

impl Met {
    pub(crate) fn asked_for(&mut self, path: &str, reason: HiddenAs) {
        if self.asked.len() < MAX_MET {
            self.asked.insert(path.to_owned(), reason);
        }
    }

    /// Notes what a listing left out. Nobody misses `.git` there.
    pub(crate) fn left_out(&mut self, path: &str, reason: HiddenAs) {
        if self.left_out.len() < MAX_MET && !path.ends_with("/.git") {
            self.left_out.insert(path.to_owned(), reason);
        }
    }

    /// Each path once, those that were asked for first. Once a guest has listed a folder, the world
    /// hears no more of the names in it, and only the run's events show what it then asked for.
    pub(crate) fn paths(&self, events: &[Event]) -> Vec<HiddenPath> {
        let was_asked_for = |path: &str| {
            self.asked.contains_key(path)
                || events.iter().any(|event| event.failed && below(path, &event.target).is_some())
        };
        let all: BTreeMap<_, _> = self.asked.iter().chain(&self.left_out).collect();
        let hidden = |(path, reason): (&String, &HiddenAs)| HiddenPath {
            path: path.clone(),
            reason: *reason,
            asked: was_asked_for(path),
        };
        let mut paths: Vec<HiddenPath> = all.into_iter().map(hidden).collect();
        paths.sort_by_key(|hidden| !hidden.asked);
        paths
    }
}
