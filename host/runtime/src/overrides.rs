//! Limits as options, batch lines and toolbox files give them: any of them, or none.

use fumehood_record::units::{Count, Size, Time};
use fumehood_record::{Budget, Limits};

/// The limits that were given, each named as its option of `fumehood run`.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "the options describe them")]
pub struct Overrides {
    pub fuel: Option<Count>,
    pub memory: Option<Size>,
    pub timeout: Option<Time>,
    pub stack: Option<Size>,
    pub max_output: Option<Size>,
    pub max_scratch: Option<Size>,
    pub max_read: Option<Size>,
}

impl Overrides {
    /// Sets the limits that were given, and leaves the rest.
    pub fn apply(self, limits: &mut Limits, budget: &mut Budget) {
        budget.timeout_us = self.timeout.map_or(budget.timeout_us, Time::micros);
        budget.fuel = self.fuel.map_or(budget.fuel, |Count(fuel)| fuel);
        for (given, limit) in [
            (self.memory, &mut limits.memory),
            (self.stack, &mut budget.stack),
            (self.max_output, &mut limits.output),
            (self.max_scratch, &mut limits.scratch),
            (self.max_read, &mut limits.read),
        ] {
            *limit = given.map_or(*limit, |Size(size)| size);
        }
    }
}
