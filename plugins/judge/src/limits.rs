//! The fuel and the memory that a solution gets for one case.

use fumehood_sdk::{Result, bail, ensure};

/// The fuel that stands for a second of native time. docs/plugins/judge.md says how it was measured.
const SECOND: u64 = 50_000_000_000;
const DEFAULT_SECONDS: u64 = 6;
const MAX_SECONDS: f64 = 600.0;
const MAX_MEGABYTES: u64 = 4096;
/// How many cases may run out of the default fuel. With less fuel each, more may.
const DEFAULT_TIMEOUTS: u64 = 2;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) fuel: u64,
    /// In bytes. The run's own limit holds too.
    pub(crate) memory: u64,
}

impl Limits {
    pub(crate) fn new(
        seconds: Option<f64>,
        fuel: Option<u64>,
        megabytes: Option<u64>,
    ) -> Result<Self> {
        let fuel = match (seconds, fuel) {
            (Some(_), Some(_)) => bail!("give `seconds` or `fuel`, and not both"),
            (Some(seconds), None) => {
                let is_in_range = seconds > 0.0 && seconds <= MAX_SECONDS;
                ensure!(is_in_range, "`seconds` must be above 0, and at most {MAX_SECONDS}");
                (seconds * SECOND as f64).ceil() as u64
            }
            (None, fuel) => fuel.unwrap_or(DEFAULT_SECONDS * SECOND),
        };
        ensure!(fuel > 0, "`fuel` cannot be 0");
        let megabytes = megabytes.unwrap_or(MAX_MEGABYTES);
        let is_in_range = (1..=MAX_MEGABYTES).contains(&megabytes);
        ensure!(is_in_range, "`megabytes` must be from 1 to {MAX_MEGABYTES}");
        Ok(Self { fuel, memory: megabytes << 20 })
    }

    /// The limits of the task's own code, which a tight limit for the solution must not starve.
    pub(crate) fn for_task(&self) -> Self {
        Self { fuel: self.fuel.max(DEFAULT_SECONDS * SECOND), memory: MAX_MEGABYTES << 20 }
    }

    /// How many cases may run out of fuel before the rest are skipped.
    pub(crate) fn max_timeouts(&self) -> u64 {
        (DEFAULT_TIMEOUTS * DEFAULT_SECONDS * SECOND / self.fuel).max(DEFAULT_TIMEOUTS)
    }
}
