//! Answers after `####`, and after phrases such as "the answer is".

use super::{Absent, Extractor, MAX_MARKED, statement};
use crate::answer::Kind;
use crate::answer::candidate::{Candidate, letter, trimmed};
use crate::answer::markup::{MAX_BYTES, OPEN};
use crate::answer::prose::Sentence;
use crate::answer::words::{Class, SEEKING, SUPPOSING, bare};

const FINAL: Class = Class::of("final correct best right");

/// What follows "the answer is" or the like.
pub(in crate::answer) struct Announcement<'a> {
    pub(in crate::answer) rest: &'a str,
    /// Whether it surely introduces a final answer. "Answer:" may only begin the working.
    pub(in crate::answer) sure: bool,
}

pub(in crate::answer) fn announced(sentence: &str) -> Vec<Announcement<'_>> {
    // Few sentences have the rarest pair of letters of any of the nouns below.
    let is_rare =
        |pair: &[u8]| matches!(&[pair[0] | 32, pair[1] | 32], b"sw" | b"pt" | b"oi" | b"ul");
    if !sentence.as_bytes().windows(2).any(is_rare) {
        return Vec::new();
    }
    let lower = sentence.to_ascii_lowercase();
    // An instruction claims nothing.
    if ["show that ", "prove that "].iter().any(|start| lower.starts_with(start)) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for noun in ["answer", "option", "choice", "result"] {
        if !lower.contains(noun) {
            continue;
        }
        for (at, _) in lower.match_indices(noun).take(MAX_MARKED + 1) {
            let before: Vec<String> =
                lower[..at].split_whitespace().rev().take(4).map(bare).collect();
            let is_final = before.first().is_some_and(|word| FINAL.has(word));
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
                found.push(Announcement { rest, sure: is_final || is_key || after_verb.is_some() });
            }
        }
    }
    found
}

/// The JSON string or number that a text starts with.
fn json_value(text: &str) -> &str {
    match text.strip_prefix('"') {
        Some(string) => string.split('"').next().unwrap_or(string),
        None if text.starts_with("[\"") => text[1..].split(']').next().unwrap_or(text),
        None => text.split([',', '}']).next().filter(|_| !text.starts_with('[')).unwrap_or(text),
    }
}

impl Extractor<'_> {
    pub(super) fn hashes(&mut self, index: usize) {
        let sentence = self.sentences[index];
        if !sentence.contains('#') || !sentence.contains("####") {
            return;
        }
        // It also starts a heading in Markdown.
        let mut later = self.sentences[index + 1..].iter().take(MAX_MARKED);
        let ends = later.all(|later| later.starts_with("####"));
        for rest in sentence.split("####").skip(1).take(MAX_MARKED + 1) {
            let rest = rest.trim_start_matches('#');
            let answers = match self.reader.kind {
                _ if rest.contains(OPEN) => continue,
                _ if ends => self.stated(rest),
                Kind::Text => continue,
                _ => self.reader.bare(rest).unwrap_or_default(),
            };
            self.afresh |= !answers.is_empty();
            self.claim(index, answers);
        }
    }

    /// Reads the `A: 18` with which a reply in the style of `Q:` and `A:` ends.
    pub(super) fn signed_off(&mut self) {
        let [earlier @ .., last] = &self.sentences[..] else { return };
        let is_option = |sentence: &&str| matches!(sentence.as_bytes(), [b'B'..=b'J', b':', ..]);
        let Some(rest) = last.strip_prefix("A:").filter(|_| !earlier.last().is_some_and(is_option))
        else {
            return;
        };
        if rest.contains([OPEN, '?']) || rest.len() > MAX_BYTES || !announced(rest).is_empty() {
            return;
        }
        let answers = match self.reader.kind {
            Kind::Choice => self.reader.bare(rest).filter(|_| !self.reader.has_choices()),
            Kind::Text if rest.split_whitespace().count() > 4 => None,
            _ => Some(self.stated(rest)),
        };
        self.afresh = true;
        self.claim(earlier.len(), answers.unwrap_or_default());
    }

    pub(super) fn phrase(
        &mut self,
        index: usize,
        announcement: &Announcement<'_>,
    ) -> Result<(), Absent> {
        let &Announcement { rest, sure } = announcement;
        let (at, rest) = match self.sentences.get(index + 1) {
            Some(next) if trimmed(rest).is_empty() => (index + 1, *next),
            _ => (index, rest),
        };
        if let Some((start, _)) = rest.split_once(OPEN) {
            self.before_box(at, start);
            return Ok(());
        }
        if rest.len() > 4 * MAX_BYTES {
            return Err("a sentence that gives an answer is over the limit");
        }
        let parsed = self.sentence(rest);
        if !announced(rest).is_empty() && !parsed.leads() {
            return Ok(());
        }
        let read = self.stated(rest);

        if self.last_box > Some(at) && self.is_on_the_way(index, rest, &parsed, &read) {
            return Ok(());
        }
        let brief = match self.reader.kind {
            Kind::Text => {
                statement(rest).split(' ').count() <= 4
                    && parsed.bare.first().is_none_or(|word| word != "not")
            }
            _ => {
                parsed.leads()
                    || self.reader.bare(rest).is_some()
                    || self.reader.by_text(&statement(rest)).is_some()
            }
        };
        let ends = at + 1 == self.sentences.len();
        let working = !sure
            && !ends
            && self.reader.kind == Kind::Math
            && (rest.contains('=') || parsed.bare.len() > 4);
        if self.sentences[index].ends_with('?') && !read.is_empty() && ends {
            return Err("its answer is a question");
        } else if (brief && !working) || (sure && ends && self.reader.kind != Kind::Text) {
            self.claim(at, read);
        } else if (sure || ends) && !read.is_empty() && self.found.claims.is_empty() {
            self.last = at;
            self.loose.extend(read);
        }
        Ok(())
    }

    /// Whether what is announced before a box is only a step towards it: a formula, a special case
    /// such as "for n = 2 the answer is 4", or the words that lead up to the box.
    fn is_on_the_way(
        &self,
        index: usize,
        rest: &str,
        parsed: &Sentence<'_>,
        read: &[Candidate],
    ) -> bool {
        const CONDITIONS: Class = Class::of("for when with without");
        let opening = bare(self.sentences[index].split(' ').next().unwrap_or_default());
        let start = self.sentences[index].split("answer").next().unwrap_or_default();
        let is_case = (CONDITIONS.has(&opening)
            && start.contains(|c: char| c.is_ascii_digit() || c == '='))
            || (CONDITIONS.any(&parsed.bare) && rest.contains('='));
        let leads_up = (rest.ends_with(':') && parsed.bare.len() > 2)
            || parsed.bare.last().is_some_and(|word| word == "is" || word == "are");
        let is_option = letter(rest).is_some_and(|(letter, _)| matches!(letter, 'A'..='E'));
        let is_formula =
            parsed.is_recipe() || !read.iter().all(|one| self.reader.could_be_final(one));
        self.reader.kind == Kind::Math && (is_case || leads_up || is_option || is_formula)
    }

    /// An announced box speaks for itself, unless another answer is listed before it.
    fn before_box(&mut self, index: usize, start: &str) {
        let start = start.trim_end();
        if let Some((first, _)) = start.split_once(" but ") {
            self.found.rivals.extend(self.sentence(first).result());
        }
        let listed = start.strip_suffix(',').or(start.strip_suffix(" and"));
        let listed = listed.filter(|_| self.reader.kind != Kind::Text);
        self.claim(index, listed.and_then(|listed| self.reader.bare(listed)).unwrap_or_default());
    }
}
