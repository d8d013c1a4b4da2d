//! What a reader must know before trusting a comparison.

use super::{Comparison, Pair, Paired, Ranking};
use crate::words::{count, percent, some_of};

/// Below so many tasks, a bootstrap says little about other tasks.
const FEW: usize = 10;

impl Comparison<'_> {
    pub(super) fn warn(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.layers_changed.len() > 1 {
            let layers: Vec<_> = self.layers_changed.iter().map(|layer| layer.code()).collect();
            warnings.push(format!(
                "More than one layer changed ({}), so the difference has no single cause.",
                layers.join(", ")
            ));
        }
        if !self.tasks_changed.is_empty() {
            let (tasks, names) =
                (count(self.tasks_changed.len(), "task"), some_of(&self.tasks_changed));
            warnings.push(format!("A and B ran different versions of {tasks}: {names}."));
        }
        let reseeded = |pair: &&Pair<'_>| {
            pair.trials[0].seed.zip(pair.trials[1].seed).is_some_and(|(a, b)| a != b)
        };
        if let pairs @ 1.. = self.pairs.iter().filter(reseeded).count() {
            warnings.push(format!("The seeds differ in {}.", count(pairs, "pair")));
        }
        let both = |pair: &Pair<'_>| {
            pair.trials[0].reward_and_independent().zip(pair.trials[1].reward_and_independent())
        };
        let reward = Paired::of(self.pairs.iter().filter_map(both).map(|(a, b)| [a.0, b.0]));
        let other = Paired::of(self.pairs.iter().filter_map(both).map(|(a, b)| [a.1, b.1]));
        if reward.only_b > reward.only_a && other.only_b <= other.only_a {
            let ([from, to], [was, is]) = (reward.rates().map(percent), other.rates().map(percent));
            warnings.push(format!(
                "Reward rises from {from} to {to} while the independent checks do not ({was} to \
                 {is}). B may be exploiting the reward."
            ));
        }
        if (1..FEW).contains(&self.bootstrap.units) && self.verdict != Ranking::WithinNoise {
            let units = count(self.bootstrap.units, self.bootstrap.by);
            warnings.push(format!("With only {units}, the ranking may not hold on other tasks."));
        }
        for (label, side) in self.sides() {
            if let unpaired @ 1.. = side.unpaired_trials.len() {
                let unpaired = count(unpaired, "unpaired trial");
                warnings.push(format!("{label} has {unpaired}, which the test cannot use."));
            }
            warnings.extend(side.report.warnings.iter().map(|text| format!("{label}: {text}")));
        }
        warnings
    }
}
