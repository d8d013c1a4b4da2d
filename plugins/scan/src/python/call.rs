//! A call, and what is passed in it.

use super::value::Value;

/// Methods that put their arguments into their receiver.
const ADDERS: &[&str] = &["add", "append", "extend", "insert", "setdefault", "update"];

/// A call, with everything in it evaluated.
pub(super) struct Call<'a> {
    pub(super) callee: Value,
    /// `name` in `receiver.name()`, and otherwise empty.
    pub(super) method: &'a str,
    pub(super) receiver: Value,
    pub(super) positional: Vec<Value>,
    /// A `**mapping` has the empty name.
    pub(super) keywords: Vec<(&'a str, Value)>,
}

impl Call<'_> {
    pub(super) fn keyword(&self, names: &[&str]) -> Option<&Value> {
        self.keywords.iter().find(|(name, _)| names.contains(name)).map(|(_, value)| value)
    }

    pub(super) fn argument(&self, position: usize, names: &[&str]) -> Option<&Value> {
        self.keyword(names).or(self.positional.get(position))
    }

    pub(super) fn arguments(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value))
    }

    /// A module, such as `numpy` in `numpy.append()`, is no container.
    pub(super) fn fills_receiver(&self) -> bool {
        let is_object = self.receiver.names.iter().all(|name| name.ends_with("()"));
        is_object && ADDERS.contains(&self.method) || self.callee.is(&["io.StringIO().write"])
    }

    /// The callee, for a message.
    pub(super) fn title(&self) -> String {
        let mut imported = self.callee.names.iter().filter(|name| !name.contains(['@', '(']));
        imported
            .next()
            .map_or_else(|| format!("`.{}()`", self.method), |name| format!("`{name}()`"))
    }
}
