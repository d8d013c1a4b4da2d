//! Answers with several parts: lists, sets, and the values of several variables.

use super::brackets::{enclosed, split};
use super::form::{Form, Solved};
use super::names::{self, clash, letters};
use super::numeral::ungrouped;
use super::{Math, Reading};
use crate::answer::markup::SET;

/// The texts of the answers in a list such as `1, 2 and 3`, `\{1, 2\}` or `±2`.
///
/// `45,135` is one number, unless reading it as two gives just the `wanted` number of answers.
pub(in crate::answer) fn items(text: &str, wanted: usize) -> Vec<String> {
    if text.parse::<i64>().is_ok() {
        return vec![text.to_owned()];
    }
    let joined = separated(&ungrouped(text));
    match joined.len() < wanted {
        true => Some(separated(text)).filter(|apart| apart.len() == wanted).unwrap_or(joined),
        false => joined,
    }
}

fn separated(text: &str) -> Vec<String> {
    if Solved::read(text).is_some() {
        return vec![text.to_owned()];
    }
    let named = text.split_once(['∈', '=']).filter(|(name, _)| names::name(name).is_some());
    let set = named.map_or(text, |(_, set)| set.trim());
    let is_braced = |inner: &&str| set.starts_with(SET[0]) || split(inner, &[","]).len() > 1;
    let has_members = |inner: &&str| !inner.is_empty() && split(inner, &["|", ":"]).len() == 1;
    let members =
        enclosed(set, &[SET[0], '{'], &[SET[1], '}']).filter(is_braced).filter(has_members);
    let mut items = Vec::new();
    for part in split(members.unwrap_or(text), &[",", ";", " and ", " or "]) {
        let part = part.strip_prefix("and ").or(part.strip_prefix("or ")).unwrap_or(part).trim();
        // Whether two `±` go together is not said.
        if part.matches('±').count() == 1 {
            items.push(part.replace('±', "+").replace('∓', "-"));
            items.push(part.replace('±', "-").replace('∓', "+"));
        } else if !part.is_empty() {
            items.push(part.to_owned());
        }
    }
    items
}

impl Math {
    /// The names of these answers, if each is the value of another variable, as in `a = 1, b = 2`.
    ///
    /// `x_1` and `x_2` are roots of one equation, which have no order.
    pub(in crate::answer) fn unknowns(answers: &[&Self]) -> Option<Vec<String>> {
        let names: Vec<String> =
            answers.iter().map(|one| one.name.clone()).collect::<Option<_>>()?;
        let differs = |at: usize| names[..at].iter().all(|earlier| clash(earlier, &names[at]));
        let are_roots = names.iter().all(|name| letters(name) == "x");
        (names.len() > 1 && !are_roots && (1..names.len()).all(differs)).then_some(names)
    }

    /// The parts of a tuple.
    pub(in crate::answer) fn parts(&self) -> Option<Vec<Self>> {
        let Form::Ordered(brackets, parts) = &self.readings[0].form else { return None };
        let list = self.name.as_deref().and_then(|name| enclosed(name, &['('], &[')']));
        let mut names = list.into_iter().flat_map(|list| list.split(',')).map(names::name);
        let part = |form: &Form| Self {
            readings: vec![Reading::of(form.clone())],
            name: names.next().flatten(),
        };
        (brackets == "()" && parts.len() > 1).then(|| parts.iter().map(part).collect())
    }

    /// The tuple that `y = 2, x = 1` stands for. Its order is that of the expected names, or the alphabet's.
    pub(in crate::answer) fn tuple(answers: &[&Self], expected: &[Self]) -> Option<Self> {
        let mut answers = answers.to_vec();
        let place = |one: &&Self| expected.iter().position(|part| part.name == one.name);
        let is_named = expected.iter().any(|part| part.name.is_some());
        answers.sort_by_key(|one| (place(one), one.name.clone()));
        let names: Vec<&str> =
            answers.iter().map(|one| one.name.as_deref()).collect::<Option<_>>()?;
        if names.windows(2).any(|pair| pair[0] == pair[1])
            || (is_named && place(answers.first()?).is_none())
        {
            return None;
        }
        let parts = answers.iter().map(|one| one.readings[0].form.clone()).collect();
        Some(Self { readings: vec![Reading::of(Form::Ordered("()".into(), parts))], name: None })
    }

    /// Gives it this name, unless it has one.
    pub(in crate::answer) fn name_by_default(&mut self, name: &str) {
        self.name.get_or_insert_with(|| name.to_owned());
    }
}
