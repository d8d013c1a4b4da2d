//! Chooses the trials that an audit replays.

use serde::Serialize;

use super::{Quantity, Report};
use crate::Trial;
use crate::measures::COUNTERS;
use crate::stats::Random;
use crate::words::count;

/// A trial that an audit chose, and what came of replaying its runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Replayed {
    #[serde(skip)]
    pub(crate) index: usize,
    /// Its task.
    pub task_id: String,
    /// Its number.
    pub trial: Option<u64>,
    /// Why it was chosen.
    pub chosen: &'static str,
    /// What keeps its runs from bearing it out.
    pub problem: Option<String>,
}

impl Report {
    /// Audits some trials: the surprising passes first, and then a seeded sample of the rest.
    /// `replay` runs a trial's records again, and returns what is wrong, if anything is.
    pub fn audit<E>(
        &mut self,
        size: usize,
        mut replay: impl FnMut(&Trial) -> Result<Option<String>, E>,
    ) -> Result<&[Replayed], E> {
        for (index, chosen) in self.audit_order().into_iter().take(size) {
            let trial = &self.evaluation.trials[index];
            let (task_id, problem) = (trial.task_id.clone(), replay(trial)?);
            self.replays.push(Replayed { index, task_id, trial: trial.trial, chosen, problem });
        }
        let wrong = self.replays.iter().filter(|replayed| replayed.problem.is_some()).count();
        if wrong > 0 {
            let audited = count(self.replays.len(), "audited trial");
            self.warnings.insert(0, format!("Replay did not bear out {wrong} of {audited}."));
        }
        Ok(&self.replays)
    }

    fn audit_order(&self) -> Vec<(usize, &'static str)> {
        const REASONS: [&str; 5] = [
            "passed with an incident",
            "passed the reward checks only",
            "passed a task that is rarely passed",
            "passed with under a quarter of the usual effort",
            "at random",
        ];
        let cheap = |trial: &Trial| {
            [Quantity::Calls, Quantity::OutputTokens].iter().any(|of| {
                let both = of.of(trial).zip(self.spending.distributions[of]);
                both.is_some_and(|(used, usual)| used < usual.median / 4.0)
            })
        };
        let tasks = self.success.by_task.iter();
        let rare = tasks.flat_map(|of| std::iter::repeat_n(of.passed * 4 <= of.trials, of.trials));
        let mut order = Vec::new();
        for (index, (trial, rare)) in self.evaluation.trials.iter().zip(rare).enumerate() {
            let incident = self.measures[index].as_ref().is_some_and(|measures| {
                COUNTERS.iter().any(|counter| counter.incident && (counter.of)(measures) > 0)
            });
            let gamed = trial.reward_and_independent() == Some((true, false));
            let passed = trial.verifier_passed;
            let signs = [passed && incident, gamed, passed && rare, passed && cheap(trial)];
            order.push((index, signs.iter().position(|sign| *sign).unwrap_or(signs.len())));
        }
        let mut random = Random::new(self.success.bootstrap.resampling.seed);
        for last in (1..order.len()).rev() {
            order.swap(last, random.below(last + 1));
        }
        order.sort_by_key(|(_, reason)| *reason);
        order.into_iter().map(|(index, reason)| (index, REASONS[reason])).collect()
    }
}
