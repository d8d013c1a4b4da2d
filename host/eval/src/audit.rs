//! What a receiver checks of an evaluation, besides replaying its runs.

use std::collections::HashMap;

use fumehood_record::RunId;
use fumehood_runtime::Result;

use crate::documents::{Evidence, read};
use crate::run::{cores, in_parallel};
use crate::{Evaluation, Suite};

/// A trial whose evidence has been checked against its runs' records, which are yet to be replayed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Audited {
    /// Its task.
    pub task_id: String,
    /// Its number.
    pub trial: u64,
    /// Whether its runs show that it passed.
    pub passed: bool,
    /// How its runs contradict its evidence, if they do.
    pub problem: Option<String>,
    /// Whether its checks were withheld, so that its score cannot be confirmed.
    pub withheld: bool,
    /// The runs to replay.
    pub runs: Vec<RunId>,
}

impl Evaluation {
    /// Checks every trial's evidence, and says which runs must replay for its score to stand.
    pub fn audit(&self) -> Result<Vec<Audited>> {
        let trials: Vec<_> = self.trials.iter().collect();
        in_parallel(&trials, cores(), |&(&(place, trial), entry)| {
            let (task, problem) = (&self.tasks[place], self.verify((place, trial))?.err());
            let withheld = self.is_withheld(task);
            let runs = match withheld {
                _ if problem.is_some() => Vec::new(),
                true => read::<Evidence>(&*self.source, entry.document)?.agent_runs(),
                false => entry.runs.clone(),
            };
            let passed = problem.is_none() && entry.passed;
            Ok(Audited { task_id: task.id.clone(), trial, passed, problem, withheld, runs })
        })
    }

    /// How its tasks differ from a receiver's own. Empty if they are the same tasks, and all of them.
    pub fn differences(&self, suite: &Suite) -> Vec<String> {
        let mut own: HashMap<_, _> = self.tasks.iter().map(|task| (&task.id, task)).collect();
        let differs = |theirs: &crate::package::Loaded| {
            let id = &theirs.task.id;
            match own.remove(id).map(|own| own.difference(&theirs.task)) {
                Some(part) => part.map(|part| format!("the task {id} differs in its {part}")),
                None => Some(format!("the task {id} was left out")),
            }
        };
        let mut found: Vec<String> = suite.tasks.iter().filter_map(differs).collect();
        let added = self.tasks.iter().filter(|task| own.contains_key(&task.id));
        found.extend(added.map(|task| format!("the task {} is not one of yours", task.id)));
        let summary = self.summary();
        let missing = summary.planned.saturating_sub(summary.trials as u64);
        found.extend((missing > 0).then(|| format!("{missing} of its planned trials are missing")));
        found
    }
}
