//! The part of the file tree that a process sees, if its starter has chosen one.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::file::NodeId;
use crate::tree::Tree;

/// What a process may do with a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// It sees only those entries of the folder that lead to something it was shown.
    OnTheWay,
    Readable,
    Writable,
}

/// What the starter chose, and what each starter before it chose. A process has what all allow.
#[derive(Clone, Default)]
pub(crate) struct View(Vec<Arc<Choice>>);

#[derive(Default)]
pub(crate) struct Choice {
    /// Each file or folder that is shown, with all that is below it.
    pub(crate) shown: HashMap<NodeId, Standing>,
    /// The folders above those.
    pub(crate) ways: HashSet<NodeId>,
}

impl Choice {
    /// How a node stands. A file with hard links is only readable if it is so under any of its names.
    /// `steps` counts the work.
    fn standing(&self, tree: &Tree, node: NodeId, steps: &mut u64) -> Standing {
        let Some(folders) = tree.linked.get(&node).filter(|_| !self.shown.contains_key(&node))
        else {
            return self.nearest(tree, node, steps);
        };
        let each: Vec<_> =
            folders.keys().map(|folder| self.nearest(tree, *folder, steps)).collect();
        each.into_iter().filter(|one| *one > Standing::OnTheWay).min().unwrap_or(Standing::OnTheWay)
    }

    /// How the nearest chosen node at or above this one stands.
    fn nearest(&self, tree: &Tree, mut node: NodeId, steps: &mut u64) -> Standing {
        loop {
            *steps += 1;
            match self.shown.get(&node) {
                Some(standing) => return *standing,
                None if node == NodeId::ROOT => return Standing::OnTheWay,
                None => node = tree[node].parent,
            }
        }
    }
}

impl View {
    pub(crate) fn narrowed(mut self, choice: Choice) -> Self {
        self.0.push(Arc::new(choice));
        self
    }

    pub(crate) fn standing(&self, tree: &Tree, node: NodeId, steps: &mut u64) -> Standing {
        let each = self.0.iter().map(|choice| choice.standing(tree, node, steps));
        each.min().unwrap_or(Standing::Writable)
    }

    /// Whether a folder is above something that was chosen.
    pub(crate) fn is_way(&self, folder: NodeId) -> bool {
        self.0.iter().any(|choice| choice.ways.contains(&folder))
    }

    /// Whether an entry of a folder can be seen. `entry` is its node, if the tree has one yet.
    pub(crate) fn shows(
        &self,
        tree: &Tree,
        folder: NodeId,
        entry: Option<NodeId>,
        steps: &mut u64,
    ) -> bool {
        self.0.iter().all(|choice| {
            let is_chosen =
                |entry| choice.shown.contains_key(&entry) || choice.ways.contains(&entry);
            entry.is_some_and(is_chosen)
                || choice.standing(tree, folder, steps) > Standing::OnTheWay
        })
    }
}
