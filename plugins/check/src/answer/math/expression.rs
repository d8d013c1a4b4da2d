//! Reads and evaluates one expression, in LaTeX or as people type it.

use std::f64::consts::{E, LN_10, PI};

use num_complex::Complex64;

use super::value::{Shape, Value};
use crate::answer::words::SHORT_WORDS;
use crate::number::Decimal;

pub(super) const MAX_DEPTH: usize = 40;
/// The names that need no backslash.
const NAMES: [&str; 17] = [
    "sqrt", "pi", "ln", "log", "exp", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "sin",
    "cos", "tan", "cot", "sec", "csc",
];
const GREEK: [&str; 14] = [
    "alpha", "beta", "gamma", "delta", "epsilon", "theta", "lambda", "mu", "rho", "sigma", "tau",
    "phi", "varphi", "omega",
];

pub(super) fn evaluate(text: &str) -> Option<Value> {
    let mut parser = Parser { rest: text, depth: 0 };
    parser.sum().filter(|_| parser.rest.trim().is_empty())
}

/// Whether a word starts with the name of a function or a constant.
pub(in crate::answer) fn is_named(word: &str) -> bool {
    NAMES.contains(&word.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default())
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, wanted: fn(&u8) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.bytes().take_while(wanted).count());
        taken
    }

    fn sum(&mut self) -> Option<Value> {
        let mut sum = self.product()?;
        while self.rest.trim_start().starts_with(['+', '-']) {
            sum = sum.apply('+', &self.product()?)?;
        }
        Some(sum)
    }

    fn product(&mut self) -> Option<Value> {
        if self.eat("-") {
            return self.unsigned_product().map(Value::negated);
        }
        self.eat("+");
        self.unsigned_product()
    }

    fn unsigned_product(&mut self) -> Option<Value> {
        let mut product = match self.mixed_number() {
            Some(mixed) => mixed,
            None => self.power()?,
        };
        loop {
            let next = self.rest.trim_start();
            let spaced_x = self
                .rest
                .strip_prefix(" x ")
                .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
            product = if let Some(rest) = spaced_x {
                self.rest = rest;
                product.apply('*', &self.power()?)?
            } else if self.eat("*") {
                product.apply('*', &self.signed()?)?
            } else if self.eat("/") {
                product.apply('/', &self.signed()?)?
            } else if next.starts_with(|c: char| c.is_ascii_alphabetic() || "({\\".contains(c)) {
                // Never digits: `17 18` is two numbers.
                product.apply('*', &self.power()?)?
            } else {
                return Some(product);
            };
        }
    }

    /// `2\frac{1}{2}` or `2 1/2`.
    fn mixed_number(&mut self) -> Option<Value> {
        let mut ahead = Parser { rest: self.rest.trim_start(), ..*self };
        let digits = |parser: &mut Self| parser.take(u8::is_ascii_digit).parse::<u64>().ok();
        let whole = digits(&mut ahead)?;
        let (above, below) = if ahead.eat("\\frac") {
            let mut part = || match ahead.eat("{") {
                true => digits(&mut ahead).filter(|_| ahead.eat("}")),
                false => ahead.digit(),
            };
            (part()?, part()?)
        } else {
            ahead.rest = ahead.rest.strip_prefix(' ')?;
            (digits(&mut ahead).filter(|_| ahead.eat("/"))?, digits(&mut ahead)?)
        };
        let fraction =
            (above < below).then(|| Value::integer(above).apply('/', &Value::integer(below)))??;
        *self = ahead;
        Some(Value::integer(whole).apply('+', &fraction)?.shaped(Shape::Fraction))
    }

    fn signed(&mut self) -> Option<Value> {
        if self.eat("-") { self.power().map(Value::negated) } else { self.power() }
    }

    /// Every recursion passes through here or `argument`.
    fn power(&mut self) -> Option<Value> {
        self.deeper(|parser| {
            let mut base = parser.atom()?;
            if parser.eat("!") {
                base = base.factorial()?;
            }
            if parser.eat("^") { base.apply('^', &parser.exponent()?) } else { Some(base) }
        })
    }

    fn deeper(&mut self, read: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        self.depth += 1;
        let value = (self.depth <= MAX_DEPTH).then(|| read(self))?;
        self.depth -= 1;
        value
    }

    fn exponent(&mut self) -> Option<Value> {
        // In `x^2y`, only the 2.
        if self.rest.starts_with(|c: char| c.is_ascii_alphabetic()) {
            self.argument()
        } else {
            self.signed()
        }
    }

    fn digit(&mut self) -> Option<u64> {
        let rest = self.rest.trim_start();
        let digit = rest.chars().next()?.to_digit(10)?;
        self.rest = &rest[1..];
        Some(digit.into())
    }

    /// A command's argument: a group, or one character.
    fn argument(&mut self) -> Option<Value> {
        self.digit().map(Value::integer).or_else(|| self.deeper(Self::atom))
    }

    fn closed_by(&mut self, closer: &str) -> Option<Value> {
        self.sum().filter(|_| self.eat(closer))
    }

    fn atom(&mut self) -> Option<Value> {
        for (opener, closer) in [("(", ")"), ("{", "}"), ("[", "]")] {
            if self.eat(opener) {
                return self.closed_by(closer);
            }
        }
        if self.eat("|") {
            return Some(self.closed_by("|")?.absolute());
        }
        if self.eat("\\") {
            let name = self.take(u8::is_ascii_alphabetic);
            return self.command(name);
        }
        self.rest = self.rest.trim_start();
        let start = self.rest;
        match self.take(u8::is_ascii_alphabetic) {
            "" => self.number(),
            name if NAMES.contains(&name) => self.command(name),
            // More letters than this are a word, and not a product.
            letters if letters.len() > 3 || SHORT_WORDS.has(&letters.to_ascii_lowercase()) => None,
            _ => {
                self.rest = &start[1..];
                if self.eat("_") {
                    let braced = self.eat("{");
                    let index = self.take(u8::is_ascii_alphanumeric);
                    return (!braced || self.eat("}"))
                        .then(|| Value::variable(&[&start[..1], index].join("_")));
                }
                Some(match &start[..1] {
                    "e" => Value::constant(E),
                    "i" => Value::constant(Complex64::I),
                    name => Value::variable(name),
                })
            }
        }
    }

    fn number(&mut self) -> Option<Value> {
        let start = self.rest;
        let digits = self.take(|byte| byte.is_ascii_digit() || *byte == b'.');
        let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let read = |text: &str, shape| Some(Value::rational(Decimal::parse(text)?.ratio()?, shape));
        if digits.contains('.') && self.eat("\\overline{") {
            let period = self.take(u8::is_ascii_digit);
            let nines = "9".repeat(period.len()) + &"0".repeat(places);
            let tail =
                read(period, Shape::Fraction)?.apply('/', &read(&nines, Shape::Fraction)?)?;
            let sum = read(&format!("0{digits}"), Shape::Fraction)?.apply('+', &tail)?;
            return self.eat("}").then(|| sum.shaped(Shape::Fraction));
        }
        let exponent = self
            .rest
            .strip_prefix(['e', 'E'])
            .map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
        match exponent.filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) {
            Some(rest) => {
                self.rest = rest.trim_start_matches(|c: char| c.is_ascii_digit());
                read(&start[..start.len() - self.rest.len()], Shape::Fraction)
            }
            None => read(digits, Shape::Literal(places)),
        }
    }

    fn command(&mut self, name: &str) -> Option<Value> {
        let function: fn(Complex64) -> Complex64 = match name {
            "pi" => return Some(Value::constant(PI)),
            "frac" => return self.argument()?.apply('/', &self.argument()?),
            "sqrt" | "surd" => {
                let degree = if self.eat("[") { self.closed_by("]")? } else { Value::integer(2) };
                return self.deeper(Self::atom)?.root(&degree);
            }
            "binom" => {
                let (all, some) = (self.argument()?, self.argument()?);
                let others = all.apply('+', &some.clone().negated())?;
                return all
                    .factorial()?
                    .apply('/', &some.factorial()?.apply('*', &others.factorial()?)?);
            }
            "log" if self.eat("_") => {
                let base = self.argument()?.map(Complex64::ln);
                return self.operand()?.map(Complex64::ln).apply('/', &base);
            }
            "log" => |x| x.ln() / LN_10,
            "ln" => Complex64::ln,
            "exp" => Complex64::exp,
            "sin" => Complex64::sin,
            "cos" => Complex64::cos,
            "tan" => Complex64::tan,
            "cot" => |x| x.tan().inv(),
            "sec" => |x| x.cos().inv(),
            "csc" => |x| x.sin().inv(),
            "arcsin" => Complex64::asin,
            "arccos" => Complex64::acos,
            "arctan" => Complex64::atan,
            "sinh" => Complex64::sinh,
            "cosh" => Complex64::cosh,
            "tanh" => Complex64::tanh,
            _ => return GREEK.contains(&name).then(|| Value::variable(name)),
        };
        // `\sin^2 x`, but not the inverse.
        let power = if self.eat("^") { Some(Value::integer(self.digit()?)) } else { None };
        let value = self.operand()?.map(function);
        power.map_or(Some(value.clone()), |power| value.apply('^', &power))
    }

    /// What a function applies to: a group, or the likes of `2x`.
    fn operand(&mut self) -> Option<Value> {
        if self.rest.trim_start().starts_with(['(', '{']) {
            return self.deeper(Self::atom);
        }
        let mut operand = self.power()?;
        while self.rest.starts_with(|c: char| c.is_ascii_alphabetic()) {
            operand = operand.apply('*', &self.power()?)?;
        }
        Some(operand)
    }
}
