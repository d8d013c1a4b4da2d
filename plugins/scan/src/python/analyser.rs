//! Walks a module several times, so that what one function does can reach the others.

use std::collections::BTreeMap;

use ruff_python_ast::{Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::origins;
use super::rules::{Concern, Confidence, Rule};
use super::scopes::Scopes;
use super::value::{Literal, Origin, Value};
use crate::problem::clip;
use crate::text::Lines;

/// Each pass carries data across one more call, return or attribute.
const MOST_PASSES: usize = 5;

/// Something that holds beyond one function. Functions and classes have names such as `@Class.method`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fact {
    /// What callers pass to a function at a position, not counting `self`.
    Positional(String, usize),
    Keyword(String, String),
    Returned(String),
    Attribute(String),
    /// What functions assign to a variable that is not their own.
    Shared(String),
}

pub(super) struct Hit {
    pub(super) rule: Rule,
    pub(super) confidence: Confidence,
    pub(super) message: String,
    pub(super) line: usize,
    pub(super) end_line: usize,
    pub(super) source_line: Option<usize>,
}

/// A function whose body waits for the end of the scope around it, whose variables it sees.
struct Deferred<'a> {
    definition: &'a StmtFunctionDef,
    name: String,
    class: Option<String>,
    defaults: Vec<Option<Value>>,
}

pub(super) struct Analyser<'a> {
    lines: &'a Lines<'a>,
    pub(super) scopes: Scopes,
    /// The modules of each `from module import *`.
    pub(super) star_imports: Vec<&'a str>,
    /// The function whose body this is.
    pub(super) function: Option<String>,
    /// How many loops this is in.
    pub(super) loops: usize,
    /// The class in whose body this is directly.
    class: Option<String>,
    deferred: BTreeMap<TextSize, Deferred<'a>>,
    /// What the previous pass learned.
    known: &'a BTreeMap<Fact, Value>,
    learned: BTreeMap<Fact, Value>,
    hits: BTreeMap<(usize, Rule), Hit>,
}

impl<'a> Analyser<'a> {
    /// The module's findings: at most one for a line and a rule.
    pub(super) fn run(module: &[Stmt], lines: &Lines) -> Vec<Hit> {
        let (mut known, mut pass) = (BTreeMap::new(), 1);
        loop {
            let mut analyser = Analyser {
                lines,
                scopes: Scopes::default(),
                star_imports: Vec::new(),
                function: None,
                loops: 0,
                class: None,
                deferred: BTreeMap::new(),
                known: &known,
                learned: BTreeMap::new(),
                hits: BTreeMap::new(),
            };
            analyser.body(module);
            if analyser.learned == known || pass == MOST_PASSES {
                return analyser.hits.into_values().collect();
            }
            (known, pass) = (analyser.learned, pass + 1);
        }
    }

    pub(super) fn line(&self, node: &impl Ranged) -> usize {
        self.lines.at(node.start().to_usize())
    }

    pub(super) fn report(&mut self, at: TextRange, concerns: impl IntoIterator<Item = Concern>) {
        for Concern { rule, confidence, message, source_line } in concerns {
            let (line, end_line) = (self.line(&at), self.lines.at(at.end().to_usize()));
            if self.hits.get(&(line, rule)).is_none_or(|hit| hit.confidence < confidence) {
                let message = clip(&message, 300);
                let hit = Hit { rule, confidence, message, line, end_line, source_line };
                self.hits.insert((line, rule), hit);
            }
        }
    }

    pub(super) fn known(&self, fact: &Fact) -> Option<&'a Value> {
        self.known.get(fact)
    }

    pub(super) fn learn(&mut self, fact: Fact, value: Value) {
        self.learned.entry(fact).and_modify(|so_far| *so_far = so_far.or(&value)).or_insert(value);
    }

    /// Notes what the current function returns or yields.
    pub(super) fn give_back(&mut self, value: Value) {
        if let Some(function) = self.function.clone() {
            self.learn(Fact::Returned(function), value);
        }
    }

    /// Walks the body of a module or a function, and then the functions that it defines.
    fn body(&mut self, statements: &'a [Stmt]) {
        self.block(statements);
        for function in std::mem::take(&mut self.deferred).into_values() {
            self.scopes.enter();
            self.bind_parameters(&function);
            self.function = Some(function.name);
            self.body(&function.definition.body);
            self.scopes.leave();
        }
    }

    fn qualify(&self, name: &str) -> String {
        match self.class.as_ref().or(self.function.as_ref()) {
            Some(outer) => clip(&format!("{outer}.{name}"), 200),
            None => clip(&format!("@{name}"), 200),
        }
    }

    pub(super) fn define_function(&mut self, definition: &'a StmtFunctionDef) {
        for decorator in &definition.decorator_list {
            self.evaluate(&decorator.expression);
        }
        let defaults = (definition.parameters.iter_non_variadic_params())
            .map(|parameter| Some(self.setting(parameter.name(), parameter.default()?)))
            .collect();
        let name = self.qualify(&definition.name);
        self.scopes.set(&definition.name, Value::unknown().named(&name));
        let deferred = Deferred { definition, name, class: self.class.clone(), defaults };
        self.deferred.insert(definition.start(), deferred);
    }

    /// A class and its instances share one name.
    pub(super) fn define_class(&mut self, definition: &'a StmtClassDef) {
        let name = self.qualify(&definition.name);
        let mut class = Value::unknown().named(&name);
        self.learn(Fact::Returned(name.clone()), class.clone());
        for decorator in &definition.decorator_list {
            self.evaluate(&decorator.expression);
        }
        for base in definition.arguments.iter().flat_map(|all| all.iter_source_order()) {
            let base = self.evaluate(base.value());
            if base.ends_with(&["SafeLoader"]) {
                class = class.named("yaml.SafeLoader");
            } else if base.ends_with(&["HTTPRequestHandler"]) {
                for part in ["headers", "path", "rfile"] {
                    let remote = Value::from(Origin::Remote, self.line(definition));
                    self.learn_attribute(format!("{name}.{part}"), remote);
                }
            }
        }
        self.scopes.enter();
        let outer = self.class.replace(name.clone());
        self.block(&definition.body);
        self.class = outer;
        for (attribute, value) in self.scopes.leave() {
            self.learn_attribute(format!("{name}.{attribute}"), value);
        }
        self.scopes.set(&definition.name, class);
    }

    pub(super) fn learn_attribute(&mut self, name: String, value: Value) {
        // An empty attribute is one that a subclass or a caller fills in.
        let empty = value.literal == Some(Literal::None) || value.as_text() == Some("");
        self.learn(Fact::Attribute(name), if empty { Value::unknown() } else { value.stored() });
    }

    fn bind_parameters(&mut self, function: &Deferred) {
        let Deferred { definition, name, class, defaults } = function;
        let called = name.strip_suffix(".__init__").unwrap_or(name);
        let is_handler = origins::is_handler(definition);
        let mut position = 0;
        for (parameter, default) in definition.parameters.iter_non_variadic_params().zip(defaults) {
            let id = parameter.name().as_str();
            if let (Some(class), 0, "self" | "cls") = (class, position, id) {
                self.scopes.set(id, Value::unknown().named(class));
                continue;
            }
            let mut value = origins::parameter(parameter, is_handler, self.line(parameter));
            let passed = [
                self.known(&Fact::Positional(called.to_owned(), position)),
                self.known(&Fact::Keyword(called.to_owned(), id.to_owned())),
                default.as_ref(),
            ];
            if value.worst().origin != Origin::Fixed {
                value = passed.into_iter().flatten().fold(value, |value, other| value.or(other));
            }
            self.scopes.set(id, value);
            position += 1;
        }
        for rest in [&definition.parameters.vararg, &definition.parameters.kwarg] {
            if let Some(parameter) = rest.as_deref() {
                self.scopes.set(&parameter.name, Value::from(Origin::Parameter, 0));
            }
        }
    }
}
