//! The files that tools have made in a workspace and that git would ignore, such as caches. They
//! stay in the workspace, and are written only if the user names them.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use fumehood_record::Source;

use super::State;
use crate::edit::{Edit, Edits, Node, any_below};
use crate::mounts::MOUNT;
use fumehood_machine::path::{ancestors, split};
use fumehood_runtime::files::hiding::Hider;

/// The largest `.gitignore` that is read to see whether it ignores its whole folder.
const MAX_OWN_RULES: u64 = 4096;

/// The paths of a workspace's changes that are ignored. Rules that cannot be read ignore nothing.
pub(crate) fn ignored_changes(state: &State, source: &dyn Source) -> BTreeSet<String> {
    if state.hiding.show_ignored {
        return BTreeSet::new();
    }
    let edits = state.delta.edits();
    let folder = state.folder.as_ref().map(Path::new);
    let hider = folder.and_then(|folder| Hider::new(folder, MOUNT, &state.hiding).ok());
    let caches = self_ignoring_folders(&edits, source);
    let matches_rule = |path: &str, is_dir: bool| {
        ancestors(path).any(|folder| caches.contains(folder))
            || hider.as_ref().is_some_and(|hider| hider.ignores(path, is_dir).unwrap_or(false))
    };
    // To leave out the new name of a moved file would take the file away.
    let is_moved = |edit: &Edit| {
        let old = edit.from.as_ref().and_then(|(from, _)| edits.get(from));
        old.is_some_and(|old| old.after == Node::Absent)
    };

    let mut ignored = BTreeSet::new();
    let mut needed_folders = HashSet::new();
    // From the inside out, since a new folder is judged by what it holds.
    for (path, edit) in edits.iter().rev() {
        let is_ignored = match edit.after {
            _ if edit.before != Node::Absent || is_moved(edit) => false,
            Node::Dir if any_below(&edits, path) => !needed_folders.contains(path.as_str()),
            _ => matches_rule(path, edit.after == Node::Dir),
        };
        if is_ignored {
            ignored.insert(path.clone());
        } else {
            needed_folders.extend(ancestors(path));
        }
    }
    ignored
}

/// The new folders that hold a `.gitignore` of just `*`, as those of pytest, mypy and venv do.
fn self_ignoring_folders<'e>(edits: &'e Edits, source: &dyn Source) -> HashSet<&'e str> {
    let folder_of = |(path, edit): (&'e String, &Edit)| {
        let (folder, ".gitignore") = split(path) else { return None };
        edits.get(folder).filter(|made| made.before == Node::Absent && !made.implied)?;
        let content = edit.after.content().filter(|content| content.size <= MAX_OWN_RULES)?;
        let text = source.text(Some(content)).ok()?;
        let rules = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        rules.eq(["*"]).then_some(folder)
    };
    edits.iter().filter_map(folder_of).collect()
}
