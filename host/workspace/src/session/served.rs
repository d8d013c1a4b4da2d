//! A session's calls in a workspace over a host folder. Any number may be in progress at once.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use fumehood_machine::path::below;
use fumehood_record::{Execution, RunId};
use fumehood_runtime::files::hiding::Hiding;
use fumehood_runtime::{Error, Result, Run, Runtime, Shared, Transaction, WorkspaceAccess};

use super::temporary::Temporary;
use super::{Pending, Reply};
use crate::mounts::{ChangeOutcome, MOUNT};
use crate::workspace::{KIND, View, Workspace};

pub(super) struct Served {
    runtime: Runtime,
    pub(super) workspace: Workspace,
    hiding: Hiding,
    temporary: Temporary,
}

impl Served {
    pub(super) fn new(runtime: &Runtime, workspace: &Workspace, hiding: &Hiding) -> Result<Self> {
        workspace.hide(hiding)?;
        Ok(Self {
            runtime: runtime.clone(),
            workspace: workspace.clone(),
            hiding: hiding.clone(),
            temporary: Temporary::default(),
        })
    }

    pub(super) fn run(
        &self,
        Pending { tool, mut call, ledger, account }: Pending<'_>,
    ) -> Result<Reply> {
        let workspace = &self.workspace;
        call.seed = getrandom::u64()
            .map_err(|error| Error::Host(format!("cannot get random bytes: {error}")))?;
        call.clock = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        call.labels.insert(KIND.to_owned(), workspace.name().to_owned());
        let view = workspace.begin(&self.hiding, |spent| ledger.admit(spent, &mut call.budget))?;
        if tool.workspace() != WorkspaceAccess::None {
            view.files(&self.runtime.private(&workspace.store))?
                .mount_into(&mut call, tool.workspace());
        }
        let keeps_tmp = self.temporary.mount_into(&mut call, tool);

        let transaction = Transaction::new(&self.runtime, &workspace.store);
        let shared = Shared { account: Arc::clone(&account), workspace: None, fixtures: None };
        let run = transaction.run_sharing(call, shared, Arc::clone(&account) as _)?;
        let mut exhausted = None;
        let charge = |spent: &mut _| exhausted = account.charge(spent, &run.receipt);
        let kept = workspace.finish(&run, &transaction, &view, charge)?;
        let kept_in_tmp = match kept {
            ChangeOutcome::Nothing | ChangeOutcome::Changes(_) if keeps_tmp => {
                self.temporary.keep(&run.record)
            }
            _ => ChangeOutcome::Nothing,
        };
        Ok(Reply { contested: contested(&view, &run), run, kept, kept_in_tmp, exhausted })
    }

    /// The workspace's own call with this id, or with an id that starts so.
    pub(super) fn find(&self, run: &str) -> Option<RunId> {
        let (store, name) = (&self.workspace.store, self.workspace.name());
        let is_own = |execution: &Execution| {
            execution.imported_us.is_none()
                && execution.receipt.labels.get(KIND).is_some_and(|label| label == name)
        };
        let id = store.resolve(Some(run).filter(|run| !run.contains("last"))?).ok()?;
        store.executions(id).ok()?.iter().any(is_own).then_some(id)
    }
}

/// The changed files that a run read, and that the user has changed too.
fn contested(view: &View, run: &Run) -> Vec<String> {
    let Some(folder) = view.state.folder.as_ref().map(Path::new) else { return Vec::new() };
    let delta = &view.state.delta;
    let differs = |path: &&str| {
        let (Some(before), Some(after)) = (delta.before(path), delta.after(path)) else {
            return false;
        };
        let found = crate::apply::look(folder, &view.hiding, path, &[before, after]);
        found.is_some_and(|found| found != *before && found != *after)
    };
    let read = run.record.observed.files.keys().filter_map(|path| below(MOUNT, path));
    read.filter(differs).map(String::from).collect()
}
