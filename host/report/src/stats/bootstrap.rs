//! The percentile bootstrap of a mean over trials, resampling whole tasks or families.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Interval, Random, quantile, sorted};
use crate::Trial;

/// How an evaluation's bootstraps are drawn.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Resampling {
    pub(crate) seed: u64,
    pub(crate) resamples: usize,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Bootstrap {
    /// `task`, or `family` if any task has one.
    pub(crate) by: &'static str,
    /// How many of those there are.
    pub(crate) units: usize,
    /// None with fewer than two.
    pub(crate) interval: Option<Interval>,
    #[serde(flatten)]
    pub(crate) resampling: Resampling,
}

impl Resampling {
    pub(crate) fn new(seed: u64, trials: usize) -> Self {
        Self { seed, resamples: if trials <= 10_000 { 9_999 } else { 999 } }
    }

    /// The interval of the mean of a score of each trial.
    pub(crate) fn mean<'a>(self, scores: impl Iterator<Item = (&'a Trial, i32)>) -> Bootstrap {
        let mut units = BTreeMap::<(bool, &str), (i32, i32)>::new();
        for (trial, score) in scores {
            let name = trial.family.as_deref().unwrap_or(&trial.task_id);
            let (sum, count) = units.entry((trial.family.is_some(), name)).or_default();
            (*sum, *count) = (*sum + score, *count + 1);
        }
        let by = if units.keys().any(|(family, _)| *family) { "family" } else { "task" };
        let units: Vec<_> = units.into_values().collect();
        Bootstrap { by, units: units.len(), interval: self.interval(&units), resampling: self }
    }

    /// The same of units, each with its sum of scores and its count of trials.
    pub(super) fn interval(self, units: &[(i32, i32)]) -> Option<Interval> {
        if units.len() < 2 {
            return None;
        }
        let mut random = Random::new(self.seed);
        let means = sorted((0..self.resamples).map(|_| {
            let (mut sum, mut count) = (0i64, 0i64);
            for _ in units {
                let unit = units[random.below(units.len())];
                (sum, count) = (sum + i64::from(unit.0), count + i64::from(unit.1));
            }
            sum as f64 / count as f64
        }));
        Some([quantile(&means, 0.025)?, quantile(&means, 0.975)?])
    }
}
