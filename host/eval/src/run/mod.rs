//! Running trials, and running their checks again.

mod agent;
mod earlier;
mod model;
mod rescore;
mod start;
mod streak;
mod trial;
mod vet;

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fumehood_record::Store;
use fumehood_report::Trial;
use fumehood_runtime::{Error, Result, Runtime, Watch};

pub(crate) use agent::Agent;
pub use agent::{Brief, Launcher};
pub(crate) use model::Model;
pub use rescore::Rescored;
pub(crate) use start::{Resume, Start};

/// What trials are run with.
pub struct Job {
    /// The runtime.
    pub runtime: Runtime,
    /// Where they are kept.
    pub store: Arc<Store>,
    /// Says when to stop. A trial that is stopped leaves nothing.
    pub watch: Arc<dyn Watch>,
    /// How many run at once.
    pub jobs: usize,
}

/// Follows an evaluation.
pub trait Progress: Sync {
    /// It has this name, and this many trials to run, besides those that it has already.
    fn begun(&self, name: &str, to_run: usize, kept: usize);

    /// A trial has been stored.
    fn stored(&self, trial: &Trial);
}

impl Progress for () {
    fn begun(&self, _: &str, _: usize, _: usize) {}

    fn stored(&self, _: &Trial) {}
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get).min(16)
}

/// Maps items on some threads, in their order. After an error no more are begun.
pub(crate) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return done };
            let result = work(item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed));
            done.push((index, result));
        }
    };
    let mut done = std::thread::scope(|scope| {
        let builder = || std::thread::Builder::new().name("trial".into()).stack_size(8 << 20);
        let start = |_| builder().spawn_scoped(scope, worker).ok();
        let workers: Vec<_> = (0..threads.clamp(1, items.len().max(1))).map_while(start).collect();
        if workers.is_empty() {
            return Err(Error::Host("cannot start a thread".to_owned()));
        }
        let joined = workers.into_iter().map(|worker| worker.join());
        let joined =
            joined.map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        Ok(joined.flatten().collect::<Vec<_>>())
    })?;
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
