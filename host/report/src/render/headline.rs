//! What a report says first: its subject, its result in a sentence, and its main figures.

use crate::stats::Rate;
use crate::text::{clip, short_digests};
use crate::words::{count, method, number, or_blank, out_of, percent, range, whole};
use crate::{Evaluation, Layer, Report};

/// The model or the agent, and the day on which the evaluation started.
pub(super) fn subtitle(evaluation: &Evaluation) -> String {
    let agent = evaluation.setting(Layer::Scaffold, "agent");
    let agent = evaluation.model().or(agent.map(|agent| clip(&short_digests(agent), 100)));
    let day = evaluation.started.as_ref().map(|time| time.chars().take(10).collect());
    agent.into_iter().chain(day).collect::<Vec<String>>().join(" · ")
}

pub(super) fn lead(Report { success, verifier_errors, .. }: &Report) -> String {
    let Rate { trials, passed, rate, .. } = success.overall;
    let unjudged = match *verifier_errors {
        0 => String::new(),
        errors => format!(" {} ended in a verifier's error.", count(errors, "trial")),
    };
    format!(
        "Passed {} of {} on {}: {} (95% interval {}, {}).{unjudged}",
        whole(passed),
        count(trials, "trial"),
        count(success.tasks, "task"),
        or_blank(rate, percent),
        range(success.headline.interval),
        method(success.headline.method, success.bootstrap.by),
    )
}

pub(super) fn tiles(Report { success, answers, spending, .. }: &Report) -> Vec<[String; 3]> {
    let interval = format!("95%: {}", range(success.headline.interval));
    let mut tiles = vec![["Success".into(), or_blank(success.overall.rate, percent), interval]];
    if let Some(name) = &success.weakest_group {
        let rate = or_blank(success.groups[name].rate.rate, percent);
        tiles.push(["Weakest group".into(), rate, clip(name, 60)]);
    }
    // Where every score is 0 or 1, their mean only repeats the rate.
    if let Some(score) = answers.mean_score.filter(|score| Some(*score) != success.overall.rate) {
        tiles.push(["Mean score".into(), number(score), "with partial credit".into()]);
    }
    if let Some(vote) = &answers.majority_vote {
        let remark = format!("of {} trials, in {}", vote.k, count(vote.tasks, "task"));
        tiles.push(["Majority vote".into(), percent(vote.rate), remark]);
    }
    let largest = success.pass_at_k.iter().zip(success.pass_hat_k.values()).next_back();
    if let Some(((k @ 2.., any), all)) = largest {
        tiles.push([format!("pass@{k}"), percent(*any), format!("any of {k} trials")]);
        tiles.push([format!("pass^{k}"), percent(*all), format!("all of {k} trials")]);
    }
    if spending.milestones_total > 0.0 {
        let counts =
            out_of(spending.milestones_passed as usize, spending.milestones_total as usize);
        tiles.push([
            "Completion".into(),
            percent(spending.completion_rate),
            counts + " milestones",
        ]);
    }
    let cost = spending.cost_per_success.map(|cost| ("Cost per success", cost));
    let tokens = spending.tokens_per_success.map(|tokens| ("Tokens per success", tokens));
    if let Some((name, used)) = cost.or(tokens) {
        tiles.push([name.into(), number(used), "failures included".into()]);
    }
    tiles
}
