//! The data behind the page's grid, list of trials and traces.
//!
//! Every trial has a short row. Checks' summaries and traces are added while there is room, the
//! trials that most need reading first.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::compare::pairs::Pair;
use crate::measures::COUNTERS;
use crate::text::clip;
use crate::{Report, Role, Trial};

/// How many bytes of details a page holds.
const ROOM: usize = 32 << 20;
/// The most characters of one message, input or output.
const LONGEST: usize = 8_000;
/// The most objects and texts in one trial's details. Each takes far more memory than its JSON.
const MOST_PARTS: usize = 200_000;

#[derive(Serialize)]
struct Data<'a> {
    sides: Vec<&'a str>,
    checks: Vec<(&'a str, Role)>,
    /// Each measure's label, and whether it is an incident.
    measures: Vec<(&'static str, bool)>,
    trials: Vec<Row<'a>>,
    /// The indexes of two trials, and the step at which they part.
    pairs: Vec<(usize, usize, Option<usize>)>,
    details: BTreeMap<usize, Box<RawValue>>,
}

/// In the order in which `common.js` names them.
#[derive(Serialize)]
struct Row<'a>(
    usize,
    &'a str,
    Option<String>,
    Option<&'a str>,
    &'static str,
    Figures,
    /// Three times a check's index, plus its verdict's.
    Vec<usize>,
    /// Whether it has an incident, and whether it has details.
    (u8, u8),
    Option<String>,
);

/// Milestones passed and in all, tokens, calls, hours and cost.
type Figures = (Option<u64>, Option<u64>, Option<f64>, Option<u64>, Option<f64>, Option<f64>);

pub(super) fn data(reports: &[&Report], pairs: &[Pair<'_>]) -> String {
    let all: Vec<_> = (reports.iter().enumerate())
        .flat_map(|(side, of)| {
            of.evaluation.trials.iter().zip(&of.measures).map(move |t| (side, t))
        })
        .collect();
    let mut checks: Vec<(Role, &str)> = (reports.iter().flat_map(|report| &report.checks.checks))
        .map(|check| (check.role, check.name.as_str()))
        .collect();
    checks.sort_unstable();
    checks.dedup();
    let counts = |index: usize| {
        let measures = all[index].1.1.as_ref()?;
        Some(COUNTERS.iter().map(|counter| (counter.of)(measures)).collect::<Vec<_>>())
    };
    let incident = |index| {
        counts(index)
            .is_some_and(|counts| COUNTERS.iter().zip(counts).any(|(c, n)| c.incident && n > 0))
    };
    let trials = all.iter().enumerate().map(|(index, &(side, (t, _)))| {
        let verdicts = t.checks.iter().filter_map(|check| {
            Some(
                checks.binary_search(&(check.role, &check.name)).ok()? * 3 + check.verdict as usize,
            )
        });
        Row(
            side,
            &t.task_id,
            t.trial.map(|number| number.to_string()),
            t.group.as_deref(),
            t.result(),
            (
                t.milestones_passed,
                t.milestones_total,
                t.tokens(),
                t.calls,
                t.wall_clock_hours,
                t.cost,
            ),
            verdicts.collect(),
            (incident(index).into(), has_details(t).into()),
            t.notes.as_ref().map(|notes| clip(notes, 500)),
        )
    });

    let first = reports[0].evaluation.trials.len();
    let discordant = pairs.iter().filter(|pair| pair.passed()[0] != pair.passed()[1]);
    let examples = reports[0].conduct.examples.iter().map(|example| example.index);
    let wanted = (examples.chain(reports[0].replays.iter().map(|replayed| replayed.index)))
        .chain(discordant.flat_map(|pair| [pair.indexes[0], first + pair.indexes[1]]))
        .chain((0..all.len()).filter(|index| incident(*index)))
        .chain((0..all.len()).filter(|index| !all[*index].1.0.verifier_passed))
        .chain(0..all.len());
    let (mut details, mut seen, mut room) = (BTreeMap::new(), HashSet::new(), ROOM);
    for index in wanted.filter(|index| has_details(all[*index].1.0) && seen.insert(*index)) {
        let (trial, measures) = all[index].1;
        let text = serde_json::to_string(&(trial, measures)).expect("a trial is plain data");
        if text.matches("{\"").count() + text.matches(",\"").count() > MOST_PARTS {
            continue;
        }
        let mut detail = json!({"record": trial, "measures": measures, "counts": counts(index)});
        // A script's numbers have too few digits for a seed.
        detail["record"]["seed"] = json!(trial.seed.map(|seed| seed.to_string()));
        shorten(&mut detail);
        let detail = to_raw_value(&detail).expect("details are plain data");
        if detail.get().len() <= room {
            room -= detail.get().len();
            details.insert(index, detail);
        } else if room < ROOM / 100 {
            break;
        }
    }

    let pair = |pair: &Pair<'_>| {
        (pair.indexes[0], first + pair.indexes[1], pair.parting().flatten().map(|at| at.step))
    };
    let data = Data {
        sides: reports.iter().map(|report| report.evaluation.name.as_str()).collect(),
        checks: checks.iter().map(|&(role, name)| (name, role)).collect(),
        measures: COUNTERS.iter().map(|counter| (counter.label, counter.incident)).collect(),
        trials: trials.collect(),
        pairs: pairs.iter().map(pair).collect(),
        details,
    };
    serde_json::to_string(&data).expect("rows are plain data")
}

/// Whether a trial has more to read than its row holds.
fn has_details(trial: &Trial) -> bool {
    let explained = |check: &crate::Check| {
        check.run.is_some() || !check.summary.is_empty() || !check.labels.is_empty()
    };
    trial.trace.is_some()
        || trial.run.is_some()
        || !trial.milestones.is_empty()
        || trial.checks.iter().any(explained)
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > LONGEST => {
            if let more @ 1.. = text.chars().count().saturating_sub(LONGEST) {
                *text = format!(
                    "{} [{more} more characters are not in this page]",
                    clip(text, LONGEST)
                );
            }
        }
        Value::Array(items) => items.iter_mut().for_each(shorten),
        Value::Object(members) => members.values_mut().for_each(shorten),
        _ => {}
    }
}
