//! Variables, and how the branches of a statement change them.
//!
//! A branch is undone from a log of its assignments, so it costs what it changes and not the size of
//! its scope.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::value::Value;

/// The variables that a branch assigned, as it left them.
pub(super) type Changes = BTreeMap<String, Value>;

#[derive(Default)]
pub(super) struct Scope {
    variables: HashMap<String, Value>,
    /// Each assignment, with the value that it replaced.
    log: Vec<(String, Option<Value>)>,
    /// The names declared `global` or `nonlocal`.
    pub(super) shared: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct Scopes {
    pub(super) current: Scope,
    outer: Vec<Scope>,
}

impl Scopes {
    pub(super) fn enter(&mut self) {
        self.outer.push(std::mem::take(&mut self.current));
    }

    /// Leaves the current scope, and returns its variables.
    pub(super) fn leave(&mut self) -> Changes {
        let left = std::mem::replace(&mut self.current, self.outer.pop().unwrap_or_default());
        left.variables.into_iter().collect()
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        let mut scopes = std::iter::once(&self.current).chain(self.outer.iter().rev());
        scopes.find_map(|scope| scope.variables.get(name))
    }

    /// Whether only the current function can change the variable.
    pub(super) fn is_local(&self, name: &str) -> bool {
        !self.outer.is_empty() && self.current.variables.contains_key(name)
    }

    pub(super) fn set(&mut self, name: &str, value: Value) {
        let earlier = self.current.variables.insert(name.to_owned(), value);
        self.current.log.push((name.to_owned(), earlier));
    }

    pub(super) fn mark(&self) -> usize {
        self.current.log.len()
    }

    /// Takes back every assignment since a mark, and returns what they came to.
    pub(super) fn undo(&mut self, mark: usize) -> Changes {
        let mut changes = Changes::new();
        for (name, earlier) in self.current.log.drain(mark..).rev() {
            let undone = match earlier {
                Some(earlier) => self.current.variables.insert(name.clone(), earlier),
                None => self.current.variables.remove(&name),
            };
            changes.entry(name).or_insert(undone.unwrap_or_default());
        }
        changes
    }

    /// Carries on after any one of these branches.
    pub(super) fn merge(&mut self, branches: &[Changes]) {
        let mut merged: BTreeMap<&str, (Value, usize)> = BTreeMap::new();
        for (name, value) in branches.iter().flatten() {
            (merged.entry(name))
                .and_modify(|(so_far, count)| (*so_far, *count) = (so_far.or(value), *count + 1))
                .or_insert_with(|| (value.clone(), 1));
        }
        for (name, (value, count)) in merged {
            let value = match self.get(name) {
                _ if count == branches.len() => value,
                Some(before) => before.or(&value),
                // An attribute had some value before, even if this function did not set it.
                None if name.contains('.') => value.or(&Value::unknown()),
                None => value,
            };
            self.set(name, value);
        }
    }
}
