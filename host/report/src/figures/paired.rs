//! The counts of paired trials, and the ranking that they support.

use serde::Serialize;

use crate::stats::{Interval, mcnemar, share};

/// A table of paired results.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Paired {
    pub(crate) pairs: usize,
    pub(crate) both: usize,
    pub(crate) only_a: usize,
    pub(crate) only_b: usize,
    pub(crate) neither: usize,
    pub(crate) difference: Option<f64>,
    pub(crate) mcnemar_p: f64,
}

/// Which side of a comparison is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Ranking {
    ABetter,
    BBetter,
    WithinNoise,
    NothingPaired,
}

/// A comparison in brief, for the report of its A.
#[derive(Debug, Serialize)]
pub(crate) struct Ablation {
    pub(crate) name: String,
    pub(crate) changed: Vec<String>,
    #[serde(flatten)]
    pub(crate) paired: Paired,
    pub(crate) interval: Option<Interval>,
    pub(crate) verdict: Ranking,
}

impl Paired {
    pub(crate) fn of(results: impl IntoIterator<Item = [bool; 2]>) -> Self {
        let mut table = [[0usize; 2]; 2];
        results.into_iter().for_each(|[a, b]| table[usize::from(a)][usize::from(b)] += 1);
        let [[neither, only_b], [only_a, both]] = table;
        let pairs = neither + only_a + only_b + both;
        let difference = (pairs > 0).then(|| (only_b as f64 - only_a as f64) / pairs as f64);
        Self {
            pairs,
            both,
            only_a,
            only_b,
            neither,
            difference,
            mcnemar_p: mcnemar(only_a, only_b),
        }
    }

    /// The share of pairs in which A passed, and in which B did.
    pub(crate) fn rates(&self) -> [f64; 2] {
        [self.only_a, self.only_b].map(|only| share(self.both + only, self.pairs).unwrap_or(0.0))
    }
}

/// One side is better only if McNemar's test and the bootstrap both say so.
pub(crate) fn rank(paired: &Paired, interval: Option<Interval>) -> Ranking {
    let Some(difference) = paired.difference else { return Ranking::NothingPaired };
    match interval.unwrap_or([difference; 2]) {
        [low, _] if paired.mcnemar_p < 0.05 && low > 0.0 && difference > 0.0 => Ranking::BBetter,
        [_, high] if paired.mcnemar_p < 0.05 && high < 0.0 && difference < 0.0 => Ranking::ABetter,
        _ => Ranking::WithinNoise,
    }
}
