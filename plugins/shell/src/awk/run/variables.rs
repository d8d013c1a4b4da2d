//! awk's variables, and the other places that hold a value.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Machine, Result};
use crate::awk::tree::special::{CONVFMT, FIELDWIDTHS, FPAT, FS, IGNORECASE, NF, SUBSEP};
use crate::awk::tree::{Expression, Place, Variable};
use crate::awk::value::{Array, Text, Value};

pub(super) type SharedArray = Rc<RefCell<Array>>;

#[derive(Clone)]
pub(super) enum Cell {
    Scalar(Value),
    Array(SharedArray),
    /// A variable that was unset when it was given to a function, which may use it as this array.
    Either(SharedArray),
}

impl Default for Cell {
    fn default() -> Self {
        Self::Scalar(Value::Unset)
    }
}

/// A place whose subscripts have been evaluated.
pub(super) enum Address {
    Variable(Variable),
    Field(usize),
    Element(SharedArray, Text),
}

impl Machine<'_> {
    pub(super) fn special(&self, index: usize) -> &Value {
        match &self.globals[index] {
            Cell::Scalar(value) => value,
            _ => &Value::Unset,
        }
    }

    pub(super) fn set_special(&mut self, index: usize, value: Value) {
        self.globals[index] = Cell::Scalar(value);
    }

    pub(super) fn text(&self, value: &Value) -> Text {
        value.text(self.special(CONVFMT))
    }

    pub(super) fn cell(&mut self, variable: Variable) -> &mut Cell {
        match variable {
            Variable::Global(index) => &mut self.globals[index],
            Variable::Local(index) => &mut self.locals[index],
        }
    }

    fn misuse(&self, variable: Variable, what: &str) -> String {
        match variable {
            Variable::Global(index) => format!("{} is {what}", self.program.globals[index]),
            Variable::Local(_) => format!("a parameter is {what}"),
        }
    }

    pub(super) fn variable(&mut self, variable: Variable) -> Result<Value> {
        if matches!(variable, Variable::Global(NF)) {
            return self.field_count().map(Value::count);
        }
        match self.cell(variable) {
            Cell::Scalar(value) => Ok(value.clone()),
            Cell::Either(_) => Ok(Value::Unset),
            Cell::Array(_) => {
                Err(self.misuse(variable, "an array, and is used as a scalar").into())
            }
        }
    }

    pub(super) fn set_variable(&mut self, variable: Variable, value: Value) -> Result<()> {
        match variable {
            Variable::Global(NF) => return self.set_field_count(value.number() as usize),
            Variable::Global(IGNORECASE) => self.regexes.set_ignores_case(value.is_true()),
            Variable::Global(index @ (FS | FPAT | FIELDWIDTHS)) => self.record.splitter = index,
            _ => {}
        }
        match std::mem::replace(self.cell(variable), Cell::Scalar(value)) {
            Cell::Array(_) => {
                Err(self.misuse(variable, "an array, and is used as a scalar").into())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn array(&mut self, variable: Variable) -> Result<SharedArray> {
        let array = match self.cell(variable) {
            Cell::Array(array) => return Ok(Rc::clone(array)),
            Cell::Either(array) => Rc::clone(array),
            Cell::Scalar(Value::Unset) => SharedArray::default(),
            Cell::Scalar(_) => {
                return Err(self.misuse(variable, "a scalar, and is used as an array").into());
            }
        };
        *self.cell(variable) = Cell::Array(Rc::clone(&array));
        Ok(array)
    }

    /// The array that an argument names.
    pub(super) fn array_of(&mut self, argument: &Expression) -> Result<SharedArray> {
        match argument {
            Expression::Place(Place::Variable(variable)) => self.array(*variable),
            _ => Err("an argument must be the name of an array".into()),
        }
    }

    /// What a function gets for an argument. An array is shared with it.
    pub(super) fn argument(&mut self, argument: &Expression) -> Result<Cell> {
        if let Expression::Place(Place::Variable(variable)) = argument
            && !matches!(variable, Variable::Global(NF))
        {
            let cell = self.cell(*variable);
            if matches!(cell, Cell::Scalar(Value::Unset)) {
                *cell = Cell::Either(SharedArray::default());
            }
            return Ok(cell.clone());
        }
        self.evaluate(argument).map(Cell::Scalar)
    }

    pub(super) fn key(&mut self, subscripts: &[Expression]) -> Result<Text> {
        if let [only] = subscripts {
            return self.text_of(only);
        }
        let parts = subscripts.iter().map(|one| self.text_of(one)).collect::<Result<Vec<_>>>()?;
        Ok(parts.join(&*self.text(self.special(SUBSEP))).into())
    }

    pub(super) fn address(&mut self, place: &Place) -> Result<Address> {
        Ok(match place {
            Place::Variable(variable) => Address::Variable(*variable),
            Place::Element(array, subscripts) => {
                Address::Element(self.array(*array)?, self.key(subscripts)?)
            }
            Place::Field(number) => match self.number_of(number)? {
                number if number <= -1.0 => {
                    return Err(format!("there is no field {number}").into());
                }
                number => Address::Field(number as usize),
            },
        })
    }

    pub(super) fn load(&mut self, address: &Address) -> Result<Value> {
        match address {
            Address::Variable(variable) => self.variable(*variable),
            Address::Field(number) => self.field(*number),
            Address::Element(array, key) => Ok(array.borrow_mut().at(Rc::clone(key)).clone()),
        }
    }

    pub(super) fn store(&mut self, address: Address, value: Value) -> Result<()> {
        match address {
            Address::Variable(variable) => self.set_variable(variable, value),
            Address::Field(number) => self.set_field(number, value),
            Address::Element(array, key) => {
                *array.borrow_mut().at(key) = value;
                Ok(())
            }
        }
    }
}
