//! An evaluation in a store or a bundle.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use fumehood_record::sys::OsStringExt;
use fumehood_record::{BlobRef, Collection, RunId, Source, Store};
use fumehood_report::{Failure, called_no_tool};
use fumehood_runtime::{Error, Result};
use serde::Serialize;

use crate::documents::{EVALUATION, Evidence, Key, PLAN, Plan, System, TRIAL, Task, forged, read};
use crate::score::{Case, Scored};

/// A plan, its tasks, and the trials that have run.
pub struct Evaluation {
    pub(crate) source: Arc<dyn Source>,
    pub(crate) collection: Collection,
    pub(crate) plan: Plan,
    pub(crate) plan_document: BlobRef,
    /// In the plan's order.
    pub(crate) tasks: Vec<Task>,
    /// By their task's index and their number.
    pub(crate) trials: BTreeMap<(usize, u64), Entry>,
    pub(crate) held: HashSet<BlobRef>,
}

/// What is kept in memory of a trial's evidence.
pub(crate) struct Entry {
    pub(crate) document: BlobRef,
    pub(crate) passed: bool,
    pub(crate) failure: Option<Failure>,
    pub(crate) retried: u64,
    pub(crate) runs: Vec<RunId>,
}

/// An evaluation in a line. Its counts are as they were stored: nothing has checked them.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Its name.
    pub name: String,
    /// The model, the command, the file of replies, or `solution`.
    pub agent: String,
    /// When it was started.
    pub started: String,
    /// How many tasks it has.
    pub tasks: usize,
    /// How many trials it is to have.
    pub planned: u64,
    /// How many it has.
    pub trials: usize,
    /// How many of those passed.
    pub passed: usize,
    /// How many were infrastructure failures.
    pub infrastructure: usize,
    /// How many ended in a verifier's error.
    pub verifier_errors: usize,
}

impl Evaluation {
    /// Whether a collection is an evaluation. One that was killed before it had a plan is not yet.
    pub fn is(collection: &Collection) -> bool {
        collection.kind == EVALUATION && collection.documents.iter().any(|one| one.kind == PLAN)
    }

    /// The one in a store that has this name, if there is one.
    pub fn find(store: &Arc<Store>, name: &str) -> Result<Option<Self>> {
        let collection = store.collection(name)?.filter(Self::is);
        collection.map(|collection| Self::open(Arc::clone(store) as _, collection)).transpose()
    }

    /// Reads one's plan and tasks, and lists its trials.
    pub fn open(source: Arc<dyn Source>, collection: Collection) -> Result<Self> {
        let (plan_document, plan) = plan_of(&*source, &collection)?;
        let (mut tasks, mut ids) = (Vec::new(), HashSet::new());
        for reference in &plan.tasks {
            let task: Task = read(&*source, *reference)?;
            if !ids.insert(task.id.clone()) {
                return Err(forged(format!("two tasks of {} have one id", collection.name)));
            }
            tasks.push(task);
        }
        let places: HashMap<_, _> = plan.tasks.iter().map(|task| task.digest).zip(0..).collect();
        let mut trials = BTreeMap::new();
        // The last evidence for a trial counts, and a document that is listed twice is read once.
        let mut seen = HashSet::new();
        let documents = collection.documents.iter().rev().filter(|one| one.kind == TRIAL);
        for document in documents.filter(|one| seen.insert(one.content)) {
            let evidence: Evidence = read(&*source, document.content)?;
            let planned =
                |place: &&usize| (1..=plan.trials_of(&tasks[**place])).contains(&evidence.trial);
            if let Some(place) = places.get(&evidence.task).filter(planned) {
                let Evidence { passed, failure, retried, .. } = evidence;
                let (document, runs) = (document.content, evidence.runs());
                let entry = Entry { document, passed, failure, retried, runs };
                trials.entry((*place, evidence.trial)).or_insert(entry);
            }
        }
        let held = collection.documents.iter().map(|document| document.content).collect();
        Ok(Self { source, collection, plan, plan_document, tasks, trials, held })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.collection.name
    }

    /// Where its tasks were read from, if it was run in this store.
    pub fn suite_path(&self, store: &Store) -> Result<Option<PathBuf>> {
        let state = store.lock_collection(self.name())?.head()?.map(|head| head.state);
        Ok(state.filter(|state| !state.is_empty()).map(|state| OsString::from_vec(state).into()))
    }

    /// Its counts.
    pub fn summary(&self) -> Summary {
        let count = |is: fn(&&Entry) -> bool| self.trials.values().filter(is).count();
        Summary {
            name: self.name().to_owned(),
            agent: self.plan.system.label().to_owned(),
            started: self.plan.started.clone(),
            tasks: self.tasks.len(),
            planned: self
                .tasks
                .iter()
                .map(|task| self.plan.trials_of(task))
                .fold(0, u64::saturating_add),
            trials: self.trials.len(),
            passed: count(|entry| entry.passed),
            infrastructure: count(|entry| entry.failure == Some(Failure::Infrastructure)),
            verifier_errors: count(|entry| entry.failure == Some(Failure::Verifier)),
        }
    }

    /// Whether a model was offered tools, and called none in any trial that it finished.
    pub fn ignored_its_tools(&self) -> Result<bool> {
        let is_model = matches!(self.plan.system, System::Loop { .. });
        let with_tools = (self.trials.keys())
            .filter(|(place, _)| is_model && !self.tasks[*place].conditions.callees.is_empty());
        let mut error = None;
        let verified =
            with_tools.map_while(|key| self.verify(*key).map_err(|e| error = Some(e)).ok());
        let ignored = called_no_tool(verified.flatten().map(|scored| scored.trial));
        error.map_or(Ok(ignored), Err)
    }

    /// Whether a task's key, and the runs that hold it, were left out of the bundle that this came in.
    pub(crate) fn is_withheld(&self, task: &Task) -> bool {
        task.secret && !self.held.contains(&task.key)
    }

    pub(crate) fn key(&self, task: &Task) -> Result<Option<Key>> {
        (!self.is_withheld(task)).then(|| read(&*self.source, task.key)).transpose()
    }

    /// Derives a trial from its runs. The inner error says how they contradict its evidence.
    pub(crate) fn verify(&self, (place, trial): (usize, u64)) -> Result<Result<Scored, String>> {
        use fumehood_record::Error::{BadBundle, UnknownRun};
        let (task, source) = (&self.tasks[place], &*self.source);
        let verified = self.key(task).and_then(|key| {
            let case = Case { source, plan: &self.plan, task, key: key.as_ref(), trial };
            case.verify(&read(source, self.trials[&(place, trial)].document)?)
        });
        match verified {
            Err(Error::Record(BadBundle(why))) => Ok(Err(why)),
            Err(Error::Record(UnknownRun(run))) => Ok(Err(format!("its run {run:.12} is missing"))),
            verified => verified.map(Ok),
        }
    }
}

pub(crate) fn plan_of(source: &dyn Source, collection: &Collection) -> Result<(BlobRef, Plan)> {
    let last = collection.documents.iter().rfind(|document| document.kind == PLAN);
    let last =
        last.ok_or_else(|| forged(format!("the evaluation {} has no plan", collection.name)))?;
    Ok((last.content, read(source, last.content)?))
}

/// How many different systems a store has tried on any of a plan's tasks, the plan's own included.
pub(crate) fn systems_tried(store: &Store, plan: &Plan) -> Result<u64> {
    let tasks: HashSet<&BlobRef> = plan.tasks.iter().collect();
    let mut systems = vec![plan.system.clone()];
    for name in store.collections()? {
        let other = store.collection(&name)?.filter(Evaluation::is);
        // One that cannot be read is not this evaluation's trouble.
        let Some(Ok((_, other))) = other.map(|other| plan_of(store, &other)) else { continue };
        if other.system != System::Solution
            && !systems.contains(&other.system)
            && other.tasks.iter().any(|task| tasks.contains(task))
        {
            systems.push(other.system);
        }
    }
    Ok((systems.len() as u64).max(plan.systems_tried))
}

impl System {
    pub(crate) fn label(&self) -> &str {
        match self {
            Self::Loop { input, .. } => input.get("model").and_then(|id| id.as_str()).unwrap_or(""),
            Self::Command(command) => command,
            Self::Completions { file, .. } => file,
            Self::Solution => "solution",
        }
    }
}

impl Task {
    /// The part in which it is unlike another, if any.
    pub(crate) fn difference(&self, other: &Self) -> Option<&'static str> {
        let (own, theirs) = (&self.conditions, &other.conditions);
        let parts = [
            ("instruction", self.instruction == other.instruction),
            ("inputs", self.inputs == other.inputs),
            ("checks, hidden files or row", (self.key, &self.checks) == (other.key, &other.checks)),
            ("budget", own.budget == theirs.budget),
            ("solution", own.solution == theirs.solution),
            ("tools, fixtures or outputs", own == theirs),
            ("milestones or description", self == other),
        ];
        parts.into_iter().find(|(_, same)| !same).map(|(part, _)| part)
    }
}
