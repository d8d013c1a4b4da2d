//! bc's numbers, which are exact and are cut off, never rounded.

use std::fmt;

use num_bigint::{BigInt, Sign};

use crate::call::Result;

/// The extra digits with which a series is summed.
const GUARD: u32 = 15;

/// `digits` over ten to the power of `scale`.
#[derive(Clone)]
pub(super) struct Number {
    digits: BigInt,
    scale: u32,
}

fn ten_to(power: u32) -> BigInt {
    BigInt::from(10).pow(power)
}

impl From<i32> for Number {
    fn from(whole: i32) -> Self {
        Self { digits: whole.into(), scale: 0 }
    }
}

impl Number {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        Some(Self {
            digits: [whole, fraction].concat().parse().ok()?,
            scale: fraction.len() as u32,
        })
    }

    pub(super) fn whole(&self) -> Option<i32> {
        self.digits_at(0).try_into().ok()
    }

    fn is_zero(&self) -> bool {
        self.digits.sign() == Sign::NoSign
    }

    fn digits_at(&self, scale: u32) -> BigInt {
        match scale.checked_sub(self.scale) {
            Some(more) => &self.digits * ten_to(more),
            None => &self.digits / ten_to(self.scale - scale),
        }
    }

    fn at(&self, scale: u32) -> Self {
        Self { digits: self.digits_at(scale), scale }
    }

    fn times(&self, other: &Self) -> Self {
        Self { digits: &self.digits * &other.digits, scale: self.scale + other.scale }
    }

    /// The result of an operator, where `scale` is the variable of that name.
    pub(super) fn apply(&self, operator: &str, other: &Self, scale: u32) -> Result<Self> {
        let widest = self.scale.max(other.scale);
        let [left, right] = [self.digits_at(widest), other.digits_at(widest)];
        let truth = |holds: bool| Self::from(i32::from(holds));
        Ok(match operator {
            "+" => Self { digits: left + right, scale: widest },
            "-" => Self { digits: left - right, scale: widest },
            "*" => self.times(other).at(scale.max(widest).min(self.scale + other.scale)),
            "/" | "%" if other.is_zero() => return Err("divide by zero".into()),
            "/" => Self { digits: left * ten_to(scale) / right, scale },
            "%" => self.apply("-", &self.apply("/", other, scale)?.times(other), scale)?,
            "^" => self.power(other, scale)?,
            "||" => truth(!self.is_zero() || !other.is_zero()),
            "&&" => truth(!self.is_zero() && !other.is_zero()),
            "==" => truth(left == right),
            "!=" => truth(left != right),
            "<=" => truth(left <= right),
            ">=" => truth(left >= right),
            "<" => truth(left < right),
            _ => truth(left > right),
        })
    }

    fn power(&self, exponent: &Self, scale: u32) -> Result<Self> {
        let is_whole = exponent.at(0).digits_at(exponent.scale) == exponent.digits;
        let exponent = exponent
            .whole()
            .filter(|_| is_whole)
            .ok_or("an exponent must be a small whole number")?;
        let count = exponent.unsigned_abs();
        let exact =
            Self { digits: self.digits.pow(count), scale: self.scale.saturating_mul(count) };
        match exponent < 0 {
            true => Self::from(1).apply("/", &exact, scale),
            false => Ok(exact.at(exact.scale.min(scale.max(self.scale)))),
        }
    }

    pub(super) fn sqrt(&self, scale: u32) -> Result<Self> {
        if self.digits.sign() == Sign::Minus {
            return Err("square root of a negative number".into());
        }
        let scale = scale.max(self.scale);
        Ok(Self { digits: self.digits_at(2 * scale).sqrt(), scale })
    }

    pub(super) fn exp(&self, scale: u32) -> Result<Self> {
        // The terms grow before they shrink, by less than a digit for each unit of the argument.
        let working = scale + GUARD + self.whole().ok_or("too large")?.unsigned_abs();
        let one = ten_to(working);
        let argument = self.digits_at(working);
        let mut term = one.clone();
        let mut sum = BigInt::ZERO;
        for count in 1_u32.. {
            sum += &term;
            term = term * &argument / &one / count;
            if term.sign() == Sign::NoSign {
                break;
            }
        }
        Ok(Self { digits: sum, scale: working }.at(scale))
    }

    pub(super) fn ln(&self, scale: u32) -> Result<Self> {
        if self.digits.sign() != Sign::Plus {
            return Err("logarithm of a number that is not positive".into());
        }
        let working = scale.max(self.scale) + GUARD;
        let one = ten_to(working);
        // Each square root halves the logarithm, and brings the number to where the series is quick.
        let mut near_one = self.digits_at(working);
        let mut factor = BigInt::from(2);
        while near_one > &one * 2 || &near_one * 2 < one {
            near_one = (near_one * &one).sqrt();
            factor *= 2;
        }
        let ratio = (&near_one - &one) * &one / (&near_one + &one);
        let mut power = ratio.clone();
        let mut sum = BigInt::ZERO;
        for count in (1_u32..).step_by(2) {
            sum += &power / count;
            power = power * &ratio / &one * &ratio / &one;
            if power.sign() == Sign::NoSign {
                break;
            }
        }
        Ok(Self { digits: sum * factor, scale: working }.at(scale))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() || self.scale == 0 {
            return self.digits.fmt(out);
        }
        let scale = self.scale as usize;
        let digits = self.digits.magnitude().to_string();
        let digits = "0".repeat(scale.saturating_sub(digits.len())) + &digits;
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        write!(
            out,
            "{}{whole}.{fraction}",
            if self.digits.sign() == Sign::Minus { "-" } else { "" }
        )
    }
}
