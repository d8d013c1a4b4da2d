//! One answer that a text gives, and the ways in which its text is tidied.

use super::Kind;
use super::markup::{CLOSE, OPEN, UPRIGHT, unspaced};
use super::math::Math;
use super::words::idiom;
use crate::number::Tolerance;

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

    /// One spelling for the many that a number, an option or a phrase has.
    pub(super) fn canonical(&self) -> String {
        match &self.meaning {
            Meaning::Math(math) => math.canonical().unwrap_or_else(|| unspaced(&self.text)),
            Meaning::Letter(letter) => letter.to_string(),
            Meaning::Words(words) => words.clone(),
        }
    }

    pub(super) fn equals(&self, expected: &Self, tolerance: &Tolerance) -> bool {
        match (&self.meaning, &expected.meaning) {
            (Meaning::Math(a), Meaning::Math(b)) => {
                a.equals(b, tolerance) || self.is_spelled_as(expected)
            }
            (Meaning::Letter(a), Meaning::Letter(b)) => a == b,
            (Meaning::Words(a), Meaning::Words(b)) => a == b,
            _ => false,
        }
    }

    /// Whether the two have the same text, but for spaces that do not separate numbers.
    pub(super) fn is_spelled_as(&self, other: &Self) -> bool {
        let numbers = |text: &str| {
            text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).count()
        };
        let [own, others] =
            [self, other].map(|one| one.text.chars().filter(|c| !c.is_whitespace()));
        own.eq(others) && numbers(&self.text) == numbers(&other.text)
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
    text.trim_end_matches(['.', ' ', UPRIGHT, '"', '”']).to_owned()
}

/// Text as it is compared: its words in lower case, without a leading article.
pub(super) fn folded(text: &str) -> String {
    let mut lower = String::new();
    let mut characters = text.chars().flat_map(char::to_lowercase).peekable();
    while let Some(character) = characters.next() {
        match character {
            '.' if !characters.peek().is_some_and(char::is_ascii_digit) => {}
            '\'' => {}
            '=' | '+' | '<' | '>' | '≤' | '≥' => lower.extend([' ', character, ' ']),
            _ => lower.push(character),
        }
    }
    let words: Vec<&str> = lower
        .split(|c: char| c.is_whitespace() || ",;:!?\"“”()_".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let folded = match &words[..] {
        ["the" | "a" | "an", rest @ ..] if rest.first().is_some_and(|word| word.len() > 1) => {
            rest.join(" ")
        }
        _ => words.join(" "),
    };
    idiom(&folded).or(idiom(text)).map_or(folded, str::to_owned)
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
