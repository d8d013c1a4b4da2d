//! Applying a workspace's changes to its folder, taking that back, and discarding them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fumehood_record::{BlobId, Kind};

use super::draft_names::DraftNames;
use super::hidden::Hidden;
use super::only::{Overlay, narrow};
use super::overlays::{Subject, redirect, reverse};
use super::target::Target;
use super::{Apply, Plan, Selection};
use crate::Workspace;
use crate::edit::{Edits, Node};
use crate::mounts::MOUNT;
use crate::workspace::{State, ignored_changes};
use fumehood_runtime::files::hiding::{Hider, Hiding};
use fumehood_runtime::{Error, Result, Runtime};

impl<'a> Apply<'a> {
    /// Works out what of a workspace would be written. It changes nothing. `undo` takes back the
    /// last apply, whose changes then wait in the workspace again.
    pub fn prepare_workspace(
        runtime: &Runtime,
        workspace: &'a Workspace,
        selection: &Selection,
    ) -> Result<Self> {
        let store = &workspace.store;
        let gc_guard = Some(store.hold_off_gc()?);
        let (_, state) = workspace.lock()?;
        let mut overlays = vec![overlay(&state)];
        if let Some(to) = &selection.to {
            redirect(&mut overlays, to, &selection.only)?;
        }
        if selection.undo {
            reverse(&mut overlays, &state.journal)?;
        } else {
            overlays[0].ignored = ignored_changes(&state, store);
        }
        narrow(&mut overlays, &selection.only)?;
        let Overlay { ignored, edits, .. } = &overlays[0];
        let is_left =
            |path: &&String| state.delta.after(path).is_some() && !edits.contains_key(*path);
        let ignored = ignored.iter().filter(is_left).cloned().collect();

        let drafts = draft_names(workspace);
        let mut plans = Vec::new();
        for Overlay { host, mut edits, .. } in overlays.into_iter().filter(|o| !o.edits.is_empty())
        {
            let hidden = Hidden::new(&selection.exclude, &runtime.private(&workspace.store))?;
            let target = host.ok_or_else(|| folderless(workspace)).and_then(|host| {
                state.journal.recall(MOUNT, &host, &mut edits);
                // The way back is the user's own, even if a rule that came with the apply hides it now.
                let hider = Hider::new(&host, MOUNT, &state.hiding)?;
                let hider = Some(Arc::new(hider)).filter(|_| !selection.undo);
                Target::open((&host, Kind::Dir), MOUNT, hidden.clone().and(hider), drafts.clone())
            });
            let target = match target {
                Err(_) if selection.patch_only => Target::nowhere(MOUNT, hidden),
                target => target?,
            };
            let originals = |plan: &Plan| {
                workspace.folder().map_or_else(Vec::new, |folder| plan.visible_files(&folder))
            };
            plans.push(selection.plan(target, edits, originals, store)?);
        }
        let subject = Subject::Workspace(workspace);
        Ok(Self { store, subject, plans, ignored, partial: selection.partial, drafts, gc_guard })
    }
}

impl Workspace {
    /// The paths of its unapplied changes at or below `only`, or with none, of all. Unless it is a
    /// dry run they are dropped, and tools see the folder's own files there again.
    pub fn discard(&self, only: &[PathBuf], dry_run: bool) -> Result<Vec<String>> {
        let (files, state) = self.lock()?;
        let mut overlays = [overlay(&state)];
        narrow(&mut overlays, only)?;
        undo_moves_whole(&mut overlays[0].edits, &overlay(&state).edits);
        let mut next = State::clone(&state);
        let mut dropped = Vec::new();
        // From the inside out, since a new folder stays for as long as it holds something.
        for (path, _) in overlays[0].edits.iter().rev().filter(|(_, edit)| !edit.implied) {
            if !(next.delta.after(path) == Some(&Node::Dir) && next.delta.fills(path)) {
                next.delta.remove(path);
                dropped.push(path.clone());
            }
        }
        // A file that comes back needs its folders back.
        for folder in
            dropped.clone().iter().flat_map(|path| fumehood_machine::path::ancestors(path))
        {
            if next.delta.after(folder).is_some_and(|node| *node != Node::Dir) {
                next.delta.remove(folder);
                dropped.push(folder.to_owned());
            }
        }
        if !dry_run && !dropped.is_empty() {
            draft_names(self).sweep(std::mem::take(&mut next.journal.draft_folders));
            self.save(&files, next)?;
        }
        dropped.sort();
        Ok(dropped)
    }
}

/// What a folder has at a path that is not hidden. A file is hashed only if it could be a candidate.
pub(crate) fn look(
    folder: &Path,
    hiding: &Hiding,
    path: &str,
    candidates: &[&Node],
) -> Option<Node> {
    let hidden =
        Hidden::new(&[], &[]).ok()?.and(Some(Arc::new(Hider::new(folder, MOUNT, hiding).ok()?)));
    let target = Target::open((folder, Kind::Dir), MOUNT, hidden, DraftNames::default()).ok()?;
    (!target.hides(path, false)).then(|| Some(target.look(path, candidates).ok()?.node))?
}

fn overlay(state: &State) -> Overlay {
    let host = state.folder.as_ref().map(PathBuf::from);
    Overlay {
        guest: MOUNT.to_owned(),
        kind: Kind::Dir,
        host,
        edits: state.delta.edits(),
        ignored: BTreeSet::new(),
    }
}

fn draft_names(workspace: &Workspace) -> DraftNames {
    DraftNames::of(BlobId::of(workspace.name().as_bytes()))
}

fn folderless(workspace: &Workspace) -> Error {
    Error::call(
        format!("the workspace {} has no folder", workspace.name()),
        "say where to write its files with --to DIR, or print them with --patch",
    )
}

/// Adds the old path of each moved file whose new path is among the edits to discard. Otherwise its
/// removal would still be applied, and the file lost.
fn undo_moves_whole(discarded: &mut Edits, all: &Edits) {
    let sources = discarded.values().filter_map(|edit| all.get_key_value(&edit.from.as_ref()?.0));
    let removals: Vec<_> = sources.filter(|(_, source)| source.after == Node::Absent).collect();
    discarded.extend(removals.into_iter().map(|(path, source)| (path.clone(), source.clone())));
}
