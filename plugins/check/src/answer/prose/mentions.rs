//! Finds the numbers, expressions and options' letters among a sentence's words.

use super::{Mention, Sentence};
use crate::answer::candidate::letter;
use crate::answer::combination::combination_after;
use crate::answer::math::{is_named, is_unit};
use crate::answer::words::{
    ALSO, Class, HEDGES, LINKS, NEGATIONS, PREPOSITIONS, REASONS, VERBS, bare, is_function_word,
    spelled,
};

fn is_operator(word: &str) -> bool {
    word.chars().all(|c| "+-*/^=≈<>≤≥≠±∪∈()[]{}|%,".contains(c))
}

impl Sentence<'_> {
    pub(super) fn find_letters(&mut self) {
        // The letters before this word belong to an option's text.
        let mut text_end = 0;
        for (at, word) in self.words.iter().enumerate() {
            if at < text_end {
                continue;
            }
            if let Some(run) = self.reader.run_of_options(word) {
                self.mentions.push(Mention { start: at, end: at + 1, text: run.into() });
            }
            let Some((found, bracketed)) = letter(word).filter(|found| self.reader.offers(found.0))
            else {
                continue;
            };
            let next = self.word(at + 1);
            let goes_on = word.len() == 1
                && !next.is_empty()
                && !["is", "are", "or", "and", "seems"].contains(&next)
                && !REASONS.has(next);
            let is_english = "AI".contains(found)
                && goes_on
                && !self.words[at + 1].starts_with('(')
                && next.len() > 1;
            let named = at > 0 && ["option", "choice"].contains(&self.word(at - 1));
            let offered = at > 0 && self.word(at - 1) == "or" && next.is_empty();
            if bracketed || named || offered || (found.is_ascii_uppercase() && !is_english) {
                if self.mentions.is_empty() && !self.reader.wants_several() {
                    text_end = at + 1 + combination_after(word, &self.words[at + 1..]);
                }
                self.mentions.push(Mention { start: at, end: at + 1, text: found.into() });
            }
        }
    }

    /// The name that its only letter is part of, as in "B cells" or "vitamin C".
    pub(in crate::answer) fn lettered_name(&self, is_marked: bool) -> Option<String> {
        const LETTERED: Class = Class::of(
            "vitamin hepatitis influenza type group class grade factor protein complex cytochrome plan",
        );
        const ARTICLES: Class = Class::of("the a an this that these those its their all");
        let [Mention { start: at, text, .. }] = &self.mentions[..] else { return None };
        let previous = at.checked_sub(1).map_or("", |before| self.word(before));
        let is_bare = self.words[*at].trim_end_matches(',') == text && text.len() == 1;
        if is_bare && LETTERED.has(previous) {
            return Some(format!("{previous} {text}"));
        }
        let is_noun = |word: &&String| {
            word.starts_with(|c: char| c.is_ascii_lowercase()) && !is_function_word(&bare(word))
        };
        let end = at + 1 + self.words[at + 1..].iter().take_while(is_noun).count();
        // In "B explains the rash", the word after the letter is a verb.
        let has_object = ARTICLES.has(self.word(end));
        let is_complement = (is_marked && *at == 0) || ["is", "are", "the"].contains(&previous);
        (self.words[*at].len() == 1 && end > at + 1 && is_complement && !has_object)
            .then(|| self.words[*at..end].join(" "))
    }

    fn is_mathematical(&self, at: usize) -> bool {
        let Some(word) = self.words.get(at) else { return false };
        let beside_operator = || {
            [at.wrapping_sub(1), at + 1]
                .iter()
                .any(|&near| self.words.get(near).is_some_and(|word| is_operator(word)))
        };
        let short = word.split(|c: char| !c.is_alphabetic()).all(|letters| letters.len() <= 1);
        word.contains(|c: char| c.is_ascii_digit() || "\\∞∅ℝ=".contains(c))
            || is_operator(word)
            || is_named(word)
            || (short && word != "—" && (!["a", "i"].contains(&self.word(at)) || beside_operator()))
    }

    pub(super) fn find_numbers(&mut self) {
        let mut at = 0;
        while at < self.words.len() {
            let start = at;
            let is_spelled = spelled(self.word(at)).is_some();
            at += usize::from(
                is_spelled || (self.word(at) == "negative" && self.is_mathematical(at + 1)),
            );
            while !is_spelled && at < self.words.len() {
                let joins = at > start
                    && ["and", "or"].contains(&self.word(at))
                    && self.is_mathematical(at + 1);
                let after_number = at > start
                    && self.words[at - 1]
                        .ends_with(|c: char| c.is_ascii_digit() || "%}°".contains(c));
                let dash = self.words[at] == "-" && !self.is_mathematical(at + 1);
                let aside =
                    after_number && self.words[at].starts_with('(') && !self.reader.shape.symbolic;
                if aside
                    || dash
                    || (at > start && self.words[at - 1].ends_with(':'))
                    || !(joins || self.is_mathematical(at))
                {
                    break;
                }
                at += 1;
            }
            let has_value = |word: &String| {
                word.contains(|c: char| {
                    c.is_ascii_digit()
                        || "\\∞∅ℝ".contains(c)
                        || (self.reader.shape.symbolic && "+-^/=<>≤≥".contains(c))
                }) || is_named(word)
            };
            if !is_spelled && !self.words[start..at].iter().any(has_value) {
                at = at.max(start + 1);
                continue;
            }
            let ends_unit = |word| {
                [PREPOSITIONS, REASONS, VERBS, LINKS, HEDGES, NEGATIONS, ALSO]
                    .iter()
                    .any(|class: &Class| class.has(word))
            };
            let core = at;
            while at < self.words.len().min(core + 3)
                && !self.words[at - 1].ends_with([',', ';', ':'])
                && is_unit(&self.words[at])
                && !ends_unit(self.word(at))
                && self.word(at) != "than"
            {
                at += 1;
            }
            let mut text =
                self.words[start..at].join(" ").trim_end_matches([',', ';', ':']).to_owned();
            // Half of a bracket around several words belongs to the sentence.
            match text.matches(['(', '[']).count().cmp(&text.matches([')', ']']).count()) {
                std::cmp::Ordering::Greater => text = text.trim_start_matches('(').to_owned(),
                std::cmp::Ordering::Less => text = text.trim_end_matches(')').to_owned(),
                std::cmp::Ordering::Equal => {}
            }
            self.mentions.push(Mention { start, end: at, text });
        }
    }
}
