//! What every kind of workspace has in common: where tools see it, and which changes it keeps.

use std::sync::Arc;

use fumehood_machine::path::below;
use fumehood_record::{Access, Outcome, Record};
use fumehood_runtime::files::Files;
use fumehood_runtime::{Call, Mount, WorkspaceAccess};

use crate::edit::{self, Edits};

/// Where tools see a workspace.
pub const MOUNT: &str = "/workspace";
/// Where they see it without its changes.
pub const ORIGINAL: &str = "/original";
/// Where they see a JSON array of the paths that have changed.
pub const CHANGED: &str = "/changed";
/// Where a served session's tools keep files that are no part of the workspace.
pub(crate) const TMP: &str = "/tmp";

/// What became of a call's changes to the workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeOutcome {
    /// It made none.
    Nothing,
    /// They are in the workspace: this many paths.
    Changes(usize),
    /// They were dropped, since it crashed or was stopped.
    Unfinished,
    /// They were dropped, since this path, which it relied on, changed while it ran.
    Conflict(String),
    /// They were dropped, since the workspace would have more unapplied changes than this.
    Full(usize),
}

/// A workspace's three mounts, as one call sees them.
pub(crate) struct WorkspaceFiles {
    pub(crate) now: Arc<dyn Files>,
    pub(crate) original: Arc<dyn Files>,
    pub(crate) changed: Arc<dyn Files>,
}

impl WorkspaceFiles {
    pub(crate) fn mount_into(self, call: &mut Call, access: WorkspaceAccess) {
        let access = match access {
            WorkspaceAccess::None => return,
            WorkspaceAccess::Read => Access::ReadOnly,
            WorkspaceAccess::Write => Access::Overlay,
        };
        call.mounts.extend([
            Mount::of(self.now, MOUNT, access),
            Mount::of(self.original, ORIGINAL, Access::ReadOnly),
            Mount::of(self.changed, CHANGED, Access::ReadOnly),
        ]);
        call.env.entry("PWD".to_owned()).or_insert(MOUNT.to_owned());
    }
}

/// What a call changed in one mount, or why there is nothing to keep.
pub(crate) fn edits_to_keep(root: &str, record: &Record) -> Result<Edits, ChangeOutcome> {
    let own = |(path, _): &(&String, _)| {
        below(root, path).is_some()
            && edit::mount_of(record, path).is_some_and(|(mount, _)| mount == root)
    };
    let mut edits = edit::from_record(record, root, record.result.changes.iter().filter(own));
    edits.retain(|_, edit| !edit.implied);
    match record.result.outcome {
        _ if edits.is_empty() => Err(ChangeOutcome::Nothing),
        Outcome::Ok | Outcome::Error => Ok(edits),
        _ => Err(ChangeOutcome::Unfinished),
    }
}
