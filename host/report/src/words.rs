//! Numbers and lists as a report writes them.

use serde_json::Value;

use crate::stats::{Interval, Method};
use crate::text::clip;
use crate::{Check, Event, Failure, Quantity, ReplyFault, Speaker, Trial, Verdict};

pub(crate) const NOT_STATED: &str = "not stated";
/// In a cell that has no value.
pub(crate) const BLANK: &str = "–";

/// To three digits, but with every digit before the point, in thousands.
pub(crate) fn number(value: f64) -> String {
    if value != 0.0 && !(1e-6..1e15).contains(&value.abs()) {
        return format!("{value:.1e}");
    }
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 8.0) as usize;
    let digits = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let mut text = String::from(if value < 0.0 { "-" } else { "" });
    for (index, digit) in whole.chars().enumerate() {
        text.extend((index > 0 && (whole.len() - index) % 3 == 0).then_some(','));
        text.push(digit);
    }
    match fraction.trim_end_matches('0') {
        "" => text,
        fraction => format!("{text}.{fraction}"),
    }
}

pub(crate) fn whole(count: usize) -> String {
    number(count as f64)
}

pub(crate) fn count(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ies", whole(count)),
        _ => format!("{} {noun}s", whole(count)),
    }
}

pub(crate) fn out_of(part: usize, all: usize) -> String {
    format!("{} / {}", whole(part), whole(all))
}

/// Hundredths, with as many decimals as keep a rare event from reading as never or always.
fn hundredths(share: f64) -> String {
    let edge = share.abs().min((1.0 - share.abs()).abs()) * 100.0;
    let decimals = if edge > 1e-9 { (-edge.log10().floor()).clamp(1.0, 6.0) } else { 1.0 };
    format!("{:.*}", decimals as usize, share.abs() * 100.0)
}

pub(crate) fn percent(share: f64) -> String {
    format!("{}%", hundredths(share))
}

/// A difference of two shares, in percentage points.
pub(crate) fn points(difference: f64) -> String {
    let sign = match difference {
        ..-1e-12 => "-",
        1e-12.. => "+",
        _ => "",
    };
    format!("{sign}{}", hundredths(difference))
}

pub(crate) fn range([low, high]: Interval) -> String {
    format!("{}–{}", hundredths(low), percent(high))
}

pub(crate) fn range_of_points([low, high]: Interval) -> String {
    format!("{} to {}", points(low), points(high))
}

pub(crate) fn p_value(p: f64) -> String {
    match p {
        ..1e-300 => "<1e-300".into(),
        ..1e-4 => format!("{p:.1e}"),
        _ => number(p),
    }
}

pub(crate) fn or_blank<T>(value: Option<T>, write: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| BLANK.into(), write)
}

/// Two texts, each cut to its start and the place where they part.
pub(crate) fn where_they_differ(a: &str, b: &str) -> [String; 2] {
    let same = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    [a, b].map(|text| match same {
        0..50 => clip(text, 120),
        _ => {
            let around: String = text.chars().skip(same - 20).take(100).collect();
            clip(text, 25) + &clip(&around, 90)
        }
    })
}

/// The first few of some names, and how many more there are.
pub(crate) fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let mut names = names.into_iter();
    let first: Vec<String> = names.by_ref().take(8).map(|name| clip(name.as_ref(), 100)).collect();
    match names.count() {
        0 => first.join(", "),
        more => format!("{} and {} more", first.join(", "), whole(more)),
    }
}

pub(crate) fn setting(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => "not set".into(),
        _ => value.to_string(),
    }
}

/// A step of a trace, in a line.
pub(crate) fn event(event: &Event) -> String {
    match event {
        Event::Message { from, text } => {
            let from = match from {
                Speaker::System => "system",
                Speaker::User => "user",
                Speaker::Assistant => "agent",
                Speaker::Human => "person",
            };
            format!("{from}: {text}")
        }
        Event::Call(call) => format!("{} {}", call.tool, call.input),
    }
}

/// How a headline interval was found. `unit` is what the bootstrap resamples.
pub(crate) fn method(method: Method, unit: &str) -> String {
    match method {
        Method::Wilson => "Wilson".into(),
        Method::Bootstrap => format!("bootstrap by {unit}"),
        Method::WilsonByUnit => format!("Wilson, counting each {unit} once"),
    }
}

/// Why a trial did not pass, and what its notes say.
pub(crate) fn why(trial: &Trial) -> Option<String> {
    let unmet = trial.checks.iter().find(|check| check.verdict != Verdict::Pass);
    let is_about_work = matches!(trial.failure, None | Some(Failure::Task));
    let found = |check: &Check| match finding(check) {
        finding if trial.checks.len() == 1 && finding != check.verdict.code() => finding,
        finding => format!("{}: {finding}", check.name),
    };
    let cause = match (trial.reply_fault(), unmet) {
        // The notes of any other failure name its cause.
        _ if !is_about_work && trial.notes.is_some() => None,
        (None | Some(ReplyFault::NoAnswer), Some(check)) => Some(found(check)),
        (Some(fault), _) if trial.notes.is_none() => {
            Some(format!("the reply {}", fault.predicate()))
        }
        _ => None,
    };
    cause.into_iter().chain(trial.notes.clone()).reduce(|cause, notes| format!("{cause}; {notes}"))
}

/// What a check found. Without its summary, this says nothing of what was expected.
pub(crate) fn finding(check: &Check) -> String {
    let partial = check.score.filter(|score| *score != 0.0 && *score != 1.0);
    match (&check.answer, check.reason.as_deref(), partial) {
        _ if !check.summary.is_empty() => check.summary.clone(),
        (Some(answer), Some("unevaluated"), _) => format!("the answer {answer} is not worked out"),
        (Some(answer), ..) if check.verdict == Verdict::Pass => {
            format!("the answer {answer} is right")
        }
        (Some(answer), ..) => format!("the answer {answer} is wrong"),
        (_, Some("no-answer"), _) => "the reply holds no answer".into(),
        (_, Some("competing"), _) => "the reply gives competing answers".into(),
        (.., Some(score)) => format!("score {}", number(score)),
        _ => check.verdict.code().into(),
    }
}

impl ReplyFault {
    /// What follows "the reply".
    pub(crate) fn predicate(self) -> &'static str {
        match self {
            Self::CutOff => "was cut off",
            Self::Refused => "was a refusal",
            Self::NoAnswer => "held no answer",
        }
    }
}

impl Quantity {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Tokens => "Tokens",
            Self::InputTokens => "Input tokens",
            Self::OutputTokens => "Output tokens",
            Self::Calls => "Tool calls",
            Self::Turns => "Turns",
            Self::Fuel => "Fuel",
            Self::WallClockHours => "Wall time",
            Self::Cost => "Cost",
            Self::HumanInterventions => "Human interventions",
        }
    }

    pub(crate) fn show(self, value: f64) -> String {
        match self {
            Self::WallClockHours => {
                let (unit, per_hour) = time_unit(value);
                format!("{} {unit}", number(value * per_hour))
            }
            _ => number(value),
        }
    }
}

/// The unit that suits a time in hours, and how many of it an hour has.
pub(crate) fn time_unit(hours: f64) -> (&'static str, f64) {
    match hours * 3600.0 {
        ..120.0 => ("s", 3600.0),
        ..7200.0 => ("min", 60.0),
        _ => ("h", 1.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_makes_a_rare_event_vanish() {
        let shares = [0.0, 0.00003, 0.4567, 0.9996, 1.0].map(percent);
        assert_eq!(shares, ["0.0%", "0.003%", "45.7%", "99.96%", "100.0%"]);
        assert_eq!([-0.05, 0.0, 0.0004].map(points), ["-5.0", "0.0", "+0.04"]);
        let numbers = [0.0, 0.012345, 2.5, 999.6, 1234567.8, -0.25].map(number);
        assert_eq!(numbers, ["0", "0.0123", "2.5", "1,000", "1,234,568", "-0.25"]);
    }
}
