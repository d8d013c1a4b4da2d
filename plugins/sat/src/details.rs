//! The figures that a verdict carries.

use fumehood_sdk::output;

#[output]
#[derive(Default)]
pub(crate) struct Details {
    /// `satisfiable` or `unsatisfiable`, after a pass.
    pub(crate) proves: Option<&'static str>,
    /// The format that the certificate was read in.
    pub(crate) format: &'static str,
    /// The variables that the formula's header declares.
    pub(crate) variables: i64,
    /// The formula's clauses.
    pub(crate) clauses: i64,
    /// The added clauses that were verified, or the clauses that an assignment satisfies.
    pub(crate) steps: u64,
    /// Those steps that needed the RAT rule.
    pub(crate) rat_steps: u64,
    /// DRAT's deletions of clauses that were absent, or had to be kept.
    pub(crate) ignored_deletions: u64,
    /// The most clauses that were live at once.
    pub(crate) peak_clauses: usize,
}
