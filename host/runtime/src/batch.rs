//! Many calls at once: run in parallel, committed in groups, and handed back in order.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use fumehood_record::Staging;
use fumehood_record::{Budget, Limits, Store};
use serde::{Serialize, Serializer};

use crate::description::check_weight;
use crate::{
    Call, CallReader, CallSpec, Error, Overrides, Result, Run, Runtime, Transaction, Watch,
};

/// How many calls may be submitted and not yet taken. Half of that makes a group worth a sync.
const WINDOW: usize = 4096;
/// The bytes of the lines that wait, and of the results that wait, past which no more are added.
const WAITING: u64 = 32 << 20;
const HELD: u64 = 128 << 20;

/// How a batch runs, and what a line gets for the keys that it lacks.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BatchOptions {
    /// How many calls run at once, up to [`Batch::MAX_JOBS`]. 0 is one for each processor.
    pub jobs: usize,
    /// The limits that are part of a run id.
    pub limits: Limits,
    /// The limits that are not.
    pub budget: Budget,
    /// The limits that the user gave, which hold whatever a tool would get by default.
    pub overrides: Overrides,
    /// Whether stored runs may stand for calls.
    pub reuse: bool,
    /// The guests whose tools every call may call.
    pub allow_tool: Vec<String>,
    /// Notes for every receipt.
    pub labels: BTreeMap<String, String>,
}

/// What came of a line. As JSON it is the run's report, or else the error.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished {
    /// The number that it was submitted with.
    pub line: u64,
    /// Its run, which would survive a crash, or why there is none.
    pub run: Result<Run>,
}

/// A stream of calls, each a line of JSON as `docs/reference/batch.md` describes. One thread may submit while
/// another takes. Dropping it stops the calls in progress, and stores nothing more.
pub struct Batch {
    shared: Arc<Shared>,
    jobs: usize,
}

struct Shared {
    runtime: Runtime,
    reader: CallReader,
    options: BatchOptions,
    store: Arc<Store>,
    stop: Arc<Stop>,
    state: Mutex<State>,
    /// For the workers, for the taker and for the submitter.
    work: Condvar,
    results: Condvar,
    room: Condvar,
}

type Staged = Result<(Run, Staging)>;
type Weighed = (Box<Staged>, u64);

#[derive(Default)]
struct State {
    waiting: VecDeque<(u64, Result<String>)>,
    waiting_bytes: u64,
    /// A place for each call that has begun and is not yet taken, with its weight once it has ended.
    begun: VecDeque<(u64, Option<Weighed>)>,
    taken: usize,
    held_bytes: u64,
    workers: usize,
    idle: usize,
    closed: bool,
}

struct Stop {
    own: AtomicBool,
    watch: Arc<dyn Watch>,
}

impl Watch for Stop {
    fn cancelled(&self) -> bool {
        self.own.load(Ordering::Relaxed) || self.watch.cancelled()
    }
}

impl Batch {
    /// The most calls of one batch that run at once.
    pub const MAX_JOBS: usize = 64;
    /// The longest line, in bytes.
    pub const MAX_LINE: u64 = 128 << 20;

    /// A batch with no calls yet. Once `watch` cancels it, no more are begun.
    pub fn new(
        runtime: Runtime,
        store: Arc<Store>,
        options: BatchOptions,
        watch: Arc<dyn Watch>,
    ) -> Self {
        let jobs = match options.jobs {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            jobs => jobs,
        };
        let shared = Shared {
            reader: CallReader::new(runtime.clone()).overriding(options.overrides),
            runtime,
            options,
            store,
            stop: Arc::new(Stop { own: AtomicBool::new(false), watch }),
            state: Mutex::default(),
            work: Condvar::new(),
            results: Condvar::new(),
            room: Condvar::new(),
        };
        Self { shared: Arc::new(shared), jobs: jobs.min(Self::MAX_JOBS) }
    }

    /// Queues a line, or an error to report in its place. Says whether there is room for more: memory
    /// is bounded as long as the caller heeds that.
    pub fn submit(&self, number: u64, line: Result<String>) -> bool {
        let mut state = self.shared.state();
        state.waiting_bytes += line.as_ref().map_or(0, |line| line.len() as u64);
        state.waiting.push_back((number, line));
        if state.idle > 0 {
            self.shared.work.notify_one();
        }
        if state.waiting.len() > state.idle && state.workers < self.jobs {
            let shared = Arc::clone(&self.shared);
            let thread = std::thread::Builder::new().name("batch".into()).stack_size(8 << 20);
            match thread.spawn(move || shared.work()) {
                Ok(_) => state.workers += 1,
                Err(error) if state.workers == 0 => {
                    let failed = Err(Error::Host(format!("cannot start a thread: {error}")));
                    (state.waiting, state.waiting_bytes) = Default::default();
                    state.begun.push_back((number, Some((Box::new(failed), 0))));
                }
                Err(_) => {}
            }
        }
        state.has_room()
    }

    /// Waits up to `patience` for room for another line, and says whether there is some.
    pub fn wait_for_room(&self, patience: Duration) -> bool {
        let full = |state: &mut State| !state.has_room();
        let waited = self.shared.room.wait_timeout_while(self.shared.state(), patience, full);
        waited.unwrap_or_else(PoisonError::into_inner).0.has_room()
    }

    /// Says that there are no more lines.
    pub fn close(&self) {
        self.shared.state().closed = true;
        self.shared.work.notify_all();
        self.shared.results.notify_all();
    }

    /// Stops the calls in progress, which can still be taken, and drops those that have not begun.
    pub fn cancel(&self) {
        self.shared.stop.own.store(true, Ordering::Relaxed);
        self.close();
    }

    /// Waits up to `patience` for a group of results, stores the next ones that have ended, and gives
    /// them in order. None once all have been taken. After an error of the store the batch is over.
    pub fn take(&self, patience: Duration) -> Result<Option<Vec<Finished>>> {
        let shared = &self.shared;
        let early = |state: &mut State| !shared.is_due(state);
        let waited = shared.results.wait_timeout_while(shared.state(), patience, early);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        if state.begun.is_empty() && shared.is_over(&state) {
            return Ok(None);
        }
        let (mut group, mut stagings, mut weight) = (Vec::new(), Vec::new(), 0);
        while let Some((line, Some((staged, own)))) =
            state.begun.pop_front_if(|(_, ended)| ended.is_some())
        {
            let run = staged.map(|(run, staging)| {
                stagings.push(staging);
                run
            });
            group.push(Finished { line, run });
            weight += own;
        }
        state.taken += group.len();
        state.held_bytes -= weight;
        drop(state);
        shared.work.notify_all();
        shared.room.notify_all();
        if !stagings.is_empty() {
            shared.store.commit(stagings).inspect_err(|_| self.cancel())?;
        }
        Ok(Some(group))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl State {
    fn has_room(&self) -> bool {
        self.waiting.len() + self.begun.len() < WINDOW && self.waiting_bytes < WAITING
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether no more calls will begin.
    fn is_over(&self, state: &State) -> bool {
        self.stop.cancelled() || (state.closed && state.waiting.is_empty())
    }

    /// Whether the taker should wait no longer for a larger group.
    fn is_due(&self, state: &State) -> bool {
        let Some((_, first)) = state.begun.front() else { return self.is_over(state) };
        let drained = state.waiting.is_empty() && state.idle == state.workers;
        first.is_some()
            && (drained || state.begun.len() >= WINDOW / 2 || state.held_bytes >= HELD / 2)
    }

    fn work(&self) {
        let mut state = self.state();
        while !self.is_over(&state) {
            let next = (state.held_bytes < HELD).then(|| state.waiting.pop_front()).flatten();
            let Some((number, line)) = next else {
                state.idle += 1;
                self.results.notify_one();
                state = self.work.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle -= 1;
                continue;
            };
            state.waiting_bytes -= line.as_ref().map_or(0, |line| line.len() as u64);
            let place = state.taken + state.begun.len();
            state.begun.push_back((number, None));
            drop(state);

            let staged = line.and_then(|line| self.run(&line));
            let weight = staged.as_ref().map_or(0, |(run, staging)| weight(run, staging));
            state = self.state();
            let place = place - state.taken;
            state.begun[place].1 = Some((Box::new(staged), weight));
            state.held_bytes += weight;
            if self.is_due(&state) {
                self.results.notify_one();
            }
        }
        state.workers -= 1;
        self.results.notify_one();
    }

    fn call(&self, line: &str) -> Result<Call> {
        let hint =
            r#"a call is an object such as {"guest": "check", "tool": "exact", "input": {...}}"#;
        // serde would take an array for the fields in their order.
        if !line.trim_start().starts_with('{') {
            return Err(Error::call("the line is not a JSON object", hint));
        }
        check_weight("the line", line)?;
        let mut spec: CallSpec = serde_json::from_str(line).map_err(|error| {
            let why = error.to_string().replace(" at line 1 column ", " at column ");
            Error::call(format!("the call is malformed: {why:.600}"), hint)
        })?;
        let options = &self.options;
        spec.allow_tool.0.extend_from_slice(&options.allow_tool);
        spec.reuse.get_or_insert(options.reuse);
        let own_labels = spec.labels.take().into_iter().flatten();
        spec.labels = Some(options.labels.clone().into_iter().chain(own_labels).collect());
        self.reader.call(spec, options.limits, options.budget)
    }

    fn run(&self, line: &str) -> Staged {
        let run = || {
            let transaction = Transaction::new(&self.runtime, &self.store);
            let run = transaction.run(self.call(line)?, Arc::clone(&self.stop) as _)?;
            Ok((run, transaction.take_staging()))
        };
        // A worker that died would leave its place empty, and the taker waiting for ever.
        catch_unwind(AssertUnwindSafe(run))
            .unwrap_or_else(|_| Err(Error::Host("fumehood crashed in this call".to_owned())))
    }
}

/// About how much memory a result holds. Its texts are in the run and in the staging both.
fn weight(run: &Run, staging: &Staging) -> u64 {
    let seen = &run.record.observed;
    let names: usize = seen.listings.values().filter_map(|names| Some(names.found()?.len())).sum();
    let items = names + seen.lookups.len() + seen.files.len() + run.record.result.events.len();
    2 * staging.weight() + 128 * items as u64
}

impl Serialize for Finished {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.run {
            Ok(run) => run.report().serialize(serializer),
            Err(error) => serde_json::json!({
                "run": null,
                "outcome": null,
                "exit_code": 125,
                "error": error.to_string(),
                "hint": error.hint(),
                "fault": if error.is_callers() { "call" } else { "host" },
                "line": self.line,
            })
            .serialize(serializer),
        }
    }
}
