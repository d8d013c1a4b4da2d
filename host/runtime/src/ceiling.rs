//! The limits of a replay, which are the receiver's and never the record's.

use fumehood_record::{Budget, Limits, RunId, Source, Store};

use crate::Result;

/// The most that a replay may use, whatever its record asks for. The default is a run's defaults.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Ceiling {
    /// Memory and quotas.
    pub limits: Limits,
    /// Fuel, stack and time.
    pub budget: Budget,
}

impl Ceiling {
    /// The ceiling for a stored run: room for it if it was executed here, and else the default.
    pub fn for_run(store: &Store, run: RunId) -> Result<Self> {
        match store.latest(run)?.imported_us {
            None => Self::fitting(store, run),
            Some(_) => Ok(Self::default()),
        }
    }

    /// Room for a run that is trusted, such as one executed here, and for those that it called.
    pub fn fitting(source: &dyn Source, run: RunId) -> Result<Self> {
        let Self { mut limits, mut budget } = Self::default();
        for run in source.with_descendants(&[run])? {
            let (asked, given) = (source.record(run)?.request.limits, source.receipt(run)?.budget);
            for (room, needed) in [
                (&mut limits.memory, asked.memory),
                (&mut limits.output, asked.output),
                (&mut limits.scratch, asked.scratch),
                (&mut budget.fuel, given.fuel.saturating_mul(2)),
                (&mut budget.stack, given.stack),
                (&mut budget.timeout_us, given.timeout_us.saturating_mul(2)),
            ] {
                *room = needed.max(*room);
            }
        }
        Ok(Self { limits, budget })
    }
}
