//! A report's outline, and its results.

use super::document::{Block, Document, Extent, part, present};
use super::{failures, plots, setup};
use crate::Report;
use crate::figures::paired::Ranking;
use crate::figures::success::AtK;
use crate::stats::{Bootstrap, Rate};
use crate::words::{
    BLANK, count, number, or_blank, out_of, p_value, percent, points, range, range_of_points, whole,
};

pub(super) fn document(report: &Report, extent: Extent) -> Document {
    let (evaluation, success) = (&report.evaluation, &report.success);
    let Rate { trials, passed, rate, wilson, .. } = success.overall;
    let clustered = success.bootstrap.interval.filter(|_| success.bootstrap.units < trials);
    let clustered =
        clustered.map(|of| format!("; bootstrap by {} {}", success.bootstrap.by, range(of)));
    let results =
        [rates(report), repeats(report), progress(report, extent), spending(report, extent)];
    let claim = ("Claim", present([evaluation.claim.clone().map(Block::Text)]));
    let method = [
        ("System under test", setup::system(evaluation, extent)),
        ("Tasks, splits and exclusions", setup::tasks(report, extent)),
        ("Protocol", setup::protocol(report)),
        ("Evaluator", setup::evaluator(report, extent)),
    ];
    let findings = [
        ("Results", results.into_iter().flatten().collect()),
        ("Ablations", ablations(report)),
        ("Failures and incidents", failures::section(report, extent)),
    ];
    let middle: Vec<_> = match extent {
        Extent::Whole => method.into_iter().chain(findings).collect(),
        Extent::Brief => findings.into_iter().chain(method).collect(),
    };
    let last = [
        ("Limitations", setup::limitations(report, extent)),
        ("Reproduction", setup::reproduction(report, extent)),
    ];
    let unjudged = match report.verifier_errors {
        0 => String::new(),
        errors => format!(" {} ended in a verifier's error.", count(errors, "trial")),
    };
    Document {
        kind: "Evaluation report",
        title: evaluation.name.clone(),
        lead: format!(
            "Passed {} of {} on {}: {} (Wilson 95% interval {}{}).{unjudged}",
            whole(passed),
            count(trials, "trial"),
            count(success.tasks, "task"),
            or_blank(rate, percent),
            range(wilson),
            clustered.unwrap_or_default(),
        ),
        tiles: tiles(report),
        warnings: report.warnings.clone(),
        sections: [claim].into_iter().chain(middle).chain(last).collect(),
    }
}

fn tiles(Report { success, spending, .. }: &Report) -> Vec<[String; 3]> {
    let overall = success.overall;
    let mut tiles = vec![[
        "Success".into(),
        or_blank(overall.rate, percent),
        format!("{} trials", out_of(overall.passed, overall.trials)),
    ]];
    let largest = success.pass_at_k.iter().zip(success.pass_hat_k.values()).next_back();
    if let Some(((k @ 2.., any), all)) = largest {
        tiles.push([format!("pass@{k}"), percent(*any), format!("at least one of {k} trials")]);
        tiles.push([format!("pass^{k}"), percent(*all), format!("all of {k} trials")]);
    }
    if spending.milestones_total > 0.0 {
        let [passed, total] = [spending.milestones_passed, spending.milestones_total].map(number);
        let remark = format!("{passed} / {total} milestones");
        tiles.push(["Completion".into(), percent(spending.completion_rate), remark]);
    }
    let cost = spending.cost_per_success.map(|cost| ("Cost per success", cost));
    if let Some((name, used)) =
        cost.or(spending.tokens_per_success.map(|n| ("Tokens per success", n)))
    {
        tiles.push([name.into(), number(used), "failed trials included".into()]);
    }
    tiles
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
        row(name, &group.rate, &group.bootstrap, gap)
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
    part("Success", [Some(Block::Plots(vec![plots::groups(success)])), table], &note)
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
    part("Repeated trials", [table, Block::facts(facts)], note)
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
        Some(Block::Plots(plots::progress(&[("", report)]))),
        Block::facts(facts.into_iter().filter_map(|(name, value)| Some((name, value?)))),
        Block::table(&head, rows).filter(|_| extent == Extent::Whole || passed != total),
    ];
    part(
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
    let mut blocks = part("Resources", [table, Block::facts(facts)], "");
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
    blocks.extend(part(
        "Success under a fixed budget",
        [plots::budgets(&[("", report)]).filter(|_| extent == Extent::Whole), table],
        note,
    ));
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
