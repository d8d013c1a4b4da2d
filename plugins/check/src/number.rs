//! Numbers as they were written, with no rounding, and tolerances on them.

use std::cmp::Ordering;

use fumehood_sdk::{Context, Result, ensure};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

/// The most digits, and the largest exponent, that arithmetic takes.
const MAX_DIGITS: usize = 5000;

/// `0.DIGITS × 10^exponent`, with no zero at either end of the digits. Equal numbers are identical.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Decimal {
    negative: bool,
    digits: Vec<u8>,
    exponent: i64,
}

impl Decimal {
    /// Reads `-12`, `+.5`, `3.` or `1E-9`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
            None => (text, 0),
        };
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let mut digits = [whole.as_bytes(), fraction.as_bytes()].concat();
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            return None;
        }
        let Some(last) = digits.iter().rposition(|&digit| digit != b'0') else {
            return Some(Self::default());
        };
        digits.truncate(last + 1);
        let zeros = digits.iter().take_while(|&&digit| digit == b'0').count();
        digits.drain(..zeros);
        let exponent = i64::from(exponent) + whole.len() as i64 - zeros as i64;
        Some(Self { negative: mantissa.starts_with('-'), digits, exponent })
    }

    pub(crate) fn is_integer(&self) -> bool {
        self.exponent >= self.digits.len() as i64
    }

    /// -1, 0 or 1.
    pub(crate) fn sign(&self) -> i8 {
        if self.negative { -1 } else { i8::from(!self.digits.is_empty()) }
    }

    /// As a fraction, unless it is over the limit.
    pub(crate) fn ratio(&self) -> Option<BigRational> {
        if self.digits.is_empty() {
            return Some(BigRational::zero());
        }
        if self.digits.len() > MAX_DIGITS || self.exponent.unsigned_abs() > MAX_DIGITS as u64 {
            return None;
        }
        let digits = BigInt::parse_bytes(&self.digits, 10)? * self.sign();
        let shift = self.exponent - self.digits.len() as i64;
        let scale = BigInt::from(10).pow(shift.unsigned_abs() as u32);
        Some(if shift < 0 { BigRational::new(digits, scale) } else { (digits * scale).into() })
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign().cmp(&other.sign()).then(if self.negative { size.reverse() } else { size })
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub(crate) fn float(ratio: &BigRational) -> f64 {
    ratio.to_f64().unwrap_or(f64::NAN)
}

/// A number for a message.
pub(crate) fn shown(number: f64) -> String {
    Some(serde_json::Value::from(number))
        .filter(serde_json::Value::is_number)
        .map_or("a number out of range".into(), |value| {
            value.to_string().trim_end_matches(".0").into()
        })
}

/// How far a number may be from the expected one.
#[derive(Default)]
pub(crate) struct Tolerance {
    absolute: (f64, BigRational),
    relative: (f64, BigRational),
}

impl Tolerance {
    pub(crate) fn new(absolute: Option<f64>, relative: Option<f64>) -> Result<Self> {
        let bound = |name: &str, value: Option<f64>| {
            let Some(value) = value else { return Ok((0.0, BigRational::zero())) };
            ensure!(value >= 0.0, "`{name}` is {}, and cannot be negative", shown(value));
            // The shortest spelling of the float is the decimal that the task wrote.
            let exact = Decimal::parse(&shown(value)).and_then(|decimal| decimal.ratio());
            Ok((value, exact.with_context(|| format!("`{name}` must be finite"))?))
        };
        ensure!(
            relative.is_none_or(|relative| relative < 1.0),
            "`relative` is a fraction, and 1 or more would accept zero for anything; write 5% as 0.05"
        );
        Ok(Self { absolute: bound("absolute", absolute)?, relative: bound("relative", relative)? })
    }

    pub(crate) fn allows(&self, expected: &BigRational, actual: &BigRational) -> bool {
        expected == actual || {
            let difference = (expected - actual).abs();
            difference <= self.absolute.1 || difference <= &self.relative.1 * expected.abs()
        }
    }

    /// The largest difference that is allowed, give or take rounding.
    pub(crate) fn around(&self, expected: f64) -> f64 {
        self.absolute.0.max(self.relative.0 * expected.abs())
    }
}
