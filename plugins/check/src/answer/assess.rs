//! Compares what a response commits to with one accepted answer.

use serde::Serialize;

use super::candidate::Candidate;
use super::expected::Expected;
use super::extract::{Claim, Found};
use super::markup::{SET, UPRIGHT, unspaced};
use super::unknowns::align;
use crate::fault::clipped;
use crate::number::Tolerance;

/// How many more distinct answers are listed than are expected.
const MAX_EXTRA: usize = 20;

/// Why a response passes or fails. Among several accepted answers, the one with the earliest reason counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Reason {
    Correct,
    Unevaluated,
    Competing,
    Wrong,
    NoAnswer,
}

pub(super) struct Assessment<'a> {
    pub(super) reason: Reason,
    /// The distinct answers that were found.
    pub(super) candidates: Vec<String>,
    /// Those answers in one spelling and order, by which a vote knows equal ones.
    canonical: Vec<String>,
    /// Why there are none.
    absence: &'a str,
}

impl<'a> Assessment<'a> {
    pub(super) fn absent(why: &'a str) -> Self {
        Self {
            reason: Reason::NoAnswer,
            candidates: Vec::new(),
            canonical: Vec::new(),
            absence: why,
        }
    }

    pub(super) fn extracted(&self) -> Option<String> {
        let is_one = !matches!(self.reason, Reason::NoAnswer | Reason::Competing);
        is_one.then(|| self.candidates.join(", "))
    }

    /// None if there is no one answer, or if that is not worked out.
    pub(super) fn canonical(&self) -> Option<String> {
        matches!(self.reason, Reason::Correct | Reason::Wrong).then(|| self.canonical.join(", "))
    }

    pub(super) fn summary(&self, accepted: &[Expected]) -> String {
        let given = self.candidates.join(", ");
        match self.reason {
            Reason::Correct => format!("the answer {given} is right"),
            Reason::Unevaluated => format!("the answer {given} is not worked out"),
            Reason::Competing => format!("the response gives competing answers: {given}"),
            Reason::NoAnswer => format!("the response has no answer: {}", self.absence),
            Reason::Wrong => {
                let wanted: Vec<String> = accepted.iter().map(|one| shown(&one.text)).collect();
                format!("the answer is {given}, and {} is expected", wanted.join(" or "))
            }
        }
    }
}

fn shown(text: &str) -> String {
    let text = text.replace(UPRIGHT, "").replace("\\surd ", "√");
    clipped(&text.replace(SET[0], "\\{").replace(SET[1], "\\}"))
}

pub(super) fn assess(
    mut found: Found,
    expected: &Expected,
    tolerance: &Tolerance,
    question: &str,
) -> Assessment<'static> {
    let wanted = &expected.parts[..];
    align(&mut found, wanted);
    let is_right = |one: &&Candidate| wanted.iter().any(|wanted| one.equals(wanted, tolerance));
    let (right, mut wrong): (Vec<&Candidate>, Vec<&Candidate>) =
        found.claimed().chain(&found.rivals).partition(is_right);
    // Giving 1/3 and also 0.33 is not hedging, but 0.33 and 0.34 is.
    let restates = |one: &Candidate| {
        right.iter().any(|right| one.math().zip(right.math()).is_some_and(|(a, b)| a.restates(b)))
    };
    if wrong.len() <= 2 && wrong.iter().all(|one| one.equals(wrong[0], tolerance) && restates(one))
    {
        wrong.clear();
    }
    let mut distinct: Vec<&Candidate> = Vec::new();
    let all = found.claimed().chain(&found.rivals);
    for one in if wrong.is_empty() { right.clone() } else { all.collect() } {
        let same = |other: &&Candidate| {
            (one.equals(other, tolerance) || other.equals(one, tolerance))
                && is_right(&one) == is_right(other)
        };
        if distinct.len() < wanted.len() + MAX_EXTRA && !distinct.iter().any(same) {
            distinct.push(one);
        }
    }
    let finishes = |one: &Candidate, wanted: &Candidate| match one.math().zip(wanted.math()) {
        _ if one.is_spelled_as(wanted) => true,
        Some((math, wanted)) => {
            math.is_worked_out(wanted, tolerance)
                && (math.is_literal() || !unspaced(question).contains(&unspaced(&one.text)))
        }
        None => one.equals(wanted, tolerance),
    };
    let reason = if !wrong.is_empty() || !is_complete(&found.claims, wanted, tolerance) {
        if distinct.len() > wanted.len() || (wrong.is_empty() && distinct.len() == wanted.len()) {
            Reason::Competing
        } else {
            Reason::Wrong
        }
    } else if wanted.iter().all(|wanted| right.iter().any(|one| finishes(one, wanted))) {
        Reason::Correct
    } else {
        Reason::Unevaluated
    };
    let mut candidates: Vec<String> = distinct.iter().map(|one| shown(&one.text)).collect();
    candidates.dedup();
    let mut canonical: Vec<String> = distinct.iter().map(|one| shown(&one.canonical())).collect();
    canonical.sort();
    Assessment { reason, candidates, canonical, absence: "" }
}

/// Whether the claims give every part of the answer, and never stop at some of them.
///
/// Boxes on the way may hold a part each, but "The answer is 2. The answer is 3." is not `2, 3`.
fn is_complete(claims: &[Claim], wanted: &[Candidate], tolerance: &Tolerance) -> bool {
    let mut given = vec![false; wanted.len()];
    let (mut completed, mut announced) = (false, false);
    for claim in claims {
        if claim.afresh {
            if announced && given.contains(&true) {
                return false;
            }
            given.fill(false);
            announced = true;
        }
        for (given, wanted) in given.iter_mut().zip(wanted) {
            *given = *given || claim.answers.iter().any(|one| one.equals(wanted, tolerance));
        }
        if !given.contains(&false) {
            completed = true;
            given.fill(false);
        }
    }
    completed && !given.contains(&true)
}
