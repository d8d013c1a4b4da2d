//! How statements bind names and steer the flow.

use ruff_python_ast::visitor::{Visitor, walk_pattern, walk_stmt};
use ruff_python_ast::{self as ast, Expr, Pattern, Stmt};
use ruff_text_size::Ranged;

use super::analyser::{Analyser, Fact};
use super::expressions::Children;
use super::places::{label, variable};
use super::scopes::Changes;
use super::settings;
use super::value::Value;

/// A loop's body is walked twice, to follow data into the next round, down to this depth of loops.
const REPEATED_LOOPS: usize = 2;
const MOST_STAR_IMPORTS: usize = 32;

impl<'a> Analyser<'a> {
    /// Returns whether the flow can reach the end of the block.
    pub(super) fn block(&mut self, statements: &'a [Stmt]) -> bool {
        let mut continues = true;
        for statement in statements {
            continues &= self.statement(statement);
        }
        // What a longer block assigns before it jumps must still be seen after the loop.
        continues && !matches!(statements, [Stmt::Break(_) | Stmt::Continue(_)])
    }

    /// Walks code that may not run, and returns its changes unless it never reaches its end.
    pub(super) fn branch(&mut self, walk: impl FnOnce(&mut Self) -> bool) -> Option<Changes> {
        let mark = self.scopes.mark();
        let continues = walk(self);
        Some(self.scopes.undo(mark)).filter(|_| continues)
    }

    fn statement(&mut self, statement: &'a Stmt) -> bool {
        match statement {
            Stmt::FunctionDef(definition) => self.define_function(definition),
            Stmt::ClassDef(definition) => self.define_class(definition),
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Global(ast::StmtGlobal { names, .. })
            | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                self.scopes.current.shared.extend(names.iter().map(ToString::to_string));
            }
            Stmt::Assign(ast::StmtAssign { targets, value, .. }) => {
                let value = self.evaluate(value);
                targets.iter().for_each(|target| self.assign_written(target, &value, statement));
            }
            Stmt::AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => {
                let value = self.evaluate(value);
                self.assign_written(target, &value, statement);
            }
            Stmt::AugAssign(ast::StmtAugAssign { target, op, value, .. }) => {
                let value = self.operate(target, *op, value);
                self.assign(target, value);
            }
            Stmt::Return(ast::StmtReturn { value, .. }) => {
                let value = value.as_ref().map(|value| self.evaluate(value)).unwrap_or_default();
                self.give_back(value);
                return false;
            }
            Stmt::If(choice) => return self.choose(choice),
            Stmt::Try(attempt) => return self.attempt(attempt),
            Stmt::Match(choice) => self.match_cases(choice),
            Stmt::For(ast::StmtFor { target, iter, body, orelse, .. }) => {
                let element = self.evaluate(iter).derived();
                self.repeat(body, orelse, |this| this.assign(target, element.clone()));
            }
            Stmt::While(ast::StmtWhile { test, body, orelse, .. }) => {
                self.repeat(body, orelse, |this| drop(this.evaluate(test)));
            }
            Stmt::With(ast::StmtWith { items, body, .. }) => {
                for item in items {
                    let value = self.evaluate(&item.context_expr);
                    item.optional_vars.iter().for_each(|target| self.assign(target, value.clone()));
                }
                return self.block(body);
            }
            // A docstring's examples are not code.
            Stmt::Expr(ast::StmtExpr { value, .. }) if value.is_string_literal_expr() => {}
            Stmt::Expr(ast::StmtExpr { value, .. }) => {
                let exits = ["exit()", "sys.exit()", "abort()", "flask.abort()", "bottle.abort()"];
                return !self.evaluate(value).is(&exits);
            }
            _ => walk_stmt(&mut Children::of(self), statement),
        }
        !statement.is_raise_stmt()
    }

    fn import(&mut self, import: &ast::StmtImport) {
        for alias in &import.names {
            let package = alias.name.split('.').next().unwrap_or_default();
            match &alias.asname {
                Some(name) => self.bind(name, Value::unknown().named(&alias.name)),
                None => self.bind(package, Value::unknown().named(package)),
            }
        }
    }

    fn import_from(&mut self, import: &'a ast::StmtImportFrom) {
        let module = import.module.as_ref().map_or("", |module| module.as_str());
        let relative = if import.level > 0 { "." } else { "" };
        for alias in &import.names {
            if alias.name.as_str() != "*" {
                let value = Value::unknown().named(&format!("{relative}{module}.{}", alias.name));
                self.bind(alias.asname.as_ref().unwrap_or(&alias.name), value);
            } else if import.level == 0 && self.star_imports.len() < MOST_STAR_IMPORTS {
                self.star_imports.push(module);
            }
        }
    }

    pub(super) fn bind(&mut self, name: &str, value: Value) {
        if self.scopes.current.shared.contains(name) {
            self.learn(Fact::Shared(name.to_owned()), value.clone().stored());
        }
        self.scopes.set(name, value);
    }

    /// An assignment with `=`, whose target's name may show it to be a setting or a secret.
    fn assign_written(&mut self, target: &'a Expr, value: &Value, statement: &Stmt) {
        let pairs = match (target, &value.items) {
            (Expr::Tuple(names), Some(items)) if names.len() == items.len() => {
                names.iter().zip(items.iter()).collect()
            }
            _ => vec![(target, value)],
        };
        for (target, value) in pairs {
            if let Some(name) = label(target) {
                let concern = settings::assigned(name, value, !target.is_name_expr());
                self.report(statement.range(), concern);
            }
        }
        self.assign(target, value.clone());
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Value) {
        match target {
            Expr::Name(name) => self.bind(&name.id, value),
            Expr::Starred(starred) => self.assign(&starred.value, value),
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                let plain = !elts.iter().any(Expr::is_starred_expr);
                let items = value.items.as_ref().filter(|items| plain && items.len() == elts.len());
                for (index, element) in elts.iter().enumerate() {
                    let item = items.map_or_else(|| value.derived(), |items| items[index].clone());
                    self.assign(element, item);
                }
            }
            Expr::Attribute(attribute) => {
                let owner = self.evaluate(&attribute.value);
                for class in owner.names.iter().filter(|name| name.starts_with('@')) {
                    self.learn_attribute(format!("{class}.{}", attribute.attr), value.clone());
                }
                if let Some(name) = variable(target) {
                    self.scopes.set(&name, value);
                }
            }
            Expr::Subscript(subscript) => {
                self.evaluate(&subscript.slice);
                let container = self.evaluate(&subscript.value);
                self.add_to(&subscript.value, &container, &value);
            }
            _ => {}
        }
    }

    /// Puts a value into the container that `target` names.
    pub(super) fn add_to(&mut self, target: &'a Expr, container: &Value, added: &Value) {
        let mut grown = Value::mix([container, added]).named_after(container, "");
        if let Some(items) = &container.items {
            let more = added.items.as_deref().unwrap_or(std::slice::from_ref(added));
            grown.items = Value::list(items.iter().chain(more).cloned().collect()).items;
        }
        match target {
            Expr::Name(name) if !self.scopes.is_local(&name.id) && self.function.is_some() => {
                self.learn(Fact::Shared(name.id.to_string()), added.derived().stored());
                self.scopes.set(&name.id, grown);
            }
            Expr::Subscript(inner) => self.add_to(&inner.value, &container.derived(), added),
            _ if variable(target).is_some() => self.assign(target, grown),
            _ => {}
        }
    }

    fn choose(&mut self, choice: &'a ast::StmtIf) -> bool {
        let first = (Some(&*choice.test), &choice.body);
        let rest = choice.elif_else_clauses.iter().map(|one| (one.test.as_ref(), &one.body));
        let (mut branches, mut failed) = (Vec::new(), None);
        for (test, body) in std::iter::once(first).chain(rest) {
            test.iter().for_each(|test| drop(self.evaluate(test)));
            let before = std::mem::replace(&mut failed, test);
            let taken = self.branch(|this| {
                before.iter().for_each(|test| this.assume(test, false));
                test.iter().for_each(|test| this.assume(test, true));
                this.block(body)
            });
            // If every branch so far has left, then whatever follows knows that this test failed.
            if let (Some(test), None, true) = (test, &taken, branches.is_empty()) {
                self.assume(test, false);
            }
            branches.extend(taken);
        }
        if let Some(test) = failed {
            branches.extend(self.branch(|this| {
                this.assume(test, false);
                true
            }));
        }
        self.scopes.merge(&branches);
        !branches.is_empty()
    }

    fn attempt(&mut self, attempt: &'a ast::StmtTry) -> bool {
        let mark = self.scopes.mark();
        let finished = self.block(&attempt.body) & self.block(&attempt.orelse);
        // A handler may start after any part of the body.
        let partly = [self.scopes.undo(mark), Changes::new()];
        let mut branches = Vec::new();
        for ast::ExceptHandler::ExceptHandler(handler) in &attempt.handlers {
            branches.extend(self.branch(|this| {
                this.scopes.merge(&partly);
                handler.name.iter().for_each(|name| this.bind(name, Value::unknown()));
                this.block(&handler.body)
            }));
        }
        let continues = finished || !branches.is_empty();
        let [whole, _] = partly;
        branches.extend((finished || !attempt.finalbody.is_empty()).then_some(whole));
        self.scopes.merge(&branches);
        self.block(&attempt.finalbody) && continues
    }

    fn match_cases(&mut self, choice: &'a ast::StmtMatch) {
        let subject = self.evaluate(&choice.subject).derived();
        let mut branches = vec![Changes::new()];
        for case in &choice.cases {
            let mut captures = Captures(Vec::new());
            captures.visit_pattern(&case.pattern);
            branches.extend(self.branch(|this| {
                captures.0.iter().for_each(|name| this.bind(name, subject.clone()));
                case.guard.iter().for_each(|guard| drop(this.evaluate(guard)));
                this.block(&case.body)
            }));
        }
        self.scopes.merge(&branches);
    }

    fn repeat(&mut self, body: &'a [Stmt], orelse: &'a [Stmt], start: impl Fn(&mut Self)) {
        self.loops += 1;
        for _ in 0..if self.loops <= REPEATED_LOOPS { 2 } else { 1 } {
            start(self);
            self.perhaps(body);
        }
        self.loops -= 1;
        self.perhaps(orelse);
    }

    fn perhaps(&mut self, body: &'a [Stmt]) {
        let mark = self.scopes.mark();
        self.block(body);
        let changes = self.scopes.undo(mark);
        self.scopes.merge(&[changes, Changes::new()]);
    }
}

/// The names that a pattern binds.
struct Captures<'a>(Vec<&'a str>);

impl<'a> Visitor<'a> for Captures<'a> {
    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        if let Pattern::MatchAs(ast::PatternMatchAs { name: Some(name), .. })
        | Pattern::MatchStar(ast::PatternMatchStar { name: Some(name), .. })
        | Pattern::MatchMapping(ast::PatternMatchMapping { rest: Some(name), .. }) = pattern
        {
            self.0.push(name);
        }
        walk_pattern(self, pattern);
    }
}
