//! What checking LRAT and DRAT have in common: load the formula, then take the steps in order.

use fumehood_sdk::Result;

use crate::details::Details;
use crate::fault::{Checked, counted, reject};
use crate::read::dimacs::Formula;
use crate::read::proof::{Reader, Step};

/// Why a clause may be added.
#[derive(PartialEq, Eq)]
pub(crate) enum Rule {
    /// Reverse unit propagation: the live clauses imply it.
    Rup,
    /// It is a resolution asymmetric tautology: if the live clauses are satisfiable, they stay so.
    Rat,
}

pub(crate) trait Checker: Default {
    fn read(reader: &mut Reader, step: &mut Step) -> Checked<bool>;

    /// Adds one of the formula's clauses.
    fn assume(&mut self, id: i64, literals: &[i64]) -> Checked;

    /// Checks a clause, and adds it.
    fn derive(&mut self, step: &Step) -> Checked<Rule>;

    /// Says whether the deletion was carried out.
    fn delete(&mut self, step: &Step) -> Checked<bool>;

    /// Whether the empty clause follows from the steps so far, though none of them states it.
    fn has_conflict(&self) -> bool;

    /// The most clauses that were live at once.
    fn peak(&self) -> usize;
}

/// The outer error is the formula's, and the inner one the proof's.
pub(crate) fn check<C: Checker>(
    formula: &mut Formula,
    reader: &mut Reader,
    details: &mut Details,
) -> Result<Checked> {
    let mut checker = C::default();
    let mut given_empty_clause = false;
    formula.for_each(|clause| {
        given_empty_clause |= clause.literals.is_empty();
        checker.assume(clause.id, clause.literals)
    })?;
    let outcome = follow(&mut checker, reader, details, given_empty_clause);
    details.peak_clauses = checker.peak();
    Ok(outcome)
}

fn follow<C: Checker>(
    checker: &mut C,
    reader: &mut Reader,
    details: &mut Details,
    given_empty_clause: bool,
) -> Checked {
    let mut step = Step::default();
    while C::read(reader, &mut step)? {
        if step.deletes {
            details.ignored_deletions += u64::from(!checker.delete(&step)?);
            continue;
        }
        details.rat_steps += u64::from(checker.derive(&step)? == Rule::Rat);
        details.steps += 1;
        if step.literals.is_empty() {
            // Nothing later can matter, but a damaged file should not pass.
            while C::read(reader, &mut step)? {}
            return Ok(());
        }
    }
    match details.steps {
        // For such a formula, CaDiCaL's proof is empty.
        _ if given_empty_clause => Ok(()),
        0 => reject!("the proof adds no clause, so it does not derive the empty one"),
        _ if checker.has_conflict() => Ok(()),
        steps => reject!(
            "the proof ends without the empty clause, after {}; it is cut short, or the solver \
             did not finish",
            counted(steps, "valid step")
        ),
    }
}
