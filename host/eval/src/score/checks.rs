//! What a check's runs show.

use std::sync::Arc;

use fumehood_record::{Access, Decision, Outcome, Record};
use fumehood_record::{HttpAnswer, Lookup};
use fumehood_report::{Check, Verdict, Withheld};
use fumehood_runtime::{Result, Run};
use serde_json::Value;

use super::calls::WORKSPACE;
use super::{Case, CheckInputs, EpisodeTrace, TrialStart, details};
use crate::documents::{Claim, Judged, Pinned, forged};

/// Makes a check's run on an earlier state, or declines to.
pub(crate) type Prober<'p> = &'p mut dyn FnMut(&CheckInputs<'_>) -> Result<Option<Record>>;

impl Case<'_> {
    pub(crate) fn last_inputs<'s>(
        &self,
        trial_start: &'s TrialStart,
        trace: &'s EpisodeTrace,
    ) -> CheckInputs<'s> {
        CheckInputs {
            trial_start,
            workspace: &trace.last,
            message: &trace.message,
            seed: self.seed(),
        }
    }

    /// Whether it matters when a check first passed.
    pub(crate) fn is_timed(&self, index: usize) -> bool {
        self.task.checks[index].output || self.task.milestones.iter().any(|(_, own)| *own == index)
    }

    pub(super) fn judge(
        &self,
        trial_start: &TrialStart,
        trace: &EpisodeTrace,
        index: usize,
        judged: &Judged,
    ) -> Result<(Check, Claim)> {
        let listed = &self.task.checks[index];
        let check = |claim: Claim, summary: String| Check {
            name: listed.name.clone(),
            role: listed.role,
            verdict: claim.verdict,
            score: claim.score,
            summary,
            verifier: Some(listed.verifier.clone()),
            run: judged.run.map(|run| run.to_string()),
            ..Check::default()
        };
        let Some(key) = self.key else {
            let summary = "withheld, so this is the sender's word".to_owned();
            let check = Check { withheld: Some(Withheld::Run), ..check(judged.claim, summary) };
            return Ok((check, judged.claim));
        };
        let bad = |why: &str| forged(format!("the run of its check {:?} {why}", listed.name));
        let pinned = key.checks.get(index).ok_or_else(|| bad("is of no check of its task's"))?;
        let Some(run) = judged.run else {
            let claim = Claim { broken: true, ..Claim::default() };
            let summary = "the final message does not fit the verifier's input".to_owned();
            return Ok((check(claim, summary), claim));
        };
        let run = Run::load(self.source, run)?;
        self.last_inputs(trial_start, trace)
            .misfit(pinned, &run.record)
            .map_or(Ok(()), |why| Err(bad(&why)))?;
        for child in self.source.with_descendants(&[run.id])?.into_iter().skip(1) {
            let request = self.source.record(child)?.request;
            let is_bare = request.mounts.values().all(|grant| grant.access == Access::Scratch);
            if !is_bare || !request.env.is_empty() || !request.http.is_empty() {
                return Err(bad("called a tool that had grants"));
            }
        }

        let output: Value =
            run.output.as_deref().and_then(|text| text.parse().ok()).unwrap_or_default();
        let verdict = verdict(&run.record);
        let mut known = vec![run.record.clone()];
        for earlier in &judged.earlier {
            known.push(self.source.record(*earlier)?);
        }
        let reached = match self.is_timed(index) {
            true => self.reached(trial_start, trace, pinned, known, &mut |_| Ok(None))?,
            false => None,
        };
        let (score, broken) = (output["score"].as_f64(), lost_network(&run.record));
        let errored = run.record.result.outcome != Outcome::Ok
            && !broken
            && !blames_work(&run, trial_start, trace);
        let claim = Claim { verdict, score, broken, errored, reached };
        let summary = run.error().or_else(|| run.summary()).unwrap_or_default();
        let details = &output["details"];
        let check = Check {
            labels: serde_json::from_value(details["labels"].clone()).unwrap_or_default(),
            answer: details::answer(details),
            canonical_answer: details::canonical_answer(details),
            reason: details::reason(details),
            failed_cases: details::failed_cases(self.source, &run.record, details)?,
            ..check(claim, format!("{summary:.1000}"))
        };
        Ok((check, claim))
    }

    /// The step after which a check first passed. `known` starts with its run on the last state. A
    /// run serves for every state that agrees with all that it looked at.
    pub(crate) fn reached(
        &self,
        trial_start: &TrialStart,
        trace: &EpisodeTrace,
        pinned: &Pinned,
        mut known: Vec<Record>,
        probe: Prober<'_>,
    ) -> Result<Option<usize>> {
        let passed = known.first().is_some_and(|last| verdict(last) == Verdict::Pass);
        let reads_message = |last: &Record| last.observed.files.contains_key("/message");
        let only_at_end = pinned.input.len() > 1
            || !pinned.http.is_empty()
            || known.first().is_some_and(reads_message);
        let mut workspace = Arc::clone(&trial_start.first);
        let changes = trace.changes.iter().map(|(step, record)| (*step, Some(record)));
        for (step, change) in [(0, None)].into_iter().chain(changes).filter(|_| !only_at_end) {
            for record in change.iter() {
                fumehood_workspace::apply_changes(Arc::make_mut(&mut workspace), record);
            }
            let check_inputs =
                CheckInputs { trial_start, workspace: &workspace, message: "", seed: self.seed() };
            let mut found = known.iter().position(|run| check_inputs.misfit(pinned, run).is_none());
            if found.is_none()
                && let Some(run) = probe(&check_inputs)?
            {
                found = Some(known.len());
                known.push(run);
            }
            if found.is_some_and(|found| verdict(&known[found]) == Verdict::Pass) {
                return Ok(Some(step));
            }
        }
        Ok(passed.then(|| trace.steps.len().saturating_sub(1)))
    }
}

fn verdict(record: &Record) -> Verdict {
    match (record.result.outcome, record.result.verdict) {
        (Outcome::Ok, Some(Decision::Pass)) => Verdict::Pass,
        (Outcome::Ok, Some(Decision::Fail)) => Verdict::Fail,
        _ => Verdict::Undecided,
    }
}

/// Whether a verifier that gave no verdict has the agent's work to blame: it looked in the workspace
/// for something that is not there, or its error names a file that the agent wrote.
fn blames_work(run: &Run, trial_start: &TrialStart, trace: &EpisodeTrace) -> bool {
    let (observed, error) = (&run.record.observed, run.error().unwrap_or_default());
    let is_missing =
        |(path, told): (&String, &Lookup)| path.starts_with(WORKSPACE) && *told == Lookup::Absent;
    let is_agents = |path: &String| {
        path.strip_prefix(WORKSPACE)
            .is_some_and(|own| trace.last.file(own) != trial_start.first.file(own))
    };
    observed.lookups.iter().any(is_missing)
        || observed.files.keys().any(|path| is_agents(path) && error.contains(path.as_str()))
}

/// Whether a verifier gave no verdict, and the network is why.
fn lost_network(record: &Record) -> bool {
    let failed = |answer: &HttpAnswer| !matches!(answer, HttpAnswer::Response(r) if r.status < 400);
    match record.result.outcome {
        Outcome::Ok => false,
        Outcome::Timeout => !record.request.http.is_empty(),
        _ => record.observed.exchanges.last().is_some_and(|exchange| failed(&exchange.answer)),
    }
}
