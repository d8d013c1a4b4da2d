//! What each expression evaluates to.

use ruff_python_ast::visitor::{Visitor, walk_expr};
use ruff_python_ast::{self as ast, CmpOp, Expr, InterpolatedStringElement, Operator};
use ruff_text_size::Ranged;

use super::analyser::{Analyser, Fact};
use super::places::{label, variable};
use super::value::{Literal, Origin, PATH, Value};
use super::{credentials, origins, settings};

impl<'a> Analyser<'a> {
    /// Evaluates an expression, and reports on each part of it.
    pub(super) fn evaluate(&mut self, expression: &'a Expr) -> Value {
        match expression {
            Expr::Name(name) => self.name(name),
            Expr::Attribute(attribute) => {
                let owner = self.evaluate(&attribute.value);
                self.attribute(&owner, &attribute.attr, expression)
            }
            Expr::Call(call) => self.call(call),
            Expr::StringLiteral(text) => self.text(text.value.to_str(), expression),
            Expr::BytesLiteral(bytes) => {
                let bytes: Vec<u8> = bytes.value.bytes().collect();
                self.text(&String::from_utf8_lossy(&bytes), expression)
            }
            Expr::FString(text) => self.format(text),
            Expr::BooleanLiteral(flag) => Value::literal(Literal::Bool(flag.value)),
            Expr::NumberLiteral(ast::ExprNumberLiteral { value: ast::Number::Int(n), .. }) => {
                Value::literal(Literal::Bool(*n != 0))
            }
            Expr::NoneLiteral(_) => Value::literal(Literal::None),
            Expr::BinOp(operation) => self.operate(&operation.left, operation.op, &operation.right),
            Expr::BoolOp(operation) => {
                let values = operation.values.iter().map(|value| self.evaluate(value));
                values.reduce(|a, b| a.or(&b)).unwrap_or_default()
            }
            Expr::Compare(comparison) => self.compare(comparison),
            Expr::If(choice) => self.either(choice),
            Expr::Named(named) => {
                let value = self.evaluate(&named.value);
                self.assign(&named.target, value.clone());
                value
            }
            Expr::Await(ast::ExprAwait { value, .. }) => self.evaluate(value),
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                Value::list(elts.iter().map(|element| self.evaluate(element)).collect())
            }
            Expr::Dict(dictionary) => self.dictionary(dictionary),
            // A key only chooses among what the container holds.
            Expr::Subscript(subscript) => {
                self.evaluate(&subscript.slice);
                self.evaluate(&subscript.value).derived()
            }
            Expr::Yield(ast::ExprYield { value: Some(value), .. })
            | Expr::YieldFrom(ast::ExprYieldFrom { value, .. }) => {
                let element = self.evaluate(value).derived();
                self.give_back(element);
                Value::unknown()
            }
            Expr::Lambda(lambda) => self.lambda(lambda),
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                self.comprehension(generators, None, elt)
            }
            Expr::DictComp(all) => {
                self.comprehension(&all.generators, all.key.as_deref(), &all.value)
            }
            _ => {
                let mut children = Children::of(self);
                walk_expr(&mut children, expression);
                children.mixed
            }
        }
    }

    /// Evaluates what is given under a name: to a keyword, a key or a parameter.
    pub(super) fn setting(&mut self, name: &str, expression: &'a Expr) -> Value {
        let value = self.evaluate(expression);
        // A secret that has a telling name of its own is reported where it gets that name.
        if !label(expression).is_some_and(credentials::is_secret_name) {
            self.report(expression.range(), settings::given(name, &value));
        }
        value
    }

    /// A variable's value, with no report.
    pub(super) fn lookup(&self, name: &str) -> Option<Value> {
        let value = self.scopes.get(name);
        let shared = (!self.scopes.is_local(name)).then(|| Fact::Shared(name.to_owned()));
        match (value, shared.and_then(|fact| self.known(&fact))) {
            (Some(value), Some(shared)) => Some(value.or(shared)),
            (value, shared) => value.or(shared).cloned(),
        }
    }

    fn name(&self, name: &ast::ExprName) -> Value {
        let value = self.lookup(&name.id).unwrap_or_else(|| {
            let starred = self.star_imports.iter().map(|module| format!("{module}.{}", name.id));
            starred.fold(Value::unknown().named(&name.id), |value, name| value.named(&name))
        });
        origins::named(value, || self.line(name))
    }

    pub(super) fn attribute(&self, owner: &Value, name: &str, whole: &Expr) -> Value {
        if let Some(value) = variable(whole).and_then(|variable| self.scopes.get(&variable)) {
            return value.clone();
        }
        let value = owner.derived().named_after(owner, &format!(".{name}"));
        let mut own = value.names.iter().filter(|name| name.starts_with('@'));
        match own.find_map(|name| self.known(&Fact::Attribute(name.to_string()))) {
            Some(known) if name != "request" => known.clone(),
            _ => origins::attribute(owner, name, value, || self.line(whole)),
        }
    }

    fn text(&mut self, text: &str, at: &Expr) -> Value {
        self.report(at.range(), credentials::in_text(text));
        Value::text(text)
    }

    fn format(&mut self, text: &'a ast::ExprFString) -> Value {
        let mut parts = Vec::new();
        for part in &text.value {
            match part {
                ast::FStringPart::Literal(literal) => parts.push(Value::text(literal)),
                ast::FStringPart::FString(inner) => {
                    parts.extend(inner.elements.iter().map(|element| self.element(element)));
                }
            }
        }
        parts.into_iter().reduce(|text, part| Value::concatenate(&text, &part)).unwrap_or_default()
    }

    fn element(&mut self, element: &'a InterpolatedStringElement) -> Value {
        let field = match element {
            InterpolatedStringElement::Literal(literal) => return Value::text(literal),
            InterpolatedStringElement::Interpolation(field) => field,
        };
        let value = self.evaluate(&field.expression).derived();
        let specification = field.format_spec.iter().flat_map(|spec| &spec.elements);
        let last = specification.map(|element| self.element(element)).last();
        let numeric =
            last.is_some_and(|last| last.as_text().is_some_and(|s| s.ends_with(['d', 'f'])));
        if numeric { Value::default() } else { value }
    }

    pub(super) fn operate(&mut self, left: &'a Expr, op: Operator, right: &'a Expr) -> Value {
        let (left, right) = (self.evaluate(left), self.evaluate(right));
        match op {
            Operator::Mod if left.as_text().is_some_and(formats_only_numbers) => left.derived(),
            Operator::Add if left.items.is_some() => {
                let rest = right.items.as_deref().unwrap_or(std::slice::from_ref(&right));
                let items = left.items.iter().flat_map(|items| items.iter()).chain(rest);
                let mut sum = Value::mix([&left, &right]);
                sum.items = Value::list(items.cloned().collect()).items;
                sum
            }
            Operator::Add | Operator::Mod => Value::concatenate(&left, &right),
            Operator::Div => Value::join(&left, &right).named(PATH),
            // Repeating text, as in `"?" * count`, adds nothing to it.
            Operator::Mult if left.as_text().is_some() || left.items.is_some() => left.derived(),
            _ => Value::mix([&left, &right]),
        }
    }

    fn compare(&mut self, comparison: &'a ast::ExprCompare) -> Value {
        let left = self.evaluate(&comparison.left);
        let rest: Vec<_> = comparison.comparators.iter().map(|one| self.evaluate(one)).collect();
        if let ([CmpOp::Eq | CmpOp::NotEq], [other]) = (&*comparison.ops, &*comparison.comparators)
        {
            for (named, written, value) in
                [(&*comparison.left, other, &rest[0]), (other, &comparison.left, &left)]
            {
                let name = label(named).filter(|_| written.is_literal_expr());
                self.report(
                    comparison.range(),
                    name.and_then(|name| credentials::named(name, value)),
                );
            }
        }
        Value::default()
    }

    fn either(&mut self, choice: &'a ast::ExprIf) -> Value {
        self.evaluate(&choice.test);
        let [yes, no] = [(&choice.body, true), (&choice.orelse, false)].map(|(arm, holds)| {
            self.apart(|this| {
                this.assume(&choice.test, holds);
                this.evaluate(arm)
            })
        });
        yes.or(&no)
    }

    fn dictionary(&mut self, dictionary: &'a ast::ExprDict) -> Value {
        let mut contents = Value::default();
        for ast::DictItem { key, value } in &dictionary.items {
            let key = key.as_ref().map(|key| self.evaluate(key)).unwrap_or_default();
            let value = self.setting(key.as_text().unwrap_or_default(), value);
            contents = Value::mix([&contents, &key, &value]);
        }
        contents
    }

    fn lambda(&mut self, lambda: &'a ast::ExprLambda) -> Value {
        self.apart(|this| {
            for parameter in lambda.parameters.iter().flat_map(|all| all.iter()) {
                parameter.default().iter().for_each(|default| drop(this.evaluate(default)));
                this.scopes.set(parameter.name(), Value::from(Origin::Parameter, 0));
            }
            this.evaluate(&lambda.body)
        });
        Value::unknown()
    }

    fn comprehension(
        &mut self,
        generators: &'a [ast::Comprehension],
        key: Option<&'a Expr>,
        element: &'a Expr,
    ) -> Value {
        self.apart(|this| {
            for generator in generators {
                let item = this.evaluate(&generator.iter).derived();
                this.assign(&generator.target, item);
                for test in &generator.ifs {
                    this.evaluate(test);
                    this.assume(test, true);
                }
            }
            let key = key.map(|key| this.evaluate(key)).unwrap_or_default();
            Value::mix([&key, &this.evaluate(element)])
        })
    }

    /// Evaluates something whose bindings do not outlast it.
    fn apart(&mut self, evaluate: impl FnOnce(&mut Self) -> Value) -> Value {
        let mark = self.scopes.mark();
        let value = evaluate(self);
        self.scopes.undo(mark);
        value
    }
}

/// Evaluates the expressions directly under a node that needs no treatment of its own.
pub(super) struct Children<'s, 'a> {
    analyser: &'s mut Analyser<'a>,
    mixed: Value,
}

impl<'s, 'a> Children<'s, 'a> {
    pub(super) fn of(analyser: &'s mut Analyser<'a>) -> Self {
        Self { analyser, mixed: Value::default() }
    }
}

impl<'a> Visitor<'a> for Children<'_, 'a> {
    fn visit_expr(&mut self, expression: &'a Expr) {
        self.mixed = Value::mix([&self.mixed, &self.analyser.evaluate(expression)]);
    }
}

/// Whether each `%` of a template takes a number.
fn formats_only_numbers(template: &str) -> bool {
    template.replace("%%", "").split('%').skip(1).all(|field| {
        let modifier = |c: char| c.is_ascii_digit() || ".+- ".contains(c);
        field.trim_start_matches(modifier).starts_with(['d', 'i', 'f', 'x'])
    })
}
