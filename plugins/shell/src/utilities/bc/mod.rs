//! `bc`, for expressions and assignments. It has no statements that choose or loop.

mod number;

use std::collections::BTreeMap;

use crate::call::{Call, Result};
use crate::options::Options;
use number::Number;

/// The binary operators, from the loosest to the tightest. A longer one comes before its start.
const LEVELS: [&[&str]; 5] =
    [&["||"], &["&&"], &["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/", "%"]];
/// The most characters of a number on one line.
const LINE: usize = 68;
const SUPPORTED: &str =
    "it has arithmetic, comparisons, variables, scale, sqrt, and with -l, e and l";

struct Calculator<'a> {
    rest: &'a str,
    variables: BTreeMap<&'a str, Number>,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "l|mathlib q|quiet")?;
    let mut text = String::new();
    for operand in options.inputs() {
        text += &String::from_utf8_lossy(&call.read(&operand).await?);
    }
    let scale = Number::from(if options.has("l") { 20 } else { 0 });
    let mut calculator = Calculator { rest: "", variables: BTreeMap::from([("scale", scale)]) };
    let statements =
        text.split(['\n', ';']).map(str::trim).filter(|statement| !statement.is_empty());
    for statement in statements.take_while(|statement| *statement != "quit") {
        let Some(value) = calculator.statement(statement)? else { continue };
        let digits = value.to_string();
        let lines: Vec<&[u8]> = digits.as_bytes().chunks(LINE).collect();
        call.print(lines.join(&b"\\\n"[..]));
        call.print("\n");
    }
    Ok(0)
}

impl<'a> Calculator<'a> {
    /// Runs a statement, and returns its value unless it is an assignment.
    fn statement(&mut self, text: &'a str) -> Result<Option<Number>> {
        self.rest = text;
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        let assigns = !name.is_empty() && !self.eat("==") && self.eat("=");
        if !assigns {
            self.rest = text;
        }
        let value = self.binary(0)?;
        if !self.rest.trim().is_empty() || matches!(name, "ibase" | "obase") {
            return Err(format!("cannot run '{text}' here: {SUPPORTED}").into());
        }
        if assigns {
            self.variables.insert(name, value);
            return Ok(None);
        }
        Ok(Some(value))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, test: fn(char) -> bool) -> &'a str {
        let text = self.rest.trim_start();
        self.rest = text.trim_start_matches(test);
        &text[..text.len() - self.rest.len()]
    }

    fn scale(&self) -> Result<u32> {
        Ok(self.variables["scale"]
            .whole()
            .and_then(|scale| scale.try_into().ok())
            .ok_or("invalid scale")?)
    }

    fn binary(&mut self, level: usize) -> Result<Number> {
        let Some(operators) = LEVELS.get(level) else { return self.power() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.binary(level + 1)?;
            left = left.apply(operator, &right, self.scale()?)?;
        }
        Ok(left)
    }

    fn power(&mut self) -> Result<Number> {
        let base = self.operand()?;
        if self.eat("^") { base.apply("^", &self.power()?, self.scale()?) } else { Ok(base) }
    }

    fn operand(&mut self) -> Result<Number> {
        let place = self.rest.trim();
        let unknown = || format!("syntax error at '{place}': {SUPPORTED}").into();
        if self.eat("-") {
            return Number::from(0).apply("-", &self.operand()?, 0);
        }
        let word = self.take_while(|c| c.is_ascii_alphanumeric() || c == '.' || c == '_');
        if self.eat("(") {
            let inner = self.binary(0)?;
            return match word {
                _ if !self.eat(")") => Err(unknown()),
                "" => Ok(inner),
                "sqrt" => inner.sqrt(self.scale()?),
                "e" => inner.exp(self.scale()?),
                "l" => inner.ln(self.scale()?),
                _ => Err(unknown()),
            };
        }
        match word.starts_with(|c: char| c.is_ascii_lowercase()) {
            true => Ok(self.variables.get(word).cloned().unwrap_or_else(|| Number::from(0))),
            false => Number::parse(word).ok_or_else(unknown),
        }
    }
}
