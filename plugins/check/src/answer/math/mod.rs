//! Mathematical answers: what one says, and whether two say the same.

mod brackets;
mod equation;
mod expression;
mod form;
mod functions;
mod list;
mod names;
mod numeral;
mod samples;
mod suffix;
mod unit;
mod value;

use form::{Chain, Form, Same, Solved};
pub(super) use list::items;
pub(super) use names::is_named;
pub(super) use suffix::is_unit;
pub(super) use unit::{is_coin, is_measure};
use value::Value;

use crate::number::Tolerance;

const MAX_DEPTH: usize = 40;

/// Where an answer stands, which decides how much of it may be left out of the comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Setting {
    Expected,
    /// In a response's box, where a letter is a variable.
    Boxed,
    /// In a response's sentence, where a letter after a number is a unit.
    Prose,
}

/// One way to understand an answer.
#[derive(Clone, Debug)]
struct Reading {
    form: Form,
    unit: String,
    /// Whether it holds only if the other side has the same unit.
    doubtful: bool,
}

impl Reading {
    fn of(form: Form) -> Self {
        Self { form, unit: String::new(), doubtful: false }
    }

    /// Whether it could be a percentage without its sign, as 50 could. A fraction or 0.75 is a share.
    fn may_be_percentage(&self) -> bool {
        let literal = self.form.scalar().filter(|value| value.places().is_some());
        literal.and_then(Value::real).is_some_and(|real| real.abs() >= 1.0)
    }

    fn matches(&self, expected: &Self, same: Same<'_>) -> bool {
        let both_have_units = !self.unit.is_empty() && !expected.unit.is_empty();
        let is_confirmed = match (self.doubtful, expected.doubtful) {
            (false, false) => true,
            _ => both_have_units && unit::ratio(&self.unit, &expected.unit).is_some(),
        };
        self.form.matches(&expected.form, same)
            && is_confirmed
            && !unit::conflict(&self.unit, &expected.unit)
    }
}

/// One answer.
#[derive(Clone, Debug)]
pub(super) struct Math {
    /// The plainest first: `50%` is 50 and then a half.
    readings: Vec<Reading>,
    /// The `x` of `x = 5`.
    name: Option<String>,
}

impl Math {
    /// Reads one item. What is not understood can still equal the same text.
    pub(super) fn read(text: &str, setting: Setting) -> Self {
        if let Ok(number) = text.parse::<i64>() {
            return Self {
                readings: vec![Reading::of(Form::Scalar(Value::integer(number)))],
                name: None,
            };
        }
        if let Some(Solved { variable, region }) = Solved::read(text) {
            let mut readings = vec![Reading::of(Form::Region(region))];
            let is_simple = Chain::read(text).is_some_and(|chain| chain.sides.len() == 2);
            readings.extend(is_simple.then(|| Reading::of(Form::read(text))));
            return Self { readings, name: variable };
        }
        if let [member, set] = brackets::split(text, &["∈"])[..]
            && let Some(name) = names::name(member)
        {
            return Self { name: Some(name), ..Self::term(set, setting) };
        }
        match brackets::split(text, &["=", "≈"])[..] {
            [only] => Self::term(only, setting),
            ref sides => equation::read(text, sides, setting),
        }
    }

    /// Reads an expression, with any unit.
    fn term(text: &str, setting: Setting) -> Self {
        let text = &suffix::in_digits(text);
        let whole = || Reading::of(Form::read(text));
        let measured = suffix::split(text, setting).and_then(|split| {
            let mut form = Some(Form::read(split.expression)).filter(Form::is_understood)?;
            if let Some(scale) = split.scale {
                form = Form::Scalar(form.scalar()?.scaled('*', scale)?);
            }
            Some(Reading { form, unit: split.unit, doubtful: split.doubtful })
        });
        let readings = match measured {
            None => {
                // The question names the base, so a response may leave it out.
                let digits = numeral::without_base(text).filter(|_| setting == Setting::Expected);
                let digits = digits.map(|value| Reading::of(Form::Scalar(value)));
                [whole()].into_iter().chain(digits).collect()
            }
            Some(measured) if measured.doubtful => vec![whole(), measured],
            Some(measured) if measured.unit.starts_with('%') => {
                let fraction = measured.form.scalar().and_then(|value| value.scaled('/', 100));
                let fraction = fraction.map(|value| Reading::of(Form::Scalar(value)));
                [measured].into_iter().chain(fraction).collect()
            }
            // `5 m` in a sentence may still be a product.
            Some(measured) => {
                let is_letters = measured.unit.starts_with(char::is_alphabetic);
                let product = is_letters.then(whole).filter(|whole| whole.form.scalar().is_some());
                [measured].into_iter().chain(product).collect()
            }
        };
        Self { readings, name: None }
    }

    fn value(&self) -> Option<&Value> {
        self.readings[0].form.scalar()
    }

    /// The number that it is: as a fraction in lowest terms, or else to 12 digits.
    pub(super) fn canonical(&self) -> Option<String> {
        let value = self.value()?;
        match value.exact() {
            Some(exact) => Some(exact.to_string()),
            None => Some(format!("{:.11e}", value.real()?)),
        }
    }

    fn is_percentage(&self) -> bool {
        self.readings[0].unit.starts_with('%')
    }

    fn compare(&self, expected: &Self, same: Same<'_>) -> bool {
        // A percentage may be given as its fraction, but two percentages must agree as they stand.
        if self.is_percentage() && expected.is_percentage() {
            return self.readings[0].matches(&expected.readings[0], same)
                && !self.clashes(expected);
        }
        if self.is_percentage() && !expected.readings[0].unit.is_empty() {
            return false;
        }
        let fits = |own: &Reading, wanted: &Reading| {
            if own.unit.starts_with('%') && !wanted.may_be_percentage() {
                return false;
            }
            let is_relation = matches!(own.form, Form::Relation(..) | Form::Unordered('=', _));
            own.matches(wanted, same) && (is_relation || !self.clashes(expected))
        };
        self.readings.iter().any(|own| expected.readings.iter().any(|wanted| fits(own, wanted)))
    }

    fn clashes(&self, other: &Self) -> bool {
        self.name.as_ref().zip(other.name.as_ref()).is_some_and(|(a, b)| names::clash(a, b))
    }

    pub(super) fn equals(&self, expected: &Self, tolerance: &Tolerance) -> bool {
        self.compare(expected, &|a, b| a.equals(b, tolerance))
    }

    /// Whether it is equal, and is no sum or product where the expected answer is a plain number.
    pub(super) fn is_worked_out(&self, expected: &Self, tolerance: &Tolerance) -> bool {
        self.compare(expected, &|a, b| a.equals(b, tolerance) && (a.is_plain() || !b.is_plain()))
    }

    /// Whether one is the other in another unit, or rounded to two places or more.
    pub(super) fn restates(&self, other: &Self) -> bool {
        let converts = || {
            let (own, others) = (self.value()?.real()?, other.value()?.real()?);
            let units = [self, other].map(|math| math.readings[0].unit.as_str());
            let ratio = unit::ratio(units[0], units[1]).filter(|&ratio| ratio != 1.0)?;
            Some((own * ratio / others - 1.0).abs() < 1e-9)
        };
        let rounds = |a: &Value, b: &Value| a.rounds(b, 2) || b.rounds(a, 2);
        let is_number = self.is_constant() && other.is_constant();
        is_number && (self.compare(other, &rounds) || converts() == Some(true))
    }

    pub(super) fn is_understood(&self) -> bool {
        self.readings[0].form.is_understood()
    }

    /// Whether it is one number, with no variable.
    pub(super) fn is_constant(&self) -> bool {
        self.value().is_some_and(Value::is_constant)
    }

    pub(super) fn is_region(&self) -> bool {
        matches!(self.readings[0].form, Form::Region(_))
    }

    /// Makes a number with no unit a sum of money.
    pub(super) fn mark_as_money(&mut self) {
        if self.is_constant() && !self.has_unit() {
            self.readings[0].unit = unit::MONEY.to_owned();
        }
    }

    pub(super) fn is_literal(&self) -> bool {
        self.value().is_some_and(|value| value.places().is_some())
    }

    pub(super) fn has_unit(&self) -> bool {
        self.readings.iter().any(|reading| !reading.unit.is_empty())
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }
}
