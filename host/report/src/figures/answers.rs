//! What the trials' replies held: partial scores, majority votes, and replies with no answer.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Check, Evaluation, Event, ReplyFault, Role, Speaker, Trial, Verdict};

#[derive(Debug, Serialize)]
pub(crate) struct Answers {
    /// The mean of each trial's score. None if no reward check gave one.
    pub(crate) mean_score: Option<f64>,
    pub(crate) majority_vote: Option<MajorityVote>,
    /// None if no trial has a trace or a check that looked for an answer.
    pub(crate) replies: Option<Replies>,
}

/// How often the commonest answer among a task's trials is right.
#[derive(Debug, Serialize)]
pub(crate) struct MajorityVote {
    /// The mean over the tasks.
    pub(crate) rate: f64,
    pub(crate) tasks: usize,
    /// The most trials that one of those tasks has.
    pub(crate) k: usize,
}

/// How many final replies had each fault.
#[derive(Debug, Serialize)]
pub(crate) struct Replies {
    pub(crate) cut_off: usize,
    pub(crate) refused: usize,
    pub(crate) no_answer: usize,
}

impl Answers {
    pub(crate) fn of(evaluation: &Evaluation) -> Self {
        let trials = &evaluation.trials;
        let is_scored = trials.iter().flat_map(Trial::rewards).any(|check| check.score.is_some());
        let mean_score = trials.iter().map(Trial::score).sum::<f64>() / trials.len() as f64;
        let count =
            |fault| trials.iter().filter(|trial| trial.reply_fault() == Some(fault)).count();
        let is_known = |trial: &Trial| trial.trace.is_some() || trial.answer_check().is_some();
        Self {
            mean_score: is_scored.then_some(mean_score),
            majority_vote: majority_vote(evaluation),
            replies: trials.iter().any(is_known).then(|| Replies {
                cut_off: count(ReplyFault::CutOff),
                refused: count(ReplyFault::Refused),
                no_answer: count(ReplyFault::NoAnswer),
            }),
        }
    }
}

impl Trial {
    fn rewards(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.role == Role::Reward)
    }

    /// The mean score of its reward checks. One that gives none scores 1 for a pass, and else 0.
    pub(crate) fn score(&self) -> f64 {
        let score = |check: &Check| match check.verdict {
            Verdict::Pass => check.score.unwrap_or(1.0),
            Verdict::Fail => check.score.unwrap_or(0.0),
            Verdict::Undecided => 0.0,
        };
        match self.rewards().count() {
            0 => f64::from(self.verifier_passed),
            checks => self.rewards().map(score).sum::<f64>() / checks as f64,
        }
    }

    /// Its first reward check that looked for an answer.
    pub(crate) fn answer_check(&self) -> Option<&Check> {
        self.rewards().find(|check| check.answer.is_some() || check.reason.is_some())
    }

    /// What was wrong with its final reply, apart from being mistaken.
    pub(crate) fn reply_fault(&self) -> Option<ReplyFault> {
        let stated = self.trace.as_ref().and_then(|trace| trace.fault);
        let found_none = self.rewards().any(|check| check.reason.as_deref() == Some("no-answer"));
        // An agent that calls tools may leave its answer in files.
        let did_nothing = self.trace.as_ref().is_some_and(|trace| {
            trace.answer.as_ref().is_some_and(|answer| answer.trim().is_empty())
                && trace.calls().next().is_none()
        });
        let is_at_fault = !self.verifier_passed && !self.broke_down();
        stated.or((is_at_fault && (found_none || did_nothing)).then_some(ReplyFault::NoAnswer))
    }

    /// The task's instruction, as its agent got it.
    pub(crate) fn prompt(&self) -> Option<&str> {
        self.trace.as_ref()?.steps.iter().find_map(|step| match &step.event {
            Event::Message { from: Speaker::User, text } => Some(text.as_str()),
            _ => None,
        })
    }
}

fn majority_vote(evaluation: &Evaluation) -> Option<MajorityVote> {
    let has_answers = |task: &[Trial]| task.iter().any(|trial| trial.answer_check().is_some());
    // A task that broke down in every trial stays in the denominator.
    let takes_part = |task: &&[Trial]| {
        (has_answers(task) && asks_one_question(task)) || task.iter().all(Trial::broke_down)
    };
    let tasks: Vec<&[Trial]> = evaluation.by_task().filter(takes_part).collect();
    let k = tasks.iter().filter(|task| has_answers(task)).map(|task| task.len()).max()?;
    let rate = tasks.iter().map(|task| credit(task)).sum::<f64>() / tasks.len() as f64;
    (k > 1).then_some(MajorityVote { rate, tasks: tasks.len(), k })
}

/// Whether a task's trials started alike. Those of a generated task have different right answers.
fn asks_one_question(task: &[Trial]) -> bool {
    let checked = task.iter().filter(|trial| trial.answer_check().is_some());
    let starts: Vec<_> = checked.map(|trial| (trial.prompt(), &trial.first_workspace)).collect();
    starts.windows(2).all(|pair| pair[0] == pair[1])
}

/// The chance that a task's commonest answer passes, when ties are broken at random.
fn credit(task: &[Trial]) -> f64 {
    let mut votes = BTreeMap::<String, Vec<bool>>::new();
    // What a check finds in a reply that was cut off or refused is working, and no answer.
    for trial in task.iter().filter(|trial| trial.reply_fault().is_none()) {
        let Some(check) = trial.answer_check() else { continue };
        if let Some(answer) = check.canonical_answer.as_ref().or(check.answer.as_ref()) {
            let spelling = answer.split_whitespace().collect();
            votes.entry(spelling).or_default().push(trial.verifier_passed);
        }
    }
    let most = votes.values().map(Vec::len).max().unwrap_or(0);
    let winners: Vec<bool> =
        votes.into_values().filter(|all| all.len() == most).flatten().collect();
    winners.iter().filter(|passed| **passed).count() as f64 / winners.len().max(1) as f64
}
