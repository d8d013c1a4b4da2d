//! How each case or test went, and the verdict that follows.

use fumehood_sdk::{Finding, Result, Verdict, ensure, json};
use serde::{Deserialize, Serialize};

use crate::limits::Limits;

const MAX_FINDINGS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Pass,
    Wrong,
    Error,
    OutOfFuel,
    OutOfMemory,
    Unsupported,
    Skipped,
    /// The tests themselves left it out, so it is not counted or shown.
    Ignored,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Attempt {
    /// The name of a test that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    pub(crate) status: Status,
    /// Never the expected value.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) reason: String,
}

impl Attempt {
    pub(crate) fn new(status: Status, reason: impl Into<String>) -> Self {
        Self { name: None, status, reason: reason.into() }
    }

    pub(crate) fn pass() -> Self {
        Self::new(Status::Pass, "")
    }

    pub(crate) fn skipped(why: &str) -> Self {
        Self::new(Status::Skipped, format!("skipped: {why}"))
    }

    fn has_failed(&self) -> bool {
        !matches!(self.status, Status::Pass | Status::Ignored)
    }
}

/// The attempts so far, in order.
pub(crate) struct Tally {
    attempts: Vec<Attempt>,
    /// How many there will be. Tests that are code say so once they are loaded.
    pub(crate) total: usize,
    /// What they are called: `case` or `test`.
    noun: &'static str,
    fail_fast: bool,
    /// How many more may run out of fuel before the rest are skipped.
    timeouts_left: u64,
}

impl Tally {
    pub(crate) fn new(noun: &'static str, total: usize, limits: &Limits, fail_fast: bool) -> Self {
        Self { attempts: Vec::new(), total, noun, fail_fast, timeouts_left: limits.max_timeouts() }
    }

    /// The index of the next to be tried, if any is left.
    pub(crate) fn next(&self) -> Option<usize> {
        (self.attempts.len() < self.total).then_some(self.attempts.len())
    }

    /// Adds an attempt, and skips the rest if that is the end.
    pub(crate) fn add(&mut self, attempt: Attempt) {
        let has_failed = attempt.has_failed();
        if attempt.status == Status::OutOfFuel {
            self.timeouts_left = self.timeouts_left.saturating_sub(1);
        }
        self.attempts.push(attempt);
        if self.timeouts_left == 0 {
            self.fill(&Attempt::skipped(&format!("too many {}s ran out of fuel", self.noun)));
        } else if has_failed && self.fail_fast {
            self.fill(&Attempt::skipped(&format!("an earlier {} failed", self.noun)));
        }
    }

    /// Gives one result to all that are left.
    pub(crate) fn fill(&mut self, attempt: &Attempt) {
        self.attempts.resize(self.total.max(self.attempts.len()), attempt.clone());
    }

    pub(crate) fn has_failure(&self) -> bool {
        self.attempts.iter().any(Attempt::has_failed)
    }

    /// `is_together` says that the solution ran in the interpreter of its tests.
    pub(crate) fn verdict(mut self, is_together: bool) -> Result<Verdict> {
        self.attempts.retain(|attempt| attempt.status != Status::Ignored);
        let total = self.attempts.len();
        ensure!(total > 0, "there is no test that is not skipped");
        let noun = self.noun;
        let failed = self.attempts.iter().zip(1..).filter(|(attempt, _)| attempt.has_failed());
        let failed: Vec<String> = failed
            .map(|(attempt, number)| match &attempt.name {
                Some(name) => format!("{name}: {}", attempt.reason),
                None => format!("{noun} {number}: {}", attempt.reason),
            })
            .collect();
        let passed = total - failed.len();
        let mut summary = format!("{passed} of {total} {noun}s passed");
        if is_together {
            summary += ", in the solution's own interpreter, where they can be cheated";
        }
        if let Some(first) = failed.first() {
            summary += &format!("; {first}");
        }
        let has = |status| self.attempts.iter().any(|attempt| attempt.status == status);
        let faults = [Status::Wrong, Status::Error, Status::OutOfFuel, Status::OutOfMemory];
        let verdict = if failed.is_empty() {
            Verdict::pass(summary)
        } else if has(Status::Unsupported) && !faults.into_iter().any(has) {
            Verdict::undecided(summary)
        } else {
            Verdict::fail(summary)
        };
        let findings = failed.into_iter().take(MAX_FINDINGS).map(Finding::new);
        let details = json!({
            "passed": passed,
            "total": total,
            "cases": self.attempts,
            "can_be_cheated": is_together,
        });
        Ok(findings
            .fold(verdict, Verdict::finding)
            .score(passed as f64 / total as f64)
            .details(details))
    }
}
