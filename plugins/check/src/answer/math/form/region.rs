//! Sets of real numbers, whether written as intervals, as inequalities or as `\{x | x > 0\}`.

use super::{Chain, Form, Same, pair_off};
use crate::answer::markup::SET;
use crate::answer::math::brackets::{enclosed, split};
use crate::answer::math::expression::evaluate;
use crate::answer::math::names::symbol;
use crate::answer::math::value::Value;

/// More conditions than this are not combined.
const MAX_CONDITIONS: usize = 16;

#[derive(Clone, Debug)]
struct End {
    /// Nothing stands for infinity.
    value: Option<Value>,
    closed: bool,
}

const ENDLESS: End = End { value: None, closed: false };

#[derive(Clone, Debug)]
struct Interval {
    low: End,
    high: End,
}

/// A union of intervals.
#[derive(Clone, Debug)]
pub(in crate::answer::math) struct Region(Vec<Interval>);

/// A region, and the variable that is said to lie in it.
pub(in crate::answer::math) struct Solved {
    pub(in crate::answer::math) variable: Option<String>,
    pub(in crate::answer::math) region: Region,
}

impl End {
    fn place(&self, infinity: f64) -> Option<f64> {
        self.value.as_ref().map_or(Some(infinity), Value::real)
    }

    /// Of two ends on the side of this infinity, the one that leaves out more.
    fn tighter(&self, other: &Self, infinity: f64) -> Option<Self> {
        let (own, others) = (self.place(infinity)?, other.place(infinity)?);
        let is_tighter =
            if own == others { !self.closed } else { (own < others) == (infinity > 0.0) };
        Some(if is_tighter { self } else { other }.clone())
    }

    fn matches(&self, expected: &Self, same: Same<'_>) -> bool {
        match (&self.value, &expected.value) {
            (Some(a), Some(b)) => self.closed == expected.closed && same(a, b),
            (a, b) => a.is_none() && b.is_none(),
        }
    }
}

impl Interval {
    fn point(value: &Value) -> Self {
        let end = End { value: Some(value.clone()), closed: true };
        Self { low: end.clone(), high: end }
    }

    fn is_empty(&self) -> bool {
        let ends = self.low.place(f64::NEG_INFINITY).zip(self.high.place(f64::INFINITY));
        let is_closed = self.low.closed && self.high.closed;
        ends.is_some_and(|(low, high)| low > high || (low == high && !is_closed))
    }
}

impl Region {
    pub(in crate::answer::math) fn everything() -> Self {
        Self(vec![Interval { low: ENDLESS, high: ENDLESS }])
    }

    fn all_but(value: &Value) -> Self {
        let end = End { value: Some(value.clone()), closed: false };
        Self(vec![
            Interval { low: ENDLESS, high: end.clone() },
            Interval { low: end, high: ENDLESS },
        ])
    }

    fn between(low: &Form, high: &Form, closed: [bool; 2]) -> Option<Self> {
        let end = |form: &Form, infinity: &str, closed| match form {
            Form::Scalar(value) => Some(End { value: Some(value.clone()), closed }),
            Form::Opaque(text) if text == infinity => Some(ENDLESS),
            _ => None,
        };
        let interval =
            Interval { low: end(low, "-∞", closed[0])?, high: end(high, "∞", closed[1])? };
        (!interval.is_empty()).then(|| Self(vec![interval]))
    }

    /// The region that an interval, a finite set or a union of them is.
    pub(in crate::answer::math) fn of(form: &Form) -> Option<Self> {
        match form {
            Form::Region(region) => Some(region.clone()),
            Form::Ordered(brackets, parts) if brackets.starts_with(['(', '[']) => {
                let [low, high] = &parts[..] else { return None };
                Self::between(low, high, [brackets.starts_with('['), brackets.ends_with(']')])
            }
            Form::Unordered(',', points) => {
                let points = points.iter().map(|point| point.scalar().map(Interval::point));
                points.collect::<Option<_>>().map(Self)
            }
            Form::Unordered('∪', pieces) => {
                Some(Self::union(pieces.iter().map(Self::of).collect::<Option<_>>()?))
            }
            _ => None,
        }
    }

    fn union(regions: Vec<Self>) -> Self {
        Self(regions.into_iter().flat_map(|region| region.0).collect())
    }

    /// What all the regions share, unless that is nothing or cannot be told.
    fn intersection(regions: &[Self]) -> Option<Self> {
        let mut shared = regions.first()?.0.clone();
        for region in &regions[1..] {
            let mut narrowed = Vec::new();
            for (a, b) in shared.iter().flat_map(|a| region.0.iter().map(move |b| (a, b))) {
                let low = a.low.tighter(&b.low, f64::NEG_INFINITY)?;
                let high = a.high.tighter(&b.high, f64::INFINITY)?;
                narrowed.extend(Some(Interval { low, high }).filter(|both| !both.is_empty()));
            }
            shared = Some(narrowed).filter(|narrowed| narrowed.len() <= 2 * MAX_CONDITIONS)?;
        }
        (!shared.is_empty()).then_some(Self(shared))
    }

    pub(in crate::answer::math) fn matches(&self, expected: &Self, same: Same<'_>) -> bool {
        pair_off(&self.0, &expected.0, |a, b| {
            a.low.matches(&b.low, same) && a.high.matches(&b.high, same)
        })
    }
}

/// The variable that a text is.
fn variable(text: &str) -> Option<String> {
    symbol(text).filter(|symbol| symbol.rest.trim().is_empty()).map(|symbol| symbol.name)
}

impl Solved {
    /// Reads conditions on one variable, such as `x < 1 or 2 ≤ x < 3`.
    pub(in crate::answer::math) fn read(text: &str) -> Option<Self> {
        let is_either = text.contains(" or ") && text.contains(['∞', '[', ']']);
        if !is_either && !text.contains(['<', '>', '≤', '≥', '≠', '∖']) {
            return None;
        }
        let Some(inner) = enclosed(text, &SET[..1], &SET[1..]) else { return Self::either(text) };
        let (member, conditions) = inner.split_once(['|', ':'])?;
        let member = member
            .split_once('∈')
            .filter(|(_, set)| set.trim() == "ℝ")
            .map_or(member, |(member, _)| member);
        let solved =
            Self::either(conditions).filter(|solved| solved.variable == variable(member))?;
        Some(Self { variable: None, ..solved })
    }

    fn either(text: &str) -> Option<Self> {
        let cases = split(text, &[" or ", "∪"]).into_iter();
        let cases = cases.map(|case| Self::both(case.trim_end_matches(',')));
        Self::combined(cases, |regions| Some(Region::union(regions)))
    }

    /// A comma means "and" where some number meets every condition, and otherwise "or".
    fn both(text: &str) -> Option<Self> {
        let conditions = split(text, &[" and ", ","]).into_iter().filter(|part| !part.is_empty());
        Self::combined(conditions.map(Self::condition), |regions| {
            Region::intersection(&regions)
                .or_else(|| (!text.contains(" and ")).then(|| Region::union(regions)))
        })
    }

    fn combined(
        parts: impl Iterator<Item = Option<Self>>,
        combine: impl FnOnce(Vec<Region>) -> Option<Region>,
    ) -> Option<Self> {
        let parts: Vec<Self> = parts.take(MAX_CONDITIONS + 1).collect::<Option<_>>()?;
        let variable = parts.first()?.variable.clone();
        if parts.len() > MAX_CONDITIONS || parts.iter().any(|part| part.variable != variable) {
            return None;
        }
        let region = combine(parts.into_iter().map(|part| part.region).collect())?;
        Some(Self { variable, region })
    }

    fn condition(text: &str) -> Option<Self> {
        let solved = |name: &str, region| Some(Self { variable: Some(variable(name)?), region });
        let constant = |text: &str| evaluate(text).filter(Value::is_constant);
        if let Some((name, set)) = text.split_once('∈') {
            return solved(name, Self::set(set)?);
        }
        if let Some((name, value)) = text.split_once('=') {
            return solved(name, Region(vec![Interval::point(&constant(value)?)]));
        }
        let Some(Chain { sides, signs }) = Chain::read(text) else {
            return Some(Self { variable: None, region: Self::set(text)? });
        };
        let between = |low: &str, high: &str, signs: [char; 2]| {
            Region::between(&Form::read(low), &Form::read(high), signs.map(|sign| sign == '≤'))
        };
        match (&sides[..], &signs[..]) {
            (&[name, value], ['≠']) if value.contains('±') => {
                let holes = ["+", "-"].map(|sign| constant(&value.replace('±', sign)));
                let [Some(a), Some(b)] = holes else { return None };
                solved(name, Region::intersection(&[Region::all_but(&a), Region::all_but(&b)])?)
            }
            (&[name, value], ['≠']) => solved(name, Region::all_but(&constant(value)?)),
            (&[low, name, high], &[a @ ('<' | '≤'), b @ ('<' | '≤')]) => {
                solved(name, between(low, high, [a, b])?)
            }
            (&[low, name], &[sign]) if constant(low).is_some() => {
                solved(name, between(low, "∞", [sign, '<'])?)
            }
            (&[name, high], &[sign]) if constant(high).is_some() => {
                solved(name, between("-∞", high, ['<', sign])?)
            }
            _ => None,
        }
    }

    /// Reads a region, from which some points may be taken away: `ℝ ∖ \{0\}`.
    fn set(text: &str) -> Option<Region> {
        let Some((whole, holes)) = text.split_once('∖') else {
            return Region::of(&Form::read(text.trim()));
        };
        let mut regions = vec![Region::of(&Form::read(whole.trim()))?];
        for hole in split(enclosed(holes.trim(), &SET[..1], &SET[1..])?, &[","]) {
            regions.push(Region::all_but(&evaluate(hole)?));
        }
        Region::intersection(&regions)
    }
}
