//! Starting an evaluation, or taking one up where it stopped.

use std::collections::HashMap;
use std::time::SystemTime;

use fumehood_record::BlobRef;
use fumehood_report::Failure;
use fumehood_runtime::{Result, Runtime};

use super::streak::Streak;
use super::trial::Attempt;
use super::vet::refuse_faulty_cells;
use super::{Agent, Job, Progress, in_parallel};
use crate::documents::{Evidence, Plan, System, encode};
use crate::evaluation::systems_tried;
use crate::journal::Journal;
use crate::{Evaluation, Shard, Suite, refuse};

const MAX_TRIALS: u64 = 1_000_000;

/// What an evaluation is to be.
pub(crate) struct Start {
    /// Its name. Without one it is named after its tasks and its agent.
    pub(crate) name: Option<String>,
    /// What to do if there is one of that name.
    pub(crate) resume: Resume,
    /// What its trials' seeds derive from.
    pub(crate) seed: u64,
    /// How many trials each task gets.
    pub(crate) trials: u64,
    /// Which part of the trials to run.
    pub(crate) shard: Shard,
    /// What it is meant to show.
    pub(crate) claim: Option<String>,
    /// The command line that runs it, for its report.
    pub(crate) command: String,
}

/// What to do with an evaluation that has trials already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Resume {
    /// Leave it alone.
    No,
    /// Run the trials that it lacks.
    Missing,
    /// Run those, and its infrastructure failures again.
    Failed,
}

impl Job {
    /// Runs an agent on a suite. Whatever stops this, the trials that were stored stay.
    pub(crate) fn evaluate(
        &self,
        suite: Suite,
        agent: &Agent<'_>,
        start: &Start,
        progress: &dyn Progress,
    ) -> Result<Evaluation> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let mut plan = Plan {
            system: agent.system(),
            seed: start.seed,
            trials: start.trials,
            fewer: agent.fewer_trials(),
            tasks: suite.tasks.iter().map(|one| BlobRef::of(&encode(&one.task))).collect(),
            exclusions: suite.exclusions.clone(),
            claim: start.claim.clone(),
            command: start.command.clone(),
            started: crate::time(now),
            fumehood: env!("CARGO_PKG_VERSION").to_owned(),
            engine: Runtime::engine(),
            systems_tried: 1,
            rescored: 0,
        };
        admit(&suite, &plan)?;
        refuse_faulty_cells(&suite.tasks)?;
        let journal = self.choose(&suite, &plan, start)?;
        let before = journal.read()?.filter(|before| !before.trials.is_empty());
        let mut done = HashMap::new();
        match &before {
            None => plan.systems_tried = systems_tried(&self.store, &plan)?,
            Some(_) if start.resume == Resume::No => {
                let hint =
                    "add --resume to go on with it, give another --name, or `fumehood forget` it";
                return Err(refuse(format!("the evaluation {} exists", journal.name), hint));
            }
            Some(before) => {
                plan = continued(before, &suite, plan)?;
                journal.mend(before)?;
                let key = |(place, trial): &(usize, u64)| (before.plan.tasks[*place], *trial);
                done.extend(before.trials.iter().map(|(at, entry)| (key(at), entry)));
            }
        }
        let Suite { path, tasks, staging, .. } = suite;
        if before.as_ref().is_none_or(|before| before.plan != plan) {
            self.add_tasks(&journal, &plan, &tasks, staging)?;
            journal.add_plan(&plan, &path)?;
        }

        // Every task gets its first trial before any gets its second, so that a part is a fair sample.
        let all =
            (1..=plan.trials).flat_map(|trial| (0..tasks.len()).map(move |place| (place, trial)));
        let all = all.filter(|(place, trial)| *trial <= plan.trials_of(&tasks[*place].task));
        let due = |(place, trial): (usize, u64)| match done.get(&(plan.tasks[place], trial)) {
            None => Some((place, trial, 0)),
            Some(entry) => (start.resume == Resume::Failed
                && entry.failure == Some(Failure::Infrastructure))
            .then_some((place, trial, entry.retried + 1)),
        };
        let own = all.skip(start.shard.number as usize - 1).step_by(start.shard.count as usize);
        let due: Vec<_> = own.clone().filter_map(due).collect();
        progress.begun(&journal.name, due.len(), own.count() - due.len());
        let streak = Streak::new(self.jobs);
        let finish = |(attempt, evidence): (Attempt<'_>, Evidence)| {
            progress.stored(&attempt.finish(evidence, &|_| None)?.0);
            Ok(())
        };
        let ran = in_parallel(&due, self.jobs, |&(place, trial, retried)| {
            let attempt = Attempt::new(self, &journal, &plan, (&tasks[place], trial))?;
            let (evidence, obstacle) = attempt.work(agent, plan.tasks[place].digest, retried)?;
            streak.admit((attempt, evidence), obstacle)?.into_iter().try_for_each(finish)
        });
        let held = streak.rest();
        let ran = ran.and_then(move |_| held.into_iter().try_for_each(finish));
        let synced = journal.sync();
        ran.and(synced)?;
        drop(tasks);
        let gone = || refuse(format!("{} was forgotten", journal.name), "start it again");
        journal.read()?.ok_or_else(gone)
    }

    /// The evaluation that is to be resumed, if there is one. Without a name that is the last of `BASE`,
    /// `BASE-2` and so on that has the same agent and seed.
    pub(crate) fn resumed(
        &self,
        suite: &Suite,
        agent: &Agent<'_>,
        start: &Start,
    ) -> Result<Option<Evaluation>> {
        match &start.name {
            _ if start.resume == Resume::No => return Ok(None),
            Some(name) => return Evaluation::find(&self.store, name),
            None => {}
        }
        let (name, taken) = (names(suite, &agent.system()), self.store.collections()?);
        for name in (1..=taken.len() + 1).rev().map(name).filter(|name| taken.contains(name)) {
            let Some(found) = Evaluation::find(&self.store, &name)? else { continue };
            if found.plan.seed == start.seed
                && found.plan.system == agent.system_with(&self.plugins_of_earlier_release(&found)?)
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Claims the evaluation that is meant. Without a name that is the first free one.
    fn choose(&self, suite: &Suite, plan: &Plan, start: &Start) -> Result<Journal> {
        if let Some(name) = &start.name {
            return Journal::require(&self.store, name);
        }
        let name = names(suite, &plan.system);
        let mut number = 1;
        loop {
            if !self.store.has_collection(&name(number))
                && let Some(journal) = Journal::claim(&self.store, &name(number))?
                && !self.store.has_collection(&journal.name)
            {
                return Ok(journal);
            }
            number += 1;
        }
    }
}

/// The names that an evaluation can have, by number, if the user gives none.
fn names(suite: &Suite, system: &System) -> impl Fn(usize) -> String + use<> {
    let agent = match system {
        System::Command(_) => "command",
        System::Completions { file, .. } => file.split('.').next().unwrap_or_default(),
        system => system.label().rsplit('/').next().unwrap_or_default(),
    };
    let words = format!("{:.24} {agent:.32}", suite.name());
    let words = words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let base = Vec::from_iter(words).join("-");
    let base = if matches!(&*base.to_lowercase(), "" | "last") { "eval".to_owned() } else { base };
    move |number| if number == 1 { base.clone() } else { format!("{base}-{number}") }
}

/// Refuses what would only fail, trial after trial.
fn admit(suite: &Suite, plan: &Plan) -> Result<()> {
    if !(1..=MAX_TRIALS).contains(&plan.trials.saturating_mul(suite.tasks.len() as u64)) {
        let message = format!("an evaluation has from 1 to {MAX_TRIALS} trials");
        return Err(refuse(message, "change --trials or --limit"));
    }
    for one in &suite.tasks {
        let id = &one.task.id;
        match &plan.system {
            System::Solution if !one.has_solution => {
                let hint = "give it solution/ or `solution`, or choose other tasks with --task";
                return Err(refuse(format!("the task {id} has no reference solution"), hint));
            }
            System::Loop { input, .. }
                if one.task.conditions.budget.cost.is_some() && !input.contains_key("prices") =>
            {
                let hint = "give --prices INPUT,OUTPUT, for a million tokens";
                return Err(refuse(format!("the task {id} has a budget of money"), hint));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The plan to go on with. It may have more tasks and trials than before, and no other change.
fn continued(before: &Evaluation, suite: &Suite, plan: Plan) -> Result<Plan> {
    let (old, name) = (&before.plan, before.name());
    let differs = |what: String| {
        let hint = "resume it with the same command and tasks, or give another --name; \
                    after a change to a check, `fumehood rescore` it first";
        refuse(format!("{name} cannot be resumed: {what}"), hint)
    };
    let setting = match (&old.system, &plan.system) {
        (System::Loop { input: a, .. }, System::Loop { input: b, .. }) => {
            a.keys().chain(b.keys()).find(|key| a.get(*key) != b.get(*key)).map(String::as_str)
        }
        (System::Completions { .. }, System::Completions { .. }) => Some("file of replies"),
        _ => None,
    };
    for (what, same) in
        [(setting.unwrap_or("agent"), old.system == plan.system), ("seed", old.seed == plan.seed)]
    {
        if !same {
            return Err(differs(format!("it has another {what}")));
        }
    }
    let now: HashMap<_, _> = suite.tasks.iter().map(|one| (&one.task.id, &one.task)).collect();
    for task in &before.tasks {
        match now.get(&task.id).map(|now| task.difference(now)) {
            None => return Err(differs(format!("its task {} is not among these", task.id))),
            Some(Some(part)) => return Err(differs(format!("the {part} of {} changed", task.id))),
            Some(None) => {}
        }
    }
    let grows = plan.trials > old.trials || plan.tasks.len() > old.tasks.len();
    let trials = plan.trials.max(old.trials);
    let continued = Plan {
        trials,
        claim: plan.claim.or(old.claim.clone()),
        command: if grows { plan.command } else { old.command.clone() },
        fewer: plan.fewer,
        tasks: plan.tasks,
        exclusions: plan.exclusions,
        ..old.clone()
    };
    admit(suite, &continued).map(|()| continued)
}
