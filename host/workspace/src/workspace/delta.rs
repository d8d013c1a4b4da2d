//! How a workspace differs from its folder.

use std::collections::BTreeMap;

use fumehood_record::{BlobRef, Record};
use serde::{Deserialize, Serialize};

use crate::edit::{self, Edit, Edits, Node, is_executable};
use crate::mounts::MOUNT;
use fumehood_machine::path::join;
use fumehood_machine::path::{ancestors, split};

/// The unapplied changes, by path from the folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Delta(BTreeMap<String, Pending>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Pending {
    /// What the folder had when the path was first changed.
    before: Node,
    after: Node,
    /// The path in the folder that it was moved from, and what was there.
    from: Option<(String, Node)>,
    /// Whether tools have made it executable or not, if they have done either.
    #[serde(default)]
    executable: Option<bool>,
}

/// What says whether a workspace's file is executable.
pub(crate) enum Mode<'a> {
    /// Tools have said so.
    Set(bool),
    /// The file at this path in the folder does, if there is one.
    AsAt(&'a str),
}

impl Delta {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// What tools see at a path, if not what the folder has.
    pub(crate) fn after(&self, path: &str) -> Option<&Node> {
        self.0.get(path).map(|pending| &pending.after)
    }

    /// What the folder had at a path that is changed.
    pub(crate) fn before(&self, path: &str) -> Option<&Node> {
        self.0.get(path).map(|pending| &pending.before)
    }

    /// Whether a file is executable, as it would be after an apply.
    pub(crate) fn mode<'a>(&'a self, path: &'a str) -> Mode<'a> {
        match self.0.get(path) {
            Some(Pending { executable: Some(flag), .. }) => Mode::Set(*flag),
            Some(Pending { from: Some((source, _)), .. }) => Mode::AsAt(source),
            Some(Pending { before: Node::File(_), .. }) | None => Mode::AsAt(path),
            Some(_) => Mode::Set(false),
        }
    }

    fn executable(&self, path: &str) -> Option<bool> {
        self.0.get(path)?.executable
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The changes anywhere below a folder, by path from it. The workspace itself is the empty path.
    pub(crate) fn inside(&self, folder: &str) -> impl Iterator<Item = (&str, &Node)> {
        let prefix = if folder.is_empty() { String::new() } else { join(folder, "") };
        let from_there = self.0.range(prefix.clone()..);
        from_there
            .map_while(move |(path, pending)| Some((path.strip_prefix(&prefix)?, &pending.after)))
    }

    /// Whether anything was made below a path, which is then a folder whatever the host has.
    pub(crate) fn fills(&self, folder: &str) -> bool {
        self.inside(folder).any(|(_, node)| *node != Node::Absent)
    }

    /// The files that it names, old and new.
    pub(crate) fn blobs(&self) -> impl Iterator<Item = BlobRef> {
        let nodes = self.0.values().flat_map(|pending| [&pending.before, &pending.after]);
        nodes.filter_map(Node::content)
    }

    /// The edits that would make the folder look like the workspace.
    pub(crate) fn edits(&self) -> Edits {
        let edit = |Pending { before, after, from, executable }: &Pending| Edit {
            executable: *executable,
            from: from.clone(),
            ..Edit::new(before.clone(), after.clone())
        };
        let mut edits: Edits =
            self.0.iter().map(|(path, pending)| (path.clone(), edit(pending))).collect();
        // The user may have removed a folder since a file was made in it.
        let made = self.0.iter().filter(|(_, pending)| pending.after != Node::Absent);
        for folder in made.flat_map(|(path, _)| ancestors(path)) {
            edits.entry(folder.to_owned()).or_insert_with(Edit::implied_folder);
        }
        edits
    }

    /// Takes in what a call changed.
    pub(crate) fn fold(&mut self, edits: &Edits) {
        let folded = |(path, edit): (&String, &Edit)| {
            let old = self.0.get(path);
            let from = match &edit.from {
                Some((source, was)) => self.origin(source, was),
                None => old.and_then(|old| old.from.clone()),
            };
            let from = from.filter(|(source, _)| source != path && edit.after != Node::Absent);
            let before = old.map_or(&edit.before, |old| &old.before).clone();
            let source = edit.from.as_ref().map_or(path, |(source, _)| source);
            let executable = match (self.executable(source), edit.executable) {
                _ if edit.after.content().is_none() => None,
                // The bit alone was changed, and has been changed back.
                (Some(was), Some(now)) if was != now && before == edit.after => None,
                (was, now) => now.or(was),
            };
            (path.clone(), Pending { before, after: edit.after.clone(), from, executable })
        };
        for (path, pending) in edits.iter().map(folded).collect::<Vec<_>>() {
            self.set(path, pending);
        }
    }

    /// Where in the folder the thing that tools saw at `source` came from, if it did.
    fn origin(&self, source: &str, seen: &Node) -> Option<(String, Node)> {
        match self.0.get(source) {
            None => Some((source.to_owned(), seen.clone())),
            Some(Pending { from: Some(from), .. }) => Some(from.clone()),
            Some(Pending { before: Node::Absent, .. }) => None,
            Some(Pending { before, .. }) => Some((source.to_owned(), before.clone())),
        }
    }

    /// Notes that an edit has been made to the folder itself. What tools see stays as it is.
    pub(crate) fn rebase(&mut self, path: &str, edit: &Edit) {
        let after = self.after(path).unwrap_or(&edit.before).clone();
        let executable = match edit.expected_mode.map(is_executable) {
            // An undo takes back the bit that was written.
            Some(written) => {
                let old = edit.permissions.filter(|_| edit.after.content().is_some());
                let restored = old.is_some_and(|old| is_executable(old.mode));
                self.executable(path).or(Some(written).filter(|written| *written != restored))
            }
            None => self.executable(path).filter(|flag| edit.executable != Some(*flag)),
        };
        let before = edit.after.clone();
        self.set(path.to_owned(), Pending { before, after, from: None, executable });
    }

    fn set(&mut self, path: String, pending: Pending) {
        match pending.before == pending.after && pending.executable.is_none() {
            true => drop(self.0.remove(&path)),
            false => drop(self.0.insert(path, pending)),
        }
    }

    pub(crate) fn remove(&mut self, path: &str) {
        self.0.remove(path);
    }

    /// A path that a call relied on, and that has changed between its snapshot and this.
    pub(crate) fn overlap(
        &self,
        snapshot: &Self,
        record: &Record,
        edits: &Edits,
    ) -> Option<String> {
        let paths = self.paths().chain(snapshot.paths());
        let mut moved_on = paths.filter(|path| self.after(path) != snapshot.after(path));
        let relied_on = |path: &&str| {
            let (own, theirs) = (edits.get(*path).map(|edit| &edit.after), self.after(path));
            let both_made_the_folder = own == Some(&Node::Dir) && theirs == own;
            let looked = record.observed.lookups.contains_key(&join(MOUNT, path));
            let folder = edits.get(split(path).0);
            let took_its_folder = folder.is_some_and(|folder| folder.before == Node::Dir);
            let writes_inside = edit::any_below(edits, path);
            !both_made_the_folder && (own.is_some() || looked || took_its_folder || writes_inside)
        };
        moved_on.find(relied_on).map(String::from)
    }
}
