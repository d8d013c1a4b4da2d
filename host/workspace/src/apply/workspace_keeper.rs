//! What a workspace remembers of an apply: the way back, and which of its changes are on the host.

use std::collections::HashSet;
use std::ffi::OsString;
use std::sync::Arc;

use fumehood_record::BlobRef;
use fumehood_record::CollectionFiles;

use super::keeper::Keeper;
use super::plan::Purpose;
use super::{Conflict, Plan, Status, Step};
use crate::Workspace;
use crate::edit::Node;
use crate::undo_log::UndoLog;
use crate::workspace::{Delta, State};
use fumehood_runtime::{Error, Result};

/// A workspace whose changes are being written. What was shown is written, even if calls have changed
/// the workspace since; those changes stay in it.
pub(super) struct WorkspaceKeeper<'a> {
    workspace: &'a Workspace,
    files: CollectionFiles,
    state: Arc<State>,
}

impl<'a> WorkspaceKeeper<'a> {
    pub(super) fn lock(workspace: &'a Workspace) -> Result<Self> {
        let (files, state) = workspace.lock()?;
        Ok(Self { workspace, files, state })
    }

    /// The state that an apply or an undo starts from. An apply that writes something starts a new
    /// journal, unless it continues one that was killed or that failed half way.
    fn start(&self, plan: &Plan) -> State {
        let mut state = State::clone(&self.state);
        let State { journal, delta, applying, .. } = &mut state;
        journal.unfinished.retain(|path| delta.after(path).is_some());
        let continues = *applying || !journal.unfinished.is_empty();
        let writes = |step: &Step| matches!(step.status, Status::Ready | Status::Written);
        if plan.purpose == Purpose::Undo {
            journal.unfinished.clear();
        } else if !continues && plan.steps.values().any(writes) {
            *journal = UndoLog::default();
        }
        state
    }

    /// Notes in a delta that some of a plan's steps are on the host. A copy that is written elsewhere
    /// leaves the workspace as it is.
    fn rebase(&self, delta: &mut Delta, plan: &Plan, chosen: impl Fn(&Status) -> bool) {
        if plan.host() != self.workspace.folder() {
            return;
        }
        for (path, step) in plan.steps().filter(|(_, step)| chosen(&step.status)) {
            // A change that starts from other content keeps that, or a later merge would lose edits.
            let follows = match delta.before(path) {
                Some(before) => *before == step.asked().before,
                None => plan.purpose == Purpose::Undo || step.status == Status::Written,
            };
            if follows && !step.edit.implied {
                delta.rebase(path, step.asked());
            }
        }
    }

    fn save(&self, mut state: State, folders: &[OsString]) -> Result<()> {
        state.journal.draft_folders = folders.to_vec();
        self.workspace.save(&self.files, state).map(drop)
    }
}

impl Keeper for WorkspaceKeeper<'_> {
    fn journal(&self) -> &UndoLog {
        &self.state.journal
    }

    /// A file that the workspace no longer names may have gone with its forgotten calls.
    fn check(&self, plans: &[Plan]) -> Result<()> {
        let State { delta, journal, .. } = &*self.state;
        let pinned: HashSet<BlobRef> = delta.blobs().chain(journal.blobs()).collect();
        let edits = plans.iter().flat_map(Plan::steps).map(|(_, step)| step.asked());
        let needed = edits.flat_map(|edit| [&edit.before, &edit.after]).filter_map(Node::content);
        for blob in needed.filter(|blob| !pinned.contains(blob)) {
            if !self.workspace.store.has_blob(blob)? {
                return Err(Error::call(
                    "nothing was written: some of the changes that were shown have been forgotten since",
                    "run the command again, to see what the workspace has now",
                ));
            }
        }
        Ok(())
    }

    fn save_drafting(&self, folders: &[OsString]) -> Result<()> {
        self.save(State::clone(&self.state), folders)
    }

    fn save_ahead(&self, plans: &[Plan], folders: &[OsString], _: &[BlobRef]) -> Result<()> {
        let [plan] = plans else { return Ok(()) };
        let mut state = self.start(plan);
        state.applying = plan.purpose == Purpose::Apply;
        if plan.purpose == Purpose::Undo {
            // The changes wait in the workspace again before they leave the folder.
            let goes = |status: &Status| *status == Status::Ready || status.is_done();
            self.rebase(&mut state.delta, plan, goes);
        }
        state.journal.note(plan);
        self.save(state, folders)
    }

    fn save_done(&self, plans: &[Plan]) -> Result<()> {
        let [plan] = plans else { return Ok(()) };
        let mut state = self.start(plan);
        state.applying = false;
        state.journal.note(plan);
        self.rebase(&mut state.delta, plan, Status::is_done);
        let is_begun = self.state.applying
            || !state.journal.unfinished.is_empty()
            || plan.steps.values().any(|step| step.status == Status::Written);
        for (path, step) in plan.steps().filter(|_| plan.purpose == Purpose::Apply && is_begun) {
            if step.status.is_done() {
                state.journal.unfinished.remove(path);
            } else if matches!(step.status, Status::Conflict(Conflict::Failed(_))) {
                state.journal.unfinished.insert(path.to_owned());
            }
        }
        self.save(state, &[])
    }
}
