//! What the page plots.

use super::svg::{Axis, Colour, Curve, Plot, Span};
use crate::compare::ByTask;
use crate::figures::success::Success;
use crate::stats::{Headline, Method, Rate, quantile, sorted};
use crate::words::{self, count, or_blank, out_of, percent, points, time_unit};
use crate::{Comparison, Quantity, Report, Trial};

const MOST_SPANS: usize = 25;
/// How many tasks that got worse are plotted, and how many that got better.
const MOST_CHANGES: usize = 6;
/// A curve has at most so many steps, whatever the number of trials.
const MOST_STEPS: usize = 200;

fn span(label: &str, rate: &Rate, headline: Headline, colour: Colour) -> Span {
    Span {
        label: label.into(),
        mark: None,
        point: rate.rate.unwrap_or(0.0),
        interval: headline.interval,
        figure: or_blank(rate.rate, percent),
        remark: out_of(rate.passed, rate.trials),
        colour,
    }
}

/// Says how the intervals of some spans were found.
fn key(methods: impl IntoIterator<Item = Method>, unit: &str) -> String {
    let mut names: Vec<_> = methods.into_iter().map(|method| words::method(method, unit)).collect();
    names.sort();
    names.dedup();
    format!("With 95% intervals: {}.", names.join("; "))
}

/// The rate of all trials and of each group, from the highest down. Of many groups, the lowest.
pub(super) fn groups(success: &Success) -> Plot {
    let mut groups = Vec::from_iter(success.groups.iter().filter(|_| success.groups.len() > 1));
    groups.sort_by(|a, b| b.1.rate.rate.unwrap_or(0.0).total_cmp(&a.1.rate.rate.unwrap_or(0.0)));
    let hidden = groups.drain(..groups.len().saturating_sub(MOST_SPANS)).count();
    let mut spans = vec![span("All trials", &success.overall, success.headline, Colour::Ink)];
    for (name, group) in &groups {
        let is_weakest = success.weakest_group.as_ref() == Some(name);
        let colour = if is_weakest { Colour::Bad } else { Colour::First };
        let mark = is_weakest.then_some("weakest");
        spans.push(Span { mark, ..span(name, &group.rate, group.headline, colour) });
    }
    let methods = groups.iter().map(|(_, group)| group.headline.method);
    let mut key = key(methods.chain([success.headline.method]), success.bootstrap.by);
    if hidden > 0 {
        key += &format!(" Left out: {}.", count(hidden, "stronger group"));
    }
    Plot::Spans { title: "Success rate".into(), key, axis: Axis::SHARE, spans }
}

/// pass@k and pass^k against k.
pub(super) fn repeats(success: &Success) -> Option<Plot> {
    let most = *success.pass_at_k.keys().next_back().filter(|most| **most > 2)?;
    let curves = [("pass@k", &success.pass_at_k), ("pass^k", &success.pass_hat_k)];
    let curves = curves.map(|(label, rates)| Curve {
        label: label.into(),
        steps: rates.iter().map(|(k, rate)| (*k as f64, *rate)).collect(),
        band: Vec::new(),
        is_stepped: false,
    });
    Some(Plot::Curves {
        title: "Repeated trials".into(),
        key: "Any of k trials passes, and all of them do.".into(),
        x_label: "k".into(),
        axis: Axis::counting_to(most),
        curves: curves.into(),
    })
}

pub(super) fn sides(of: &Comparison<'_>) -> Vec<Plot> {
    let sides = of.sides().into_iter().zip([Colour::First, Colour::Second]);
    let spans = sides.map(|((label, side), colour)| {
        span(&format!("{label}: {}", side.name), &side.rate, side.headline, colour)
    });
    let mut plots = vec![Plot::Spans {
        title: "Success rate".into(),
        key: key([of.a.headline.method, of.b.headline.method], of.bootstrap.by),
        axis: Axis::SHARE,
        spans: spans.collect(),
    }];
    if let (Some(point), Some([low, high])) = (of.paired.difference, of.bootstrap.interval) {
        plots.push(Plot::Spans {
            title: "Paired difference, in points".into(),
            key: format!("With the 95% interval of the paired bootstrap by {}.", of.bootstrap.by),
            axis: Axis::around_zero(low.abs().max(high.abs())),
            spans: vec![Span {
                label: "B − A".into(),
                mark: None,
                point,
                interval: [low, high],
                figure: points(point),
                remark: count(of.paired.pairs, "pair"),
                colour: Colour::Ink,
            }],
        });
    }
    plots
}

/// B's largest losses and gains by task, as bars from zero.
pub(super) fn changed_tasks(of: &Comparison<'_>) -> Option<Plot> {
    let span = |task: &ByTask<'_>| {
        let paired = task.paired;
        let point = paired.difference.filter(|difference| *difference != 0.0)?;
        Some(Span {
            label: task.task_id.into(),
            mark: None,
            point,
            interval: [point.min(0.0), point.max(0.0)],
            figure: points(point),
            remark: format!("{} → {}", paired.both + paired.only_a, paired.both + paired.only_b),
            colour: if point < 0.0 { Colour::Bad } else { Colour::Good },
        })
    };
    let mut spans: Vec<Span> = of.by_task.iter().filter_map(span).collect();
    spans.sort_by(|a, b| a.point.total_cmp(&b.point));
    let losses = spans.partition_point(|span| span.point < 0.0);
    let first_gain_shown = spans.len().saturating_sub(MOST_CHANGES).max(losses);
    let hidden = spans.drain(losses.min(MOST_CHANGES)..first_gain_shown).count();
    let widest = spans.iter().map(|span| span.point.abs()).reduce(f64::max)?;
    let mut key = "B − A in points, and the trials passed in A → in B.".to_owned();
    if hidden > 0 {
        key += &format!(" Left out: {} with no larger change.", count(hidden, "task"));
    }
    Some(Plot::Spans {
        title: "Tasks that changed".into(),
        key,
        axis: Axis::around_zero(widest),
        spans,
    })
}

/// The rising share of `all` that is at or below each of some sorted values.
fn cumulative(label: &str, values: &[f64], all: usize, with_band: bool) -> Curve {
    let stride = values.len().div_ceil(MOST_STEPS).max(1);
    let mut steps: Vec<f64> = values.iter().rev().step_by(stride).rev().copied().collect();
    steps.dedup();
    let reached = |x: f64| values.partition_point(|value| *value <= x);
    let band = steps.iter().filter(|_| with_band).map(|x| crate::stats::wilson(reached(*x), all));
    Curve {
        label: label.into(),
        band: band.collect(),
        is_stepped: true,
        steps: steps.iter().map(|x| (*x, reached(*x) as f64 / all as f64)).collect(),
    }
}

pub(super) fn budgets(reports: &[(&str, &Report)]) -> Vec<Plot> {
    let plot = |of: Quantity| {
        let known: Vec<_> =
            reports.iter().map(|(_, report)| report.spending.distributions[&of]).collect();
        let used: Vec<_> =
            reports.iter().map(|(_, r)| of.of_passes(&r.evaluation.trials)).collect();
        // The axis leaves out the longest tail, which would squeeze all the rest.
        let widest = (used.iter().filter_map(|used| quantile(used, 0.99)))
            .chain(known.iter().flatten().map(|values| values.p95))
            .reduce(f64::max)
            .filter(|widest| *widest > 0.0)?;
        let (unit, scale) = match of {
            Quantity::WallClockHours => Some(time_unit(widest)),
            _ => None,
        }
        .map_or((String::new(), 1.0), |(unit, scale)| (format!(" ({unit})"), scale));
        let curves =
            reports.iter().zip(&used).zip(&known).map(|(((label, report), used), known)| {
                let used: Vec<f64> = used.iter().map(|used| used * scale).collect();
                known.map(|_| cumulative(label, &used, report.success.overall.trials, true))
            });
        Some(Plot::Curves {
            title: format!("Success against {}", of.label().to_lowercase()),
            key: "Passes within a budget. Shaded: Wilson 95%.".into(),
            x_label: format!("{} allowed{unit}", of.label()),
            axis: Axis::up_to(widest * scale),
            curves: curves.collect::<Option<_>>()?,
        })
    };
    Quantity::PLOTTED.into_iter().filter_map(plot).collect()
}

pub(super) fn progress(reports: &[(&str, &Report)]) -> Vec<Plot> {
    let with_milestones = |(_, report): &(&str, &Report)| report.spending.milestones_total > 0.0;
    if !reports.iter().all(with_milestones) {
        return Vec::new();
    }
    let over = |of: Quantity, used: fn(&crate::Spent) -> Option<u64>| {
        let curve = |(label, report): &(&str, &Report)| {
            let milestones = report.evaluation.trials.iter().flat_map(|trial| &trial.milestones);
            let at = sorted(milestones.filter_map(|m| Some(used(m.spent.as_ref()?)? as f64)));
            let all = (report.spending.milestones_total as usize).max(at.len());
            (!at.is_empty()).then(|| cumulative(label, &at, all, false))
        };
        let curves: Vec<Curve> = reports.iter().map(curve).collect::<Option<_>>()?;
        let widest = curves.iter().filter_map(|curve| curve.steps.last()).map(|step| step.0);
        Some(Plot::Curves {
            title: format!("Milestones reached, by {}", of.label().to_lowercase()),
            key: "The share of all trials' milestones that had been reached.".into(),
            x_label: format!("{} used", of.label()),
            axis: Axis::up_to(widest.fold(0.0, f64::max)),
            curves,
        })
    };
    let mut counted = 0;
    let how_far = reports.iter().map(|(label, report)| {
        let trials = report.evaluation.trials.iter().filter(|t| t.milestones_total > Some(0));
        let rates = sorted(trials.filter_map(Trial::completion_rate).map(|rate| rate * 100.0));
        let mut curve = cumulative(label, &rates, rates.len(), false);
        curve.steps.iter_mut().for_each(|step| step.1 = 1.0 - step.1);
        curve.steps.insert(0, (0.0, 1.0));
        curve.steps.retain(|step| step.0 < 100.0);
        counted += rates.len();
        curve
    });
    let curves = how_far.collect();
    let how_far = Plot::Curves {
        title: "How far trials got".into(),
        key: format!("The share of {} that got at least so far.", count(counted, "trial")),
        x_label: "Milestones passed (%)".into(),
        axis: Axis::up_to(100.0),
        curves,
    };
    let timed =
        over(Quantity::Calls, |spent| spent.calls).or_else(|| over(Quantity::Tokens, |s| s.tokens));
    timed.into_iter().chain([how_far]).collect()
}
