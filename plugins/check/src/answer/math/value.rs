//! The value of an expression: exact where it is rational, and otherwise sampled at a few points.

use num_bigint::BigInt;
use num_complex::Complex64;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use crate::number::{Tolerance, float};

/// Arithmetic stops at results of this size.
const MAX_BITS: u64 = 8192;
const SAMPLES: usize = 6;

/// How far an expression has been worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::answer) enum Shape {
    /// Digits, with this many after the point.
    Literal(usize),
    /// One power or root of literals.
    Power,
    /// A fraction, a mixed number, or scientific notation.
    Fraction,
    Arithmetic,
}

#[derive(Clone, Debug)]
pub(in crate::answer) struct Value {
    pub(super) exact: Option<BigRational>,
    /// Its value at each choice of the variables.
    samples: [Complex64; SAMPLES],
    pub(super) shape: Shape,
}

impl Value {
    pub(super) fn rational(exact: BigRational, shape: Shape) -> Self {
        Self { samples: [float(&exact).into(); SAMPLES], exact: Some(exact), shape }
    }

    pub(super) fn integer(number: impl Into<BigInt>) -> Self {
        Self::rational(number.into().into(), Shape::Literal(0))
    }

    pub(super) fn constant(number: impl Into<Complex64>) -> Self {
        Self { exact: None, samples: [number.into(); SAMPLES], shape: Shape::Arithmetic }
    }

    /// Its samples follow from its name, and have both signs and several sizes.
    pub(super) fn variable(name: &str) -> Self {
        let mix = |state: u64, byte: u8| {
            (state ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        };
        let samples = std::array::from_fn(|sample| {
            let bits = name.bytes().chain([1, 2]).fold(sample as u64, mix);
            let size = (1.0 + (bits >> 11) as f64 / (1_u64 << 53) as f64)
                * [0.4, 1.0, 1.0, 2.5, 7.0, 7.0][sample];
            let negative = sample == 2 || sample == 5 || (sample == 3 && bits & 1 == 1);
            Complex64::from(if negative { -size } else { size })
        });
        Self { exact: None, samples, shape: Shape::Arithmetic }
    }

    pub(super) fn is_constant(&self) -> bool {
        self.exact.is_some() || self.samples[0] == self.samples[1]
    }

    pub(super) fn places(&self) -> Option<usize> {
        if let Shape::Literal(places) = self.shape { Some(places) } else { None }
    }

    pub(super) fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    pub(super) fn map(&self, function: impl Fn(Complex64) -> Complex64) -> Self {
        // Adding zero clears a negative zero, which would choose the other side of a branch cut.
        Self {
            exact: None,
            samples: self.samples.map(|x| function(x + Complex64::ZERO)),
            shape: Shape::Arithmetic,
        }
    }

    pub(super) fn negated(self) -> Self {
        Self { exact: self.exact.map(|exact| -exact), samples: self.samples.map(|x| -x), ..self }
    }

    pub(super) fn absolute(&self) -> Self {
        match &self.exact {
            Some(exact) => Self::rational(exact.abs(), Shape::Arithmetic),
            None => self.map(|x| x.norm().into()),
        }
    }

    /// Applies `+`, `*`, `/` or `^`.
    pub(super) fn apply(&self, operator: char, other: &Self) -> Option<Self> {
        let shape = match (self.shape, operator, other.shape) {
            (Shape::Literal(_), '^', Shape::Literal(_)) => Shape::Power,
            (Shape::Literal(_), '/', Shape::Literal(_) | Shape::Power) => Shape::Fraction,
            (Shape::Literal(_), '*', Shape::Power)
                if other.samples[0].re.log10().fract() == 0.0 =>
            {
                Shape::Fraction
            }
            _ => Shape::Arithmetic,
        };
        if let (Some(a), Some(b)) = (&self.exact, &other.exact) {
            if bits(a) + bits(b) > MAX_BITS {
                return None;
            }
            let exact = match operator {
                '+' => Some(a + b),
                '*' => Some(a * b),
                '/' if b.is_zero() => return None,
                '/' => Some(a / b),
                _ => power(a, b),
            };
            if let Some(exact) = exact {
                return Some(Self::rational(exact, shape));
            }
        }
        let whole = other
            .exact
            .as_ref()
            .filter(|exact| exact.is_integer())
            .and_then(|exact| exact.to_i16());
        let samples = std::array::from_fn(|sample| {
            let (a, b) = (self.samples[sample] + Complex64::ZERO, other.samples[sample]);
            match (operator, whole) {
                ('+', _) => a + b,
                ('*', _) => a * b,
                ('/', _) => a / b,
                (_, Some(whole)) => a.powi(whole.into()),
                _ => a.powc(b),
            }
        });
        Some(Self { exact: None, samples, shape: Shape::Arithmetic })
    }

    pub(super) fn root(&self, degree: &Self) -> Option<Self> {
        let odd = degree
            .exact
            .as_ref()
            .and_then(ToPrimitive::to_u32)
            .is_some_and(|degree| degree % 2 == 1);
        if odd && self.exact.as_ref().is_some_and(Signed::is_negative) {
            return Some(self.clone().negated().root(degree)?.negated());
        }
        let root = self.apply('^', &Self::integer(1).apply('/', degree)?)?;
        Some(root.shaped(if self.places().is_some() { Shape::Power } else { Shape::Arithmetic }))
    }

    pub(super) fn factorial(&self) -> Option<Self> {
        let number = self
            .exact
            .as_ref()
            .filter(|exact| exact.is_integer())?
            .to_u32()
            .filter(|&n| n <= 500)?;
        Some(
            Self::integer((1..=number).map(BigInt::from).product::<BigInt>())
                .shaped(Shape::Arithmetic),
        )
    }

    pub(super) fn equals(&self, expected: &Self, tolerance: &Tolerance) -> bool {
        // A decimal this long is a float that was printed in full.
        let printed = |value: &Self| value.places().is_some_and(|places| places >= 14);
        match (&self.exact, &expected.exact) {
            (Some(a), Some(b)) if tolerance.allows(b, a) => true,
            (Some(_), Some(_)) if !printed(self) && !printed(expected) => false,
            _ => self.samples.iter().zip(expected.samples).all(|(a, b)| {
                // A zero may be an underflow, so it needs an exact zero or a tolerance.
                let size = b.norm();
                size.is_finite() && (a - b).norm() < tolerance.around(size).max(1e-12 * size)
            }),
        }
    }

    /// Whether this is a decimal, to `least` places or more, that the other rounds to.
    pub(super) fn rounds(&self, other: &Self, least: usize) -> bool {
        let Some(places) = self.places().filter(|&places| places >= least) else { return false };
        let unit = 0.1_f64.powi(places.min(400) as i32);
        other.places().is_none_or(|more| more > places)
            && other.samples.iter().all(|x| (x - self.samples[0]).norm() <= 0.500_001 * unit)
    }
}

fn bits(number: &BigRational) -> u64 {
    number.numer().bits() + number.denom().bits()
}

/// `base^exponent`, if that is rational and not too large.
fn power(base: &BigRational, exponent: &BigRational) -> Option<BigRational> {
    let (times, degree) =
        (exponent.numer().to_i32()?, exponent.denom().to_u32().filter(|&degree| degree <= 64)?);
    if (base.is_zero() && times <= 0) || (base.is_negative() && degree > 1) {
        return None;
    }
    let root =
        |number: &BigInt| Some(number.nth_root(degree)).filter(|root| root.pow(degree) == *number);
    let base = BigRational::new_raw(root(base.numer())?, root(base.denom())?);
    (base.abs().is_one() || (bits(&base) - 1) * u64::from(times.unsigned_abs()) <= MAX_BITS)
        .then(|| base.pow(times))
}
