//! `--update`: making the cases expect what happens now, and leaving the rest of their file alone.

use fumehood_record::units::Count;
use fumehood_record::{Budget, Outcome};
use fumehood_runtime::Run;
use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::case::Case;
use super::json::Json;
use super::runner::{Runner, output};
use crate::error::{Context, Result};
use crate::files::Text;

/// Revises the chosen cases, each given with its place in the file. Returns a line for each change.
pub(super) fn update(runner: &Runner, text: &Text, cases: &[(usize, Case)]) -> Result<Vec<String>> {
    let mut document: DocumentMut = text.text.parse().context("cannot edit the cases")?;
    let mut changes = Vec::new();
    for (index, case) in cases {
        let hurried = case.expected.outcome() == Outcome::OutOfFuel;
        let Ok(run) = runner.run(&if hurried { case.clone() } else { case.unhurried() })? else {
            continue;
        };
        let table = document["case"][*index]
            .as_table_like_mut()
            .ok_or_else(|| text.at(0, "a case is not a table"))?;
        let keys = revise_case(runner, case, &run, table)?;
        changes.extend((!keys.is_empty()).then(|| format!("{}: {}", case.name, keys.join(", "))));
    }
    if !changes.is_empty() {
        text.rewrite(&document.to_string())?;
    }
    Ok(changes)
}

/// Returns what it changed. A crash, or an error in place of a result, is never made the expectation.
fn revise_case(
    runner: &Runner,
    case: &Case,
    run: &Run,
    table: &mut dyn TableLike,
) -> Result<Vec<String>> {
    let (expected, result, mut changes) = (&case.expected, &run.record.result, Vec::new());
    let fresh = expected.is_nothing();
    if result.outcome != expected.outcome() && !(fresh && result.outcome == Outcome::Error) {
        return Ok(changes);
    }
    let mut state = |key: &str, text: &str| {
        set(table.entry(key).or_insert(Item::None), text.into());
        changes.push(format!("{key} = {text:?}"));
    };
    if let Some(verdict) = result.verdict
        && (fresh || expected.verdict.is_some_and(|old| old != verdict))
    {
        state("verdict", verdict.code());
    }
    if let Some(error) = run.error()
        && (fresh || expected.error.as_ref().is_some_and(|part| !error.contains(part)))
    {
        // Of a traceback, the line that no edit of the source moves.
        let message = error.lines().rfind(|line| !line.is_empty() && !line.starts_with(' '));
        state("error", message.unwrap_or(&error));
    }
    if run.receipt.fuel > case.fuel() && result.outcome != Outcome::OutOfFuel {
        state("fuel", &Count(with_room(run.receipt.fuel).min(Budget::default().fuel)).to_string());
    }
    let old = expected.output.as_ref();
    if let Some(found) = output(run)
        && (fresh || old.is_some_and(|old| old.mismatch(&found, "").is_some()))
    {
        let mut new = found.shaped_like(old);
        if let (Json::Object(members), true) = (&mut new, fresh && result.verdict.is_some()) {
            members.remove("verdict");
        }
        let item = table.entry("output").or_insert(Item::None);
        match new.to_toml().filter(|value| !value.is_str() && !item.is_str()) {
            Some(_) => revise(item, old, &new),
            None => set(item, new.to_string().into()),
        }
        changes.push("output".to_owned());
    }
    for (path, old) in &expected.written {
        let item = table.get_mut("written").and_then(|written| written.get_mut(path));
        if let Some((item, new)) = item.zip(runner.written(run, path)?.filter(|new| new != old)) {
            set(item, new.into());
            changes.push(path.clone());
        }
    }
    Ok(changes)
}

/// A quarter more, rounded up to two digits.
fn with_room(fuel: u64) -> u64 {
    let fuel = fuel.saturating_add(fuel / 4);
    fuel.next_multiple_of(10u64.pow(fuel.max(10).ilog10() - 1))
}

/// Changes only the parts that differ, so that the comments among the others stay.
fn revise(item: &mut Item, old: Option<&Json>, new: &Json) {
    match (old, new) {
        (Some(old), _) if old.mismatch(new, "").is_none() => {}
        (Some(Json::Object(old)), Json::Object(new)) if !new.is_empty() => {
            let Some(table) = item.as_table_like_mut() else { return };
            for (key, old) in old {
                match (table.get_mut(key), new.get(key)) {
                    (Some(item), Some(new)) => revise(item, Some(old), new),
                    _ => drop(table.remove(key)),
                }
            }
        }
        (Some(Json::Array(old)), Json::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                revise(&mut item[index], Some(old), new);
            }
        }
        _ => new.to_toml().into_iter().for_each(|value| set(item, value)),
    }
}

/// Replaces a value, and keeps the space and the comment around it.
fn set(item: &mut Item, mut value: Value) {
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
}
