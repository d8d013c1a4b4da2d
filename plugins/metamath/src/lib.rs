//! A Metamath verifier, written to section 4.1 and appendix B of the Metamath book.
//!
//! Statements flow from `source` through `lexer`, `parser` and `files` to `builder`, which keeps the
//! `database` and the `scope`. Each proof goes to `verify` as soon as it is read. `docs/plugins/metamath.md`
//! states the rules and the limits.

mod builder;
mod check;
mod database;
mod expression;
mod fault;
mod files;
mod lexer;
mod parser;
mod prove;
mod scope;
mod source;
mod verify;

use fumehood_sdk::{Result, Verdict, input, verifier};

/// A database to check.
#[input]
pub struct Check {
    /// The `.mm` file. If it includes others with `$[ $]`, their folder must be mounted too.
    #[submission]
    pub database: String,
}

/// Verifies every statement and proof of a Metamath database. It takes the database's own axioms on
/// trust, so use `prove` to judge someone else's proof of a given statement.
#[verifier]
pub fn check(input: Check) -> Result<Verdict> {
    check::run(&input.database)
}

/// A challenge, and an attempt at it.
#[input]
pub struct Prove {
    /// The trusted database that states the goals.
    pub challenge: String,
    /// The untrusted proofs: either the goals' `$p` statements and any lemmas, or a whole copy of the
    /// challenge with those filled in. It may not add `$a` or `$c` statements.
    #[submission]
    pub submission: String,
    /// The labels of the `$p` statements to prove. The default is all whose proofs have a `?`.
    #[serde(default)]
    pub goals: Option<Vec<String>>,
    /// The only axioms that a goal may depend on, other than syntax. `*` matches any characters, as in
    /// `df-*`. The default is all of the challenge's.
    #[serde(default)]
    pub allowed_axioms: Option<Vec<String>>,
}

/// Checks that a submission proves a Metamath challenge's goals, exactly as they are stated and from
/// the challenge's axioms alone. Reports each goal's status and the axioms that it depends on.
#[verifier]
pub fn prove(input: Prove) -> Result<Verdict> {
    prove::run(&input)
}
