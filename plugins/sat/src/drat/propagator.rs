//! Unit propagation with two watched literals.
//!
//! Between steps the trail is the root: all that the live clauses imply by themselves. It is never
//! undone, so soundness needs the reason for each root literal to stay live, where RAT steps see it.

use crate::assignment::{Assignment, Value};
use crate::clauses::{Clauses, Handle};
use crate::fault::Checked;
use crate::refutation::Rule;
use crate::variables::{Clause, Lit, not};

/// The note that counts a clause's copies.
pub(super) const COPIES: usize = 0;

/// The note that says where the last search for a literal to watch ended.
const SEARCHED: usize = 1;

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
    /// By literal. A deleted clause's watches are dropped when they are next followed.
    watches: Vec<Vec<Watch>>,
    /// By variable: the clause that implied it last.
    reasons: Vec<Option<Handle>>,
    /// Whether the root has a conflict.
    refuted: bool,
}

impl Propagator {
    /// Makes room for a clause's variables.
    pub(super) fn cover(&mut self, clause: Clause<'_>) {
        self.assignment.cover(clause);
        self.watches.resize_with(clause.table_length(), Vec::new);
        self.reasons.resize(clause.table_length() / 2, None);
    }

    pub(super) fn is_refuted(&self) -> bool {
        self.refuted
    }

    /// The rule, if any, by which a clause may be added.
    pub(super) fn justify(&mut self, literals: &[Lit]) -> Option<Rule> {
        let root = self.assignment.trail().len();
        let implied = self.refuted
            || self.assignment.falsify(literals.iter().copied())
            || self.propagate(root);
        let rule = match implied {
            true => Some(Rule::Rup),
            false => literals.iter().any(|&pivot| self.is_rat(pivot)).then_some(Rule::Rat),
        };
        self.assignment.undo(root);
        rule
    }

    /// Whether every resolvent on `pivot` is implied. The clause's negation is assumed already.
    fn is_rat(&mut self, pivot: Lit) -> bool {
        let others = self.clauses.containing(not(pivot));
        others.into_iter().all(|other| self.implies_resolvent(other, not(pivot)))
    }

    /// Whether also assuming the negation of `other`, but for `resolved`, leads to a conflict.
    fn implies_resolvent(&mut self, other: Handle, resolved: Lit) -> bool {
        let start = self.assignment.trail().len();
        let literals = self.clauses.literals(other).iter().copied();
        let conflict = self.assignment.falsify(literals.filter(|&literal| literal != resolved))
            || self.propagate(start);
        self.assignment.undo(start);
        conflict
    }

    pub(super) fn add(&mut self, literals: &[Lit]) -> Checked<Handle> {
        let handle = self.clauses.add([1, 0], literals)?;
        self.attach(handle);
        Ok(handle)
    }

    /// Deletes a clause and says so, unless it is a unit or the reason for a root literal.
    pub(super) fn delete(&mut self, handle: Handle) -> bool {
        if self.clauses.literals(handle).len() < 2 || self.is_reason(handle) {
            return false;
        }
        self.clauses.delete(handle);
        true
    }

    /// Drops the deleted clauses, which makes every handle stale.
    pub(super) fn compact(&mut self) {
        let was_reason: Vec<bool> = self.clauses.handles().map(|old| self.is_reason(old)).collect();
        self.clauses.compact();
        self.watches.fill_with(Vec::new);
        let handles: Vec<Handle> = self.clauses.handles().collect();
        for (handle, was_reason) in handles.into_iter().zip(was_reason) {
            if was_reason {
                self.reasons[self.clauses.literals(handle)[0] as usize / 2] = Some(handle);
            }
            self.attach(handle);
        }
    }

    /// The literal that a clause implies is its first.
    fn is_reason(&self, handle: Handle) -> bool {
        self.clauses.literals(handle).first().is_some_and(|&first| {
            self.assignment.value(first) == Value::True
                && self.reasons[first as usize / 2] == Some(handle)
        })
    }

    /// Watches a clause, or propagates it if it is a unit at the root.
    fn attach(&mut self, handle: Handle) {
        let Some((_, literals)) = self.clauses.get_mut(handle) else { return };
        let mut open = 0;
        for index in 0..literals.len() {
            if open < 2 && self.assignment.value(literals[index]) != Value::False {
                literals.swap(open, index);
                open += 1;
            }
        }
        match literals[..open] {
            [] => self.refuted = true,
            [unit] if self.assignment.value(unit) == Value::True => {}
            [unit] => {
                let start = self.assignment.trail().len();
                self.assignment.set(unit);
                self.reasons[unit as usize / 2] = Some(handle);
                self.refuted |= self.propagate(start);
            }
            [first, second, ..] => {
                self.watches[first as usize].push(Watch { blocker: second, clause: handle });
                self.watches[second as usize].push(Watch { blocker: first, clause: handle });
            }
        }
    }

    /// Propagates the trail from `next` on, and says whether there is a conflict.
    fn propagate(&mut self, mut next: usize) -> bool {
        while let Some(&literal) = self.assignment.trail().get(next) {
            next += 1;
            let falsified = not(literal);
            let mut watches = std::mem::take(&mut self.watches[falsified as usize]);
            let conflict = self.visit(falsified, &mut watches);
            self.watches[falsified as usize] = watches;
            if conflict {
                return true;
            }
        }
        false
    }

    /// Follows the watches of a literal that became false, and says whether a clause is false.
    #[inline]
    fn visit(&mut self, falsified: Lit, watches: &mut Vec<Watch>) -> bool {
        let mut at = 0;
        loop {
            let values = self.assignment.values();
            let is_due = |watch: &Watch| values[watch.blocker as usize] != Value::True;
            let Some(skipped) = watches[at..].iter().position(is_due) else { return false };
            at += skipped;
            let clause = watches[at].clause;
            let Some((notes, [first, second, rest @ ..])) = self.clauses.get_mut(clause) else {
                watches.swap_remove(at);
                continue;
            };
            let other = *first ^ *second ^ falsified;
            if values[other as usize] == Value::True {
                watches[at].blocker = other;
                at += 1;
                continue;
            }
            (*first, *second) = (other, falsified);

            // Going on from the last search keeps a long clause from taking quadratic time.
            let (before, after) = rest.split_at(notes[SEARCHED] as usize);
            let is_open = |&literal: &Lit| values[literal as usize] != Value::False;
            let found = after.iter().position(is_open).map(|index| before.len() + index);
            if let Some(index) = found.or_else(|| before.iter().position(is_open)) {
                notes[SEARCHED] = index as u32;
                if values[rest[index] as usize] == Value::True {
                    watches[at].blocker = rest[index];
                    at += 1;
                } else {
                    std::mem::swap(second, &mut rest[index]);
                    self.watches[*second as usize].push(Watch { blocker: other, clause });
                    watches.swap_remove(at);
                }
            } else if values[other as usize] == Value::False {
                return true;
            } else {
                self.assignment.set(other);
                self.reasons[other as usize / 2] = Some(clause);
                at += 1;
            }
        }
    }
}
