//! Applies a schema to a value: references, and the keywords that have subschemas.

use fumehood_sdk::anyhow;

use super::assertions::{self, count};
use super::index::{Index, Target};
use super::keywords::{Dialect, Draft};
use crate::data::{Data, Json, Place};
use crate::fault::{Report, Stop, quoted};

const MAX_DEPTH: usize = 400;

pub(super) struct Evaluator<'a> {
    index: &'a Index<'a>,
    report: &'a mut Report,
    /// The schemas being applied, outermost first, with their resources and values.
    stack: Vec<(usize, &'a Json, *const Json)>,
    /// Whether a subschema is only being tried, so that its faults are not the instance's.
    quiet: bool,
}

/// One schema at one value.
struct Visit<'a, 'v> {
    schema: &'a Json,
    dialect: Dialect,
    value: &'v Json,
    place: &'v Place<'v>,
    valid: bool,
    /// Which of the value's items or members have been evaluated. Empty means none.
    seen: Vec<bool>,
}

impl<'a> Visit<'a, '_> {
    fn keyword(&self, name: &str) -> Option<&'a Json> {
        self.schema.get(name).filter(|_| self.dialect.form(name).is_some())
    }

    fn mark(&mut self, child: usize) {
        if self.seen.len() <= child {
            self.seen.resize(child + 1, false);
        }
        self.seen[child] = true;
    }

    fn merge(&mut self, seen: &[bool]) {
        (0..seen.len()).rev().filter(|&child| seen[child]).for_each(|child| self.mark(child));
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(index: &'a Index<'a>, report: &'a mut Report) -> Self {
        Self { index, report, stack: Vec::new(), quiet: false }
    }

    fn fail(&mut self, visit: &mut Visit<'_, '_>, message: &str) {
        visit.valid = false;
        if !self.quiet {
            self.report.add(visit.value.line, || visit.place.says(message));
        }
    }

    /// Whether the value is valid, and which of its children were evaluated.
    pub(super) fn apply(
        &mut self,
        schema: &'a Json,
        value: &Json,
        place: &Place<'_>,
    ) -> Result<(bool, Vec<bool>), Stop> {
        let home = self.index.home(schema);
        let dialect = self.index.resources[home].dialect;
        let mut visit = Visit { schema, dialect, value, place, valid: true, seen: Vec::new() };
        if matches!(schema.data, Data::Bool(false)) {
            self.fail(&mut visit, "this is not allowed");
        }
        let mut here = self.stack.iter().rev().take_while(|frame| std::ptr::eq(frame.2, value));
        if here.any(|frame| std::ptr::eq(frame.1, schema)) {
            return Err(anyhow!(
                "the schema's references go round in a circle without descending into the value"
            )
            .into());
        }
        if self.stack.len() == MAX_DEPTH {
            return Err(value
                .fault(format!("nested over the limit of {MAX_DEPTH} levels of schemas"))
                .into());
        }
        self.stack.push((home, schema, value));
        // Until 2019-09, a reference hides its siblings.
        let only_reference = dialect.draft < Draft::Y2019 && schema.get("$ref").is_some();
        for (keyword, rule) in schema.members().unwrap_or_default() {
            let wanted = (visit.valid || !self.quiet) && (!only_reference || keyword == "$ref");
            if wanted && dialect.form(keyword).is_some() {
                if let Some(message) = assertions::fault(self.index, schema, keyword, rule, value) {
                    self.fail(&mut visit, &message);
                }
                self.in_place(&mut visit, keyword, rule)?;
            }
        }
        if !only_reference && (visit.valid || !self.quiet) {
            match &value.data {
                Data::Array(items) => self.items(&mut visit, items)?,
                Data::Object(members) => self.members(&mut visit, members)?,
                _ => {}
            }
        }
        self.stack.pop();
        Ok((visit.valid, visit.seen))
    }

    /// Applies a subschema that must hold.
    fn require(&mut self, visit: &mut Visit<'a, '_>, schema: &'a Json) -> Result<(), Stop> {
        let (valid, seen) = self.apply(schema, visit.value, visit.place)?;
        visit.valid &= valid;
        visit.merge(&seen);
        Ok(())
    }

    /// Applies a subschema that may fail. If it holds, returns what it evaluated.
    fn attempt(&mut self, schema: &'a Json, value: &Json) -> Result<Option<Vec<bool>>, Stop> {
        let quiet = std::mem::replace(&mut self.quiet, true);
        let (valid, seen) = self.apply(schema, value, &Place::Root)?;
        self.quiet = quiet;
        Ok(valid.then_some(seen))
    }

    fn in_place(
        &mut self,
        visit: &mut Visit<'a, '_>,
        keyword: &str,
        rule: &'a Json,
    ) -> Result<(), Stop> {
        match keyword {
            "$ref" | "$dynamicRef" | "$recursiveRef" => match self.index.target(rule) {
                Target::Schema(target) if keyword == "$ref" => self.require(visit, target)?,
                Target::Schema(target) => self.require(visit, self.dynamic(rule, target))?,
                Target::Standard(dialect) => {
                    if let Err((_, message)) = dialect.check_all(visit.value, &Place::Root) {
                        self.fail(visit, &message);
                    }
                    for (child, (name, _)) in
                        visit.value.members().unwrap_or_default().iter().enumerate()
                    {
                        if name == "default" || dialect.form(name).is_some() {
                            visit.mark(child);
                        }
                    }
                }
            },
            "allOf" => rule.children().try_for_each(|inner| self.require(visit, inner))?,
            "anyOf" | "oneOf" => {
                let mut fitting = 0;
                for inner in rule.children() {
                    if let Some(seen) = self.attempt(inner, visit.value)? {
                        fitting += 1;
                        visit.merge(&seen);
                    }
                }
                if fitting == 0 || (fitting > 1 && keyword == "oneOf") {
                    let (value, all) = (visit.value.shown(), rule.children().count());
                    self.fail(
                        visit,
                        &format!("{value} fits {fitting} of the {all} schemas in `{keyword}`"),
                    );
                }
            }
            "not" if self.attempt(rule, visit.value)?.is_some() => {
                self.fail(visit, &format!("{} fits the schema in `not`", visit.value.shown()));
            }
            "if" => {
                let seen = self.attempt(rule, visit.value)?;
                visit.merge(seen.as_deref().unwrap_or_default());
                if let Some(branch) = visit.keyword(if seen.is_some() { "then" } else { "else" }) {
                    self.require(visit, branch)?;
                }
            }
            "dependentSchemas" | "dependencies" => {
                for (name, inner) in rule.members().unwrap_or_default() {
                    if inner.items().is_none() && visit.value.get(name).is_some() {
                        self.require(visit, inner)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A reference to a dynamic anchor goes to the outermost one of that name.
    fn dynamic(&self, reference: &Json, target: &'a Json) -> &'a Json {
        let anchor =
            reference.text().and_then(|text| text.split_once('#')).map(|(_, anchor)| anchor);
        let find = |home: usize| self.index.resources[home].dynamic.get(anchor?).copied();
        let outermost = || self.stack.iter().find_map(|frame| find(frame.0));
        find(self.index.home(target)).and_then(|_| outermost()).unwrap_or(target)
    }

    fn child(
        &mut self,
        visit: &mut Visit<'a, '_>,
        schema: &'a Json,
        position: usize,
        value: &Json,
        place: &Place<'_>,
    ) -> Result<(), Stop> {
        if visit.valid || !self.quiet {
            visit.valid &= self.apply(schema, value, place)?.0;
        }
        visit.mark(position);
        Ok(())
    }

    fn items(&mut self, visit: &mut Visit<'a, '_>, items: &[Json]) -> Result<(), Stop> {
        let (prefix, rest) = match visit.keyword("items") {
            Some(list) if list.items().is_some() => (Some(list), visit.keyword("additionalItems")),
            rest => (visit.keyword("prefixItems"), rest),
        };
        let prefix = prefix.and_then(Json::items).unwrap_or_default();
        let (contains, unevaluated) =
            (visit.keyword("contains"), visit.keyword("unevaluatedItems"));
        let mut contained = 0;
        for (position, item) in items.iter().enumerate() {
            if let Some(schema) = contains
                && self.attempt(schema, item)?.is_some()
            {
                contained += 1;
                if visit.dialect.draft == Draft::Y2020 {
                    visit.mark(position);
                }
            }
            let unevaluated = unevaluated.filter(|_| visit.seen.get(position) != Some(&true));
            if let Some(schema) = prefix.get(position).or(rest).or(unevaluated) {
                self.child(visit, schema, position, item, &Place::Item(visit.place, position))?;
            }
        }
        let least = visit.keyword("minContains").map_or(1, count);
        let most = visit.keyword("maxContains").map_or(usize::MAX, count);
        if contains.is_some() && !(least..=most).contains(&contained) {
            let (words, limit) = if contained < least { ("least", least) } else { ("most", most) };
            self.fail(
                visit,
                &format!(
                    "expected at {words} {limit} items that fit `contains`, found {contained}"
                ),
            );
        }
        Ok(())
    }

    fn members(
        &mut self,
        visit: &mut Visit<'a, '_>,
        members: &[(String, Json)],
    ) -> Result<(), Stop> {
        let [named, patterns, additional, unevaluated, names] = [
            "properties",
            "patternProperties",
            "additionalProperties",
            "unevaluatedProperties",
            "propertyNames",
        ]
        .map(|keyword| visit.keyword(keyword));
        let index = self.index;
        for (position, (name, value)) in members.iter().enumerate() {
            let matching = (patterns.and_then(Json::members).unwrap_or_default().iter())
                .filter(|(pattern, _)| index.patterns[pattern.as_str()].find(name).is_some())
                .map(|(_, schema)| schema);
            let mut schemas: Vec<&Json> =
                named.and_then(|named| named.get(name)).into_iter().chain(matching).collect();
            if schemas.is_empty() {
                schemas.extend(
                    additional.or(unevaluated.filter(|_| visit.seen.get(position) != Some(&true))),
                );
            }
            for schema in schemas {
                self.child(visit, schema, position, value, &Place::Member(visit.place, name))?;
            }
            if let Some(schema) = names
                && self
                    .attempt(schema, &Json { line: value.line, data: Data::Text(name.clone()) })?
                    .is_none()
            {
                self.fail(
                    visit,
                    &format!("the name {} does not fit `propertyNames`", quoted(name)),
                );
            }
        }
        Ok(())
    }
}
