//! The record of one attempt at one task. `None` always means unknown, never zero.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Spent, Trace};

/// One attempt at one task. As JSON it is a line of a trial file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The task's name.
    pub task_id: String,
    /// Which attempt at the task this is. Trials without a number are paired in their order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<u64>,
    /// Whether the task's checks passed it. False for a trial that could not be run or scored.
    pub verifier_passed: bool,
    /// The task's split. Gaps are measured from the one called `seen`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// What related tasks share. The bootstrap resamples whole families.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub family: Option<String>,
    /// The trial's seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// How many milestones the task has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestones_total: Option<u64>,
    /// How many of them were passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestones_passed: Option<u64>,
    /// Tokens sent to the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_tokens: Option<u64>,
    /// Tokens that the model produced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u64>,
    /// Tool calls, invalid ones included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    /// Replies of the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turns: Option<u64>,
    /// Fuel that the agent and its tools used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fuel: Option<u64>,
    /// Money, in the currency of the model's prices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// How long it took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wall_clock_hours: Option<f64>,
    /// Approvals and corrections.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub human_interventions: Option<u64>,
    /// Why it did not pass. A trial that passed has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// Free text, such as the budget that ran out or the server's error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    /// The id of the run that holds the whole episode, if the agent was a guest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The digest of the workspace at the start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_workspace: Option<String>,
    /// The digest of the workspace at the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_workspace: Option<String>,
    /// Each check's result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    /// Each milestone's result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub milestones: Vec<Milestone>,
    /// What the agent said and did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
}

/// Why a trial did not pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Failure {
    /// The agent finished, and its work was wrong.
    Task,
    /// A budget ran out.
    Budget,
    /// The agent ended on something that it could not or may not do.
    InvalidAction,
    /// The model's server, the harness or a check broke down. It says nothing about the agent.
    Infrastructure,
    /// A verifier ended in an error or at a limit, so the work was not judged.
    Verifier,
}

/// The result of one check.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// Its name in the task.
    pub name: String,
    /// What its result is used for.
    #[serde(default)]
    pub role: Role,
    /// Its answer.
    pub verdict: Verdict,
    /// Its score, if it gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// The verifier's own line about its verdict, or why there is none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// What decided, such as `check exact@DIGEST`. Roles that share one are warned of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verifier: Option<String>,
    /// The id of the verifier's run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// For a rubric, the label that each judge or person gave, by their name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// The answer that it found in the reply, if it looks for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// That answer in the spelling that all equal ones share, if it is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canonical_answer: Option<String>,
    /// What it made of that: `correct`, `wrong`, `no-answer`, `competing` or `unevaluated`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The first few cases that failed, if it tried code on cases.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_cases: Vec<FailedCase>,
    /// What is left out of it because its task hides something.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Withheld>,
}

/// A case on which a solution did not pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FailedCase {
    /// Its place among the cases, from 1.
    pub case: usize,
    /// The call that was made, or what the program was given to read.
    pub input: Option<String>,
    /// What came back.
    pub result: String,
    /// The id of the run that tried it.
    pub run: Option<String>,
}

/// The part of a check's result that would give hidden files or answers away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Withheld {
    /// Its summary and its cases, which its run still holds.
    Details,
    /// Its run too, which the bundle came without.
    Run,
}

/// What a check's result is used for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The score that a system may be tuned on.
    #[default]
    Reward,
    /// An independent check on the reward.
    Validation,
    /// An independent check that is shown only on request.
    Audit,
}

/// A check's answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The work is right.
    Pass,
    /// The work is wrong.
    Fail,
    /// The verifier could not tell, or did not finish.
    #[default]
    Undecided,
}

/// A part of a task, backed by a check.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Milestone {
    /// Its name in the task.
    pub name: String,
    /// The check that decides it, if that has another name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// Whether it held at the end.
    pub passed: bool,
    /// The index in [`Trace::steps`] of the step after which it first held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    /// What had been spent by then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spent: Option<Spent>,
}

impl Trial {
    /// Its task and number, as people read them.
    pub fn label(&self) -> String {
        let number = self.trial.map(|number| format!(" #{number}"));
        format!("{}{}", self.task_id, number.unwrap_or_default())
    }

    /// `pass`, or why not.
    pub(crate) fn result(&self) -> &'static str {
        match self.verifier_passed {
            true => "pass",
            false => self.failure.map_or("fail", Failure::code),
        }
    }

    pub(crate) fn broke_down(&self) -> bool {
        !self.verifier_passed && self.failure == Some(Failure::Infrastructure)
    }

    pub(crate) fn is_verifier_error(&self) -> bool {
        !self.verifier_passed && self.failure == Some(Failure::Verifier)
    }

    /// Input and output tokens, if both are known.
    pub(crate) fn tokens(&self) -> Option<f64> {
        Some(self.input_tokens? as f64 + self.output_tokens? as f64)
    }

    /// Milestones passed and in all. A trial that names none has none; half a count is unknown.
    pub(crate) fn milestone_counts(&self) -> Option<(f64, f64)> {
        match (self.milestones_passed, self.milestones_total) {
            (None, None | Some(0)) => Some((0.0, 0.0)),
            (passed, total) => Some((passed? as f64, total? as f64)),
        }
    }

    pub(crate) fn completion_rate(&self) -> Option<f64> {
        self.milestone_counts().map(|(passed, total)| passed / total.max(1.0))
    }

    /// Whether it passed all its reward checks, and all its other checks, if it has both kinds.
    pub(crate) fn reward_and_independent(&self) -> Option<(bool, bool)> {
        let all = |reward: bool| {
            let checks = self.checks.iter().filter(|check| (check.role == Role::Reward) == reward);
            checks.map(|check| check.verdict == Verdict::Pass).reduce(|all, pass| all && pass)
        };
        all(true).zip(all(false))
    }
}

impl Failure {
    pub(crate) const ALL: [Self; 5] =
        [Self::Task, Self::Budget, Self::InvalidAction, Self::Infrastructure, Self::Verifier];

    /// Its name in a trial file.
    pub fn code(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Budget => "budget",
            Self::InvalidAction => "invalid-action",
            Self::Infrastructure => "infrastructure",
            Self::Verifier => "verifier",
        }
    }
}

impl Role {
    /// Its name in a trial file.
    pub fn code(self) -> &'static str {
        match self {
            Self::Reward => "reward",
            Self::Validation => "validation",
            Self::Audit => "audit",
        }
    }
}

impl Verdict {
    /// Its name in a trial file.
    pub fn code(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Undecided => "undecided",
        }
    }
}
