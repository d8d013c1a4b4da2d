//! Writing a run's or a workspace's plans as one change, with the way back stored first.

use std::ffi::OsString;

use fumehood_record::BlobRef;

use super::keeper::{Keeper, RunKeeper};
use super::overlays::Subject;
use super::plan::Purpose;
use super::workspace_keeper::WorkspaceKeeper;
use super::{Apply, Plan};
use fumehood_runtime::{Error, Result, Watch};

impl Apply<'_> {
    /// Whether a conflict keeps all the changes from being written.
    pub fn is_blocked(&self) -> bool {
        let mut steps = self.plans.iter().flat_map(Plan::steps);
        !self.partial && steps.any(|(_, step)| step.status.conflict().is_some())
    }

    /// Writes the steps that are ready, unless it [is blocked](Self::is_blocked) by then, and updates
    /// their status. `watch` can cancel it until the first file is in place.
    pub fn write(&mut self, watch: &dyn Watch) -> Result<()> {
        let keeper: Box<dyn Keeper> = match self.subject {
            Subject::Run(run) => Box::new(RunKeeper::lock(self.store, run)?),
            Subject::Workspace(workspace) => Box::new(WorkspaceKeeper::lock(workspace)?),
        };
        self.let_gc_run();
        let folders = self.plans.iter().flat_map(Plan::draft_folders);
        let folders: Vec<OsString> = folders.map(OsString::from).collect();
        // An earlier apply may have been killed.
        self.drafts.sweep(keeper.journal().draft_folders.iter().chain(&folders));
        if self.plans.is_empty() || self.is_blocked() {
            return Ok(());
        }
        keeper.check(&self.plans)?;

        let is_set = self.get_ready(&*keeper, &folders, watch);
        if matches!(is_set, Ok(true)) {
            self.plans.iter_mut().for_each(|plan| plan.write(self.store));
        }
        self.drafts.sweep(&folders);
        if is_set? && let Err(error) = keeper.save_done(&self.plans) {
            // What was saved ahead covers all that was written.
            tracing::warn!(%error, "the undo data is behind the host");
        }
        Ok(())
    }

    /// Does all that can fail before the host changes, and says whether to go on.
    fn get_ready(
        &mut self,
        keeper: &dyn Keeper,
        folders: &[OsString],
        watch: &dyn Watch,
    ) -> Result<bool> {
        self.plans.iter_mut().for_each(Plan::check_again);
        if self.is_blocked() {
            return Ok(false);
        }
        if self.plans.iter().any(|plan| plan.purpose == Purpose::Undo) {
            // An undo must work on a full disk, and the journal covers it as it is.
            if let Err(error) = keeper.save_ahead(&self.plans, folders, &[]) {
                tracing::warn!(%error, "the undo was not noted ahead");
            }
            return Ok(true);
        }
        if !self.partial {
            keeper.save_drafting(folders)?;
            if !self.plans.iter_mut().all(|plan| plan.draft_all(self.store, watch)) {
                return if self.is_blocked() { Ok(false) } else { Err(Error::Cancelled) };
            }
        }
        keeper.save_ahead(&self.plans, folders, &self.store_merged_texts()?)?;
        Ok(true)
    }

    /// Puts the host's and the merged text of each merge in the store, where an undo will look.
    fn store_merged_texts(&self) -> Result<Vec<BlobRef>> {
        let steps = self.plans.iter().flat_map(Plan::steps).filter(|(_, step)| step.is_ready());
        let mut staging = self.store.stage();
        let mut texts = Vec::new();
        for merge in steps.filter_map(|(_, step)| step.merge.as_ref()) {
            texts.extend([&merge.host, &merge.result].map(|text| staging.add(text.clone())));
        }
        if !texts.is_empty() {
            texts.iter().for_each(|text| staging.pin(*text));
            self.store.commit([staging])?;
        }
        Ok(texts)
    }
}
