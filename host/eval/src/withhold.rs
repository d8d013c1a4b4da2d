//! Takes out of a trial's record all that could give its task's hidden files or answers away.
//!
//! What stays is the agent's own words and calls, and each check's verdict and score.

use fumehood_report::{Event, Speaker, Trial, Withheld};

use crate::documents::System;
use crate::score::GENERATOR_FAILED;

/// What stands in for a hidden text.
const LEFT_OUT: &str = "(hidden; --include-hidden shows it)";

pub(crate) fn withhold(trial: &mut Trial, system: &System) {
    for check in trial.checks.iter_mut().filter(|check| check.withheld.is_none()) {
        // A verifier may quote what it expected, and a solution may echo a hidden case.
        let summary = std::mem::take(&mut check.summary);
        if let Some(notes) = trial.notes.as_mut().filter(|_| !summary.is_empty()) {
            *notes = notes.replace(&summary, LEFT_OUT);
        }
        check.failed_cases.clear();
        check.withheld = Some(Withheld::Details);
    }
    if trial.notes.as_ref().is_some_and(|notes| notes.starts_with(GENERATOR_FAILED)) {
        trial.notes = Some(format!("{GENERATOR_FAILED}{LEFT_OUT}"));
    }
    if *system == System::Solution {
        withhold_solution(trial);
    }
}

/// The reference solution's message is the answer.
fn withhold_solution(trial: &mut Trial) {
    for check in &mut trial.checks {
        check.answer = None;
        check.reason = None;
    }
    let Some(trace) = &mut trial.trace else { return };
    let messages = trace.steps.iter_mut().filter_map(|step| match &mut step.event {
        Event::Message { from: Speaker::Assistant, text } => Some(text),
        _ => None,
    });
    for text in messages.chain(&mut trace.answer).filter(|text| !text.is_empty()) {
        LEFT_OUT.clone_into(text);
    }
}
