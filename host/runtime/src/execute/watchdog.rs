//! The thread that stops a guest which is computing, and makes no call in which to notice its deadline.
//!
//! One thread looks in on every run of this process. It ends once there has been none for a while,
//! so a run costs a lock and no wake-up.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::host::Progress;
use crate::watch::POLL_INTERVAL;
use crate::{Error, Result};

/// How many times in a row the thread finds no run before it ends.
const IDLE_ROUNDS: u32 = 100;

static WATCHED: Mutex<Runs> = Mutex::new(Runs { all: Vec::new(), thread_of: None });

struct Runs {
    all: Vec<Arc<Progress>>,
    /// The process that has the thread, if one does. A forked child has this list, and not the thread.
    thread_of: Option<u32>,
}

/// A run that is being watched, until this is dropped.
pub(super) struct Watched(Arc<Progress>);

pub(super) fn watch(progress: &Arc<Progress>) -> Result<Watched> {
    let mut runs = runs();
    let process = std::process::id();
    if runs.thread_of != Some(process) {
        let thread = std::thread::Builder::new().name("watchdog".into()).spawn(patrol);
        thread.map_err(|error| Error::Host(format!("cannot start a thread: {error}")))?;
        *runs = Runs { all: Vec::new(), thread_of: Some(process) };
    }
    runs.all.push(Arc::clone(progress));
    Ok(Watched(Arc::clone(progress)))
}

impl Drop for Watched {
    fn drop(&mut self) {
        runs().all.retain(|other| !Arc::ptr_eq(other, &self.0));
    }
}

fn patrol() {
    let mut idle_rounds = 0;
    loop {
        std::thread::sleep(POLL_INTERVAL);
        let mut runs = runs();
        idle_rounds = if runs.all.is_empty() { idle_rounds + 1 } else { 0 };
        if idle_rounds == IDLE_ROUNDS {
            runs.thread_of = None;
            return;
        }
        let all = runs.all.clone();
        drop(runs);
        for progress in all {
            // A caller's `Watch` that panics must not leave the other runs unwatched.
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| progress.look_in()));
        }
    }
}

fn runs() -> MutexGuard<'static, Runs> {
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}
