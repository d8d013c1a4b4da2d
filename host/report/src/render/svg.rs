//! Draws plots. Colours and type are the page's, by class.

use std::fmt::Write;

use crate::stats::Interval;
use crate::text::clip;
use crate::words::number;

pub(super) enum Plot {
    /// Estimates with their intervals, one to a row.
    Spans { title: String, key: String, axis: Axis, spans: Vec<Span> },
    /// Shares as step functions.
    Curves { title: String, key: String, x_label: String, axis: Axis, curves: Vec<Curve> },
}

pub(super) struct Span {
    pub(super) label: String,
    pub(super) point: f64,
    pub(super) figure: String,
    /// One drawn thick, and one thin.
    pub(super) intervals: [Option<Interval>; 2],
    pub(super) colour: usize,
}

pub(super) struct Curve {
    pub(super) label: String,
    /// From each x on, the curve is at its y.
    pub(super) steps: Vec<(f64, f64)>,
    /// An interval for each step, or none at all.
    pub(super) band: Vec<Interval>,
}

#[derive(Clone, Copy)]
pub(super) struct Axis {
    low: f64,
    step: f64,
    steps: u8,
    label: fn(f64) -> String,
}

impl Axis {
    pub(super) const SHARE: Self =
        Self { low: 0.0, step: 0.25, steps: 4, label: |share| format!("{}%", share * 100.0) };

    pub(super) fn up_to(most: f64) -> Self {
        let most = if most > 1e-12 { most } else { 1.0 };
        let step = round_up(most / 5.0);
        let label = |value: f64| {
            let units = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
            let (size, unit) = units.into_iter().find(|unit| value >= unit.0).unwrap_or((1.0, ""));
            number(value / size) + unit
        };
        Self { low: 0.0, step, steps: (most / step - 1e-9).ceil() as u8, label }
    }

    pub(super) fn around_zero(most: f64) -> Self {
        let step = round_up(most.max(0.001) / 2.0);
        Self { low: -2.0 * step, step, steps: 4, label: |share| number(share * 100.0) }
    }

    /// Where a value falls between two coordinates.
    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        let share = (value - self.low) / (self.step * f64::from(self.steps));
        from + (to - from) * share.clamp(0.0, 1.0)
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        (0..=self.steps).map(|index| self.low + self.step * f64::from(index))
    }
}

/// The next number that is 1, 2 or 5 times a power of ten.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|times| power * times >= value).unwrap_or(10.0)
}

impl Plot {
    /// A `figure` element. `text` makes a string safe in it.
    pub(super) fn draw(&self, text: &dyn Fn(&str) -> String) -> String {
        let (class, title, key, (width, height, body)) = match self {
            Self::Spans { title, key, axis, spans } => {
                ("wide", title, key, draw_spans(axis, spans, text))
            }
            Self::Curves { title, key, x_label, axis, curves } => {
                ("", title, key, draw_curves(axis, &text(x_label), curves, text))
            }
        };
        let (title, key) = (text(title), text(key));
        format!(
            "<figure class=\"{class}\"><figcaption><b>{title}</b> {key}</figcaption>\
             <svg viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{title}\">{body}</svg></figure>"
        )
    }
}

fn line(out: &mut String, class: &str, [x1, y1, x2, y2]: [f64; 4]) {
    let _ = write!(out, r#"<path class="{class}" d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}"/>"#);
}

fn label(out: &mut String, class: &str, [x, y]: [f64; 2], escaped: &str) {
    let _ = write!(out, r#"<text class="{class}" x="{x:.1}" y="{y:.1}">{escaped}</text>"#);
}

fn draw_spans(axis: &Axis, spans: &[Span], text: &dyn Fn(&str) -> String) -> (f64, f64, String) {
    const ROW: f64 = 30.0;
    let (left, right, bottom) = (200.0, 810.0, ROW * spans.len() as f64 + 4.0);
    let (x, mut out) = (|value| axis.place(value, left, right), String::new());
    for tick in axis.ticks() {
        let class = if axis.low < 0.0 && tick == 0.0 { "zero" } else { "grid" };
        line(&mut out, class, [x(tick), 0.0, x(tick), bottom]);
        label(&mut out, "middle", [x(tick), bottom + 16.0], &(axis.label)(tick));
    }
    for (row, span) in spans.iter().enumerate() {
        let y = ROW * (row as f64 + 0.5);
        label(&mut out, "end ink", [left - 14.0, y + 4.0], &text(&clip(&span.label, 24)));
        label(&mut out, "end ink", [880.0, y + 4.0], &text(&span.figure));
        let _ = write!(out, r#"<g class="c{}">"#, span.colour);
        for (class, interval) in ["thick", "thin"].into_iter().zip(span.intervals) {
            interval
                .iter()
                .for_each(|[low, high]| line(&mut out, class, [x(*low), y, x(*high), y]));
        }
        for end in span.intervals[1].into_iter().flatten() {
            line(&mut out, "thin", [x(end), y - 7.0, x(end), y + 7.0]);
        }
        let _ = write!(out, r#"<circle cx="{:.1}" cy="{y:.1}" r="4.5"/></g>"#, x(span.point));
    }
    (884.0, bottom + 22.0, out)
}

fn draw_curves(
    axis: &Axis,
    x_label: &str,
    curves: &[Curve],
    text: &dyn Fn(&str) -> String,
) -> (f64, f64, String) {
    let (left, right, top, bottom) = (44.0, 410.0, 10.0, 190.0);
    let (x, y) = (|x| axis.place(x, left, right), |y| Axis::SHARE.place(y, bottom, top));
    let mut out = String::new();
    for tick in Axis::SHARE.ticks() {
        line(&mut out, "grid", [left, y(tick), right, y(tick)]);
        label(&mut out, "end", [left - 8.0, y(tick) + 4.0], &(Axis::SHARE.label)(tick));
    }
    for tick in axis.ticks() {
        line(&mut out, "grid", [x(tick), bottom, x(tick), bottom + 4.0]);
        label(&mut out, "middle", [x(tick), bottom + 18.0], &(axis.label)(tick));
    }
    label(&mut out, "middle", [f64::midpoint(left, right), bottom + 36.0], x_label);
    let last = axis.ticks().last().unwrap_or(0.0);
    for (colour, curve) in curves.iter().enumerate() {
        let steps = &curve.steps[..curve.steps.partition_point(|step| step.0 <= last)];
        let path = |start: f64, heights: &mut dyn Iterator<Item = f64>| {
            let turns = steps
                .iter()
                .zip(heights)
                .map(|(step, to)| format!("H{:.1}V{:.1}", x(step.0), y(to)));
            format!("M{left} {:.1}{}H{right}", y(start), turns.collect::<String>())
        };
        let start = steps.first().filter(|step| step.0 == 0.0).map_or(0.0, |step| step.1);
        let _ = write!(out, r#"<g class="c{colour}">"#);
        if !curve.band.is_empty() {
            // The area under the high ends, less that under the low ends.
            let [low, high] =
                [0, 1].map(|end| path(0.0, &mut curve.band.iter().map(|band| band[end])));
            let _ = write!(out, r#"<path class="band" d="{high}V{bottom}Z{low}V{bottom}Z"/>"#);
        }
        let curve_path = path(start, &mut steps.iter().map(|step| step.1));
        let _ = write!(out, r#"<path class="curve" d="{curve_path}"/>"#);
        if !curve.label.is_empty() {
            let at = right - 92.0 + 50.0 * colour as f64;
            line(&mut out, "curve", [at, bottom + 32.0, at + 18.0, bottom + 32.0]);
            label(&mut out, "ink", [at + 23.0, bottom + 36.0], &text(&curve.label));
        }
        out.push_str("</g>");
    }
    (430.0, bottom + 42.0, out)
}
