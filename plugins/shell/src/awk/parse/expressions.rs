//! awk's expressions, from those that bind least to those that bind most.

use super::tokens::{Builtin, Token, builtin};
use super::{Parsed, Parser};
use crate::awk::tree::{Expression, Origin, Place};
use crate::awk::value::Value;

fn number(number: f64) -> Expression {
    Expression::Constant(Value::Number(number))
}

fn first_byte(operator: &str) -> u8 {
    operator.as_bytes()[0]
}

impl Parser<'_> {
    pub(super) fn list(&mut self) -> Parsed<Vec<Expression>> {
        let mut list = vec![self.expression()?];
        while self.take(",") {
            self.skip_lines();
            list.push(self.expression()?);
        }
        Ok(list)
    }

    /// Reads a list, which may be empty, and the bracket that ends it.
    pub(super) fn list_until(&mut self, end: &'static str) -> Parsed<Vec<Expression>> {
        let was_in_print = std::mem::replace(&mut self.is_in_print, false);
        self.skip_lines();
        let list = if self.is(end) { Vec::new() } else { self.list()? };
        self.skip_lines();
        self.expect(end)?;
        self.is_in_print = was_in_print;
        Ok(list)
    }

    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        let condition = self.either()?;
        if !self.take("?") {
            return Ok(condition);
        }
        self.skip_lines();
        let first = self.expression()?;
        self.skip_lines();
        self.expect(":")?;
        self.skip_lines();
        Ok(Expression::Choose(Box::new([condition, first, self.expression()?])))
    }

    fn either(&mut self) -> Parsed<Expression> {
        let mut left = self.both()?;
        while self.take("||") {
            self.skip_lines();
            left = Expression::Or(Box::new([left, self.both()?]));
        }
        Ok(left)
    }

    fn both(&mut self) -> Parsed<Expression> {
        let mut left = self.matching()?;
        while self.take("&&") {
            self.skip_lines();
            left = Expression::And(Box::new([left, self.matching()?]));
        }
        Ok(left)
    }

    fn matching(&mut self) -> Parsed<Expression> {
        let first = self.joined()?;
        let mut left = self.comparison(first)?;
        while let Some(operator) = self.take_any(&["~", "!~", "in"]) {
            if operator == "in" {
                let keys = if let Expression::List(keys) = left { keys } else { vec![left] };
                let test = Expression::In(keys, self.variable()?);
                left = self.comparison(test)?;
                continue;
            }
            let test = Expression::Matches(Box::new([left, self.joined()?]));
            left = if operator == "~" { test } else { Expression::Not(Box::new(test)) };
        }
        Ok(left)
    }

    fn comparison(&mut self, mut left: Expression) -> Parsed<Expression> {
        loop {
            if self.is("|") && *self.ahead(1) == Token::Symbol("getline") {
                self.next += 2;
                left = Expression::Getline(Origin::Command(Box::new(left)), self.place()?);
            } else if self.is(">") && self.is_in_print {
                return Ok(left);
            } else if let Some(operator) = self.take_any(&["<", "<=", "==", "!=", ">", ">="]) {
                left = Expression::Compare(operator, Box::new([left, self.joined()?]));
            } else {
                return Ok(left);
            }
        }
    }

    fn joined(&mut self) -> Parsed<Expression> {
        let mut parts = vec![self.sum()?];
        while match self.peek() {
            Token::Symbol(symbol) => matches!(*symbol, "(" | "$" | "!" | "++" | "--"),
            other => *other != Token::End,
        } {
            parts.push(self.sum()?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expression::Join(parts) })
    }

    fn sum(&mut self) -> Parsed<Expression> {
        let mut left = self.product()?;
        while let Some(operator) = self.take_any(&["+", "-"]) {
            left = Expression::Arithmetic(first_byte(operator), Box::new([left, self.product()?]));
        }
        Ok(left)
    }

    fn product(&mut self) -> Parsed<Expression> {
        let mut left = self.unary()?;
        while let Some(operator) = self.take_any(&["*", "/", "%"]) {
            left = Expression::Arithmetic(first_byte(operator), Box::new([left, self.unary()?]));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expression> {
        Ok(match self.take_any(&["!", "-", "+"]) {
            Some("!") => Expression::Not(Box::new(self.unary()?)),
            Some(sign) => {
                Expression::Arithmetic(first_byte(sign), Box::new([number(0.0), self.unary()?]))
            }
            None => {
                let base = self.operand()?;
                if self.take("^") {
                    Expression::Arithmetic(b'^', Box::new([base, self.unary()?]))
                } else {
                    base
                }
            }
        })
    }

    /// Reads a value, or a place with what changes it.
    fn operand(&mut self) -> Parsed<Expression> {
        let Some(place) = self.place()? else { return self.primary() };
        Ok(match self.take_any(&["++", "--", "=", "+=", "-=", "*=", "/=", "%=", "^="]) {
            None => Expression::Place(place),
            Some("++") => Expression::StepAfter(place, 1.0),
            Some("--") => Expression::StepAfter(place, -1.0),
            Some(operator) => {
                self.skip_lines();
                let value = Box::new(self.expression()?);
                match operator {
                    "=" => Expression::Assign(place, value),
                    _ => Expression::Update(place, first_byte(operator), value),
                }
            }
        })
    }

    /// The function of awk's own that the next token names, unless a parameter has that name.
    fn next_builtin(&self) -> Option<Builtin> {
        let (Token::Name(name) | Token::Called(name)) = self.peek() else { return None };
        let is_called = *self.ahead(1) == Token::Symbol("(") || name == "length";
        let is_own = self.locals.contains(name)
            || self.program.functions.iter().any(|own| own.name == *name);
        builtin(name).filter(|_| is_called && !is_own)
    }

    fn place(&mut self) -> Parsed<Option<Place>> {
        if self.take("$") {
            let number = match self.place()? {
                Some(place) => Expression::Place(place),
                None if self.is("-") => self.unary()?,
                None => self.primary()?,
            };
            return Ok(Some(Place::Field(Box::new(number))));
        }
        if !matches!(self.peek(), Token::Name(_)) || self.next_builtin().is_some() {
            return Ok(None);
        }
        let variable = self.variable()?;
        if !self.take("[") {
            return Ok(Some(Place::Variable(variable)));
        }
        let keys = self.list_until("]")?;
        if self.is("[") {
            return Err("there are no arrays of arrays here; write a[i, j]".to_owned());
        }
        if keys.is_empty() { Err(self.mistake()) } else { Ok(Some(Place::Element(variable, keys))) }
    }

    fn primary(&mut self) -> Parsed<Expression> {
        if let Some(Builtin { name, arguments }) = self.next_builtin() {
            self.next += 1;
            let given = if self.take("(") { self.list_until(")")? } else { Vec::new() };
            if !arguments.contains(&given.len()) {
                return Err(format!("{name} does not take {} arguments", given.len()));
            }
            return Ok(Expression::Builtin(name, given));
        }
        let mistake = self.next;
        let token = self.peek().clone();
        self.next += 1;
        Ok(match token {
            Token::Number(value) => number(value),
            Token::String(text) => Expression::Constant(Value::of(text)),
            Token::Regex(source) => Expression::Regex(source.into()),
            Token::Called(name) => {
                self.expect("(")?;
                Expression::Call(self.function(name), self.list_until(")")?)
            }
            Token::Symbol("(") if !self.is(")") => {
                let mut list = self.list_until(")")?;
                if list.len() == 1 { list.remove(0) } else { Expression::List(list) }
            }
            Token::Symbol(step @ ("++" | "--")) => {
                let place = self.place()?.ok_or_else(|| self.mistake())?;
                Expression::Update(place, first_byte(step), Box::new(number(1.0)))
            }
            Token::Symbol("getline") => {
                let place = self.place()?;
                let origin = if self.take("<") {
                    Origin::File(Box::new(self.operand()?))
                } else {
                    Origin::Input
                };
                Expression::Getline(origin, place)
            }
            _ => {
                self.next = mistake;
                return Err(self.mistake());
            }
        })
    }
}
