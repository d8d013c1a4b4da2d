//! Mathematical answers: what one says, and whether two say the same.

mod expression;
mod suffix;
mod value;

pub(super) use expression::is_named;
use expression::{MAX_DEPTH, evaluate};
pub(super) use suffix::is_unit;
use value::{Shape, Value};

use super::markup::SET;
use crate::number::Tolerance;

const COMPARISONS: [char; 5] = ['<', '>', '≤', '≥', '≠'];

#[derive(Clone, Debug)]
enum Form {
    Scalar(Value),
    /// What cannot be evaluated, as its text without spaces.
    Opaque(String),
    /// A tuple, an interval or a relation: its brackets or signs, and its parts in order.
    Ordered(String, Vec<Form>),
    /// A set or a union.
    Unordered(char, Vec<Form>),
}

/// One answer.
#[derive(Clone, Debug)]
pub(super) struct Math {
    /// Its readings, the plainest first: `50%` is 50 and a half.
    forms: Vec<Form>,
    unit: String,
    /// The `x` of `x = 5`.
    name: Option<char>,
}

/// Splits at the separators that no bracket encloses.
fn split<'a>(text: &'a str, separators: &[&str]) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0_i32);
    for (index, character) in text.char_indices() {
        depth += i32::from("([{⦃".contains(character)) - i32::from(")]}⦄".contains(character));
        if let Some(separator) = separators
            .iter()
            .find(|&s| depth == 0 && index >= start && text[index..].starts_with(s))
        {
            parts.push(text[start..index].trim());
            start = index + separator.len();
        }
    }
    parts.push(text[start..].trim());
    parts
}

/// The text inside brackets that enclose all of it.
fn enclosed<'a>(text: &'a str, openers: &[char], closers: &[char]) -> Option<&'a str> {
    let inner = text.strip_prefix(openers)?.strip_suffix(closers)?;
    let step = |depth: usize, c| {
        (depth + usize::from("([{⦃".contains(c))).checked_sub(usize::from(")]}⦄".contains(c)))
    };
    (inner.chars().try_fold(0, step) == Some(0)).then_some(inner)
}

/// The texts of the answers in a list such as `1, 2 and 3`, `\{1, 2\}` or `±2`.
pub(super) fn items(text: &str) -> Vec<String> {
    let text = suffix::ungrouped(text);
    let set = text
        .split_once(['∈', '='])
        .filter(|(name, _)| name.trim().len() == 1)
        .map_or(&*text, |(_, set)| set.trim());
    let list = enclosed(set, &[SET[0], '{'], &[SET[1], '}'])
        .filter(|inner| !inner.trim().is_empty())
        .unwrap_or(&text);
    let parts =
        split(list, &[",", ";", " and ", " or "]).into_iter().filter(|part| !part.is_empty());
    let parts =
        parts.map(|part| part.strip_prefix("and ").or(part.strip_prefix("or ")).unwrap_or(part));
    parts
        .flat_map(|part| match part.contains('±') {
            true => vec![part.replace('±', "+"), part.replace('±', "-")],
            false => vec![part.to_owned()],
        })
        .collect()
}

impl Form {
    fn read(text: &str, depth: usize) -> Self {
        let each = |parts: Vec<&str>| {
            parts.into_iter().map(|part| Self::read(part, depth + 1)).collect::<Vec<_>>()
        };

        if let Some(value) = evaluate(text) {
            return Self::Scalar(value);
        }
        let (sides, pieces) = (split(text, &["<", ">", "≤", "≥", "≠"]), split(text, &["∪"]));
        if depth == MAX_DEPTH {
            Self::Opaque(text.to_owned())
        } else if sides.len() > 1 {
            let (signs, mut sides): (String, _) =
                (text.matches(COMPARISONS).collect(), each(sides));
            if !signs.chars().all(|sign| ">≥".contains(sign)) {
                return Self::Ordered(signs, sides);
            }
            sides.reverse();
            Self::Ordered(
                signs.chars().rev().map(|sign| if sign == '>' { '<' } else { '≤' }).collect(),
                sides,
            )
        } else if pieces.len() > 1 {
            Self::Unordered('∪', each(pieces))
        } else if let Some(inner) = enclosed(text, &SET[..1], &SET[1..]) {
            if inner.trim().is_empty() {
                Self::Opaque("∅".into())
            } else {
                Self::Unordered(',', each(split(inner, &[","])))
            }
        } else if let Some(inner) = enclosed(text, &['(', '['], &[')', ']']) {
            Self::Ordered(
                [&text[..1], &text[text.len() - 1..]].concat(),
                each(split(inner, &[","])),
            )
        } else if let parts @ [_, _, ..] = &split(text, &[":"])[..] {
            Self::Ordered(":".into(), each(parts.to_vec()))
        } else {
            // Braces group, so only those around one character can go without changing the meaning.
            let mut key: Vec<char> = Vec::new();
            for character in
                text.trim_start_matches('+').replace("infinity", "∞").chars().filter(|&c| c != ' ')
            {
                match (character, &key[..]) {
                    ('}', [.., '{', _]) => drop(key.remove(key.len() - 2)),
                    _ => key.push(character),
                }
            }
            Self::Opaque(key.into_iter().collect())
        }
    }

    fn is_understood(&self) -> bool {
        match self {
            Self::Scalar(_) => true,
            Self::Opaque(text) => text.ends_with(['∞', '∅']),
            Self::Ordered(_, parts) | Self::Unordered(_, parts) => {
                parts.iter().all(Self::is_understood)
            }
        }
    }

    fn scalar(&self) -> Option<&Value> {
        if let Self::Scalar(value) = self { Some(value) } else { None }
    }

    fn matches(&self, expected: &Self, same: &dyn Fn(&Value, &Value) -> bool) -> bool {
        match (self, expected) {
            (Self::Scalar(a), Self::Scalar(b)) => same(a, b),
            (Self::Opaque(a), Self::Opaque(b)) => a == b,
            (Self::Ordered(x, a), Self::Ordered(y, b)) => {
                x == y && a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.matches(b, same))
            }
            (Self::Unordered(x, a), Self::Unordered(y, b)) if x == y && a.len() == b.len() => {
                let mut left: Vec<&Self> = b.iter().collect();
                a.iter().all(|a| {
                    left.iter()
                        .position(|b| a.matches(b, same))
                        .map(|at| left.swap_remove(at))
                        .is_some()
                })
            }
            _ => false,
        }
    }
}

impl Math {
    /// Reads one item. What is not understood can still equal the same text.
    pub(super) fn read(text: &str) -> Self {
        let text = text
            .split_once('∈')
            .filter(|(name, _)| name.trim().len() == 1)
            .map_or(text, |(_, set)| set.trim());
        let parts = split(text, &["=", "≈"]);
        let mut math = Self::term(parts[parts.len() - 1]);
        let [.., previous, _] = parts[..] else { return math };
        let (left, first) = (Self::term(previous), parts[0]);
        math.name =
            first.chars().next().filter(|name| first.len() == 1 && name.is_ascii_alphabetic());
        match (left.forms[0].scalar(), math.forms[0].scalar()) {
            (Some(a), Some(b))
                if a.is_constant()
                    && b.is_constant()
                    && math.name.is_none_or(|_| parts.len() > 2) =>
            {
                let approximate = b.rounds(a, 1) && a.places().is_none();
                let plain = left.unit.is_empty() && math.forms.len() == 1 && left.forms.len() == 1;
                if approximate {
                    math.forms.insert(0, left.forms[0].clone());
                } else if plain
                    && a.places().is_some()
                    && !b.rounds(a, 0)
                    && !b.equals(a, &Tolerance::default())
                {
                    math.forms = vec![Form::Opaque(text.replace(' ', ""))];
                }
            }
            // An equation, unless the left is only a name, such as `AB` or `f(x)`.
            (Some(_), Some(_))
                if parts.len() == 2
                    && first.contains(|c: char| {
                        "+-^/".contains(c) || first.starts_with(char::is_numeric)
                    }) =>
            {
                let sides = vec![left.forms[0].clone(), math.forms[0].clone()];
                math.forms.insert(0, Form::Unordered('=', sides));
            }
            (Some(_), Some(b)) if parts.len() == 2 && !b.is_constant() => {
                math.forms
                    .push(Form::Unordered('=', vec![left.forms[0].clone(), math.forms[0].clone()]));
            }
            _ => {}
        }
        math
    }

    fn term(text: &str) -> Self {
        let whole = || Self { forms: vec![Form::read(text, 0)], unit: String::new(), name: None };
        let Some(split) = suffix::split(text) else { return whole() };
        let form = Form::read(&split.expression, 0);
        let Some(value) = form.scalar() else { return whole() };
        let scaled = |operator, by: u64| {
            let shape = if value.places().is_some() { Shape::Fraction } else { value.shape };
            value
                .apply(operator, &Value::integer(by))
                .map(|scaled| Form::Scalar(scaled.shaped(shape)))
        };
        let mut forms = match split.scale {
            Some(scale) => vec![scaled('*', scale).unwrap_or_else(|| Form::read(text, 0))],
            None => vec![form.clone()],
        };
        forms.extend(split.percent.then(|| scaled('/', 100)).flatten());
        // `5m` may be metres, and `5 m` a product.
        let glued = text
            .strip_suffix(['m', 'g', 's', 'L'])
            .filter(|number| number.ends_with(|c: char| c.is_ascii_digit()));
        forms.extend(
            glued.and_then(evaluate).filter(|number| number.places().is_some()).map(Form::Scalar),
        );
        forms.extend((split.unit.len() == 1).then(|| Form::read(text, 0)));
        Self { forms, unit: if split.percent { "%".into() } else { split.unit }, name: None }
    }

    /// The tuple of these answers, as when `x = 1, y = 2` stands for `(1, 2)`.
    pub(super) fn tuple(items: &[Self], expected: &Self) -> Option<Self> {
        let Form::Ordered(brackets, parts) = &expected.forms[0] else { return None };
        let mut items: Vec<&Self> = items.iter().collect();
        items.sort_by_key(|item| item.name);
        let named =
            items.windows(2).all(|pair| pair[0].name.is_some() && pair[0].name != pair[1].name);
        let forms = vec![Form::Ordered(
            brackets.clone(),
            items.iter().map(|item| item.forms[0].clone()).collect(),
        )];
        (named && brackets == "()" && parts.len() == items.len()).then(|| Self {
            forms,
            unit: String::new(),
            name: None,
        })
    }

    pub(super) fn is_understood(&self) -> bool {
        self.forms[0].is_understood()
    }

    fn compare(&self, expected: &Self, same: &dyn Fn(&Value, &Value) -> bool) -> bool {
        // A percentage may be given as its fraction, but two percentages must agree as they stand.
        let readings = if expected.unit == "%" && self.unit != "%" { 2 } else { 1 };
        let own = if expected.unit == "%" && self.unit == "%" { 1 } else { self.forms.len() };
        self.name.zip(expected.name).is_none_or(|(a, b)| a == b)
            && self.forms[..own].iter().any(|form| {
                expected.forms.iter().take(readings).any(|wanted| form.matches(wanted, same))
            })
            && !suffix::conflict(&self.unit, &expected.unit)
    }

    pub(super) fn equals(&self, expected: &Self, tolerance: &Tolerance) -> bool {
        self.compare(expected, &|a, b| a.equals(b, tolerance))
    }

    /// Whether it is equal, and is no sum or product where the expected answer is a plain number.
    pub(super) fn is_worked_out(&self, expected: &Self, tolerance: &Tolerance) -> bool {
        let is_plain = |value: &Value| value.exact.is_some() && value.shape != Shape::Arithmetic;
        self.compare(expected, &|a, b| a.equals(b, tolerance) && (is_plain(a) || !is_plain(b)))
    }

    /// Whether one is the other, rounded to two places or more.
    pub(super) fn approximates(&self, other: &Self) -> bool {
        self.compare(other, &|a, b| a.rounds(b, 2) || b.rounds(a, 2))
    }

    pub(super) fn is_literal(&self) -> bool {
        self.forms[0].scalar().is_some_and(|value| value.places().is_some())
    }
}
