//! A guest's schema, which runs on the host and so is held to a size and a deadline.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::Duration;

use fumehood_machine::Halt;
use jsonschema::{Draft, PatternOptions, Validator};
use serde_json::Value;

use super::fields;
use super::misfit::{Misfit, first_misfit};
use crate::watch::StopSignal;

/// How many values a schema may have once its references are written out, a cycle counting once.
const MAX_SCHEMA_VALUES: usize = 200_000;
const MAX_SCHEMA_DEPTH: usize = 200;
/// The most work, in values of the schema times values that it checks, that needs no deadline.
const QUICK_WORK: usize = 1_000_000;
/// How many values of a schema one pattern counts as.
const PATTERN_WORK: usize = 5_000;
/// How long any other check may take, and a second more for each `WEIGHT_PER_SECOND` that it checks.
const DEADLINE: Duration = Duration::from_secs(10);
const WEIGHT_PER_SECOND: usize = 100_000;
/// How many checks of one schema may still be running past their deadline, each on a thread.
const MAX_OVERDUE: usize = 2;
/// The most ways through a schema's cycles along which a fault is sought.
const MAX_WAYS: usize = 100_000;
/// The keywords whose cost a count of values does not bound, or that lead where it does not follow.
const UNBOUNDED: [&str; 6] = [
    "$id",
    "$dynamicRef",
    "$recursiveRef",
    "patternProperties",
    "unevaluatedItems",
    "unevaluatedProperties",
];

#[derive(Debug)]
pub(super) struct Schema {
    source: Value,
    cost: Cost,
    validator: OnceLock<Result<Validator, String>>,
    /// The values of the checks that passed their deadline. Each lives until its check ends.
    overdue: Mutex<Vec<Weak<Value>>>,
}

/// What a schema can spend on one value.
#[derive(Debug, Default)]
struct Cost {
    values: usize,
    /// How many of its references lead back to a schema that they are in.
    cycles: usize,
    patterns: usize,
    /// Whether it has a keyword for which these counts are no bound.
    is_unbounded: bool,
}

impl Schema {
    /// Refuses a schema whose references multiply.
    pub(super) fn new(source: &Value) -> Result<Arc<Self>, String> {
        let mut cost = Cost::default();
        cost.add(source, source, &mut Vec::new(), 0)?;
        let source = source.clone();
        Ok(Arc::new(Self { source, cost, validator: OnceLock::new(), overdue: Mutex::default() }))
    }

    /// Where a value does not fit. An error says why the schema cannot tell.
    pub(super) fn misfit(self: &Arc<Self>, value: &Value) -> Result<Option<Misfit>, String> {
        let weight = weight(value);
        let work = self.cost.values.saturating_add(self.cost.patterns * PATTERN_WORK);
        let work = work.saturating_mul(weight).saturating_mul(self.cost.ways(value));
        let compiles_patterns = self.cost.patterns > 0 && self.validator.get().is_none();
        // A thread costs more than the usual check does.
        if work <= QUICK_WORK && !self.cost.is_unbounded && !compiles_patterns {
            return self.check(value);
        }
        self.check_within(
            DEADLINE + Duration::from_secs((weight / WEIGHT_PER_SECOND) as u64),
            value,
        )
    }

    /// Checks on a thread of its own. The validator cannot be interrupted, so a check that is late is
    /// left running, and no more are started while too many are.
    fn check_within(
        self: &Arc<Self>,
        deadline: Duration,
        value: &Value,
    ) -> Result<Option<Misfit>, String> {
        if self.overdue().len() >= MAX_OVERDUE {
            return Err("earlier checks against it passed their deadline, and still run".to_owned());
        }
        let schema = Arc::clone(self);
        let value = Arc::new(value.clone());
        let running = Arc::downgrade(&value);
        let stop = StopSignal::after(deadline, Arc::new(()));
        match stop.detach("schema", move || schema.check(&value)) {
            Ok(checked) => checked,
            Err(Halt::Timeout) => {
                self.overdue().push(running);
                Err(format!("checking against it takes over {} s", deadline.as_secs()))
            }
            Err(_) => Err("checking against it failed".to_owned()),
        }
    }

    /// The late checks that have not ended yet.
    fn overdue(&self) -> MutexGuard<'_, Vec<Weak<Value>>> {
        let mut overdue = self.overdue.lock().unwrap_or_else(PoisonError::into_inner);
        overdue.retain(|value| value.strong_count() > 0);
        overdue
    }

    fn check(&self, value: &Value) -> Result<Option<Misfit>, String> {
        let compile = || {
            jsonschema::options()
                .with_draft(Draft::Draft202012)
                // No backtracking, since the pattern is the guest's and runs on the host.
                .with_pattern_options(PatternOptions::regex())
                .offline()
                .build(&self.source)
                .map_err(|error| error.to_string())
        };
        let validator = self.validator.get_or_init(compile).as_ref().map_err(String::clone)?;
        if validator.is_valid(value) {
            return Ok(None);
        }
        // The validator keeps the faults that it finds along every way through the cycles.
        if self.cost.ways(value) > MAX_WAYS {
            return Ok(Some(Misfit::somewhere()));
        }
        Ok(first_misfit(validator, value))
    }
}

/// How many values a value holds, where every 64 bytes of text count as one.
fn weight(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / 64,
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(members) => {
            members.iter().map(|(key, one)| key.len() / 64 + weight(one)).sum()
        }
        _ => 0,
    }
}

/// How many arrays and objects lie one inside another.
fn depth(value: &Value) -> u32 {
    let members = value.as_object().into_iter().flat_map(|members| members.values());
    let inner = members.chain(value.as_array().into_iter().flatten());
    inner.map(|one| 1 + depth(one)).max().unwrap_or(0)
}

impl Cost {
    /// In how many ways, at most, the schema's cycles can lead to one part of a value.
    fn ways(&self, value: &Value) -> usize {
        if self.cycles > 1 { self.cycles.saturating_pow(depth(value)) } else { 1 }
    }

    /// Counts a part of a schema in. `open` has the references that lead to it.
    fn add<'a>(
        &mut self,
        root: &'a Value,
        value: &'a Value,
        open: &mut Vec<&'a str>,
        depth: usize,
    ) -> Result<(), String> {
        self.values += 1;
        if self.values > MAX_SCHEMA_VALUES || depth >= MAX_SCHEMA_DEPTH {
            return Err("it is too large or too deep once its references are followed".to_owned());
        }
        let reference = ["$ref", "$dynamicRef"].iter().find_map(|key| value.get(key)?.as_str());
        self.cycles += usize::from(reference.is_some_and(|reference| open.contains(&reference)));
        self.patterns += usize::from(value["pattern"].is_string());
        self.is_unbounded |= UNBOUNDED.iter().any(|key| value.get(key).is_some())
            // Below the root it may be a field's name, whose schema is not counted.
            || (depth > 0 && value.get("$defs").is_some());
        if let Some(reference) = reference.filter(|reference| !open.contains(reference)) {
            let target = fields::referred(root, reference);
            let target =
                target.ok_or_else(|| format!("{reference:?} is not a `#/...` pointer into it"))?;
            open.push(reference);
            self.add(root, target, open, depth + 1)?;
            open.pop();
        }
        let members = value.as_object().into_iter().flatten().filter(|(key, _)| *key != "$defs");
        let items = value.as_array().into_iter().flatten();
        (members.map(|(_, member)| member).chain(items))
            .try_for_each(|inner| self.add(root, inner, open, depth + 1))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn late_checks_do_not_pile_up() {
        let schema = Schema::new(&json!({"type": "string"})).unwrap();
        // Whoever compiles the validator holds up every check, as a slow one would be held up.
        schema.validator.get_or_init(|| {
            let refusal = || schema.check_within(Duration::ZERO, &json!(1)).err().unwrap();
            for _ in 0..MAX_OVERDUE {
                assert!(refusal().contains("takes over"));
            }
            assert!(refusal().contains("still run"));
            Ok(jsonschema::validator_for(&schema.source).unwrap())
        });
        while !schema.overdue().is_empty() {
            std::thread::yield_now();
        }
        assert!(schema.check_within(DEADLINE, &json!(1)).unwrap().is_some());
    }

    #[test]
    fn hostile_schemas_are_refused() {
        let level = |n: u32| {
            let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
            (n.to_string(), if n < 60 { json!({"allOf": [next, next]}) } else { json!({}) })
        };
        let doubling =
            json!({"$ref": "#/$defs/0", "$defs": (0..=60).map(level).collect::<Value>()});
        assert!(Schema::new(&doubling).unwrap_err().contains("too large"));
        for outside in ["file:///etc/passwd", "https://example.com/schema"] {
            assert!(Schema::new(&json!({"$ref": outside})).unwrap_err().contains("pointer"));
        }
        let tree = json!({"properties": {"children": {"items": {"$ref": "#"}}}, "type": "object"});
        assert!(Schema::new(&tree).unwrap().misfit(&json!({"children": [1]})).unwrap().is_some());
    }
}
