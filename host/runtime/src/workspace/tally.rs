//! What carries on from one of a workspace's calls to the next, besides its files.

use fumehood_record::internal::CollectionFiles;

use crate::{Result, profile};

#[derive(Clone, Copy)]
pub(crate) struct Tally {
    /// How many calls have begun, which is the next one's seed.
    pub(crate) calls: u64,
    /// Where the next call's clock starts.
    pub(crate) clock: u64,
    pub(crate) spent: Spent,
}

/// What has been taken from the budget in the current period.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    /// When the period began, in microseconds since 1970.
    pub(crate) since_us: u64,
    pub(crate) calls: u64,
    pub(crate) fuel: u64,
    pub(crate) time_us: u64,
}

impl Tally {
    pub(super) fn read(files: &CollectionFiles) -> Result<Self> {
        let note = files.note()?;
        let [calls, clock, since_us, spent_calls, fuel, time_us] = std::array::from_fn(|at| {
            note.as_chunks().0.get(at).map_or(0, |n| u64::from_le_bytes(*n))
        });
        let spent = Spent { since_us, calls: spent_calls, fuel, time_us };
        Ok(Self { calls, clock: clock.max(profile::CLOCK_START), spent })
    }

    pub(super) fn write(&self, files: &CollectionFiles) -> Result<()> {
        let Self { calls, clock, spent } = *self;
        let numbers = [calls, clock, spent.since_us, spent.calls, spent.fuel, spent.time_us];
        Ok(files.set_note(numbers.map(u64::to_le_bytes).as_flattened())?)
    }
}
