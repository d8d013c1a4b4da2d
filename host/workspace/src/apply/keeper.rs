//! Where the way back from an apply is stored.

use std::ffi::OsString;

use fumehood_record::{BlobRef, RunId, Store, UndoFile};
use fumehood_runtime::Result;

use super::Plan;
use super::overlays::read_journal;
use crate::undo_log::UndoLog;

/// Where the journal of a run or a workspace is kept. While one lives, gc and other applies wait.
pub(super) trait Keeper {
    /// The journal as it was before this apply.
    fn journal(&self) -> &UndoLog;

    /// Checks that the store still has what the plans need.
    fn check(&self, plans: &[Plan]) -> Result<()>;

    /// Stores the folders that are about to get drafts, and nothing else.
    fn save_drafting(&self, folders: &[OsString]) -> Result<()>;

    /// Stores what the plans are about to write, in case that is cut off. `merged` has the texts
    /// that are in no record.
    fn save_ahead(&self, plans: &[Plan], folders: &[OsString], merged: &[BlobRef]) -> Result<()>;

    /// Stores what the plans have written.
    fn save_done(&self, plans: &[Plan]) -> Result<()>;
}

/// A run whose changes are being written.
pub(super) struct RunKeeper {
    file: UndoFile,
    journal: UndoLog,
}

impl RunKeeper {
    pub(super) fn lock(store: &Store, run: RunId) -> Result<Self> {
        let file = store.lock_undo(run)?;
        Ok(Self { file, journal: read_journal(store, run)? })
    }

    fn save(&self, plans: &[Plan], folders: &[OsString]) -> Result<()> {
        let mut journal = self.journal.clone();
        plans.iter().for_each(|plan| journal.note(plan));
        journal.draft_folders = folders.to_vec();
        Ok(self.file.save(&journal.encode())?)
    }
}

impl Keeper for RunKeeper {
    fn journal(&self) -> &UndoLog {
        &self.journal
    }

    /// A run that is in the store has all its files.
    fn check(&self, _: &[Plan]) -> Result<()> {
        Ok(())
    }

    fn save_drafting(&self, folders: &[OsString]) -> Result<()> {
        self.save(&[], folders)
    }

    fn save_ahead(&self, plans: &[Plan], folders: &[OsString], merged: &[BlobRef]) -> Result<()> {
        if !merged.is_empty() {
            self.file.pin(merged)?;
        }
        self.save(plans, folders)
    }

    fn save_done(&self, plans: &[Plan]) -> Result<()> {
        self.save(plans, &[])
    }
}
