//! Canonical JSON: the one spelling in which a tool's input and output are hashed.
//!
//! No white space, keys sorted by their UTF-8 bytes, duplicate keys refused, the fewest escapes, and
//! numbers respelled without ever changing their value.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// How deeply arrays and objects may nest.
pub const MAX_DEPTH: usize = 100;

/// The most values and keys in a text that is parsed whole. One takes about 64 bytes in memory.
const MAX_WEIGHT: usize = 4_000_000;
/// What an object counts as, since even one with a single member takes over 600 bytes.
const OBJECT_WEIGHT: usize = 10;

/// What to say of a text that [`is_too_heavy`].
#[doc(hidden)]
pub const TOO_HEAVY: &str =
    "has more than the limit of 4,000,000 JSON values and keys, in which an object counts as ten";

/// Whether a JSON text has too many parts to be parsed whole. It need not be valid.
#[doc(hidden)]
pub fn is_too_heavy(text: &str) -> bool {
    if text.len() <= MAX_WEIGHT / OBJECT_WEIGHT {
        return false;
    }
    let (mut weight, mut in_string) = (0, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match (in_string, byte) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => drop(bytes.next()),
            (false, b'[' | b',' | b':') => weight += 1,
            (false, b'{') => weight += OBJECT_WEIGHT,
            _ => {}
        }
    }
    weight > MAX_WEIGHT
}

/// Respells a JSON text in canonical form, or says what is wrong with it.
pub fn canonical(text: &str) -> Result<String, String> {
    let value: &RawValue = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let mut writer = Writer { out: String::with_capacity(text.len()), depth: 0, refusal: None };
    match writer.value(value.get()) {
        Ok(()) => Ok(writer.out),
        Err(error) => Err(writer.refusal.unwrap_or_else(|| error.to_string())),
    }
}

/// The members of a JSON object, each as its own text. Anything else has none.
pub fn members(text: &str) -> BTreeMap<String, &str> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).unwrap_or_default();
    (members.into_iter()).map(|(key, value)| (key, value.get())).collect()
}

/// A JSON object with these members, each given as its key and its own text.
#[doc(hidden)]
pub fn object(members: impl IntoIterator<Item = (impl AsRef<str>, impl fmt::Display)>) -> String {
    let members =
        members.into_iter().map(|(key, value)| format!("{}:{value}", quote(key.as_ref())));
    format!("{{{}}}", members.collect::<Vec<_>>().join(","))
}

/// A string as JSON.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

struct Writer {
    out: String,
    depth: usize,
    /// Kept apart from serde's error, which would add a position within the innermost value.
    refusal: Option<String>,
}

impl Writer {
    fn refuse<E: de::Error>(&mut self, reason: String) -> E {
        E::custom(self.refusal.get_or_insert(reason))
    }

    fn value(&mut self, text: &str) -> serde_json::Result<()> {
        match text.as_bytes().first() {
            Some(b'{' | b'[') if self.depth == MAX_DEPTH => {
                return Err(self.refuse(format!("it nests more than {MAX_DEPTH} levels deep")));
            }
            Some(b'{' | b'[') => {
                self.depth += 1;
                serde_json::Deserializer::from_str(text).deserialize_any(&mut *self)?;
                self.depth -= 1;
            }
            Some(b'"') if text.contains('\\') => match serde_json::from_str::<String>(text) {
                Ok(string) => self.out.push_str(&quote(&string)),
                Err(_) => return Err(self.refuse("a string has half a surrogate pair".into())),
            },
            Some(b'-' | b'0'..=b'9') => match number(text) {
                Some(number) => self.out.push_str(&number),
                None => return Err(self.refuse(format!("the exponent of {text:.40} is too large"))),
            },
            _ => self.out.push_str(text),
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for &mut Writer {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.out.push('[');
        let mut separator = "";
        while let Some(item) = items.next_element::<&RawValue>()? {
            self.out.push_str(std::mem::replace(&mut separator, ","));
            self.value(item.get()).map_err(de::Error::custom)?;
        }
        self.out.push(']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut members: Vec<(String, &RawValue)> = Vec::new();
        while let Some(member) = entries.next_entry()? {
            members.push(member);
        }
        members.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        if let Some(pair) = members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(self.refuse(format!("the key {:.80} appears twice", quote(&pair[0].0))));
        }
        self.out.push('{');
        let mut separator = "";
        for (key, value) in members {
            self.out.push_str(std::mem::replace(&mut separator, ","));
            self.out.push_str(&quote(&key));
            self.out.push(':');
            self.value(value.get()).map_err(de::Error::custom)?;
        }
        self.out.push('}');
        Ok(())
    }
}

/// Respells a valid JSON number. An integer keeps its digits; anything with a point or an exponent
/// keeps its exact decimal value, and stays recognisably not an integer.
fn number(text: &str) -> Option<String> {
    if !text.contains(['.', 'e', 'E']) {
        return Some(if text == "-0" { "0" } else { text }.to_owned());
    }
    let (sign, text) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let significant = all.trim_start_matches('0');
    let digits = significant.trim_end_matches('0');
    if digits.is_empty() {
        return Some(format!("{sign}0.0"));
    }
    // The value is 0.DIGITS times ten to this power.
    let point =
        i64::from(exponent.parse::<i32>().ok()?) + significant.len() as i64 - fraction.len() as i64;
    let places = point.unsigned_abs() as usize;
    Some(match point {
        -5..=0 => format!("{sign}0.{}{digits}", "0".repeat(places)),
        1..=21 if digits.len() <= places => format!("{sign}{digits:0<places$}.0"),
        1..=21 => format!("{sign}{}.{}", &digits[..places], &digits[places..]),
        _ => {
            let exponent = i32::try_from(point - 1).ok()?;
            match digits.split_at(1) {
                (first, "") => format!("{sign}{first}e{exponent}"),
                (first, rest) => format!("{sign}{first}.{rest}e{exponent}"),
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn has_one_spelling() {
        let text = " {\"b\" : [1, true ,null], \"\\u0061\": \"\\u00e9\\/\\u000a\", \"B\":{ }}\r\n";
        assert_eq!(canonical(text).unwrap(), r#"{"B":{},"a":"é/\n","b":[1,true,null]}"#);
    }

    #[test]
    fn weight_counts_parts_and_not_bytes() {
        let list = |item: &str, count: usize| format!("[{}]", vec![item; count].join(","));
        assert!(!is_too_heavy(&list("0", 4_000_000)));
        assert!(is_too_heavy(&list("0", 4_000_001)));
        assert!(is_too_heavy(&list(r#"{"":0}"#, 400_000)));
        assert!(!is_too_heavy(&quote(&list(r#"{"":0}"#, 400_000))));
    }

    #[test]
    fn respells_numbers_exactly() {
        for (from, to) in [
            ("-0", "0"),
            ("123456789012345678901234567890", "123456789012345678901234567890"),
            ("1.0", "1.0"),
            ("1E+2", "100.0"),
            ("0.10", "0.1"),
            ("-0.0e5", "-0.0"),
            ("12.50e-1", "1.25"),
            ("1e-6", "0.000001"),
            ("0.00000012", "1.2e-7"),
            ("1e20", "100000000000000000000.0"),
            ("10e20", "1e21"),
            ("0.1000000000000000000000001", "0.1000000000000000000000001"),
        ] {
            assert_eq!(canonical(from).unwrap(), to);
        }
    }

    #[test]
    fn refuses_what_is_ambiguous_or_too_deep() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(canonical(&nested(MAX_DEPTH)).is_ok());
        for (text, reason) in [
            (r#"[{"a":1,"\u0061":2}]"#, "the key \"a\" appears twice"),
            (r#"["\ud800"]"#, "a string has half a surrogate pair"),
            ("1e99999999999", "the exponent of 1e99999999999 is too large"),
            (&nested(100_000), "it nests more than 100 levels deep"),
            ("{} x", "trailing characters at line 1 column 4"),
        ] {
            assert_eq!(canonical(text).unwrap_err(), reason);
        }
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn numbers_keep_their_value(text in r"-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,24})?([eE][+-]?[0-9]{1,2})?") {
            let once = canonical(&text).unwrap();
            prop_assert_eq!(once.parse::<f64>().unwrap(), text.parse::<f64>().unwrap());
            prop_assert_eq!(canonical(&once).unwrap(), once);
        }
    }
}
