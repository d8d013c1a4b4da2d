//! A call's way through a workspace: it begins on a view, and commits as it finishes.

use std::sync::Arc;

use fumehood_record::CollectionFiles;
use fumehood_runtime::budget::{Spent, Usage};
use fumehood_runtime::files::hiding::Hiding;
use fumehood_runtime::{Result, Run, Transaction};

use super::{State, View, Workspace};
use crate::mounts::{ChangeOutcome, MOUNT, edits_to_keep};

/// The most paths that may have unapplied changes.
const MAX_CHANGES: usize = 100_000;

impl Workspace {
    /// Notes what its tools cannot see, so that apply never writes there, and remembers the globs.
    pub(crate) fn hide(&self, hiding: &Hiding) -> Result<()> {
        let (files, state) = self.lock()?;
        let hiding = hiding.after(&state.hiding);
        if state.hiding != hiding {
            self.save(&files, State { hiding, ..State::clone(&state) })?;
        }
        Ok(())
    }

    /// The workspace as it is now, for a call that `admit` lets in.
    pub(crate) fn begin(
        &self,
        hiding: &Hiding,
        admit: impl FnOnce(&mut Spent) -> Result<()>,
    ) -> Result<View> {
        let (files, state) = self.lock()?;
        spend(&files, admit)?;
        // The globs are the workspace's, so those of a server that started later count too.
        let hiding = Hiding {
            exclude: state.hiding.exclude.clone(),
            include: state.hiding.include.clone(),
            ..hiding.clone()
        };
        Ok(View { store: self.store.clone(), state, hiding })
    }

    /// Commits a run that began on `view`, charges for it, and takes in its changes.
    pub(crate) fn finish(
        &self,
        run: &Run,
        transaction: &Transaction,
        view: &View,
        charge: impl FnOnce(&mut Spent),
    ) -> Result<ChangeOutcome> {
        let _gc_guard = self.store.hold_off_gc()?;
        transaction.commit()?;
        let edits = edits_to_keep(MOUNT, &run.record);

        let (files, state) = self.lock()?;
        files.push(run.id)?;
        spend(&files, |spent| {
            charge(spent);
            Ok(())
        })?;
        let edits = match edits {
            Ok(edits) => edits,
            Err(outcome) => return Ok(outcome),
        };
        if !Arc::ptr_eq(&state, &view.state)
            && let Some(path) = state.delta.overlap(&view.state.delta, &run.record, &edits)
        {
            return Ok(ChangeOutcome::Conflict(path));
        }
        let mut next = State::clone(&state);
        next.delta.fold(&edits);
        if next.delta.len() > MAX_CHANGES {
            return Ok(ChangeOutcome::Full(MAX_CHANGES));
        }
        self.save(&files, next)?;
        Ok(ChangeOutcome::Changes(edits.len()))
    }
}

/// Changes what a workspace's calls have spent, which is kept in its collection's note so that a
/// restart resets nothing. The note's first two numbers are unused, and stored workspaces have them.
fn spend(files: &CollectionFiles, change: impl FnOnce(&mut Spent) -> Result<()>) -> Result<()> {
    let note = files.note()?;
    let number =
        |at: usize| note.as_chunks().0.get(at).map_or(0, |bytes| u64::from_le_bytes(*bytes));
    let [_, _, since_us, calls, fuel, time_us] = std::array::from_fn(number);
    let mut spent = Spent { since_us, used: Usage { calls, fuel, time_us } };
    change(&mut spent)?;
    let numbers = [0, 0, spent.since_us, spent.used.calls, spent.used.fuel, spent.used.time_us];
    Ok(files.set_note(numbers.map(u64::to_le_bytes).as_flattened())?)
}
