//! The keywords that judge a value by themselves, with no subschema.

use std::cmp::Ordering;

use super::index::Index;
use crate::data::{Data, Json};
use crate::fault::quoted;
use crate::number::Decimal;

/// A count that a schema gives. One too large to hold is more than any instance has.
pub(super) fn count(limit: &Json) -> usize {
    limit
        .scalar()
        .and_then(|text| text.parse::<f64>().ok())
        .map_or(usize::MAX, |count| count as usize)
}

fn has_type(value: &Json, name: &Json) -> bool {
    match name.text() {
        Some("integer") => value.number().is_some_and(|number| number.is_integer()),
        name => name == Some(value.kind()),
    }
}

fn listed(values: &Json) -> String {
    let mut shown: Vec<String> = values.children().take(8).map(Json::shown).collect();
    shown.extend(values.children().nth(8).map(|_| "...".to_owned()));
    if values.items().is_some() { shown.join(", ") } else { values.shown() }
}

/// What is wrong with a value by one keyword of a schema, if anything.
pub(super) fn fault(
    index: &Index<'_>,
    schema: &Json,
    keyword: &str,
    rule: &Json,
    value: &Json,
) -> Option<String> {
    let expected = |what: &str| format!("expected {what}, found {}", value.shown());
    let bound = |refused: Ordering, exclusive: bool, words: [&str; 2]| {
        let order = value.number()?.cmp(&rule.number()?);
        (order == refused || (exclusive && order.is_eq()))
            .then(|| expected(&format!("{} {}", words[usize::from(exclusive)], rule.shown())))
    };
    // In draft 4 this is a flag beside the bound.
    let flag = |name| schema.get(name).is_some_and(|flag| matches!(flag.data, Data::Bool(true)));
    let size = |size: usize, what: &str| {
        let (most, limit) = (keyword.starts_with("max"), count(rule));
        (if most { size > limit } else { size < limit }).then(|| {
            format!(
                "expected at {} {limit} {what}, found {size}",
                if most { "most" } else { "least" }
            )
        })
    };
    match keyword {
        "type" => {
            let fits = rule
                .children()
                .chain([rule])
                .any(|name| name.text().is_some() && has_type(value, name));
            (!fits).then(|| expected(&listed(rule).replace('"', "").replace(", ", " or ")))
        }
        "const" => {
            rule.order(value).is_ne().then(|| expected(&format!("the constant {}", rule.shown())))
        }
        "enum" => (!rule.children().any(|option| option.order(value).is_eq()))
            .then(|| expected(&format!("one of {}", listed(rule)))),
        "maximum" | "exclusiveMaximum" => bound(
            Ordering::Greater,
            keyword != "maximum" || flag("exclusiveMaximum"),
            ["at most", "less than"],
        ),
        "minimum" | "exclusiveMinimum" => bound(
            Ordering::Less,
            keyword != "minimum" || flag("exclusiveMinimum"),
            ["at least", "more than"],
        ),
        "multipleOf" => {
            match value.number()?.ratio().zip(rule.number().as_ref().and_then(Decimal::ratio)) {
                Some((number, step)) => (!(number / step).is_integer())
                    .then(|| expected(&format!("a multiple of {}", rule.shown()))),
                None => Some(format!("{} is over the limit for `multipleOf`", value.shown())),
            }
        }
        "maxLength" | "minLength" => size(value.text()?.chars().count(), "characters"),
        "maxItems" | "minItems" => size(value.items()?.len(), "items"),
        "maxProperties" | "minProperties" => size(value.members()?.len(), "properties"),
        "pattern" => (index.patterns[rule.text()?].find(value.text()?).is_none())
            .then(|| expected(&format!("a match for {}", rule.shown()))),
        "uniqueItems" if flag("uniqueItems") => {
            let mut items: Vec<&Json> = value.items()?.iter().collect();
            items.sort_by(|a, b| a.order(b));
            let pair = items.windows(2).find(|pair| pair[0].order(pair[1]).is_eq())?;
            Some(format!("the items must be unique, and {} is repeated", pair[0].shown()))
        }
        "required" => missing(rule, value).map(|names| format!("{names} required")),
        "dependentRequired" | "dependencies" => {
            let mut given = rule
                .members()?
                .iter()
                .filter(|(name, names)| names.items().is_some() && value.get(name).is_some());
            given.find_map(|(name, names)| {
                Some(format!("{} required with {}", missing(names, value)?, quoted(name)))
            })
        }
        _ => None,
    }
}

fn missing(names: &Json, value: &Json) -> Option<String> {
    value.members()?;
    let absent = names.children().filter_map(Json::text).filter(|name| value.get(name).is_none());
    match &absent.map(quoted).collect::<Vec<_>>()[..] {
        [] => None,
        [one] => Some(format!("{one} is")),
        several => Some(format!("{} are", several.join(", "))),
    }
}
