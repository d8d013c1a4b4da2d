//! The `check` tool: picks the checker, and words the verdict.

use fumehood_sdk::{Decision, Finding, Result, Verdict};

use crate::details::Details;
use crate::drat::Drat;
use crate::fault::{Fault, Place, counted, quoted};
use crate::lrat::Lrat;
use crate::model::Model;
use crate::read::certificate::Certificate;
use crate::read::dimacs::Formula;
use crate::read::proof::Reader;
use crate::{Check, Format, refutation};

/// The most unsatisfied clauses that are listed.
const MAX_FINDINGS: usize = 20;

struct Run<'a> {
    input: &'a Check,
    formula: Formula,
    certificate: Certificate,
    format: Format,
    details: Details,
}

pub(crate) fn run(input: &Check) -> Result<Verdict> {
    let formula = Formula::open(&input.formula)?;
    let certificate = Certificate::open(&input.certificate, formula.clauses)?;
    let format = input.format.or(certificate.looks_like).unwrap_or(Format::Drat);
    let details = Details {
        format: format.name(),
        variables: formula.variables,
        clauses: formula.clauses,
        ..Details::default()
    };
    let mut run = Run { input, formula, certificate, format, details };
    let mut verdict = match format {
        Format::Lrat => run.proof::<Lrat>()?,
        Format::Drat => run.proof::<Drat>()?,
        Format::Model => run.model()?,
    };
    if verdict.verdict == Decision::Fail {
        verdict.findings.extend(run.advice().map(Finding::new));
    }
    Ok(verdict.details(run.details))
}

impl Run<'_> {
    fn proof<C: refutation::Checker>(&mut self) -> Result<Verdict> {
        let reader = &mut self.certificate.reader;
        if let Err(fault) = refutation::check::<C>(&mut self.formula, reader, &mut self.details)? {
            return self.stopped(fault);
        }
        self.details.proves = Some("unsatisfiable");
        Ok(Verdict::pass(match self.details.steps {
            0 => "unsatisfiable: the formula itself has the empty clause".to_owned(),
            steps => {
                format!("unsatisfiable: verified the {} in {}", self.kind(), counted(steps, "step"))
            }
        }))
    }

    fn model(&mut self) -> Result<Verdict> {
        let model = match Model::read(&mut self.certificate, self.formula.variables) {
            Ok(model) => model,
            Err(fault) => {
                // A malformed formula is an error whatever the certificate is.
                self.formula.for_each(|_| Ok(()))?;
                return self.stopped(fault);
            }
        };
        let mut findings = Vec::new();
        self.formula.for_each(|clause| {
            if model.satisfies(clause.literals) {
                self.details.steps += 1;
            } else if findings.len() < MAX_FINDINGS {
                let message = format!(
                    "clause {}, {}, has no true literal",
                    clause.id,
                    quoted(clause.literals)
                );
                findings.push(Finding::new(message).at(&self.input.formula, clause.line));
            }
            Ok(())
        })?;

        let total = self.formula.clauses.unsigned_abs();
        let clauses = counted(total, "clause");
        if total == 0 {
            return Ok(Verdict::undecided("the formula has no clauses, so nothing was checked"));
        }
        let Some(first) = findings.first() else {
            self.details.proves = Some("satisfiable");
            return Ok(Verdict::pass(format!("satisfiable: the assignment satisfies {clauses}")));
        };
        let missed = total - self.details.steps;
        let summary = format!("the assignment misses {missed} of {clauses}: {}", first.message);
        Ok(findings.into_iter().fold(Verdict::fail(summary), Verdict::finding))
    }

    /// The verdict for a fault at the place that the certificate has been read to.
    fn stopped(&self, fault: Fault) -> Result<Verdict> {
        let (decide, message): (fn(String) -> Verdict, _) = match fault {
            Fault::Invalid(message) => (Verdict::fail, message),
            Fault::Limit(message) => (Verdict::undecided, message),
            Fault::Unreadable(error) => return Err(error.into()),
        };
        let place = self.certificate.reader.place();
        let verdict = decide(format!("{}, {place}: {message}", self.kind()));
        Ok(verdict.finding(match place {
            Place::Line(line) => Finding::new(message).at(&self.input.certificate, line),
            Place::Step { .. } => {
                let mut finding = Finding::new(format!("{place}: {message}"));
                finding.file = Some(self.input.certificate.clone());
                finding
            }
        }))
    }

    /// What to try, if a failure may come from reading the certificate in the wrong format.
    fn advice(&self) -> Option<String> {
        let seen = self.certificate.looks_like?;
        let one_line = matches!(self.certificate.reader.place(), Place::Line(1));
        match self.input.format {
            None if seen == Format::Drat && one_line => Some(
                "the certificate was read as DRAT; if it is an assignment, pass format=model"
                    .into(),
            ),
            // A bare assignment looks like DRAT too.
            Some(Format::Model) if self.details.steps > 0 => None,
            Some(stated) if stated != seen => Some(format!(
                "the certificate looks like format={}, not format={}",
                seen.name(),
                stated.name()
            )),
            _ => None,
        }
    }

    fn kind(&self) -> &'static str {
        match (self.format, &self.certificate.reader) {
            (Format::Lrat, Reader::Text(_)) => "LRAT proof",
            (Format::Lrat, Reader::Binary(_)) => "binary LRAT proof",
            (Format::Drat, Reader::Text(_)) => "DRAT proof",
            (Format::Drat, Reader::Binary(_)) => "binary DRAT proof",
            (Format::Model, _) => "assignment",
        }
    }
}
