//! Applying a run's overlays to the host, and taking that back.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use fumehood_record::{Access, Kind, Record, RunId, Source, Store};
use fumehood_record::{GcGuard, Origin};

use super::copies::files_read;
use super::draft_names::DraftNames;
use super::hidden::Hidden;
use super::only::{Overlay, narrow};
use super::plan::Purpose;
use super::target::Target;
use super::{Plan, patch};
use crate::Workspace;
use crate::edit::{self, Edit, Edits, Node};
use crate::mounts::{CHANGED, TMP};
use crate::undo_log::UndoLog;
use fumehood_machine::path::split;
use fumehood_runtime::check_request;
use fumehood_runtime::files::hiding::globs;
use fumehood_runtime::{Error, Result, Runtime};

/// Which of a run's changes to take, and where to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Only the changes at or below these paths. With none, all.
    pub only: Vec<PathBuf>,
    /// Globs for paths never to write, besides those that were hidden from the guest.
    pub exclude: Vec<String>,
    /// Where the overlay is, if not where the run was last executed on this machine.
    pub to: Option<PathBuf>,
    /// Take back what was applied.
    pub undo: bool,
    /// Write the paths that have no conflict, even if others have.
    pub partial: bool,
    /// Only a patch is wanted, which can be made without the host's files.
    pub patch_only: bool,
}

impl Selection {
    /// The plan for one target. `originals` gives the host files that a guest can have copied.
    pub(super) fn plan(
        &self,
        target: Target,
        edits: Edits,
        originals: impl FnOnce(&Plan) -> Vec<PathBuf>,
        source: &dyn Source,
    ) -> Result<Plan> {
        let purpose = if self.undo { Purpose::Undo } else { Purpose::Apply };
        let mut plan = Plan::new(target, edits, purpose, source);
        plan.skip_excluded(&globs(&self.exclude)?);
        if !self.undo && !self.patch_only {
            plan.protect_copies(originals, source);
        }
        Ok(plan)
    }
}

/// A run's changes to its overlays, or a workspace's, compared with the host and not yet written.
pub struct Apply<'a> {
    pub(super) store: &'a Store,
    pub(super) subject: Subject<'a>,
    pub(super) plans: Vec<Plan>,
    pub(super) ignored: Vec<String>,
    pub(super) partial: bool,
    pub(super) drafts: DraftNames,
    /// Keeps gc from removing the files that a diff or a patch is made of.
    pub(super) gc_guard: Option<GcGuard>,
}

#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Run(RunId),
    Workspace(&'a Workspace),
}

impl<'a> Apply<'a> {
    /// Works out what would be written. It changes nothing. gc waits until it is
    /// [let run](Self::let_gc_run).
    pub fn prepare(
        runtime: &Runtime,
        store: &'a Store,
        run: RunId,
        selection: &Selection,
    ) -> Result<Self> {
        let gc_guard = Some(store.hold_off_gc()?);
        let record = store.record(run)?;
        check_request(&record.request)?;
        let origin = store.origin(run)?.unwrap_or_default();
        let journal = read_journal(store, run)?;
        let mut overlays = changed_overlays(&record, &origin)?;
        if let Some(to) = &selection.to {
            redirect(&mut overlays, to, &selection.only)?;
        }
        let known = origin.mounts.iter().chain(&origin.overlays);
        let mut mounts: BTreeMap<_, _> =
            known.map(|(guest, host)| (guest.clone(), PathBuf::from(host))).collect();
        for overlay in &overlays {
            if let Some(host) = &overlay.host {
                mounts.entry(overlay.guest.clone()).or_insert_with(|| host.clone());
            }
        }
        if selection.undo {
            reverse(&mut overlays, &journal)?;
        }
        overlays.iter_mut().for_each(name_single_file);
        narrow(&mut overlays, &selection.only)?;
        overlays.retain(|overlay| !overlay.edits.is_empty());

        let mut private = runtime.private(store);
        private.extend(origin.private.iter().map(PathBuf::from));
        let exclude = [origin.exclude, selection.exclude.clone()].concat();
        let (in_folders, in_files) =
            (Hidden::new(&exclude, &private)?, Hidden::new(&[], &private)?);
        let drafts = DraftNames::of(run);
        let mut plans = Vec::new();
        for Overlay { guest, kind, host, mut edits, .. } in overlays {
            // A file that is mounted by name is never excluded.
            let hidden = if kind == Kind::Dir { &in_folders } else { &in_files };
            let target = host.ok_or_else(|| imported(run)).and_then(|host| {
                journal.recall(&guest, &host, &mut edits);
                let hidden = hidden.clone().and_unseen_folders(&host, &edits);
                Target::open((&host, kind), &guest, hidden, drafts.clone())
            });
            let target = match target {
                Err(_) if selection.patch_only => Target::nowhere(&guest, hidden.clone()),
                target => target?,
            };
            plans.push(selection.plan(target, edits, |_| files_read(&record, &mounts), store)?);
        }
        let subject = Subject::Run(run);
        let partial = selection.partial;
        Ok(Self { store, subject, plans, ignored: Vec::new(), partial, drafts, gc_guard })
    }

    /// Lets gc run, as while a person is asked. A diff or a patch must be made before this.
    pub fn let_gc_run(&mut self) {
        self.gc_guard = None;
    }

    /// A plan for each overlay that has changes.
    pub fn plans(&self) -> &[Plan] {
        &self.plans
    }

    /// The paths that tools made in a workspace and that git ignores, except those that were chosen.
    /// They are in no plan, and are a guest's text.
    pub fn ignored(&self) -> &[String] {
        &self.ignored
    }

    /// The changes that are ready or in conflict, as a diff for a person. It holds a guest's text.
    pub fn diff(&self) -> Result<String> {
        patch::review(&self.plans, self.store)
    }

    /// Writes every change that is not [left out](super::Status::is_left_out) as a patch in git's
    /// format, whatever the host holds. Errors call the writer `name`.
    pub fn patch(&self, writer: &mut dyn Write, name: &Path) -> Result<()> {
        match &self.plans[..] {
            [] => Ok(()),
            [plan] => patch::write(plan, self.store, writer, name),
            plans => Err(several("a patch is", plans.iter().map(Plan::guest))),
        }
    }
}

pub(super) fn read_journal(store: &Store, run: RunId) -> Result<UndoLog> {
    UndoLog::decode(&store.undo_data(run)?).ok_or_else(|| {
        let hint = format!("`fumehood forget {run:.12}` removes it; then run the guest again");
        Error::call(format!("the undo data of run {run:.12} is damaged"), hint)
    })
}

/// Sorts a record's changes by overlay. Those in scratch trees, or in no mount, are left out.
fn changed_overlays(record: &Record, origin: &Origin) -> Result<Vec<Overlay>> {
    if record.request.mounts.values().all(|grant| grant.access != Access::Overlay) {
        return Err(Error::call(
            "the run has no overlay, so there is nothing to apply",
            "run it with --overlay HOST:GUEST; `fumehood cat` prints a file from a scratch folder",
        ));
    }
    let mut changes: BTreeMap<&String, Vec<_>> = BTreeMap::new();
    for change in &record.result.changes {
        let mount = edit::mount_of(record, change.0);
        if let Some((guest, _)) = mount.filter(|(_, grant)| grant.access == Access::Overlay) {
            changes.entry(guest).or_default().push(change);
        }
    }
    // A session's own `/tmp` is in no host folder.
    if record.request.mounts.contains_key(CHANGED) && !origin.overlays.contains_key(TMP) {
        changes.retain(|guest, _| *guest != TMP);
    }
    let overlay = |(guest, changes): (&String, _)| {
        let kind = record.request.mounts[guest].kind;
        let edits = edit::from_record(record, guest, changes);
        let rewrites = |(path, edit): (&String, &Edit)| {
            path.is_empty() && matches!((&edit.before, &edit.after), (Node::File(_), Node::File(_)))
        };
        if kind != Kind::Dir && !edits.iter().all(rewrites) {
            let message = format!("the record does more to the file {guest:?} than rewrite it");
            return Err(Error::call(message, "no run can do that; do not trust this one"));
        }
        let host = origin.overlays.get(guest).map(PathBuf::from);
        Ok(Overlay { guest: guest.clone(), kind, host, edits, ignored: BTreeSet::new() })
    };
    changes.into_iter().map(overlay).collect()
}

/// Lists the one edit of a single-file overlay under the file's name.
fn name_single_file(overlay: &mut Overlay) {
    if overlay.kind != Kind::Dir {
        let on_host = overlay.host.as_deref().and_then(Path::file_name);
        let name = on_host.and_then(|name| name.to_str()).unwrap_or(split(&overlay.guest).1);
        let edits = std::mem::take(&mut overlay.edits).into_values();
        overlay.edits = edits.map(|edit| (name.to_owned(), edit)).collect();
    }
}

/// Sends the one overlay that is meant to `to`. The user named that, so it may be a link.
pub(super) fn redirect(overlays: &mut Vec<Overlay>, to: &Path, only: &[PathBuf]) -> Result<()> {
    if overlays.len() > 1 {
        narrow(overlays, only)?;
        overlays.retain(|overlay| !overlay.edits.is_empty());
    }
    let overlay = match &mut overlays[..] {
        [] => return Ok(()),
        [overlay] => overlay,
        all => return Err(several("--to is", all.iter().map(|overlay| overlay.guest.as_str()))),
    };
    let mut host = to.canonicalize().map_err(|error| {
        let hint = "give --to the place that holds the files which the run started from";
        Error::call(format!("cannot write to {}: {error}", to.display()), hint)
    })?;
    if overlay.kind != Kind::Dir && host.is_dir() {
        host.push(split(&overlay.guest).1);
    }
    overlay.host = Some(host);
    Ok(())
}

/// Replaces each overlay's edits with those that take back what was applied of them.
pub(super) fn reverse(overlays: &mut [Overlay], journal: &UndoLog) -> Result<()> {
    let mut elsewhere = None;
    for Overlay { guest, host, edits, .. } in overlays.iter_mut() {
        let latest = journal.hosts(guest).next().map(Path::to_owned);
        *host = host.take().or_else(|| latest.clone());
        *edits = host.as_ref().map_or_else(Edits::new, |host| journal.reversed(guest, host));
        elsewhere = elsewhere.or(host.clone().zip(latest));
    }
    match elsewhere.filter(|_| overlays.iter().all(|overlay| overlay.edits.is_empty())) {
        Some((here, there)) => Err(Error::call(
            format!("the run is not applied to {}, but to {}", here.display(), there.display()),
            "to undo it there, give that path to --to",
        )),
        None => Ok(()),
    }
}

fn imported(run: RunId) -> Error {
    Error::call(
        format!("run {run:.12} was imported or is a workspace's, so its overlay has no place here"),
        "say where its files are with --to DIR, print its changes with --patch, or use `fumehood workspace apply`",
    )
}

fn several<'a>(what: &str, guests: impl Iterator<Item = &'a str>) -> Error {
    let guests: Vec<&str> = guests.collect();
    Error::call(
        format!("{what} for one overlay, and the run changed {}: {guests:?}", guests.len()),
        "choose one by giving its guest path to --only",
    )
}
