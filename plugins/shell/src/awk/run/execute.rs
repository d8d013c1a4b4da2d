//! Carries out awk's statements. Rare work is not inlined, so that recursion takes less of the stack.

use super::{Machine, Result, Stop};
use crate::awk::tree::special::{OFMT, OFS, ORS, PROCINFO};
use crate::awk::tree::{Case, Expression, Loop, Statement, Target, Variable};
use crate::awk::value::Value;

/// How a statement has ended.
pub(super) enum Flow {
    Normal,
    Break,
    Continue,
    Return(Value),
}

impl Machine<'_> {
    pub(super) fn execute(&mut self, statement: &Statement) -> Result<Flow> {
        match statement {
            Statement::Expression(expression) => _ = self.evaluate(expression)?,
            Statement::Print(values, target) => {
                let line = self.line_of(values)?;
                self.output(&line, target.as_ref())?;
            }
            Statement::Printf(values, target) => {
                let text = self.format(values)?;
                self.output(&text, target.as_ref())?;
            }
            Statement::Block(statements) => {
                for statement in statements {
                    let flow = self.execute(statement)?;
                    if !matches!(flow, Flow::Normal) {
                        return Ok(flow);
                    }
                }
            }
            Statement::If(condition, branches) => {
                let is_true = self.evaluate(condition)?.is_true();
                return self.execute(&branches[usize::from(!is_true)]);
            }
            Statement::Loop(repeated) => return self.repeat(repeated),
            Statement::ForIn(key, array, body) => return self.for_each(*key, *array, body),
            Statement::Switch(subject, cases) => return self.switch(subject, cases),
            Statement::Delete(array, subscripts) if subscripts.is_empty() => {
                self.array(*array)?.borrow_mut().fill(0, [])
            }
            Statement::Delete(array, subscripts) => {
                let key = self.key(subscripts)?;
                self.array(*array)?.borrow_mut().remove(&key);
            }
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
            Statement::Next => return Err(Stop::Next),
            Statement::NextFile => return Err(Stop::NextFile),
            Statement::Exit(status) => {
                if let Some(status) = status {
                    self.status = self.number_of(status)? as i64 as u8;
                }
                return Err(Stop::Exit);
            }
            Statement::Return(None) => return Ok(Flow::Return(Value::Unset)),
            Statement::Return(Some(value)) => return self.evaluate(value).map(Flow::Return),
        }
        Ok(Flow::Normal)
    }

    /// What `print` writes.
    #[inline(never)]
    fn line_of(&mut self, values: &[Expression]) -> Result<Vec<u8>> {
        let mut line = if values.is_empty() { self.record_text().to_vec() } else { Vec::new() };
        for (index, value) in values.iter().enumerate() {
            let value = self.evaluate(value)?;
            if index > 0 {
                line.extend_from_slice(&self.text(self.special(OFS)));
            }
            line.extend_from_slice(&value.text(self.special(OFMT)));
        }
        line.extend_from_slice(&self.text(self.special(ORS)));
        Ok(line)
    }

    #[inline(never)]
    fn output(&mut self, bytes: &[u8], target: Option<&Target>) -> Result<()> {
        let Some(target) = target else { return self.streams.print(bytes) };
        let name = self.text_of(&target.name)?;
        self.streams.write(target.operator, &name, bytes)
    }

    fn repeat(&mut self, repeated: &Loop) -> Result<Flow> {
        let mut tests = repeated.tests_first;
        loop {
            if std::mem::replace(&mut tests, true)
                && let Some(condition) = &repeated.condition
                && !self.evaluate(condition)?.is_true()
            {
                return Ok(Flow::Normal);
            }
            match self.execute(&repeated.body)? {
                Flow::Break => return Ok(Flow::Normal),
                Flow::Normal | Flow::Continue => {}
                returned => return Ok(returned),
            }
            if let Some(step) = &repeated.step {
                self.execute(step)?;
            }
        }
    }

    #[inline(never)]
    fn for_each(&mut self, variable: Variable, array: Variable, body: &Statement) -> Result<Flow> {
        let settings = self.array(Variable::Global(PROCINFO))?;
        let order =
            settings.borrow().get(b"sorted_in").map(|order| self.text(order)).unwrap_or_default();
        let keys = self.array(array)?.borrow().keys(&order)?;
        for key in keys {
            self.set_variable(variable, Value::Input(key))?;
            match self.execute(body)? {
                Flow::Break => break,
                Flow::Normal | Flow::Continue => {}
                returned => return Ok(returned),
            }
        }
        Ok(Flow::Normal)
    }

    #[inline(never)]
    fn switch(&mut self, subject: &Expression, cases: &[Case]) -> Result<Flow> {
        let subject = self.evaluate(subject)?;
        let mut start = cases.iter().position(|case| case.label.is_none()).unwrap_or(cases.len());
        for (index, case) in cases.iter().enumerate() {
            let is_chosen = match &case.label {
                None => false,
                Some(Expression::Regex(source)) => {
                    self.regexes.get(source)?.is_match(&self.text(&subject))?
                }
                Some(label) => {
                    let label = self.evaluate(label)?;
                    self.compare("==", &subject, &label)
                }
            };
            if is_chosen {
                start = index;
                break;
            }
        }
        for case in &cases[start..] {
            match self.execute(&case.body)? {
                Flow::Normal => {}
                Flow::Break => break,
                other => return Ok(other),
            }
        }
        Ok(Flow::Normal)
    }
}
