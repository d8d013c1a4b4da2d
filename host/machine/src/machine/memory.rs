//! One memory limit over all of a run's memories, tables and exceptions, and its processes' stacks.

use fumehood_format::{Action, Denial};

use super::Machine;
use crate::halt::Halt;
use crate::profile::{MAX_TABLE, TABLE_ELEMENT};
use crate::transcript::Step;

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
        if bytes > self.memory_room() || !allowed {
            return self.operation(|machine| {
                machine.process.was_refused_memory = true;
                machine.recorder.note(Step::Refused { bytes });
                machine.recorder.deny(Action::Grow, Denial::Memory, String::new());
                Ok(false)
            });
        }
        if possible {
            self.take_memory(bytes)?;
        }
        Ok(possible)
    }

    /// The most that the running process and those that it starts may hold.
    pub(super) fn memory_limit(&self) -> u64 {
        let shares = self.processes.lineage(self.process.id).map(|id| &self.processes.shares[id.0]);
        shares.map(|share| share.memory_limit).min().unwrap_or(0)
    }

    /// How many more bytes the running process may take.
    pub fn memory_room(&self) -> u64 {
        let shares = self.processes.lineage(self.process.id).map(|id| &self.processes.shares[id.0]);
        shares.map(|share| share.memory_limit.saturating_sub(share.memory_used)).min().unwrap_or(0)
    }

    /// How many more bytes this computer will give the run.
    pub fn room_below_ceiling(&self) -> u64 {
        self.ceiling.memory.saturating_sub(self.processes.shares[0].memory_used)
    }

    /// Counts bytes that there is room for as the running process's, until it ends.
    pub fn take_memory(&mut self, bytes: u64) -> Result<(), Halt> {
        if bytes > self.room_below_ceiling() {
            return Err(Halt::Ceiling("--memory"));
        }
        self.processes.draw_on(self.process.id, |share| {
            share.memory_used += bytes;
            share.peak_memory = share.peak_memory.max(share.memory_used);
        });
        Ok(())
    }

    /// The most that the run has held at once, in bytes.
    pub fn peak_memory(&self) -> u64 {
        self.processes.shares[0].peak_memory
    }
}
