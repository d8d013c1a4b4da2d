//! One line of JSON. Its numbers are the file's own indices.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::declaration::{Block, Entry};
use crate::fault::{Result, invalid, require, shorten, undecided};

const VERSION: &str = "3.1.0";

/// A line's content, which its one key besides the index names.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Item {
    Str {
        pre: u64,
        str: Box<str>,
    },
    Num {
        pre: u64,
        i: u64,
    },
    Succ(u64),
    Max(u64, u64),
    Imax(u64, u64),
    Param(u64),
    Bvar(u64),
    Sort(u64),
    Const {
        name: u64,
        us: Vec<u64>,
    },
    App {
        r#fn: u64,
        arg: u64,
    },
    Lam(Binding),
    ForallE(Binding),
    LetE {
        r#type: u64,
        value: u64,
        body: u64,
    },
    #[serde(rename_all = "camelCase")]
    Proj {
        type_name: u64,
        idx: u64,
        r#struct: u64,
    },
    NatVal(String),
    StrVal(String),
    Mdata {
        expr: u64,
    },
    Axiom(Box<Entry>),
    Def(Box<Entry>),
    Thm(Box<Entry>),
    Opaque(Box<Entry>),
    Quot(Box<Entry>),
    Inductive(Box<Block>),
    Meta(IgnoredAny),
}

#[derive(Deserialize)]
pub(super) struct Binding {
    pub(super) name: u64,
    pub(super) r#type: u64,
    pub(super) body: u64,
}

/// The index that a line defines, by the key that gives it.
#[derive(Clone, Copy)]
pub(super) enum Index {
    None,
    Name(u64),
    Level(u64),
    Term(u64),
}

pub(super) struct Line {
    pub(super) index: Index,
    pub(super) item: Item,
}

impl Line {
    pub(super) fn parse(text: &[u8]) -> Result<Self> {
        if let Some(line) = Cursor(text).common_term() {
            return Ok(line);
        }
        serde_json::from_slice(text).or_else(|error| {
            let (message, column) = (error.to_string(), error.column());
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            match cause.split_once(", expected") {
                Some((unknown, _)) if unknown.starts_with("unknown variant") => undecided(format!(
                    "not supported: {} is not part of format {VERSION}",
                    shorten(unknown, 100).escape_debug()
                )),
                _ => invalid(format!(
                    "malformed export at column {column}: {}; export it again",
                    shorten(cause, 200)
                )),
            }
        })
    }
}

impl<'de> Deserialize<'de> for Line {
    fn deserialize<D: serde::Deserializer<'de>>(json: D) -> std::result::Result<Self, D::Error> {
        json.deserialize_map(LineVisitor)
    }
}

struct LineVisitor;

impl<'de> serde::de::Visitor<'de> for LineVisitor {
    type Value = Line;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(
        self,
        mut map: A,
    ) -> std::result::Result<Line, A::Error> {
        use serde::de::Error;
        let (mut index, mut item) = (Index::None, None);
        while let Some(key) = map.next_key::<&str>()? {
            match (key, index) {
                ("in", Index::None) => index = Index::Name(map.next_value()?),
                ("il", Index::None) => index = Index::Level(map.next_value()?),
                ("ie", Index::None) => index = Index::Term(map.next_value()?),
                ("in" | "il" | "ie", _) => return Err(Error::custom("it has two indices")),
                _ => {
                    let entry = Keyed { key, map: &mut map };
                    let content = serde::de::value::MapAccessDeserializer::new(entry);
                    if item.replace(Item::deserialize(content)?).is_some() {
                        return Err(Error::custom("it defines two things"));
                    }
                }
            }
        }
        Ok(Line { index, item: item.ok_or_else(|| Error::custom("it defines nothing"))? })
    }
}

/// The entry of a map whose key has just been read, so that serde can take it for an enum.
struct Keyed<'a, A> {
    key: &'a str,
    map: &'a mut A,
}

impl<'de, A: serde::de::MapAccess<'de>> serde::de::MapAccess<'de> for Keyed<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: serde::de::DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> std::result::Result<Option<K::Value>, A::Error> {
        seed.deserialize(serde::de::value::StrDeserializer::new(self.key)).map(Some)
    }

    fn next_value_seed<V: serde::de::DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> std::result::Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}

/// Reads applications and binders, which are nine lines in ten, if they are spelled exactly as
/// lean4export spells them. It declines anything else.
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn common_term(mut self) -> Option<Line> {
        let (item, index) = if self.skip(br#"{"app":{"arg":"#).is_some() {
            let item = Item::App { arg: self.number(b"")?, r#fn: self.number(br#","fn":"#)? };
            (item, self.number(br#"},"ie":"#)?)
        } else if self.skip(br#"{"forallE":"#).is_some() {
            (Item::ForallE(self.binding()?), self.number(br#","ie":"#)?)
        } else {
            let index = self.number(br#"{"ie":"#)?;
            self.skip(br#","lam":"#)?;
            (Item::Lam(self.binding()?), index)
        };
        (self.0 == b"}").then_some(Line { index: Index::Term(index), item })
    }

    fn binding(&mut self) -> Option<Binding> {
        self.skip(br#"{"binderInfo":""#)?;
        (self.skip(b"default").or_else(|| self.skip(b"implicit")))
            .or_else(|| self.skip(b"instImplicit"))?;
        let body = self.number(br#"","body":"#)?;
        let (name, r#type) = (self.number(br#","name":"#)?, self.number(br#","type":"#)?);
        self.skip(b"}").map(|()| Binding { name, r#type, body })
    }

    #[inline(always)]
    fn skip<const N: usize>(&mut self, text: &[u8; N]) -> Option<()> {
        let (start, rest) = self.0.split_first_chunk()?;
        (start == text).then(|| self.0 = rest)
    }

    #[inline(always)]
    fn number<const N: usize>(&mut self, after: &[u8; N]) -> Option<u64> {
        self.skip(after)?;
        let (start, mut value) = (self.0, 0u64);
        while let [digit @ b'0'..=b'9', rest @ ..] = self.0 {
            value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            self.0 = rest;
        }
        let digits = start.len() - self.0.len();
        (digits == 1 || (2..19).contains(&digits) && start[0] != b'0').then_some(value)
    }
}

/// Checks that the first line announces the one format that we know.
pub(super) fn check_header(text: &[u8]) -> Result<()> {
    const FIX: &str = "export it with a lean4export that writes format 3.1.0";
    require!(
        !matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]),
        "the file is UTF-16; save lean4export's output unchanged, as UTF-8"
    );
    match serde_json::from_slice::<serde_json::Value>(text) {
        Ok(header) => match header["meta"]["format"]["version"].as_str() {
            Some(VERSION) => Ok(()),
            Some(other) => {
                undecided(format!("format {:?} is not supported; {FIX}", shorten(other, 40)))
            }
            None => undecided(format!("the first line gives no format version; {FIX}")),
        },
        Err(_) if text.first().is_some_and(u8::is_ascii_digit) => {
            undecided(format!("the old text format is not supported; {FIX}"))
        }
        Err(_) => invalid(format!("not an export; compile Lean source first, and {FIX}")),
    }
}
