//! The thread that stops a guest which is computing, and makes no call in which to notice its deadline.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::host::Progress;
use crate::watch::POLL_INTERVAL;
use crate::{Error, Result};

/// How many times in a row the thread finds no run before it ends.
const IDLE_ROUNDS: u32 = 100;

/// One thread that looks in on all of a runtime's runs. It ends once there has been none for a while,
/// so a run costs a lock and no wake-up. It is not global, since a forked child could inherit the lock held.
#[derive(Clone, Default)]
pub(crate) struct Watchdog(Arc<Mutex<Runs>>);

#[derive(Default)]
struct Runs {
    all: Vec<Arc<Progress>>,
    has_thread: bool,
}

/// A run that is being watched, until this is dropped.
pub(super) struct Watched<'a> {
    watchdog: &'a Watchdog,
    progress: Arc<Progress>,
}

impl Watchdog {
    pub(super) fn watch(&self, progress: &Arc<Progress>) -> Result<Watched<'_>> {
        let mut runs = self.runs();
        if !runs.has_thread {
            let own = self.clone();
            let thread = std::thread::Builder::new().name("watchdog".into());
            let started = thread.spawn(move || own.patrol());
            started.map_err(|error| Error::Host(format!("cannot start a thread: {error}")))?;
            runs.has_thread = true;
        }
        runs.all.push(Arc::clone(progress));
        Ok(Watched { watchdog: self, progress: Arc::clone(progress) })
    }

    fn patrol(&self) {
        let mut idle_rounds = 0;
        loop {
            std::thread::sleep(POLL_INTERVAL);
            let mut runs = self.runs();
            idle_rounds = if runs.all.is_empty() { idle_rounds + 1 } else { 0 };
            if idle_rounds == IDLE_ROUNDS {
                runs.has_thread = false;
                return;
            }
            let all = runs.all.clone();
            drop(runs);
            for progress in all {
                // A caller's `Watch` that panics must not leave the other runs unwatched.
                let _ =
                    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| progress.look_in()));
            }
        }
    }

    fn runs(&self) -> MutexGuard<'_, Runs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Watched<'_> {
    fn drop(&mut self) {
        self.watchdog.runs().all.retain(|other| !Arc::ptr_eq(other, &self.progress));
    }
}
