//! Stopping when trial after trial meets the same error, which no retry mends.
//!
//! A trial that meets such an error is held back. If it turns out to begin a streak, it is never
//! stored, so `--resume` runs it again and it is in no denominator.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use fumehood_runtime::Result;

use crate::refuse;

/// How many trials in a row a server may refuse with one status.
const REFUSALS: usize = 3;
/// How many may meet any other obstacle. That takes more, since trials that run at once fail together.
const OUTAGES: usize = 8;

/// An error of the model's server that ended a trial.
pub(super) struct Obstacle {
    /// None if the server was not reached.
    status: Option<u16>,
    reason: String,
    /// How many trials in a row may meet it.
    patience: usize,
}

impl Obstacle {
    pub(super) fn refused(status: u16, reason: String) -> Self {
        Self { status: Some(status), reason, patience: REFUSALS }
    }

    /// A server that is not reached, fails through all its retries, or has no room for a prompt.
    pub(super) fn outage(status: Option<u16>, reason: String) -> Self {
        Self { status, reason, patience: OUTAGES }
    }
}

/// The latest trials that met an obstacle.
pub(super) struct Streak<T> {
    /// How many trials run at once.
    jobs: usize,
    state: Mutex<State<T>>,
}

struct State<T> {
    /// What the latest trial met.
    latest: Option<Obstacle>,
    /// How many in a row have met that.
    length: usize,
    /// How many trials so far have continued no streak.
    breaks: usize,
    /// Each trial that is held back, after the count of breaks when it ended.
    held: VecDeque<(usize, T)>,
    is_stopped: bool,
}

impl<T> Streak<T> {
    pub(super) fn new(jobs: usize) -> Self {
        let held = VecDeque::new();
        let state = State { latest: None, length: 0, breaks: 0, held, is_stopped: false };
        Self { jobs, state: Mutex::new(state) }
    }

    /// Takes a trial that has ended, and gives those to store now. An error stops the evaluation.
    pub(super) fn admit(&self, trial: T, obstacle: Option<Obstacle>) -> Result<Vec<T>> {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.is_stopped {
            return Ok(Vec::from_iter(obstacle.is_none().then_some(trial)));
        }
        let status = |obstacle: &Option<Obstacle>| obstacle.as_ref().map(|one| one.status);
        if obstacle.is_none() || status(&obstacle) != status(&state.latest) {
            state.length = 0;
            state.breaks += usize::from(obstacle.is_none() || state.latest.is_some());
        }
        // The trials that were under way when an error began may still end well, so it takes more
        // breaks than there were of those to show that the error has passed.
        let passed = state.held.iter().take_while(|(then, _)| state.breaks - then >= self.jobs);
        let mut due: Vec<T> = state.held.drain(..passed.count()).map(|(_, trial)| trial).collect();
        state.latest = obstacle;
        let Some(obstacle) = &state.latest else {
            due.push(trial);
            return Ok(due);
        };
        state.length += 1;
        state.held.push_back((state.breaks, trial));
        if state.length < obstacle.patience {
            return Ok(due);
        }
        state.is_stopped = true;
        let Obstacle { reason, .. } = obstacle;
        let message =
            format!("{} trials in a row met the same error: {reason:.1000}", state.length);
        let hint = "they are not counted. Mend the cause, and repeat this with --resume; \
                    to count such trials as failures, add --keep-going";
        Err(refuse(message, hint))
    }

    /// The trials that are still held back once all have run.
    pub(super) fn rest(self) -> Vec<T> {
        let state = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        state.held.into_iter().map(|(_, trial)| trial).collect()
    }
}
