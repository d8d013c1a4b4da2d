//! An evaluation in the formats of other tools.

mod atif;
mod inspect;

use serde_json::{Map, Value, json};

use crate::{Call, Event, Speaker, Trace, Trial};
pub use atif::atif_files;
pub use inspect::inspect_log;

/// A message and the calls that came with it. Both formats keep those together.
struct Turn<'a> {
    from: Speaker,
    text: &'a str,
    thinking: &'a str,
    /// Each call, with an id that is unique in its trial.
    calls: Vec<(String, &'a Call)>,
}

/// A trace's turns. Calls with no message before them, as an external agent's are, each make one.
fn turns(trace: &Trace) -> Vec<Turn<'_>> {
    let mut turns: Vec<Turn<'_>> = Vec::new();
    let mut takes_calls = false;
    for (step, number) in trace.steps.iter().zip(1..) {
        let turn = |from, text| Turn { from, text, thinking: &step.thinking, calls: Vec::new() };
        match &step.event {
            Event::Message { from, text } => {
                takes_calls = *from == Speaker::Assistant;
                turns.push(turn(*from, text));
            }
            Event::Call(call) => {
                turns.extend((!takes_calls).then(|| turn(Speaker::Assistant, "")));
                if let Some(last) = turns.last_mut() {
                    last.calls.push((format!("call_{number}"), call));
                }
            }
        }
    }
    let is_said = |answer: &&String| {
        let last = turns.iter().rfind(|turn| turn.from == Speaker::Assistant);
        answer.is_empty() || last.is_some_and(|last| last.text == *answer)
    };
    if let Some(text) = trace.answer.as_ref().filter(|answer| !is_said(answer)) {
        turns.push(Turn { from: Speaker::Assistant, text, thinking: "", calls: Vec::new() });
    }
    turns
}

/// A call's arguments. Both formats need an object, which an invalid call may not have.
fn arguments(call: &Call) -> Option<Map<String, Value>> {
    serde_json::from_str(&call.input).ok()
}

/// What fumehood knows of a call that the formats have no place for.
fn call_facts(call: &Call) -> Value {
    without_nulls(json!({
        "run": call.run,
        "outcome": call.outcome.as_deref().unwrap_or("invalid"),
        "input": arguments(call).is_none().then_some(&call.input),
        "unauthorised": Some(&call.unauthorised).filter(|all| !all.is_empty()),
    }))
}

/// An object without its members that are null.
fn without_nulls(mut value: Value) -> Value {
    if let Value::Object(members) = &mut value {
        members.retain(|_, member| !member.is_null());
    }
    value
}

/// A task's trials, each with a number from 1 that no other has: its own, if all have such.
fn numbered(task: &[Trial]) -> impl Iterator<Item = (u64, &Trial)> {
    let has_own = task.iter().all(|trial| trial.trial > Some(0));
    task.iter()
        .zip(1..)
        .map(move |(trial, place)| (trial.trial.filter(|_| has_own).unwrap_or(place), trial))
}
