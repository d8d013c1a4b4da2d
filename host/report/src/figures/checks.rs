//! What each check said, and where the evaluators disagree.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::stats::{Rate, kappa};
use crate::{Check, Role, Trial, Verdict};

/// How many judges of one check are compared, each with every other.
pub(crate) const MOST_JUDGES: usize = 32;

#[derive(Debug, Serialize)]
pub(crate) struct Checks {
    pub(crate) checks: Vec<CheckResult>,
    /// Verifiers that two roles share in one task.
    pub(crate) shared_verifiers: BTreeSet<String>,
    #[serde(skip)]
    pub(crate) sharing_tasks: BTreeSet<String>,
    pub(crate) audit_results_withheld: usize,
    pub(crate) agreement: Vec<Agreement>,
    pub(crate) disagreements: Vec<Disagreement>,
}

#[derive(Debug, Serialize)]
pub(crate) struct CheckResult {
    pub(crate) name: String,
    pub(crate) role: Role,
    /// Over every trial of the tasks that have it.
    #[serde(flatten)]
    pub(crate) rate: Rate,
    pub(crate) failed: usize,
    pub(crate) undecided: usize,
    pub(crate) not_run: usize,
    pub(crate) verifiers: BTreeSet<String>,
}

/// Two judges of one check.
#[derive(Debug, Serialize)]
pub(crate) struct Agreement {
    pub(crate) check: String,
    pub(crate) judges: [String; 2],
    pub(crate) trials: usize,
    pub(crate) agreed: usize,
    pub(crate) kappa: Option<f64>,
    /// Counts by the first judge's label, and then the second's.
    pub(crate) confusion: BTreeMap<String, BTreeMap<String, usize>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Disagreement {
    #[serde(skip)]
    pub(crate) index: usize,
    pub(crate) task_id: String,
    pub(crate) trial: Option<u64>,
    pub(crate) detail: String,
}

impl Checks {
    pub(crate) fn of(
        trials: &[Trial],
        [shared_verifiers, sharing_tasks]: [BTreeSet<String>; 2],
        withheld: usize,
    ) -> Self {
        let by_name = over_tasks(trials, |trial| {
            trial.checks.iter().map(|check| ((check.role, check.name.as_str()), check))
        });
        let result = |((role, name), (results, trials)): ((Role, &str), (Vec<&Check>, usize))| {
            let count = |verdict| results.iter().filter(|check| check.verdict == verdict).count();
            let verifiers = BTreeSet::from_iter(results.iter().flat_map(|check| &check.verifier));
            CheckResult {
                name: name.to_owned(),
                role,
                rate: Rate::new(count(Verdict::Pass), trials),
                failed: count(Verdict::Fail),
                undecided: count(Verdict::Undecided),
                not_run: trials - results.len(),
                verifiers: verifiers.into_iter().cloned().collect(),
            }
        };
        let disagreement = |(index, trial): (usize, &Trial)| {
            let detail = disagreement(trial)?;
            Some(Disagreement { index, task_id: trial.task_id.clone(), trial: trial.trial, detail })
        };
        Self {
            checks: by_name.into_iter().map(result).collect(),
            shared_verifiers,
            sharing_tasks,
            audit_results_withheld: withheld,
            agreement: agreement(trials),
            disagreements: trials.iter().enumerate().filter_map(disagreement).collect(),
        }
    }
}

/// Gathers results by name. Each name comes with the number of trials of the tasks that have it, so
/// that a trial which broke down before its checks ran is still in their denominators.
pub(super) fn over_tasks<'a, K: Ord + Copy, T, I: Iterator<Item = (K, T)>>(
    trials: &'a [Trial],
    results: impl Fn(&'a Trial) -> I,
) -> BTreeMap<K, (Vec<T>, usize)> {
    let mut all = BTreeMap::<K, (Vec<T>, usize)>::new();
    let mut unscored = 0;
    for task in trials.chunk_by(|a, b| a.task_id == b.task_id) {
        let mut names = BTreeSet::new();
        for (name, result) in task.iter().flat_map(&results) {
            let (results, trials) = all.entry(name).or_default();
            results.push(result);
            *trials += if names.insert(name) { task.len() } else { 0 };
        }
        unscored +=
            if names.is_empty() && task.iter().all(Trial::broke_down) { task.len() } else { 0 };
    }
    for (results, of) in all.values_mut() {
        // A task that never ran is taken to have the checks that all the others have.
        *of = if *of + unscored == trials.len() { trials.len() } else { *of }.max(results.len());
    }
    all
}

/// The verifiers that two roles share, and the tasks in which they do. A milestone's validation
/// check is a part of the reward's work by design, and no second opinion, so it does not count.
pub(crate) fn shared_verifiers(trials: &[Trial]) -> [BTreeSet<String>; 2] {
    let (mut shared, mut tasks) = (BTreeSet::new(), BTreeSet::new());
    for trial in trials {
        let milestones = trial.milestones.iter();
        let parts: BTreeSet<_> =
            milestones.map(|one| one.check.as_ref().unwrap_or(&one.name)).collect();
        let mut roles = BTreeMap::new();
        for Check { name, verifier, role, .. } in &trial.checks {
            if let Some(verifier) = verifier
                && !(*role == Role::Validation && parts.contains(name))
                && *roles.entry(verifier).or_insert(role) != role
            {
                shared.insert(verifier);
                tasks.insert(&trial.task_id);
            }
        }
    }
    [shared, tasks].map(|names| names.into_iter().cloned().collect())
}

fn agreement(trials: &[Trial]) -> Vec<Agreement> {
    let mut tables = BTreeMap::<_, BTreeMap<(&String, &String), usize>>::new();
    for Check { name, labels, .. } in trials.iter().flat_map(|trial| &trial.checks) {
        let labels = labels.iter().take(MOST_JUDGES);
        for (index, (first, its_label)) in labels.clone().enumerate() {
            for (second, label) in labels.clone().skip(index + 1) {
                let table = tables.entry((name, first, second)).or_default();
                *table.entry((its_label, label)).or_default() += 1;
            }
        }
    }
    let mut all = Vec::new();
    for ((check, first, second), table) in tables {
        let mut confusion = BTreeMap::<String, BTreeMap<_, _>>::new();
        for (&(row, column), count) in &table {
            confusion.entry(row.clone()).or_default().insert(column.clone(), *count);
        }
        all.push(Agreement {
            check: check.clone(),
            judges: [first.clone(), second.clone()],
            trials: table.values().sum(),
            agreed: table.iter().filter(|((a, b), _)| a == b).map(|(_, count)| count).sum(),
            kappa: kappa(&table),
            confusion,
        });
    }
    all
}

fn disagreement(trial: &Trial) -> Option<String> {
    let said =
        |check: &Check| format!("{} ({}): {}", check.name, check.role.code(), check.verdict.code());
    if trial.reward_and_independent().is_some_and(|(reward, independent)| reward != independent) {
        return Some(trial.checks.iter().map(said).collect::<Vec<_>>().join(", "));
    }
    let is_split = |check: &&Check| check.labels.values().min() != check.labels.values().max();
    let Check { name, labels, .. } = trial.checks.iter().find(is_split)?;
    let labels: Vec<_> =
        labels.iter().map(|(judge, label)| format!("{judge} says {label}")).collect();
    Some(format!("{name}: {}", labels.join(", ")))
}
