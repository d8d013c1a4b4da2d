//! The virtual clock: it steps on each read and jumps on sleep.

use super::Machine;
use crate::profile::{CLOCK_STEP, price};
use crate::transcript::Step;

pub struct Clock {
    /// The wall time at the start, in nanoseconds since 1970.
    start: u64,
    /// The monotonic time, in nanoseconds.
    elapsed: u64,
}

impl Clock {
    pub(super) fn new(start: u64) -> Self {
        Self { start, elapsed: 0 }
    }

    /// The monotonic time that lies this far ahead.
    pub fn after(&self, duration: u64) -> u64 {
        self.elapsed.saturating_add(duration)
    }

    /// The monotonic time at which the wall clock shows this.
    pub fn at_wall_time(&self, wall: u64) -> u64 {
        wall.saturating_sub(self.start)
    }
}

impl Machine {
    pub fn monotonic_now(&mut self) -> u64 {
        self.clock.elapsed = self.clock.after(CLOCK_STEP);
        self.recorder.note(Step::Clock { now: self.clock.elapsed });
        self.clock.elapsed
    }

    pub fn wall_now(&mut self) -> u64 {
        self.monotonic_now().saturating_add(self.clock.start)
    }

    /// Waits for the first of some monotonic times, and returns the index of each that has come.
    /// Whatever is always ready, as streams are, waits for time 0.
    pub fn wait(&mut self, times: &[u64]) -> Vec<u32> {
        self.charge(price::ITEM * times.len() as u64);
        let first = times.iter().min().copied().unwrap_or(0);
        // A step even when something is ready, or a loop over a stream and a timer would never end.
        self.clock.elapsed = self.clock.after(CLOCK_STEP).max(first);
        let come = (0..).zip(times).filter(|(_, at)| **at <= self.clock.elapsed);
        let ready: Vec<u32> = come.map(|(index, _)| index).collect();
        self.recorder.note(Step::Wait { now: self.clock.elapsed, ready: &ready });
        ready
    }
}
