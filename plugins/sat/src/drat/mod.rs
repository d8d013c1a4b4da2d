//! DRAT, checked forwards: unit propagation has to find each step's justification.

mod propagator;
mod status;

use hashbrown::HashTable;

use self::propagator::Propagator;
use crate::clauses::{Clauses, Handle, hash};
use crate::fault::{Checked, quoted, reject};
use crate::read::proof::{Reader, Step};
use crate::refutation::{Checker, Rule};
use crate::variables::{Clause, Lit, Variables};

#[derive(Default)]
pub(crate) struct Drat {
    variables: Variables,
    propagator: Propagator,
    /// The live clauses by their literals, in any order. Copies of a clause share an entry.
    index: HashTable<Handle>,
}

impl Checker for Drat {
    fn read(reader: &mut Reader, step: &mut Step) -> Checked<bool> {
        reader.drat(step)
    }

    fn assume(&mut self, _id: i64, literals: &[i64]) -> Checked {
        let clause = self.variables.clause(literals)?;
        self.propagator.cover(clause);
        add(&mut self.propagator, &mut self.index, clause)
    }

    fn derive(&mut self, step: &Step) -> Checked<Rule> {
        let clause = self.variables.clause(&step.literals)?;
        let propagator = &mut self.propagator;
        propagator.cover(clause);
        let Some(rule) = propagator.justify(clause.literals) else {
            if clause.literals.is_empty() {
                reject!("the empty clause does not follow: unit propagation reaches no conflict");
            }
            reject!(
                "clause {} does not follow by unit propagation, and is not RAT on any literal",
                quoted(&step.literals)
            );
        };
        add(propagator, &mut self.index, clause)?;
        Ok(rule)
    }

    fn delete(&mut self, step: &Step) -> Checked<bool> {
        let clause = self.variables.clause(&step.literals)?;
        let propagator = &mut self.propagator;
        propagator.cover(clause);
        if propagator.is_refuted() || clause.is_tautology() {
            return Ok(true);
        }
        let is_it = |&handle: &Handle| is_same(clause, propagator.clauses.literals(handle));
        let Ok(entry) = self.index.find_entry(hash_of(clause.literals), is_it) else {
            return Ok(false);
        };
        let handle = *entry.get();
        if propagator.status(handle).is_some_and(|mut status| status.remove_copy()) {
            return Ok(true);
        }
        if !propagator.delete(handle) {
            return Ok(false);
        }
        entry.remove();

        if propagator.clauses.is_sparse(clause.table_length()) {
            propagator.compact();
            self.index = HashTable::with_capacity(self.index.len());
            for handle in propagator.clauses.handles() {
                insert(&mut self.index, &propagator.clauses, handle);
            }
        }
        Ok(true)
    }

    fn has_conflict(&self) -> bool {
        self.propagator.is_refuted()
    }

    fn peak(&self) -> usize {
        self.propagator.clauses.peak()
    }
}

fn add(propagator: &mut Propagator, index: &mut HashTable<Handle>, clause: Clause<'_>) -> Checked {
    // After a conflict every clause follows, and a tautology never has any effect.
    if propagator.is_refuted() || clause.is_tautology() {
        return Ok(());
    }
    let is_it = |&handle: &Handle| is_same(clause, propagator.clauses.literals(handle));
    let copy = index.find(hash_of(clause.literals), is_it);
    if let Some(mut status) = copy.and_then(|&handle| propagator.status(handle)) {
        status.add_copy();
    } else {
        let handle = propagator.add(clause.literals)?;
        insert(index, &propagator.clauses, handle);
    }
    Ok(())
}

fn insert(index: &mut HashTable<Handle>, clauses: &Clauses, handle: Handle) {
    let hash_at = |&handle: &Handle| hash_of(clauses.literals(handle));
    index.insert_unique(hash_at(&handle), handle, hash_at);
}

fn is_same(clause: Clause<'_>, other: &[Lit]) -> bool {
    clause.literals.len() == other.len() && other.iter().all(|&literal| clause.contains(literal))
}

/// The same for any order of the literals.
fn hash_of(literals: &[Lit]) -> u64 {
    literals.iter().fold(0, |sum, &literal| sum.wrapping_add(hash(hash(literal.into()))))
}
