//! `seq`, in exact decimal arithmetic.

use std::io::Write;

use crate::call::{Call, Result};
use crate::options::Options;

/// A number as it was written: `digits` over ten to the power of `places`.
struct Decimal {
    digits: i128,
    places: u32,
}

/// How each number is printed.
#[derive(Default)]
struct Format {
    before: String,
    after: String,
    width: usize,
    has_zeros: bool,
    /// The digits after the point. With none given, as for `%g`, there are as few as it takes.
    places: Option<usize>,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    // A negative number is no option.
    let is_negative = |arg: &String| arg.starts_with('-') && decimal(arg).is_ok();
    let (flags, rest) =
        call.args.split_at(call.args.iter().position(is_negative).unwrap_or(call.args.len()));
    let options = Options::parse(flags, "s|separator= w|equal-width f|format=")?;
    let numbers = options.operands.iter().chain(rest).map(|text| decimal(text));
    let numbers = numbers.collect::<Result<Vec<_>>>()?;
    let one = Decimal { digits: 1, places: 0 };
    let [first, step, last] = match numbers.as_slice() {
        [last] => [&one, &one, last],
        [first, last] => [first, &one, last],
        [first, step, last] => [first, step, last],
        _ => return Err("give LAST, FIRST LAST, or FIRST STEP LAST".into()),
    };
    let shown = first.places.max(step.places);
    let places = shown.max(last.places);
    let scaled = |number: &Decimal| {
        let scale = 10_i128.checked_pow(places - number.places);
        scale.and_then(|scale| number.digits.checked_mul(scale)).ok_or("a number is too large")
    };
    let [first, step, last] = [scaled(first)?, scaled(step)?, scaled(last)?];
    if step == 0 {
        return Err("invalid Zero increment value: '0'".into());
    }
    let mut format = match options.value("f") {
        Some(text) => Format::parse(text)?,
        None => Format { places: Some(shown as usize), ..Format::default() },
    };
    if options.has("w") {
        format.width = format.number(first, places).len().max(format.number(last, places).len());
        format.has_zeros = true;
    }
    let is_plain = places == 0 && !options.has("f") && !options.has("w");
    let separator = options.value("s").unwrap_or("\n");
    let is_within = |value: &i128| if step > 0 { *value <= last } else { *value >= last };
    let values = std::iter::successors(Some(first), |value| value.checked_add(step));
    for value in values.take_while(is_within) {
        if value != first {
            call.print(separator);
        }
        match i64::try_from(value) {
            Ok(small) if is_plain => drop(write!(call.out, "{small}")),
            _ => call.print(format.apply(value, places)),
        }
        if call.is_full() {
            call.flush().await?;
        }
    }
    if is_within(&first) {
        call.print("\n");
    }
    Ok(0)
}

fn decimal(text: &str) -> Result<Decimal> {
    let parse = || {
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: i128 = [whole, fraction].concat().parse().ok()?;
        let places = fraction.len() as i64 - i64::from(exponent.parse::<i16>().ok()?);
        let scale = 10_i128.checked_pow(places.min(0).unsigned_abs() as u32)?;
        Some(Decimal { digits: digits.checked_mul(scale)?, places: places.max(0) as u32 })
    };
    Ok(parse().ok_or_else(|| format!("invalid floating point argument: '{text}'"))?)
}

impl Format {
    fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let (before, rest) = text.split_once('%')?;
            let (sizes, rest) =
                rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
            let (width, places) = sizes.split_once('.').unwrap_or((sizes, ""));
            let places = match rest.chars().next()? {
                'g' if places.is_empty() => None,
                'f' if sizes.contains('.') => Some(places.parse::<u16>().unwrap_or(0).into()),
                'f' => Some(6),
                _ => return None,
            };
            Some(Self {
                before: before.to_owned(),
                after: rest[1..].replace("%%", "%"),
                width: width.parse::<u16>().unwrap_or(0).into(),
                has_zeros: width.starts_with('0'),
                places,
            })
        };
        Ok(parse().ok_or("the format must have one %g or %f, such as %03g or %.2f")?)
    }

    fn number(&self, value: i128, places: u32) -> String {
        let number = value as f64 / 10_f64.powi(places as i32);
        match self.places {
            Some(0) if places == 0 => value.to_string(),
            Some(shown) => format!("{number:.shown$}"),
            None if number.abs() < 1e6 => number.to_string(),
            None => {
                let text = format!("{number:.5e}");
                let (digits, exponent) = text.split_once('e').unwrap_or_default();
                format!("{}e+{exponent:0>2}", digits.trim_end_matches('0').trim_end_matches('.'))
            }
        }
    }

    fn apply(&self, value: i128, places: u32) -> String {
        let Self { before, after, width, .. } = self;
        let number = self.number(value, places);
        match number.strip_prefix('-') {
            _ if !self.has_zeros => format!("{before}{number:>width$}{after}"),
            Some(digits) => format!("{before}-{digits:0>0$}{after}", width.saturating_sub(1)),
            None => format!("{before}{number:0>width$}{after}"),
        }
    }
}
