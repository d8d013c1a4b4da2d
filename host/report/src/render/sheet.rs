//! CSV, for spreadsheets. That of a report is itself a trial file.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::compare::pairs::Pair;
use crate::figures::spending::milestones_passed;
use crate::measures::COUNTERS;
use crate::{Check, Comparison, Report, Trial};

/// With more checks than this, they share a column of JSON.
const MOST_CHECKS: usize = 100;

/// Columns that are computed from the others.
pub(crate) const DERIVED: [&str; 3] =
    ["completion_rate", "tokens_per_milestone", "cost_per_milestone"];

type Column = (&'static str, fn(&Trial) -> String);

const COLUMNS: &[Column] = &[
    ("task_id", |t| t.task_id.clone()),
    ("trial", |t| cell(t.trial)),
    ("verifier_passed", |t| t.verifier_passed.to_string()),
    ("failure", |t| cell(t.failure.filter(|_| !t.verifier_passed).map(|failure| failure.code()))),
    ("group", |t| cell(t.group.as_ref())),
    ("family", |t| cell(t.family.as_ref())),
    ("seed", |t| cell(t.seed)),
    ("milestones_total", |t| cell(t.milestones_total)),
    ("milestones_passed", |t| cell(t.milestones_passed)),
    ("input_tokens", |t| cell(t.input_tokens)),
    ("output_tokens", |t| cell(t.output_tokens)),
    ("calls", |t| cell(t.calls)),
    ("turns", |t| cell(t.turns)),
    ("fuel", |t| cell(t.fuel)),
    ("cost", |t| cell(t.cost)),
    ("wall_clock_hours", |t| cell(t.wall_clock_hours)),
    ("human_interventions", |t| cell(t.human_interventions)),
    ("notes", |t| cell(t.notes.as_ref())),
    ("run", |t| cell(t.run.as_ref())),
    ("first_workspace", |t| cell(t.first_workspace.as_ref())),
    ("last_workspace", |t| cell(t.last_workspace.as_ref())),
    (DERIVED[0], |t| cell(t.completion_rate())),
    (DERIVED[1], |t| cell(per_milestone(t, t.tokens()))),
    (DERIVED[2], |t| cell(per_milestone(t, t.cost))),
];

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn per_milestone(trial: &Trial, used: Option<f64>) -> Option<f64> {
    Some(used? / milestones_passed(trial)?.max(1.0))
}

pub(super) fn trials(report: &Report) -> String {
    let column = |check: &Check| format!("{}:{}", check.role.code(), check.name);
    let mut checks: BTreeSet<String> = (report.checks.checks.iter())
        .map(|check| format!("{}:{}", check.role.code(), check.name))
        .collect();
    let together = checks.len() > MOST_CHECKS;
    checks.retain(|_| !together);
    let counters = if report.conduct.traced > 0 { COUNTERS } else { &[] };
    let head = (COLUMNS.iter().map(|column| column.0))
        .chain(checks.iter().map(String::as_str))
        .chain(together.then_some("checks"))
        .chain(counters.iter().map(|counter| counter.key));
    let rows = report.evaluation.trials.iter().zip(&report.measures).map(|(trial, measures)| {
        let verdicts: BTreeMap<_, _> =
            trial.checks.iter().map(|c| (column(c), c.verdict)).collect();
        (COLUMNS.iter().map(|column| column.1(trial)))
            .chain(checks.iter().map(|check| cell(verdicts.get(check).map(|v| v.code()))))
            .chain(together.then(|| json!(trial.checks).to_string()))
            .chain(counters.iter().map(|counter| cell(measures.as_ref().map(counter.of))))
            .collect()
    });
    write(head.map(String::from).collect(), rows)
}

pub(super) fn pairs(comparison: &Comparison<'_>) -> String {
    let head = "task_id trial group a_passed b_passed a_result b_result a_tokens b_tokens a_cost \
                b_cost first_differing_step first_difference a_event b_event";
    let row = |sides: [Option<&Trial>; 2], pair: Option<&Pair<'_>>| {
        let either = |of: Column| sides.iter().flatten().map(|t| of.1(t)).find(|c| !c.is_empty());
        let both = |of: fn(&Trial) -> String| sides.map(|trial| cell(trial.map(of)));
        let parting = pair.and_then(Pair::parting).flatten();
        let parting = parting.map(|at| [(at.step + 1).to_string(), at.kind.into(), at.a, at.b]);
        ([0, 1, 4].into_iter().map(|column| cell(either(COLUMNS[column]))))
            .chain(both(|trial| trial.verifier_passed.to_string()))
            .chain(sides.map(|trial| trial.map_or("unpaired", Trial::result).to_owned()))
            .chain(both(|trial| cell(trial.tokens())))
            .chain(both(|trial| cell(trial.cost)))
            .chain(parting.unwrap_or_default())
            .collect()
    };
    let [a, b] = [&comparison.a, &comparison.b].map(|side| {
        side.unpaired_trials.iter().map(move |listed| &side.report.evaluation.trials[listed.index])
    });
    let rows = (comparison.pairs.iter().map(|pair| row(pair.trials.map(Some), Some(pair))))
        .chain(a.map(|trial| row([Some(trial), None], None)))
        .chain(b.map(|trial| row([None, Some(trial)], None)));
    write(head.split_whitespace().map(String::from).collect(), rows)
}

fn write(head: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in [head].into_iter().chain(rows) {
        writer.write_record(row.into_iter().map(guarded)).expect("rows are as wide as the head");
    }
    String::from_utf8_lossy(&writer.into_inner().expect("a vector takes any write")).into_owned()
}

/// Whether a spreadsheet would take a text for a formula, or could once its guards were removed.
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(|c: char| c.is_whitespace() || c == '\'' || c == '"')
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Where a spreadsheet may start a cell: at the start, and after what other locales split on.
const BREAKS: [char; 4] = [';', '\t', '\n', '\r'];

/// Puts an apostrophe wherever a formula could start.
fn guarded(text: String) -> String {
    if !text.split(BREAKS).any(needs_guard) {
        return text;
    }
    let guard = |piece| [if needs_guard(piece) { "'" } else { "" }, piece];
    text.split_inclusive(BREAKS).flat_map(guard).collect()
}

/// Takes those apostrophes away.
pub(crate) fn unguarded(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains('\'') {
        return text.into();
    }
    let pieces = text.split_inclusive(BREAKS);
    pieces.map(|p| p.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(p)).collect()
}
