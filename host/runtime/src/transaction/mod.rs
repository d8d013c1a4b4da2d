//! Transactions: the one way from a call to a stored run.

mod call_tree;
mod reuse;

use std::collections::BTreeMap;
use std::sync::Arc;

use fumehood_record::{Blob, BlobRef, Receipt, Record, RunId, Source, Staging, Store};

use crate::budget::{Account, Usage};
use crate::live::Staged;
use crate::{Call, Error, Fixtures, Phase, Result, Run, Runtime, Watch, WorkspaceAccess};
use call_tree::CallTree;

/// Runs that are committed together, or not at all. It is a [`Source`] of them, and of all that its
/// store holds. Its clones are the same transaction.
#[derive(Clone)]
pub struct Transaction {
    runtime: Runtime,
    staged: Arc<Staged>,
    labels: BTreeMap<String, String>,
}

/// What a call and its descendants share with other calls, as those of a session do.
#[doc(hidden)]
pub struct Shared {
    /// Counts the descendants.
    pub account: Arc<Account>,
    /// The workspace of the call's own children.
    pub workspace: Option<Arc<dyn ToolWorkspace>>,
    /// What answers the requests of its descendants, in place of the network.
    pub fixtures: Option<Fixtures>,
}

/// A workspace that the tools of an agent in the sandbox change, one after another.
#[doc(hidden)]
pub trait ToolWorkspace: Send + Sync {
    /// Gives a call the workspace as it is now.
    fn mount_into(&self, call: &mut Call, access: WorkspaceAccess);

    /// Takes in what a call changed.
    fn take_changes(&self, record: &Record);
}

impl Runtime {
    /// Runs a call in a fresh instance, and returns once its record would survive a crash. However
    /// the guest ends, that is a run; an error means that there is none.
    pub fn run(&self, store: &Store, call: Call, watch: Arc<dyn Watch>) -> Result<Run> {
        let transaction = Transaction::new(self, store);
        let run = transaction.run(call, Arc::clone(&watch))?;
        watch.phase(Phase::Storing);
        transaction.commit()?;
        Ok(run)
    }
}

impl Transaction {
    /// A transaction with no runs yet.
    pub fn new(runtime: &Runtime, store: &Store) -> Self {
        let staged = Arc::new(Staged::new(store));
        Self { runtime: runtime.clone(), staged, labels: BTreeMap::new() }
    }

    /// The same, where each run gets these labels.
    pub fn labelled(self, labels: BTreeMap<String, String>) -> Self {
        Self { labels, ..self }
    }

    /// The runtime that it runs calls in.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Runs a call as [`Runtime::run`] does, and leaves the run for [`Self::commit`] to store.
    pub fn run(&self, mut call: Call, watch: Arc<dyn Watch>) -> Result<Run> {
        if call.toolbox.has_workspace() {
            let message = "the toolbox has a workspace, which a guest's tools cannot be given";
            return Err(Error::call(
                message,
                "serve it with `fumehood serve`, or give its tools mounts",
            ));
        }
        let allowance = call.toolbox.allowance();
        allowance.cap(&mut call.budget, Usage::default());
        call.fixtures = call.fixtures.map(Fixtures::rewound);
        let account = Account::alone(allowance.most_children());
        let fixtures = call.fixtures.clone();
        self.run_sharing(call, Shared { account, workspace: None, fixtures }, watch)
    }

    /// Runs a call whose budget and fixtures are the caller's to keep.
    #[doc(hidden)]
    pub fn run_sharing(
        &self,
        mut call: Call,
        shared: Shared,
        watch: Arc<dyn Watch>,
    ) -> Result<Run> {
        call.labels.extend(self.labels.clone());
        let tree = CallTree::new(&self.runtime, &self.staged, shared);
        if call.reuse
            && let Some(reused) = reuse::find(&tree, &call, &watch)?
        {
            return Ok(reused);
        }
        tree.execute(call, 0, watch)
    }

    /// Adds bytes to be committed with the runs. Only a collection then keeps them from gc.
    #[doc(hidden)]
    pub fn keep(&self, bytes: &[u8]) -> Result<BlobRef> {
        let kept = self.staged.keep(bytes)?.reference();
        self.staged.staging().pin(kept);
        Ok(kept)
    }

    /// Makes a blob readable by its runs, without copying it.
    pub(crate) fn hold(&self, blob: Blob) {
        self.staged.staging().add(blob);
    }

    /// Stores its runs so far. Once this returns, they would survive a crash.
    pub fn commit(&self) -> Result<()> {
        Ok(self.staged.store.commit([self.take_staging()])?)
    }

    /// Takes out what a commit would store, so that one sync can serve many transactions.
    pub(crate) fn take_staging(&self) -> Staging {
        std::mem::replace(&mut *self.staged.staging(), self.staged.store.stage())
    }
}

impl Source for Transaction {
    fn record(&self, run: RunId) -> fumehood_record::Result<Record> {
        let staged = self.staged.staging().run(run).map(|(record, _)| record.clone());
        staged.map_or_else(|| self.staged.store.record(run), Ok)
    }

    fn receipts(&self, run: RunId) -> fumehood_record::Result<Vec<Receipt>> {
        let staged = self.staged.staging().run(run).map(|(_, receipt)| vec![receipt.clone()]);
        staged.map_or_else(|| self.staged.store.receipts(run), Ok)
    }

    fn blob(&self, blob: BlobRef) -> fumehood_record::Result<Blob> {
        self.staged.blob(blob)
    }
}
