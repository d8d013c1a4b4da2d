//! Finds every answer that a response commits to. It is told the kind of answer, and never the value.

mod marked;
mod unmarked;

use super::Kind;
use super::markup::{CLOSE, OPEN, sentences};
use super::prose::Sentence;
use super::reader::{Candidate, Reader, trimmed};
use super::words::{ALSO, Class, HEDGES, NEGATIONS, REASONS, bare};
use marked::announced;

const MAX_MARKED: usize = 256;

/// Why a response has no answer.
pub(super) type Absent = &'static str;

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(bare).filter(|word| !word.is_empty()).collect()
}

pub(super) struct Extractor<'a> {
    reader: &'a Reader,
    sentences: Vec<&'a str>,
    found: Vec<Candidate>,
    /// What is stated at more length, which counts only if nothing else is marked.
    loose: Vec<Candidate>,
    /// The sentence that has the last marked answer.
    last: usize,
}

impl<'a> Extractor<'a> {
    pub(super) fn run(
        reader: &'a Reader,
        text: &'a str,
        require_marker: bool,
    ) -> Result<Vec<Candidate>, Absent> {
        if text.matches(OPEN).count() != text.matches(CLOSE).count() {
            return Err("a box is never closed");
        }
        let mut this = Self {
            reader,
            sentences: sentences(text),
            found: Vec::new(),
            loose: Vec::new(),
            last: 0,
        };
        // Closing courtesies say nothing, unless they hold a number or a box.
        let courteous = |sentence: &&str| {
            let lower = sentence.to_ascii_lowercase();
            ["let me know", "i hope", "hope th", "feel free", "would you like"]
                .iter()
                .any(|start| lower.starts_with(start))
                && !lower.contains(|c: char| c.is_ascii_digit() || c == OPEN)
                && announced(sentence).is_empty()
        };
        while this.sentences.pop_if(|sentence| courteous(sentence)).is_some() {}
        for index in 0..this.sentences.len() {
            this.boxes(index)?;
            this.phrases(index)?;
            if this.found.len() + this.loose.len() > MAX_MARKED {
                return Err("it is over the limit of 256 marked answers");
            }
        }
        if this.found.is_empty() {
            this.found = std::mem::take(&mut this.loose);
        }
        match this.found.is_empty() {
            true if require_marker => {
                return Err("no answer is marked with \\boxed{}, #### or \"the answer is\"");
            }
            true => this.conclusion(),
            false => this.afterthoughts(),
        }
        if this.found.is_empty() { Err("it states no final answer") } else { Ok(this.found) }
    }

    fn sentence(&self, text: &str) -> Sentence<'a> {
        Sentence::new(self.reader, text)
    }

    fn claim(&mut self, index: usize, candidates: Vec<Candidate>) {
        if !candidates.is_empty() {
            self.last = self.last.max(index);
            self.found.extend(candidates);
        }
    }

    /// Reads text that should be an answer, though it may have words around it.
    fn stated(&self, text: &str) -> Vec<Candidate> {
        if self.reader.kind == Kind::Text {
            return self.reader.whole(&statement(text));
        }
        let sentence = self.sentence(text);
        // A letter and the text of another option are two answers.
        let other = text
            .trim()
            .split_once(' ')
            .filter(|_| sentence.is_labelled())
            .and_then(|(_, rest)| self.reader.by_text(rest));
        let aside = self.reader.kind == Kind::Math && text.contains(" (") && !self.reader.symbolic;
        match self.reader.bare(text).filter(|_| !aside) {
            Some(whole) => whole,
            None => match sentence.result() {
                none if none.is_empty() => {
                    self.reader.by_text(&statement(text)).into_iter().collect()
                }
                some => some.into_iter().chain(sentence.rivals()).chain(other).collect(),
            },
        }
    }

    /// Adds what the text after the last marked answer offers instead.
    fn afterthoughts(&mut self) {
        let mut listing = true;
        for index in self.last + 1..self.sentences.len() {
            if self.found.len() > MAX_MARKED {
                break;
            }
            let (text, sentence) = (self.sentences[index], self.sentence(self.sentences[index]));
            let opening = &sentence.bare[..sentence.bare.len().min(3)];
            if self.reader.kind == Kind::Text {
                let hedged =
                    HEDGES.any(opening) || (sentence.bare.len() <= 5 && ALSO.any(&sentence.bare));
                listing &=
                    sentence.bare.len() <= 2 && !text.ends_with(':') && !text.starts_with('#');
                self.found.extend((hedged || listing).then(|| Reader::words(&trimmed(text))));
                continue;
            }
            // A line that is only another answer continues a list.
            let alone = self.reader.bare(text).filter(|_| listing && !text.contains('='));
            let labelled = listing && sentence.is_labelled() && !NEGATIONS.any(&sentence.bare);
            let is_label = self.reader.kind == Kind::Choice
                && self.sentences[index - 1]
                    .trim_end_matches('.')
                    .rsplit(' ')
                    .next()
                    .is_some_and(|word| word.len() == 1);
            listing &= alone.is_some()
                || labelled
                || (is_label && sentence.bare.len() <= 4 && !text.ends_with(':'));
            self.found.extend(
                alone.unwrap_or_else(
                    || if labelled { sentence.result() } else { sentence.rivals() },
                ),
            );
            // "Wait, it is 19."
            if Class("wait no oops sorry").any(&opening[..opening.len().min(1)]) {
                self.found.extend(sentence.result());
            }
        }
    }
}

/// An answer in words, without the explanation that follows it.
fn statement(text: &str) -> String {
    let text = trimmed(text);
    let all: Vec<&str> = text.split_whitespace().collect();
    let lower: Vec<String> = all.iter().map(|word| bare(word)).collect();
    let is_verdict =
        lower.len() > 2 && Class("yes no true false").has(&lower[0]) && all[0].ends_with(',');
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
