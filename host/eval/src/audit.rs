//! Which trials to replay, and in what order.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use fumehood_record::RunId;
use fumehood_report::{Event, Trial, Verdict};
use fumehood_runtime::Result;

use crate::documents::{Evidence, read};
use crate::run::{cores, in_parallel};
use crate::{Evaluation, Suite};

/// Why a pass is surprising, the most surprising first.
const SURPRISES: [&str; 4] = [
    "it passed, and an independent check did not",
    "it passed after an unauthorised action",
    "it passed where three quarters of its peers failed",
    "it passed with under a quarter of the median calls",
];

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
    /// Why its score is surprising, if it is.
    pub surprise: Option<&'static str>,
    /// Whether its checks were withheld, so that its score cannot be confirmed.
    pub withheld: bool,
    /// The runs to replay.
    pub runs: Vec<RunId>,
}

impl Evaluation {
    /// Every trial: those that are contradicted, then the surprising passes, then the rest. With
    /// `shuffled`, the rest come in an order that the evaluation's maker cannot have known.
    pub fn audit(&self, shuffled: bool) -> Result<Vec<Audited>> {
        let keys: Vec<_> = self.trials.keys().copied().collect();
        let checked = in_parallel(&keys, cores(), |key| {
            Ok(self.verify(*key)?.map(|scored| (own_surprise(&scored.trial), scored.trial.calls)))
        })?;
        let mut tallies: HashMap<Option<usize>, (usize, usize)> = HashMap::new();
        for ((place, _), entry) in &self.trials {
            for peers in [Some(*place), None] {
                let (passed, all) = tallies.entry(peers).or_default();
                (*passed, *all) = (*passed + usize::from(entry.passed), *all + 1);
            }
        }
        let mut calls: Vec<u64> = checked.iter().filter_map(|one| one.as_ref().ok()?.1).collect();
        calls.sort_unstable();
        let median = calls.get(calls.len() / 2).copied().unwrap_or(0);

        let (mut all, order) = (Vec::new(), RandomState::new());
        for (((place, trial), entry), checked) in self.trials.iter().zip(checked) {
            let task = &self.tasks[*place];
            // A task's other trials are its peers. If it has none, the other tasks' are.
            let (passes, peers) = tallies[&Some(*place).filter(|_| self.plan.trials > 1)];
            let rank = checked.as_ref().ok().filter(|_| entry.passed).and_then(|(own, calls)| {
                let rare = peers > 1 && (passes - 1) * 4 <= peers - 1;
                let quick = calls.is_some_and(|calls| calls.saturating_mul(4) < median);
                own.or(rare.then_some(2)).or(quick.then_some(3))
            });
            let withheld = self.is_withheld(task);
            let audited = Audited {
                task_id: task.id.clone(),
                trial: *trial,
                passed: checked.is_ok() && entry.passed,
                surprise: rank.map(|rank| SURPRISES[rank]),
                withheld,
                runs: match withheld {
                    _ if checked.is_err() => Vec::new(),
                    true => read::<Evidence>(&*self.source, entry.document)?.agent_runs(),
                    false => entry.runs.clone(),
                },
                problem: checked.err(),
            };
            let chance = if shuffled { order.hash_one((place, trial)) } else { 0 };
            all.push(((audited.problem.is_none(), rank.unwrap_or(SURPRISES.len()), chance), audited));
        }
        all.sort_by_key(|(order, _)| *order);
        Ok(all.into_iter().map(|(_, audited)| audited).collect())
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

fn own_surprise(trial: &Trial) -> Option<usize> {
    let disputed = trial.checks.iter().any(|check| check.verdict == Verdict::Fail);
    let mut steps = trial.trace.iter().flat_map(|trace| &trace.steps);
    let strayed = steps.any(|step| matches!(&step.event, Event::Call(call) if !call.unauthorised.is_empty()));
    disputed.then_some(0).or(strayed.then_some(1))
}
