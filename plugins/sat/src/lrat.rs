//! LRAT: each step names the clauses that justify it, so nothing is searched for.

use hashbrown::HashTable;

use crate::assignment::{Assignment, Value};
use crate::clauses::{Clauses, Handle, hash};
use crate::fault::{Checked, Fault, quoted, reject};
use crate::read::proof::{Reader, Step};
use crate::refutation::{Checker, Rule};
use crate::variables::{Clause, Lit, Variables, not};

#[derive(Default)]
pub(crate) struct Lrat {
    variables: Variables,
    database: Database,
    /// Empty between steps.
    assignment: Assignment,
}

impl Checker for Lrat {
    fn read(reader: &mut Reader, step: &mut Step) -> Checked<bool> {
        reader.lrat(step)
    }

    fn assume(&mut self, id: i64, literals: &[i64]) -> Checked {
        self.database.add(id, self.variables.clause(literals)?)
    }

    fn derive(&mut self, step: &Step) -> Checked<Rule> {
        let (id, last) = (step.id, self.database.last_id);
        if id <= last {
            reject!("clause id {id} is not new: ids must increase, and the last was {last}");
        }
        let clause = self.variables.clause(&step.literals)?;
        self.assignment.cover(clause);
        let rule = justify(&mut self.database, &mut self.assignment, clause, &step.hints);
        let rule = rule.map_err(|fault| match fault {
            Fault::Invalid(why) => {
                Fault::Invalid(format!("clause {id}, {}: {why}", quoted(&step.literals)))
            }
            other => other,
        })?;
        self.assignment.undo(0);
        self.database.add(id, clause)?;
        Ok(rule)
    }

    fn delete(&mut self, step: &Step) -> Checked<bool> {
        step.hints.iter().try_for_each(|&id| self.database.delete(id))?;
        Ok(true)
    }

    fn has_conflict(&self) -> bool {
        false
    }

    fn peak(&self) -> usize {
        self.database.clauses.peak()
    }
}

/// The hints are a chain for the clause itself, then a group for each clause that a RAT step
/// resolves with: its id negated, and a chain for the resolvent.
fn justify(
    database: &mut Database,
    assignment: &mut Assignment,
    clause: Clause<'_>,
    hints: &[i64],
) -> Checked<Rule> {
    let tautology = assignment.falsify(clause.literals.iter().copied());
    let (chain, groups) = hints.split_at(hints.iter().take_while(|&&hint| hint > 0).count());
    if follow(database, assignment, chain, tautology)? {
        database.require(groups)?;
        return Ok(Rule::Rup);
    }
    let Some(&pivot) = clause.literals.first() else { reject!("its hints reach no conflict") };

    let mut covered = Vec::new();
    let shared = assignment.trail().len();
    for group in groups.chunk_by(|_, &next| next > 0) {
        let (id, chain) = (-group[0], &group[1..]);
        let handle = database.find(id)?;
        let literals = database.clauses.literals(handle);
        let rest = literals.iter().copied().filter(|&literal| literal != not(pivot));
        let satisfied = assignment.falsify(rest) || is_blocked(clause, pivot, literals);
        if !follow(database, assignment, chain, satisfied)? {
            reject!("the hints for its resolvent with clause {id} reach no conflict");
        }
        assignment.undo(shared);
        covered.push(handle);
    }

    covered.sort_unstable();
    for handle in database.clauses.containing(not(pivot)) {
        if covered.binary_search(&handle).is_err()
            && !is_blocked(clause, pivot, database.clauses.literals(handle))
        {
            match groups {
                [] => reject!("its hints reach no conflict"),
                _ => reject!(
                    "its RAT hints leave out clause {}, which has the negation of its first literal",
                    id_of(&database.clauses, handle)
                ),
            }
        }
    }
    Ok(Rule::Rat)
}

/// Whether `other` is sure to hold once `pivot` is flipped in an assignment that falsifies `clause`.
fn is_blocked(clause: Clause<'_>, pivot: Lit, other: &[Lit]) -> bool {
    other.iter().any(|&literal| {
        literal == pivot || (literal != not(pivot) && clause.contains(not(literal)))
    })
}

/// Propagates each hint in turn, and says whether there is a conflict, or was one `already`.
fn follow(
    database: &Database,
    assignment: &mut Assignment,
    chain: &[i64],
    already: bool,
) -> Checked<bool> {
    let mut hints = chain.iter();
    if !already {
        loop {
            let Some(&id) = hints.next() else { return Ok(false) };
            let values = assignment.values();
            let literals = database.clauses.literals(database.find(id)?);
            // Without a branch for each literal, this is faster than stopping at the second.
            let (mut open, mut unit) = (0, 0);
            for &literal in literals {
                let is_open = u32::from(values[literal as usize] != Value::False);
                open += is_open;
                unit |= literal * is_open;
            }
            match open {
                0 => break,
                1 if assignment.value(unit) == Value::Unset => assignment.set(unit),
                1 => {}
                _ => reject!("hint {id} is not a unit: {open} of its literals are not false"),
            }
        }
    }
    database.require(hints.as_slice())?;
    Ok(true)
}

/// The live clauses by id. A clause's notes are its id.
#[derive(Default)]
struct Database {
    clauses: Clauses,
    by_id: HashTable<Handle>,
    last_id: i64,
    table_length: usize,
}

impl Database {
    fn add(&mut self, id: i64, clause: Clause<'_>) -> Checked {
        let handle = self.clauses.add([id as u32, (id >> 32) as u32], clause.literals)?;
        index(&mut self.by_id, &self.clauses, handle);
        self.last_id = id;
        self.table_length = clause.table_length();
        Ok(())
    }

    #[inline]
    fn find(&self, id: i64) -> Checked<Handle> {
        let found = self.by_id.find(hash(id as u64), |&handle| id_of(&self.clauses, handle) == id);
        found.copied().ok_or_else(|| not_live(id))
    }

    /// Hints that turn out not to be needed must still name live clauses.
    fn require(&self, hints: &[i64]) -> Checked {
        hints.iter().try_for_each(|hint| self.find(hint.abs()).map(drop))
    }

    fn delete(&mut self, id: i64) -> Checked {
        let found =
            self.by_id.find_entry(hash(id as u64), |&handle| id_of(&self.clauses, handle) == id);
        let Ok(entry) = found else {
            reject!("cannot delete clause {id}, which was never added or is deleted already");
        };
        self.clauses.delete(entry.remove().0);
        if self.clauses.is_sparse(self.table_length) {
            self.clauses.compact();
            self.by_id = HashTable::with_capacity(self.by_id.len());
            for handle in self.clauses.handles() {
                index(&mut self.by_id, &self.clauses, handle);
            }
        }
        Ok(())
    }
}

fn index(by_id: &mut HashTable<Handle>, clauses: &Clauses, handle: Handle) {
    let hash_of = |&handle: &Handle| hash(id_of(clauses, handle) as u64);
    by_id.insert_unique(hash_of(&handle), handle, hash_of);
}

#[inline]
fn id_of(clauses: &Clauses, handle: Handle) -> i64 {
    let [low, high] = clauses.notes(handle);
    i64::from(low) | (i64::from(high) << 32)
}

#[cold]
fn not_live(id: i64) -> Fault {
    Fault::Invalid(format!("hint {id} names a clause that was never added or is deleted"))
}
