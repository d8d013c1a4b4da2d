//! Takes out of a trial's record, and of an export's documents, all that could give a task's hidden
//! files or answers away.
//!
//! What stays is the agent's own words and calls, and each check's verdict and score.

use fumehood_record::{BlobId, BlobRef};
use fumehood_report::{Event, Speaker, Trial, Withheld};

use crate::documents::{Evidence, System, Task};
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
        check.canonical_answer = None;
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

impl Task {
    /// The task without the digests of its hidden parts, against which a short answer could be guessed.
    pub(crate) fn blanked(&self) -> Self {
        let mut task = self.clone();
        task.key = BlobRef::of(b"withheld");
        task.conditions.solution = task.key;
        task
    }

    pub(crate) fn is_blanked(&self) -> bool {
        self.key == BlobRef::of(b"withheld")
    }
}

impl Evidence {
    /// Makes it the evidence of a blanked task. A run's id is a digest of all that the run read, so
    /// those of the generator and the checks go too.
    pub(crate) fn blank(&mut self, task: BlobId) {
        self.task = task;
        if let Some(generated) = &mut self.generated {
            generated.run = None;
        }
        for check in &mut self.checks {
            check.run = None;
            check.earlier.clear();
        }
    }
}
