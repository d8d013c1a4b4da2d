//! One memory limit over all of a run's memories and tables.

use fumehood_format::{Action, Denial};

use super::Machine;
use crate::halt::Halt;
use crate::profile::{MAX_TABLE, TABLE_ELEMENT};
use crate::transcript::Step;

#[derive(Default)]
pub struct Memory {
    /// Nothing shrinks before the run ends, so this is also the peak.
    pub used: u64,
    pub refused: bool,
}

/// Growth is decided by policy alone, so that the guest never sees how the computer is doing. `most`
/// is the limit that the guest itself declared.
impl Machine {
    /// Whether a memory may grow from one size to another, in bytes.
    pub fn grow_memory(
        &mut self,
        from: usize,
        to: usize,
        most: Option<usize>,
    ) -> Result<bool, Halt> {
        self.grow(to.saturating_sub(from) as u64, true, most.is_none_or(|most| to <= most))
    }

    /// Whether a table may grow from one size to another, in elements.
    pub fn grow_table(
        &mut self,
        from: usize,
        to: usize,
        most: Option<usize>,
    ) -> Result<bool, Halt> {
        let bytes = TABLE_ELEMENT.saturating_mul(to.saturating_sub(from) as u64);
        self.grow(bytes, to <= MAX_TABLE, most.is_none_or(|most| to <= most))
    }

    fn grow(&mut self, bytes: u64, allowed: bool, possible: bool) -> Result<bool, Halt> {
        let total = self.memory.used.saturating_add(bytes);
        if total > self.limits.memory || !allowed {
            return self.operation(|machine| {
                machine.memory.refused = true;
                machine.recorder.note(Step::Refused { bytes });
                machine.recorder.deny(Action::Grow, Denial::Memory, String::new());
                Ok(false)
            });
        }
        if possible && total > self.ceiling.memory {
            return Err(Halt::Ceiling("--memory"));
        }
        if possible {
            self.memory.used = total;
        }
        Ok(possible)
    }
}
