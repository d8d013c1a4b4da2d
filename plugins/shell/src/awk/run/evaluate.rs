//! Evaluates awk's expressions.

use std::cmp::Ordering;
use std::rc::Rc;

use super::execute::Flow;
use super::streams::Line;
use super::variables::Cell;
use super::{Machine, Result};
use crate::awk::tree::special::{NR, RT};
use crate::awk::tree::{Expression, Function, Origin, Place};
use crate::awk::value::{Text, Value};
use crate::pattern::Pattern;

/// How much of the stack that `build.rs` sets may be in use when a function is called.
const MOST_STACK: usize = 7 << 20;

/// An address at the end of the stack.
pub(super) fn stack_place() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

impl Machine<'_> {
    pub(super) fn text_of(&mut self, expression: &Expression) -> Result<Text> {
        let value = self.evaluate(expression)?;
        Ok(self.text(&value))
    }

    pub(super) fn number_of(&mut self, expression: &Expression) -> Result<f64> {
        Ok(self.evaluate(expression)?.number())
    }

    /// The text of an expression that stands where a regular one is wanted.
    pub(super) fn source_of(&mut self, expression: &Expression) -> Result<Text> {
        match expression {
            Expression::Regex(source) => Ok(Rc::clone(source)),
            other => self.text_of(other),
        }
    }

    pub(super) fn pattern_of(&mut self, expression: &Expression) -> Result<Rc<Pattern>> {
        let source = self.source_of(expression)?;
        self.regexes.get(&source)
    }

    pub(super) fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        Ok(match expression {
            Expression::Constant(value) => value.clone(),
            Expression::Regex(source) => {
                Value::truth(self.regexes.get(source)?.is_match(&self.record_text())?)
            }
            Expression::Place(Place::Variable(variable)) => self.variable(*variable)?,
            Expression::Place(place) => {
                let address = self.address(place)?;
                self.load(&address)?
            }
            Expression::Assign(place, value) => {
                let value = self.evaluate(value)?;
                let address = self.address(place)?;
                self.store(address, value.clone())?;
                value
            }
            Expression::Update(place, operator, operand) => {
                let operand = self.number_of(operand)?;
                let address = self.address(place)?;
                let value = arithmetic(*operator, self.load(&address)?.number(), operand)?;
                self.store(address, value.clone())?;
                value
            }
            Expression::StepAfter(place, step) => {
                let address = self.address(place)?;
                let old = self.load(&address)?.number();
                self.store(address, Value::Number(old + step))?;
                Value::Number(old)
            }
            Expression::Choose(parts) => {
                let is_true = self.evaluate(&parts[0])?.is_true();
                self.evaluate(&parts[if is_true { 1 } else { 2 }])?
            }
            Expression::And(sides) => Value::truth(
                self.evaluate(&sides[0])?.is_true() && self.evaluate(&sides[1])?.is_true(),
            ),
            Expression::Or(sides) => Value::truth(
                self.evaluate(&sides[0])?.is_true() || self.evaluate(&sides[1])?.is_true(),
            ),
            Expression::Not(operand) => Value::truth(!self.evaluate(operand)?.is_true()),
            Expression::Arithmetic(operator, sides) => {
                arithmetic(*operator, self.number_of(&sides[0])?, self.number_of(&sides[1])?)?
            }
            Expression::Compare(operator, sides) => {
                let left = self.evaluate(&sides[0])?;
                let right = self.evaluate(&sides[1])?;
                Value::truth(self.compare(operator, &left, &right))
            }
            Expression::Matches(sides) => {
                let text = self.text_of(&sides[0])?;
                Value::truth(self.pattern_of(&sides[1])?.is_match(&text)?)
            }
            Expression::Join(parts) => {
                let mut text = Vec::new();
                for part in parts {
                    text.extend_from_slice(&self.text_of(part)?);
                }
                Value::of(text)
            }
            Expression::In(subscripts, array) => {
                let key = self.key(subscripts)?;
                Value::truth(self.array(*array)?.borrow().get(&key).is_some())
            }
            Expression::Call(index, arguments) => {
                self.call(&self.program.functions[*index], arguments)?
            }
            Expression::Builtin(name, arguments) => self.builtin(name, arguments)?,
            Expression::Getline(origin, place) => {
                Value::Number(self.getline(origin, place.as_ref())?)
            }
            Expression::List(_) => {
                return Err("a list in parentheses stands where one value should".into());
            }
        })
    }

    pub(super) fn compare(&self, operator: &str, left: &Value, right: &Value) -> bool {
        let order = match left.numeric().and_then(|left| Some((left, right.numeric()?))) {
            Some((left, right)) => left.partial_cmp(&right),
            None if self.regexes.ignores_case => Some(
                self.text(left).to_ascii_lowercase().cmp(&self.text(right).to_ascii_lowercase()),
            ),
            None => Some(self.text(left).cmp(&self.text(right))),
        };
        match order {
            Some(Ordering::Less) => matches!(operator, "<" | "<=" | "!="),
            Some(Ordering::Equal) => matches!(operator, "==" | "<=" | ">="),
            Some(Ordering::Greater) => matches!(operator, ">" | ">=" | "!="),
            None => operator == "!=",
        }
    }

    fn call(&mut self, function: &Function, arguments: &[Expression]) -> Result<Value> {
        let Some(body) = function.body.as_ref().filter(|_| arguments.len() <= function.parameters)
        else {
            return Err(format!("function '{}' is given too many arguments", function.name).into());
        };
        if self.stack_start.abs_diff(stack_place()) > MOST_STACK {
            return Err(format!(
                "function '{}' recurses deeper than the stack allows",
                function.name
            )
            .into());
        }
        let mut locals = Vec::with_capacity(function.parameters);
        for argument in arguments {
            locals.push(self.argument(argument)?);
        }
        locals.resize(function.parameters, Cell::default());
        let outer = std::mem::replace(&mut self.locals, locals);
        let flow = self.execute(body);
        self.locals = outer;
        Ok(if let Flow::Return(value) = flow? { value } else { Value::Unset })
    }

    #[inline(never)]
    fn getline(&mut self, origin: &Origin, place: Option<&Place>) -> Result<f64> {
        let text = match origin {
            Origin::Input => self.next_input()?,
            Origin::File(name) | Origin::Command(name) => {
                let name = self.text_of(name)?;
                let is_command = matches!(origin, Origin::Command(_));
                if !self.streams.open(&name, is_command)? {
                    return Ok(-1.0);
                }
                let ending = self.record_ending()?;
                let Some(Line { text, end }) = self.streams.read(&name, &ending)? else {
                    return Ok(0.0);
                };
                self.set_special(RT, Value::Text(end));
                if is_command {
                    self.count_record(NR);
                }
                Some(text)
            }
        };
        let Some(text) = text else { return Ok(0.0) };
        match place {
            Some(place) => {
                let address = self.address(place)?;
                self.store(address, Value::Input(text))?;
            }
            None => self.set_record(text),
        }
        Ok(1.0)
    }
}

fn arithmetic(operator: u8, left: f64, right: f64) -> Result<Value> {
    Ok(Value::Number(match operator {
        b'+' => left + right,
        b'-' => left - right,
        b'*' => left * right,
        b'^' => left.powf(right),
        _ if right == 0.0 => return Err("division by zero attempted".into()),
        b'/' => left / right,
        _ => left % right,
    }))
}
