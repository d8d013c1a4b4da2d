//! Evaluating a call: what its checks report, and what comes back.

use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

use super::analyser::{Analyser, Fact};
use super::call::Call;
use super::value::{Origin, Taint, Value};
use super::{origins, settings, sinks};

impl<'a> Analyser<'a> {
    pub(super) fn call(&mut self, node: &'a ast::ExprCall) -> Value {
        let call = self.prepare(node);
        self.report(node.range(), sinks::check(&call));
        self.report(node.range(), settings::check(&call));
        if let Expr::Attribute(method) = &*node.func
            && call.fills_receiver()
        {
            let added = match &call.positional[..] {
                [list] if call.method == "extend" => list.clone(),
                _ => Value::mix(call.arguments()),
            };
            self.add_to(&method.value, &call.receiver, &added);
        }
        if let ([owner, name, ..], true) = (&call.positional[..], call.callee.is(&["getattr"]))
            && let Some(name) = name.as_text()
        {
            return self.attribute(owner, name, &node.func).or(&Value::mix(&call.positional[2..]));
        }
        self.own_call(&call).unwrap_or_else(|| origins::result(&call))
    }

    fn prepare(&mut self, node: &'a ast::ExprCall) -> Call<'a> {
        let (callee, method, receiver) = match &*node.func {
            Expr::Attribute(method) => {
                let receiver = self.evaluate(&method.value);
                (
                    self.attribute(&receiver, &method.attr, &node.func),
                    method.attr.as_str(),
                    receiver,
                )
            }
            other => (self.evaluate(other), "", Value::default()),
        };
        let positional = node.arguments.args.iter().map(|one| self.evaluate(one)).collect();
        let keywords = node.arguments.keywords.iter().map(|keyword| {
            let name = keyword.arg.as_ref().map_or("", |name| name.as_str());
            (name, self.setting(name, &keyword.value))
        });
        let keywords = keywords.collect();
        Call { callee, method, receiver, positional, keywords }
    }

    /// For a function of this file: notes dangerous arguments, and gives the result if it is known.
    fn own_call(&mut self, call: &Call) -> Option<Value> {
        let mut results = Vec::new();
        for function in call.callee.names.iter().filter(|name| name.starts_with('@')) {
            let positional = (call.positional.iter().enumerate())
                .map(|(position, value)| (Fact::Positional(function.to_string(), position), value));
            let keywords = (call.keywords.iter())
                .map(|(name, value)| (Fact::Keyword(function.to_string(), (*name).into()), value));
            for (fact, value) in positional.chain(keywords) {
                let is_query = value.built && value.sql && value.worst().origin != Origin::Fixed;
                if value.worst().is_outside() || is_query {
                    self.learn(fact, value.derived().map(|_, t| Taint { always: false, ..t }));
                }
            }
            results.push(self.known(&Fact::Returned(function.to_string())));
        }
        // What the function returns of its parameters is, at this call, what is passed here.
        let passed = Value::mix(call.arguments());
        let mut results = results.into_iter().flatten().cloned();
        let first = results.next()?;
        Some(results.fold(first, |a, b| a.or(&b)).map(|hazard, taint| match taint.origin {
            Origin::Fixed => taint,
            _ if taint.always => taint,
            _ => passed.taint(hazard).max(Taint::UNKNOWN),
        }))
    }
}
