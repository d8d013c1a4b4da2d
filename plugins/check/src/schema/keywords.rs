//! The dialects, and each keyword's vocabulary and form. This stands in for the standard meta-schemas.

use crate::data::{Data, Json, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Draft {
    Four,
    Six,
    Seven,
    Y2019,
    Y2020,
}

/// The vocabularies, each at the position of its bit.
const VOCABULARIES: [&str; 7] = [
    "core",
    "applicator",
    "unevaluated",
    "validation",
    "meta-data",
    "format-annotation",
    "content",
];
const CORE: u8 = 1;
const APPLICATOR: u8 = 2;
const UNEVALUATED: u8 = 4;
const VALIDATION: u8 = 8;
const META_DATA: u8 = 16;
const FORMAT: u8 = 32;
const CONTENT: u8 = 64;

const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// A draft, and which of its vocabularies are in use.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub(super) draft: Draft,
    pub(super) vocabularies: u8,
}

/// What a keyword's value must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Any,
    Array,
    Boolean,
    Text,
    Id,
    Anchor,
    Number,
    Positive,
    Count,
    Types,
    Names,
    NamesByName,
    Flags,
    Schema,
    Schemas,
    SchemaOrSchemas,
    SchemasByName,
    Dependencies,
}

impl Dialect {
    pub(super) const LATEST: Self = Self { draft: Draft::Y2020, vocabularies: u8::MAX };

    /// What a standard meta-schema checks: a whole draft, or one vocabulary.
    pub(super) fn standard(uri: &str) -> Option<Self> {
        let path = uri.strip_prefix("https://").or(uri.strip_prefix("http://"))?;
        let draft = match path.strip_prefix("json-schema.org/")?.trim_end_matches('#') {
            "draft-04/schema" => Draft::Four,
            "draft-06/schema" => Draft::Six,
            "draft-07/schema" => Draft::Seven,
            "draft/2019-09/schema" => Draft::Y2019,
            "draft/2020-12/schema" | "schema" => Draft::Y2020,
            other => {
                let vocabularies = vocabulary(other.strip_prefix("draft/2020-12/meta/")?)?;
                return Some(Self { draft: Draft::Y2020, vocabularies });
            }
        };
        Some(Self { draft, vocabularies: u8::MAX })
    }

    /// The dialect that a meta-schema's `$vocabulary` declares, or the required one that is unknown.
    pub(super) fn declared(vocabularies: &[(String, Json)]) -> Result<Self, &str> {
        let mut bits = CORE;
        for (uri, required) in vocabularies {
            match uri
                .strip_prefix("https://json-schema.org/draft/2020-12/vocab/")
                .and_then(vocabulary)
            {
                Some(bit) => bits |= bit,
                None if matches!(required.data, Data::Bool(false)) => {}
                None => return Err(uri),
            }
        }
        Ok(Self { draft: Draft::Y2020, vocabularies: bits })
    }

    /// A keyword's form, if this dialect has the keyword.
    pub(super) fn form(self, keyword: &str) -> Option<Form> {
        use Draft::{Four, Seven, Six, Y2019, Y2020};
        let draft = self.draft;
        let (vocabulary, since, form) = match keyword {
            "id" if draft == Four => (CORE, Four, Form::Text),
            "$id" => (CORE, Six, if draft >= Y2019 { Form::Id } else { Form::Text }),
            "$schema" | "$ref" => (CORE, Four, Form::Text),
            "$comment" => (CORE, Seven, Form::Text),
            "$anchor" => (CORE, Y2019, Form::Anchor),
            "$recursiveRef" if draft == Y2019 => (CORE, Y2019, Form::Text),
            "$recursiveAnchor" if draft == Y2019 => (CORE, Y2019, Form::Boolean),
            "$dynamicRef" => (CORE, Y2020, Form::Text),
            "$dynamicAnchor" => (CORE, Y2020, Form::Anchor),
            "$vocabulary" => (CORE, Y2019, Form::Flags),
            "$defs" => (CORE, Y2019, Form::SchemasByName),
            "definitions" => (CORE, Four, Form::SchemasByName),
            "allOf" | "anyOf" | "oneOf" => (APPLICATOR, Four, Form::Schemas),
            "prefixItems" => (APPLICATOR, Y2020, Form::Schemas),
            "items" if draft < Y2020 => (APPLICATOR, Four, Form::SchemaOrSchemas),
            "additionalItems" if draft < Y2020 => (APPLICATOR, Four, Form::Schema),
            "items" | "not" | "additionalProperties" => (APPLICATOR, Four, Form::Schema),
            "contains" | "propertyNames" => (APPLICATOR, Six, Form::Schema),
            "if" | "then" | "else" => (APPLICATOR, Seven, Form::Schema),
            "properties" | "patternProperties" => (APPLICATOR, Four, Form::SchemasByName),
            "dependentSchemas" => (APPLICATOR, Y2019, Form::SchemasByName),
            "dependencies" => (APPLICATOR, Four, Form::Dependencies),
            "unevaluatedItems" | "unevaluatedProperties" => (UNEVALUATED, Y2019, Form::Schema),
            "type" => (VALIDATION, Four, Form::Types),
            "const" => (VALIDATION, Six, Form::Any),
            "enum" => (VALIDATION, Four, Form::Array),
            "multipleOf" => (VALIDATION, Four, Form::Positive),
            "exclusiveMaximum" | "exclusiveMinimum" if draft == Four => {
                (VALIDATION, Four, Form::Boolean)
            }
            "maximum" | "minimum" | "exclusiveMaximum" | "exclusiveMinimum" => {
                (VALIDATION, Four, Form::Number)
            }
            "maxLength" | "minLength" | "maxItems" | "minItems" => (VALIDATION, Four, Form::Count),
            "maxProperties" | "minProperties" => (VALIDATION, Four, Form::Count),
            "maxContains" | "minContains" => (VALIDATION, Y2019, Form::Count),
            "pattern" => (VALIDATION, Four, Form::Text),
            "uniqueItems" => (VALIDATION, Four, Form::Boolean),
            "required" => (VALIDATION, Four, Form::Names),
            "dependentRequired" => (VALIDATION, Y2019, Form::NamesByName),
            "title" | "description" => (META_DATA, Four, Form::Text),
            "deprecated" => (META_DATA, Y2019, Form::Boolean),
            "readOnly" | "writeOnly" => (META_DATA, Seven, Form::Boolean),
            "examples" => (META_DATA, Six, Form::Array),
            "format" => (FORMAT, Four, Form::Text),
            "contentEncoding" | "contentMediaType" => (CONTENT, Seven, Form::Text),
            "contentSchema" => (CONTENT, Y2019, Form::Schema),
            _ => return None,
        };
        (draft >= since && self.vocabularies & vocabulary != 0).then_some(form)
    }

    /// Checks one schema's own keywords, and not its subschemas'.
    pub(super) fn check(self, schema: &Json) -> Result<(), (u32, String)> {
        if !is_schema(schema) {
            return Err((
                schema.line,
                format!("a schema must be an object or a boolean, not {}", schema.shown()),
            ));
        }
        for (keyword, value) in schema.members().unwrap_or_default() {
            if let Some(wanted) = self.form(keyword).and_then(|form| form.misfit(value)) {
                return Err((
                    value.line,
                    format!("`{keyword}` must be {wanted}, not {}", value.shown()),
                ));
            }
        }
        Ok(())
    }

    /// Checks a schema and all that it holds, as a meta-schema would.
    pub(super) fn check_all(self, schema: &Json, place: &Place<'_>) -> Result<(), (u32, String)> {
        self.check(schema).map_err(|(line, message)| (line, place.says(&message)))?;
        self.subschemas(schema)
            .try_for_each(|(keyword, inner)| self.check_all(inner, &Place::Member(place, keyword)))
    }

    pub(super) fn subschemas(self, schema: &Json) -> impl Iterator<Item = (&str, &Json)> {
        schema.members().unwrap_or_default().iter().flat_map(move |(keyword, value)| {
            let inner: Vec<&Json> = match self.form(keyword) {
                Some(Form::Schema | Form::SchemaOrSchemas) if is_schema(value) => vec![value],
                Some(
                    Form::Schemas
                    | Form::SchemaOrSchemas
                    | Form::SchemasByName
                    | Form::Dependencies,
                ) => value.children().filter(|inner| is_schema(inner)).collect(),
                _ => Vec::new(),
            };
            inner.into_iter().map(move |inner| (keyword.as_str(), inner))
        })
    }
}

fn vocabulary(name: &str) -> Option<u8> {
    VOCABULARIES.iter().position(|&known| known == name).map(|position| 1 << position)
}

fn is_schema(value: &Json) -> bool {
    matches!(value.data, Data::Bool(_) | Data::Object(_))
}

fn is_names(value: &Json) -> bool {
    let names: std::collections::BTreeSet<&str> = value.children().filter_map(Json::text).collect();
    value.items().is_some_and(|items| items.len() == names.len())
}

impl Form {
    /// What a value should have been, if it does not have this form.
    fn misfit(self, value: &Json) -> Option<&'static str> {
        let each =
            |fits: fn(&Json) -> bool| value.members().is_some() && value.children().all(fits);
        let list = |fits: fn(&Json) -> bool| {
            matches!(value.items(), Some([_, ..])) && value.children().all(fits)
        };
        let is_type = |name: &Json| name.text().is_some_and(|name| TYPES.contains(&name));
        let is_anchor = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (fits, wanted) = match self {
            Self::Any => (true, ""),
            Self::Array => (value.items().is_some(), "an array"),
            Self::Boolean => (value.kind() == "boolean", "a boolean"),
            Self::Text => (value.text().is_some(), "a string"),
            Self::Id => {
                let whole = |id: &str| id.find('#').is_none_or(|at| at + 1 == id.len());
                (value.text().is_some_and(whole), "a URI with no fragment")
            }
            Self::Anchor => (value.text().is_some_and(is_anchor), "a plain name"),
            Self::Number => (value.number().is_some(), "a number"),
            Self::Positive => (value.number().is_some_and(|n| n.sign() > 0), "a number above 0"),
            Self::Count => {
                (value.number().is_some_and(|n| n.sign() >= 0 && n.is_integer()), "a count")
            }
            Self::Types => (
                is_type(value) || (list(is_type) && is_names(value)),
                "one or more of array, boolean, integer, null, number, object and string",
            ),
            Self::Names => (is_names(value), "an array of distinct strings"),
            Self::NamesByName => (each(is_names), "an object of arrays of distinct strings"),
            Self::Flags => (each(|flag| flag.kind() == "boolean"), "an object of booleans"),
            Self::Schema => (is_schema(value), "a schema"),
            Self::Schemas => (list(is_schema), "an array of one or more schemas"),
            Self::SchemaOrSchemas => (is_schema(value) || list(is_schema), "one or more schemas"),
            Self::SchemasByName => (each(is_schema), "an object of schemas"),
            Self::Dependencies => (
                each(|inner| is_schema(inner) || is_names(inner)),
                "an object of schemas or arrays of names",
            ),
        };
        (!fits).then_some(wanted)
    }
}
