//! A partial assignment that can be undone in the order that it was made.

use crate::variables::{Clause, Lit, not};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Value {
    False,
    True,
    Unset,
}

#[derive(Default)]
pub(crate) struct Assignment {
    values: Vec<Value>,
    trail: Vec<Lit>,
}

impl Assignment {
    /// Makes room for a clause's variables.
    pub(crate) fn cover(&mut self, clause: Clause<'_>) {
        self.values.resize(clause.table_length(), Value::Unset);
    }

    /// Each literal's value, by its index.
    #[inline]
    pub(crate) fn values(&self) -> &[Value] {
        &self.values
    }

    #[inline]
    pub(crate) fn value(&self, literal: Lit) -> Value {
        self.values[literal as usize]
    }

    /// The true literals, in the order that they were set.
    #[inline]
    pub(crate) fn trail(&self) -> &[Lit] {
        &self.trail
    }

    /// Makes an unset literal true.
    #[inline]
    pub(crate) fn set(&mut self, literal: Lit) {
        self.values[literal as usize] = Value::True;
        self.values[not(literal) as usize] = Value::False;
        self.trail.push(literal);
    }

    /// Makes literals false, and says whether that is a conflict because one is true.
    #[inline]
    pub(crate) fn falsify(&mut self, literals: impl IntoIterator<Item = Lit>) -> bool {
        for literal in literals {
            match self.value(literal) {
                Value::True => return true,
                Value::False => {}
                Value::Unset => self.set(not(literal)),
            }
        }
        false
    }

    /// Keeps only the first `length` literals of the trail.
    pub(crate) fn undo(&mut self, length: usize) {
        for &literal in &self.trail[length..] {
            self.values[literal as usize] = Value::Unset;
            self.values[not(literal) as usize] = Value::Unset;
        }
        self.trail.truncate(length);
    }
}
