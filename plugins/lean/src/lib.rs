//! An independent kernel for Lean 4, which reads lean4export's formats 3.1.0 and 3.2.0.
//!
//! `export` reads a file into flat tables. `kernel` checks each declaration, on hash-consed copies in
//! `terms`. `prove` compares a submission with a challenge. `docs/plugins/lean.md` states the rules and the
//! limits.

mod check;
mod export;
mod fault;
mod kernel;
mod level;
mod name;
mod prove;
mod shape;
mod terms;

use fumehood_sdk::{Result, Verdict, input, verifier};

/// An export to check.
#[input]
pub struct Check {
    /// The file that lean4export wrote, in format 3.1.0 or 3.2.0.
    #[submission]
    pub export: String,
    /// The most terms that checking one declaration may build, at about 70 bytes each. The default
    /// is 6 million.
    #[serde(default)]
    pub max_terms: Option<u32>,
}

/// Type-checks every declaration of a Lean 4 export. Like Lean's own kernel, it takes the export's
/// axioms and primitives on trust, so use `prove` to judge someone else's proof of a given statement.
#[verifier]
pub fn check(input: Check) -> Result<Verdict> {
    check::run(&input)
}

/// A challenge, and an attempt at it.
#[input]
pub struct Prove {
    /// The trusted export that states the goals.
    pub challenge: String,
    /// The untrusted export that proves them.
    #[submission]
    pub submission: String,
    /// The full names of the theorems to prove. The default is all whose proofs have a `sorry`.
    #[serde(default)]
    pub goals: Option<Vec<String>>,
    /// The full names of the challenge's definitions that the prover fills in. Their values are
    /// reported for a person to read. The default is none.
    #[serde(default)]
    pub holes: Vec<String>,
    /// The only axioms that a goal may depend on. The default is `propext`, `Quot.sound` and
    /// `Classical.choice`. Any other must be in the challenge.
    #[serde(default)]
    pub allowed_axioms: Option<Vec<String>>,
    /// The most terms that checking one declaration may build, at about 70 bytes each. The default
    /// is 6 million.
    #[serde(default)]
    pub max_terms: Option<u32>,
}

/// Checks that a submission proves a Lean 4 challenge's goals, with the same statements over the same
/// definitions and from allowed axioms alone. Reports each goal's status and the axioms that it uses.
#[verifier]
pub fn prove(input: Prove) -> Result<Verdict> {
    prove::run(&input)
}
