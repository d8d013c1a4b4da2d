//! `((...))`, in which bashkit takes most expansions with an operator for 0.

use super::Rewriter;
use super::operands::identifier;

impl Rewriter<'_> {
    /// Reads `((...))`, if that is next.
    pub(super) fn arithmetic(&mut self) -> Option<String> {
        let source = self.cursor.take_arithmetic()?;
        let text = self.in_arithmetic(source);
        self.substitutions += usize::from(text.contains("$("));
        Some(text)
    }

    /// The same expression, as bashkit takes it in `((...))`.
    pub(super) fn in_arithmetic(&self, source: &str) -> String {
        self.of_part(source).with_substitutions().unwrap_or_else(|| source.to_owned())
    }

    /// Reads all that is left, with a substitution for each expansion that bashkit would misread.
    fn with_substitutions(&mut self) -> Option<String> {
        let mut text = String::new();
        while self.cursor.peek().is_some() {
            let start = self.cursor;
            let piece = self.piece(true)?;
            let source = self.cursor.since(start);
            if source.starts_with("${") && !is_known(source) {
                text += &self.substituted(&piece);
            } else {
                text += if source.starts_with("$((") { &piece } else { source };
            }
        }
        Some(text)
    }
}

/// Whether bashkit gets a `${...}` right in arithmetic.
fn is_known(expansion: &str) -> bool {
    let inside = expansion.trim_start_matches(['$', '{', '#']);
    let mut rest = &inside[identifier(inside).len()..];
    if rest.starts_with('[') {
        rest = rest.split_once(']').map_or(rest, |(_, after)| after);
    }
    let has_operator = [":-", "#", "%"].iter().any(|operator| rest.starts_with(operator));
    let is_plain = rest == "}" || (has_operator && !rest.contains(['$', '"', '\'', '\\']));
    is_plain && !inside.contains("${") && !inside.contains("$(")
}
