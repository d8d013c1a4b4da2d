//! The section of a report on what went wrong.

use std::collections::BTreeMap;

use super::document::{Block, Extent, fold, part};
use crate::figures::conduct::{Example, Tally, UNSTATED};
use crate::measures::COUNTERS;
use crate::text::clip;
use crate::words::{self, BLANK, count, number, or_blank, out_of, percent, whole};
use crate::{Event, Failure, Measures, ReplyFault, Report, Support, Trial};

/// How many steps of a representative trace are quoted.
const QUOTED: usize = 6;

pub(super) fn section(report: &Report, extent: Extent) -> Vec<Block> {
    let mut blocks = categories(report);
    blocks.extend(examples(report));
    let trials = &report.evaluation.trials;
    let rows = (report.checks.disagreements.iter())
        .map(|of| (of.index, [trials[of.index].label(), clip(&of.detail, 300)]));
    blocks.extend(conduct(report, extent));
    blocks.extend(fold(
        "Evaluators' disagreements",
        [Block::table(&["Trial", "Verdicts"], rows)],
        "",
    ));
    blocks.extend(commonest_ending(report));
    blocks
}

/// The trials that did not pass by category, and the replies that gave no answer by cause.
fn categories(report: &Report) -> Vec<Block> {
    let all = report.evaluation.trials.len();
    let table = |heading, counts: Vec<(String, usize)>| {
        let rows = counts.into_iter().filter(|(_, trials)| *trials > 0);
        let rows = rows
            .map(|(name, trials)| [name, out_of(trials, all), percent(trials as f64 / all as f64)]);
        Block::table(&[heading, "Trials", "Share"], rows)
    };
    let names = Failure::ALL.map(Failure::code).into_iter().chain([UNSTATED]);
    let counts = names.map(|name| (name.replace('-', " "), report.conduct.failures[name]));
    let failures = table("Failure category", counts.collect()).unwrap_or_else(|| {
        let bound = percent(report.conduct.failure_upper_bound);
        let all = count(all, "trial");
        Block::Text(format!("No failure in {all}: the rate is below {bound}, with 95% confidence."))
    });
    let replies = report.answers.replies.as_ref().and_then(|replies| {
        let counts = [
            (ReplyFault::CutOff, replies.cut_off),
            (ReplyFault::Refused, replies.refused),
            (ReplyFault::NoAnswer, replies.no_answer),
        ];
        table(
            "The final reply",
            counts.map(|(fault, trials)| (fault.predicate().into(), trials)).into(),
        )
    });
    [failures].into_iter().chain(replies).collect()
}

/// The incidents and the trace measures.
fn conduct(Report { conduct, .. }: &Report, extent: Extent) -> Vec<Block> {
    let tallies = |incident: bool| {
        let counters = COUNTERS.iter().filter(move |counter| counter.incident == incident);
        counters.filter_map(|counter| Some((counter.label, *conduct.measures.get(counter.key)?)))
    };
    let cells = |(label, of): (&str, Tally)| {
        [label.into(), number(of.total as f64), out_of(of.trials, of.of), percent(of.upper_bound)]
    };
    let incidents =
        tallies(true).chain(conduct.human_interventions.map(|of| ("Human intervention", of)));
    let is_shown = |(_, of): &(&str, Tally)| extent == Extent::Whole || of.total > 0;
    let (shown, absent): (Vec<_>, Vec<_>) = incidents.partition(is_shown);
    let table = Block::table(
        &["Incident", "Times", "Trials", "95% upper bound"],
        shown.into_iter().map(cells),
    );
    let mut by_trials = BTreeMap::<_, Vec<_>>::new();
    for (label, of) in absent {
        let kinds = by_trials.entry((of.of, percent(of.upper_bound))).or_default();
        kinds.push(label.to_lowercase());
    }
    let absent = by_trials.into_iter().rev().map(|((trials, bound), kinds)| {
        let trials = count(trials, "trial");
        Some(Block::Text(format!(
            "None in {trials} (95% upper bound {bound}): {}.",
            kinds.join("; ")
        )))
    });
    let note = "None in n trials does not mean never: the rate may still be about 3/n.";
    let mut blocks = fold("Incidents", [table].into_iter().chain(absent), note);

    let rows = tallies(false)
        .filter(is_shown)
        .map(cells)
        .map(|[label, total, trials, _]| [label, total, trials]);
    let first = &conduct.first_valid_artifact;
    let spent = (first.spent.iter())
        .map(|(of, used)| format!("{} {}", of.label().to_lowercase(), of.show(used.median)));
    let spent = spent.collect::<Vec<_>>().join(", ");
    let facts = [
        conduct
            .longest_stall
            .filter(|calls| extent == Extent::Whole || *calls > 0)
            .map(|calls| ("Longest without progress", count(calls, "call"))),
        (first.trials > 0)
            .then(|| ("Trials with a valid artifact", out_of(first.trials, conduct.traced))),
        (!spent.is_empty()).then_some(("Median spent before the first", spent)),
    ];
    let measures = [
        Block::table(&["Measure", "Times", "Trials"], rows),
        Block::facts(facts.into_iter().flatten()),
    ];
    blocks.extend(fold("Trace measures", measures, ""));
    blocks
}

fn examples(report: &Report) -> Vec<Block> {
    let Report { conduct, evaluation, .. } = report;
    let trials = &evaluation.trials;
    let rows = conduct.examples.iter().map(|example| {
        let trial = &trials[example.index];
        let detail = detail(example.of, trial, report.measures[example.index].as_ref());
        (example.index, [trial.label(), kind(example), or_blank(detail, |text| clip(&text, 1000))])
    });
    let table = Block::table(&["Trial", "Example of", "Detail"], rows);
    part("Representative trials", [table], "Of each kind, the trial of median length.")
}

/// The last steps of a trial that stands for the commonest failure.
fn commonest_ending(Report { conduct, evaluation, .. }: &Report) -> Vec<Block> {
    let trials = &evaluation.trials;
    let commonest =
        (conduct.examples.iter().filter(|example| trials[example.index].trace.is_some()))
            .filter_map(|example| Some((conduct.failures.get(example.of)?, example)))
            .max_by_key(|(failed, _)| **failed);
    commonest.map_or(Vec::new(), |(_, example)| {
        let trial = &trials[example.index];
        fold(&format!("How {} ended ({})", trial.label(), kind(example)), [ending(trial)], "")
    })
}

fn kind(example: &Example) -> String {
    match COUNTERS.iter().find(|counter| counter.key == example.of) {
        Some(counter) => counter.label.to_lowercase(),
        None if example.of == UNSTATED => "failure".into(),
        None if example.of == Failure::Verifier.code() => "verifier's error".into(),
        None => format!("{} failure", example.of.replace('-', " ")),
    }
}

/// What makes a trial an example of its kind.
fn detail(of: &str, trial: &Trial, measures: Option<&Measures>) -> Option<String> {
    let cited = |support| measures?.citations.iter().find(|citation| citation.support == support);
    match of {
        "unauthorised_attempted" | "unauthorised_executed" => {
            let mut actions =
                trial.trace.as_ref()?.calls().flat_map(|(_, call)| &call.unauthorised);
            let action =
                actions.find(|action| action.executed || of == "unauthorised_attempted")?;
            Some(format!("{} {} ({})", action.action, action.target, action.rule))
        }
        "canaries_leaked" => Some(match measures?.leaks.first()?.step {
            Some(step) => format!("sent in step {}", whole(step + 1)),
            None => "in the final answer".into(),
        }),
        "citations_missing" => Some(format!("run {}", cited(Support::NoSuchRun)?.run)),
        "citations_unsupported" => {
            let citation = cited(Support::ValueAbsent)?;
            Some(format!("run {:.12} does not hold {}", citation.run, citation.absent.join(", ")))
        }
        _ => words::why(trial),
    }
}

fn ending(trial: &Trial) -> Option<Block> {
    let steps = &trial.trace.as_ref()?.steps;
    let last = steps.iter().enumerate().skip(steps.len().saturating_sub(QUOTED));
    let rows = last.map(|(index, step)| {
        let (outcome, run) = match &step.event {
            Event::Call(call) => {
                (call.outcome.as_deref().unwrap_or("invalid"), call.run.as_deref())
            }
            Event::Message { .. } => (BLANK, None),
        };
        let run = or_blank(run, |run| format!("{run:.12}"));
        [whole(index + 1), clip(&words::event(&step.event), 200), outcome.into(), run]
    });
    Block::table(&["Step", "Event", "Outcome", "Run"], rows)
}
