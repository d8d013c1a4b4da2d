//! The sections of a report that say what was done: system, tasks, protocol, evaluator and limits.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::document::{Block, Extent, Row, fold, part, present};
use crate::evaluation::flat;
use crate::figures::checks::{Agreement, CheckResult};
use crate::stats::Method;
use crate::words::{
    BLANK, NOT_STATED, count, number, or_blank, out_of, percent, range, setting, some_of, whole,
};
use crate::{Evaluation, Layer, Quantity, Report, Role, Task};

/// The most labels that a confusion table has columns for, and the most such tables.
const MOST_LABELS: usize = 10;
/// With more checks than this, a brief report only counts those that always passed.
const FEW_CHECKS: usize = 8;
/// The most that a brief report quotes of what several tasks say, in bytes.
const BRIEF_QUOTE: usize = 80;

/// A setting with its unit, or as `key value` pairs in place of JSON.
fn in_words((layer, name): (Layer, &str), value: &Value) -> String {
    match (value, value.as_f64().filter(|_| layer == Layer::Budget)) {
        (_, Some(seconds)) if name == "seconds" => Quantity::WallClockHours.show(seconds / 3600.0),
        (_, Some(amount)) => {
            let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "K")];
            let exact = units.into_iter().find(|(size, _)| amount >= *size && amount % size == 0.0);
            let (size, unit) = exact.unwrap_or((1.0, ""));
            if amount.fract() == 0.0 { number(amount / size) + unit } else { amount.to_string() }
        }
        (Value::Object(members), _) => {
            let pairs = members.iter().map(|(key, value)| format!("{key} {}", setting(value)));
            pairs.collect::<Vec<_>>().join(", ")
        }
        (Value::String(text), _) if text.is_empty() => "none".into(),
        _ => setting(value),
    }
}

/// The settings of some layers. Those of tasks are merged where the tasks agree.
fn settings(evaluation: &Evaluation, layers: &[Layer], extent: Extent) -> Vec<(String, String)> {
    let mut of_tasks = BTreeMap::<_, (BTreeMap<String, f64>, usize)>::new();
    for (key, value) in evaluation.tasks.values().flat_map(|task| flat(&task.settings)) {
        let (values, tasks) = of_tasks.entry(key).or_default();
        values.insert(in_words(key, value), value.as_f64().unwrap_or_default());
        *tasks += 1;
    }
    let merged = of_tasks.into_iter().map(|(key, (values, tasks))| {
        let mut values = Vec::from_iter(values);
        values.sort_by(|a, b| a.1.total_cmp(&b.1));
        let values: Vec<String> = values.into_iter().map(|(text, _)| text).collect();
        let text = match &values[..] {
            [only] if tasks == evaluation.tasks.len() => only.clone(),
            [only] => format!("{only} (in {})", count(tasks, "task")),
            _ if extent == Extent::Brief => "by task".into(),
            _ => format!("by task: {}", some_of(values)),
        };
        (key, text)
    });
    let own = flat(&evaluation.settings).map(|(key, value)| (key, in_words(key, value)));
    let mut all: Vec<_> =
        own.chain(merged).filter(|((layer, _), _)| layers.contains(layer)).collect();
    all.sort_by_key(|((layer, _), _)| *layer);
    let fact = |((layer, name), value)| match (layer, name) {
        (Layer::Budget, "seconds") => ("budget time".into(), value),
        _ => (format!("{} {name}", layer.code()), value),
    };
    all.into_iter().map(fact).collect()
}

pub(super) fn system(evaluation: &Evaluation, extent: Extent) -> Vec<Block> {
    let layers = [Layer::Model, Layer::Scaffold, Layer::Tools, Layer::Environment];
    present([Block::facts(settings(evaluation, &layers, extent))])
}

/// What the tasks say in one of their fields.
fn said(evaluation: &Evaluation, extent: Extent, field: fn(&Task) -> &Option<String>) -> String {
    let texts: BTreeSet<&str> =
        evaluation.tasks.values().filter_map(|t| field(t).as_deref()).collect();
    let first = texts.iter().copied().take(5).collect::<Vec<_>>().join(" | ");
    match texts.len() {
        0 => NOT_STATED.into(),
        2.. if extent == Extent::Brief && first.len() > BRIEF_QUOTE => "by task, in --json".into(),
        1..=5 => first,
        all => format!("{first} | and {} more", whole(all - 5)),
    }
}

pub(super) fn tasks(report: &Report, extent: Extent) -> Vec<Block> {
    let (evaluation, success) = (&report.evaluation, &report.success);
    let stated = |text: String| if text.is_empty() { NOT_STATED.into() } else { text };
    let families: BTreeSet<_> = evaluation.trials.iter().flat_map(|trial| &trial.family).collect();
    let splits =
        success.groups.iter().map(|(name, of)| format!("{name} ({})", count(of.tasks, "task")));
    let excluded = (evaluation.exclusions.iter()).map(|of| {
        format!("{} ({}): {}", count(of.tasks.len(), "task"), of.reason, some_of(&of.tasks))
    });
    let mut facts = vec![
        (
            "Tasks",
            match families.len() {
                0 => whole(success.tasks),
                families => format!("{}, in {}", whole(success.tasks), count(families, "family")),
            },
        ),
        ("Splits", stated(some_of(splits))),
        (
            "Exclusions",
            match evaluation.exclusions.is_empty() && !evaluation.tasks.is_empty() {
                true => "none".into(),
                false => stated(excluded.collect::<Vec<_>>().join("; ")),
            },
        ),
    ];
    if !evaluation.tasks.is_empty() {
        facts.extend([
            ("Objective", said(evaluation, extent, |task| &task.objective)),
            ("Versions", said(evaluation, extent, |task| &task.version)),
            ("Dates", said(evaluation, extent, |task| &task.date)),
        ]);
    }
    facts.push(("Overlap with training data", said(evaluation, extent, |task| &task.overlap)));
    present([Block::facts(facts)])
}

pub(super) fn protocol(report: &Report) -> Vec<Block> {
    let (evaluation, success) = (&report.evaluation, &report.success);
    let each = || success.by_task.iter().map(|task| task.trials);
    let each = match (each().min().unwrap_or(0), each().max().unwrap_or(0)) {
        (fewest, most) if fewest == most => whole(most),
        (fewest, most) => format!("{} to {}", whole(fewest), whole(most)),
    };
    let (bootstrap, drawn) = (success.bootstrap, success.bootstrap.resampling);
    let stated = |text: Option<String>| text.unwrap_or_else(|| NOT_STATED.into());
    let budgets = settings(evaluation, &[Layer::Budget], Extent::Whole);
    let mut facts = vec![
        ("Trials", format!("{}, {each} of each task", whole(success.overall.trials))),
        ("Started", stated(evaluation.started.clone())),
        ("Systems tried on these tasks", stated(evaluation.systems_tried.map(|n| n.to_string()))),
        (
            "Bootstrap",
            format!(
                "{} resamples by {}, seed {}",
                whole(drawn.resamples),
                bootstrap.by,
                drawn.seed
            ),
        ),
    ];
    facts.extend(budgets.is_empty().then(|| ("Budgets", NOT_STATED.into())));
    let facts = facts.into_iter().map(|(name, value)| (name.to_owned(), value));
    present([Block::facts(facts.chain(budgets))])
}

pub(super) fn evaluator(report: &Report, extent: Extent) -> Vec<Block> {
    let (checks, is_whole) = (&report.checks, extent == Extent::Whole);
    let is_shown = |check: &&CheckResult| {
        is_whole
            || checks.checks.len() <= FEW_CHECKS
            || check.role == Role::Audit
            || check.rate.passed < check.rate.trials
    };
    let (shown, clean): (Vec<_>, Vec<_>) = checks.checks.iter().partition(is_shown);
    let clean = (!clean.is_empty()).then(|| {
        let noun = if shown.is_empty() { "check" } else { "other check" };
        Block::Text(format!("{} passed in every trial.", count(clean.len(), noun)))
    });
    let rows = shown.into_iter().map(|check| {
        [
            check.name.clone(),
            check.role.code().into(),
            out_of(check.rate.passed, check.rate.trials),
            range(check.rate.wilson),
            whole(check.failed),
            whole(check.undecided),
            whole(check.not_run),
            if check.verifiers.is_empty() { BLANK.into() } else { some_of(&check.verifiers) },
        ]
    });
    let head =
        ["Check", "Role", "Passed", "Wilson 95%", "Failed", "Undecided", "Not run", "Verifier"];
    let withheld = (checks.audit_results_withheld > 0).then(|| {
        Block::Text("The results of audit checks are withheld; --audit shows them.".into())
    });
    let mut blocks = present([
        Block::table(&head, rows),
        clean,
        withheld,
        Block::facts(settings(&report.evaluation, &[Layer::Evaluator], extent))
            .filter(|_| is_whole),
    ]);
    let rows = checks.agreement.iter().map(|of| {
        let share = percent(of.agreed as f64 / of.trials as f64);
        let judges = of.judges.join(" and ");
        [of.check.clone(), judges, out_of(of.agreed, of.trials), share, or_blank(of.kappa, number)]
    });
    let table = Block::table(&["Check", "Judges", "Agreed", "Share", "Cohen's kappa"], rows);
    blocks.extend(part("Agreement between judges", [table], ""));
    blocks.extend(checks.agreement.iter().take(MOST_LABELS).flat_map(confusion));
    blocks
}

fn confusion(
    Agreement { check, judges: [first, second], confusion, .. }: &Agreement,
) -> Vec<Block> {
    let labels: BTreeSet<&String> =
        confusion.keys().chain(confusion.values().flat_map(|r| r.keys())).collect();
    let heading = format!("{check}: {first} in rows, {second} in columns");
    if labels.len() > MOST_LABELS {
        return part(
            &heading,
            [Some(Block::Text("Too many labels to show; --json has them.".into()))],
            "",
        );
    }
    let head: Vec<&str> = ["Label"].into_iter().chain(labels.iter().map(|l| l.as_str())).collect();
    let rows = labels.iter().map(|row| {
        let counts = labels.iter().map(|column| confusion.get(*row).and_then(|of| of.get(*column)));
        let counts = counts.map(|count| whole(count.copied().unwrap_or(0)));
        Row { link: None, cells: [(*row).clone()].into_iter().chain(counts).collect() }
    });
    part(&heading, [Block::table(&head, rows)], "")
}

pub(super) fn limitations(report: &Report, extent: Extent) -> Vec<Block> {
    let (evaluation, success) = (&report.evaluation, &report.success);
    let trials = success.overall.trials;
    let mut items = evaluation.limitations.clone();
    items.push(format!(
        "What the tasks do not test: {}",
        said(evaluation, extent, |task| &task.not_tested)
    ));
    if success.headline.method != Method::Wilson {
        items.push(
            "Repeats of a task and tasks of a family are not independent. The headline's interval \
             allows for that; the Wilson and exact intervals in the tables do not."
                .into(),
        );
    }
    if success.bootstrap.units < 10 {
        let units = count(success.bootstrap.units, success.bootstrap.by);
        items.push(format!("With only {units}, no interval says much about other tasks."));
    }
    let known = (report.spending.distributions.iter())
        .map(|(of, values)| (of.label().to_lowercase(), values.map_or(0, |values| values.known)))
        .chain([("traces".into(), report.conduct.traced)]);
    let (never, partly): (Vec<_>, Vec<_>) =
        known.filter(|(_, known)| *known < trials).partition(|(_, known)| *known == 0);
    if !never.is_empty() {
        let names: Vec<_> = never.into_iter().map(|(name, _)| name).collect();
        items.push(format!("Unknown for every trial: {}.", names.join(", ")));
    }
    if !partly.is_empty() {
        let names: Vec<_> = partly
            .iter()
            .map(|(name, known)| format!("{name} ({})", whole(trials - known)))
            .collect();
        items
            .push(format!("Unknown for some trials, and not taken as zero: {}.", names.join(", ")));
    }
    vec![Block::List(items)]
}

pub(super) fn commands(lines: Vec<String>) -> Vec<Block> {
    let note = "Paths are from the folder in which each was first run. A command that starts an \
                evaluation is its maker's own text, so read it before you run it.";
    let is_typed = lines.iter().any(|line| !line.starts_with("fumehood report "));
    present([
        (!lines.is_empty()).then_some(Block::Code(lines)),
        is_typed.then(|| Block::Note(note.into())),
    ])
}

pub(super) fn reproduction(report: &Report, extent: Extent) -> Vec<Block> {
    let evaluation = &report.evaluation;
    let stated = |digest: &Option<String>| digest.clone().unwrap_or_else(|| NOT_STATED.into());
    let mut blocks = commands(evaluation.shown_commands().to_vec());
    let own = [
        ("Digest", stated(&evaluation.digest)),
        ("Environment digest", stated(&evaluation.environment)),
    ];
    let tasks =
        evaluation.tasks.iter().filter_map(|(id, task)| Some([id.clone(), task.digest.clone()?]));
    let tasks = Block::table(&["Task", "Digest"], tasks).filter(|_| extent == Extent::Whole);
    blocks.extend(fold("Digests", [Block::facts(own), tasks], ""));
    let mut replays: Vec<_> = report.replays.iter().collect();
    replays.sort_by_key(|replayed| replayed.problem.is_none());
    let rows = replays.into_iter().map(|of| {
        let result = of.problem.clone().unwrap_or_else(|| "borne out".into());
        (of.index, [evaluation.trials[of.index].label(), of.chosen.into(), result])
    });
    blocks.extend(part(
        "Audit by replay",
        [Block::table(&["Trial", "Chosen", "Replay"], rows)],
        "",
    ));
    blocks
}
