//! The documents that an evaluation needs, and what of it goes into a bundle.

use std::collections::{BTreeSet, HashSet};

use fumehood_record::Document;
use fumehood_record::{BlobRef, Collection, Source};
use fumehood_runtime::Result;
use fumehood_runtime::files::Snapshot;

use crate::documents::{
    Evidence, HIDDEN, Key, OPEN, PLAN, Solution, System, TRIAL, Task, document, read,
};
use crate::{Evaluation, refuse};

/// An evaluation as it leaves, without whatever has been superseded.
#[non_exhaustive]
pub struct Parcel {
    /// What to export.
    pub collection: Collection,
    /// Its tasks' own files, by the paths at which checks see them, and `/solution`.
    pub files: BTreeSet<(String, BlobRef)>,
    /// How many tasks' hidden files and checks are left out.
    pub withheld: usize,
    /// How many tasks there are.
    pub tasks: usize,
    /// How many of them go with hidden files or answers.
    pub hidden: usize,
    /// How many go with their reference solution.
    pub solutions: usize,
}

/// Gathers documents, each once.
pub(crate) struct Gatherer<'s> {
    source: &'s dyn Source,
    seen: HashSet<Document>,
    trees: HashSet<(BlobRef, &'static str)>,
    pub(crate) documents: Vec<Document>,
    files: BTreeSet<(String, BlobRef)>,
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
                self.files.insert((format!("{mount}/{path}"), content));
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

impl Evaluation {
    /// What to export. Without `include_hidden`, a task that has anything hidden goes without that,
    /// and without the runs of its generator and checks.
    pub fn parcel(&self, include_hidden: bool) -> Result<Parcel> {
        let withholds = |task: &Task| self.is_withheld(task) || (task.secret && !include_hidden);
        let withheld = self.tasks.iter().filter(|task| withholds(task)).count();
        let nothing = |why: &str| {
            let hint = if withheld > 0 { "add --include-hidden" } else { "resume it first" };
            refuse(format!("nothing of {} can be exported: {why}", self.name()), hint)
        };
        if withheld > 0 && self.plan.system == System::Solution {
            return Err(nothing("its trials are the solutions of tasks with hidden answers"));
        }
        let (mut gatherer, mut runs) = (Gatherer::new(&*self.source), Vec::new());
        for (task, reference) in self.tasks.iter().zip(&self.plan.tasks) {
            gatherer.add_task((*reference, task), &self.plan.system, withholds(task))?;
        }
        for ((place, _), entry) in &self.trials {
            let evidence: Evidence = read(&*self.source, entry.document)?;
            let open = !withholds(&self.tasks[*place]);
            runs.extend(if open { evidence.runs() } else { evidence.agent_runs() });
            if let Some(generated) = evidence.generated {
                gatherer.add_tree(OPEN, generated.inputs, "/workspace")?;
            }
            gatherer.add(TRIAL, entry.document);
        }
        if runs.is_empty() {
            return Err(nothing("it has no run that may leave"));
        }
        gatherer.add(PLAN, self.plan_document);
        let mut collection = self.collection.clone();
        (collection.documents, collection.runs) = (gatherer.documents, runs);
        let tasks = self.tasks.len();
        let hidden = self.tasks.iter().filter(|task| task.secret && !withholds(task)).count();
        let solutions = if self.plan.system == System::Solution { tasks } else { 0 };
        Ok(Parcel { collection, files: gatherer.files, withheld, tasks, hidden, solutions })
    }
}
