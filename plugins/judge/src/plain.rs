//! Plain data, and when two values or two outputs are the same.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

const MAX_DEPTH: usize = 100;

/// A JSON value that compares as Python's would: `1 == 1.0 == True`, and integers are exact.
pub(crate) enum Plain {
    None,
    /// Its digits, with any sign.
    Integer(String),
    Float(f64),
    Text(String),
    List(Vec<Plain>),
    Dict(BTreeMap<String, Plain>),
}

impl Plain {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::of(serde_json::from_str(text).ok()?, MAX_DEPTH)
    }

    fn of(raw: &RawValue, depth: usize) -> Option<Self> {
        let text = raw.get();
        let inner = |raw| Self::of(raw, depth.checked_sub(1)?);
        Some(match text.as_bytes().first()? {
            b'n' => Self::None,
            b't' => Self::Integer("1".to_owned()),
            b'f' => Self::Integer("0".to_owned()),
            b'"' => Self::Text(serde_json::from_str(text).ok()?),
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
                Self::List(items.into_iter().map(inner).collect::<Option<_>>()?)
            }
            b'{' => {
                let Members(members) = serde_json::from_str(text).ok()?;
                let members = members.into_iter().map(|(key, raw)| Some((key, inner(raw)?)));
                Self::Dict(members.collect::<Option<_>>()?)
            }
            _ => Self::number(text)?,
        })
    }

    fn number(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('-').unwrap_or(text);
        if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Some(Self::Integer(if digits == "0" { digits } else { text }.to_owned()));
        }
        text.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float)
    }

    /// The tolerance applies only where a float is expected.
    pub(crate) fn matches(&self, expected: &Self, tolerance: f64) -> bool {
        let is_near = |a: f64, b: f64| (a - b).abs() <= tolerance * b.abs().max(1.0);
        let is_whole = |float: f64, digits: &str| {
            float.fract() == 0.0 && format!("{:.0}", float + 0.0) == digits
        };
        match (self, expected) {
            (Self::None, Self::None) => true,
            (Self::Integer(a), Self::Integer(b)) | (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => is_near(*a, *b),
            (Self::Float(a), Self::Integer(b)) => is_whole(*a, b),
            (Self::Integer(a), Self::Float(b)) => {
                is_whole(*b, a) || (tolerance > 0.0 && a.parse().is_ok_and(|a| is_near(a, *b)))
            }
            (Self::List(a), Self::List(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.matches(b, tolerance))
            }
            (Self::Dict(a), Self::Dict(b)) => {
                a.keys().eq(b.keys())
                    && a.values().zip(b.values()).all(|(a, b)| a.matches(b, tolerance))
            }
            _ => false,
        }
    }
}

/// An object's members. `{1: a, "1": b}` is spelt with one key twice, and must not lose either.
struct Members<'a>(BTreeMap<String, &'a RawValue>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Members(BTreeMap::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = entries.next_entry()? {
            if self.0.insert(key, value).is_some() {
                return Err(A::Error::custom("a key appears twice"));
            }
        }
        Ok(self)
    }
}

/// Whether two outputs are the same, but for white space at the ends of lines and at the very end.
pub(crate) fn same_output(printed: &str, expected: &str, tolerance: f64) -> bool {
    fn pairs<'a>(a: Vec<&'a str>, b: Vec<&'a str>, same: impl Fn(&str, &str) -> bool) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
    }
    fn lines(text: &str) -> Vec<&str> {
        text.trim_end().lines().map(str::trim_end).collect()
    }
    let same_word = |a: &str, b: &str| match (Plain::number(a), Plain::number(b)) {
        (Some(a), Some(b @ Plain::Float(_))) => a.matches(&b, tolerance),
        _ => a == b,
    };
    pairs(lines(printed), lines(expected), |a, b| {
        a == b
            || (tolerance > 0.0 && pairs(a.split(' ').collect(), b.split(' ').collect(), same_word))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(returned: &str, expected: &str, tolerance: f64) -> bool {
        let expected = Plain::parse(expected).unwrap();
        Plain::parse(returned).is_some_and(|value| value.matches(&expected, tolerance))
    }

    #[test]
    fn values_compare_as_in_python() {
        for (a, b) in [
            ("1", "1.0"),
            ("true", "1"),
            ("-0.0", "0"),
            (r#"{"a":[1],"b":"\u00e9"}"#, r#"{"b":"é","a":[1.0]}"#),
        ] {
            assert!(same(a, b, 0.0), "{a} {b}");
        }
        for (a, b) in [
            ("9007199254740993", "9007199254740992.0"),
            ("100000000000000000000001", "100000000000000000000000"),
            ("0.30000000000000004", "0.3"),
            ("1.5", "2"),
            ("null", "false"),
            ("\"1\"", "1"),
            ("[]", "{}"),
            ("[1]", "[1,1]"),
            (r#"{"1":0,"1":2}"#, r#"{"1":2}"#),
            ("1 2", "1"),
        ] {
            assert!(!same(a, b, 0.0), "{a} {b}");
        }
        assert!(!same(&("[".repeat(100_000) + &"]".repeat(100_000)), "[]", 0.0));
    }

    #[test]
    fn a_tolerance_is_for_expected_floats_alone() {
        assert!(same("[0.30000000000000004, 1000]", "[0.3, 1000.0001]", 1e-6));
        assert!(!same("1000000001", "1000000000", 1e-6));
        assert!(same_output("x 0.3333334\n", "x 0.333333", 1e-6));
        assert!(!same_output("x nan", "x 0.5", 1e-6) && !same_output("1000001", "1000000", 0.1));
    }

    #[test]
    fn only_trailing_space_is_ignored() {
        assert!(same_output("1 2 \n3\n\n", "1 2\r\n3", 0.0));
        for printed in ["", "1 2", " 1 2\n3", "1  2\n3", "1 2\n\n3", "1 2\n3\nok"] {
            assert!(!same_output(printed, "1 2\n3", 0.0), "{printed:?}");
        }
    }
}
