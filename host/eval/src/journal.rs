//! Adding to an evaluation in the store.
//!
//! A trial costs one sync, of its runs and its evidence together, and then counts once the collection
//! lists it. That list survives a killed process at once, and a power cut within a second.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use fumehood_record::sys::OsStrExt;
use fumehood_record::{Blob, Collection, RunId, Store};
use fumehood_record::{CollectionFiles, CollectionLock, Document, Head, Staging};
use fumehood_runtime::Result;
use fumehood_runtime::Transaction;

use crate::documents::{EVALUATION, Evidence, OPEN, PLAN, Plan, TRIAL, Task, document, encode};
use crate::export::{Gatherer, WithBlobs};
use crate::{Evaluation, refuse};

const SYNC_EVERY: Duration = Duration::from_secs(1);
const MAX_NAME: usize = 64;

/// The sole right to add to one evaluation.
pub(crate) struct Journal {
    store: Arc<Store>,
    pub(crate) name: String,
    _claim: CollectionLock,
    synced: Mutex<Instant>,
}

impl Journal {
    /// None if another process has it.
    pub(crate) fn claim(store: &Arc<Store>, name: &str) -> Result<Option<Self>> {
        if !Collection::is_name(name)
            || name.len() > MAX_NAME
            || name.contains('@')
            || name.starts_with('-')
            || name.eq_ignore_ascii_case("last")
        {
            let hint = "give --name 1 to 64 letters, digits, `_` or `-`, and not `last`";
            return Err(refuse(format!("{name:?} cannot name an evaluation"), hint));
        }
        let files = store.lock_collection(name)?;
        if files.head()?.is_some_and(|head| head.kind != EVALUATION) {
            return Err(refuse(
                format!("{name} is the name of a workspace"),
                "give another --name",
            ));
        }
        let (store, name, synced) =
            (Arc::clone(store), name.to_owned(), Mutex::new(Instant::now()));
        Ok(files.claim()?.map(|claim| Self { store, name, _claim: claim, synced }))
    }

    pub(crate) fn require(store: &Arc<Store>, name: &str) -> Result<Self> {
        let busy =
            || refuse(format!("{name} is being run already"), "wait for it, or stop it first");
        Self::claim(store, name)?.ok_or_else(busy)
    }

    /// Stores tasks with their files, which are staged or in the store. They count once a plan lists them.
    /// `vet` is called when the files can be read from the store. If it fails, nothing is added.
    pub(crate) fn add_tasks(
        &self,
        plan: &Plan,
        tasks: &[&Task],
        mut staging: Staging,
        vet: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        for task in tasks {
            staging.capture(&encode(task)[..])?.expect("a slice can be read");
        }
        let source = WithBlobs { store: &self.store, more: |blob| staging.blob(blob) };
        let mut gatherer = Gatherer::new(&source);
        for (task, reference) in tasks.iter().zip(&plan.tasks) {
            gatherer.add_task((*reference, task), &plan.system, false)?;
        }
        let mut documents = gatherer.documents;
        let begun = self.store.collection(&self.name)?.filter(Evaluation::is);
        let held: HashSet<_> = begun.iter().flat_map(|begun| &begun.documents).collect();
        documents.retain(|document| !held.contains(document));
        for blob in documents.iter().map(|document| document.content) {
            if staging.blob(blob).is_some() {
                staging.pin(blob);
            }
        }
        let _steady = self.store.hold_off_gc()?;
        self.store.commit([staging])?;
        vet()?;
        let files = self.store.lock_collection(&self.name)?;
        if begun.is_none() {
            files.clear()?;
            files.save(&Head { kind: EVALUATION.to_owned(), ..Head::default() })?;
        }
        Ok(files.extend(&[], &documents)?)
    }

    /// Begins with runs and documents that the store has already.
    pub(crate) fn adopt(&self, runs: &[RunId], documents: &[Document]) -> Result<()> {
        let files = self.store.lock_collection(&self.name)?;
        files.clear()?;
        files.save(&Head { kind: EVALUATION.to_owned(), ..Head::default() })?;
        Ok(files.extend(runs, documents)?)
    }

    /// Puts a plan in force, once all before it would survive a power cut. `suite` stays on this machine.
    pub(crate) fn add_plan(&self, plan: &Plan, suite: &Path) -> Result<()> {
        let mut staging = self.store.stage();
        let reference = staging.add(Blob::new(encode(plan)));
        staging.pin(reference);
        let _steady = self.store.hold_off_gc()?;
        self.store.commit([staging])?;
        let (files, state) = (self.files()?, suite.as_os_str().as_bytes().to_vec());
        files.save(&Head { kind: EVALUATION.to_owned(), state, ..Head::default() })?;
        files.extend(&[], &[document(PLAN, reference)])?;
        Ok(files.sync()?)
    }

    /// Stores all that is on a trial's transaction, with its evidence.
    pub(crate) fn add_trial(&self, transaction: &Transaction, evidence: &Evidence) -> Result<()> {
        let generated = evidence.generated.iter().map(|generated| document(OPEN, generated.inputs));
        let documents: Vec<_> =
            generated.chain([document(TRIAL, transaction.keep(&encode(evidence))?)]).collect();
        let _steady = self.store.hold_off_gc()?;
        transaction.commit()?;
        let files = self.files()?;
        files.extend(&evidence.runs(), &documents)?;
        let mut synced = self.synced.lock().unwrap_or_else(PoisonError::into_inner);
        if synced.elapsed() > SYNC_EVERY {
            *synced = Instant::now();
            files.sync()?;
        }
        Ok(())
    }

    /// Lists again any runs that a power cut took off the list while their trial stayed on it.
    pub(crate) fn mend(&self, evaluation: &Evaluation) -> Result<()> {
        let listed: HashSet<&RunId> = evaluation.collection.runs.iter().collect();
        let runs = evaluation.trials.values().flat_map(|entry| &entry.runs);
        let lost: Vec<RunId> = runs.filter(|run| !listed.contains(run)).copied().collect();
        Ok(self.files()?.extend(&lost, &[])?)
    }

    pub(crate) fn sync(&self) -> Result<()> {
        Ok(self.files()?.sync()?)
    }

    /// The evaluation as it stands. None if it has no plan yet.
    pub(crate) fn read(&self) -> Result<Option<Evaluation>> {
        Evaluation::find(&self.store, &self.name)
    }

    fn files(&self) -> Result<CollectionFiles> {
        let files = self.store.lock_collection(&self.name)?;
        let gone = || refuse(format!("{} was forgotten while it ran", self.name), "start it again");
        files.version()?.map(|_| files).ok_or_else(gone)
    }
}
