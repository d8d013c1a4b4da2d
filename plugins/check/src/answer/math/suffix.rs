//! What surrounds a number in an answer: separators in its digits, and its unit.

use super::expression::is_named;
use crate::answer::words::{self, HEDGES, NEGATIONS, NOT_UNITS, bare};
use crate::units::Quantity;

/// The units of one letter that are not taken for variables.
const LETTERS: &str = "mgshLNJVWKACF";

/// Removes the commas from the likes of `1,234,567`, except in brackets, where they separate items.
pub(super) fn ungrouped(text: &str) -> String {
    let (mut out, mut depth, mut rest) = (String::new(), 0_usize, text);
    while let Some(first) = rest.chars().next() {
        let length = rest.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b',').count();
        let number = rest[..length].trim_end_matches(',');
        let mut groups = number.split(',');
        let leads = groups
            .next()
            .is_some_and(|group| (1..=3).contains(&group.len()) && !group.starts_with('0'));
        let grouped =
            depth == 0 && !out.ends_with('.') && leads && groups.all(|group| group.len() == 3);
        let taken;
        (taken, rest) = rest.split_at(number.len().max(first.len_utf8()));
        out.extend(taken.chars().filter(|&c| !grouped || c != ','));
        depth = (depth + usize::from("([⦃".contains(first)))
            .saturating_sub(usize::from(")]⦄".contains(first)));
    }
    out
}

/// Whether a word that follows a number could begin its unit.
pub(in crate::answer) fn is_unit(word: &str) -> bool {
    let word = word.trim_end_matches(['.', ',', ';', ':', ')']);
    let letters = word.split(|c: char| !c.is_alphabetic() && c != '\'').next().unwrap_or_default();
    let continues = word[letters.len()..].chars().next().is_none_or(|next| "/^-*.".contains(next));
    continues
        && match letters.chars().count() {
            0 => false,
            1 => LETTERS.contains(letters) && (word.len() == 1 || Quantity::parse(word).is_ok()),
            _ if letters == "sec" => true,
            _ if is_named(word) => false,
            2 | 3 => {
                letters.contains(['a', 'e', 'i', 'o', 'u', 'U'])
                    || letters == "sq"
                    || Quantity::parse(letters).is_ok()
            }
            _ => true,
        }
}

/// An expression and what follows it.
#[derive(Default)]
pub(super) struct Suffixed {
    pub(super) expression: String,
    pub(super) scale: Option<u64>,
    pub(super) percent: bool,
    pub(super) unit: String,
}

/// Splits `18 million dollars`. Gives nothing if the words change the number in some other way.
pub(super) fn split(text: &str) -> Option<Suffixed> {
    let mut all: Vec<String> =
        text.replace('%', " percent ").split_whitespace().map(str::to_owned).collect();
    match bare(all.first()?).as_str() {
        "negative" | "minus" if all.len() > 1 => {
            all.splice(..2, [format!("-{}", number(&all[1]))]).for_each(drop)
        }
        _ => all[0] = number(&all[0]),
    }
    // `18cm` and `3rd`, but not `2xy`.
    let digits = all[0].bytes().take_while(|byte| b"0123456789.-".contains(byte)).count();
    let glued = all[0][digits..].to_owned();
    let is_ordinal = ["st", "nd", "rd", "th"].contains(&glued.as_str());
    if digits > 0
        && (is_ordinal || (glued.len() > 1 && is_unit(&glued) && Quantity::parse(&glued).is_ok()))
    {
        all[0].truncate(digits);
        all.splice(1..1, (!is_ordinal).then_some(glued)).for_each(drop);
    }
    let ends_value = |word: &str| {
        word.ends_with(|c: char| c.is_alphanumeric() || ")}]".contains(c))
            && !word.ends_with("frac")
    };
    let is_function = |word: &str| {
        is_named(word.trim_start_matches('\\'))
            && !word.ends_with("pi")
            && !word.contains(['{', '('])
    };
    let only_words = |rest: &[String]| {
        rest.iter().all(|word| word.starts_with(|c: char| c.is_alphabetic() || "(/^".contains(c)))
    };
    let starts_unit = |&at: &usize| {
        ends_value(&all[at - 1])
            && !is_function(&all[at - 1])
            && is_unit(&all[at])
            && only_words(&all[at..])
    };
    let at = (1..all.len()).find(starts_unit).unwrap_or(all.len());
    let mut split = Suffixed { expression: all[..at].join(" "), ..Suffixed::default() };
    let mut unit = Vec::new();
    for word in &all[at..] {
        let lower = bare(word);
        let has_number =
            word.split('^').next().is_some_and(|start| start.contains(|c: char| c.is_numeric()));
        match words::scale(&lower) {
            Some(scale) if unit.is_empty() => {
                split.scale = Some(split.scale.unwrap_or(1).checked_mul(scale)?)
            }
            _ if lower == "percent" => split.percent = true,
            _ if lower == "squared" && !unit.is_empty() => unit.push("^2"),
            _ if [HEDGES, NEGATIONS, NOT_UNITS].iter().any(|class| class.has(&lower)) => {
                return None;
            }
            _ if has_number
                || words::spelled(&lower).is_some()
                || ["least", "most"].contains(&lower.as_str()) =>
            {
                return None;
            }
            _ => unit.push(word.as_str()),
        }
    }
    split.unit = unit.join(" ");
    Some(split)
}

fn number(word: &str) -> String {
    let spelled = word
        .starts_with(char::is_alphabetic)
        .then(|| words::spelled(&word.to_ascii_lowercase()))
        .flatten();
    spelled.map_or_else(|| word.to_owned(), |number| number.to_string())
}

/// Whether two units are both known, and are not the same.
pub(super) fn conflict(a: &str, b: &str) -> bool {
    if a.is_empty() || b.is_empty() || a == b {
        return false;
    }
    // `30 degrees C` says no less than `30 degrees`.
    match (Quantity::parse(a), Quantity::parse(b)) {
        _ if a.starts_with(&format!("{b} ")) || b.starts_with(&format!("{a} ")) => false,
        (Ok(a), Ok(b)) => !a.agrees_with(&b) || (a.magnitude / b.magnitude - 1.0).abs() > 1e-9,
        _ => {
            [a, b].map(|unit| unit.starts_with("cent ") || unit == "cents").contains(&true)
                && [a, b].iter().any(|unit| unit.starts_with("dollar"))
        }
    }
}
