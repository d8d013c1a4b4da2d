//! Unit propagation with two watched literals.
//!
//! Between steps the trail is the root: all that the live clauses imply by themselves. It is never
//! undone, so soundness needs the reason for each root literal to stay live, where RAT steps see it.
//!
//! Most of a step's conflict comes from clauses that are new or were used lately. Those are *hot*,
//! and the watches of the *cold* rest are followed mainly when the hot ones have nothing more to give.

use super::status::{Flag, Status};
use crate::assignment::{Assignment, Value};
use crate::clauses::{Clauses, Handle};
use crate::fault::Checked;
use crate::refutation::Rule;
use crate::variables::{Clause, Lit, not};

/// Each step pays for rewatching this many clauses, which sets how soon unused ones go cold.
const COOLING: usize = 16;

/// The cold watches get one literal's turn for this many of the hot ones'. Otherwise every step could
/// run down a long hot chain, with its conflict one cold clause away.
const HOT_SHARE: usize = 256;

/// A clause's first two literals are watched.
#[derive(Clone, Copy)]
struct Watch {
    /// Another of the clause's literals. While it is true, the clause need not be looked at.
    blocker: Lit,
    clause: Handle,
}

#[derive(Default)]
pub(super) struct Propagator {
    pub(super) clauses: Clauses,
    assignment: Assignment,
    /// Cold, then hot, by literal. A deleted clause's watches, and a hot one's old cold watches, are
    /// dropped when they are next followed.
    watches: [Vec<Vec<Watch>>; 2],
    /// By variable: the clause that implied it, while it is set above the root.
    reasons: Vec<Option<Handle>>,
    /// The clauses that [`Self::warm`] has yet to look at.
    pending: Vec<Handle>,
    /// The steps since the watches were rebuilt.
    age: usize,
    /// Whether the root has a conflict.
    refuted: bool,
}

impl Propagator {
    /// Makes room for a clause's variables.
    pub(super) fn cover(&mut self, clause: Clause<'_>) {
        self.assignment.cover(clause);
        for tier in &mut self.watches {
            tier.resize_with(clause.table_length(), Vec::new);
        }
        self.reasons.resize(clause.table_length() / 2, None);
    }

    pub(super) fn is_refuted(&self) -> bool {
        self.refuted
    }

    /// The rule, if any, by which a clause may be added.
    pub(super) fn justify(&mut self, literals: &[Lit]) -> Option<Rule> {
        if self.refuted {
            return Some(Rule::Rup);
        }
        self.age += 1;
        if self.age * COOLING > self.clauses.live() + 4 * self.reasons.len() {
            self.rewatch();
        }
        let root = self.assignment.trail().len();
        let rule = match self.assignment.falsify(literals.iter().copied()) || self.conflicts(root) {
            true => Some(Rule::Rup),
            false => literals.iter().any(|&pivot| self.is_rat(pivot)).then_some(Rule::Rat),
        };
        self.undo(root);
        rule
    }

    pub(super) fn add(&mut self, literals: &[Lit]) -> Checked<Handle> {
        let handle = self.clauses.add([0, 0], literals)?;
        self.attach(handle, true);
        Ok(handle)
    }

    /// The status of a clause, unless it is deleted.
    pub(super) fn status(&mut self, handle: Handle) -> Option<Status<'_>> {
        self.clauses.get_mut(handle).map(|(notes, _)| Status(notes))
    }

    /// Deletes a clause and says so, unless it is a unit or the reason for a root literal.
    pub(super) fn delete(&mut self, handle: Handle) -> bool {
        let free = self.clauses.literals(handle).len() > 1
            && self.status(handle).is_some_and(|status| !status.is(Flag::Locked));
        if free {
            self.clauses.delete(handle);
        }
        free
    }

    /// Drops the deleted clauses, which makes every handle stale.
    pub(super) fn compact(&mut self) {
        self.clauses.compact();
        self.watches.iter_mut().for_each(|tier| tier.fill_with(Vec::new));
        self.rewatch();
    }

    /// Whether every resolvent on `pivot` is implied. The clause's negation is assumed already.
    fn is_rat(&mut self, pivot: Lit) -> bool {
        let start = self.assignment.trail().len();
        self.clauses.containing(not(pivot)).into_iter().all(|other| {
            let literals = self.clauses.literals(other).iter().copied();
            let implied = self.assignment.falsify(literals.filter(|&lit| lit != not(pivot)))
                || self.conflicts(start);
            self.undo(start);
            implied
        })
    }

    /// Whether propagating the trail from `start` on reaches a conflict.
    fn conflicts(&mut self, start: usize) -> bool {
        self.propagate(start).map(|conflict| self.warm(conflict)).is_some()
    }

    /// Makes hot the clauses that led to a conflict.
    fn warm(&mut self, conflict: Handle) {
        self.pending.push(conflict);
        while let Some(handle) = self.pending.pop() {
            let Some((notes, literals)) = self.clauses.get_mut(handle) else { continue };
            let mut status = Status(notes);
            status.replace(Flag::Used, true);
            if !status.replace(Flag::Hot, true) {
                watch(&mut self.watches[1], handle, literals);
            }
            let reasons = literals.iter().filter_map(|&lit| self.reasons[lit as usize / 2].take());
            self.pending.extend(reasons);
        }
    }

    fn undo(&mut self, length: usize) {
        for &literal in &self.assignment.trail()[length..] {
            self.reasons[literal as usize / 2] = None;
        }
        self.assignment.undo(length);
    }

    /// Rebuilds all the watches. Only the clauses used since the last time stay hot.
    fn rewatch(&mut self) {
        self.age = 0;
        self.watches.iter_mut().flatten().for_each(Vec::clear);
        for handle in self.clauses.handles().collect::<Vec<_>>() {
            let used = self.status(handle).is_some_and(|mut it| it.replace(Flag::Used, false));
            self.attach(handle, used);
        }
    }

    /// Watches a clause, or propagates it if it is a unit at the root.
    fn attach(&mut self, handle: Handle, hot: bool) {
        let Some((notes, literals)) = self.clauses.get_mut(handle) else { return };
        Status(notes).replace(Flag::Hot, hot);
        let mut open = 0;
        for index in 0..literals.len() {
            if self.assignment.value(literals[index]) != Value::False {
                literals.swap(open, index);
                open += 1;
                if open == 2 {
                    return watch(&mut self.watches[usize::from(hot)], handle, literals);
                }
            }
        }
        match literals[..open] {
            [] => self.refuted = true,
            [unit, ..] if self.assignment.value(unit) == Value::True => {}
            [unit, ..] => self.fix(unit, handle),
        }
    }

    /// Adds a literal and all that follows from it to the root, and locks their reasons.
    fn fix(&mut self, unit: Lit, reason: Handle) {
        let start = self.assignment.trail().len();
        self.assignment.set(unit);
        self.reasons[unit as usize / 2] = Some(reason);
        self.refuted |= self.propagate(start).is_some();
        for &literal in &self.assignment.trail()[start..] {
            let reason = self.reasons[literal as usize / 2].take();
            if let Some((notes, _)) = reason.and_then(|reason| self.clauses.get_mut(reason)) {
                Status(notes).replace(Flag::Locked, true);
            }
        }
    }

    /// Propagates the trail from `start` on, and returns a clause that is false if it meets one.
    fn propagate(&mut self, start: usize) -> Option<Handle> {
        let mut next = [start; 2];
        loop {
            let trail = self.assignment.trail();
            let turn = next[1] - start < HOT_SHARE * (next[0] - start + 1);
            let tier = usize::from(next[1] < trail.len() && turn);
            let falsified = not(*trail.get(next[tier])?);
            next[tier] += 1;
            let mut watches = std::mem::take(&mut self.watches[tier][falsified as usize]);
            let conflict = self.visit(falsified, &mut watches, tier == 1);
            self.watches[tier][falsified as usize] = watches;
            if conflict.is_some() {
                return conflict;
            }
        }
    }

    /// Follows one tier's watches of a literal that became false, as far as a clause that is false.
    #[inline]
    fn visit(&mut self, falsified: Lit, watches: &mut Vec<Watch>, hot: bool) -> Option<Handle> {
        let tier = &mut self.watches[usize::from(hot)];
        let mut at = 0;
        loop {
            let values = self.assignment.values();
            let is_due = |watch: &Watch| values[watch.blocker as usize] != Value::True;
            at += watches[at..].iter().position(is_due)?;
            let clause = watches[at].clause;
            let current = self.clauses.get_mut(clause).map(|(notes, rest)| (Status(notes), rest));
            let Some((mut status, [first, second, rest @ ..])) =
                current.filter(|(status, _)| status.is(Flag::Hot) == hot)
            else {
                watches.swap_remove(at);
                continue;
            };
            let other = *first ^ *second ^ falsified;
            if values[other as usize] == Value::True {
                watches[at].blocker = other;
                at += 1;
                continue;
            }

            // Going on from the last search keeps a long clause from taking quadratic time.
            let (before, after) = rest.split_at(*status.searched() as usize);
            let is_open = |&literal: &Lit| values[literal as usize] != Value::False;
            let found = after.iter().position(is_open).map(|index| before.len() + index);
            if let Some(index) = found.or_else(|| before.iter().position(is_open)) {
                *status.searched() = index as u32;
                let open = rest[index];
                if values[open as usize] == Value::True {
                    watches[at].blocker = open;
                    at += 1;
                } else {
                    (*first, *second, rest[index]) = (other, open, falsified);
                    tier[open as usize].push(Watch { blocker: other, clause });
                    watches.swap_remove(at);
                }
            } else if values[other as usize] == Value::False {
                return Some(clause);
            } else {
                self.assignment.set(other);
                self.reasons[other as usize / 2] = Some(clause);
                at += 1;
            }
        }
    }
}

fn watch(tier: &mut [Vec<Watch>], clause: Handle, literals: &[Lit]) {
    tier[literals[0] as usize].push(Watch { blocker: literals[1], clause });
    tier[literals[1] as usize].push(Watch { blocker: literals[0], clause });
}
