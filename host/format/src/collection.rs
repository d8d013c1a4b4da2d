//! Runs that belong together, such as a workspace's calls.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::encoding::{encode, is_default};
use crate::{BlobRef, CollectionId, RunId};

/// A typed, ordered list of runs and documents. Its order is its maker's word: replay does not check it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Collection {
    /// Its documents, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub documents: Vec<Document>,
    /// What it is a list of: `workspace` or `evaluation`.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Its runs, oldest first. One may come more than once.
    pub runs: Vec<RunId>,
}

/// A blob that a collection holds for its own sake.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    /// Its bytes.
    pub content: BlobRef,
    /// What it is to the collection: a name of at most [`Document::MAX_KIND`] bytes.
    pub kind: String,
}

impl Document {
    /// The longest kind.
    pub const MAX_KIND: usize = 24;

    /// Whether a document can have its kind.
    #[doc(hidden)]
    pub fn has_valid_kind(&self) -> bool {
        self.kind.len() <= Self::MAX_KIND && Collection::is_name(&self.kind)
    }
}

impl Collection {
    /// A collection with no runs and no documents.
    #[doc(hidden)]
    pub fn new(kind: String, name: String) -> Self {
        Self { documents: Vec::new(), kind, name, runs: Vec::new() }
    }

    /// The digest of all that it lists.
    pub fn id(&self) -> CollectionId {
        CollectionId::of(&encode(self))
    }

    /// Its runs in order, each once.
    #[doc(hidden)]
    pub fn distinct_runs(&self) -> Vec<RunId> {
        let mut seen = HashSet::new();
        self.runs.iter().copied().filter(|run| seen.insert(*run)).collect()
    }

    /// Whether a collection can have this name or kind: 1 to 80 letters, digits, `_`, `-` or `@`.
    #[doc(hidden)]
    pub fn is_name(name: &str) -> bool {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-@".contains(&byte);
        (1..=80).contains(&name.len()) && name.bytes().all(allowed)
    }
}
