//! awk's statements.

use super::tokens::Token;
use super::{Parsed, Parser};
use crate::awk::tree::{Case, Expression, Loop, Statement, Target};

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Statement> {
        self.expect("{")?;
        let block = self.statements()?;
        self.expect("}")?;
        Ok(block)
    }

    fn statements(&mut self) -> Parsed<Statement> {
        let mut statements = Vec::new();
        self.skip_separators();
        while !matches!(self.peek(), Token::Symbol("}" | "case" | "default")) {
            statements.push(self.statement()?);
            self.skip_separators();
        }
        Ok(Statement::Block(statements))
    }

    fn is_at_end(&self) -> bool {
        matches!(self.peek(), Token::Symbol(";" | "\n" | "}") | Token::End)
    }

    pub(super) fn end_of_statement(&mut self) -> Parsed<()> {
        if !self.is_at_end() {
            return Err(self.mistake());
        }
        self.take_any(&[";", "\n"]);
        Ok(())
    }

    fn statement(&mut self) -> Parsed<Statement> {
        self.skip_lines();
        if self.is("{") {
            return self.block();
        }
        Ok(match self.take_any(&[";", "if", "while", "do", "for", "switch"]) {
            Some(";") => Statement::Block(Vec::new()),
            Some("if") => {
                let condition = self.condition()?;
                let first = self.statement()?;
                let end = self.next;
                self.skip_separators();
                if self.take("else") {
                    return Ok(Statement::If(condition, Box::new([first, self.statement()?])));
                }
                self.next = end;
                Statement::If(condition, Box::new([first, Statement::Block(Vec::new())]))
            }
            Some("while") => {
                let condition = Some(self.condition()?);
                Statement::Loop(Box::new(Loop {
                    condition,
                    step: None,
                    body: self.statement()?,
                    tests_first: true,
                }))
            }
            Some("do") => {
                let body = self.statement()?;
                self.skip_separators();
                self.expect("while")?;
                let condition = Some(self.condition()?);
                Statement::Loop(Box::new(Loop { condition, step: None, body, tests_first: false }))
            }
            Some("for") => self.for_loop()?,
            Some(_) => self.switch()?,
            None => {
                let statement = self.simple()?;
                self.end_of_statement()?;
                statement
            }
        })
    }

    fn condition(&mut self) -> Parsed<Expression> {
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")")?;
        Ok(condition)
    }

    fn for_loop(&mut self) -> Parsed<Statement> {
        self.expect("(")?;
        if *self.ahead(1) == Token::Symbol("in") && *self.ahead(3) == Token::Symbol(")") {
            let key = self.variable()?;
            self.expect("in")?;
            let array = self.variable()?;
            self.expect(")")?;
            return Ok(Statement::ForIn(key, array, Box::new(self.statement()?)));
        }
        let start = if self.is(";") { None } else { Some(self.simple()?) };
        self.expect(";")?;
        self.skip_lines();
        let condition = if self.is(";") { None } else { Some(self.expression()?) };
        self.expect(";")?;
        self.skip_lines();
        let step = if self.is(")") { None } else { Some(self.simple()?) };
        self.expect(")")?;
        let rest = Statement::Loop(Box::new(Loop {
            condition,
            step,
            body: self.statement()?,
            tests_first: true,
        }));
        Ok(Statement::Block(start.into_iter().chain([rest]).collect()))
    }

    fn switch(&mut self) -> Parsed<Statement> {
        let subject = self.condition()?;
        self.skip_lines();
        self.expect("{")?;
        self.skip_lines();
        let mut cases = Vec::new();
        while let Some(keyword) = self.take_any(&["case", "default"]) {
            let label = if keyword == "case" { Some(self.expression()?) } else { None };
            self.expect(":")?;
            cases.push(Case { label, body: self.statements()? });
        }
        self.expect("}")?;
        Ok(Statement::Switch(subject, cases))
    }

    fn simple(&mut self) -> Parsed<Statement> {
        let keywords = [
            "print", "printf", "delete", "break", "continue", "next", "nextfile", "exit", "return",
        ];
        Ok(match self.take_any(&keywords) {
            None => Statement::Expression(self.expression()?),
            Some(keyword @ ("print" | "printf")) => self.print(keyword)?,
            Some("delete") => {
                let array = self.variable()?;
                Statement::Delete(
                    array,
                    if self.take("[") { self.list_until("]")? } else { Vec::new() },
                )
            }
            Some("break") => Statement::Break,
            Some("continue") => Statement::Continue,
            Some("next") => Statement::Next,
            Some("nextfile") => Statement::NextFile,
            Some(keyword) => {
                let value = if self.is_at_end() { None } else { Some(self.expression()?) };
                if keyword == "exit" { Statement::Exit(value) } else { Statement::Return(value) }
            }
        })
    }

    fn print(&mut self, keyword: &str) -> Parsed<Statement> {
        self.is_in_print = true;
        let has_values =
            !self.is_at_end() && !matches!(self.peek(), Token::Symbol(">" | ">>" | "|"));
        let mut values = if has_values { self.list()? } else { Vec::new() };
        if let [Expression::List(inner)] = values.as_mut_slice() {
            values = std::mem::take(inner);
        }
        let target = match self.take_any(&[">", ">>", "|"]) {
            Some(operator) => Some(Target { operator, name: self.expression()? }),
            None => None,
        };
        self.is_in_print = false;
        match keyword {
            "print" => Ok(Statement::Print(values, target)),
            _ if values.is_empty() => Err(self.mistake()),
            _ => Ok(Statement::Printf(values, target)),
        }
    }
}
