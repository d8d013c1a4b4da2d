//! A workspace that is hashed whole and is in no host folder, as a trial's is.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fumehood_machine::path::{ancestors, join};
use fumehood_record::{Blob, Record};
use fumehood_runtime::budget::Account;
use fumehood_runtime::files::hiding::globs;
use fumehood_runtime::files::{Item, Snapshot};
use fumehood_runtime::{
    Call, Fixtures, Result, Run, Shared, ToolWorkspace, Toolbox, Transaction, Watch,
    WorkspaceAccess,
};

use crate::edit::{Edit, Edits, Node};
use crate::mounts::{ChangeOutcome, MOUNT, ORIGINAL, WorkspaceFiles, edits_to_keep};

/// A snapshot that calls change one after another.
pub struct SnapshotWorkspace {
    first: Arc<Snapshot>,
    latest: Mutex<Latest>,
}

struct Latest {
    snapshot: Arc<Snapshot>,
    /// The JSON list of the paths that have changed.
    changed: Blob,
}

impl SnapshotWorkspace {
    /// A workspace that starts as this snapshot.
    pub fn new(first: Arc<Snapshot>) -> Self {
        let latest = Latest { snapshot: Arc::clone(&first), changed: Blob::new("[]") };
        Self { first, latest: Mutex::new(latest) }
    }

    /// Runs an agent that is a guest, and counts its own calls. Its tools share this workspace, and
    /// `fixtures` answer their requests.
    pub fn run_agent(
        self,
        transaction: &Transaction,
        call: Call,
        fixtures: Option<Fixtures>,
        watch: Arc<dyn Watch>,
    ) -> Result<Run> {
        let shared = Shared {
            account: Account::alone(Toolbox::MAX_CALLS),
            workspace: Some(Arc::new(self)),
            fixtures: fixtures.map(Fixtures::rewound),
        };
        transaction.run_sharing(call, shared, watch)
    }

    pub(crate) fn apply_changes(&self, record: &Record) -> ChangeOutcome {
        if record.result.changes.is_empty() {
            return ChangeOutcome::Nothing;
        }
        let mut latest = self.latest();
        let outcome = apply_changes(Arc::make_mut(&mut latest.snapshot), record);
        let paths: serde_json::Value =
            latest.snapshot.differences(&self.first).into_iter().collect();
        latest.changed = Blob::new(paths.to_string());
        outcome
    }

    fn latest(&self) -> MutexGuard<'_, Latest> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ToolWorkspace for SnapshotWorkspace {
    fn mount_into(&self, call: &mut Call, access: WorkspaceAccess) {
        let latest = self.latest();
        let files = WorkspaceFiles {
            now: without_excluded(&latest.snapshot, &call.exclude) as _,
            original: without_excluded(&self.first, &call.exclude) as _,
            changed: Arc::new(latest.changed.clone()),
        };
        files.mount_into(call, access);
    }

    fn take_changes(&self, record: &Record) {
        self.apply_changes(record);
    }
}

/// A trial's workspace as a tool with these `exclude` patterns sees it.
pub fn without_excluded(snapshot: &Arc<Snapshot>, exclude: &[String]) -> Arc<Snapshot> {
    if exclude.is_empty() {
        return Arc::clone(snapshot);
    }
    // A call with a malformed pattern is refused before it runs.
    let Ok(excluded) = globs(exclude) else { return Arc::default() };
    let mut seen = Snapshot::clone(snapshot);
    for (path, _) in snapshot.items() {
        let spellings = [path.to_owned(), join(MOUNT, path), join(ORIGINAL, path)];
        if spellings.iter().any(|spelling| excluded.is_match(spelling)) {
            seen.set(path, None);
        }
    }
    Arc::new(seen)
}

/// Changes a snapshot as a call changed `/workspace`, unless it crashed or was stopped. What was
/// hidden from the call stays as it is.
pub fn apply_changes(snapshot: &mut Snapshot, record: &Record) -> ChangeOutcome {
    let mut edits = match edits_to_keep(MOUNT, record) {
        Ok(edits) => edits,
        Err(outcome) => return outcome,
    };
    spare_hidden(snapshot, &mut edits);
    make_edits(snapshot, &edits)
}

/// The same for the mount at any guest path, in which nothing is hidden.
pub(crate) fn apply_changes_below(
    mount: &str,
    snapshot: &mut Snapshot,
    record: &Record,
) -> ChangeOutcome {
    edits_to_keep(mount, record)
        .map_or_else(|outcome| outcome, |edits| make_edits(snapshot, &edits))
}

/// Drops the edits that would remove or replace something that their call did not see. A record
/// has an edit for all that was in a removed folder, so a path that has none was hidden.
fn spare_hidden(snapshot: &Snapshot, edits: &mut Edits) {
    let ends_folder = |path: &str| edits.get(path).is_some_and(|edit| edit.after != Node::Dir);
    let mut kept_folders = BTreeSet::new();
    let mut kept_files = BTreeSet::new();
    for (path, item) in snapshot.items() {
        let edit = edits.get(path);
        if edit.is_some_and(|edit| edit.before != Node::Absent) {
            continue;
        }
        kept_folders.extend(ancestors(path).filter(|folder| ends_folder(folder)));
        match item {
            Item::Dir => kept_folders.extend(ends_folder(path).then_some(path)),
            _ => kept_files.extend(edit.map(|_| path)),
        }
    }
    edits.retain(|path, _| {
        let path = path.as_str();
        !kept_folders.contains(path)
            && !ancestors(path).chain([path]).any(|at| kept_files.contains(at))
    });
}

fn make_edits(snapshot: &mut Snapshot, edits: &Edits) -> ChangeOutcome {
    let new = edits.values().filter(|edit| edit.before == Node::Absent).count();
    if snapshot.len() + new > Snapshot::MAX_PATHS {
        return ChangeOutcome::Full(Snapshot::MAX_PATHS);
    }
    // A file keeps the bit of what it was moved from or replaces, as it does in an apply.
    let is_executable = |(path, edit): (&String, &Edit)| {
        let source = edit.from.as_ref().map_or(path, |(source, _)| source);
        edit.executable.unwrap_or_else(|| snapshot.has_executable(source))
    };
    let executable: Vec<bool> = edits.iter().map(is_executable).collect();
    for ((path, edit), is_executable) in edits.iter().zip(executable) {
        let item = match &edit.after {
            Node::File(content) if is_executable => Some(Item::Executable(*content)),
            Node::File(content) => Some(Item::File(*content)),
            Node::Dir => Some(Item::Dir),
            Node::Link(target) => Some(Item::Symlink(target.clone())),
            Node::Absent | Node::Other => None,
        };
        snapshot.set(path, item);
    }
    ChangeOutcome::Changes(edits.len())
}
