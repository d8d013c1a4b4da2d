//! The virtual clock: it steps on each read and jumps on sleep.

use super::Machine;
use crate::profile::CLOCK_STEP;
use crate::transcript::Step;

pub struct Clock {
    /// The wall time at the start, in nanoseconds since 1970.
    start: u64,
    /// The monotonic time, in nanoseconds.
    pub(super) elapsed: u64,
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
}
