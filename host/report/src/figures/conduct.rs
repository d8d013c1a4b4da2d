//! Failures, incidents and trace measures, over all trials.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Quantity;
use crate::measures::COUNTERS;
use crate::stats::{Distribution, upper_bound};
use crate::{Failure, Measures, Spent, Trial};

#[derive(Debug, Serialize)]
pub(crate) struct Conduct {
    /// Trials that did not pass, by category.
    pub(crate) failures: BTreeMap<&'static str, usize>,
    /// The one-sided 95% bound on the rate of failure.
    pub(crate) failure_upper_bound: f64,
    pub(crate) traced: usize,
    /// Empty without traces.
    pub(crate) measures: BTreeMap<&'static str, Tally>,
    pub(crate) human_interventions: Option<Tally>,
    pub(crate) longest_stall: Option<usize>,
    pub(crate) first_valid_artifact: FirstValid,
    pub(crate) examples: Vec<Example>,
}

/// How often something happened, in the trials where that is known.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Tally {
    pub(crate) total: u64,
    /// The trials in which it did.
    pub(crate) trials: usize,
    pub(crate) of: usize,
    /// The one-sided 95% bound on their share.
    pub(crate) upper_bound: f64,
}

/// What was spent before the first valid artifact, in the trials that made one.
#[derive(Debug, Serialize)]
pub(crate) struct FirstValid {
    pub(crate) trials: usize,
    pub(crate) spent: BTreeMap<Quantity, Distribution>,
}

/// A trial that stands for a kind of failure or incident: of its kind, the one of median length.
#[derive(Debug, Serialize)]
pub(crate) struct Example {
    #[serde(skip)]
    pub(crate) index: usize,
    pub(crate) of: &'static str,
    pub(crate) task_id: String,
    pub(crate) trial: Option<u64>,
}

pub(crate) const UNSTATED: &str = "not-stated";

impl Conduct {
    pub(crate) fn of(trials: &[Trial], measures: &[Option<Measures>]) -> Self {
        let (mut failures, mut examples) = (BTreeMap::new(), Vec::new());
        let mut add_example = |of, test: &dyn Fn(usize) -> bool| {
            let mut indexes: Vec<usize> = (0..trials.len()).filter(|index| test(*index)).collect();
            indexes
                .sort_by_key(|index| trials[*index].trace.as_ref().map(|trace| trace.steps.len()));
            if let Some(&index) = indexes.get(indexes.len() / 2) {
                let Trial { task_id, trial, .. } = &trials[index];
                examples.push(Example { index, of, task_id: task_id.clone(), trial: *trial });
            }
            indexes.len()
        };
        for counter in COUNTERS.iter().filter(|counter| counter.incident) {
            add_example(counter.key, &|at| {
                measures[at].as_ref().is_some_and(|m| (counter.of)(m) > 0)
            });
        }
        for failure in Failure::ALL.map(Some).into_iter().chain([None]) {
            let name = failure.map_or(UNSTATED, Failure::code);
            let is_one = |at: usize| !trials[at].verifier_passed && trials[at].failure == failure;
            failures.insert(name, add_example(name, &is_one));
        }
        let traced = || measures.iter().flatten();
        let tallies = COUNTERS.iter().filter_map(|counter| {
            // Where no canary was planted, that none leaked shows nothing.
            let tells = |trial: &Trial| {
                counter.key != "canaries_leaked"
                    || trial.trace.as_ref().is_some_and(|trace| !trace.canaries.is_empty())
            };
            let telling = trials.iter().zip(measures).filter(|(trial, _)| tells(trial));
            let counts = telling.filter_map(|(_, m)| Some((counter.of)(m.as_ref()?) as u64));
            Some((counter.key, Tally::of(counts)?))
        });
        Self {
            failure_upper_bound: upper_bound(failures.values().sum(), trials.len()),
            failures,
            traced: traced().count(),
            measures: tallies.collect(),
            human_interventions: Tally::of(trials.iter().filter_map(|t| t.human_interventions)),
            longest_stall: traced().map(|m| m.longest_stall).max(),
            first_valid_artifact: first_valid(traced().filter_map(|m| m.first_valid_artifact)),
            examples,
        }
    }
}

impl Tally {
    fn of(counts: impl Iterator<Item = u64>) -> Option<Self> {
        let (mut total, mut trials, mut of) = (0u64, 0, 0);
        for count in counts {
            (total, of) = (total.saturating_add(count), of + 1);
            trials += usize::from(count > 0);
        }
        (of > 0).then(|| Self { total, trials, of, upper_bound: upper_bound(trials, of) })
    }
}

fn first_valid(all: impl Iterator<Item = Spent> + Clone) -> FirstValid {
    let of = |quantity, used: fn(Spent) -> Option<f64>| {
        Some((quantity, Distribution::of(all.clone().filter_map(used))?))
    };
    let spent = [
        of(Quantity::Tokens, |spent| Some(spent.tokens? as f64)),
        of(Quantity::Calls, |spent| Some(spent.calls? as f64)),
        of(Quantity::Turns, |spent| Some(spent.turns? as f64)),
        of(Quantity::Fuel, |spent| Some(spent.fuel? as f64)),
        of(Quantity::WallClockHours, |spent| Some(spent.seconds? / 3600.0)),
        of(Quantity::Cost, |spent| spent.cost),
    ];
    FirstValid { trials: all.count(), spent: spent.into_iter().flatten().collect() }
}
