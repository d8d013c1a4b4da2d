//! Numbers variables as they first appear, so that a file with a huge one takes no more memory.

use std::collections::BTreeMap;

use crate::fault::{Checked, over_limit, reject};

/// The highest variable that DIMACS can name.
pub(crate) const MAX_NUMBER: i64 = i32::MAX as i64;

/// The most distinct variables.
const MAX_VARIABLES: usize = 1 << 24;

/// Twice a variable's index, plus one if it is negated. Index 0 is not used.
pub(crate) type Lit = u32;

#[inline]
pub(crate) fn not(literal: Lit) -> Lit {
    literal ^ 1
}

pub(crate) struct Variables {
    /// The positive literal for each number, or 0. It grows no faster than the variables in use.
    dense: Vec<Lit>,
    /// The same for the numbers beyond `dense`.
    sparse: BTreeMap<usize, Lit>,
    /// The literals of the clause that [`Self::clause`] made last.
    marked: Vec<bool>,
    clause: Vec<Lit>,
}

impl Default for Variables {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: BTreeMap::new(), marked: vec![false; 2], clause: vec![] }
    }
}

/// A clause with each literal once, in the order written.
#[derive(Clone, Copy)]
pub(crate) struct Clause<'a> {
    pub(crate) literals: &'a [Lit],
    marked: &'a [bool],
}

impl Clause<'_> {
    #[inline]
    pub(crate) fn contains(self, literal: Lit) -> bool {
        self.marked[literal as usize]
    }

    pub(crate) fn is_tautology(self) -> bool {
        self.literals.iter().any(|&literal| self.contains(not(literal)))
    }

    /// The length of a table with a place for each literal seen so far, in any clause.
    pub(crate) fn table_length(self) -> usize {
        self.marked.len()
    }
}

impl Variables {
    /// Translates a clause as it is written.
    pub(crate) fn clause(&mut self, numbers: &[i64]) -> Checked<Clause<'_>> {
        for &literal in &self.clause {
            self.marked[literal as usize] = false;
        }
        self.clause.clear();
        for &number in numbers {
            let literal = self.literal(number)?;
            if !std::mem::replace(&mut self.marked[literal as usize], true) {
                self.clause.push(literal);
            }
        }
        Ok(Clause { literals: &self.clause, marked: &self.marked })
    }

    /// Translates a literal, and gives its variable an index if it has none.
    #[inline]
    fn literal(&mut self, number: i64) -> Checked<Lit> {
        match self.find(number) {
            Some(literal) => Ok(literal),
            None => Ok(self.introduce(number)? | Lit::from(number < 0)),
        }
    }

    /// Translates a literal whose variable has been seen.
    #[inline]
    pub(crate) fn find(&self, number: i64) -> Option<Lit> {
        let variable = usize::try_from(number.unsigned_abs()).ok()?;
        let positive = *self.dense.get(variable).or_else(|| self.sparse.get(&variable))?;
        (positive != 0).then_some(positive | Lit::from(number < 0))
    }

    #[cold]
    fn introduce(&mut self, number: i64) -> Checked<Lit> {
        if number.abs() > MAX_NUMBER {
            reject!("literal {number} is beyond {MAX_NUMBER}, the highest variable");
        }
        let (variable, count) = (number.unsigned_abs() as usize, self.marked.len() / 2);
        if count > MAX_VARIABLES {
            return Err(over_limit(MAX_VARIABLES, "distinct variables"));
        }
        let positive = self.marked.len() as Lit;
        self.marked.extend([false; 2]);

        if self.dense.len() < 2 * count {
            self.dense.resize((4 * count).max(1 << 12), 0);
            let beyond = self.sparse.split_off(&self.dense.len());
            for (variable, positive) in std::mem::replace(&mut self.sparse, beyond) {
                self.dense[variable] = positive;
            }
        }
        match self.dense.get_mut(variable) {
            Some(place) => *place = positive,
            None => drop(self.sparse.insert(variable, positive)),
        }
        Ok(positive)
    }
}
