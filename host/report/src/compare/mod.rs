//! Two evaluations, paired by task and trial. Differences are B's less A's.

mod gate;
pub(crate) mod pairs;
pub(crate) mod settings;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::figures::answers::Answers;
use crate::figures::paired::{Ablation, Paired, Ranking, rank};
use crate::figures::success::NO_GROUP;
use crate::stats::{Bootstrap, Headline, Rate, Resampling};
use crate::{Layer, Report, Role, Trial, Verdict};
pub use gate::Gate;
use pairs::{Listed, Pair, Pairing};

/// How two evaluations differ. It serialises to what `compare --json` prints.
#[derive(Debug, Serialize)]
pub struct Comparison<'a> {
    pub(crate) a: Side<'a>,
    pub(crate) b: Side<'a>,
    #[serde(flatten)]
    pub(crate) paired: Paired,
    pub(crate) bootstrap: Bootstrap,
    pub(crate) verdict: Ranking,
    pub(crate) gate: Option<gate::Gated>,
    pub(crate) layers_changed: BTreeSet<Layer>,
    pub(crate) settings: Vec<settings::Changed<'a>>,
    /// Tasks whose digest differs.
    pub(crate) tasks_changed: Vec<&'a str>,
    pub(crate) by_group: BTreeMap<&'a str, Paired>,
    pub(crate) by_check: Vec<ByCheck<'a>>,
    /// The tasks on which some pair differs, the largest loss first.
    pub(crate) by_task: Vec<ByTask<'a>>,
    /// The pairs of which just one passed.
    pub(crate) discordant: Vec<pairs::Discordant<'a>>,
    /// The pairs that have traces, by the kind of event where they first part.
    pub(crate) first_differences: BTreeMap<&'static str, usize>,
    pub(crate) warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) pairs: Vec<Pair<'a>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Side<'a> {
    #[serde(skip)]
    pub(crate) report: &'a Report,
    pub(crate) name: &'a str,
    pub(crate) digest: Option<&'a str>,
    /// Over all its trials, paired or not.
    #[serde(flatten)]
    pub(crate) rate: Rate,
    #[serde(flatten)]
    pub(crate) headline: Headline,
    #[serde(flatten)]
    pub(crate) answers: &'a Answers,
    /// Tasks that the other side lacks.
    pub(crate) unpaired_tasks: Vec<&'a str>,
    pub(crate) unpaired_trials: Vec<Listed<'a>>,
    pub(crate) infrastructure_failures: Vec<Listed<'a>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ByCheck<'a> {
    pub(crate) name: &'a str,
    pub(crate) role: Role,
    #[serde(flatten)]
    pub(crate) paired: Paired,
}

#[derive(Debug, Serialize)]
pub(crate) struct ByTask<'a> {
    pub(crate) task_id: &'a str,
    #[serde(flatten)]
    pub(crate) paired: Paired,
}

impl<'a> Comparison<'a> {
    /// Compares a baseline, A, with a candidate, B.
    pub fn new(a: &'a Report, b: &'a Report) -> Self {
        let Pairing { pairs, tasks, trials } = Pairing::of([&a.evaluation, &b.evaluation]);
        let ([tasks_a, tasks_b], [trials_a, trials_b]) = (tasks, trials);
        let paired = Paired::of(pairs.iter().map(Pair::passed));
        let gains = pairs.iter().map(|pair| {
            let ([a, b], [passed_a, passed_b]) = (pair.trials, pair.passed().map(i32::from));
            (if a.family.is_some() { a } else { b }, passed_b - passed_a)
        });
        let bootstrap =
            Resampling::new(a.success.bootstrap.resampling.seed, pairs.len()).mean(gains);
        let (settings, tasks_changed) = settings::changed(&a.evaluation, &b.evaluation);
        let (discordant, first_differences) = pairs::divergences(&pairs);
        let mut comparison = Self {
            a: Side::new(a, tasks_a, trials_a),
            b: Side::new(b, tasks_b, trials_b),
            paired,
            bootstrap,
            verdict: rank(&paired, bootstrap.interval),
            gate: None,
            layers_changed: settings.iter().map(|changed| changed.layer).collect(),
            settings,
            tasks_changed,
            by_group: by_group(&pairs),
            by_check: by_check(&pairs),
            by_task: by_task(&pairs),
            discordant,
            first_differences,
            warnings: Vec::new(),
            pairs,
        };
        comparison.warnings = comparison.warn();
        comparison
    }

    pub(crate) fn sides(&self) -> [(&'static str, &Side<'a>); 2] {
        [("A", &self.a), ("B", &self.b)]
    }

    fn ablation(&self) -> Ablation {
        let name =
            |changed: &settings::Changed<'_>| format!("{} {}", changed.layer.code(), changed.name);
        Ablation {
            name: self.b.name.to_owned(),
            changed: self.settings.iter().map(name).collect(),
            paired: self.paired,
            interval: self.bootstrap.interval,
            verdict: self.verdict,
        }
    }
}

impl Report {
    /// Adds how a variant of the system fared against this one.
    pub fn add_ablation(&mut self, variant: &Self) {
        let comparison = Comparison::new(self, variant);
        let (ablation, name) = (comparison.ablation(), &variant.evaluation.name);
        let warnings = comparison.warnings.iter().map(|text| format!("Ablation {name}: {text}"));
        let warnings: Vec<_> = warnings.collect();
        self.warnings.extend(warnings);
        self.ablations.push(ablation);
    }
}

impl<'a> Side<'a> {
    fn new(report: &'a Report, tasks: Vec<&'a str>, trials: Vec<Listed<'a>>) -> Self {
        let all = report.evaluation.trials.iter().enumerate();
        Self {
            report,
            name: &report.evaluation.name,
            digest: report.evaluation.digest.as_deref(),
            rate: report.success.overall,
            headline: report.success.headline,
            answers: &report.answers,
            unpaired_tasks: tasks,
            unpaired_trials: trials,
            infrastructure_failures: all.filter(|(_, t)| t.broke_down()).map(Listed::new).collect(),
        }
    }
}

fn by_group<'a>(pairs: &[Pair<'a>]) -> BTreeMap<&'a str, Paired> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for pair in pairs {
        let group = pair.trials.iter().find_map(|trial| trial.group.as_deref());
        groups.entry(group.unwrap_or(NO_GROUP)).or_default().push(pair.passed());
    }
    if groups.keys().eq(&[NO_GROUP]) {
        groups.clear();
    }
    groups.into_iter().map(|(name, results)| (name, Paired::of(results))).collect()
}

/// A check that ran on one side only did not pass on the other, unless that side never has it.
fn by_check<'a>(pairs: &[Pair<'a>]) -> Vec<ByCheck<'a>> {
    let mut checks = BTreeMap::<(Role, &str), (Vec<[bool; 2]>, [bool; 2])>::new();
    for pair in pairs {
        let mut passed = BTreeMap::<_, [bool; 2]>::new();
        for (side, Trial { checks: results, .. }) in pair.trials.into_iter().enumerate() {
            for check in results {
                let key = (check.role, check.name.as_str());
                passed.entry(key).or_default()[side] = check.verdict == Verdict::Pass;
                checks.entry(key).or_default().1[side] = true;
            }
        }
        passed.into_iter().for_each(|(key, passed)| checks.entry(key).or_default().0.push(passed));
    }
    (checks.into_iter().filter(|(_, (_, sides))| *sides == [true; 2]))
        .map(|((role, name), (results, _))| ByCheck { name, role, paired: Paired::of(results) })
        .collect()
}

fn by_task<'a>(pairs: &[Pair<'a>]) -> Vec<ByTask<'a>> {
    let mut tasks: Vec<_> = (pairs.chunk_by(|a, b| a.trials[0].task_id == b.trials[0].task_id))
        .map(|pairs| ByTask {
            task_id: &pairs[0].trials[0].task_id,
            paired: Paired::of(pairs.iter().map(Pair::passed)),
        })
        .filter(|task| task.paired.only_a + task.paired.only_b > 0)
        .collect();
    tasks.sort_by_key(|task| task.paired.only_b as i64 - task.paired.only_a as i64);
    tasks
}
