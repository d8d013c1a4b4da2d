//! Expansions such as `${x##PATTERN}`, of which bashkit gives up on some in silence if `x` is long.

use super::Rewriter;

/// The most characters in which bashkit looks for a prefix or a suffix, if the pattern is not simple.
const MOST_SEARCHED: usize = 9_999;
/// The most characters in which it replaces.
const MOST_REPLACED: usize = 10_000_000;

impl Rewriter<'_> {
    /// Reads `${...}`.
    pub(super) fn parameter(&mut self) -> Option<String> {
        self.cursor.take(2);
        let name = self.cursor.take(name_length(self.cursor.rest()));
        let operator = self.cursor.take_any(&["##", "%%", "#", "%", "/"]).unwrap_or_default();
        let mut operand = String::new();
        let mut unquoted = String::new();
        while self.cursor.peek()? != '}' {
            let piece = self.piece(false)?;
            if piece.len() == 1 {
                unquoted += &piece;
            }
            operand += &piece;
        }
        self.cursor.take(1);
        let whole = format!("${{{name}{operator}{operand}}}");
        let stars = unquoted.matches('*').count();
        let is_hard = stars > 1
            || has_extended_glob(&unquoted)
            || (stars > 0 && unquoted.contains(['?', '[']));
        // A replacement is found by a regular expression, which has no such limit.
        let can_replace = !operand.contains(['/', '(']) && !self.may_ignore_case;
        Some(match operator {
            _ if name.is_empty() => whole,
            "##" | "%%" if is_hard && can_replace => {
                format!("${{{name}/{}{operand}/}}{}", &operator[1..], guard(name, MOST_REPLACED))
            }
            "#" | "##" | "%" | "%%" if is_hard => guard(name, MOST_SEARCHED) + &whole,
            "/" if has_extended_glob(&unquoted) => guard(name, MOST_SEARCHED) + &whole,
            "/" => whole + &guard(name, MOST_REPLACED),
            _ => whole,
        })
    }
}

fn has_extended_glob(pattern: &str) -> bool {
    ["@(", "?(", "*(", "+(", "!("].iter().any(|opening| pattern.contains(opening))
}

/// The length of the name at the start of an expansion, with its subscript if that is plain.
fn name_length(text: &str) -> usize {
    let after = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let subscript = after.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    match subscript.filter(|(inside, _)| !inside.contains(['[', '{', '(', '"', '\'', '+', '-'])) {
        Some((_, rest)) => text.len() - rest.len(),
        None => text.len() - after.len(),
    }
}

/// An expansion that is empty, but fails with a message if a variable has more characters than this.
fn guard(name: &str, most: usize) -> String {
    if name.contains('[') {
        return String::new();
    }
    format!("${{{name}:0:${{#{name}}}<={most}?0:too_long_for_a_pattern_here_so_use_sed/0}}")
}
