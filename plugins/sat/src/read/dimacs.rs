//! A formula in DIMACS CNF, a clause at a time. It is the asker's, so each fault in it is an error.

use fumehood_sdk::{Error, Result, anyhow};

use super::source::Source;
use super::text::{Text, Token};
use crate::fault::{Checked, Fault, counted, reject};
use crate::variables::MAX_NUMBER;

const HEADER: &str = "the header `p cnf VARIABLES CLAUSES`";

pub(crate) struct Formula {
    path: String,
    text: Text,
    /// The highest variable that the header allows.
    pub(crate) variables: i64,
    /// How many clauses the header promises.
    pub(crate) clauses: i64,
}

/// One of a formula's clauses, as it is written.
pub(crate) struct Clause<'a> {
    /// Its position, counted from 1.
    pub(crate) id: i64,
    pub(crate) literals: &'a [i64],
    /// The line on which it ends.
    pub(crate) line: usize,
}

impl Formula {
    /// Reads as far as the header.
    pub(crate) fn open(path: &str) -> Result<Self> {
        let text = Text::new(Source::open(path)?);
        let mut formula = Self { path: path.to_owned(), text, variables: 0, clauses: 0 };
        formula.header().map_err(|fault| formula.error(fault))?;
        Ok(formula)
    }

    /// Reads the rest of the file.
    pub(crate) fn for_each(&mut self, visit: impl FnMut(Clause<'_>) -> Checked) -> Result<()> {
        self.body(visit).map_err(|fault| self.error(fault))
    }

    fn header(&mut self) -> Checked {
        let first = self.text.token()?;
        if !first.is("p") {
            reject!("a DIMACS formula starts with {HEADER}, but found {first}");
        }
        match [self.text.token_on_line()?, self.text.token_on_line()?, self.text.token_on_line()?] {
            [Some(kind), ..] if !kind.is("cnf") => {
                reject!("expected {HEADER}, but the format is {kind}")
            }
            [_, Some(Token::Number(variables @ 0..)), Some(Token::Number(clauses @ 0..))] => {
                (self.variables, self.clauses) = (variables, clauses);
            }
            _ => reject!("{HEADER} needs two counts, on one line"),
        }
        match self.text.token_on_line()? {
            Some(Token::Word(word)) if word.starts_with(['c', 'C']) => self.text.skip_line()?,
            Some(other) => reject!("the header ends after its two counts, but found {other}"),
            None => {}
        }
        if self.variables.max(self.clauses) > MAX_NUMBER {
            reject!("the header's counts are over the limit of {MAX_NUMBER}");
        }
        Ok(())
    }

    fn body(&mut self, mut visit: impl FnMut(Clause<'_>) -> Checked) -> Checked {
        let promised = counted(self.clauses.unsigned_abs(), "clause");
        let mut literals = Vec::new();
        for id in 1..=self.clauses {
            literals.clear();
            match self.text.token()? {
                Token::Number(0) => {}
                Token::Number(first) => {
                    literals.push(first);
                    self.text.list(&mut literals)?;
                }
                end if matches!(end, Token::End) || end.is("%") => reject!(
                    "the header promises {promised}, but the formula ends after {}; \
                     it is cut short, or its header needs correcting",
                    id - 1
                ),
                other => reject!("expected a clause, but found {other}"),
            }
            if let Some(literal) = literals.iter().find(|literal| literal.abs() > self.variables) {
                reject!(
                    "literal {literal} is beyond the header's {}; correct one or the other",
                    counted(self.variables.unsigned_abs(), "variable")
                );
            }
            visit(Clause { id, literals: &literals, line: self.text.line() })?;
        }

        let mut next = self.text.token()?;
        // SATLIB's files end with `%` and `0`.
        if next.is("%") {
            next = match self.text.token()? {
                Token::Number(0) => self.text.token()?,
                other => other,
            };
        }
        match next {
            Token::End => Ok(()),
            _ => reject!(
                "the header promises {promised}, but {next} comes after that; \
                 remove it, or correct the header"
            ),
        }
    }

    fn error(&self, fault: Fault) -> Error {
        match fault {
            Fault::Unreadable(error) => error.into(),
            Fault::Invalid(message) | Fault::Limit(message) => {
                anyhow!("{}:{}: {message}", self.path, self.text.line())
            }
        }
    }
}
