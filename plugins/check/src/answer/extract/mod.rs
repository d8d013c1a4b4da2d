//! Finds every answer that a response commits to. It is told the shape of the answer, and never the value.

mod afterthoughts;
mod boxes;
mod phrases;
mod unmarked;

pub(super) use boxes::{boxed, without_placeholders};
pub(super) use phrases::announced;

use super::Kind;
use super::candidate::{Candidate, trimmed};
use super::markup::{CLOSE, OPEN, sentences};
use super::prose::{Clues, Sentence};
use super::reader::Reader;
use super::words::{HEDGES, REASONS, RETRACTIONS, VERDICTS, bare};

const MAX_MARKED: usize = 256;

/// Why a response has no answer.
pub(super) type Absent = &'static str;

/// What one box or one statement gives as the answer, or as parts of it.
pub(super) struct Claim {
    pub(super) answers: Vec<Candidate>,
    /// Whether it starts the answer again, and does not add to the claims before it.
    pub(super) afresh: bool,
}

#[derive(Default)]
pub(super) struct Found {
    pub(super) claims: Vec<Claim>,
    /// What is offered beside the claims, or instead of them.
    pub(super) rivals: Vec<Candidate>,
}

impl Found {
    pub(super) fn only(answers: Vec<Candidate>) -> Self {
        Self { claims: vec![Claim { answers, afresh: true }], rivals: Vec::new() }
    }

    pub(super) fn claimed(&self) -> impl Iterator<Item = &Candidate> {
        self.claims.iter().flat_map(|claim| &claim.answers)
    }
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(bare).filter(|word| !word.is_empty()).collect()
}

/// Whether a sentence opens as "Wait, it is 19" does.
fn retracts(sentence: &str) -> bool {
    let first = sentence.split(' ').next().unwrap_or_default();
    let word = bare(first);
    RETRACTIONS.has(&word) && (word != "no" || first.len() > word.len())
}

/// Closing courtesies say nothing, unless they hold a number or a box.
fn is_courtesy(sentence: &str) -> bool {
    let opens_with = |start: &&str| {
        sentence.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
    };
    ["let me know", "i hope", "hope th", "feel free", "would you like"].iter().any(opens_with)
        && !sentence.contains(|c: char| c.is_ascii_digit() || c == OPEN)
        && announced(sentence).is_empty()
}

pub(super) struct Extractor<'a> {
    reader: &'a Reader,
    clues: Clues<'a>,
    sentences: Vec<&'a str>,
    found: Found,
    /// How many answers have been claimed.
    count: usize,
    /// Whether the next claim starts the answer again.
    afresh: bool,
    /// What is stated at more length, which counts only if nothing else is marked.
    loose: Vec<Candidate>,
    /// The sentence that has the last marked answer.
    last: usize,
    /// The sentence that has the last box.
    last_box: Option<usize>,
}

impl<'a> Extractor<'a> {
    pub(super) fn run(
        reader: &'a Reader,
        text: &'a str,
        clues: Clues<'a>,
        require_marker: bool,
    ) -> Result<Found, Absent> {
        let mut sentences = sentences(text);
        while sentences.pop_if(|sentence| is_courtesy(sentence)).is_some() {}
        let mut this = Self {
            reader,
            clues,
            last_box: sentences.iter().rposition(|sentence| sentence.contains(CLOSE)),
            sentences,
            found: Found::default(),
            count: 0,
            afresh: false,
            loose: Vec::new(),
            last: 0,
        };
        for index in 0..this.sentences.len() {
            this.markers(index)?;
            this.check_limit()?;
        }
        this.signed_off();
        if this.found.claims.is_empty() {
            let loose = std::mem::take(&mut this.loose);
            this.claim(0, loose);
        }
        match this.found.claims.is_empty() {
            true if require_marker => {
                return Err("no answer is marked with \\boxed{}, #### or \"the answer is\"");
            }
            true => this.conclusion(),
            false => this.afterthoughts(),
        }
        if !this.found.claims.is_empty() {
            this.indecision();
        }
        this.check_limit()?;
        if this.found.claims.is_empty() { Err("it states no final answer") } else { Ok(this.found) }
    }

    fn check_limit(&self) -> Result<(), Absent> {
        match self.count + self.found.rivals.len() + self.loose.len() > MAX_MARKED {
            true => Err("it is over the limit of 256 marked answers"),
            false => Ok(()),
        }
    }

    fn markers(&mut self, index: usize) -> Result<(), Absent> {
        let sentence = self.sentences[index];
        let announcements = announced(sentence);
        if announcements.len() > 8 {
            return Err("a sentence that gives an answer is over the limit");
        }
        let changes_mind = || {
            let first = bare(sentence.split(' ').next().unwrap_or_default());
            retracts(sentence) || (first != "or" && HEDGES.has(&first))
        };
        self.afresh |= !announcements.is_empty()
            || (self.count > 0 && self.reader.wants_several() && changes_mind());
        self.boxes(index)?;
        if announcements.is_empty() {
            self.hashes(index);
        }
        announcements.iter().try_for_each(|announcement| self.phrase(index, announcement))
    }

    fn sentence(&self, text: &str) -> Sentence<'a> {
        Sentence::new(self.reader, text)
    }

    fn claim(&mut self, index: usize, answers: Vec<Candidate>) {
        if !answers.is_empty() {
            self.last = self.last.max(index);
            self.count += answers.len();
            self.found.claims.push(Claim { answers, afresh: std::mem::take(&mut self.afresh) });
        }
    }

    /// Reads text that should be an answer, though it may have words around it.
    fn stated(&self, text: &str) -> Vec<Candidate> {
        self.read_statement(text, true)
    }

    /// The same, for text that may have no marker before it. A marker points at a number that follows it.
    fn read_statement(&self, text: &str, is_marked: bool) -> Vec<Candidate> {
        if self.reader.kind == Kind::Text {
            return self.reader.whole(&statement(text));
        }

        let aside =
            self.reader.kind == Kind::Math && text.contains(" (") && !self.reader.shape.symbolic;
        if !aside && let Some(whole) = self.reader.bare(text) {
            return whole;
        }
        let sentence = self.sentence(text);
        if self.reader.kind == Kind::Choice
            && !self.reader.has_choices()
            && let Some(name) = sentence.lettered_name(is_marked)
        {
            return vec![Reader::words(&name)];
        }
        let is_settled =
            self.count > 0 || self.last_box.is_some() || (is_marked && sentence.leads());
        let contenders = if is_settled { None } else { sentence.contenders(self.clues) };
        let mut answers = contenders.unwrap_or_else(|| sentence.result());
        // Where the expected answer is not understood, nothing tells where a mention of it would end.
        if self.reader.shape.opaque && (sentence.leads() || answers.is_empty()) {
            return self.reader.whole(&statement(text));
        }
        if answers.is_empty() {
            return self.reader.by_text(&statement(text)).into_iter().collect();
        }
        let rivals = sentence.rivals().into_iter();
        let others: Vec<Candidate> =
            rivals.filter(|rival| answers.iter().all(|answer| answer.text != rival.text)).collect();
        answers.extend(others);
        // A letter and the text of another option are two answers.
        let after_label = text.trim().split_once(' ').filter(|_| sentence.is_labelled());
        answers.extend(after_label.and_then(|(_, rest)| self.reader.by_text(rest)));
        answers
    }
}

/// An answer in words, without the explanation that follows it.
fn statement(text: &str) -> String {
    let text = trimmed(text);
    let all: Vec<&str> = text.split_whitespace().collect();
    let lower: Vec<String> = all.iter().map(|word| bare(word)).collect();
    let is_verdict = lower.len() > 2 && VERDICTS.has(&lower[0]) && all[0].ends_with(',');
    let explains = |&at: &usize| {
        (is_verdict && at == 1)
            || ["because", "since", "which"].contains(&lower[at].as_str())
            || all[at] == "—"
            || (all[at - 1].ends_with(',') && REASONS.has(&lower[at]))
    };
    let end = (1..all.len())
        .find(explains)
        .filter(|&end| !HEDGES.any(&lower[end..lower.len().min(end + 4)]));
    all[..end.unwrap_or(all.len())].join(" ")
}
