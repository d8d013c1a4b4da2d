//! From a trial's runs to its record. The same code scores a trial that has just run and one in a
//! stranger's bundle, and takes nothing from the evidence that a run can show.

mod calls;
mod checks;
mod details;
mod trace;
mod trial_start;

use fumehood_record::{BlobId, Source};
use fumehood_report::{Event, Failure, Milestone, Role, Trace, Trial, Verdict};
use fumehood_runtime::Result;

use crate::documents::{Claim, Evidence, Key, Plan, Task, encode, forged, seed_of};

pub(crate) use trace::{EpisodeTrace, GENERATOR_FAILED};
pub(crate) use trial_start::{CheckInputs, TrialStart};

/// One trial of one task, and where its runs are.
pub(crate) struct Case<'a> {
    pub(crate) source: &'a dyn Source,
    pub(crate) plan: &'a Plan,
    pub(crate) task: &'a Task,
    /// None if it is withheld, with the runs that would give it away.
    pub(crate) key: Option<&'a Key>,
    pub(crate) trial: u64,
}

/// What a trial's runs show.
pub(crate) struct Scored {
    pub(crate) trial: Trial,
    pub(crate) claims: Vec<Claim>,
    /// The category of its failure if no check had broken down.
    own_failure: Failure,
    /// The model that answered, as its server or the agent names it.
    pub(crate) model: Option<String>,
}

impl Case<'_> {
    /// The seed of its generator and its checks.
    pub(crate) fn seed(&self) -> u64 {
        seed_of(self.plan.seed, &self.task.id, self.trial)
    }

    /// The agent's own, from which the other cannot be worked back.
    pub(crate) fn agent_seed(&self) -> u64 {
        seed_of(self.seed(), "agent", 0)
    }

    /// Scores the trial, and refuses evidence that claims anything else.
    pub(crate) fn verify(&self, evidence: &Evidence) -> Result<Scored> {
        let scored = self.score(evidence)?;
        // Evidence from before verifiers' errors were told apart has them as the agent's failures.
        let tells_errors = evidence.checks.iter().any(|judged| judged.claim.errored);
        let shown = scored
            .claims
            .iter()
            .map(|claim| Claim { errored: claim.errored && tells_errors, ..*claim });
        let claimed = evidence.checks.iter().map(|judged| judged.claim);
        let mut all = self.task.checks.iter().zip(claimed.zip(shown));
        if let Some((check, _)) = all.find(|(_, (claimed, shown))| claimed != shown) {
            return Err(forged(format!("its check {:?} did not give what it claims", check.name)));
        }
        let failure = match scored.trial.failure {
            Some(Failure::Verifier) if !tells_errors => Some(scored.own_failure),
            failure => failure,
        };
        if (evidence.passed, evidence.failure) != (scored.trial.verifier_passed, failure) {
            return Err(forged("its runs do not give the result that it claims"));
        }
        Ok(scored)
    }

    /// Scores the trial from its runs alone, as far as they are there.
    pub(crate) fn score(&self, evidence: &Evidence) -> Result<Scored> {
        let trial_start = self.trial_start(evidence.generated.as_ref())?;
        let mut trace = self.trace(&trial_start, &evidence.episode)?;
        let due = if trace.is_checked { self.task.checks.len() } else { 0 };
        if evidence.checks.len() != due {
            return Err(forged("it does not have one result for each of its task's checks"));
        }
        let (mut checks, mut claims) = (Vec::new(), Vec::new());
        for (index, judged) in evidence.checks.iter().enumerate() {
            let (check, claim) = self.judge(&trial_start, &trace, index, judged)?;
            checks.push(check);
            claims.push(claim);
        }

        let rewards = || checks.iter().zip(&claims).filter(|(check, _)| check.role == Role::Reward);
        let unmet = || rewards().filter(|(check, _)| check.verdict != Verdict::Pass);
        let passed = rewards().count() > 0 && unmet().count() == 0;
        let mut notes = std::mem::take(&mut trace.notes);
        let own_failure = trace.failure.unwrap_or(Failure::Task);
        let failure = match unmet().next() {
            _ if passed => None,
            Some((check, _)) if unmet().all(|(_, claim)| claim.broken) => {
                notes.push(format!("the check {} broke down: {}", check.name, check.summary));
                Some(Failure::Infrastructure)
            }
            Some((check, _))
                if own_failure != Failure::Infrastructure
                    && unmet().all(|(_, claim)| claim.broken || claim.errored) =>
            {
                notes.push(format!("the check {} gave no verdict: {}", check.name, check.summary));
                Some(Failure::Verifier)
            }
            _ => Some(own_failure),
        };
        if evidence.retried > 0 {
            notes.push(format!(
                "earlier infrastructure failures, now replaced: {}",
                evidence.retried
            ));
        }

        let milestone = |(name, index): &(String, usize)| {
            let claim = claims.get(*index).copied().unwrap_or_default();
            let check = self.task.checks.get(*index).map(|check| &check.name);
            Milestone {
                name: name.clone(),
                check: check.filter(|check| *check != name).cloned(),
                passed: claim.verdict == Verdict::Pass,
                step: claim.reached,
                spent: claim.reached.and_then(|step| Some(trace.steps.get(step)?.spent)),
            }
        };
        let milestones: Vec<Milestone> = self.task.milestones.iter().map(milestone).collect();
        self.mark_artifacts(&mut trace, &claims);
        let digest = |tree| Some(BlobId::of(&encode(tree)).to_string());
        let trial = Trial {
            task_id: self.task.id.clone(),
            trial: Some(self.trial),
            verifier_passed: passed,
            group: self.task.group.clone(),
            family: self.task.family.clone(),
            seed: Some(self.seed()),
            milestones_total: Some(milestones.len() as u64),
            milestones_passed: Some(milestones.iter().filter(|one| one.passed).count() as u64),
            input_tokens: trace.usage.input_tokens,
            output_tokens: trace.usage.output_tokens,
            calls: Some(trace.calls),
            turns: trace.usage.turns,
            fuel: Some(trace.fuel),
            cost: trace.usage.cost,
            wall_clock_hours: Some(evidence.wall_us as f64 / 3.6e9),
            human_interventions: trace.usage.human_interventions,
            failure,
            notes: (!notes.is_empty()).then(|| notes.join("; ")),
            run: trace.run.map(|run| run.to_string()),
            first_workspace: digest(&*trial_start.first),
            last_workspace: digest(&*trace.last),
            checks,
            milestones,
            trace: Some(Trace {
                steps: trace.steps,
                answer: Some(trace.message),
                fault: trace.fault,
                canaries: self.task.canaries.clone(),
            }),
        };
        Ok(Scored { trial, claims, own_failure, model: trace.usage.model })
    }

    /// Says of each call, up to the one after which every output had fitted its schema, whether it was that one.
    fn mark_artifacts(&self, trace: &mut EpisodeTrace, claims: &[Claim]) {
        let outputs = self.task.checks.iter().zip(claims).filter(|(check, _)| check.output);
        let Some(valid) = outputs.map(|(_, claim)| claim.reached.unwrap_or(usize::MAX)).max()
        else {
            return;
        };
        for (index, step) in trace.steps.iter_mut().enumerate().take(valid.saturating_add(1)) {
            if let Event::Call(call) = &mut step.event {
                call.valid_artifact = Some(index == valid);
            }
        }
    }
}
