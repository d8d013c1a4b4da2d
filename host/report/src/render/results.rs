//! A report's outline, and its results.

use super::document::{Block, Document, Extent, Rank, fold, present};
use super::{failures, headline, plots, setup};
use crate::Report;
use crate::figures::paired::Ranking;
use crate::figures::success::AtK;
use crate::stats::{Bootstrap, Rate};
use crate::words::{
    BLANK, count, number, or_blank, out_of, p_value, percent, points, range, range_of_points, whole,
};

/// How many curves the page shows before any fold is opened.
const LEADING_CURVES: usize = 2;

pub(super) fn document(report: &Report, extent: Extent) -> Document {
    let evaluation = &report.evaluation;
    Document {
        kind: "Evaluation report",
        title: evaluation.name.clone(),
        subtitle: headline::subtitle(evaluation),
        lead: headline::lead(report),
        tiles: headline::tiles(report),
        warnings: report.warnings.clone(),
        sections: vec![
            Rank::Leading.section("Claim", present([evaluation.claim.clone().map(Block::Text)])),
            Rank::Leading.section("Results", results(report, extent)),
            Rank::Leading.section("Ablations", ablations(report)),
            Rank::Leading.section("Failures and incidents", failures::section(report, extent)),
            Rank::Folded.section("System under test", setup::system(evaluation, extent)),
            Rank::Folded.section("Tasks, splits and exclusions", setup::tasks(report, extent)),
            Rank::Folded.section("Protocol", setup::protocol(report)),
            Rank::Folded.section("Evaluator", setup::evaluator(report, extent)),
            Rank::Following.section("Limitations", setup::limitations(report, extent)),
            Rank::Following.section("Reproduction", setup::reproduction(report, extent)),
        ],
    }
}

fn results(report: &Report, extent: Extent) -> Vec<Block> {
    let mut curves = Vec::from_iter(plots::repeats(&report.success));
    curves.extend(plots::budgets(&[("", report)]));
    curves.extend(plots::progress(&[("", report)]));
    let more = curves.split_off(curves.len().min(LEADING_CURVES));
    let mut blocks = Vec::new();
    if extent == Extent::Whole {
        blocks.push(Block::Plots(
            [plots::groups(&report.success)].into_iter().chain(curves).collect(),
        ));
        blocks.extend((!more.is_empty()).then_some(Block::MorePlots(more)));
    }
    blocks.extend(rates(report));
    blocks.extend(answers(report));
    blocks.extend(repeats(report));
    blocks.extend(progress(report, extent));
    blocks.extend(spending(report, extent));
    blocks
}

fn answers(Report { answers, .. }: &Report) -> Vec<Block> {
    let vote = answers.majority_vote.as_ref().map(|vote| {
        let tasks = count(vote.tasks, "task");
        (
            "Majority vote",
            format!("{} of {tasks}, from up to {} trials each", percent(vote.rate), vote.k),
        )
    });
    let facts =
        answers.mean_score.map(|score| ("Mean score", number(score))).into_iter().chain(vote);
    let note = "A trial's score is the mean of its reward checks' scores. The vote takes a task's \
                commonest answer, and answers that tie share the task.";
    fold("Scores", [Block::facts(facts)], note)
}

fn rates(report: &Report) -> Vec<Block> {
    let success = &report.success;
    let row = |name: &str, rate: &Rate, bootstrap: &Bootstrap, gap: String| {
        [
            name.into(),
            out_of(rate.passed, rate.trials),
            or_blank(rate.rate, percent),
            range(rate.wilson),
            range(rate.exact),
            or_blank(bootstrap.interval, range),
            gap,
        ]
    };
    let groups = success.groups.iter().map(|(name, group)| {
        let gap = or_blank(group.gap.zip(group.gap_interval), |(gap, interval)| {
            format!("{} ({})", points(gap), range_of_points(interval))
        });
        let mark = if success.weakest_group.as_ref() == Some(name) { " (weakest)" } else { "" };
        row(&format!("{name}{mark}"), &group.rate, &group.bootstrap, gap)
    });
    let rows = [row("All trials", &success.overall, &success.bootstrap, BLANK.into())];
    let head = [
        "Group",
        "Passed",
        "Rate",
        "Wilson 95%",
        "Exact 95%",
        "Bootstrap 95%",
        "Gap (seen − group)",
    ];
    let table = Block::table(&head, rows.into_iter().chain(groups));
    let note = format!(
        "Every trial is in the denominator. Exact is Clopper-Pearson, and the bootstrap resamples by {}.",
        success.bootstrap.by
    );
    fold("Success and its intervals", [table], &note)
}

fn repeats(Report { success, .. }: &Report) -> Vec<Block> {
    if success.overall.trials == success.tasks {
        return Vec::new();
    }
    let tasks = success.tasks;
    let defined = (success.pass_at_k.iter().zip(success.pass_hat_k.values()))
        .map(|((k, any), all)| (*k, AtK { tasks, pass_at_k: *any, pass_hat_k: *all }));
    let all: Vec<_> = defined.chain(success.partial_k.iter().map(|(k, at)| (*k, *at))).collect();
    let ends = [success.pass_at_k.keys().next_back(), success.partial_k.keys().next_back()];
    let usual = [1, 2, 3, 4, 5, 8, 10, 20, 50, 100, 1000];
    let rows = (all.iter().filter(|(k, _)| usual.contains(k) || ends.contains(&Some(k)))).map(
        |(k, at)| {
            [whole(*k), percent(at.pass_at_k), percent(at.pass_hat_k), out_of(at.tasks, tasks)]
        },
    );
    let variation = &success.variation;
    let mut facts = vec![(
        "Tasks passed",
        format!(
            "{} always, {} sometimes, {} never",
            whole(variation.always_passed),
            whole(variation.sometimes_passed),
            whole(variation.never_passed)
        ),
    )];
    if let Some((rounds, sd)) = variation.rounds.and_then(|rounds| Some((rounds, rounds.sd?))) {
        let (spread, sd) = (range([rounds.min, rounds.max]), number(sd * 100.0));
        facts
            .push(("Success by trial number", format!("{spread}, standard deviation {sd} points")));
    }
    let table = Block::table(&["k", "pass@k", "pass^k", "Tasks with k trials"], rows);
    let note = "pass@k is the chance that at least one of k trials passes, and pass^k that all do. \
                Both are undefined for a task with fewer than k trials.";
    fold("Repeated trials", [table, Block::facts(facts)], note)
}

fn progress(report: &Report, extent: Extent) -> Vec<Block> {
    let spending = &report.spending;
    if spending.milestones_total == 0.0 {
        return Vec::new();
    }
    let [passed, total] = [spending.milestones_passed, spending.milestones_total].map(number);
    let rate = format!("{} ({passed} / {total} milestones)", percent(spending.completion_rate));
    let facts = [
        ("Completion rate", Some(rate)),
        ("Tokens per milestone", spending.tokens_per_milestone.map(number)),
        ("Cost per milestone", spending.cost_per_milestone.map(number)),
    ];
    let mut milestones: Vec<_> = spending.milestones.iter().collect();
    milestones.sort_by_key(|(_, of)| std::cmp::Reverse(of.rate.passed));
    let rows = milestones.into_iter().map(|(name, of)| {
        let [calls, tokens] =
            [of.calls, of.tokens].map(|used| or_blank(used, |used| number(used.median)));
        [name.clone(), out_of(of.rate.passed, of.rate.trials), range(of.rate.wilson), calls, tokens]
    });
    let head =
        ["Milestone", "Passed", "Wilson 95%", "Median calls to reach", "Median tokens to reach"];
    let blocks = [
        Block::facts(facts.into_iter().filter_map(|(name, value)| Some((name, value?)))),
        Block::table(&head, rows).filter(|_| extent == Extent::Whole || passed != total),
    ];
    fold(
        "Progress",
        blocks,
        "Milestones are partial credit. They never turn a failure into a pass.",
    )
}

fn spending(report: &Report, extent: Extent) -> Vec<Block> {
    let (spending, trials) = (&report.spending, report.success.overall.trials);
    let is_shown = |most: f64| extent == Extent::Whole || most > 0.0;
    let rows = spending.distributions.iter().filter_map(|(of, values)| {
        let values = values.filter(|values| is_shown(values.max))?;
        let [median, p95, mean, max, total] =
            [values.median, values.p95, values.mean, values.max, values.total].map(|v| of.show(v));
        Some([of.label().into(), median, p95, mean, max, total, out_of(values.known, trials)])
    });
    let table =
        Block::table(&["Per trial", "Median", "p95", "Mean", "Max", "Total", "Known"], rows);
    let per_success = [
        ("Tokens per success", spending.tokens_per_success),
        ("Cost per success", spending.cost_per_success),
    ];
    let facts = per_success.into_iter().filter_map(|(name, used)| Some((name, number(used?))));
    let mut blocks = fold("Resources", [table, Block::facts(facts)], "");
    let budgets = spending.within_budget.iter().filter(|of| {
        let used = spending.distributions.get(&of.quantity).copied().flatten();
        used.is_none_or(|used| is_shown(used.max.max(of.limit)))
    });
    let rows = budgets.map(|of| {
        [
            format!("{} ≤ {}", of.quantity.label(), of.quantity.show(of.limit)),
            out_of(of.rate.passed, of.rate.trials),
            or_blank(of.rate.rate, percent),
            range(of.rate.wilson),
            or_blank(Some(of.unknown).filter(|unknown| *unknown > 0), whole),
        ]
    });
    let table =
        Block::table(&["Budget", "Passed", "Rate", "Wilson 95%", "Passes of unknown cost"], rows);
    let note = "The share of all trials that passed and used no more than the budget: the median, \
                unless --budget names another. An agent that was told of a smaller budget might act otherwise.";
    blocks.extend(fold("Success under a fixed budget", [table], note));
    blocks
}

fn ablations(report: &Report) -> Vec<Block> {
    let rows = report.ablations.iter().map(|of| {
        let verdict = match of.verdict {
            Ranking::ABetter => "worse",
            Ranking::BBetter => "better",
            Ranking::WithinNoise => "within the noise",
            Ranking::NothingPaired => "nothing paired",
        };
        [
            of.name.clone(),
            if of.changed.is_empty() { BLANK.into() } else { of.changed.join(", ") },
            whole(of.paired.pairs),
            or_blank(of.paired.difference, points),
            or_blank(of.interval, range_of_points),
            p_value(of.paired.mcnemar_p),
            verdict.into(),
        ]
    });
    let head =
        ["Variant", "Changed", "Pairs", "Points", "Bootstrap 95%", "McNemar p", "The variant is"];
    present([Block::table(&head, rows)])
}
