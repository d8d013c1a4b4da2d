//! The structure of an answer: a value, a tuple, a set, a relation, or text that is not understood.

mod region;

use region::Region;
pub(super) use region::Solved;

use super::MAX_DEPTH;
use super::brackets::{enclosed, split, step};
use super::expression::evaluate;
use super::value::{Shape, Value};
use crate::answer::markup::SET;
use crate::answer::words::idiom;

pub(super) const COMPARISONS: [&str; 5] = ["<", ">", "≤", "≥", "≠"];

/// Says whether a value is the expected one.
pub(super) type Same<'a> = &'a dyn Fn(&Value, &Value) -> bool;

#[derive(Clone, Debug)]
pub(super) enum Form {
    Scalar(Value),
    /// What cannot be evaluated, as its text without spaces.
    Opaque(String),
    /// A tuple, a matrix, an interval or a chain: its brackets or signs, and its parts in order.
    Ordered(String, Vec<Form>),
    /// A set, a union, or things that are said to be equal.
    Unordered(char, Vec<Form>),
    /// An equation or an inequality, as its sign and what it compares with zero.
    Relation(char, Value),
    Region(Region),
}

/// Sides with signs between them, turned so that it has no `>` or `≥` unless it also has their opposites.
pub(super) struct Chain<'a> {
    pub(super) sides: Vec<&'a str>,
    pub(super) signs: Vec<char>,
}

impl<'a> Chain<'a> {
    pub(super) fn read(text: &'a str) -> Option<Self> {
        let mut sides = split(text, &COMPARISONS);
        let mut signs: Vec<char> = text.chars().filter(|&c| "<>≤≥≠".contains(c)).collect();
        if signs.iter().all(|&sign| ">≥".contains(sign)) {
            sides.reverse();
            signs = signs.iter().rev().map(|&sign| if sign == '>' { '<' } else { '≤' }).collect();
        }
        (sides.len() > 1).then_some(Self { sides, signs })
    }
}

impl Form {
    pub(super) fn read(text: &str) -> Self {
        Self::nested(text, 0)
    }

    fn nested(text: &str, depth: usize) -> Self {
        let each = |parts: Vec<&str>| -> Vec<Self> {
            parts.into_iter().map(|part| Self::nested(part, depth + 1)).collect()
        };
        if let Some(value) = evaluate(text).filter(|_| !is_numbering(text)) {
            return Self::Scalar(value);
        }
        let text = idiom(text).unwrap_or(text);
        if depth == MAX_DEPTH {
            Self::opaque(text)
        } else if text == "ℝ" {
            Self::Region(Region::everything())
        } else if let Some(Chain { sides, signs }) = Chain::read(text) {
            match (&signs[..], each(sides)) {
                (&[sign], sides) if sides.len() == 2 => Self::relation(sign, sides),
                (_, sides) => Self::Ordered(signs.into_iter().collect(), sides),
            }
        } else if let pieces @ [_, _, ..] = &split(text, &["∪"])[..] {
            Self::Unordered('∪', each(pieces.to_vec()))
        } else if let Some(inner) = enclosed(text, &['{'], &['}']) {
            Self::nested(inner, depth + 1)
        } else if let Some(inner) = enclosed(text, &SET[..1], &SET[1..]) {
            match inner {
                "" => Self::opaque("∅"),
                _ => Self::Unordered(',', each(split(inner, &[","]))),
            }
        } else if let Some(inner) = enclosed(text, &['(', '['], &[')', ']']) {
            let brackets = [&text[..1], &text[text.len() - 1..]].concat();
            Self::bracketed(brackets, each(split(inner, &[",", ";"])))
        } else if let parts @ [_, _, ..] = &split(text, &[":"])[..] {
            Self::Ordered(":".into(), each(parts.to_vec()))
        } else {
            Self::scaled_matrix(text, depth).unwrap_or_else(|| Self::opaque(text))
        }
    }

    /// Two sides, and the sign between them.
    pub(super) fn relation(sign: char, sides: Vec<Self>) -> Self {
        let difference = match &sides[..] {
            [Self::Scalar(left), Self::Scalar(right)] => left.minus(right),
            _ => None,
        };
        match difference.filter(|difference| !difference.is_constant()) {
            Some(difference) => Self::Relation(sign, difference),
            None if "=≠".contains(sign) => Self::Unordered(sign, sides),
            None => Self::Ordered(sign.into(), sides),
        }
    }

    /// Square brackets around rows in square brackets are a matrix, and not intervals.
    fn bracketed(brackets: String, parts: Vec<Self>) -> Self {
        let as_row = |part: &Self| match part {
            Self::Ordered(inner, row) if inner == "[]" => {
                Some(Self::Ordered("()".into(), row.clone()))
            }
            _ => None,
        };
        match parts.iter().map(as_row).collect::<Option<Vec<_>>>() {
            Some(rows) if brackets == "[]" => Self::Ordered("()".into(), rows),
            _ => Self::Ordered(brackets, parts),
        }
    }

    /// A matrix with a factor before it.
    fn scaled_matrix(text: &str, depth: usize) -> Option<Self> {
        let (factor, matrix) = text.split_at(text.find("((").filter(|&at| at > 0)?);
        let is_one_term = split(factor.trim_start_matches('-'), &["+", "-"]).len() == 1;
        let factor = evaluate(factor.trim_end_matches([' ', '*'])).filter(|_| is_one_term)?;
        Self::nested(matrix, depth + 1).times(&factor)
    }

    fn times(&self, factor: &Value) -> Option<Self> {
        match self {
            Self::Scalar(value) => {
                Some(Self::Scalar(value.apply('*', factor)?.shaped(Shape::Fraction)))
            }
            Self::Ordered(brackets, parts) if brackets == "()" => {
                let parts = parts.iter().map(|part| part.times(factor)).collect::<Option<_>>()?;
                Some(Self::Ordered(brackets.clone(), parts))
            }
            _ => None,
        }
    }

    /// Braces group, so only those around one character can go without changing the meaning.
    pub(super) fn opaque(text: &str) -> Self {
        let mut key: Vec<char> = Vec::new();
        let mut last = ' ';
        for character in text.trim_start_matches('+').replace("infinity", "∞").chars() {
            let joins_digits = last.is_whitespace()
                && character.is_ascii_digit()
                && key.last().is_some_and(char::is_ascii_digit);
            key.extend(joins_digits.then_some(' '));
            match (character, &key[..]) {
                ('}', [.., '{', only]) if step(*only) == 0 => drop(key.remove(key.len() - 2)),
                _ if character.is_whitespace() => {}
                _ => key.push(character),
            }
            last = character;
        }
        Self::Opaque(key.into_iter().collect())
    }

    pub(super) fn is_understood(&self) -> bool {
        match self {
            Self::Scalar(_) | Self::Relation(..) | Self::Region(_) => true,
            Self::Opaque(text) => ["∞", "-∞", "∅"].contains(&text.as_str()),
            Self::Ordered(_, parts) | Self::Unordered(_, parts) => {
                parts.iter().all(Self::is_understood)
            }
        }
    }

    pub(super) fn scalar(&self) -> Option<&Value> {
        if let Self::Scalar(value) = self { Some(value) } else { None }
    }

    pub(super) fn matches(&self, expected: &Self, same: Same<'_>) -> bool {
        match (self, expected) {
            (Self::Scalar(a), Self::Scalar(b)) => same(a, b),
            (Self::Opaque(a), Self::Opaque(b)) => a == b,
            (Self::Ordered(x, a), Self::Ordered(y, b)) => {
                x == y && a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.matches(b, same))
            }
            (Self::Unordered(x, a), Self::Unordered(y, b)) => {
                x == y && pair_off(a, b, |a, b| a.matches(b, same))
            }
            (Self::Relation(x, a), Self::Relation(y, b)) if x == y => {
                let ratio = a.samples().ratio_to(&b.samples());
                ratio.is_some_and(|ratio| "=≠".contains(*x) || ratio.re > 0.0)
            }
            // The ratio `7:3` is the fraction `7/3`.
            (Self::Ordered(sign, parts), Self::Scalar(fraction))
            | (Self::Scalar(fraction), Self::Ordered(sign, parts))
                if sign == ":" && fraction.places().is_none() =>
            {
                let [Self::Scalar(above), Self::Scalar(below)] = &parts[..] else { return false };
                above.apply('/', below).is_some_and(|ratio| same(&ratio, fraction))
            }
            (Self::Region(_), _) | (_, Self::Region(_)) => {
                Region::of(self).zip(Region::of(expected)).is_some_and(|(a, b)| a.matches(&b, same))
            }
            _ => false,
        }
    }
}

/// Whether a text picks statements by their numbers, as `(1)(3)` does, and is no product.
fn is_numbering(text: &str) -> bool {
    let is_number = |piece: &str| matches!(piece.trim().as_bytes(), [b'(', b'1'..=b'9', b')']);
    text.starts_with('(') && text.len() > 3 && text.split_inclusive(')').all(is_number)
}

/// Whether each item has a partner of its own among the expected ones, with none left over.
pub(super) fn pair_off<T>(items: &[T], expected: &[T], fits: impl Fn(&T, &T) -> bool) -> bool {
    let mut left: Vec<&T> = expected.iter().collect();
    items.len() == expected.len()
        && items.iter().all(|item| {
            let partner = left.iter().position(|wanted| fits(item, wanted));
            partner.map(|at| left.swap_remove(at)).is_some()
        })
}
