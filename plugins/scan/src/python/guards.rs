//! Tests that show a variable to be safe on the branch where they hold.

use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, UnaryOp};

use super::analyser::Analyser;
use super::places::{label, variable};
use super::value::Hazard;

impl Analyser<'_> {
    /// Narrows variables, given that `test` came out as `holds`.
    pub(super) fn assume(&mut self, test: &Expr, holds: bool) {
        match test {
            Expr::UnaryOp(not) if not.op == UnaryOp::Not => self.assume(&not.operand, !holds),
            Expr::BoolOp(all) if (all.op == BoolOp::And) == holds => {
                all.values.iter().for_each(|part| self.assume(part, holds));
            }
            Expr::Compare(ast::ExprCompare { left, ops, comparators, .. }) => {
                if let ([op], [right]) = (&**ops, &**comparators) {
                    self.assume_relation(left, if holds { *op } else { op.negate() }, right);
                }
            }
            Expr::Call(call) if holds => self.assume_call(call),
            _ => {}
        }
    }

    fn assume_relation(&mut self, left: &Expr, op: CmpOp, right: &Expr) {
        match op {
            CmpOp::In if self.is_trusted(right) => self.clear(left, Hazard::ALL),
            CmpOp::In if label(right) == Some("parents") => {
                right.as_attribute_expr().iter().for_each(|of| self.clear_resolved(&of.value));
            }
            CmpOp::Eq if right.is_literal_expr() => self.clear(left, Hazard::ALL),
            CmpOp::Eq => {
                let common = left.as_call_expr().filter(|c| label(&c.func) == Some("commonpath"));
                let paths = match common.and_then(|call| call.arguments.args.first()) {
                    Some(Expr::List(ast::ExprList { elts, .. }))
                    | Some(Expr::Tuple(ast::ExprTuple { elts, .. })) => &elts[..],
                    _ => &[],
                };
                paths.iter().for_each(|path| self.clear_resolved(path));
            }
            CmpOp::IsNot if right.is_none_literal_expr() => self.assume(left, true),
            _ => {}
        }
    }

    fn assume_call(&mut self, call: &ast::ExprCall) {
        let Expr::Attribute(method) = &*call.func else { return };
        match (method.attr.as_str(), call.arguments.args.last()) {
            ("isalnum" | "isalpha" | "isdecimal" | "isdigit" | "isidentifier" | "isnumeric", _) => {
                self.clear(&method.value, Hazard::ALL);
            }
            ("fullmatch", Some(subject)) => self.clear(subject, Hazard::ALL),
            ("startswith" | "is_relative_to", _) => self.clear_resolved(&method.value),
            _ => {}
        }
    }

    /// Whether a container is a list of allowed values that outsiders have no say in.
    fn is_trusted(&self, container: &Expr) -> bool {
        match container {
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => elts.iter().all(Expr::is_literal_expr),
            Expr::Name(name) => self.lookup(&name.id).is_none_or(|v| !v.worst().is_outside()),
            Expr::Attribute(whole) => {
                !whole.attr.contains(char::is_lowercase) && label(&whole.value) != Some("request")
            }
            _ => false,
        }
    }

    /// A path's prefix says where it leads only once its `..` parts are gone.
    fn clear_resolved(&mut self, path: &Expr) {
        let path = match path {
            Expr::Call(call) => match (label(&call.func), &*call.func, &*call.arguments.args) {
                (Some("abspath" | "realpath"), _, [inner]) => {
                    return self.clear(inner, Hazard::PATHS);
                }
                (Some("resolve"), Expr::Attribute(of), _) => {
                    return self.clear(&of.value, Hazard::PATHS);
                }
                (Some("str"), _, [inner]) => inner,
                _ => return,
            },
            _ => path,
        };
        if variable(path).and_then(|name| self.lookup(&name)).is_some_and(|value| value.resolved) {
            self.clear(path, Hazard::PATHS);
        }
    }

    fn clear(&mut self, subject: &Expr, hazards: &[Hazard]) {
        if let Some(name) = variable(subject)
            && let Some(value) = self.lookup(&name)
        {
            self.scopes.set(&name, value.without(hazards));
        }
    }
}
