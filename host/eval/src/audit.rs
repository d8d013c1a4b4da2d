//! What a receiver checks of an evaluation, besides replaying its runs.

use std::collections::HashMap;
use std::time::Duration;

use fumehood_record::RunId;
use fumehood_record::units::{Count, Time};
use fumehood_runtime::Result;

use crate::documents::{Budget, Evidence, Task, read};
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
            match own.remove(id) {
                Some(own) => task_differences(own, &theirs.task),
                None => vec![format!("the task {id} was left out")],
            }
        };
        let mut found: Vec<String> = suite.tasks.iter().flat_map(differs).collect();
        let added = self.tasks.iter().filter(|task| own.contains_key(&task.id));
        found.extend(added.map(|task| format!("the task {} is not one of yours", task.id)));
        let summary = self.summary();
        let missing = summary.planned.saturating_sub(summary.trials as u64);
        found.extend((missing > 0).then(|| format!("{missing} of its planned trials are missing")));
        found
    }
}

/// The budget is set apart, since `--budget` changes it with no change to a file.
fn task_differences(ran: &Task, yours: &Task) -> Vec<String> {
    let (id, mut rest) = (&ran.id, ran.clone());
    rest.conditions.budget = yours.conditions.budget;
    let part = rest.difference(yours).map(|part| format!("the task {id} differs in its {part}"));
    let (had, has) = (ran.conditions.budget, yours.conditions.budget);
    let budget = (had != has).then(|| {
        let pairs = limits(had).into_iter().zip(limits(has)).filter(|(had, has)| had != has);
        let (had, has): (Vec<_>, Vec<_>) = pairs.unzip();
        format!(
            "the task {id} differs in its budget: it ran with {}, and yours has {}; \
             `eval --budget` or an edit to the task sets that",
            had.join(" "),
            has.join(" "),
        )
    });
    part.into_iter().chain(budget).collect()
}

/// Each limit, as `--budget` takes it.
fn limits(Budget { tokens, turns, calls, fuel, time_us, cost }: Budget) -> [String; 6] {
    // Units round, and two limits that differ must not read the same.
    let count = |count: u64| match Count(count).to_string() {
        short if short.parse() == Ok(Count(count)) => short,
        _ => count.to_string(),
    };
    let time = Time(Duration::from_micros(time_us));
    let time = match time.to_string() {
        short if short.parse() == Ok(time) => short,
        _ => format!("{time_us}us"),
    };
    [
        tokens.map_or("no limit on tokens".to_owned(), |most| format!("tokens={}", count(most))),
        format!("turns={}", count(turns)),
        format!("calls={}", count(calls)),
        format!("fuel={}", count(fuel)),
        format!("time={time}"),
        cost.map_or("no limit on cost".to_owned(), |most| format!("cost={most}")),
    ]
}
