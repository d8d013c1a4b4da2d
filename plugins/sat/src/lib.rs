//! A checker for the certificates of SAT solvers: LRAT and DRAT proofs, and satisfying assignments.
//!
//! `read` streams the files, and `check` feeds them to `lrat`, `drat` or `model`. The two proof
//! checkers keep only the live clauses, in `clauses`. `docs/plugins/sat.md` states the rules and the limits.

mod assignment;
mod check;
mod clauses;
mod details;
mod drat;
mod fault;
mod lrat;
mod model;
mod read;
mod refutation;
mod variables;

use fumehood_sdk::{Result, Verdict, input, verifier};

/// A formula, and a solver's certificate for it.
#[input]
pub struct Check {
    /// The trusted formula, in DIMACS CNF. It may be compressed with gzip, bzip2 or xz.
    pub formula: String,
    /// The untrusted proof or assignment, which may be compressed too.
    #[submission]
    pub certificate: String,
    /// What the certificate must be: `lrat` or `drat`, in text or binary, to show that the formula is
    /// unsatisfiable, or `model` to show that it is satisfiable. The default is what it looks like.
    #[serde(default)]
    pub format: Option<Format>,
}

/// A kind of certificate.
#[input]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "doc comments would turn the schema's plain `enum` into a `oneOf`")]
pub enum Format {
    Lrat,
    Drat,
    Model,
}

impl Format {
    /// Its name in the input.
    fn name(self) -> &'static str {
        match self {
            Self::Lrat => "lrat",
            Self::Drat => "drat",
            Self::Model => "model",
        }
    }
}

/// Checks a SAT solver's answer for a DIMACS formula: an LRAT or DRAT proof that it is unsatisfiable,
/// or an assignment that satisfies it. After a pass, `details.proves` says which was shown.
#[verifier]
pub fn check(input: Check) -> Result<Verdict> {
    check::run(&input)
}
