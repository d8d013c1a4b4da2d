//! Answers in boxes, and what their sentences offer beside them.

use super::{Absent, Extractor, MAX_MARKED, announced, words};
use crate::answer::Kind;
use crate::answer::candidate::{Candidate, trimmed};
use crate::answer::markup::{CLOSE, MAX_BYTES, OPEN, UPRIGHT, group};
use crate::answer::math::{Setting, is_coin, is_measure, is_unit};
use crate::answer::prose::{Since, denies};
use crate::answer::reader::Reader;
use crate::answer::words::{Class, FILLERS, HEDGES, NEGATIONS, bare, scale};

/// The contents of the boxes in plain text.
pub(in crate::answer) fn boxed(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(CLOSE).filter_map(|piece| piece.split_once(OPEN)).map(|(_, content)| content)
}

/// Whether a box only shows where an answer goes, as a prompt's does.
fn is_placeholder(content: &str) -> bool {
    const BLANKS: Class = Class::of("your my the final answer here goes square");
    let content = content.trim();
    let hidden = ["\\phantom", "\\hphantom"].iter().find_map(|name| content.strip_prefix(name));
    let is_blank = |word: &str| BLANKS.has(&word.to_ascii_lowercase());
    let is_separator = |c: char| c.is_whitespace() || "<>[]{}_.…?*\\".contains(c);
    let words = || content.split(is_separator).filter(|word| !word.is_empty());
    match hidden.and_then(group) {
        Some((_, rest)) => rest.trim().is_empty(),
        // A square is a shape, and `\square` a blank.
        None if content.eq_ignore_ascii_case("square") => false,
        None => words().all(is_blank) && !["<", ">"].contains(&content),
    }
}

/// Plain text without the boxes that hold no answer.
pub(in crate::answer) fn without_placeholders(text: &str) -> Result<String, Absent> {
    let mut pieces = text.split(OPEN);
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once(CLOSE).ok_or("a box is never closed")? {
            (content, after) if is_placeholder(content) => kept += after,
            _ => {
                kept.push(OPEN);
                kept += piece;
            }
        }
    }
    Ok(kept)
}

/// The `x` of a text that ends with `x =`.
pub(super) fn name_before(text: &str) -> Option<&str> {
    let left = text.trim_end().strip_suffix('=')?.trim_end();
    let (earlier, name) = left.rsplit_once(' ').unwrap_or(("", left));
    let is_operand = earlier.trim_end().ends_with(['+', '-', '*', '/', '=']);
    (!is_operand
        && name.starts_with(char::is_alphabetic)
        && name.len() <= 5
        && !name.contains([',', '(', ')']))
    .then_some(name)
}

impl Extractor<'_> {
    pub(super) fn boxes(&mut self, index: usize) -> Result<(), Absent> {
        if !self.sentences[index].contains(OPEN) {
            return Ok(());
        }
        let mut pieces = self.sentences[index].split(OPEN);
        let mut before = pieces.next().unwrap_or_default();
        for (count, piece) in pieces.take(MAX_MARKED + 1).enumerate() {
            let (content, after) = piece.split_once(CLOSE).unwrap_or((piece, ""));
            let previous = || {
                before.split_whitespace().rev().take(8).map(bare).filter(|word| !word.is_empty())
            };
            let following = words(after);
            if previous().next().is_some_and(|word| NEGATIONS.has(&word)) || denies(&following) {
                return Err("it denies a boxed answer");
            }
            self.claim(index, self.content(before, content, after));
            let offers = |word: &String| {
                FILLERS.has(word) || word == "even" || (word != "or" && HEDGES.has(word))
            };
            if previous().find(|word| !offers(word)).is_some_and(|word| word == "or") {
                self.offered_before(before, count == 0);
            }
            self.beside(index, before, after, &following);
            before = after;
        }
        Ok(())
    }

    /// Reads a box, with the name before it and the unit after it where those matter.
    fn content(&self, before: &str, content: &str, after: &str) -> Vec<Candidate> {
        let reader = self.reader;
        if reader.kind != Kind::Math {
            let read = reader.whole(content);
            if read.iter().all(|one| one.is_understood(reader.kind)) {
                return read;
            }
            // In `-B` and `B + 1`, the letter is a variable.
            let mut first_words = content.split_whitespace().take(2);
            if content.trim_start().starts_with('-')
                || first_words.any(|word| word.starts_with(['+', '*', '^', '±']))
            {
                return read;
            }
            let letters = self.stated(content);
            // Without the options' texts, a boxed value says nothing about a letter.
            let is_value = content.contains(|c: char| c.is_ascii_digit()) && !reader.has_choices();
            return if letters.is_empty() && !is_value { read } else { letters };
        }
        if !announced(content).is_empty() {
            return Vec::new();
        }
        let name =
            name_before(before).filter(|_| reader.shape.names_matter && !content.contains('='));
        let text = name.map_or_else(|| content.to_owned(), |name| format!("{name} = {content}"));
        let read = reader.read(&text, Setting::Boxed);
        if let Some(scale) = self.scale_after(after) {
            return reader.read(&format!("{text} {scale}"), Setting::Prose);
        }
        let compares_units =
            reader.shape.has_unit || before.trim_end().ends_with(" or") || after.contains(" or ");
        let unit: Vec<&str> = after
            .split_whitespace()
            .take(3)
            .map(|word| word.trim_end_matches([',', '.']))
            .take_while(|word| is_unit(word) && !HEDGES.has(word))
            .collect();
        let unit = match unit.join(" ") {
            _ if after.trim_start().starts_with('%') || unit.first() == Some(&"percent") => {
                "%".to_owned()
            }
            unit if compares_units && (is_measure(&unit) || is_coin(&unit)) => unit,
            _ => return read,
        };
        match &read[..] {
            [one] if one.math().is_some_and(|math| math.is_constant() && !math.has_unit()) => {
                let measured = reader.read(&format!("{text} {unit}"), Setting::Prose);
                if measured.iter().all(|one| one.is_understood(Kind::Math)) {
                    measured
                } else {
                    read
                }
            }
            _ => read,
        }
    }

    /// The `million` of `\boxed{2} million`, unless the question counts in millions.
    fn scale_after(&self, after: &str) -> Option<String> {
        let after = after.trim_start_matches([' ', UPRIGHT]);
        let word =
            bare(after.split(' ').next().filter(|word| word.starts_with(char::is_alphabetic))?);
        let factor = scale(&word)?;
        let is_asked = words(self.clues.question).iter().any(|word| scale(word) == Some(factor));
        (!is_asked).then_some(word)
    }

    /// Adds the other half of `17 or \boxed{18}`.
    fn offered_before(&mut self, before: &str, is_first_box: bool) {
        let sentence = self.sentence(
            &before[before.floor_char_boundary(before.len().saturating_sub(MAX_BYTES))..],
        );
        let or = sentence.bare.iter().rposition(|word| word == "or").unwrap_or(0);
        let rivals = match self.reader.kind {
            Kind::Choice if self.reader.wants_several() => vec![Reader::undecided()],
            _ if or == 0 || (!is_first_box && self.reader.kind == Kind::Text) => Vec::new(),
            Kind::Text => vec![Reader::words(&sentence.bare[or - 1])],
            _ => (or.saturating_sub(4)..or)
                .rev()
                .find_map(|word| sentence.ending_at(word))
                .into_iter()
                .collect(),
        };
        self.found.rivals.extend(rivals);
    }

    /// Adds what the rest of a sentence offers beside a box.
    fn beside(&mut self, index: usize, before: &str, after: &str, following: &[String]) {
        if following.is_empty() {
            return;
        }
        if self.reader.kind == Kind::Text {
            let hedged = following.len() > 1 && HEDGES.any(&following[..2]);
            return self.found.rivals.extend(hedged.then(|| Reader::words(&trimmed(after))));
        }
        let rest = after.trim_start_matches([',', ';', '/', ' ']);
        let rest = rest.strip_prefix("and ").unwrap_or(rest);
        let is_separated = after.trim_start().len() > rest.len();
        let compares = |text: &str| text.contains(['<', '>', '≤', '≥', '≠']);
        let is_condition = compares(rest) && !self.found.claimed().any(|one| compares(&one.text));
        let range_end = ["-", "±", "to "]
            .iter()
            .find_map(|sign| rest.strip_prefix(sign))
            .filter(|_| !is_separated);
        if range_end.is_some_and(|end| trimmed(end).parse::<f64>().is_ok()) {
            self.found.rivals.push(Reader::words(&trimmed(rest)));
        }
        // An equation after a box checks it, unless it gives the same variable another value.
        let continues = match rest.split_once('=') {
            Some((left, _)) => is_separated && name_before(before) == Some(left.trim()),
            None if self.reader.kind == Kind::Choice => {
                rest.contains(|c: char| c.is_ascii_uppercase())
            }
            None if is_condition => false,
            None if is_separated => rest.contains(|c: char| c.is_ascii_digit()),
            None => rest.trim_start_matches('(').starts_with(|c: char| c.is_ascii_digit()),
        };
        let mut listed = continues.then(|| self.reader.bare(rest)).flatten().unwrap_or_default();
        let is_answer = |one: &Candidate| {
            let is_clause = one.text.split(' ').filter(|word| is_unit(word)).count() > 1;
            self.reader.could_be_final(one) && (one.math().is_none() || !is_clause)
        };
        listed.retain(is_answer);
        self.claim(index, listed);
        self.add_second_thoughts(&self.sentence(after), Since::Nothing);
    }
}
