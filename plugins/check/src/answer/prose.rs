//! Finds the answers that a sentence mentions, and tells what it says of them.

use super::Kind;
use super::markup::{CLOSE, OPEN};
use super::math::{is_named, is_unit};
use super::reader::{Candidate, Reader, letter};
use super::words::{
    ALSO, BOUNDS, Class, FILLERS, HEDGES, LINKS, NEGATIONS, PREPOSITIONS, REASONS, VERBS, bare,
    spelled,
};

/// A sentence with more than this is a list, and has no result.
const MAX_MENTIONS: usize = 50;

/// A number, an expression or an option's letter, at some of a sentence's words.
struct Mention {
    start: usize,
    end: usize,
    text: String,
}

pub(super) struct Sentence<'a> {
    reader: &'a Reader,
    words: Vec<String>,
    /// The same in lower case, without punctuation.
    pub(super) bare: Vec<String>,
    mentions: Vec<Mention>,
}

fn is_operator(word: &str) -> bool {
    word.chars().all(|c| "+-*/^=≈<>≤≥≠±∪∈()[]{}|%,".contains(c))
}

impl<'a> Sentence<'a> {
    pub(super) fn new(reader: &'a Reader, text: &str) -> Self {
        let mut text = text.trim_end_matches(['.', '!', '?']).replace([OPEN, CLOSE], "");
        if reader.kind == Kind::Choice {
            text = text.replace('/', " or ").replace(',', ", ").replace(")(", ") (");
        }
        let words: Vec<String> = text.split_whitespace().map(str::to_owned).collect();
        let bare =
            words.iter().map(|word| if word == "—" { word.clone() } else { bare(word) }).collect();
        let mut sentence = Self { reader, words, bare, mentions: Vec::new() };
        match reader.kind {
            Kind::Math => sentence.find_numbers(),
            Kind::Choice => sentence.find_letters(),
            Kind::Text => {}
        }
        sentence
    }

    fn word(&self, at: usize) -> &str {
        self.bare.get(at).map_or("", String::as_str)
    }

    fn find_letters(&mut self) {
        for (at, word) in self.words.iter().enumerate() {
            let Some((found, bracketed)) = letter(word).filter(|found| self.reader.offers(found.0))
            else {
                continue;
            };
            let next = self.word(at + 1);
            let goes_on = word.len() == 1
                && !next.is_empty()
                && !["is", "or", "and", "seems"].contains(&next)
                && !REASONS.has(next);
            let is_english = "AI".contains(found)
                && goes_on
                && !self.words[at + 1].starts_with('(')
                && next.len() > 1;
            let named = at > 0 && ["option", "choice"].contains(&self.word(at - 1));
            let offered = at > 0 && self.word(at - 1) == "or" && next.is_empty();
            if bracketed || named || offered || (found.is_ascii_uppercase() && !is_english) {
                self.mentions.push(Mention { start: at, end: at + 1, text: found.into() });
            }
        }
    }

    fn is_mathematical(&self, at: usize) -> bool {
        let Some(word) = self.words.get(at) else { return false };
        let beside_operator = || {
            [at.wrapping_sub(1), at + 1]
                .iter()
                .any(|&near| self.words.get(near).is_some_and(|word| is_operator(word)))
        };
        let short = word.split(|c: char| !c.is_alphabetic()).all(|letters| letters.len() <= 1);
        word.contains(|c: char| c.is_ascii_digit() || "\\∞∅=".contains(c))
            || is_operator(word)
            || is_named(word)
            || (short && word != "—" && (!["a", "i"].contains(&self.word(at)) || beside_operator()))
    }

    fn find_numbers(&mut self) {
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
                        .ends_with(|c: char| c.is_ascii_digit() || "%}".contains(c));
                let dash = self.words[at] == "-" && !self.is_mathematical(at + 1);
                let aside = after_number && self.words[at].starts_with('(');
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
                        || "\\∞∅".contains(c)
                        || (self.reader.symbolic && "+-^/".contains(c))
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

    fn read<'m>(&self, mentions: impl IntoIterator<Item = &'m Mention>) -> Vec<Candidate> {
        mentions.into_iter().flat_map(|mention| self.reader.whole(&mention.text)).collect()
    }

    pub(super) fn all(&self) -> Vec<Candidate> {
        self.read(&self.mentions)
    }

    /// Whether it starts with an answer.
    pub(super) fn leads(&self) -> bool {
        self.mentions.first().is_some_and(|first| {
            self.bare[..first.start].iter().all(|word| word.is_empty() || FILLERS.has(word))
        })
    }

    /// Whether it is in the style `B) Paris`.
    pub(super) fn is_labelled(&self) -> bool {
        self.reader.kind == Kind::Choice
            && self.leads()
            && self.words[self.mentions[0].start].len() > 1
    }

    /// Where the explanation of its first answer begins.
    fn explanation(&self) -> usize {
        let first = self.mentions.first().map_or(0, |first| first.end);
        let wordy_aside = |at: usize| {
            self.words[at].starts_with('(')
                && self.bare[at..]
                    .iter()
                    .take(4)
                    .any(|word| word.len() > 2 && word.chars().all(char::is_alphabetic))
        };
        let explains = |&at: &usize| {
            REASONS.has(self.word(at))
                || self.word(at) == "not"
                || self.words[at] == "-"
                || wordy_aside(at)
        };
        (first..self.words.len()).find(explains).unwrap_or(self.words.len())
    }

    /// What it gives as its result. Several candidates mean that it does not choose.
    pub(super) fn result(&self) -> Vec<Candidate> {
        if self.mentions.len() > MAX_MENTIONS {
            return self
                .read(&self.mentions[..MAX_MENTIONS])
                .into_iter()
                .chain([Reader::words("...")])
                .collect();
        }
        let leads = self.leads();
        // In "since 3 remain, she has 18", the explanation comes first.
        let concludes = (1..self.words.len())
            .rfind(|&at| ["so", "therefore", "thus", "hence"].contains(&self.word(at)));
        let start = concludes
            .filter(|&at| !leads && self.mentions.iter().any(|mention| mention.start > at))
            .unwrap_or(0);
        let end = if start > 0 { self.words.len() } else { self.explanation() };
        let mut kept: Vec<&Mention> =
            self.mentions.iter().filter(|mention| (start..end).contains(&mention.start)).collect();
        let before = |mention: &Mention, words: usize| {
            &self.bare[mention.start.saturating_sub(words)..mention.start]
        };
        if self.reader.kind == Kind::Choice {
            // In `(B) Vitamin C`, the rest is the option's text.
            let listed = |mention: &Mention| {
                let previous =
                    mention.start.checked_sub(1).map_or("", |at| self.words[at].as_str());
                ["or", "and"].contains(&previous)
                    || previous.ends_with([',', ';'])
                    || letter(previous).is_some()
                    || self.words[mention.start].contains([')', ':'])
            };
            kept.retain(|mention| {
                !leads || mention.start == self.mentions[0].start || listed(mention)
            });
        } else if kept.len() > 1 && !HEDGES.any(&self.bare[start..end]) {
            let verb = |mention: &Mention| before(mention, 4).iter().rfind(|word| VERBS.has(word));
            let circumstance = |mention: &Mention| {
                let spelled_out = spelled(self.word(mention.start)).is_some();
                spelled_out
                    || (PREPOSITIONS.any(before(mention, 1)) && before(mention, 2)[0] != "total")
            };
            let last = kept[kept.len() - 1];
            let equations: Vec<&Mention> =
                kept.iter().copied().filter(|mention| mention.text.contains('=')).collect();
            if let ([equation], true) = (
                &equations[..],
                kept.iter()
                    .skip_while(|mention| !mention.text.contains('='))
                    .skip(1)
                    .all(|mention| circumstance(mention)),
            ) {
                kept = vec![equation];
            } else if !leads
                && verb(last).is_some()
                && !circumstance(last)
                && kept.iter().filter(|mention| verb(mention) == verb(last)).count() == 1
            {
                kept = vec![last];
            } else if kept.iter().any(|mention| !circumstance(mention)) {
                kept.retain(|mention| !circumstance(mention));
            } else if kept.iter().any(|mention| spelled(self.word(mention.start)).is_none()) {
                kept.retain(|mention| spelled(self.word(mention.start)).is_none());
            }
        }
        let denied = |mention: &&Mention| {
            let after = &self.bare[mention.end..self.bare.len().min(mention.end + 3)];
            NEGATIONS.any(&self.bare[start..mention.start])
                || BOUNDS.any(before(mention, 1))
                || matches!(before(mention, 2), [first, second] if (first == "at" && second == "most") || (first == "up" && second == "to") || (second == "of" && (BOUNDS.has(first) || ["multiple", "factor", "divisor"].contains(&first.as_str()))))
                || denies(after)
                || matches!(after, [first, second, ..] if (first == "at" && ["least", "most"].contains(&second.as_str())) || (first == "and" && after.iter().any(|word| word == "half")))
        };
        if kept.iter().any(denied) { Vec::new() } else { self.read(kept) }
    }

    /// The other answers that it leaves open.
    pub(super) fn rivals(&self) -> Vec<Candidate> {
        let offered = |mention: &&Mention| {
            let before = &self.bare[mention.start.saturating_sub(6)..mention.start];
            let after = &self.bare[mention.end..self.bare.len().min(mention.end + 4)];
            let dismissed = NEGATIONS.any(after)
                || before
                    .iter()
                    .rev()
                    .take_while(|word| !HEDGES.has(word) || *word == "or")
                    .any(|word| NEGATIONS.has(word))
                || before.ends_with(&["rather".into(), "than".into()])
                || before.ends_with(&["instead".into(), "of".into()]);
            let endorsed = matches!(after, [is, rest @ ..] if is == "is" && Class("correct right answer").any(rest));
            let also = before.iter().rev().take(3).any(|word| word == "also")
                || ALSO.any(after)
                || after.last().is_some_and(|word| word == "too" && self.bare.last() == Some(word));
            let is_pronoun = self.word(mention.start) == "one" && !after.is_empty();
            !dismissed
                && !is_pronoun
                && (HEDGES.any(before) || also || endorsed || mention.text.contains(" or "))
        };
        let mut rivals = self.read(self.mentions.iter().filter(offered));
        let vague =
            Class("more less fewer so higher lower greater above below not something thereabouts");
        let vaguely = self.bare.windows(2).find(|pair| pair[0] == "or" && vague.has(&pair[1]));
        rivals.extend(vaguely.map(|pair| Reader::words(&pair.join(" "))));
        rivals
    }
}

/// Whether the words after an answer take it back.
pub(super) fn denies(after: &[String]) -> bool {
    match after {
        [first, ..] if first == "isn't" => true,
        [verb, rest @ ..] => {
            ["is", "was", "would"].contains(&verb.as_str())
                && NEGATIONS.any(&rest[..rest.len().min(2)])
        }
        [] => false,
    }
}
