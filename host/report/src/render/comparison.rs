//! What a comparison says.

use super::document::{Block, Document, Rank, fold, part, present};
use super::{headline, plots, setup};
use crate::compare::Side;
use crate::compare::pairs::Listed;
use crate::figures::answers::Answers;
use crate::figures::paired::{Paired, Ranking};
use crate::text::clip;
use crate::words::{
    BLANK, NOT_STATED, count, number, or_blank, out_of, p_value, percent, points, range,
    range_of_points, setting, some_of, whole,
};
use crate::{Comparison, Quantity};

pub(super) fn document(of: &Comparison<'_>) -> Document {
    let paired = &of.paired;
    let difference = or_blank(paired.difference, points);
    let interval =
        of.bootstrap.interval.map(|ends| format!("95% interval {}", range_of_points(ends)));
    let figures = format!(
        "B − A is {difference} points over {} ({}McNemar p {})",
        count(paired.pairs, "pair"),
        interval.as_ref().map(|interval| format!("{interval}, ")).unwrap_or_default(),
        p_value(paired.mcnemar_p),
    );
    let lead = match of.verdict {
        Ranking::ABetter => format!("A is better. {figures}."),
        Ranking::BBetter => format!("B is better. {figures}."),
        Ranking::WithinNoise => {
            format!("The difference is within the noise, so neither is ranked. {figures}.")
        }
        Ranking::NothingPaired => {
            "A and B have no trial in common, so they cannot be compared.".into()
        }
    };
    let mut tiles = Vec::from(of.sides().map(|(label, Side { rate, name, .. })| {
        let trials = format!("{} trials", out_of(rate.passed, rate.trials));
        [format!("{label}: {}", clip(name, 40)), or_blank(rate.rate, percent), trials]
    }));
    let discordant = format!("only A {}, only B {}", whole(paired.only_a), whole(paired.only_b));
    tiles.push(["B − A, in points".into(), difference, interval.unwrap_or_default()]);
    tiles.push(["McNemar's exact p".into(), p_value(paired.mcnemar_p), discordant]);
    let better = of.by_task.iter().filter(|task| task.paired.only_b > task.paired.only_a).count();
    let worse = of.by_task.iter().filter(|task| task.paired.only_b < task.paired.only_a).count();
    let changed = format!("{} ↑  {} ↓", whole(better), whole(worse));
    tiles.push(["Tasks that changed".into(), changed, "better and worse in B".into()]);
    let gate = of.gate.as_ref().map(|gate| {
        let word = if gate.passed { "passed" } else { "failed" };
        tiles.push(["Gate".into(), word.into(), gate.reason.clone()]);
        format!(" The gate {word}: {}.", gate.reason)
    });
    let described =
        of.sides().map(|(label, side)| (label, headline::subtitle(&side.report.evaluation)));
    let described = described.into_iter().filter(|(_, words)| !words.is_empty());
    let subtitle: Vec<_> = described.map(|(label, words)| format!("{label}: {words}")).collect();
    Document {
        kind: "Comparison",
        title: format!("{} (A) and {} (B)", of.a.name, of.b.name),
        subtitle: subtitle.join("\n"),
        lead: lead + &gate.unwrap_or_default(),
        tiles,
        warnings: of.warnings.clone(),
        sections: vec![
            Rank::Leading.section("Results", results(of)),
            Rank::Leading.section("What changed", changes(of)),
            Rank::Leading.section("Where they differ", differences(of)),
            Rank::Following.section("Unpaired and broken trials", leftovers(of)),
            Rank::Following.section("Reproduction", reproduction(of)),
        ],
    }
}

const PAIRED: [&str; 8] = ["", "Pairs", "A", "B", "Only A", "Only B", "B − A", "McNemar p"];

fn paired_table(first: &str, rows: impl Iterator<Item = (String, Paired)>) -> Option<Block> {
    let mut head = PAIRED;
    head[0] = first;
    let rows = rows.filter(|(_, paired)| paired.pairs > 0).map(|(name, paired)| {
        let [a, b] = paired.rates().map(percent);
        let [pairs, only_a, only_b] = [paired.pairs, paired.only_a, paired.only_b].map(whole);
        [
            name,
            pairs,
            a,
            b,
            only_a,
            only_b,
            or_blank(paired.difference, points),
            p_value(paired.mcnemar_p),
        ]
    });
    Block::table(&head, rows)
}

fn results(of: &Comparison<'_>) -> Vec<Block> {
    let reports = of.sides().map(|(label, side)| (label, side.report));
    let rows = of.sides().map(|(label, Side { name, rate, report, .. })| {
        [
            format!("{label}: {name}"),
            out_of(rate.passed, rate.trials),
            or_blank(rate.rate, percent),
            range(rate.wilson),
            or_blank(report.success.bootstrap.interval, range),
        ]
    });
    let table =
        Block::table(&["All trials", "Passed", "Rate", "Wilson 95%", "Bootstrap 95%"], rows);
    let mut blocks = vec![Block::Plots(plots::sides(of))];
    let mut curves = plots::budgets(&reports);
    curves.extend(plots::progress(&reports));
    blocks.extend((!curves.is_empty()).then_some(Block::MorePlots(curves)));
    blocks.extend(fold("Success and its intervals", [table], ""));
    let groups = of.by_group.iter().map(|(name, paired)| ((*name).to_owned(), *paired));
    let table = paired_table("Group", [("All pairs".into(), of.paired)].into_iter().chain(groups));
    let note = "One side is called better only if McNemar's p is under 0.05 and the paired bootstrap's \
                interval excludes zero. The p-values of groups, checks and tasks are not corrected for their number.";
    blocks.extend(fold("Paired by task and trial", [table], note));
    blocks.extend(fold("Scores and replies", [answers(of)], ""));
    let rows = Quantity::ALL.into_iter().filter_map(|quantity| {
        let [a, b] = reports.map(|(_, report)| report.spending.distributions[&quantity]);
        a.or(b)?;
        let [median_a, median_b] =
            [a, b].map(|used| or_blank(used, |used| quantity.show(used.median)));
        let [p95_a, p95_b] = [a, b].map(|used| or_blank(used, |used| quantity.show(used.p95)));
        Some([quantity.label().into(), median_a, median_b, p95_a, p95_b])
    });
    let table = Block::table(&["Per trial", "Median A", "Median B", "p95 A", "p95 B"], rows);
    blocks.extend(fold("Resources", [table], ""));
    blocks
}

/// Each side's figures on scores and replies, where either has them.
fn answers(of: &Comparison<'_>) -> Option<Block> {
    let row = |name: &str, figure: fn(&Answers) -> Option<String>| {
        let [a, b] = [of.a.answers, of.b.answers].map(figure);
        (a.is_some() || b.is_some()).then(|| [name.into(), or_blank(a, |a| a), or_blank(b, |b| b)])
    };
    let rows = [
        row("Mean score", |of| of.mean_score.map(number)),
        row("Majority vote", |of| Some(percent(of.majority_vote.as_ref()?.rate))),
        row("Replies cut off", |of| Some(whole(of.replies.as_ref()?.cut_off))),
        row("Refusals", |of| Some(whole(of.replies.as_ref()?.refused))),
        row("Replies with no answer", |of| Some(whole(of.replies.as_ref()?.no_answer))),
    ];
    Block::table(&["All trials", "A", "B"], rows.into_iter().flatten())
}

fn changes(of: &Comparison<'_>) -> Vec<Block> {
    let rows = of.settings.iter().map(|changed| {
        let [a, b] = [changed.a, changed.b].map(|value| value.map_or("not set".into(), setting));
        let [a, b] = crate::words::where_they_differ(&a, &b);
        let tasks = if changed.tasks.is_empty() { BLANK.into() } else { some_of(&changed.tasks) };
        [changed.layer.code().into(), changed.name.into(), a, b, tasks]
    });
    let pinned = of.sides().iter().all(|(_, side)| !side.report.evaluation.settings.is_empty());
    let same = pinned.then(|| Block::Text("No pinned setting differs.".into()));
    present([Block::table(&["Layer", "Setting", "A", "B", "In tasks"], rows).or(same)])
}

fn differences(of: &Comparison<'_>) -> Vec<Block> {
    let checks =
        (of.by_check.iter()).map(|of| (format!("{} ({})", of.name, of.role.code()), of.paired));
    let tasks = of.by_task.iter().map(|task| (task.task_id.to_owned(), task.paired));
    let kinds = of.first_differences.iter().map(|(kind, pairs)| [(*kind).into(), whole(*pairs)]);
    let discordant = of.discordant.iter().map(|pair| {
        let at = pair.first_difference.as_ref();
        let cells = [
            of.a.report.evaluation.trials[pair.index].label(),
            outcome(pair.a),
            outcome(pair.b),
            or_blank(at, |at| format!("step {}, {}", at.step + 1, at.kind)),
            or_blank(at, |at| at.a.clone()),
            or_blank(at, |at| at.b.clone()),
        ];
        (pair.index, cells)
    });
    let head = ["Trial", "A", "B", "First difference", "In A", "In B"];
    let mut blocks = present([plots::changed_tasks(of).map(|plot| Block::Plots(vec![plot]))]);
    blocks.extend(fold("By check", [paired_table("Check", checks)], ""));
    blocks.extend(fold("By task", [paired_table("Task", tasks)], "B's largest losses are first."));
    blocks.extend(fold(
        "Where traces first differ",
        [Block::table(&["Event", "Pairs"], kinds)],
        "",
    ));
    blocks.extend(fold("Pairs of which one passed", [Block::table(&head, discordant)], ""));
    if of.discordant.is_empty() {
        blocks.insert(0, Block::Text("In no pair did just one side pass.".into()));
    }
    blocks
}

/// A trial's result in words, where JSON has only a failure's category.
fn outcome(result: &str) -> String {
    match result {
        "pass" => "pass".into(),
        "fail" | "task" => "fail".into(),
        category => format!("fail: {}", category.replace('-', " ")),
    }
}

fn leftovers(of: &Comparison<'_>) -> Vec<Block> {
    let (mut blocks, mut offset) = (Vec::new(), 0);
    for (label, side) in of.sides() {
        let trials = &side.report.evaluation.trials;
        let table = |listed: &[Listed<'_>]| {
            let rows = listed.iter().map(|Listed { index, result, .. }| {
                let notes = or_blank(trials[*index].notes.as_ref(), |notes| clip(notes, 1000));
                (offset + index, [trials[*index].label(), outcome(result), notes])
            });
            Block::table(&["Trial", "Result", "Notes"], rows)
        };
        let tasks = Some(&side.unpaired_tasks).filter(|tasks| !tasks.is_empty());
        let tasks = Block::facts(tasks.map(|tasks| ("Whole tasks", some_of(tasks))));
        blocks.extend(part(&format!("Only in {label}"), [tasks, table(&side.unpaired_trials)], ""));
        let (heading, note) =
            (format!("Infrastructure failures in {label}"), "These count as not passed.");
        blocks.extend(part(&heading, [table(&side.infrastructure_failures)], note));
        offset += trials.len();
    }
    if blocks.is_empty() {
        blocks.push(Block::Text(
            "Every trial is paired, and none is marked as an infrastructure failure.".into(),
        ));
    }
    blocks
}

fn reproduction(of: &Comparison<'_>) -> Vec<Block> {
    let digests = (of.sides()).map(|(label, side)| {
        (format!("Digest of {label}"), side.digest.unwrap_or(NOT_STATED).into())
    });
    let drawn = of.bootstrap.resampling;
    let drawn =
        format!("{} resamples by {}, seed {}", whole(drawn.resamples), of.bootstrap.by, drawn.seed);
    let commands = of.sides().map(|(_, side)| side.report.evaluation.shown_commands()).concat();
    let mut blocks = setup::commands(commands);
    let facts = Block::facts(digests.into_iter().chain([("Bootstrap".into(), drawn)]));
    blocks.extend(fold("Digests", [facts], ""));
    blocks
}
