//! What the page plots.

use super::document::Block;
use super::svg::{Axis, Curve, Plot, Span};
use crate::figures::success::Success;
use crate::stats::{Bootstrap, Rate, quantile, sorted};
use crate::words::{count, or_blank, percent, points, time_unit};
use crate::{Comparison, Quantity, Report, Trial};

const MOST_SPANS: usize = 25;
/// A curve has at most so many steps, whatever the number of trials.
const MOST_STEPS: usize = 200;

fn span(label: &str, rate: &Rate, bootstrap: &Bootstrap, colour: usize) -> Span {
    Span {
        label: label.into(),
        point: rate.rate.unwrap_or(0.0),
        figure: or_blank(rate.rate, percent),
        intervals: [Some(rate.wilson), bootstrap.interval],
        colour,
    }
}

fn key(by: &str) -> String {
    format!("Thick: Wilson 95% interval. Thin: bootstrap by {by}.")
}

pub(super) fn groups(success: &Success) -> Plot {
    let groups = success.groups.iter().take(MOST_SPANS);
    let groups = groups.map(|(name, group)| span(name, &group.rate, &group.bootstrap, 0));
    let spans = [span("All trials", &success.overall, &success.bootstrap, 0)];
    let spans = spans.into_iter().chain(groups).collect();
    Plot::Spans {
        title: "Success rate".into(),
        key: key(success.bootstrap.by),
        axis: Axis::SHARE,
        spans,
    }
}

pub(super) fn sides(of: &Comparison<'_>) -> Vec<Plot> {
    let spans = (of.sides().into_iter().enumerate()).map(|(colour, (label, side))| {
        span(&format!("{label}: {}", side.name), &side.rate, &side.report.success.bootstrap, colour)
    });
    let (key, spans) = (key(of.bootstrap.by), spans.collect());
    let mut plots =
        vec![Plot::Spans { title: "Success rate".into(), key, axis: Axis::SHARE, spans }];
    if let (Some(point), Some([low, high])) = (of.paired.difference, of.bootstrap.interval) {
        let (intervals, figure) = ([Some([low, high]), None], points(point));
        plots.push(Plot::Spans {
            title: "Paired difference, in points".into(),
            key: format!("95% interval of the paired bootstrap by {}.", of.bootstrap.by),
            axis: Axis::around_zero(low.abs().max(high.abs())),
            spans: vec![Span { label: "B − A".into(), point, figure, intervals, colour: 2 }],
        });
    }
    plots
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
        steps: steps.iter().map(|x| (*x, reached(*x) as f64 / all as f64)).collect(),
    }
}

pub(super) fn budgets(reports: &[(&str, &Report)]) -> Option<Block> {
    let plot = |of: Quantity| {
        let known: Vec<_> =
            reports.iter().map(|(_, report)| report.spending.distributions[&of]).collect();
        let used: Vec<_> =
            reports.iter().map(|(_, r)| of.of_passes(&r.evaluation.trials)).collect();
        // The axis leaves out the longest tail, which would squeeze all the rest.
        let widest = (used.iter().filter_map(|used| quantile(used, 0.99)))
            .chain(known.iter().flatten().map(|values| values.p95))
            .reduce(f64::max)?;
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
            key: "Shaded: Wilson 95% interval.".into(),
            x_label: format!("{} allowed{unit}", of.label()),
            axis: Axis::up_to(widest * scale),
            curves: curves.collect::<Option<_>>()?,
        })
    };
    let plots: Vec<Plot> = Quantity::PLOTTED.into_iter().filter_map(plot).collect();
    (!plots.is_empty()).then_some(Block::Plots(plots))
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
