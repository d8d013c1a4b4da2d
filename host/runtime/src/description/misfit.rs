//! Why a value does not fit a schema, in our own words.
//!
//! A guest is told these words when it calls a tool with a bad input, so they enter its run's id.
//! None of them is the validator's, and neither is the choice among several faults.

use std::fmt;

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

/// How many of a value's faults are compared to find the first.
const COMPARED: usize = 256;

/// One fault. Faults sort by their place, and then by their words.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Misfit {
    /// A JSON pointer to the value.
    place: String,
    /// Whether it is something other than a missing field, which comes first.
    comes_later: bool,
    words: String,
    pub(super) lacks_field: bool,
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place.strip_prefix('/') {
            Some(field) => write!(f, "{field:.200}: {:.300}", self.words),
            None => write!(f, "{:.300}", self.words),
        }
    }
}

impl Misfit {
    /// The fault of a value that it would cost too much to search.
    pub(super) fn somewhere() -> Self {
        let words = "a part of it breaks the schema, and it is nested too deeply to say which";
        Self {
            place: String::new(),
            comes_later: true,
            words: words.to_owned(),
            lacks_field: false,
        }
    }
}

/// The first fault of a value that does not fit.
pub(super) fn first_misfit(validator: &Validator, value: &Value) -> Option<Misfit> {
    validator.iter_errors(value).take(COMPARED).map(|error| misfit(&error)).min()
}

fn misfit(error: &ValidationError<'_>) -> Misfit {
    let causes = causes(error);
    let choices: Option<Vec<String>> = causes.iter().map(|cause| choices(cause.kind())).collect();
    let (error, words) = match (causes.as_slice(), choices) {
        ([first, ..], Some(choices)) => (*first, format!("expected one of {}", choices.join(", "))),
        ([only], None) => (*only, words(only)),
        _ => (error, words(error)),
    };
    let lacks_field = matches!(error.kind(), Kind::Required { .. });
    Misfit {
        place: error.instance_path().to_string(),
        comes_later: !lacks_field,
        words,
        lacks_field,
    }
}

/// Why a value fits none of some alternatives, leaving out that an optional one is not null.
fn causes<'e, 'a>(error: &'e ValidationError<'a>) -> Vec<&'e ValidationError<'a>> {
    let (Kind::AnyOf { context } | Kind::OneOfNotValid { context }) = error.kind() else {
        return vec![error];
    };
    let wants_null = |one: &&ValidationError<'_>| matches!(one.kind(), Kind::Type { kind } if type_names(kind) == ["null"]);
    let firsts = context.iter().filter_map(|errors| errors.first());
    firsts.filter(|one| !wants_null(one)).flat_map(|one| causes(one)).collect()
}

/// The values that a keyword allows, if it lists them.
fn choices(kind: &Kind) -> Option<String> {
    match kind {
        Kind::Constant { expected_value } => Some(expected_value.to_string()),
        Kind::Enum { options } => Some(listed(options.as_array()?.iter().cloned())),
        _ => None,
    }
}

fn words(error: &ValidationError<'_>) -> String {
    let value = format!("{:.100}", error.instance().to_string());
    match error.kind() {
        Kind::Required { property } => format!("{property} is a required property"),
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            format!(
                "there is no field {}",
                listed(unexpected.iter().map(|name| name.as_str().into()))
            )
        }
        Kind::Type { kind } => {
            let names = type_names(kind).into_iter().map(Value::from);
            format!("{value} is not of type {}", listed(names))
        }
        Kind::Minimum { limit } => format!("{value} is less than the minimum of {limit}"),
        Kind::Maximum { limit } => format!("{value} is greater than the maximum of {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("{value} is not greater than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("{value} is not less than {limit}"),
        Kind::MinLength { limit } => {
            format!("{value} has too few characters; the least is {limit}")
        }
        Kind::MaxLength { limit } => {
            format!("{value} has too many characters; the most is {limit}")
        }
        Kind::MinItems { limit } => format!("{value} has too few items; the least is {limit}"),
        Kind::MaxItems { limit } => format!("{value} has too many items; the most is {limit}"),
        Kind::Pattern { pattern } => format!("{value} does not match {}", Value::from(&**pattern)),
        Kind::UniqueItems => format!("{value} has an item twice"),
        Kind::AnyOf { .. } | Kind::OneOfNotValid { .. } => {
            format!("{value} has none of the allowed forms")
        }
        _ => format!("{value} breaks the schema's rule at {}", error.schema_path()),
    }
}

/// The JSON types that a `type` keyword allows, sorted.
fn type_names(kind: &TypeKind) -> Vec<String> {
    let mut names: Vec<String> = match kind {
        TypeKind::Single(one) => vec![one.to_string()],
        TypeKind::Multiple(several) => several.iter().map(|one| one.to_string()).collect(),
    };
    names.sort();
    names
}

fn listed(values: impl Iterator<Item = Value>) -> String {
    values.map(|value| value.to_string()).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_words_never_change() {
        let optional = json!({"anyOf": [{"type": "integer"}, {"type": "null"}]});
        let closed = json!({"properties": {"a": {}}, "additionalProperties": false});
        for (schema, value, words) in [
            (json!({"required": ["b", "a"]}), json!({}), r#""a" is a required property"#),
            (closed, json!({"x": 1}), r#"there is no field "x""#),
            (json!({"items": optional}), json!(["1"]), r#"0: "1" is not of type "integer""#),
            (json!({"type": ["string", "null"]}), json!(1), r#"1 is not of type "null", "string""#),
            (json!({"enum": ["a,b", 2]}), json!(1), r#"expected one of "a,b", 2"#),
            (json!({"oneOf": [{"const": 1}, {"const": 2}]}), json!(3), "expected one of 1, 2"),
            (json!({"minimum": 2}), json!(1), "1 is less than the minimum of 2"),
            (json!({"minItems": 1}), json!([]), "[] has too few items; the least is 1"),
            (json!({"pattern": "^a"}), json!("b"), r#""b" does not match "^a""#),
            (json!({"multipleOf": 2}), json!(1), "1 breaks the schema's rule at /multipleOf"),
        ] {
            let validator = jsonschema::validator_for(&schema).unwrap();
            assert_eq!(first_misfit(&validator, &value).unwrap().to_string(), words);
        }
    }
}
