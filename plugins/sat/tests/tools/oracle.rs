//! The definitions of RUP, RAT and satisfiability, written with no thought for speed.

pub(crate) type Clause = Vec<i64>;

/// Unit propagation from some true literals.
pub(crate) struct Propagation {
    pub(crate) literals: Vec<i64>,
    /// The indices of the clauses that were units, and lastly of the conflict.
    pub(crate) used: Vec<usize>,
    pub(crate) conflict: bool,
}

pub(crate) fn propagate(clauses: &[Clause], mut literals: Vec<i64>) -> Propagation {
    let mut used = Vec::new();
    let mut conflict = literals.iter().any(|literal| literals.contains(&-literal));
    while !conflict {
        let next = clauses.iter().enumerate().find_map(|(index, clause)| {
            let mut open = clause.iter().filter(|&literal| !literals.contains(&-literal));
            match (open.next(), open.next()) {
                (None, _) => Some((index, None)),
                (Some(&unit), None) if !literals.contains(&unit) => Some((index, Some(unit))),
                _ => None,
            }
        });
        let Some((index, unit)) = next else { break };
        used.push(index);
        literals.extend(unit);
        conflict = unit.is_none();
    }
    Propagation { literals, used, conflict }
}

/// LRAT's hints for a clause, as positions counted from 1, if it is RUP, or RAT on `pivot`.
pub(crate) fn hints(clauses: &[Clause], clause: &[i64], pivot: Option<i64>) -> Option<Vec<i64>> {
    let position = |index: &usize| *index as i64 + 1;
    let shared = propagate(clauses, clause.iter().map(|literal| -literal).collect());
    let mut hints: Vec<i64> = shared.used.iter().map(position).collect();
    if shared.conflict {
        return Some(hints);
    }
    let pivot = pivot?;
    for (index, other) in clauses.iter().enumerate().filter(|(_, other)| other.contains(&-pivot)) {
        let rest = other.iter().filter(|&&literal| literal != -pivot).map(|literal| -literal);
        let resolvent = propagate(clauses, shared.literals.iter().copied().chain(rest).collect());
        if !resolvent.conflict {
            return None;
        }
        hints.push(-position(&index));
        hints.extend(resolvent.used.iter().map(position));
    }
    Some(hints)
}

pub(crate) fn is_satisfiable(variables: i64, clauses: &[Clause]) -> bool {
    (0..1 << variables).any(|bits: i64| {
        let holds = |&literal: &i64| (bits >> (literal.abs() - 1) & 1 == 1) == (literal > 0);
        clauses.iter().all(|clause| clause.iter().any(holds))
    })
}
