//! A served session's `/tmp`, which keeps its files from call to call until the session ends.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fumehood_record::{Access, Answer, Lookup, Record};
use fumehood_runtime::files::{Content, Files, Item, Listing, Place, Snapshot, Viewer};
use fumehood_runtime::{Call, GrantedTool, Mount, Result, WorkspaceAccess};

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
        call.mounts.push(Mount::of(
            Arc::new(WithAllLinks(Arc::clone(&self.latest()))),
            TMP,
            Access::Overlay,
        ));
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

/// A snapshot whose links may lead to any guest path, such as the workspace. Only guests have made
/// them, and they never reach the host.
#[derive(Debug)]
struct WithAllLinks(Arc<Snapshot>);

impl Files for WithAllLinks {
    fn lookup(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<Lookup> {
        let found = self.0.lookup(place, viewer)?;
        if found == Lookup::Escape
            && let Some((_, Item::Symlink(target))) =
                self.0.items().find(|(path, _)| *path == place.path)
        {
            return Ok(Lookup::Symlink(target.clone()));
        }
        Ok(found)
    }

    fn list(&self, place: Place<'_>, room: u64, viewer: &mut Viewer) -> Result<Answer<Listing>> {
        self.0.list(place, room, viewer)
    }

    fn is_executable(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<bool> {
        self.0.is_executable(place, viewer)
    }

    fn read(&self, place: Place<'_>, viewer: &mut Viewer) -> Result<Option<Content>> {
        self.0.read(place, viewer)
    }
}
