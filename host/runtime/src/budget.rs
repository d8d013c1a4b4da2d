//! The budget that a session's calls share, and the account of one call and its descendants.
//!
//! A budget with a period is whole again at the first call after the period has ended.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use fumehood_record::units::{Count, Time};
use fumehood_record::{Budget, Receipt};

use crate::{Error, Result, Watch};

/// How long a period is unless a toolbox says otherwise: an hour.
const PERIOD_US: u64 = 3_600_000_000;
/// How many calls a run and all its descendants may make, unless a toolbox says otherwise.
const CHILDREN: u64 = 1000;

/// Amounts of what a budget limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// Calls, those of guests too.
    pub calls: u64,
    /// Fuel.
    pub fuel: u64,
    /// Running time, in microseconds.
    pub time_us: u64,
}

impl Usage {
    const UNLIMITED: Self = Self { calls: u64::MAX, fuel: u64::MAX, time_us: u64::MAX };

    fn combined(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            calls: combine(self.calls, other.calls),
            fuel: combine(self.fuel, other.fuel),
            time_us: combine(self.time_us, other.time_us),
        }
    }

    fn plus(self, other: Self) -> Self {
        self.combined(other, u64::saturating_add)
    }

    fn minus(self, other: Self) -> Self {
        self.combined(other, u64::saturating_sub)
    }
}

/// What has been taken from a budget in the current period.
#[derive(Clone, Copy, Default)]
pub struct Spent {
    /// When the period began, in microseconds since 1970.
    pub since_us: u64,
    /// How much.
    pub used: Usage,
}

/// What a budget allows.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub(crate) most: Usage,
    /// None if it is never renewed.
    pub(crate) period_us: Option<u64>,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { most: Usage::UNLIMITED, period_us: Some(PERIOD_US) }
    }
}

impl Allowance {
    /// An allowance of calls and fuel that is never renewed.
    pub fn once(calls: u64, fuel: u64) -> Self {
        Self { most: Usage { calls, fuel, ..Usage::UNLIMITED }, period_us: None }
    }

    /// The most calls that one guest and its descendants may make.
    pub fn most_children(&self) -> u64 {
        if self.most.calls == u64::MAX { CHILDREN } else { self.most.calls }
    }

    /// Lowers one run's budget to what is left after `used`.
    pub(crate) fn cap(&self, budget: &mut Budget, used: Usage) {
        let left = self.most.minus(used);
        budget.fuel = budget.fuel.min(left.fuel);
        budget.timeout_us = budget.timeout_us.min(left.time_us);
    }

    /// Says what is used up and when it comes back, if anything is.
    fn exhausted(&self, spent: &Spent) -> Option<String> {
        let time = |us| Time(Duration::from_micros(us));
        let what = match self.most.minus(spent.used) {
            Usage { calls: 0, .. } => format!("{} calls", self.most.calls),
            Usage { fuel: 0, .. } => format!("{} fuel", Count(self.most.fuel)),
            Usage { time_us: 0, .. } => format!("{} of running time", time(self.most.time_us)),
            _ => return None,
        };
        let Some(period) = self.period_us else {
            return Some(format!("the budget of {what} is used up, so give your final answer now"));
        };
        let wait = spent.since_us.saturating_add(period).saturating_sub(now_us());
        let (period, wait) = (time(period), time(wait.next_multiple_of(1_000_000)));
        Some(format!("the budget of {what} per {period} is used up, and is renewed in {wait}"))
    }
}

/// An allowance, and what the calls in progress in this process have used of it. Its owner keeps
/// what is [`Spent`], which other processes may add to.
pub struct Ledger {
    allowance: Allowance,
    balance: Mutex<Balance>,
}

struct Balance {
    /// As of the last call to begin or end.
    left: Usage,
    in_progress: Usage,
}

impl Ledger {
    /// A ledger with no call in progress.
    pub fn new(allowance: Allowance) -> Arc<Self> {
        let balance = Balance { left: allowance.most, in_progress: Usage::default() };
        Arc::new(Self { allowance, balance: Mutex::new(balance) })
    }

    /// Counts a call and lowers its budget to what is left, or refuses it.
    pub fn admit(&self, spent: &mut Spent, budget: &mut Budget) -> Result<()> {
        let now = now_us();
        // A clock that is set back starts a period too, or the wait could be of any length.
        let is_over = |period| now.checked_sub(spent.since_us).is_none_or(|age| age >= period);
        if self.allowance.period_us.is_some_and(is_over) {
            *spent = Spent { since_us: now, used: Usage::default() };
        }
        let mut balance = self.balance();
        let mut with_children = *spent;
        with_children.used.calls += balance.in_progress.calls;
        if let Some(why) = self.allowance.exhausted(&with_children) {
            return Err(Error::Budget(why));
        }
        spent.used.calls += 1;
        self.allowance.cap(budget, spent.used);
        balance.left = self.allowance.most.minus(spent.used);
        Ok(())
    }

    fn balance(&self) -> MutexGuard<'_, Balance> {
        self.balance.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What one call and its descendants have used so far. As their [`Watch`], it stops them once they
/// and the other calls in progress have together used all that is left.
pub struct Account {
    ledger: Arc<Ledger>,
    most_children: u64,
    caller: Arc<dyn Watch>,
    /// When the guest was first seen at work, so that compiling is free.
    started: OnceLock<Instant>,
    used: Mutex<Usage>,
    stopped: AtomicBool,
}

impl Account {
    /// The account of a call that the ledger has admitted.
    pub fn new(ledger: &Arc<Ledger>, most_children: u64, caller: Arc<dyn Watch>) -> Arc<Self> {
        Arc::new(Self {
            ledger: Arc::clone(ledger),
            most_children,
            caller,
            started: OnceLock::new(),
            used: Mutex::default(),
            stopped: AtomicBool::new(false),
        })
    }

    /// The account of a call that shares its budget with no other.
    pub fn alone(most_children: u64) -> Arc<Self> {
        Self::new(&Ledger::new(Allowance::default()), most_children, Arc::new(()))
    }

    /// Counts a child, unless there have been as many as are allowed.
    pub(crate) fn admit_child(&self) -> bool {
        let (mut balance, mut used) = (self.ledger.balance(), self.used());
        let has_room =
            used.calls < self.most_children && balance.in_progress.calls < balance.left.calls;
        used.calls += u64::from(has_room);
        balance.in_progress.calls += u64::from(has_room);
        has_room
    }

    /// Charges for the finished call and its children, and says if the budget is then used up.
    pub fn charge(&self, spent: &mut Spent, receipt: &Receipt) -> Option<String> {
        let calls = self.settle().calls;
        spent.used = spent.used.plus(Usage { calls, fuel: receipt.fuel, time_us: receipt.wall_us });
        let allowance = &self.ledger.allowance;
        self.ledger.balance().left = allowance.most.minus(spent.used);
        let shared = || "this call and those beside it used up the budget".to_owned();
        allowance.exhausted(spent).or_else(|| self.stopped.load(Ordering::Relaxed).then(shared))
    }

    /// Takes what the call has used off the count of those in progress, and returns it.
    fn settle(&self) -> Usage {
        let mut balance = self.ledger.balance();
        let used = std::mem::take(&mut *self.used());
        balance.in_progress = balance.in_progress.minus(used);
        used
    }

    fn used(&self) -> MutexGuard<'_, Usage> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watch for Account {
    fn cancelled(&self) -> bool {
        self.stopped.load(Ordering::Relaxed) || self.caller.cancelled()
    }

    fn used_fuel(&self, fuel: u64) {
        self.caller.used_fuel(fuel);
        let elapsed = self.started.get_or_init(Instant::now).elapsed().as_micros() as u64;
        let (mut balance, mut own) = (self.ledger.balance(), self.used());
        let more = Usage { calls: 0, fuel, time_us: elapsed.saturating_sub(own.time_us) };
        *own = own.plus(more);
        balance.in_progress = balance.in_progress.plus(more);
        // A call that is alone is stopped by its own limit, which gives the better outcome.
        let Balance { left, in_progress: all } = *balance;
        if all.fuel > own.fuel.max(left.fuel) || all.time_us > own.time_us.max(left.time_us) {
            self.stopped.store(true, Ordering::Relaxed);
        }
    }
}

impl Drop for Account {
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
        let ledger = Ledger::new(Allowance::once(5, u64::MAX));
        let mut spent = Spent::default();
        let [first, second] = [(); 2].map(|()| {
            ledger.admit(&mut spent, &mut Budget::default()).unwrap();
            Account::new(&ledger, 5, Arc::new(()))
        });
        let admitted = [&first, &second, &first, &second].map(|call| call.admit_child());
        assert_eq!(admitted, [true, true, true, false]);
        assert!(ledger.admit(&mut spent, &mut Budget::default()).is_err());
    }
}
