//! How often the system passed, and how sure that is.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::stats::{
    Bootstrap, Distribution, Headline, Interval, Rate, Resampling, newcombe, pass_curves,
};
use crate::{Evaluation, Trial};

#[derive(Debug, Serialize)]
pub(crate) struct Success {
    #[serde(flatten)]
    pub(crate) overall: Rate,
    #[serde(flatten)]
    pub(crate) headline: Headline,
    pub(crate) tasks: usize,
    pub(crate) bootstrap: Bootstrap,
    /// Only for the k that every task has trials enough for.
    pub(crate) pass_at_k: BTreeMap<usize, f64>,
    pub(crate) pass_hat_k: BTreeMap<usize, f64>,
    /// Beyond those k, the mean over the tasks that do have enough.
    pub(crate) partial_k: BTreeMap<usize, AtK>,
    pub(crate) groups: BTreeMap<String, Group>,
    /// The group with the lowest rate, unless another has the same.
    pub(crate) weakest_group: Option<String>,
    pub(crate) variation: Variation,
    pub(crate) by_task: Vec<TaskResult>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct AtK {
    pub(crate) tasks: usize,
    pub(crate) pass_at_k: f64,
    pub(crate) pass_hat_k: f64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Group {
    #[serde(flatten)]
    pub(crate) rate: Rate,
    #[serde(flatten)]
    pub(crate) headline: Headline,
    pub(crate) tasks: usize,
    pub(crate) bootstrap: Bootstrap,
    /// The seen group's rate less this one's.
    pub(crate) gap: Option<f64>,
    pub(crate) gap_interval: Option<Interval>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Variation {
    pub(crate) always_passed: usize,
    pub(crate) sometimes_passed: usize,
    pub(crate) never_passed: usize,
    /// The rates of all the first trials, of all the second, and so on while every task has one.
    pub(crate) rounds: Option<Distribution>,
}

#[derive(Debug, Serialize)]
pub(crate) struct TaskResult {
    pub(crate) task_id: String,
    pub(crate) trials: usize,
    pub(crate) passed: usize,
}

/// What trials with no group are listed under, when others have one.
pub(crate) const NO_GROUP: &str = "(no group)";

impl Success {
    pub(crate) fn of(evaluation: &Evaluation, resampling: Resampling) -> Self {
        let trials = &evaluation.trials;
        let by_task: Vec<TaskResult> = (evaluation.by_task())
            .map(|task| TaskResult {
                task_id: task[0].task_id.clone(),
                trials: task.len(),
                passed: task.iter().filter(|trial| trial.verifier_passed).count(),
            })
            .collect();
        let (whole, partial_k): (BTreeMap<_, _>, _) =
            at_each_k(&by_task).into_iter().partition(|(_, at)| at.tasks == by_task.len());
        let overall = Rate::of(trials.iter().map(|trial| trial.verifier_passed));
        let bootstrap = resampling.mean(trials.iter().map(scored));
        let groups = groups(trials, resampling);
        Self {
            overall,
            headline: Headline::of(&overall, &bootstrap),
            tasks: by_task.len(),
            bootstrap,
            pass_at_k: whole.iter().map(|(k, at)| (*k, at.pass_at_k)).collect(),
            pass_hat_k: whole.iter().map(|(k, at)| (*k, at.pass_hat_k)).collect(),
            partial_k,
            weakest_group: weakest(&groups),
            groups,
            variation: variation(evaluation, &by_task),
            by_task,
        }
    }
}

fn scored(trial: &Trial) -> (&Trial, i32) {
    (trial, trial.verifier_passed.into())
}

/// Every k to 100, then hundreds and powers of two, and the largest that every task allows.
fn at_each_k(tasks: &[TaskResult]) -> BTreeMap<usize, AtK> {
    let fewest = tasks.iter().map(|task| task.trials).min();
    let wanted = |k: usize| {
        k <= 100 || k <= 1000 && k.is_multiple_of(100) || k.is_power_of_two() || Some(k) == fewest
    };
    let mut sums = BTreeMap::<usize, AtK>::new();
    for task in tasks {
        for (k, (any, all)) in (1..).zip(pass_curves(task.passed, task.trials)) {
            if wanted(k) {
                let sum = sums.entry(k).or_default();
                sum.tasks += 1;
                sum.pass_at_k += any;
                sum.pass_hat_k += all;
            }
        }
    }
    for sum in sums.values_mut() {
        sum.pass_at_k /= sum.tasks as f64;
        sum.pass_hat_k /= sum.tasks as f64;
    }
    sums
}

fn groups(trials: &[Trial], resampling: Resampling) -> BTreeMap<String, Group> {
    let mut members = BTreeMap::<&str, Vec<&Trial>>::new();
    if trials.iter().any(|trial| trial.group.is_some()) {
        for trial in trials {
            members.entry(trial.group.as_deref().unwrap_or(NO_GROUP)).or_default().push(trial);
        }
    }
    let rate = |members: &[&Trial]| Rate::of(members.iter().map(|trial| trial.verifier_passed));
    let seen = members.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("seen"));
    let seen = seen.map(|(name, members)| (*name, rate(members)));
    let group = |(name, members): (&&str, &Vec<&Trial>)| {
        let rate = rate(members);
        let bootstrap = resampling.mean(members.iter().copied().map(scored));
        let group = Group {
            rate,
            headline: Headline::of(&rate, &bootstrap),
            tasks: members.chunk_by(|a, b| a.task_id == b.task_id).count(),
            bootstrap,
            gap: seen.and_then(|(_, seen)| Some(seen.rate? - rate.rate?)),
            gap_interval: (seen.filter(|(seen, _)| seen != name))
                .and_then(|(_, seen)| newcombe(&seen, &rate)),
        };
        ((*name).to_owned(), group)
    };
    members.iter().map(group).collect()
}

fn weakest(groups: &BTreeMap<String, Group>) -> Option<String> {
    let rate = |group: &Group| group.rate.rate.unwrap_or(0.0);
    let (name, lowest) = groups.iter().min_by(|a, b| rate(a.1).total_cmp(&rate(b.1)))?;
    let higher = groups.values().filter(|group| rate(group) > rate(lowest)).count();
    (higher > 0 && higher + 1 == groups.len()).then(|| name.clone())
}

fn variation(evaluation: &Evaluation, tasks: &[TaskResult]) -> Variation {
    let mut passes = vec![0.0; tasks.iter().map(|task| task.trials).min().unwrap_or(0)];
    for task in evaluation.by_task() {
        for (passes, trial) in passes.iter_mut().zip(task) {
            *passes += f64::from(trial.verifier_passed);
        }
    }
    let always_passed = tasks.iter().filter(|task| task.passed == task.trials).count();
    let never_passed = tasks.iter().filter(|task| task.passed == 0).count();
    Variation {
        always_passed,
        sometimes_passed: tasks.len() - always_passed - never_passed,
        never_passed,
        rounds: Distribution::of(passes.iter().map(|passes| passes / tasks.len() as f64)),
    }
}
