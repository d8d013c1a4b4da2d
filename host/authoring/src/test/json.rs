//! JSON values whose numbers keep every digit, and what it means for one to be as a case expects.

use std::collections::BTreeMap;
use std::fmt;

use fumehood_record::json;
use serde_json::value::RawValue;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Json {
    Object(BTreeMap<String, Json>),
    Array(Vec<Json>),
    String(String),
    /// A number, a boolean or null, in its canonical spelling.
    Literal(String),
}

impl Json {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        json::canonical(text).map(|text| Self::of(&text))
    }

    fn of(canonical: &str) -> Self {
        if canonical.starts_with('{') {
            let members = json::members(canonical).into_iter();
            Self::Object(members.map(|(key, member)| (key, Self::of(member))).collect())
        } else if canonical.starts_with('[') {
            let items: Vec<&RawValue> = serde_json::from_str(canonical).unwrap_or_default();
            Self::Array(items.iter().map(|item| Self::of(item.get())).collect())
        } else if canonical.starts_with('"') {
            Self::String(serde_json::from_str(canonical).unwrap_or_default())
        } else {
            Self::Literal(canonical.to_owned())
        }
    }

    /// A table's value, or the JSON that a string holds: TOML has no null and no large integers.
    pub(super) fn stated(value: &toml::Value) -> Result<Self, String> {
        match value {
            toml::Value::String(text) => {
                Self::parse(text).map_err(|why| format!("a string here must hold JSON: {why}"))
            }
            other => Self::from_toml(other),
        }
    }

    fn from_toml(value: &toml::Value) -> Result<Self, String> {
        Ok(match value {
            toml::Value::Table(table) => {
                let members =
                    table.iter().map(|(key, each)| Ok((key.clone(), Self::from_toml(each)?)));
                Self::Object(members.collect::<Result<_, String>>()?)
            }
            toml::Value::Array(items) => {
                Self::Array(items.iter().map(Self::from_toml).collect::<Result<_, _>>()?)
            }
            toml::Value::String(text) => Self::String(text.clone()),
            toml::Value::Datetime(time) => Self::String(time.to_string()),
            other => Self::parse(&other.to_string()).map_err(|_| format!("JSON has no {other}"))?,
        })
    }

    /// None if TOML cannot say it exactly.
    pub(super) fn to_toml(&self) -> Option<toml_edit::Value> {
        Some(match self {
            Self::Object(members) => {
                let members = members.iter().map(|(key, member)| Some((key, member.to_toml()?)));
                members.collect::<Option<toml_edit::InlineTable>>()?.into()
            }
            Self::Array(items) => {
                items.iter().map(Self::to_toml).collect::<Option<toml_edit::Array>>()?.into()
            }
            Self::String(text) => text.into(),
            Self::Literal(text) => {
                let read_back = Self::from_toml(&text.parse().ok()?).ok()?;
                text.parse().ok().filter(|_| read_back == *self)?
            }
        })
    }

    /// The first place where a value is not as this one expects. An object may have more members than
    /// are expected, and 1 is 1.0.
    pub(super) fn mismatch(&self, found: &Self, place: &str) -> Option<String> {
        match (self, found) {
            (Self::Object(wanted), Self::Object(found)) => {
                wanted.iter().find_map(|(key, member)| {
                    let place = format!("{place}.{key}");
                    match found.get(key) {
                        Some(found) => member.mismatch(found, &place),
                        None => Some(format!("{place}: expected {member:.300}, and there is none")),
                    }
                })
            }
            (Self::Array(wanted), Self::Array(found)) if wanted.len() == found.len() => {
                let mut pairs = wanted.iter().zip(found).enumerate();
                pairs.find_map(|(index, (a, b))| a.mismatch(b, &format!("{place}[{index}]")))
            }
            (Self::Literal(a), Self::Literal(b))
                if a.trim_end_matches(".0") == b.trim_end_matches(".0") =>
            {
                None
            }
            _ if self == found => None,
            _ => Some(format!("{place}: expected {self:.300}, got {found:.300}")),
        }
    }

    /// The parts of this value that `old` speaks of. Where it says nothing, all but the null members.
    pub(super) fn shaped_like(&self, old: Option<&Self>) -> Self {
        match (self, old) {
            (Self::Object(members), _) => {
                let part = |(key, member): (&String, &Self)| match old {
                    Some(Self::Object(old)) => {
                        Some((key.clone(), member.shaped_like(Some(old.get(key)?))))
                    }
                    _ if matches!(member, Self::Literal(text) if text == "null") => None,
                    _ => Some((key.clone(), member.shaped_like(None))),
                };
                Self::Object(members.iter().filter_map(part).collect())
            }
            (Self::Array(items), Some(Self::Array(old))) => {
                let like =
                    |(index, item): (usize, &Self)| item.shaped_like(old.get(index).or(old.last()));
                Self::Array(items.iter().enumerate().map(like).collect())
            }
            (Self::Array(items), _) => {
                Self::Array(items.iter().map(|item| item.shaped_like(None)).collect())
            }
            _ => self.clone(),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Object(members) => {
                let member =
                    |(key, member): (&String, &Self)| format!("{}:{member}", json::quote(key));
                format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(","))
            }
            Self::Array(items) => {
                format!("[{}]", items.iter().map(Self::text).collect::<Vec<_>>().join(","))
            }
            Self::String(text) => json::quote(text),
            Self::Literal(text) => text.clone(),
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mismatch(wanted: &str, found: &str) -> Option<String> {
        Json::parse(wanted).unwrap().mismatch(&Json::parse(found).unwrap(), "output")
    }

    #[test]
    fn only_what_is_stated_must_match_and_to_the_last_digit() {
        assert_eq!(mismatch(r#"{"a":[{"b":10}]}"#, r#"{"a":[{"b":1e1,"c":2}],"d":3}"#), None);
        let wrong = mismatch(r#"{"a":[{"b":1}]}"#, r#"{"a":[{"b":"1"}]}"#).unwrap();
        assert_eq!(wrong, r#"output.a[0].b: expected 1, got "1""#);
        for (wanted, found) in [
            ("[]", "[1]"),
            ("1", "10.0"),
            ("{}", "[]"),
            (r#"{"a":null}"#, "{}"),
            ("100000000000000000000000", "100000000000000000000001"),
        ] {
            assert!(mismatch(wanted, found).is_some(), "{wanted} {found}");
        }
    }

    #[test]
    fn toml_says_a_value_exactly_or_not_at_all() {
        let toml = |text| Json::parse(text).unwrap().to_toml().map(|value| value.to_string());
        assert_eq!(toml(r#"{"a b":[1,2.5,true]}"#).unwrap(), r#"{ "a b" = [1, 2.5, true] }"#);
        for text in ["[null]", "18446744073709551615", "0.12345678901234567890123", "1e400"] {
            assert_eq!(toml(text), None, "{text}");
        }
    }
}
