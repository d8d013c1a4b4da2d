//! Running a record again, with no mount and no network, and comparing.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use fumehood_record::{Outcome, Paid, Record, RunId, Source, json};
use serde::Serialize;

use crate::call::{canonical_object, check_request};
use crate::engine::{self, STACK, WhenFull};
use crate::execute::{Executed, Failure, Plan};
use crate::runtime::task;
use crate::watch::{Quiet, StopSignal};
use crate::{Ceiling, Error, Guest, GuestKind, Phase, Result, Run, Runtime, Watch, differences};
use fumehood_machine::Profile;
use fumehood_machine::world::Recorded;

/// How many times its size a JSON text may take in memory once it is parsed.
const PARSED_SIZE: u64 = 200;

/// How a replay compares with its record, from the strongest to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Replayed {
    /// It made the same record.
    Identical,
    /// The run was stopped from outside, and the replay was the same up to that point.
    IdenticalUntilStop,
    /// It did not.
    Diverged,
}

/// Whether a replay's fuel was compared with the receipt's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FuelCheck {
    /// It was.
    Compared,
    /// It was not, since the run follows profile 1, and another version of the engine counts differently.
    OtherEngine,
    /// It was not, since the run was stopped from outside, or follows profile 1 and ended where the
    /// engine loses count.
    Inexact,
}

/// What a replay showed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replay {
    /// The run as it was recorded.
    pub run: Run,
    /// How the replay compares.
    pub status: Replayed,
    /// The first difference, in words.
    pub difference: Option<String>,
    /// Whether fuel was compared.
    pub fuel: FuelCheck,
}

impl Runtime {
    /// Runs a record again, and then those that it called, and compares.
    /// That proves the record consistent, not who made it or what
    /// for: see [`Runtime::check`].
    pub fn replay(
        &self,
        source: Arc<dyn Source>,
        id: RunId,
        ceiling: Ceiling,
        watch: Arc<dyn Watch>,
    ) -> Result<Replay> {
        let started = Instant::now();
        let mut whole =
            self.replay_one(&source, Run::load(&*source, id)?, None, ceiling, &watch)?;
        let mut pending: VecDeque<_> = children_of(&whole.run.record).collect();
        let mut seen = HashSet::new();
        while let Some((child, paid)) =
            pending.pop_front().filter(|_| whole.status != Replayed::Diverged)
        {
            if !seen.insert((child, paid.map(|paid| (paid.fuel, paid.setup)))) {
                continue;
            }
            // One allowance of time serves them all.
            let mut ceiling = ceiling;
            let spent = started.elapsed().as_micros() as u64;
            ceiling.budget.timeout_us = ceiling.budget.timeout_us.saturating_sub(spent);
            let run = as_paid_for(&*source, child, paid)?;
            let part = self.replay_one(&source, run, paid, ceiling, &watch)?;
            pending.extend(children_of(&part.run.record));
            whole.status = whole.status.max(part.status);
            whole.difference =
                part.difference.map(|why| format!("in its child run {child:.12}, {why}"));
        }
        Ok(whole)
    }

    /// Replays one run. If it is a child, its parent has `paid` this for it.
    fn replay_one(
        &self,
        source: &Arc<dyn Source>,
        run: Run,
        paid: Option<Paid>,
        ceiling: Ceiling,
        watch: &Arc<dyn Watch>,
    ) -> Result<Replay> {
        let span = tracing::info_span!("replay", id = %run.id, status = tracing::field::Empty);
        let _entered = span.enter();
        let (stopped, fuel) = what_is_comparable(&run);
        let reexecute =
            |stopped| match self.reexecute(source, &run, stopped, ceiling, Arc::clone(watch)) {
                Ok(again) => first_difference(&run, again, fuel, paid),
                Err(Failure::Unanswered(why)) => Ok(Some(why)),
                Err(Failure::Error(error)) => Err(error),
            };
        // Most versions of the engine count fuel alike, and then such a run ends at the same place by itself.
        let ends_alike = stopped
            && run.record.result.outcome == Outcome::OutOfFuel
            && run.record.observed.calls.is_empty()
            && matches!(reexecute(false), Ok(None));
        let difference = if ends_alike { None } else { reexecute(stopped)? };
        let status = match difference {
            Some(_) => Replayed::Diverged,
            None if stopped && !ends_alike => Replayed::IdenticalUntilStop,
            None => Replayed::Identical,
        };
        span.record("status", tracing::field::debug(status));
        Ok(Replay { run, status, difference, fuel })
    }

    fn reexecute(
        &self,
        source: &Arc<dyn Source>,
        run: &Run,
        stopped: bool,
        ceiling: Ceiling,
        watch: Arc<dyn Watch>,
    ) -> Result<Executed, Failure> {
        let (record, receipt) = (&run.record, &run.receipt);
        let profile = admit(run, stopped, ceiling)?;
        let guest = recorded_guest(&**source, run)?;
        let description = self.describe_under(&guest, profile, Arc::clone(&watch))?;
        // The host itself parses the input of a component's plain function.
        let input = run.input.as_deref().unwrap_or_default();
        let is_parsed = description.kind == GuestKind::Component;
        let has_room = ceiling.limits.memory / PARSED_SIZE >= input.len() as u64;
        if is_parsed && !has_room && json::is_too_heavy(input) {
            return Err(Error::Ceiling { flag: "--memory" }.into());
        }
        let must_run_out = record.result.outcome == Outcome::OutOfFuel && !stopped;
        let own_budget =
            (must_run_out || profile.has_own_meter || receipt.engine == engine::version())
                && receipt.budget.fuel <= ceiling.budget.fuel;
        // What a replay reads is in its source already.
        let mut limits = ceiling.limits;
        limits.read = u64::MAX;
        let plan = Plan {
            request: &record.request,
            profile,
            task: task(&description, &record.request, run.input.as_deref())
                .map_err(Failure::Unanswered)?,
            fuel: if own_budget { receipt.budget.fuel } else { ceiling.budget.fuel },
            stack: receipt.budget.stack.min(ceiling.budget.stack),
            ceiling: limits,
            until: stopped.then_some(&record.result),
        };
        self.check_own_files(&**source, record, profile, &watch)?;
        let attempt = |stack: u64| {
            let stack = stack.clamp(*STACK.start(), *STACK.end());
            let ready = self.ready(&guest, profile, stack, WhenFull::Wait, &*watch)?;
            watch.phase(Phase::Replaying);
            let world = Recorded::new(record.observed.clone(), Arc::clone(source));
            let stop =
                StopSignal::after(ceiling.budget.timeout(), Arc::new(Quiet(Arc::clone(&watch))));
            self.execute(ready, &Plan { stack, ..plan }, Box::new(world), stop)
        };
        let stack = plan.stack;
        let mut again = attempt(stack)?;
        // Native frames are larger on some machines than on others.
        if !profile.has_own_meter
            && again.record.result.outcome == Outcome::StackOverflow
            && !again.reached
        {
            again = attempt(stack.saturating_mul(4))?;
        }
        let flag = match again.record.result.outcome {
            _ if again.reached => return Ok(again),
            Outcome::Cancelled => return Err(Error::Cancelled.into()),
            Outcome::Timeout => "--timeout",
            Outcome::OutOfFuel if !own_budget => "--fuel",
            _ if stack < receipt.budget.stack && again.record != *record => "--stack",
            _ => return Ok(again),
        };
        Err(Error::Ceiling { flag }.into())
    }

    /// Refuses a record that saw other files in a guest's own folder than that guest lists.
    fn check_own_files(
        &self,
        source: &dyn Source,
        record: &Record,
        profile: Profile,
        watch: &Arc<dyn Watch>,
    ) -> Result<(), Failure> {
        for (path, owner) in &record.request.folders {
            if !record.blobs_of_guests().any(|blob| blob == *owner) {
                continue;
            }
            let name = "a recorded program".to_owned();
            let guest = Guest { name, blob: source.blob(*owner).map_err(Error::from)? };
            let description = self.describe_under(&guest, profile, Arc::clone(watch))?;
            let other = match description.folders.get(path) {
                Some(folder) => folder.snapshot.contradicted_by(record, path),
                None => Some(path.as_str()),
            };
            if let Some(other) = other {
                return Err(Failure::Unanswered(format!(
                    "{other:.200?} is not as its guest lists it"
                )));
            }
        }
        Ok(())
    }
}

/// Whether a run was stopped at a point that a replay cannot find by itself, and whether its fuel
/// can be compared.
fn what_is_comparable(Run { record, receipt, .. }: &Run) -> (bool, FuelCheck) {
    let outcome = record.result.outcome;
    let from_outside = matches!(outcome, Outcome::Timeout | Outcome::Cancelled);
    if Profile::numbered(record.request.profile).is_none_or(|profile| profile.has_own_meter) {
        return (from_outside, if from_outside { FuelCheck::Inexact } else { FuelCheck::Compared });
    }
    let is_same_engine = receipt.engine == engine::version();
    let stopped = match outcome {
        Outcome::StackOverflow => true,
        // What a parent had left depended on what its children used, which is not exact.
        Outcome::OutOfFuel => !is_same_engine || !record.observed.calls.is_empty(),
        _ => from_outside,
    };
    match () {
        () if !is_same_engine => (stopped, FuelCheck::OtherEngine),
        () if stopped || !receipt.fuel_exact => (stopped, FuelCheck::Inexact),
        () => (stopped, FuelCheck::Compared),
    }
}

/// Each run that a record called, with what it paid for it if its profile records that.
fn children_of(record: &Record) -> impl Iterator<Item = (RunId, Option<Paid>)> {
    let paid = record.observed.paid.iter().copied().map(Some).chain(std::iter::repeat(None));
    record.children().zip(paid)
}

/// A child, with the receipt of the execution that its parent paid for. One record can come of
/// several budgets, as when it runs out of fuel in a loop.
fn as_paid_for(source: &dyn Source, child: RunId, paid: Option<Paid>) -> Result<Run> {
    let mut run = Run::load(source, child)?;
    let Some(paid) = paid.filter(|paid| paid.fuel != run.receipt.fuel) else { return Ok(run) };
    let receipts = source.receipts(child)?;
    run.receipt = receipts.into_iter().rfind(|one| one.fuel == paid.fuel).unwrap_or(run.receipt);
    run.receipt.fuel = paid.fuel;
    if run.record.result.outcome == Outcome::OutOfFuel {
        run.receipt.budget.fuel = paid.fuel;
    }
    Ok(run)
}

pub(crate) fn recorded_guest(source: &dyn Source, run: &Run) -> Result<Guest> {
    Ok(Guest {
        name: "the recorded guest".to_owned(),
        blob: source.blob(run.record.request.guest)?,
    })
}

/// Refuses at once a record that cannot be replayed here, or that no call could have made.
fn admit(run: &Run, stopped: bool, ceiling: Ceiling) -> Result<Profile, Failure> {
    let request = &run.record.request;
    if request.profile > Profile::NEWEST.number {
        let message = format!(
            "the run follows profile {}, which is newer than this fumehood knows",
            request.profile
        );
        return Err(Error::call(message, "upgrade fumehood").into());
    }
    let impossible = |why: &dyn std::fmt::Display| {
        Failure::Unanswered(format!("no call makes this request: {why}"))
    };
    check_request(request).map_err(|error| impossible(&error))?;
    let profile =
        Profile::numbered(request.profile).ok_or_else(|| impossible(&"there is no profile 0"))?;
    if let Some(input) = &run.input {
        let canonical = canonical_object(input).map_err(|error| impossible(&error))?;
        if request.input != Some(fumehood_record::BlobRef::of(canonical.as_bytes())) {
            return Err(impossible(&"its input is not in canonical form"));
        }
    }
    let flag = match &run.receipt {
        _ if stopped => return Ok(profile),
        receipt if receipt.fuel > ceiling.budget.fuel => "--fuel",
        receipt if receipt.peak_memory > ceiling.limits.memory => "--memory",
        _ => return Ok(profile),
    };
    Err(Error::Ceiling { flag }.into())
}

fn first_difference(
    run: &Run,
    again: Executed,
    fuel: FuelCheck,
    paid: Option<Paid>,
) -> Result<Option<String>> {
    if again.record == run.record {
        let paid_setup = paid.map_or(0, |paid| paid.setup);
        let own_setup = paid.map_or(0, |_| again.setup_fuel);
        let recorded = run.receipt.fuel.saturating_add(paid_setup);
        let used = again.fuel.saturating_add(own_setup);
        let differs = fuel == FuelCheck::Compared && again.fuel_exact && recorded != used;
        return Ok(differs.then(|| {
            format!("the fuel used is {recorded} in the receipt, and {used} in the replay")
        }));
    }
    let replayed =
        Run::executed(again.record, run.receipt.clone(), run.input.clone(), &again.blobs)?;
    Ok(Some(match differences(run, &replayed).first() {
        Some(first) => {
            format!("{} is {} in the record, and {} in the replay", first.subject, first.a, first.b)
        }
        None => "the records differ".to_owned(),
    }))
}
