//! A served session's `/tmp`, which keeps its files from call to call until the session ends.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fumehood_record::{Access, Record};
use fumehood_runtime::files::Snapshot;
use fumehood_runtime::{Call, GrantedTool, Mount, WorkspaceAccess};

use crate::mounts::{ChangeOutcome, TMP};
use crate::snapshot::apply_changes_below;

/// The files are digests of what the session's calls wrote, so their bytes are in the store.
#[derive(Default)]
pub(super) struct Temporary(Mutex<Arc<Snapshot>>);

impl Temporary {
    /// Gives a plugin that sees the workspace this folder too, in place of an empty one. It says
    /// whether the call's changes there are to be kept.
    pub(super) fn mount_into(&self, call: &mut Call, tool: &GrantedTool) -> bool {
        let has_its_own = call.mounts.iter().any(|mount| mount.guest() == TMP);
        if has_its_own || tool.tool().is_none() || tool.workspace() == WorkspaceAccess::None {
            return false;
        }
        call.mounts.push(Mount::of(Arc::clone(&self.latest()) as _, TMP, Access::Overlay));
        tool.workspace() == WorkspaceAccess::Write
    }

    /// Takes in a call's changes. Where calls overlap, the one that ends last wins.
    pub(super) fn keep(&self, record: &Record) -> ChangeOutcome {
        if !record.result.changes.keys().any(|path| path.starts_with(TMP)) {
            return ChangeOutcome::Nothing;
        }
        apply_changes_below(TMP, Arc::make_mut(&mut self.latest()), record)
    }

    fn latest(&self) -> MutexGuard<'_, Arc<Snapshot>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
