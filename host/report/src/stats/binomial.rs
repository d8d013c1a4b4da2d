//! What follows from counts of passes and failures.

use serde::Serialize;

use super::{Interval, share};

/// The normal distribution's 97.5% point.
const Z: f64 = 1.959_963_984_540_054;

/// Passes among trials, with both intervals.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Rate {
    pub(crate) trials: usize,
    pub(crate) passed: usize,
    pub(crate) rate: Option<f64>,
    pub(crate) wilson: Interval,
    pub(crate) exact: Interval,
}

impl Rate {
    pub(crate) fn new(passed: usize, trials: usize) -> Self {
        let (wilson, exact) = (wilson(passed, trials), clopper_pearson(passed, trials));
        Self { trials, passed, rate: share(passed, trials), wilson, exact }
    }

    pub(crate) fn of(results: impl IntoIterator<Item = bool>) -> Self {
        let count = |(passed, trials), pass| (passed + usize::from(pass), trials + 1);
        let (passed, trials) = results.into_iter().fold((0, 0), count);
        Self::new(passed, trials)
    }
}

pub(crate) fn wilson(passed: usize, trials: usize) -> Interval {
    share(passed, trials).map_or([0.0, 1.0], |share| wilson_of_share(share, trials))
}

/// Wilson's interval for a share that need not be a whole number of the trials.
pub(super) fn wilson_of_share(share: f64, trials: usize) -> Interval {
    let n = trials as f64;
    let centre = (share * n + Z * Z / 2.0) / (n + Z * Z);
    let half = Z * (n * share * (1.0 - share) + Z * Z / 4.0).sqrt() / (n + Z * Z);
    [if share == 0.0 { 0.0 } else { centre - half }, if share == 1.0 { 1.0 } else { centre + half }]
}

fn clopper_pearson(passed: usize, trials: usize) -> Interval {
    [
        if passed == 0 { 0.0 } else { rate_where(passed - 1, trials, 0.975) },
        if passed == trials { 1.0 } else { rate_where(passed, trials, 0.025) },
    ]
}

/// The exact one-sided 95% bound on the rate of something seen so often: about 3/n for never.
pub(crate) fn upper_bound(seen: usize, trials: usize) -> f64 {
    if seen == trials { 1.0 } else { rate_where(seen, trials, 0.05) }
}

/// Newcombe's interval for the first rate less the second, of independent samples.
pub(crate) fn newcombe(first: &Rate, second: &Rate) -> Option<Interval> {
    let (p, q) = (first.rate?, second.rate?);
    let below = (p - first.wilson[0]).hypot(second.wilson[1] - q);
    let above = (first.wilson[1] - p).hypot(q - second.wilson[0]);
    Some([p - q - below, p - q + above])
}

/// The two-sided p-value of McNemar's exact test.
pub(crate) fn mcnemar(only_a: usize, only_b: usize) -> f64 {
    if only_a.abs_diff(only_b) <= 1 {
        return 1.0;
    }
    2.0 * at_most(only_a.min(only_b), only_a + only_b, 0.5)
}

/// pass@k and pass^k of one task, for k from 1 to its number of trials.
pub(crate) fn pass_curves(passed: usize, trials: usize) -> impl Iterator<Item = (f64, f64)> {
    (0..trials).scan((1.0, 1.0), move |(none, all), drawn| {
        let left = (trials - drawn) as f64;
        *none *= (trials - passed).saturating_sub(drawn) as f64 / left;
        *all *= passed.saturating_sub(drawn) as f64 / left;
        Some((1.0 - *none, *all))
    })
}

/// The rate at which at most `k` passes in `n` trials have this probability, by bisection.
fn rate_where(k: usize, n: usize, probability: f64) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    while high - low > 1e-15 * high {
        let middle = f64::midpoint(low, high);
        *if at_most(k, n, middle) > probability { &mut low } else { &mut high } = middle;
    }
    f64::midpoint(low, high)
}

/// The binomial distribution function. Each term is found from its neighbour, outwards from the
/// mode, so no factorial loses digits and every machine gives the same bits.
fn at_most(k: usize, n: usize, p: f64) -> f64 {
    let (mode, odds) = ((((n + 1) as f64 * p) as usize).min(n), p / (1.0 - p));
    let (mut within, mut all) = (0.0, 0.0);
    let mut add = |count: usize, term: f64| {
        all += term;
        within += if count <= k { term } else { 0.0 };
        term >= f64::MIN_POSITIVE
    };
    let (mut count, mut term) = (mode, 1.0);
    while add(count, term) && count < n {
        term *= odds * (n - count) as f64 / (count + 1) as f64;
        count += 1;
    }
    term = 1.0;
    for count in (0..mode).rev() {
        term *= (count + 1) as f64 / (odds * (n - count) as f64);
        if !add(count, term) {
            break;
        }
    }
    within / all
}
