//! `KEY=VALUE` and `KEY=@PATH`: input fields as people type them, typed by the tool's schema.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use fumehood_record::json;
use serde_json::Value;

use super::Tool;
use crate::{Error, Result, Variables};

/// One `KEY=VALUE` or `KEY=@PATH`. A value that really starts with `@` is written with two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub(crate) key: String,
    pub(crate) value: Given,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Given {
    Text(String),
    Path(PathBuf),
}

impl FromStr for Field {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((key, value)) = text.split_once('=').filter(|(key, _)| !key.is_empty()) else {
            let hint = "write KEY=VALUE, or KEY=@PATH to pass a file";
            return Err(Error::call(format!("{text:?} is not an input field"), hint));
        };
        let value = match value.strip_prefix('@') {
            Some(path) if !path.starts_with('@') => Given::Path(expand_home(path)),
            escaped => Given::Text(escaped.unwrap_or(value).to_owned()),
        };
        Ok(Self { key: key.to_owned(), value })
    }
}

/// Shells leave a `~` alone after `=@`.
fn expand_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), Variables::of_process().get("HOME")) {
        (Some(rest), Some(home)) => Path::new(&home).join(rest),
        _ => path.into(),
    }
}

/// What a tool's schema says of one field of its input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// The key.
    pub name: String,
    /// Its JSON types in words, such as `array of string`.
    pub kind: String,
    /// Whether it must be given.
    pub required: bool,
    /// Whether it is marked as the work that a verifier judges.
    pub submission: bool,
    /// What it means.
    pub description: String,
}

pub(crate) fn referred<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#')?)
}

/// A schema, with those that it refers to or combines.
struct Shape<'a> {
    root: &'a Value,
    parts: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    /// More parts than any real schema has for one value. It also ends cycles.
    const MAX_PARTS: usize = 256;

    fn new(root: &'a Value, mut parts: Vec<&'a Value>) -> Self {
        let mut next = 0;
        while let Some(&part) = parts.get(next).filter(|_| parts.len() < Self::MAX_PARTS) {
            parts.extend(part["$ref"].as_str().and_then(|reference| referred(root, reference)));
            let lists = ["allOf", "anyOf", "oneOf"].map(|key| part[key].as_array());
            parts.extend(lists.into_iter().flatten().flatten());
            next += 1;
        }
        Self { root, parts }
    }

    fn inner(&self, select: impl Fn(&'a Value) -> Option<&'a Value>) -> Self {
        Self::new(self.root, self.parts.iter().filter_map(|part| select(part)).collect())
    }

    fn property(&self, key: &str) -> Self {
        self.inner(|part| part["properties"].get(key).or(part.get("additionalProperties")))
    }

    fn items(&self) -> Self {
        self.inner(|part| part.get("items"))
    }

    /// The types that it names. None means any.
    fn types(&self) -> BTreeSet<&'a str> {
        let mut types = BTreeSet::new();
        for part in &self.parts {
            let list = |key: &str| part[key].as_array().into_iter().flatten();
            types.extend(list("type").chain([&part["type"]]).filter_map(Value::as_str));
            types.extend(
                list("enum").chain(part.get("const")).map(|value| type_of(&value.to_string())),
            );
        }
        types
    }

    fn in_words(&self) -> String {
        let types: Vec<&str> = self.types().into_iter().filter(|name| *name != "null").collect();
        if types.is_empty() { "any".to_owned() } else { types.join(" or ") }
    }

    /// The JSON for a text: itself if it spells a value of a wanted type, else a string if one will do.
    fn read(&self, text: &str) -> Option<String> {
        let types = self.types();
        let wants = |name| types.is_empty() || types.contains(name);
        let trimmed = text.trim().to_ascii_lowercase();
        let spelled = if !wants("string") && matches!(trimmed.as_str(), "true" | "false") {
            &trimmed
        } else {
            text
        };
        let value = json::canonical(spelled).ok().filter(|value| match type_of(value) {
            "string" => false,
            "null" => types.is_empty() || (wants("null") && !wants("string")),
            "integer" => wants("integer") || wants("number"),
            // Where text or a list of texts will do, `[-2,7]` is text: it has no quoted item.
            "array" if wants("string") && self.items().types().contains("string") => {
                wants("array") && (value == "[]" || value.contains('"'))
            }
            other => wants(other),
        });
        value.or_else(|| wants("string").then(|| json::quote(text)))
    }
}

/// The type of a canonical JSON text.
fn type_of(value: &str) -> &'static str {
    match value.as_bytes().first() {
        Some(b'{') => "object",
        Some(b'[') => "array",
        Some(b'"') => "string",
        Some(b't' | b'f') => "boolean",
        Some(b'n') => "null",
        _ if value.contains(['.', 'e']) => "number",
        _ => "integer",
    }
}

impl Tool {
    fn shape(&self) -> Shape<'_> {
        Shape::new(&self.input_schema, vec![&self.input_schema])
    }

    /// The fields of its input, the required ones first.
    #[doc(hidden)]
    pub fn fields(&self) -> Vec<Parameter> {
        let shape = self.shape();
        let properties = shape.parts.iter().filter_map(|part| part["properties"].as_object());
        let names: BTreeSet<&String> = properties.flat_map(|members| members.keys()).collect();
        let required = self.input_schema["required"].as_array();
        let parameter = |name: &String| {
            let field = shape.property(name);
            let description = field.parts.iter().find_map(|part| part["description"].as_str());
            Parameter {
                name: name.clone(),
                kind: match field.in_words() {
                    kind if kind == "array" => format!("array of {}", field.items().in_words()),
                    kind => kind,
                },
                required: required.is_some_and(|required| required.iter().any(|key| key == name)),
                submission: field.parts.iter().any(|part| part["x-submission"] == true),
                description: description.unwrap_or_default().to_owned(),
            }
        };
        let mut fields: Vec<Parameter> = names.into_iter().map(parameter).collect();
        fields.sort_by_key(|field| !field.required);
        fields
    }

    /// Refuses a file for a field that has a twin for files, since its path would be taken for its text.
    fn refuse_path_for_text(&self, key: &str, given: &[&Given]) -> Result<()> {
        let twin = format!("{key}_file");
        let has_twin = || self.fields().iter().any(|field| field.name == twin);
        match given.iter().find(|value| matches!(value, Given::Path(_))) {
            Some(Given::Path(path)) if has_twin() => Err(Error::call(
                format!("{key} takes the value itself, and not a file"),
                format!("write {twin}=@{}", path.display()),
            )),
            _ => Ok(()),
        }
    }

    /// Each key's value as canonical JSON. `locate` gives the guest path for a key's nth value.
    pub(crate) fn type_fields(
        &self,
        fields: &[Field],
        mut locate: impl FnMut(&str, usize, &Path) -> Result<String>,
    ) -> Result<BTreeMap<String, String>> {
        let mut grouped: BTreeMap<&str, Vec<&Given>> = BTreeMap::new();
        for field in fields {
            grouped.entry(&field.key).or_default().push(&field.value);
        }
        let mut typed = BTreeMap::new();
        for (key, given) in grouped {
            self.refuse_path_for_text(key, &given)?;
            let shape = self.shape().property(key);
            let types = shape.types();
            let whole = match given[..] {
                [Given::Text(text)] => shape.read(text).is_some(),
                [Given::Path(_)] => types.contains("string") || !types.contains("array"),
                _ if types.is_empty() || types.contains("array") => false,
                _ => {
                    return Err(Error::call(
                        format!("{key} is given twice, and takes one value"),
                        self.usage(),
                    ));
                }
            };
            let listed = !whole && (types.is_empty() || types.contains("array"));
            let each = if listed { shape.items() } else { shape };
            let mut values = Vec::new();
            for (index, value) in given.into_iter().enumerate() {
                values.push(match value {
                    Given::Path(path) => json::quote(&locate(key, index, path)?),
                    Given::Text(text) => each.read(text).ok_or_else(|| {
                        let message = format!(
                            "{key} takes {} values, and {text:?} is not one",
                            each.in_words()
                        );
                        Error::call(message, "write it as in JSON: 12, 0.5, true or {\"a\": 1}")
                    })?,
                });
            }
            let values = values.join(",");
            typed.insert(key.to_owned(), if listed { format!("[{values}]") } else { values });
        }
        Ok(typed)
    }
}
