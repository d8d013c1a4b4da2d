//! The audit of an evaluation: its scores are derived from its runs, and those are run again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use fumehood_record::units::{Count, Time};
use fumehood_record::{Collection, Decision, RunId, Source};
use fumehood_runtime::{Replay, Replayed, Result};
use serde::Serialize;

use crate::documents::{Budget, Evidence, Task, read};
use crate::run::{cores, in_parallel};
use crate::{Evaluation, Suite};

/// One run of a trial that has been replayed, or a trial that its runs contradict.
#[derive(Serialize)]
pub struct AuditedRun<'a> {
    /// None for such a trial.
    pub run: Option<RunId>,
    pub replay: Replayed,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<String>,
    /// None unless the whole trial holds.
    pub verdict: Option<Decision>,
    pub task_id: &'a str,
    pub trial: u64,
    /// None unless the whole trial holds, and its checks came with it.
    pub verifier_passed: Option<bool>,
}

/// What an audit found, in numbers of trials.
#[derive(Default)]
pub struct Audit {
    pub trials: usize,
    pub passed: usize,
    pub diverged: usize,
    /// Those that replay only up to where a run was stopped from outside.
    pub stopped: usize,
    /// Those whose checks were withheld, so that their scores cannot be confirmed.
    pub withheld: usize,
    /// How its tasks differ from the receiver's own, if those were given.
    pub differences: Option<Vec<String>>,
}

impl Audit {
    /// Whether the evaluation holds. A receiver who gives the tasks takes no score on trust, and a
    /// `strict` one accepts no stopped run either.
    pub fn is_accepted(&self, strict: bool) -> bool {
        let needs_checks = strict || self.differences.is_some();
        let in_doubt = (strict && self.stopped > 0) || (needs_checks && self.withheld > 0);
        self.diverged == 0 && self.differences.as_ref().is_none_or(Vec::is_empty) && !in_doubt
    }
}

impl Evaluation {
    /// The evaluations among some collections, and those of `runs` that belong to none of them.
    pub fn among(
        source: &Arc<dyn Source>,
        runs: &[RunId],
        collections: &[Collection],
    ) -> Result<(Vec<Self>, Vec<RunId>)> {
        let all = collections.iter().filter(|collection| Self::is(collection));
        let theirs: HashSet<&RunId> = all.clone().flat_map(|collection| &collection.runs).collect();
        let opened = all.map(|collection| Self::open(Arc::clone(source), collection.clone()));
        let others = runs.iter().filter(|run| !theirs.contains(run)).copied().collect();
        Ok((opened.collect::<Result<_>>()?, others))
    }

    /// Checks each trial's evidence against its records, and has `replay` run those again. `tasks`
    /// are the receiver's own. Each run is reported once its whole trial has been replayed.
    pub fn audit(
        &self,
        tasks: Option<&Suite>,
        replay: impl Fn(RunId) -> Result<Replay>,
        mut report: impl FnMut(AuditedRun<'_>),
    ) -> Result<Audit> {
        let differences = tasks.map(|suite| self.differences(suite));
        let mut audit = Audit { trials: self.trials.len(), differences, ..Audit::default() };
        let trials: Vec<_> = self.trials.iter().collect();
        let problems = in_parallel(&trials, cores(), |(key, _)| Ok(self.verify(**key)?.err()))?;
        for ((&(place, trial), entry), problem) in trials.into_iter().zip(problems) {
            let task = &self.tasks[place];
            let withheld = self.is_withheld(task);
            let line = |run, replay, difference, verdict| AuditedRun {
                run,
                replay,
                difference,
                verdict,
                task_id: &task.id,
                trial,
                verifier_passed: None,
            };
            let runs = match withheld {
                _ if problem.is_some() => Vec::new(),
                true => read::<Evidence>(&*self.source, entry.document)?.agent_runs(),
                false => entry.runs.clone(),
            };
            let mut lines =
                Vec::from_iter(problem.map(|why| line(None, Replayed::Diverged, Some(why), None)));
            for id in runs {
                let Replay { run, status, difference, .. } = replay(id)?;
                lines.push(line(Some(id), status, difference, run.record.result.verdict));
            }
            let weakest = lines.iter().map(|line| line.replay).max();
            let holds = weakest != Some(Replayed::Diverged);
            audit.passed += usize::from(holds && entry.passed);
            audit.diverged += usize::from(!holds);
            audit.stopped += usize::from(weakest == Some(Replayed::IdenticalUntilStop));
            audit.withheld += usize::from(withheld);
            for line in lines {
                let verifier_passed = (holds && !withheld).then_some(entry.passed);
                report(AuditedRun {
                    verdict: line.verdict.filter(|_| holds),
                    verifier_passed,
                    ..line
                });
            }
        }
        Ok(audit)
    }

    /// How its tasks differ from a receiver's own. Empty if they are the same tasks, and all of them.
    fn differences(&self, suite: &Suite) -> Vec<String> {
        let mut own: HashMap<_, _> = self.tasks.iter().map(|task| (&task.id, task)).collect();
        let differs = |theirs: &crate::package::Loaded| {
            let id = &theirs.task.id;
            match own.remove(id) {
                Some(own) => task_differences(own, &theirs.task),
                None => vec![format!("the task {id} was left out")],
            }
        };
        let mut found: Vec<String> = suite.tasks.iter().flat_map(differs).collect();
        let version = &self.plan.fumehood;
        if let Some(first) = found.first_mut().filter(|_| version != env!("CARGO_PKG_VERSION")) {
            *first += &format!(
                " (it ran on fumehood {version:.20}, and a task's digest covers its built-in plugins)"
            );
        }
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
    if ran.is_blanked() {
        // What was withheld cannot be compared, and leaves the verdicts unconfirmed.
        rest.key = yours.key;
        rest.conditions.solution = yours.conditions.solution;
    }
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
