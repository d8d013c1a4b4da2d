//! A satisfying assignment: a solver's `s` and `v` lines, MiniSat's result file, or bare literals.

use crate::assignment::{Assignment, Value};
use crate::fault::{Checked, counted, reject};
use crate::read::certificate::Certificate;
use crate::read::proof::Reader;
use crate::read::text::{Text, Token};
use crate::variables::Variables;

#[derive(Default)]
pub(crate) struct Model {
    variables: Variables,
    assignment: Assignment,
}

impl Model {
    /// `highest` is the formula's highest variable.
    pub(crate) fn read(certificate: &mut Certificate, highest: i64) -> Checked<Self> {
        let Reader::Text(text) = &mut certificate.reader else {
            reject!("an assignment is text, and this file is binary");
        };
        if certificate.announces_proof {
            reject!("the file says that the formula is unsatisfiable, so it has no assignment");
        }
        let mut token = after_status(text)?;
        if matches!(token, Token::End) {
            reject!("the file has no assignment; have the solver print its `v` lines");
        }
        // Solvers always close their `v` lines, so without the 0 those were cut short.
        let needs_zero = token.is("v");
        let mut model = Self::default();
        loop {
            match token {
                Token::Number(0) => break,
                Token::Number(literal) => model.set(literal, highest)?,
                Token::End if !needs_zero => return Ok(model),
                _ if token.is("v") => {}
                _ => reject!("expected a literal or the closing 0, but found {token}"),
            }
            token = text.token()?;
        }
        match after_status(text)? {
            Token::End => Ok(model),
            other => reject!("{other} comes after the assignment's closing 0"),
        }
    }

    pub(crate) fn satisfies(&self, clause: &[i64]) -> bool {
        let mut literals = clause.iter().filter_map(|&number| self.variables.find(number));
        literals.any(|literal| self.assignment.value(literal) == Value::True)
    }

    fn set(&mut self, number: i64, highest: i64) -> Checked {
        if number.abs() > highest {
            let variables = counted(highest.unsigned_abs(), "variable");
            reject!("literal {number} is beyond the formula's {variables}");
        }
        let negation = self.variables.clause(&[-number])?;
        self.assignment.cover(negation);
        if self.assignment.falsify(negation.literals.iter().copied()) {
            reject!("variable {} is both true and false", number.abs());
        }
        Ok(())
    }
}

/// The next token, after any `s SATISFIABLE` or `SAT`.
fn after_status(text: &mut Text) -> Checked<Token> {
    let mut status = text.token()?;
    let announced = status.is("s");
    if announced {
        status = text.token()?;
    }
    if status.is("SATISFIABLE") || status.is("SAT") {
        text.token()
    } else if announced {
        reject!("the solver's answer is {status}, not `SATISFIABLE`")
    } else {
        Ok(status)
    }
}
