//! One line of JSON. Its numbers are the file's own indices.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::entry::{Block, Entry};
use crate::fault::{Result, invalid, shorten, undecided};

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
        serde_json::from_slice(text).or_else(|error| {
            let (message, column) = (error.to_string(), error.column());
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            match cause.split_once(", expected") {
                Some((unknown, _)) if unknown.starts_with("unknown variant") => undecided(format!(
                    "not supported: {} is not part of format 3.1.0 or 3.2.0",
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
