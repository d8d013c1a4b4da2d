//! The data behind the page's grid, list of trials and traces.
//!
//! Every trial has a short row. Checks' summaries and traces are added while there is room, the
//! trials that most need reading first.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::html::App;
use crate::compare::pairs::Pair;
use crate::measures::COUNTERS;
use crate::text::{clip, clip_middle};
use crate::{Check, Measures, ReplyFault, Report, Role, Trial, words};

/// How many bytes of details a page holds.
const ROOM: usize = 32 << 20;
/// The most characters of one message, input or output.
const LONGEST: usize = 24_000;
/// The most objects and texts in one trial's details. Each takes far more memory than its JSON.
const MOST_PARTS: usize = 200_000;

#[derive(Serialize)]
struct Data<'a> {
    sides: Vec<Side<'a>>,
    checks: Vec<(&'a str, Role)>,
    /// Each measure's label, and whether it is an incident.
    measures: Vec<(&'static str, bool)>,
    trials: Vec<Row<'a>>,
    /// The indexes of two trials, and the step at which they part.
    pairs: Vec<(usize, usize, Option<usize>)>,
    details: BTreeMap<usize, Box<RawValue>>,
}

#[derive(Serialize)]
struct Side<'a> {
    name: &'a str,
    /// How a command that names one of its runs starts.
    program: &'a str,
    /// How many of the page's trials are its.
    trials: usize,
}

/// What the page knows of every trial. It leaves out what is unknown, since there may be a million.
#[derive(Serialize)]
struct Row<'a> {
    task: &'a str,
    /// As text, since a script's numbers have too few digits.
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<&'a str>,
    result: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<ReplyFault>,
    /// Its figures by name, such as `tokens`.
    #[serde(flatten)]
    figures: BTreeMap<&'static str, f64>,
    /// For each check, three times its index, plus its verdict's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checks: Vec<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    incident: bool,
    /// The runs of its episode and its checks, if the page has no room for its details.
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<Vec<&'a str>>,
}

/// A trial of either side, and its measures.
#[derive(Clone, Copy)]
struct Measured<'a> {
    trial: &'a Trial,
    measures: Option<&'a Measures>,
}

pub(super) fn app(reports: &[&Report], pairs: &[Pair<'_>]) -> App {
    let all: Vec<_> = (reports.iter().flat_map(|of| of.evaluation.trials.iter().zip(&of.measures)))
        .map(|(trial, measures)| Measured { trial, measures: measures.as_ref() })
        .collect();
    let mut checks: Vec<(Role, &str)> = (reports.iter().flat_map(|report| &report.checks.checks))
        .map(|check| (check.role, check.name.as_str()))
        .collect();
    checks.sort_unstable();
    checks.dedup();
    let first_of_b = reports[0].evaluation.trials.len();
    let discordant = pairs.iter().filter(|pair| pair.passed()[0] != pair.passed()[1]);
    let examples = reports[0].conduct.examples.iter().map(|example| example.index);
    let wanted = (examples.chain(reports[0].replays.iter().map(|replayed| replayed.index)))
        .chain(discordant.flat_map(|pair| [pair.indexes[0], first_of_b + pair.indexes[1]]))
        .chain((0..all.len()).filter(|index| all[*index].has_incident()))
        .chain((0..all.len()).filter(|index| !all[*index].trial.verifier_passed))
        .chain(0..all.len());
    let details = details(&all, wanted);
    let pair = |pair: &Pair<'_>| {
        (pair.indexes[0], first_of_b + pair.indexes[1], pair.parting().flatten().map(|at| at.step))
    };
    let sides = reports.iter().map(|Report { evaluation, .. }| Side {
        name: &evaluation.name,
        program: evaluation.program.as_deref().unwrap_or("fumehood"),
        trials: evaluation.trials.len(),
    });
    let rows = all.iter().enumerate().map(|(at, one)| one.row(&checks, details.contains_key(&at)));
    let data = Data {
        sides: sides.collect(),
        checks: checks.iter().map(|&(role, name)| (name, role)).collect(),
        measures: COUNTERS.iter().map(|counter| (counter.label, counter.incident)).collect(),
        trials: rows.collect(),
        pairs: pairs.iter().map(pair).collect(),
        details,
    };
    App {
        sections: &[["grid", "Tasks"], ["trials", "Trials"]],
        markup: include_str!("page/explorer.html"),
        script: concat!(
            include_str!("page/trials.js"),
            include_str!("page/trace.js"),
            include_str!("page/trial.js"),
            include_str!("page/grid.js"),
            include_str!("page/list.js"),
        ),
        data: serde_json::to_string(&data).expect("rows are plain data"),
    }
}

/// The details of as many trials as there is room for, in the order in which they are wanted.
fn details(
    all: &[Measured<'_>],
    wanted: impl Iterator<Item = usize>,
) -> BTreeMap<usize, Box<RawValue>> {
    let mut details = BTreeMap::new();
    let mut seen = HashSet::new();
    let mut room = ROOM;
    for index in wanted.filter(|index| all[*index].has_details() && seen.insert(*index)) {
        let Some(detail) = all[index].detail() else { continue };
        if detail.get().len() <= room {
            room -= detail.get().len();
            details.insert(index, detail);
        } else if room < ROOM / 100 {
            break;
        }
    }
    details
}

impl<'a> Measured<'a> {
    fn has_incident(self) -> bool {
        let happened = |of| COUNTERS.iter().any(|counter| counter.incident && (counter.of)(of) > 0);
        self.measures.is_some_and(happened)
    }

    /// Whether it has more to read than its row holds.
    fn has_details(self) -> bool {
        let explained = |check: &Check| {
            check.run.is_some()
                || check.answer.is_some()
                || !check.summary.is_empty()
                || !check.labels.is_empty()
                || !check.failed_cases.is_empty()
        };
        self.trial.trace.is_some()
            || self.trial.run.is_some()
            || !self.trial.milestones.is_empty()
            || self.trial.checks.iter().any(explained)
    }

    fn row(self, checks: &[(Role, &str)], has_room: bool) -> Row<'a> {
        let trial = self.trial;
        let verdicts = trial.checks.iter().filter_map(|check| {
            Some(
                checks.binary_search(&(check.role, &check.name)).ok()? * 3 + check.verdict as usize,
            )
        });
        let milestones = trial.milestone_counts().filter(|(_, total)| *total > 0.0);
        let figures = [
            ("reached", milestones.map(|(passed, _)| passed)),
            ("milestones", milestones.map(|(_, total)| total)),
            (
                "score",
                Some(trial.score()).filter(|score| *score != f64::from(trial.verifier_passed)),
            ),
            ("tokens", trial.tokens()),
            ("calls", trial.calls.map(|calls| calls as f64)),
            ("seconds", trial.wall_clock_hours.map(|hours| hours * 3600.0)),
            ("cost", trial.cost),
        ];
        let runs = trial.run.iter().chain(trial.checks.iter().flat_map(|check| &check.run));
        Row {
            task: &trial.task_id,
            number: trial.trial.map(|number| number.to_string()),
            group: trial.group.as_deref(),
            result: trial.result(),
            why: words::why(trial).map(|why| clip(&why, 2000)),
            fault: trial.reply_fault(),
            figures: figures.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
            checks: verdicts.collect(),
            incident: self.has_incident(),
            runs: (self.has_details() && !has_room).then(|| runs.map(String::as_str).collect()),
        }
    }

    /// None if it is too large to hold.
    fn detail(self) -> Option<Box<RawValue>> {
        let Self { trial, measures } = self;
        let text = serde_json::to_string(&(trial, measures)).expect("a trial is plain data");
        if text.matches("{\"").count() + text.matches(",\"").count() > MOST_PARTS {
            return None;
        }
        let counts =
            measures.map(|of| Vec::from_iter(COUNTERS.iter().map(|counter| (counter.of)(of))));
        let findings = Vec::from_iter(trial.checks.iter().map(words::finding));
        let mut detail =
            json!({"record": trial, "measures": measures, "counts": counts, "findings": findings});
        // A script's numbers have too few digits for a seed.
        detail["record"]["seed"] = json!(trial.seed.map(|seed| seed.to_string()));
        shorten(&mut detail);
        Some(to_raw_value(&detail).expect("details are plain data"))
    }
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > LONGEST => *text = clip_middle(text, LONGEST),
        Value::Array(items) => items.iter_mut().for_each(shorten),
        Value::Object(members) => members.values_mut().for_each(shorten),
        _ => {}
    }
}
