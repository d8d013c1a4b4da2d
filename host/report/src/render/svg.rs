//! Draws plots. Colours and type are the page's, by class.

use std::fmt::Write;

use crate::stats::Interval;
use crate::text::clip;
use crate::words::number;

pub(super) enum Plot {
    /// Estimates with their intervals, one to a row.
    Spans { title: String, key: String, axis: Axis, spans: Vec<Span> },
    /// Shares against a quantity.
    Curves { title: String, key: String, x_label: String, axis: Axis, curves: Vec<Curve> },
}

pub(super) struct Span {
    pub(super) label: String,
    /// A word that singles it out.
    pub(super) mark: Option<&'static str>,
    pub(super) point: f64,
    pub(super) interval: Interval,
    pub(super) figure: String,
    /// What the figure is made of, such as its counts.
    pub(super) remark: String,
    pub(super) colour: Colour,
}

/// A colour of the page's. The class `cN` has the Nth.
#[derive(Clone, Copy)]
pub(super) enum Colour {
    First,
    Second,
    Ink,
    Bad,
    Good,
}

pub(super) struct Curve {
    pub(super) label: String,
    pub(super) steps: Vec<(f64, f64)>,
    /// An interval for each step, or none at all.
    pub(super) band: Vec<Interval>,
    /// Whether it stays at each y until the next x. If not, its points are joined.
    pub(super) is_stepped: bool,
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

    /// For whole numbers, from 1.
    pub(super) fn counting_to(most: usize) -> Self {
        match most {
            ..=10 => Self { low: 1.0, step: 1.0, steps: most as u8 - 1, label: number },
            _ => Self::up_to(most as f64),
        }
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
        let (class, title, key, body) = match self {
            Self::Spans { title, key, axis, spans } => {
                ("spans", title, key, draw_spans(axis, spans, text))
            }
            Self::Curves { title, key, x_label, axis, curves } => {
                let body = draw_curves(axis, &text(x_label), curves, text);
                let start = format!(
                    r#"<svg viewBox="0 0 430 212" role="img" aria-label="{}">"#,
                    text(title)
                );
                ("curves", title, key, format!("{start}{body}</svg>"))
            }
        };
        let (title, key) = (text(title), text(key));
        format!(
            "<figure class=\"{class}\"><figcaption><b>{title}</b> {key}</figcaption>{body}</figure>"
        )
    }
}

fn line(out: &mut String, class: &str, [x1, y1, x2, y2]: [f64; 4]) {
    let _ = write!(out, r#"<path class="{class}" d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}"/>"#);
}

fn label(out: &mut String, class: &str, [x, y]: [f64; 2], escaped: &str) {
    let _ = write!(out, r#"<text class="{class}" x="{x:.1}" y="{y:.1}">{escaped}</text>"#);
}

/// Rows of a label, a track and a figure. Tracks are drawn in percentages, so they fit any width.
fn draw_spans(axis: &Axis, spans: &[Span], text: &dyn Fn(&str) -> String) -> String {
    let x = |value| format!("{:.2}%", axis.place(value, 0.0, 100.0));
    let (mut grid, mut ticks) = (String::new(), String::new());
    for tick in axis.ticks() {
        let class = if axis.low < 0.0 && tick == 0.0 { "zero" } else { "grid" };
        let at = x(tick);
        let _ = write!(grid, r#"<line class="{class}" x1="{at}" x2="{at}" y2="100%"/>"#);
        let _ =
            write!(ticks, r#"<text class="middle" x="{at}" y="15">{}</text>"#, (axis.label)(tick));
    }
    let mut out = String::new();
    for span in spans {
        let mark = span.mark.map(|mark| format!(r#" <span class="pill fail">{mark}</span>"#));
        let [low, high] = span.interval.map(x);
        let _ = write!(
            out,
            "<div class=\"span\"><span class=\"name\">{}{}</span><svg class=\"c{}\" aria-hidden=\"true\">{grid}\
             <line class=\"range\" x1=\"{low}\" x2=\"{high}\" y1=\"50%\" y2=\"50%\"/>\
             <circle cx=\"{}\" cy=\"50%\" r=\"5\"/></svg><span class=\"value\"><b>{}</b> {}</span></div>",
            text(&clip(&span.label, 80)),
            mark.unwrap_or_default(),
            span.colour as u8,
            x(span.point),
            text(&span.figure),
            text(&span.remark),
        );
    }
    out + &format!(r#"<div class="span ticks"><svg aria-hidden="true">{ticks}</svg></div>"#)
}

fn draw_curves(
    axis: &Axis,
    x_label: &str,
    curves: &[Curve],
    text: &dyn Fn(&str) -> String,
) -> String {
    let (left, right, top, bottom) = (44.0, 410.0, 10.0, 170.0);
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
        let joined = steps.iter().map(|step| format!("{:.1} {:.1}", x(step.0), y(step.1)));
        let curve_path = match curve.is_stepped {
            true => path(start, &mut steps.iter().map(|step| step.1)),
            false => format!("M{}", joined.collect::<Vec<_>>().join("L")),
        };
        let _ = write!(out, r#"<path class="curve" d="{curve_path}"/>"#);
        if !curve.label.is_empty() {
            let width = 36.0 + 7.0 * curve.label.len() as f64;
            let at = right + 12.0 - width * (curves.len() - colour) as f64;
            line(&mut out, "curve", [at, bottom + 32.0, at + 18.0, bottom + 32.0]);
            label(&mut out, "ink", [at + 23.0, bottom + 36.0], &text(&curve.label));
        }
        out.push_str("</g>");
    }
    out
}
