//! Waiting, and taking turns. One process runs at a time. It gives up its turn only at a call that
//! must wait, and the turn goes to the next by number that can go on.

use super::{Machine, ProcessId, Trigger};
use crate::halt::Halt;
use crate::profile::{CLOCK_STEP, price};
use crate::transcript::Step;

impl Trigger {
    fn time(&self) -> Option<u64> {
        match self {
            Self::Time(time) => Some(*time),
            _ => None,
        }
    }
}

impl Machine {
    /// Whether something has come by a monotonic time.
    pub(super) fn has_come(&self, trigger: Trigger, now: u64) -> bool {
        match trigger {
            Trigger::Now => true,
            Trigger::Time(time) => time <= now,
            Trigger::Readable(pipe) => self.pipes.is_readable(pipe),
            Trigger::Writable(pipe) => self.pipes.is_writable(pipe),
            Trigger::Ended(process) => !self.is_alive(process),
        }
    }

    /// Whether something has come, without waiting for it. A process that asks again and again still
    /// lets the others run.
    pub fn is_ready(&mut self, trigger: Trigger) -> Result<bool, Halt> {
        if !self.has_come(trigger, self.clock.after(CLOCK_STEP)) {
            self.give_way()?;
        }
        let now = self.monotonic_now();
        Ok(self.has_come(trigger, now))
    }

    /// Waits for the first of some things, and returns the index of each that has come.
    pub fn wait(&mut self, triggers: &[Trigger]) -> Result<Vec<u32>, Halt> {
        self.charge(price::ITEM * triggers.len() as u64);
        // A step even when something is ready, or a loop over a stream and a timer would never end.
        let mut now = self.clock.after(CLOCK_STEP);
        let has_event = |one: &Trigger| one.time().is_none() && self.has_come(*one, now);
        if !triggers.iter().any(has_event) {
            match triggers.iter().filter_map(Trigger::time).min() {
                Some(first) if self.processes.waiting.is_empty() => now = now.max(first),
                Some(first) if first <= now => self.give_way()?,
                _ => return Err(self.block(triggers.to_vec())),
            }
        }
        self.clock.elapsed = now;
        let come = (0..).zip(triggers).filter(|(_, trigger)| self.has_come(**trigger, now));
        let ready: Vec<u32> = come.map(|(index, _)| index).collect();
        self.recorder.note(Step::Wait { now, ready: &ready });
        Ok(ready)
    }

    /// The monotonic time at which a timeout ends. A call that waits is made again at each of its
    /// turns, and its timeout still counts from the first.
    pub(crate) fn end_of_timeout(&self, timeout: u64) -> u64 {
        self.process.waiting_since.unwrap_or(self.clock.elapsed).saturating_add(timeout)
    }

    /// Gives the other processes one turn, if the current call has not yet done so.
    pub fn give_way(&mut self) -> Result<(), Halt> {
        if self.processes.waiting.is_empty() || self.process.waiting_since.is_some() {
            return Ok(());
        }
        Err(self.block(vec![Trigger::Now]))
    }

    /// Makes the current call wait. It must not have changed anything yet.
    pub(super) fn block(&mut self, triggers: Vec<Trigger>) -> Halt {
        let others: usize = self.processes.waiting.values().map(|(_, own)| own.len()).sum();
        self.charge(price::TURN + price::ITEM * (others + triggers.len()) as u64);
        self.process.waiting_since.get_or_insert(self.clock.elapsed);
        self.blocked_on = Some(triggers);
        Halt::Blocked
    }

    /// Whether the running process has made a call that must wait.
    pub fn is_blocked(&self) -> bool {
        self.blocked_on.is_some()
    }

    /// Passes the turn on, once the running process is blocked or has ended. If all wait, the clock
    /// jumps to the first time that one waits for.
    pub fn next_turn(&mut self) -> Result<(), Halt> {
        self.settle_fuel();
        let last = self.process.id;
        let blocked_on = self.blocked_on.take().unwrap_or_default();
        let (next, now) = self.next_due(&blocked_on).ok_or(Halt::Deadlock)?;
        self.clock.elapsed = self.clock.elapsed.max(now - CLOCK_STEP);
        if let Some((process, _)) = self.processes.waiting.remove(&next) {
            let previous = std::mem::replace(&mut self.process, process);
            if self.is_alive(last) {
                self.processes.waiting.insert(last, (previous, blocked_on));
            }
        }
        self.refuel();
        Ok(())
    }

    /// The next process that can go on, and the time at which it can. The running one comes last.
    fn next_due(&self, blocked_on: &[Trigger]) -> Option<(ProcessId, u64)> {
        let (last, waiting) = (self.process.id, &self.processes.waiting);
        let others = waiting.range(last..).chain(waiting.range(..last));
        let in_turn =
            others.map(|(id, (_, triggers))| (*id, &triggers[..])).chain([(last, blocked_on)]);
        let first_due = |now| {
            let mut all = in_turn.clone();
            let due = all.find(|(_, triggers)| triggers.iter().any(|one| self.has_come(*one, now)));
            due.map(|(id, _)| (id, now))
        };
        first_due(self.clock.after(CLOCK_STEP)).or_else(|| {
            let all = in_turn.clone().flat_map(|(_, triggers)| triggers);
            first_due(all.filter_map(Trigger::time).min()?)
        })
    }
}
