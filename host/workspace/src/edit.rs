//! What a path was and what it is to become, and how a record's changes say so.

use std::collections::BTreeMap;

use fumehood_record::Lookup;
use fumehood_record::sys::Attributes;
use fumehood_record::{BlobRef, Change, Grant, Kind, Record};
use serde::{Deserialize, Serialize};

use fumehood_machine::path::{ancestors, below, is_plain, join, split};

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Node {
    Absent,
    File(BlobRef),
    Dir,
    Link(String),
    /// Something whose content is not known.
    Other,
}

impl Node {
    pub(crate) fn content(&self) -> Option<BlobRef> {
        match self {
            Self::File(content) => Some(*content),
            _ => None,
        }
    }

    /// None if nothing is there.
    pub(crate) fn kind(&self) -> Option<Kind> {
        match self {
            Self::Absent => None,
            Self::File(_) => Some(Kind::File),
            Self::Dir => Some(Kind::Dir),
            Self::Link(_) => Some(Kind::Symlink),
            Self::Other => Some(Kind::Other),
        }
    }
}

/// A host file's or folder's permission bits and owners.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Permissions {
    pub(crate) mode: u32,
    pub(crate) user: u32,
    pub(crate) group: u32,
}

/// Whether a mode lets a file's owner run it.
pub(crate) fn is_executable(mode: u32) -> bool {
    mode & 0o100 != 0
}

/// The change to one path.
#[derive(Clone, Debug)]
pub(crate) struct Edit {
    pub(crate) before: Node,
    pub(crate) after: Node,
    /// The path that it was moved or linked from, and what was there.
    pub(crate) from: Option<(String, Node)>,
    /// What to give it, if not what the host has there or at `from`.
    pub(crate) permissions: Option<Permissions>,
    /// The same for its extended attributes.
    pub(crate) attributes: Option<Attributes>,
    /// Whether the file is to be executable, if that is not to be as its permissions say.
    pub(crate) executable: Option<bool>,
    /// The mode that the host's copy must still have.
    pub(crate) expected_mode: Option<u32>,
    /// A folder that the guest did not make but its files need, as on the way to an inner mount.
    pub(crate) implied: bool,
    /// What an earlier apply of this change wrote, if it merged it with the host's copy.
    pub(crate) merged_as: Option<Node>,
}

/// Edits by path from the target. A folder sorts before all that it holds.
pub(crate) type Edits = BTreeMap<String, Edit>;

impl Edit {
    pub(crate) fn new(before: Node, after: Node) -> Self {
        Self {
            before,
            after,
            from: None,
            permissions: None,
            attributes: None,
            executable: None,
            expected_mode: None,
            implied: false,
            merged_as: None,
        }
    }

    pub(crate) fn implied_folder() -> Self {
        Self { implied: true, ..Self::new(Node::Absent, Node::Dir) }
    }

    /// Whether a file with these permissions has the executable bit that the edit wants.
    pub(crate) fn has_its_bit(&self, permissions: Option<Permissions>) -> bool {
        let found = permissions.map(|permissions| is_executable(permissions.mode));
        self.executable.is_none() || self.executable == found
    }

    /// Whether the old must go before the new can come, which no rename can do in one step.
    pub(crate) fn takes_two_steps(&self) -> bool {
        let both = [&self.before, &self.after];
        both.contains(&&Node::Dir) && !both.contains(&&Node::Absent)
    }
}

/// Whether any edit is below a folder.
pub(crate) fn any_below(edits: &Edits, folder: &str) -> bool {
    let prefix = join(folder, "");
    edits.range(prefix.clone()..).next().is_some_and(|(path, _)| path.starts_with(&prefix))
}

/// The innermost mount that holds a guest path.
pub(crate) fn mount_of<'r>(record: &'r Record, path: &str) -> Option<(&'r String, &'r Grant)> {
    let above = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
    let above = above.map(|folder| if folder.is_empty() { "/" } else { folder });
    std::iter::once(path).chain(above).find_map(|path| record.request.mounts.get_key_value(path))
}

/// The edits for some of a record's changes, all of which are below the guest path `root`.
pub(crate) fn from_record<'r>(
    record: &Record,
    root: &str,
    changes: impl IntoIterator<Item = (&'r String, &'r Change)>,
) -> Edits {
    let mut edits = Edits::new();
    for (path, change) in changes {
        let Some(rest) = below(root, path) else { continue };
        let after = match change {
            Change::File { content, .. } => Node::File(*content),
            Change::Dir => Node::Dir,
            Change::Symlink(target) => Node::Link(target.clone()),
            Change::Removed => Node::Absent,
        };
        let mut edit = Edit::new(observed(record, path), after);
        if let Change::File { from: Some(from), .. } = change {
            let rest = below(root, from).filter(|rest| is_plain(rest));
            edit.from = rest.map(|rest| (rest.to_owned(), observed(record, from)));
        }
        let flag = record.result.executable.get(path).copied();
        edit.executable = flag.filter(|_| edit.after.content().is_some());
        if edit.before != edit.after || edit.executable.is_some() {
            edits.insert(rest.to_owned(), edit);
        }
    }
    find_moved_folders(&mut edits);
    for mount in record.request.mounts.keys().filter_map(|mount| below(root, mount)) {
        for folder in ancestors(mount).chain([mount]).filter(|folder| !folder.is_empty()) {
            if any_below(&edits, folder) {
                edits.entry(folder.to_owned()).or_insert_with(Edit::implied_folder);
            }
        }
    }
    edits
}

/// What the guest was told is at a path.
fn observed(record: &Record, path: &str) -> Node {
    let observed = &record.observed;
    match (observed.files.get(path).and_then(|file| file.found()), observed.lookups.get(path)) {
        (Some(content), _) => Node::File(*content),
        (None, None | Some(Lookup::Absent)) => Node::Absent,
        (None, Some(Lookup::Dir)) => Node::Dir,
        (None, Some(Lookup::Symlink(target))) => Node::Link(target.clone()),
        (None, Some(_)) => Node::Other,
    }
}

/// A record names only the files that moved. A new folder whose files kept their names as they left
/// a removed one is taken to be that folder, so that a private folder stays private.
fn find_moved_folders(edits: &mut Edits) {
    let moves = edits.iter().filter_map(|(to, edit)| Some((to.clone(), edit.from.clone()?.0)));
    for (to, from) in moves.collect::<Vec<_>>() {
        let (mut to, mut from) = (split(&to), split(&from));
        while to.1 == from.1 && edits.get(from.0).is_some_and(|old| old.before == Node::Dir) {
            match edits.get_mut(to.0) {
                Some(new) if new.after == Node::Dir && new.from.is_none() => {
                    new.from = Some((from.0.to_owned(), Node::Dir));
                }
                _ => break,
            }
            (to, from) = (split(to.0), split(from.0));
        }
    }
}
