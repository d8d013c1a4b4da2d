//! Runs that belong together, such as a workspace's calls.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::encoding::encode;
use crate::{CollectionId, RunId};

/// A typed, ordered list of runs. Its order is its maker's word: replay does not check it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Collection {
    /// What it is a list of: `workspace`.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Its runs, oldest first. One may come more than once.
    pub runs: Vec<RunId>,
}

impl Collection {
    /// The digest of its kind, its name and its runs.
    pub fn id(&self) -> CollectionId {
        CollectionId::of(&encode(self))
    }

    /// Its runs in order, each once.
    pub fn distinct_runs(&self) -> Vec<RunId> {
        let mut seen = HashSet::new();
        self.runs.iter().copied().filter(|run| seen.insert(*run)).collect()
    }

    /// Whether a collection can have this name or kind: 1 to 80 letters, digits, `_`, `-` or `@`.
    pub fn is_name(name: &str) -> bool {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-@".contains(&byte);
        (1..=80).contains(&name.len()) && name.bytes().all(allowed)
    }
}
