//! What the running process sees of the tree, and where it starts from.

use super::resolve::Last;
use crate::file::{NodeId, Result};
use crate::machine::Machine;
use crate::path::join;
use crate::profile::price;
use crate::view::{Choice, Standing, View};

impl Machine {
    /// The folders that the running process starts with, by name.
    ///
    /// C's library takes `/` for its working folder, and sends every path that no other name matches to
    /// the last of `/` and `.`. So a command's `.` finds its real working folder for it.
    pub fn preopens(&mut self) -> Vec<(String, NodeId)> {
        let mut preopens = match self.process.view {
            Some(_) => vec![("/".to_owned(), NodeId::ROOT)],
            None => self.tree.preopens(),
        };
        let has_folder = self.working_folder().is_some_and(|folder| folder != "/");
        if self.process.is_command && has_folder && !self.tree.is_mounted(NodeId::ROOT) {
            preopens.push((".".to_owned(), self.tree.working()));
        }
        preopens
    }

    /// What a path from a command's `.` means from the root, if that is what it starts from. It may have
    /// been an absolute one, so the root's own names come first.
    pub(super) fn rooted(&self, base: NodeId, path: &str) -> Option<String> {
        if self.tree.working != Some(base) || path.is_empty() || path.starts_with('/') {
            return None;
        }
        let first = path.split('/').next().unwrap_or(path);
        if path == "dev/null" || self.tree.entry(NodeId::ROOT, first).is_some() {
            return Some(path.to_owned());
        }
        Some(join(self.working_folder()?, path).trim_start_matches('/').to_owned())
    }

    /// Whether the running process may change a node.
    pub fn can_write(&mut self, node: NodeId) -> bool {
        self.tree.is_writable(node)
            && (self.tree.is_device(node) || self.standing(node) == Standing::Writable)
    }

    pub(super) fn standing(&mut self, node: NodeId) -> Standing {
        let Some(view) = &self.process.view else { return Standing::Writable };
        let mut steps = 0;
        let standing = view.standing(&self.tree, node, &mut steps);
        self.charge(price::ITEM * steps);
        standing
    }

    /// Whether the running process sees a name in a folder. The world is not asked.
    pub(super) fn sees(&mut self, folder: NodeId, name: &str) -> bool {
        let Some(view) = &self.process.view else { return true };
        let mut steps = 0;
        let shows = view.shows(&self.tree, folder, self.tree.entry(folder, name), &mut steps);
        self.charge(price::ITEM * steps);
        shows || self.tree.is_device(folder)
    }

    /// The running process's view, narrowed to some absolute paths, each writable or not.
    pub(crate) fn narrowed_view(&mut self, paths: Vec<(String, bool)>) -> Result<View> {
        let mut choice = Choice::default();
        for (path, is_writable) in paths {
            let found = self.resolve(NodeId::ROOT, &format!(".{path}"), Last::Follow)?;
            let node = self.existing(&found)?;
            choice
                .shown
                .insert(node, if is_writable { Standing::Writable } else { Standing::Readable });
            let mut above = if found.is_dots() { self.tree[node].parent } else { found.parent };
            while choice.ways.insert(above) {
                self.charge(price::ITEM);
                above = self.tree[above].parent;
            }
        }
        Ok(self.process.view.clone().unwrap_or_default().narrowed(choice))
    }
}
