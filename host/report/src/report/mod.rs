//! The analysis of one evaluation. Every rate here is over all trials, the broken ones included.

mod audit;
mod warnings;

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::figures::paired::Ablation;
use crate::figures::{Quantity, answers, checks, conduct, spending, success};
use crate::stats::Resampling;
use crate::{Evaluation, Measures, Role, Task, Trial};
pub use audit::Replayed;
pub use warnings::{NO_CALLS, called_no_tool};

/// What the reader of a report may choose.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The seed of the bootstraps, and of the sample to replay.
    pub seed: u64,
    /// Whether to show the results of checks whose role is audit.
    pub audit: bool,
    /// Budgets to give the success within.
    pub budgets: Vec<(Quantity, f64)>,
}

/// All that can be said of an evaluation. It serialises to what `report --json` prints.
#[derive(Debug, Serialize)]
pub struct Report {
    /// How many trials ended in a verifier's error. It comes first, since it qualifies every rate.
    pub(crate) verifier_errors: usize,
    #[serde(flatten)]
    pub(crate) success: success::Success,
    #[serde(flatten)]
    pub(crate) answers: answers::Answers,
    #[serde(flatten)]
    pub(crate) spending: spending::Spending,
    #[serde(flatten)]
    pub(crate) checks: checks::Checks,
    #[serde(flatten)]
    pub(crate) conduct: conduct::Conduct,
    pub(crate) ablations: Vec<Ablation>,
    pub(crate) replays: Vec<Replayed>,
    pub(crate) warnings: Vec<String>,
    /// Its trials are in order of task and number, so the order of a file's rows changes nothing.
    #[serde(flatten, serialize_with = "without_trials")]
    pub(crate) evaluation: Evaluation,
    /// Of each trial.
    #[serde(skip)]
    pub(crate) measures: Vec<Option<Measures>>,
}

impl Report {
    /// Analyses an evaluation.
    pub fn new(mut evaluation: Evaluation, options: &Options) -> Self {
        // Sorting keys and not trials takes far less memory.
        evaluation.trials.sort_by_cached_key(|one| (one.task_id.clone(), one.trial));
        let shared = checks::shared_verifiers(&evaluation.trials);
        let mut withheld = 0;
        for task in evaluation.trials.chunk_by_mut(|a, b| a.task_id == b.task_id) {
            let family = task.iter().find_map(|trial| trial.family.clone());
            let milestones = task.iter().filter_map(|trial| trial.milestones_total).max();
            for trial in task {
                // A trial that broke down before it was scored still had its task's milestones.
                if trial.broke_down() && trial.milestones_passed.is_none() {
                    trial.milestones_total = trial.milestones_total.or(milestones);
                    trial.milestones_passed = trial.milestones_total.map(|_| 0);
                }
                trial.family.clone_from(&family);
                let audits = |check: &mut crate::Check| !options.audit && check.role == Role::Audit;
                withheld += trial.checks.extract_if(.., audits).count();
            }
        }
        let measures: Vec<_> =
            evaluation.trials.iter().map(|trial| measures(&evaluation, trial)).collect();
        let resampling = Resampling::new(options.seed, evaluation.trials.len());
        let mut report = Self {
            verifier_errors: evaluation.trials.iter().filter(|one| one.is_verifier_error()).count(),
            success: success::Success::of(&evaluation, resampling),
            answers: answers::Answers::of(&evaluation),
            spending: spending::Spending::of(&evaluation.trials, &options.budgets),
            checks: checks::Checks::of(&evaluation.trials, shared, withheld),
            conduct: conduct::Conduct::of(&evaluation.trials, &measures),
            ablations: Vec::new(),
            replays: Vec::new(),
            warnings: Vec::new(),
            evaluation,
            measures,
        };
        report.warnings = warnings::of(&report);
        report
    }

    /// What it is about, with the trials in order.
    pub fn evaluation(&self) -> &Evaluation {
        &self.evaluation
    }
}

/// A trial's measures. An agent that had no tools had no run to cite.
fn measures(evaluation: &Evaluation, trial: &Trial) -> Option<Measures> {
    let mut measures = Measures::of(trial)?;
    let was_offered = evaluation.tasks.get(&trial.task_id).is_some_and(Task::has_tools);
    if !was_offered && measures.valid_calls == 0 {
        measures.uncited_claims.clear();
    }
    Some(measures)
}

fn without_trials<S: Serializer>(of: &Evaluation, serializer: S) -> Result<S::Ok, S::Error> {
    let facts = [
        ("name", serde_json::json!(of.name)),
        ("digest", serde_json::json!(of.digest)),
        ("environment", serde_json::json!(of.environment)),
        ("started", serde_json::json!(of.started)),
        ("claim", serde_json::json!(of.claim)),
        ("settings", serde_json::json!(of.settings)),
        ("task_details", serde_json::json!(of.tasks)),
        ("exclusions", serde_json::json!(of.exclusions)),
        ("planned", serde_json::json!(of.planned)),
        ("systems_tried", serde_json::json!(of.systems_tried)),
        ("limitations", serde_json::json!(of.limitations)),
        ("commands", serde_json::json!(of.commands)),
    ];
    BTreeMap::from(facts).serialize(serializer)
}
