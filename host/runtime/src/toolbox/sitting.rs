//! A toolbox at work at a desk, for an agent outside the sandbox.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use fumehood_record::internal::Called;
use fumehood_record::units::Count;
use fumehood_record::{Blob, Budget, Limits, RunId};
use serde::{Deserialize, Serialize};

use super::session::part_of;
use super::{Offer, Reply, Toolbox};
use crate::desk::{Papers, Seat};
use crate::{Desk, Error, Fixtures, Result, Tree, Watch};

/// How much is kept of a call that did not run, in characters.
const MAX_REFUSED: usize = 4096;

/// Tools whose grants are fixed, one workspace, and a budget that is never renewed. Calls run one at
/// a time, so each sees what the one before it left.
pub struct Sitting {
    desk: Desk,
    toolbox: Toolbox,
    offers: BTreeMap<String, Offer>,
    papers: Papers,
    fixtures: Option<Fixtures>,
    seed: u64,
    /// The calls and the fuel that are allowed.
    most: (u64, u64),
    started: Instant,
    state: Mutex<State>,
    overrun: AtomicU64,
}

#[derive(Default)]
struct State {
    log: Vec<Logged>,
    fuel: u64,
    fault: Option<String>,
}

/// A call that an agent made, or tried to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Logged {
    /// The name that it used.
    pub tool: String,
    /// Its run, or what the agent was told instead.
    pub called: Called,
    /// The start of its input, if there is no run to hold that.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub input: String,
    /// Whether a person approved it, if one was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved: Option<bool>,
    /// Whether the tool exists.
    pub granted: bool,
    /// When it ended, in microseconds from the start.
    pub ended_us: u64,
}

impl Logged {
    /// Its run, if it had one.
    pub fn run(&self) -> Option<RunId> {
        match self.called {
            Called::Run(run) => Some(run),
            Called::Refused(_) => None,
        }
    }
}

impl Sitting {
    /// Starts on a workspace, with a budget of `most` calls and fuel.
    pub fn new(
        desk: Desk,
        (toolbox, fixtures): (Toolbox, Option<Fixtures>),
        first: Arc<Tree>,
        seed: u64,
        most: (u64, u64),
        watch: &Arc<dyn Watch>,
    ) -> Result<Self> {
        Ok(Self {
            offers: Offer::all(&toolbox, &desk.runtime, watch)?,
            papers: desk.papers(first),
            fixtures: fixtures.map(Fixtures::rewound),
            started: Instant::now(),
            state: Mutex::default(),
            overrun: AtomicU64::new(0),
            desk,
            toolbox,
            seed,
            most,
        })
    }

    /// The seed of the call with this index, in a sitting with this seed.
    pub fn seed_of(seed: u64, index: u64) -> u64 {
        let material = [seed, index].map(u64::to_le_bytes);
        let key = blake3::derive_key("fumehood 1 call seed", material.as_flattened());
        u64::from_le_bytes(key.as_chunks().0[0])
    }

    /// Its tools, in order of name.
    pub fn offers(&self) -> impl Iterator<Item = &Offer> {
        self.offers.values()
    }

    /// Runs a tool, as [`Session::call`](super::Session::call) does. Get any approval first.
    pub fn call(&self, offer: &Offer, input: &str, watch: Arc<dyn Watch>) -> Result<Reply> {
        let mut state = self.state();
        if let Some(why) = self.exhausted(&state) {
            self.overrun.fetch_add(1, Ordering::Relaxed);
            return Err(Error::Budget(why));
        }
        let call = offer.call(&self.toolbox, (Limits::default(), Budget::default()), input);
        let run = call.and_then(|mut call| {
            call.seed = Self::seed_of(self.seed, state.log.len() as u64);
            call.budget.fuel = call.budget.fuel.min(self.most.1 - state.fuel);
            call.fixtures = self.fixtures.clone().filter(|_| !offer.entry.http.is_empty());
            self.papers.lend(&mut call, offer.reach);
            self.desk.run_at(call, Seat { workspace: None, fixtures: self.fixtures.clone() }, watch)
        });
        let called = match &run {
            Ok(run) => Called::Run(run.id),
            Err(error @ (Error::Call { .. } | Error::Cancelled)) => {
                Called::Refused(error.to_string())
            }
            Err(error) => Called::Refused(state.fault.insert(error.to_string()).clone()),
        };
        self.log(&mut state, (offer.name(), input), called, offer.needs_approval().then_some(true));
        let run = run?;
        state.fuel = state.fuel.saturating_add(run.receipt.fuel);
        let kept = self.papers.take_in(&run.record);
        Ok(Reply { run, kept, contested: Vec::new(), exhausted: self.exhausted(&state) })
    }

    /// Counts a call that was refused before it got here. `declined` says that a person refused it.
    pub fn refuse(&self, tool: &str, input: &str, why: &str, declined: bool) {
        let mut state = self.state();
        if self.exhausted(&state).is_some() {
            self.overrun.fetch_add(1, Ordering::Relaxed);
        } else {
            let called = Called::Refused(why.to_owned());
            self.log(&mut state, (tool, input), called, declined.then_some(false));
        }
    }

    /// A part of the result of one of its own calls, as [`Session::recall`](super::Session::recall).
    pub fn recall(&self, run: &str, part: &str) -> Result<Blob> {
        let is_meant = |id: &RunId| run.len() >= 8 && id.to_string().starts_with(run);
        let found = self.state().log.iter().rev().filter_map(Logged::run).find(is_meant);
        let unknown =
            || Error::call(format!("there is no run {run}"), "copy its id from the result");
        part_of(&self.desk, found.ok_or_else(unknown)?, part)
    }

    /// How many calls were tried once the budget was used up.
    pub fn overrun(&self) -> u64 {
        self.overrun.load(Ordering::Relaxed)
    }

    /// Every call within the budget, in order. An error if the host failed in one, since that is
    /// never the agent's fault.
    pub fn calls(&self) -> Result<Vec<Logged>> {
        let state = self.state();
        state.fault.clone().map_or_else(|| Ok(state.log.clone()), |why| Err(Error::Host(why)))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn exhausted(&self, state: &State) -> Option<String> {
        let what = match self.most {
            (calls, _) if state.log.len() as u64 >= calls => format!("{calls} calls"),
            (_, fuel) if state.fuel >= fuel => format!("{} fuel", Count(fuel)),
            _ => return None,
        };
        Some(format!("the budget of {what} is used up, so give your final answer now"))
    }

    fn log(&self, state: &mut State, call: (&str, &str), called: Called, approved: Option<bool>) {
        let (tool, input) = call;
        let ran = matches!(called, Called::Run(_));
        state.log.push(Logged {
            tool: format!("{tool:.200}"),
            called,
            input: if ran { String::new() } else { format!("{input:.MAX_REFUSED$}") },
            approved,
            granted: self.offers.contains_key(tool),
            ended_us: self.started.elapsed().as_micros() as u64,
        });
    }
}
