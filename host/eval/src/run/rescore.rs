//! Running changed checks on stored trials.

use std::collections::HashMap;

use fumehood_record::BlobRef;
use fumehood_runtime::Result;
use serde::Serialize;

use super::trial::Attempt;
use super::vet::refuse_faulty_cells;
use super::{Job, in_parallel};
use crate::documents::{Evidence, Generated, Pinned, Plan, Task, encode, read};
use crate::journal::Journal;
use crate::package::Loaded;
use crate::{Evaluation, Suite, refuse};

/// What rescoring changed.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Rescored {
    /// The evaluation that has the new scores.
    pub name: String,
    /// How many trials it has.
    pub trials: usize,
    /// How many checks had to be run.
    pub checks_run: usize,
    /// How many trials passed before.
    pub passed_before: usize,
    /// How many pass now.
    pub passed: usize,
    /// The tasks and numbers of those that pass only now.
    pub gained: Vec<(String, u64)>,
    /// The same of those that passed only before.
    pub lost: Vec<(String, u64)>,
}

impl Job {
    /// Scores an evaluation's trials by the checks that its tasks have now, and runs no agent. The
    /// new scores take the place of the old all at once, or with `copy`, go under that name.
    pub fn rescore(&self, name: &str, suite: Suite, copy: Option<&str>) -> Result<Rescored> {
        if copy.is_none() && name.contains('@') {
            return Err(refuse(format!("{name} was imported"), "give --name for the new scores"));
        }
        let journal = Journal::require(&self.store, copy.unwrap_or(name))?;
        let in_place = journal.name == name;
        if !in_place && journal.read()?.is_some() {
            return Err(refuse(
                format!("the evaluation {} exists", journal.name),
                "give another --name",
            ));
        }
        let unknown =
            || refuse(format!("there is no evaluation {name}"), "`fumehood evals` lists them");
        let before = Evaluation::find(&self.store, name)?.ok_or_else(unknown)?;
        let Suite { path, tasks, staging, .. } = suite;
        let tasks = revised(&before, tasks)?;
        refuse_faulty_cells(&tasks)?;
        let references = tasks.iter().map(|one| BlobRef::of(&encode(&one.task))).collect();
        let mut plan = Plan { tasks: references, ..before.plan.clone() };
        let is_changed = |(old, now): (&Task, &Loaded)| match old.is_blanked() {
            true => *old != now.task.blanked(),
            false => *old != now.task,
        };
        plan.rescored += u64::from(before.tasks.iter().zip(&tasks).any(is_changed));
        self.add_tasks(&journal, &plan, &tasks, staging)?;

        let trials: Vec<_> = before.trials.iter().collect();
        let results = in_parallel(&trials, self.jobs, |&(&(place, trial), entry)| {
            let mut evidence: Evidence = read(&*before.source, entry.document)?;
            let judged = std::mem::take(&mut evidence.checks);
            let same = plan.tasks[place] == before.plan.tasks[place];
            if in_place && same && judged.iter().all(|one| !one.claim.broken) {
                return Ok((entry.passed, 0));
            }
            let attempt = Attempt::new(self, &journal, &plan, (&tasks[place], trial))?;
            let given =
                |one: &Option<Generated>| one.clone().map(|one| (one.inputs, one.instruction));
            let generated = attempt.generate()?;
            if given(&generated) != given(&evidence.generated) {
                return Err(changed("generated inputs", &tasks[place].task.id));
            }
            (evidence.task, evidence.generated) = (plan.tasks[place].digest, generated);
            let old = before.key(&before.tasks[place])?.map(|key| key.checks).unwrap_or_default();
            let earlier = |pinned: &Pinned| {
                let mut all = old.iter().zip(&judged).filter(|(_, judged)| !judged.claim.broken);
                all.find(|(old, _)| *old == pinned).map(|(_, judged)| judged.clone())
            };
            attempt.finish(evidence, &earlier).map(|(trial, ran)| (trial.verifier_passed, ran))
        })?;
        journal.add_plan(&plan, &path)?;

        let mut rescored =
            Rescored { name: journal.name.clone(), trials: trials.len(), ..Rescored::default() };
        for (((place, trial), entry), (passed, ran)) in trials.into_iter().zip(results) {
            rescored.checks_run += ran;
            rescored.passed_before += usize::from(entry.passed);
            rescored.passed += usize::from(passed);
            let side = if passed { &mut rescored.gained } else { &mut rescored.lost };
            side.extend((passed != entry.passed).then(|| (tasks[*place].task.id.clone(), *trial)));
        }
        Ok(rescored)
    }
}

/// The evaluation's tasks as they are now, under the conditions that its agent had.
fn revised(before: &Evaluation, now: Vec<Loaded>) -> Result<Vec<Loaded>> {
    let mut now: HashMap<_, _> = now.into_iter().map(|one| (one.task.id.clone(), one)).collect();
    let revise = |old: &Task| {
        let hint = "give --tasks the folder or file that it was run on";
        let missing = || refuse(format!("its task {} is not among these", old.id), hint);
        let mut loaded = now.remove(&old.id).ok_or_else(missing)?;
        if let Some(part @ ("instruction" | "inputs")) = old.difference(&loaded.task) {
            return Err(changed(part, &old.id));
        }
        let solution = loaded.task.conditions.solution;
        loaded.task.conditions = old.conditions.clone();
        if old.is_blanked() {
            loaded.task.conditions.solution = solution;
        }
        Ok(loaded)
    };
    before.tasks.iter().map(revise).collect()
}

fn changed(part: &str, task: &str) -> fumehood_runtime::Error {
    let message = format!("the {part} of {task} changed, so its trials were of another task");
    refuse(message, "change only checks, milestones and hidden files, or run `fumehood eval` again")
}
