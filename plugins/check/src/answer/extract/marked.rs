//! Answers in boxes, after `####`, and after phrases such as "the answer is".

use super::{Absent, Extractor, MAX_MARKED, statement, words};
use crate::answer::Kind;
use crate::answer::markup::{CLOSE, OPEN};
use crate::answer::prose::denies;
use crate::answer::reader::{MAX_BYTES, Reader, folded, trimmed};
use crate::answer::words::{Class, FILLERS, HEDGES, NEGATIONS, SEEKING, SUPPOSING, bare};

/// What follows "the answer is" and the like in a sentence, and whether it surely introduces a final answer.
pub(super) fn announced(sentence: &str) -> Vec<(&str, bool)> {
    let lower = sentence.to_ascii_lowercase();
    let mut found = Vec::new();
    for noun in ["answer", "option", "choice", "result"] {
        for (at, _) in lower.match_indices(noun).take(MAX_MARKED + 1) {
            let before: Vec<String> =
                lower[..at].split_whitespace().rev().take(4).map(bare).collect();
            let is_final =
                before.first().is_some_and(|word| Class("final correct best right").has(word));
            if (noun != "answer" && !is_final)
                || SUPPOSING.any(&before)
                || lower[..at].ends_with(char::is_alphabetic)
            {
                continue;
            }
            let rest = lower[at + noun.len()..].trim_start_matches(['s', '"']);
            let mut rest = rest.trim_start();
            if ["to ", "for "].iter().any(|word| rest.starts_with(word)) {
                rest = rest[..rest.floor_char_boundary(120)]
                    .find(" is ")
                    .map_or(rest, |is| &rest[is + 1..]);
            }
            let verbs = [
                "is",
                "are",
                "was",
                "would be",
                "should be",
                "must be",
                "will be",
                "could be",
                "might be",
                "may be",
                "seems to be",
            ];
            let adverbs = ["here ", "then ", "therefore ", "also ", "really ", "actually "];
            rest = adverbs.iter().find_map(|adverb| rest.strip_prefix(adverb)).unwrap_or(rest);
            let after_verb = verbs.iter().find_map(|verb| {
                rest.strip_prefix(verb).filter(|rest| !rest.starts_with(char::is_alphabetic))
            });
            let heading =
                rest.is_empty() && before.iter().all(|word| word.is_empty() || word == "final");
            let after_mark = rest
                .strip_prefix([':', '='])
                .or(rest.strip_prefix("- "))
                .filter(|_| !SEEKING.any(&before));
            if let Some(rest) = after_verb.or(after_mark).or(heading.then_some("")) {
                let rest = sentence[sentence.len() - rest.len()..].trim_start_matches([':', ' ']);
                let is_key = lower[at + noun.len()..].starts_with('"');
                let rest = if is_key { json_value(rest) } else { rest };
                found.push((rest, is_final || is_key || after_verb.is_some()));
            }
        }
    }
    found
}

/// The JSON string or number that a text starts with.
fn json_value(text: &str) -> &str {
    match text.strip_prefix('"') {
        Some(string) => string.split('"').next().unwrap_or(string),
        None => text.split([',', '}']).next().filter(|_| !text.starts_with('[')).unwrap_or(text),
    }
}

impl Extractor<'_> {
    pub(super) fn boxes(&mut self, index: usize) -> Result<(), Absent> {
        let mut pieces = self.sentences[index].split(OPEN);
        let mut before = pieces.next().unwrap_or_default();
        for piece in pieces.take(MAX_MARKED + 1) {
            let (content, after) = piece.split_once(CLOSE).unwrap_or((piece, ""));
            let (previous, following) =
                (words(std::mem::replace(&mut before, after)), words(after));
            if ["", "answer", "your answer", "final answer"].contains(&folded(content).as_str()) {
                continue;
            }
            if previous.last().is_some_and(|word| NEGATIONS.has(word)) || denies(&following) {
                return Err("it denies a boxed answer");
            }
            let mut read = self.reader.whole(content);
            if self.reader.kind == Kind::Choice
                && !read.iter().all(|one| one.is_understood(Kind::Choice))
            {
                let letters = self.stated(content);
                // Without the options' texts, a boxed value says nothing about a letter.
                let is_value =
                    content.contains(|c: char| c.is_ascii_digit()) && !self.reader.has_choices();
                read = if letters.is_empty() && !is_value { read } else { letters };
            } else if self.reader.kind == Kind::Math && !announced(content).is_empty() {
                read = Vec::new();
            }
            self.claim(index, read);
            let offered = previous
                .iter()
                .rposition(|word| !FILLERS.has(word) && (word == "or" || !HEDGES.has(word)));
            if let Some(or) = offered.filter(|&at| previous[at] == "or" && at > 0) {
                let start = self.sentences[index].split(OPEN).next().unwrap_or_default();
                self.found.extend(match self.reader.kind {
                    Kind::Text => vec![Reader::words(&previous[or - 1])],
                    _ => self.sentence(start).all().pop().into_iter().collect(),
                });
            }
            self.beside(after, &following);
        }
        Ok(())
    }

    /// Adds what the rest of a sentence offers beside a box.
    fn beside(&mut self, after: &str, following: &[String]) {
        if self.reader.kind == Kind::Text {
            let hedged = following.len() > 1 && HEDGES.any(&following[..2]);
            return self.found.extend(hedged.then(|| Reader::words(&trimmed(after))));
        }
        let rest = after.trim_start_matches([',', ';', '/', ' ']);
        let listed = self.reader.bare(rest.strip_prefix("and ").unwrap_or(rest));
        let is_power = rest.starts_with(['^', '=', '≈', '\\']);
        self.found.extend(
            listed
                .filter(|_| {
                    !is_power
                        && rest.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
                })
                .unwrap_or_default(),
        );
        self.found.extend(self.sentence(after).rivals());
    }

    pub(super) fn phrases(&mut self, index: usize) -> Result<(), Absent> {
        let sentence = self.sentences[index];
        let announcements = announced(sentence);
        let is_last = |index: usize| index + 1 == self.sentences.len();
        let (this_is_last, next_is_last) = (is_last(index), is_last(index + 1));
        if announcements.len() > 8 || (!announcements.is_empty() && sentence.len() > 4 * MAX_BYTES)
        {
            return Err("a sentence that gives an answer is over the limit");
        }
        for (_, rest) in sentence
            .match_indices("####")
            .take(MAX_MARKED + 1)
            .map(|(at, _)| sentence.split_at(at + 4))
        {
            let rest = rest.split("####").next().unwrap_or_default().trim_start_matches('#');
            // It also starts a heading in Markdown.
            let ends = self.sentences[index + 1..]
                .iter()
                .take(MAX_MARKED)
                .all(|later| later.starts_with("####"));
            if rest.contains(OPEN) || !announcements.is_empty() {
                continue;
            }
            if ends {
                self.claim(index, self.stated(rest));
            } else if self.reader.kind != Kind::Text {
                self.claim(index, self.reader.bare(rest).unwrap_or_default());
            }
        }
        for (rest, sure) in announcements {
            let (at, rest, ends) = match self.sentences.get(index + 1) {
                Some(next) if trimmed(rest).is_empty() => (index + 1, *next, next_is_last),
                _ => (index, rest, this_is_last),
            };
            if let Some((start, _)) = rest.split_once(OPEN) {
                // The box speaks for itself, unless another answer is listed before it.
                let start = start.trim_end();
                let listed = start.strip_suffix(',').or(start.strip_suffix(" and"));
                if let Some((first, _)) = start.split_once(" but ") {
                    self.claim(at, self.sentence(first).result());
                }
                self.claim(
                    at,
                    listed
                        .and_then(|listed| self.reader.bare(listed))
                        .filter(|_| self.reader.kind != Kind::Text)
                        .unwrap_or_default(),
                );
                continue;
            }
            if !announced(rest).is_empty() && !self.sentence(rest).leads() {
                continue;
            }
            let (read, parsed) = (self.stated(rest), self.sentence(rest));
            let brief = match self.reader.kind {
                Kind::Text => {
                    statement(rest).split(' ').count() <= 4
                        && !parsed.bare.iter().take(1).any(|word| word == "not")
                }
                _ => {
                    self.reader.bare(rest).is_some()
                        || parsed.leads()
                        || self.reader.by_text(&statement(rest)).is_some()
                }
            };
            // "Answer:" may only begin the working.
            let working = !sure
                && !ends
                && self.reader.kind == Kind::Math
                && (rest.contains('=') || parsed.bare.len() > 4);
            if sentence.ends_with('?') && !read.is_empty() && ends {
                return Err("its answer is a question");
            } else if (brief && !working) || (sure && ends && self.reader.kind != Kind::Text) {
                self.claim(at, read);
            } else if (sure || ends) && !read.is_empty() && self.found.is_empty() {
                self.last = at;
                self.loose.extend(read);
            }
        }
        Ok(())
    }
}
