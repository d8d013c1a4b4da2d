//! What the trials used, and how far it got them.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Serialize;

use crate::Trial;
use crate::stats::{Distribution, Rate, sorted};

/// Something that a trial uses up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    /// Input and output tokens.
    Tokens,
    /// Input tokens.
    InputTokens,
    /// Output tokens.
    OutputTokens,
    /// Tool calls.
    Calls,
    /// Replies of the model.
    Turns,
    /// Fuel.
    Fuel,
    /// Wall time, in hours.
    WallClockHours,
    /// Money.
    Cost,
    /// Approvals and corrections.
    HumanInterventions,
}

impl Quantity {
    pub(crate) const ALL: [Self; 9] = [
        Self::Tokens,
        Self::InputTokens,
        Self::OutputTokens,
        Self::Calls,
        Self::Turns,
        Self::Fuel,
        Self::WallClockHours,
        Self::Cost,
        Self::HumanInterventions,
    ];
    /// Those that success is plotted against.
    pub(crate) const PLOTTED: [Self; 4] =
        [Self::Tokens, Self::Calls, Self::WallClockHours, Self::Cost];

    pub(crate) fn of(self, trial: &Trial) -> Option<f64> {
        let count = match self {
            Self::Tokens => return trial.tokens(),
            Self::WallClockHours => return trial.wall_clock_hours,
            Self::Cost => return trial.cost,
            Self::InputTokens => trial.input_tokens,
            Self::OutputTokens => trial.output_tokens,
            Self::Calls => trial.calls,
            Self::Turns => trial.turns,
            Self::Fuel => trial.fuel,
            Self::HumanInterventions => trial.human_interventions,
        };
        count.map(|count| count as f64)
    }

    /// What each trial that passed used, in order.
    pub(crate) fn of_passes(self, trials: &[Trial]) -> Vec<f64> {
        sorted(trials.iter().filter(|trial| trial.verifier_passed).filter_map(|t| self.of(t)))
    }
}

impl FromStr for Quantity {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name.replace('-', "_").as_str() {
            "tokens" => Self::Tokens,
            "input_tokens" => Self::InputTokens,
            "output_tokens" => Self::OutputTokens,
            "calls" => Self::Calls,
            "turns" => Self::Turns,
            "fuel" => Self::Fuel,
            "time" => Self::WallClockHours,
            "cost" => Self::Cost,
            "human_interventions" => Self::HumanInterventions,
            _ => Err("expected tokens, input_tokens, output_tokens, calls, turns, fuel, time, \
                      cost or human_interventions")?,
        })
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Spending {
    pub(crate) milestones_passed: f64,
    pub(crate) milestones_total: f64,
    /// Of all milestones together.
    pub(crate) completion_rate: f64,
    /// The mean of each trial's own.
    pub(crate) mean_completion_rate: Option<f64>,
    pub(crate) tokens_per_milestone: Option<f64>,
    pub(crate) cost_per_milestone: Option<f64>,
    pub(crate) tokens_per_success: Option<f64>,
    pub(crate) cost_per_success: Option<f64>,
    /// None of a quantity that no trial reports.
    pub(crate) distributions: BTreeMap<Quantity, Option<Distribution>>,
    pub(crate) within_budget: Vec<WithinBudget>,
    pub(crate) milestones: BTreeMap<String, Reached>,
}

/// The trials that passed and used no more than a limit, among all trials.
#[derive(Debug, Serialize)]
pub(crate) struct WithinBudget {
    pub(crate) quantity: Quantity,
    pub(crate) limit: f64,
    #[serde(flatten)]
    pub(crate) rate: Rate,
    /// Passes that are not counted, since what they used is unknown.
    pub(crate) unknown: usize,
}

/// How many trials passed a milestone, and what they had used when they first reached it.
#[derive(Debug, Serialize)]
pub(crate) struct Reached {
    #[serde(flatten)]
    pub(crate) rate: Rate,
    pub(crate) calls: Option<Distribution>,
    pub(crate) tokens: Option<Distribution>,
}

impl Spending {
    pub(crate) fn of(trials: &[Trial], budgets: &[(Quantity, f64)]) -> Self {
        let counts = trials.iter().filter_map(Trial::milestone_counts);
        let (passed, total) = counts.fold((0.0, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        let distribution = |of: Quantity| Distribution::of(trials.iter().filter_map(|t| of.of(t)));
        let distributions = BTreeMap::from(Quantity::ALL.map(|of| (of, distribution(of))));
        // What is divided and what divides it come from the same trials.
        let sums = |of: Quantity, divisor: fn(&Trial) -> Option<f64>| {
            let both = trials.iter().filter_map(|trial| of.of(trial).zip(divisor(trial)));
            both.reduce(|sum, one| (sum.0 + one.0, sum.1 + one.1))
        };
        let per_milestone = |of| sums(of, milestones_passed).map(|(used, n)| used / n.max(1.0));
        let per_success = |of| {
            let sums = sums(of, |trial| Some(trial.verifier_passed.into()));
            sums.filter(|(_, passes)| *passes > 0.0).map(|(used, passes)| used / passes)
        };
        let usual = Quantity::PLOTTED.into_iter().filter(|_| budgets.is_empty());
        let usual = usual.filter_map(|of| Some((of, distributions[&of]?.median)));
        let completion = Distribution::of(trials.iter().filter_map(Trial::completion_rate));
        Self {
            milestones_passed: passed,
            milestones_total: total,
            completion_rate: passed / total.max(1.0),
            mean_completion_rate: completion.map(|rates| rates.mean),
            tokens_per_milestone: per_milestone(Quantity::Tokens),
            cost_per_milestone: per_milestone(Quantity::Cost),
            tokens_per_success: per_success(Quantity::Tokens),
            cost_per_success: per_success(Quantity::Cost),
            within_budget: usual
                .chain(budgets.iter().copied())
                .map(|b| within(trials, b))
                .collect(),
            milestones: milestones(trials),
            distributions,
        }
    }
}

pub(crate) fn milestones_passed(trial: &Trial) -> Option<f64> {
    let passed = trial.milestones_passed.map(|passed| passed as f64);
    passed.or_else(|| Some(trial.milestone_counts()?.0))
}

fn within(trials: &[Trial], (quantity, limit): (Quantity, f64)) -> WithinBudget {
    let used = quantity.of_passes(trials);
    WithinBudget {
        quantity,
        limit,
        rate: Rate::new(used.partition_point(|used| *used <= limit), trials.len()),
        unknown: trials.iter().filter(|trial| trial.verifier_passed).count() - used.len(),
    }
}

fn milestones(trials: &[Trial]) -> BTreeMap<String, Reached> {
    let by_name = super::checks::over_tasks(trials, |trial| {
        trial.milestones.iter().map(|milestone| (milestone.name.as_str(), milestone))
    });
    let reached = |(name, (results, trials)): (&str, (Vec<&crate::Milestone>, usize))| {
        let spent = || results.iter().filter_map(|milestone| milestone.spent);
        let reached = Reached {
            rate: Rate::new(results.iter().filter(|milestone| milestone.passed).count(), trials),
            calls: Distribution::of(spent().filter_map(|spent| Some(spent.calls? as f64))),
            tokens: Distribution::of(spent().filter_map(|spent| Some(spent.tokens? as f64))),
        };
        (name.to_owned(), reached)
    };
    by_name.into_iter().map(reached).collect()
}
