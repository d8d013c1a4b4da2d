//! Reads a quantity, such as `9.81 m/s^2`, into base units.

use super::table::{BASE, PREFIXES, UNITS};
use crate::fault::quoted;
use crate::number::shown;

const MAX_DEPTH: usize = 40;
const MAX_LENGTH: usize = 500;
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantity {
    /// In base units.
    pub(crate) magnitude: f64,
    /// The exponent of each base unit.
    dimension: [f64; 7],
}

impl Quantity {
    fn number(magnitude: f64) -> Self {
        Self { magnitude, dimension: [0.0; 7] }
    }

    /// `self × other^power`.
    fn times(self, other: Self, power: f64) -> Self {
        Self {
            magnitude: self.magnitude * other.magnitude.powf(power),
            dimension: std::array::from_fn(|base| {
                self.dimension[base] + other.dimension[base] * power
            }),
        }
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("it is over the limit of {MAX_LENGTH} bytes"));
        }
        let text = text.replace("**", "^").replace('−', "-").replace(" per ", "/");
        let text = text.replace("degrees C", "°C").replace("degrees F", "°F");
        let text = text.replace("°Celsius", "°C").replace("°Fahrenheit", "°F");
        let mut parser = Parser { rest: text.trim() };
        let mut quantity = parser.quotient(0)?;
        if !parser.rest.is_empty() {
            return Err(format!("{} is out of place", quoted(parser.rest)));
        }
        // Alone, these are temperatures on a scale. In a product they are differences.
        let unit =
            text.trim().trim_start_matches(|c: char| c.is_ascii_digit() || "+-. ".contains(c));
        quantity.magnitude += match unit.to_ascii_lowercase().as_str() {
            "°c" | "℃" | "degc" | "celsius" => 273.15,
            "°f" | "℉" | "degf" | "fahrenheit" => 459.67 / 1.8,
            _ => 0.0,
        };
        let finite = quantity.dimension.iter().chain([&quantity.magnitude]).all(|x| x.is_finite());
        if finite { Ok(quantity) } else { Err("it is not finite".to_owned()) }
    }

    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        self.dimension.iter().zip(other.dimension).all(|(a, b)| (a - b).abs() < 1e-9)
    }

    /// Its dimension in base units.
    pub(super) fn base_units(&self) -> String {
        let powers = BASE.iter().zip(self.dimension).filter(|(_, power)| *power != 0.0);
        let spell = |(unit, power): (&&str, f64)| match power {
            1.0 => (*unit).to_owned(),
            _ => format!("{unit}^{}", shown(power)),
        };
        let units: Vec<String> = powers.map(spell).collect();
        if units.is_empty() { "dimensionless".to_owned() } else { units.join(" ") }
    }
}

fn lookup(name: &str, prefixed: bool) -> Option<Quantity> {
    if let Some(base) = BASE.iter().position(|&base| base == name && !(prefixed && base == "kg")) {
        let dimension = std::array::from_fn(|index| f64::from(index == base));
        return Some(Quantity { magnitude: 1.0, dimension });
    }
    let lower = name.to_ascii_lowercase();
    let singular = lower.strip_suffix('s').unwrap_or(&lower);
    let matches =
        |known: &str| known == name || (known.len() > 3 && (known == lower || known == singular));
    let mut lines = UNITS.lines().filter(|line| !prefixed || line.starts_with('+'));
    let definition = lines.find_map(|line| {
        let (names, definition) = line.trim_start_matches('+').split_once('=')?;
        names.split_ascii_whitespace().any(matches).then_some(definition)
    })?;
    Parser { rest: definition }.quotient(0).ok()
}

fn unit(name: &str) -> Option<Quantity> {
    lookup(name, false).or_else(|| {
        PREFIXES.split(',').find_map(|prefix| {
            let (spellings, power) = prefix.rsplit_once(' ')?;
            let lower = name.to_ascii_lowercase();
            let rest = spellings.split(' ').filter_map(|spelling| {
                if spelling.len() > 2 {
                    lower.strip_prefix(spelling)
                } else {
                    name.strip_prefix(spelling)
                }
            });
            let unit = rest.filter(|rest| !rest.is_empty()).find_map(|rest| lookup(rest, true))?;
            Some(unit.times(Quantity::number(10.0), power.parse().ok()?))
        })
    })
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, any_of: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(|c| any_of.contains(c));
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        taken
    }

    /// The longest number that comes next.
    fn number(&mut self) -> Option<f64> {
        let most = self.rest.bytes().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
        let (end, number) =
            (1..=most).rev().find_map(|end| Some((end, self.rest[..end].parse().ok()?)))?;
        self.rest = &self.rest[end..];
        Some(number)
    }

    fn quotient(&mut self, depth: usize) -> Result<Quantity, String> {
        let mut result = self.product(depth)?;
        loop {
            let power = match () {
                () if self.eat("/") => -1.0,
                () if self.eat("*×") => 1.0,
                () => return Ok(result),
            };
            result = result.times(self.product(depth)?, power);
        }
    }

    /// Factors side by side. Only the first may be a number, and `1/2 m` is half a metre.
    fn product(&mut self, depth: usize) -> Result<Quantity, String> {
        self.rest = self.rest.trim_start();
        let mut result = match self.number() {
            Some(mut number) => {
                let mut ahead = Parser { rest: self.rest };
                if let Some(divisor) = ahead.eat("/").then(|| ahead.number()).flatten() {
                    (number, self.rest) = (number / divisor, ahead.rest);
                }
                Quantity::number(number.powf(self.power(false)?))
            }
            None => self.factor(depth)?,
        };
        loop {
            let joined = self.eat("·⋅.");
            self.rest = self.rest.trim_start();
            if !joined && (self.rest.is_empty() || self.rest.starts_with(['/', '*', '×', ')'])) {
                return Ok(result);
            }
            result = result.times(self.factor(depth)?, 1.0);
        }
    }

    fn factor(&mut self, depth: usize) -> Result<Quantity, String> {
        let base = if self.eat("(") {
            if depth == MAX_DEPTH {
                return Err(format!("it is nested over the limit of {MAX_DEPTH} levels"));
            }
            let inner = self.quotient(depth + 1)?;
            self.eat(")").then_some(inner).ok_or("a bracket is not closed")?
        } else {
            match self.take(|c| c.is_alphabetic() || "°%℃℉".contains(c)) {
                "" if self.rest.is_empty() => return Err("a unit is missing".to_owned()),
                "" => return Err(format!("{} is out of place", quoted(self.rest))),
                name => {
                    unit(name).ok_or_else(|| format!("{} is not a known unit", quoted(name)))?
                }
            }
        };
        Ok(Quantity::number(1.0).times(base, self.power(true)?))
    }

    /// The exponent that follows, or 1. With `bare` it needs no `^`, as in `s-1`.
    fn power(&mut self, bare: bool) -> Result<f64, String> {
        let malformed = || "an exponent is malformed".to_owned();
        if self.eat("^") {
            let bracketed = self.eat("({");
            self.rest = self.rest.trim_start();
            let mut power = self.number().ok_or_else(malformed)?;
            if bracketed && self.eat("/") {
                power /= self.number().ok_or_else(malformed)?;
            }
            return if !bracketed || self.eat(")}") { Ok(power) } else { Err(malformed()) };
        }
        let plain = |c| {
            SUPERSCRIPTS
                .chars()
                .zip("0123456789-".chars())
                .find(|pair| pair.0 == c)
                .map_or(c, |pair| pair.1)
        };
        let digits =
            self.take(|c| SUPERSCRIPTS.contains(c) || (bare && (c.is_ascii_digit() || c == '-')));
        match digits {
            "" => Ok(1.0),
            _ => digits.chars().map(plain).collect::<String>().parse().map_err(|_| malformed()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_defined_once() {
        let mut seen = std::collections::BTreeSet::new();
        for line in UNITS.lines() {
            for name in line.trim_start_matches('+').split_once('=').unwrap().0.split_whitespace() {
                assert!(Quantity::parse(name).is_ok(), "{name}");
                assert!(seen.insert(name), "{name}");
            }
        }
    }
}
