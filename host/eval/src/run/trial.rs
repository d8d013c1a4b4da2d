//! One trial: its generator, its agent, and its checks.

use std::sync::Arc;

use fumehood_record::{BlobId, Outcome};
use fumehood_report::Trial;
use fumehood_runtime::Transaction;
use fumehood_runtime::{Call, Error, Result, Run};

use super::agent::Acted;
use super::streak::Obstacle;
use super::{Agent, Job};
use crate::HIDDEN_LABEL;
use crate::documents::{EVALUATION, Episode, Evidence, Generated, Judged, Pinned, Plan, encode};
use crate::journal::Journal;
use crate::package::{Grants, Loaded};
use crate::score::{Case, CheckInputs};

/// How many earlier states of the workspace one check may be run on.
const MAX_EARLIER: usize = 64;

/// A trial in progress.
pub(super) struct Attempt<'a> {
    job: &'a Job,
    journal: &'a Journal,
    plan: &'a Plan,
    loaded: &'a Loaded,
    trial: u64,
    transaction: Transaction,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(
        job: &'a Job,
        journal: &'a Journal,
        plan: &'a Plan,
        (loaded, trial): (&'a Loaded, u64),
    ) -> Result<Self> {
        if job.watch.cancelled() {
            return Err(Error::Cancelled);
        }
        let labels = [
            (EVALUATION, journal.name.clone()),
            ("task", loaded.task.id.clone()),
            ("trial", trial.to_string()),
        ];
        let labels = labels.map(|(key, value)| (key.to_owned(), value)).into();
        let transaction = Transaction::new(&job.runtime, &job.store).labelled(labels);
        Ok(Self { job, journal, plan, loaded, trial, transaction })
    }

    fn case(&self) -> Case<'_> {
        let Loaded { task, key, .. } = self.loaded;
        Case { source: &self.transaction, plan: self.plan, task, key: Some(key), trial: self.trial }
    }

    /// Runs its generator and its agent. Also gives the error that ended it, if no retry mends that.
    pub(super) fn work(
        &self,
        agent: &Agent<'_>,
        task: BlobId,
        retried: u64,
    ) -> Result<(Evidence, Option<Obstacle>)> {
        let (case, generated) = (self.case(), self.generate()?);
        let trial_start = case.trial_start(generated.as_ref())?;
        let Acted { episode, wall_us, obstacle } = match &trial_start.generator {
            Some(generator) if generator.result.outcome != Outcome::Ok => Episode::Unstarted.into(),
            _ => agent.act(
                self.job,
                &self.transaction,
                (&case, &trial_start),
                &self.loaded.grants,
            )?,
        };
        let (trial, checks, passed, failure) = (self.trial, Vec::new(), false, None);
        let evidence =
            Evidence { task, trial, retried, generated, episode, wall_us, checks, passed, failure };
        Ok((evidence, obstacle))
    }

    /// Runs the task's generator, if it has one.
    pub(super) fn generate(&self) -> Result<Option<Generated>> {
        let Some(generator) =
            self.loaded.key.generator.as_ref().zip(self.loaded.grants.generator.as_ref())
        else {
            return Ok(None);
        };
        let case = self.case();
        let bare = case.bare_start()?;
        let run = self.call(generator, &bare.check_inputs(case.seed()))?;
        let (first, instruction) = case.generated_by(&bare, &run.record)?;
        Ok(Some(Generated {
            run: Some(run.id),
            inputs: self.transaction.keep(&encode(&first))?,
            instruction,
        }))
    }

    /// Checks an episode, and stores the trial. `earlier` gives a check's runs from before, which
    /// serve again if they saw what there is now. Also says how many checks had to be run.
    pub(super) fn finish(
        &self,
        mut evidence: Evidence,
        earlier: &dyn Fn(&Pinned) -> Option<Judged>,
    ) -> Result<(Trial, usize)> {
        let case = self.case();
        let trial_start = case.trial_start(evidence.generated.as_ref())?;
        let trace = case.trace(&trial_start, &evidence.episode)?;
        let check_inputs = case.last_inputs(&trial_start, &trace);
        let checks = self.loaded.key.checks.iter().zip(&self.loaded.grants.checks);
        let (mut judged, mut ran) = (Vec::new(), 0);
        for (index, check) in checks.enumerate().filter(|_| trace.is_checked) {
            let (pinned, before) = (check.0, earlier(check.0).unwrap_or_default());
            let known = before.run.map(|run| case.source.record(run)).transpose()?;
            let last = match known.filter(|known| check_inputs.misfit(pinned, known).is_none()) {
                Some(known) => Some(known),
                None => {
                    ran += 1;
                    self.check(check, &check_inputs)?.map(|run| run.record)
                }
            };
            let mut own = Judged { run: last.as_ref().map(|last| last.id()), ..Judged::default() };
            if let Some(last) = last.filter(|_| case.is_timed(index)) {
                case.reached(&trial_start, &trace, pinned, vec![last], &mut |check_inputs| {
                    let run =
                        (own.earlier.len() < MAX_EARLIER).then(|| self.check(check, check_inputs));
                    let run = run.transpose()?.flatten();
                    own.earlier.extend(run.as_ref().map(|run| run.id));
                    Ok(run.map(|run| run.record))
                })?;
            }
            judged.push(own);
        }
        evidence.checks = judged;
        let scored = case.score(&evidence)?;
        evidence.passed = scored.trial.verifier_passed;
        evidence.failure = scored.trial.failure;
        evidence.checks.iter_mut().zip(scored.claims).for_each(|(own, claim)| own.claim = claim);
        self.journal.add_trial(&self.transaction, &evidence)?;
        Ok((scored.trial, ran))
    }

    /// Runs one check as if the agent had only given this message. None if it cannot be run.
    pub(super) fn try_check(&self, index: usize, message: &str) -> Result<Option<Run>> {
        let case = self.case();
        let trial_start = case.trial_start(self.generate()?.as_ref())?;
        if trial_start.generator.as_ref().is_some_and(|run| run.result.outcome != Outcome::Ok) {
            return Ok(None);
        }
        let check = (&self.loaded.key.checks[index], &self.loaded.grants.checks[index]);
        self.check(check, &CheckInputs { message, ..trial_start.check_inputs(case.seed()) })
    }

    /// None if the agent's message makes an input that the verifier does not take.
    fn check(
        &self,
        check: (&Pinned, &Grants),
        check_inputs: &CheckInputs<'_>,
    ) -> Result<Option<Run>> {
        let (pinned, grants) = check;
        let description = self.job.runtime.describe(&grants.guest, Arc::clone(&self.job.watch))?;
        let tool = description.tool(grants.guest.name(), Some(&pinned.tool))?;
        let holds_message = pinned.input.len() > 1;
        if holds_message
            && matches!(tool.validate(&check_inputs.input(pinned)), Err(Error::Call { .. }))
        {
            return Ok(None);
        }
        self.call(check, check_inputs).map(Some)
    }

    fn call(
        &self,
        (pinned, grants): (&Pinned, &Grants),
        check_inputs: &CheckInputs<'_>,
    ) -> Result<Run> {
        let mut call = Call::new(grants.guest.clone());
        call.tool = Some(pinned.tool.clone());
        call.input = Some(check_inputs.input(pinned));
        call.http = grants.http.clone();
        call.secrets = grants.secrets.clone();
        call.toolbox = grants.toolbox.clone();
        call.seed = check_inputs.seed;
        call.budget.fuel = pinned.fuel;
        call.budget.timeout_us = pinned.timeout_us;
        call.limits.memory = pinned.memory;
        if self.loaded.task.secret {
            call.labels.insert(HIDDEN_LABEL.to_owned(), "true".to_owned());
        }
        call.mounts = check_inputs.mounts();
        let run = self.transaction.run(call, Arc::clone(&self.job.watch))?;
        if run.record.result.outcome == Outcome::Cancelled {
            Err(Error::Cancelled)
        } else {
            Ok(run)
        }
    }
}
