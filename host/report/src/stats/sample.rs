//! Summaries of a sample.

use std::collections::BTreeMap;

use serde::Serialize;

/// A quantity over the trials that report it.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Distribution {
    pub(crate) known: usize,
    pub(crate) total: f64,
    pub(crate) mean: f64,
    /// The sample standard deviation. None of one value.
    pub(crate) sd: Option<f64>,
    pub(crate) min: f64,
    pub(crate) median: f64,
    pub(crate) p95: f64,
    pub(crate) max: f64,
}

impl Distribution {
    pub(crate) fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let values = sorted(values);
        let (known, total) = (values.len(), values.iter().sum::<f64>());
        let mean = total / known as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Some(Self {
            known,
            total,
            mean,
            sd: (known > 1).then(|| (squares / (known - 1) as f64).sqrt()),
            min: *values.first()?,
            median: quantile(&values, 0.5)?,
            p95: quantile(&values, 0.95)?,
            max: *values.last()?,
        })
    }
}

pub(crate) fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// A quantile of sorted values, interpolated as numpy does by default.
pub(crate) fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let position = sorted.len().checked_sub(1)? as f64 * share;
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    Some(below + (above - below) * position.fract())
}

/// Cohen's kappa, from how often two raters gave each pair of labels. None if chance alone
/// would have them always agree.
pub(crate) fn kappa<L: Ord>(confusion: &BTreeMap<(L, L), usize>) -> Option<f64> {
    let mut margins = BTreeMap::<&L, [f64; 2]>::new();
    let (mut all, mut agreed) = (0.0, 0.0);
    for ((first, second), &count) in confusion {
        let count = count as f64;
        margins.entry(first).or_default()[0] += count;
        margins.entry(second).or_default()[1] += count;
        all += count;
        agreed += if first == second { count } else { 0.0 };
    }
    let chance: f64 = margins.values().map(|[first, second]| first * second).sum();
    (chance < all * all).then(|| (agreed * all - chance) / (all * all - chance))
}
