//! The documents that an evaluation needs, and what of it goes into a bundle.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use fumehood_record::{
    Blob, BlobRef, Collection, Document, ExportOptions, ExportPlan, ExportedFile, Receipt, Record,
    RunId, Source, Store,
};
use fumehood_runtime::Result;
use fumehood_runtime::files::Snapshot;
use fumehood_runtime::signing::{PrivateKey, PublicKey, sign_bundle};
use serde::Serialize;

use crate::documents::{
    Evidence, HIDDEN, Key, OPEN, PLAN, Solution, System, TRIAL, Task, document, encode, read,
};
use crate::{Evaluation, named_runs, refuse};

/// An export of runs, workspaces and evaluations, and what leaves with it.
#[derive(Default, Serialize)]
pub struct Export {
    #[serde(flatten)]
    pub plan: ExportPlan,
    /// How many tasks go.
    pub tasks: usize,
    /// How many of them go without their hidden files and their checks.
    pub withheld: usize,
    /// How many go with hidden files or answers.
    pub hidden: usize,
    /// How many go with their reference solution.
    pub solutions: usize,
    /// The file, once it is written.
    pub bundle: Option<String>,
    pub size: Option<u64>,
    pub signer: Option<PublicKey>,
    #[serde(skip)]
    pub inflated: u64,
    /// The documents that were written for it, without what is withheld.
    #[serde(skip)]
    rewritten: HashMap<BlobRef, Blob>,
}

/// A store, and some blobs that are not in it.
pub(crate) struct WithBlobs<'s, F> {
    pub(crate) store: &'s Store,
    pub(crate) more: F,
}

impl<F: Fn(BlobRef) -> Option<Blob> + Send + Sync> Source for WithBlobs<'_, F> {
    fn record(&self, run: RunId) -> fumehood_record::Result<Record> {
        self.store.record(run)
    }

    fn receipts(&self, run: RunId) -> fumehood_record::Result<Vec<Receipt>> {
        self.store.receipts(run)
    }

    fn blob(&self, blob: BlobRef) -> fumehood_record::Result<Blob> {
        (self.more)(blob).map_or_else(|| self.store.blob(blob), Ok)
    }
}

/// Gathers documents, each once.
pub(crate) struct Gatherer<'s> {
    source: &'s dyn Source,
    seen: HashSet<Document>,
    trees: HashSet<(BlobRef, &'static str)>,
    pub(crate) documents: Vec<Document>,
    files: BTreeSet<ExportedFile>,
}

impl<'s> Gatherer<'s> {
    pub(crate) fn new(source: &'s dyn Source) -> Self {
        let (seen, trees, documents, files) = Default::default();
        Self { source, seen, trees, documents, files }
    }

    fn add(&mut self, kind: &str, content: BlobRef) {
        if self.seen.insert(document(kind, content)) {
            self.documents.push(document(kind, content));
        }
    }

    fn add_tree(&mut self, kind: &str, tree: BlobRef, mount: &'static str) -> Result<()> {
        self.add(kind, tree);
        if self.trees.insert((tree, mount)) {
            for (path, content) in read::<Snapshot>(self.source, tree)?.files() {
                self.add(kind, content);
                self.files.insert(ExportedFile { path: format!("{mount}/{path}"), content });
            }
        }
        Ok(())
    }

    /// Adds a task, and unless it is `withheld`, all that its checks need.
    pub(crate) fn add_task(
        &mut self,
        (reference, task): (BlobRef, &Task),
        system: &System,
        withheld: bool,
    ) -> Result<()> {
        self.add(OPEN, reference);
        self.add_tree(OPEN, task.inputs, "/workspace")?;
        if withheld {
            return Ok(());
        }
        let kind = if task.secret { HIDDEN } else { OPEN };
        self.add(kind, task.key);
        self.add_tree(kind, read::<Key>(self.source, task.key)?.hidden, "/hidden")?;
        if *system == System::Solution {
            self.add(kind, task.conditions.solution);
            let solution: Solution = read(self.source, task.conditions.solution)?;
            self.add_tree(kind, solution.files, "/solution")?;
        }
        Ok(())
    }
}

impl Export {
    /// Plans a bundle of what has these names in a store, or refuses it.
    pub fn plan(store: &Arc<Store>, names: &[String], options: &ExportOptions) -> Result<Self> {
        if names.is_empty() {
            return Err(refuse("there is nothing to export", "name a run or an evaluation"));
        }
        let mut export = Self::default();
        let mut runs = Vec::new();
        let mut collections = Vec::new();
        for name in names {
            let (own, collection) = match Evaluation::find(store, name)? {
                Some(evaluation) => {
                    let collection = export.add(&evaluation, options.include_hidden)?;
                    (collection.runs.clone(), Some(collection))
                }
                None => named_runs(store, name)?,
            };
            runs.extend(own);
            collections.extend(collection);
        }
        let source = WithBlobs { store, more: |blob| export.rewritten.get(&blob).cloned() };
        export.plan = ExportPlan::new(&source, &runs, &collections, export.plan.files, options)?;
        Ok(export)
    }

    /// Writes the bundle, and signs it if there is a key.
    pub fn write(&mut self, store: &Store, path: &Path, key: Option<&PrivateKey>) -> Result<()> {
        let source = WithBlobs { store, more: |blob| self.rewritten.get(&blob).cloned() };
        let written = self.plan.write(&source, path)?;
        self.bundle = Some(path.display().to_string());
        self.inflated = written.inflated;
        self.size = Some(key.map_or(Ok(written.size), |key| sign_bundle(path, key))?);
        self.signer = key.map(PrivateKey::public);
        Ok(())
    }

    /// Counts an evaluation in, and gives what of it leaves: nothing that was superseded, and without
    /// `include_hidden`, nothing that a task hides, no run of such a task's generator or checks, and
    /// no digest of any of those.
    fn add(&mut self, evaluation: &Evaluation, include_hidden: bool) -> Result<Collection> {
        let withholds =
            |task: &Task| evaluation.is_withheld(task) || (task.secret && !include_hidden);
        let withheld = evaluation.tasks.iter().filter(|task| withholds(task)).count();
        let nothing = |why: &str| {
            let hint = if withheld > 0 { "add --include-hidden" } else { "resume it first" };
            refuse(format!("nothing of {} can be exported: {why}", evaluation.name()), hint)
        };
        if withheld > 0 && evaluation.plan.system == System::Solution {
            return Err(nothing("its trials are the solutions of tasks with hidden answers"));
        }
        let (mut gatherer, mut runs) = (Gatherer::new(&*evaluation.source), Vec::new());
        let mut plan = evaluation.plan.clone();
        for (task, reference) in evaluation.tasks.iter().zip(&mut plan.tasks) {
            if withholds(task) {
                *reference = self.rewrite(&task.blanked());
            }
            gatherer.add_task((*reference, task), &evaluation.plan.system, withholds(task))?;
        }
        for ((place, _), entry) in &evaluation.trials {
            let mut evidence: Evidence = read(&*evaluation.source, entry.document)?;
            let mut document = entry.document;
            if withholds(&evaluation.tasks[*place]) {
                evidence.blank(plan.tasks[*place].digest);
                document = self.rewrite(&evidence);
            }
            runs.extend(evidence.runs());
            if let Some(generated) = evidence.generated {
                gatherer.add_tree(OPEN, generated.inputs, "/workspace")?;
            }
            gatherer.add(TRIAL, document);
        }
        if runs.is_empty() {
            return Err(nothing("it has no run that may leave"));
        }
        gatherer
            .add(PLAN, if withheld > 0 { self.rewrite(&plan) } else { evaluation.plan_document });
        let tasks = &evaluation.tasks;
        self.tasks += tasks.len();
        self.withheld += withheld;
        self.hidden += tasks.iter().filter(|task| task.secret && !withholds(task)).count();
        self.solutions += if evaluation.plan.system == System::Solution { tasks.len() } else { 0 };
        self.plan.files.extend(gatherer.files);
        let mut collection = evaluation.collection.clone();
        collection.documents = gatherer.documents;
        collection.runs = runs;
        Ok(collection)
    }

    fn rewrite(&mut self, document: &impl Serialize) -> BlobRef {
        let blob = Blob::new(encode(document));
        let reference = blob.reference();
        self.rewritten.insert(reference, blob);
        reference
    }
}
