//! The steps of a DRAT or LRAT proof, in either encoding.

use std::io;

use super::binary::Binary;
use super::text::{Text, Token};
use crate::fault::{Checked, Place, reject};

/// What solvers print around a proof, when it goes to their standard output.
const REMARKS: [&[u8]; 2] = [b"s UNSATISFIABLE", b"o proof DRUP"];

/// One addition or deletion. DRAT uses neither `id` nor `hints`.
#[derive(Default)]
pub(crate) struct Step {
    pub(crate) deletes: bool,
    pub(crate) id: i64,
    pub(crate) literals: Vec<i64>,
    /// The ids that justify an addition, or those that a deletion removes.
    pub(crate) hints: Vec<i64>,
}

/// A certificate's reader.
pub(crate) enum Reader {
    Text(Text),
    Binary(Binary),
}

impl Reader {
    pub(crate) fn place(&self) -> Place {
        match self {
            Self::Text(text) => Place::Line(text.line()),
            Self::Binary(binary) => binary.place(),
        }
    }

    /// Reads the next step of a DRAT proof, and says whether there was one.
    pub(crate) fn drat(&mut self, step: &mut Step) -> Checked<bool> {
        step.literals.clear();
        match self {
            Self::Binary(binary) => {
                let Some(deletes) = binary.start()? else { return Ok(false) };
                step.deletes = deletes;
                binary.list(&mut step.literals)?;
            }
            Self::Text(text) => {
                skip_remarks(text)?;
                match text.token()? {
                    Token::End => return Ok(false),
                    first => deletion_or_clause(text, &first, step, |step| &mut step.literals)?,
                }
            }
        }
        Ok(true)
    }

    /// Reads the next step of an LRAT proof, and says whether there was one.
    pub(crate) fn lrat(&mut self, step: &mut Step) -> Checked<bool> {
        step.literals.clear();
        step.hints.clear();
        match self {
            Self::Binary(binary) => {
                let Some(deletes) = binary.start()? else { return Ok(false) };
                step.deletes = deletes;
                if !deletes {
                    step.id = binary.number()?;
                    binary.list(&mut step.literals)?;
                }
                binary.list(&mut step.hints)?;
            }
            Self::Text(text) => {
                skip_remarks(text)?;
                step.id = match text.token()? {
                    Token::End => return Ok(false),
                    Token::Number(id) if id >= 0 => id,
                    other => reject!("a step starts with a clause id, not {other}"),
                };
                let first = text.token()?;
                deletion_or_clause(text, &first, step, |step| &mut step.hints)?;
                if !step.deletes {
                    text.list(&mut step.hints)?;
                }
            }
        }
        Ok(true)
    }
}

/// Reads the list that starts with `first`: a clause to add, or after a `d`, what is to be deleted.
fn deletion_or_clause(
    text: &mut Text,
    first: &Token,
    step: &mut Step,
    deleted: fn(&mut Step) -> &mut Vec<i64>,
) -> Checked {
    step.deletes = first.is("d");
    match *first {
        Token::Number(0) => Ok(()),
        Token::Number(literal) => {
            step.literals.push(literal);
            text.list(&mut step.literals)
        }
        _ if step.deletes => text.list(deleted(step)),
        _ => reject!("expected a literal, `d` or 0, but found {first}"),
    }
}

/// Skips comments and lines that announce a proof, and says whether there were any of the latter.
pub(super) fn skip_remarks(text: &mut Text) -> io::Result<bool> {
    let mut skipped = false;
    loop {
        text.skip_comments()?;
        let ahead = text.source.ahead(REMARKS[0].len())?;
        let is_next = |remark: &&[u8]| {
            ahead.get(..remark.len()).is_some_and(|start| start.eq_ignore_ascii_case(remark))
        };
        if !REMARKS.iter().any(is_next) {
            return Ok(skipped);
        }
        text.skip_line()?;
        skipped = true;
    }
}
