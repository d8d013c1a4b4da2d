//! The budget that all of a workspace's calls share.
//!
//! A period begins with the first call after the last period ended, and the whole budget is there
//! again. What is spent is kept with the workspace, so a restart resets nothing.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant, SystemTime};

use fumehood_record::units::{Count, Time};
use fumehood_record::{Budget, Receipt};

use crate::workspace::Spent;
use crate::{Error, Result, Watch};

/// How long a period is unless a toolbox says otherwise: an hour.
const PERIOD_US: u64 = 3_600_000_000;

/// Where a meter counts the calls that guests make.
const CHILDREN: usize = 2;

/// What a toolbox allows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Allowance {
    pub(super) calls: Option<u64>,
    pub(super) fuel: Option<u64>,
    pub(super) time_us: Option<u64>,
    pub(super) period_us: Option<u64>,
}

impl Allowance {
    /// Lowers one run's budget to what is left after `spent`.
    pub(super) fn cap(&self, budget: &mut Budget, spent: &Spent) {
        let [fuel, time_us, _] = self.left(spent);
        (budget.fuel, budget.timeout_us) = (budget.fuel.min(fuel), budget.timeout_us.min(time_us));
    }

    fn left(&self, spent: &Spent) -> [u64; 3] {
        [(self.fuel, spent.fuel), (self.time_us, spent.time_us), (self.calls, spent.calls)]
            .map(|(most, spent)| most.map_or(u64::MAX, |most| most.saturating_sub(spent)))
    }

    fn period_us(&self) -> u64 {
        self.period_us.unwrap_or(PERIOD_US)
    }

    /// Says what is used up and when it comes back, if anything is.
    fn exhausted(&self, spent: &Spent) -> Option<String> {
        let time = |us| Time(Duration::from_micros(us));
        let what = match self.left(spent) {
            [.., 0] => format!("{} calls", self.calls?),
            [0, ..] => format!("{} fuel", Count(self.fuel?)),
            [_, 0, _] => format!("{} of running time", time(self.time_us?)),
            _ => return None,
        };
        let wait = spent.since_us.saturating_add(self.period_us()).saturating_sub(now_us());
        let (period, wait) = (time(self.period_us()), time(wait.next_multiple_of(1_000_000)));
        Some(format!("the budget of {what} per {period} is used up, and is renewed in {wait}"))
    }
}

/// An allowance, and what the calls in progress in this process have used of it: fuel, time and
/// children.
pub(super) struct Meter {
    allowance: Allowance,
    /// As of the last call to begin or end.
    left: [AtomicU64; 3],
    in_progress: [AtomicU64; 3],
}

impl Meter {
    pub(super) fn new(allowance: Allowance) -> Arc<Self> {
        Arc::new(Self { allowance, left: Default::default(), in_progress: Default::default() })
    }

    /// Counts a call and lowers its budget to what is left, or refuses it.
    pub(super) fn admit(&self, spent: &mut Spent, budget: &mut Budget) -> Result<()> {
        let now = now_us();
        // A clock that is set back starts a period too, or the wait could be of any length.
        if now.checked_sub(spent.since_us).is_none_or(|age| age >= self.allowance.period_us()) {
            *spent = Spent { since_us: now, ..Spent::default() };
        }
        let calls = spent.calls + self.in_progress[CHILDREN].load(Relaxed);
        if let Some(why) = self.allowance.exhausted(&Spent { calls, ..*spent }) {
            return Err(Error::Budget(why));
        }
        spent.calls += 1;
        self.allowance.cap(budget, spent);
        self.publish(spent);
        Ok(())
    }

    /// Charges for a call and the calls that it made, and says if that has used up the budget.
    pub(super) fn charge(
        &self,
        spent: &mut Spent,
        receipt: &Receipt,
        children: u64,
    ) -> Option<String> {
        spent.calls += children;
        spent.fuel = spent.fuel.saturating_add(receipt.fuel);
        spent.time_us = spent.time_us.saturating_add(receipt.wall_us);
        self.publish(spent);
        self.allowance.exhausted(spent)
    }

    fn publish(&self, spent: &Spent) {
        (self.left.iter().zip(self.allowance.left(spent)))
            .for_each(|(left, now)| left.store(now, Relaxed));
    }
}

/// Stops a call once it and the others in progress have together used all that is left.
pub(super) struct Metered {
    meter: Arc<Meter>,
    caller: Arc<dyn Watch>,
    /// When the guest was first seen at work, so that compiling is free.
    started: std::sync::OnceLock<Instant>,
    used: [AtomicU64; 3],
    stopped: AtomicBool,
}

impl Metered {
    pub(super) fn new(meter: &Arc<Meter>, caller: Arc<dyn Watch>) -> Arc<Self> {
        let (started, used, stopped) = Default::default();
        Arc::new(Self { meter: Arc::clone(meter), caller, started, used, stopped })
    }

    pub(super) fn stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    /// Counts a child, unless those of all the calls in progress have used what is left.
    pub(super) fn admit_child(&self) -> bool {
        let left = self.meter.left[CHILDREN].load(Relaxed);
        let one_more = |all: u64| (all < left).then_some(all + 1);
        let admitted =
            self.meter.in_progress[CHILDREN].fetch_update(Relaxed, Relaxed, one_more).is_ok();
        self.used[CHILDREN].fetch_add(admitted.into(), Relaxed);
        admitted
    }

    /// Takes what the call used off the count of those in progress, before it is charged for.
    pub(super) fn settle(&self) {
        for (all, own) in self.meter.in_progress.iter().zip(&self.used) {
            all.fetch_sub(own.swap(0, Relaxed), Relaxed);
        }
    }
}

impl Watch for Metered {
    fn cancelled(&self) -> bool {
        self.stopped() || self.caller.cancelled()
    }

    fn used_fuel(&self, fuel: u64) {
        self.caller.used_fuel(fuel);
        let elapsed = self.started.get_or_init(Instant::now).elapsed().as_micros() as u64;
        let more = [fuel, elapsed.saturating_sub(self.used[1].load(Relaxed))];
        for (which, more) in more.into_iter().enumerate() {
            let own = self.used[which].fetch_add(more, Relaxed) + more;
            let all = self.meter.in_progress[which].fetch_add(more, Relaxed) + more;
            // A call that is alone is stopped by its own limit, which gives the better outcome.
            if all > own && all > self.meter.left[which].load(Relaxed) {
                self.stopped.store(true, Relaxed);
            }
        }
    }
}

impl std::fmt::Debug for Metered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Metered").finish_non_exhaustive()
    }
}

impl Drop for Metered {
    fn drop(&mut self) {
        self.settle();
    }
}

fn now_us() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_calls_share_what_is_left_for_children() {
        let meter = Meter::new(Allowance { calls: Some(5), ..Allowance::default() });
        let mut spent = Spent::default();
        let [first, second] = [(); 2].map(|()| {
            meter.admit(&mut spent, &mut Budget::default()).unwrap();
            Metered::new(&meter, Arc::new(()))
        });
        let admitted = [&first, &second, &first, &second].map(|call| call.admit_child());
        assert_eq!(admitted, [true, true, true, false]);
        assert!(meter.admit(&mut spent, &mut Budget::default()).is_err());
    }
}
