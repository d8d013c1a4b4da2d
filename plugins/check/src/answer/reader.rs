//! Reads a piece of text as answers of the kind that is wanted.

use super::Kind;
use super::markup::{CLOSE, OPEN};
use super::math::{self, Math};
use super::words::{FILLERS, bare};
use crate::number::Tolerance;

pub(super) const MAX_BYTES: usize = 2000;

#[derive(Clone, Debug)]
pub(super) enum Meaning {
    Math(Math),
    Letter(char),
    /// In lower case, without punctuation.
    Words(String),
}

/// One answer that a text gives.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub(super) text: String,
    pub(super) meaning: Meaning,
}

impl Candidate {
    pub(super) fn math(&self) -> Option<&Math> {
        if let Meaning::Math(math) = &self.meaning { Some(math) } else { None }
    }

    pub(super) fn equals(&self, expected: &Self, tolerance: &Tolerance) -> bool {
        let unspaced = |text: &str| text.replace(' ', "");
        match (&self.meaning, &expected.meaning) {
            (Meaning::Math(a), Meaning::Math(b)) => {
                let spaced_digits = |text: &str| {
                    text.as_bytes()
                        .windows(3)
                        .any(|w| w[1] == b' ' && w[0].is_ascii_digit() && w[2].is_ascii_digit())
                };
                a.equals(b, tolerance)
                    || (unspaced(&self.text) == unspaced(&expected.text)
                        && spaced_digits(&self.text) == spaced_digits(&expected.text))
            }
            (Meaning::Letter(a), Meaning::Letter(b)) => a == b,
            (Meaning::Words(a), Meaning::Words(b)) => a == b,
            _ => false,
        }
    }

    pub(super) fn is_understood(&self, kind: Kind) -> bool {
        match &self.meaning {
            Meaning::Math(math) => math.is_understood(),
            Meaning::Letter(_) => true,
            Meaning::Words(_) => kind == Kind::Text,
        }
    }
}

/// Text without boxes, or the punctuation around an answer.
pub(super) fn trimmed(text: &str) -> String {
    let text = text.replace([OPEN, CLOSE], "");
    let text = text.trim_matches(|c: char| c.is_whitespace() || "\"“”:;,".contains(c));
    text.trim_end_matches(['.', ' ', '"', '”']).to_owned()
}

/// Text as it is compared: its words in lower case, without a leading article.
pub(super) fn folded(text: &str) -> String {
    let lower = text.to_lowercase().replace(['\'', '.'], "");
    let words: Vec<&str> = lower
        .split(|c: char| c.is_whitespace() || ",;:!?\"“”()_".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    match &words[..] {
        ["the" | "a" | "an", rest @ ..] if rest.first().is_some_and(|word| word.len() > 1) => {
            rest.join(" ")
        }
        _ => words.join(" "),
    }
}

/// The option that a word such as `B`, `(b)` or `B.` names, and whether brackets mark it as one.
pub(super) fn letter(word: &str) -> Option<(char, bool)> {
    let mut letters = word
        .trim_matches(|c: char| "()[]{}.,:;!?\"'".contains(c) || c == OPEN || c == CLOSE)
        .chars();
    let letter =
        letters.next().filter(|letter| letter.is_ascii_alphabetic() && letters.next().is_none())?;
    Some((letter, word.contains([')', ']'])))
}

pub(super) struct Reader {
    pub(super) kind: Kind,
    /// The options' texts, read as text and as mathematics.
    choices: Vec<(String, Candidate)>,
    /// The expected answer, if several named values may stand for it.
    pub(super) tuple: Option<Math>,
    /// Whether the answer is a list, or has variables.
    pub(super) symbolic: bool,
}

impl Reader {
    pub(super) fn new(kind: Kind, choices: &[String]) -> Self {
        let choices = choices.iter().zip('A'..).map(|(text, own)| {
            let text = trimmed(&super::markup::plain(text));
            let labelled = text.split_once(' ').filter(|(label, _)| {
                label.len() > 1 && letter(label).is_some_and(|found| found.0 == own)
            });
            let text = labelled.map_or(&*text, |(_, rest)| rest);
            (folded(text), Self::math(text))
        });
        Self { kind, choices: choices.collect(), tuple: None, symbolic: false }
    }

    fn math(text: &str) -> Candidate {
        Candidate { text: text.to_owned(), meaning: Meaning::Math(Math::read(text)) }
    }

    pub(super) fn words(text: &str) -> Candidate {
        Candidate { text: text.to_owned(), meaning: Meaning::Words(folded(text)) }
    }

    pub(super) fn option(letter: char) -> Candidate {
        let letter = letter.to_ascii_uppercase();
        Candidate { text: letter.into(), meaning: Meaning::Letter(letter) }
    }

    pub(super) fn has_choices(&self) -> bool {
        !self.choices.is_empty()
    }

    /// Whether a letter can name an option.
    pub(super) fn offers(&self, letter: char) -> bool {
        let options = if self.has_choices() { self.choices.len() } else { 10 };
        usize::from(letter.to_ascii_uppercase() as u8 - b'A') < options
    }

    /// The option that has this text.
    pub(super) fn by_text(&self, text: &str) -> Option<Candidate> {
        if !self.has_choices() {
            return None;
        }
        let text = trimmed(text);
        let (words, math) = (folded(&text), Self::math(&text));
        let numeric = math.is_understood(Kind::Math) && text.contains(|c: char| c.is_ascii_digit());
        let fits = |(text, value): &(String, Candidate)| {
            if numeric { math.equals(value, &Tolerance::default()) } else { *text == words }
        };
        let mut fitting = self.choices.iter().zip('A'..).filter(|(choice, _)| fits(choice));
        fitting.next().filter(|_| fitting.next().is_none()).map(|(_, letter)| Self::option(letter))
    }

    /// Reads text that is nothing but an answer, or a list of them.
    pub(super) fn whole(&self, text: &str) -> Vec<Candidate> {
        let text = trimmed(text);
        if text.is_empty() {
            return Vec::new();
        }
        match self.kind {
            _ if text.len() > MAX_BYTES => {
                vec![Self::words(&text[..text.floor_char_boundary(100)].replace(' ', "…"))]
            }
            Kind::Text => vec![Self::words(&text)],
            Kind::Choice => {
                let words = text.split([' ', ',', '/']).filter(|word| !word.is_empty());
                let mut words = words
                    .filter(|word| !FILLERS.has(&bare(word)) && !["or", "and"].contains(word))
                    .peekable();
                let letters = words
                    .peek()
                    .is_some()
                    .then(|| words.map(|word| Some(Self::option(letter(word)?.0))).collect())
                    .flatten();
                letters.unwrap_or_else(|| {
                    vec![self.by_text(&text).unwrap_or_else(|| Self::words(&text))]
                })
            }
            Kind::Math => {
                // A contest's answer may come with its option: `(C) 42`.
                let is_label = |label: &str| {
                    label.starts_with('(')
                        && letter(label)
                            .is_some_and(|found| found.1 && found.0.is_ascii_uppercase())
                };
                let text = text
                    .split_once(' ')
                    .filter(|(label, _)| is_label(label))
                    .map_or(&*text, |(_, rest)| rest);
                let items: Vec<Candidate> =
                    math::items(text).iter().map(|item| Self::math(item)).collect();
                let parts: Vec<Math> = items.iter().filter_map(Candidate::math).cloned().collect();
                match self.tuple.as_ref().and_then(|expected| Math::tuple(&parts, expected)) {
                    Some(tuple) => {
                        vec![Candidate { text: text.to_owned(), meaning: Meaning::Math(tuple) }]
                    }
                    None => items,
                }
            }
        }
    }

    /// The same, if all of it is understood.
    pub(super) fn bare(&self, text: &str) -> Option<Vec<Candidate>> {
        let text = text.trim_end_matches(['!', '?']);
        let mathematical = self.kind != Kind::Math
            || self.symbolic
            || text.contains(|c: char| c.is_ascii_digit() || "\\∞∅".contains(c))
            || super::words::spelled(&bare(text)).is_some();
        let read = mathematical.then(|| self.whole(text))?;
        (!read.is_empty() && read.iter().all(|candidate| candidate.is_understood(self.kind)))
            .then_some(read)
    }
}
