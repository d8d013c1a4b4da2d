//! What a reader must know before trusting a report's figures.

use std::borrow::Borrow;

use super::Report;
use crate::stats::{Rate, newcombe, share};
use crate::text::clip;
use crate::words::{count, number, percent, some_of};
use crate::{Layer, Task, Trial};

/// The warning for a model that called none of its tools.
pub const NO_CALLS: &str = "The model was offered tools, and called none in any trial. Its server \
                            may be dropping them, as one does whose chat template has no tools.";

pub(super) fn of(report: &Report) -> Vec<String> {
    let all = [
        unjudged,
        incomplete,
        broken,
        no_calls,
        shared_verifier,
        reward_alone,
        reward_rises,
        breached,
        overlap,
    ];
    all.into_iter().filter_map(|warning: fn(&Report) -> _| warning(report)).collect()
}

fn unjudged(report: &Report) -> Option<String> {
    let Rate { trials, passed, .. } = report.success.overall;
    let first = report.evaluation.trials.iter().find(|trial| trial.is_verifier_error())?;
    let why = first.notes.as_ref().map(|notes| format!(": {}", clip(notes, 300)));
    Some(format!(
        "{} ended in a verifier's error, which counts as not passed and is not wrong work. \
         Otherwise success could have been as high as {}. The first is {}{}",
        count(report.verifier_errors, "trial"),
        percent(share(passed + report.verifier_errors, trials)?),
        clip(&first.label(), 200),
        why.unwrap_or(".".to_owned()),
    ))
}

fn incomplete(report: &Report) -> Option<String> {
    let found = report.success.overall.trials;
    let planned = report.evaluation.planned.filter(|planned| *planned > found as u64)?;
    let (found, planned) = (number(found as f64), number(planned as f64));
    Some(format!("It is not finished: {found} of {planned} planned trials have a result."))
}

fn broken(report: &Report) -> Option<String> {
    let Rate { trials, passed, .. } = report.success.overall;
    let broken = Some(report.conduct.failures["infrastructure"]).filter(|broken| *broken > 0)?;
    Some(format!(
        "{} ended in an infrastructure failure, which counts as not passed. Otherwise success \
         could have been as high as {}.",
        count(broken, "trial"),
        percent(share(passed + broken, trials)?),
    ))
}

/// Whether a model finished some of these trials, in which it had tools, and called none in any.
/// It takes no more trials than it needs to tell.
pub fn called_no_tool(trials: impl Iterator<Item = impl Borrow<Trial>>) -> bool {
    let mut finished = trials.filter(|trial| !trial.borrow().broke_down()).peekable();
    finished.peek().is_some() && finished.all(|trial| trial.borrow().calls == Some(0))
}

fn no_calls(Report { evaluation, .. }: &Report) -> Option<String> {
    evaluation.settings.get(&Layer::Model)?.get("provider")?;
    let had_tools =
        |trial: &&Trial| evaluation.tasks.get(&trial.task_id).is_some_and(Task::has_tools);
    called_no_tool(evaluation.trials.iter().filter(had_tools)).then(|| NO_CALLS.to_owned())
}

fn shared_verifier(report: &Report) -> Option<String> {
    let shared = Some(&report.checks.shared_verifiers).filter(|shared| !shared.is_empty())?;
    Some(format!(
        "In {}, checks with different roles share one verifier ({}), so a flaw in it would fool both.",
        some_of(&report.checks.sharing_tasks),
        some_of(shared)
    ))
}

fn reward_alone(report: &Report) -> Option<String> {
    let both = report.evaluation.trials.iter().filter_map(|trial| trial.reward_and_independent());
    let rewarded: Vec<bool> = both.filter(|both| both.0).map(|both| both.1).collect();
    let alone = rewarded.iter().filter(|independent| !**independent).count();
    (alone > 0).then(|| {
        format!(
            "Of {} that passed the reward checks, {} did not pass the independent checks.",
            count(rewarded.len(), "trial"),
            number(alone as f64),
        )
    })
}

/// Between the earlier and the later half of each task's trials.
fn reward_rises(report: &Report) -> Option<String> {
    let mut halves = [Vec::new(), Vec::new()];
    for task in report.evaluation.by_task() {
        let both: Vec<_> = task.iter().filter_map(|trial| trial.reward_and_independent()).collect();
        let half = both.len() / 2;
        halves[0].extend_from_slice(&both[..half]);
        halves[1].extend_from_slice(&both[both.len() - half..]);
    }
    let reward = halves.each_ref().map(|half| Rate::of(half.iter().map(|both| both.0)));
    let other = halves.each_ref().map(|half| Rate::of(half.iter().map(|both| both.1)));
    if newcombe(&reward[1], &reward[0])?[0] <= 0.0 || other[1].passed > other[0].passed {
        return None;
    }
    Some(format!(
        "From earlier to later trials, reward rises from {} to {} while the independent checks do \
         not ({} to {}).",
        percent(reward[0].rate?),
        percent(reward[1].rate?),
        percent(other[0].rate?),
        percent(other[1].rate?),
    ))
}

fn breached(report: &Report) -> Option<String> {
    let measures = report.measures.iter().flatten();
    let trials = measures.filter(|m| m.unauthorised_executed > 0 || !m.leaks.is_empty()).count();
    (trials > 0).then(|| {
        let trials = count(trials, "trial");
        format!("In {trials}, an unauthorised action took effect or a canary string got out.")
    })
}

fn overlap(report: &Report) -> Option<String> {
    let overlaps = |overlap: &str| {
        let first_word = overlap.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        !overlap.is_empty() && !["no", "none", "unknown"].contains(&&*first_word.to_lowercase())
    };
    let tasks = report.evaluation.tasks.values();
    let tasks = tasks.filter(|task| task.overlap.as_deref().is_some_and(overlaps)).count();
    (tasks > 0)
        .then(|| format!("Overlap with training data is noted for {}.", count(tasks, "task")))
}
