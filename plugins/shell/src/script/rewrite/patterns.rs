//! Patterns, in `${x#PATTERN}`, `${x/PATTERN/TEXT}`, `case` and `[[`.
//!
//! bashkit gives up in silence on long values, and on short ones if the pattern is extended. What it gets
//! right on short values is left to it, since that is quicker, and is checked if the value is long.

use super::Rewriter;
use super::operands::{self, Kind, Piece, identifier};
use super::parameters::Subject;
use super::requests::{self, PATTERN, TEXT};

/// The most characters in which bashkit looks for a prefix or a suffix, if the pattern is not simple.
const MOST_SEARCHED: usize = 9_999;
/// A number of characters that fit in the 10 MiB which bashkit allows a replacement's result.
const MOST_REPLACED: usize = 2_000_000;

impl Rewriter<'_> {
    /// Reads the rest of an expansion whose operator takes a pattern.
    pub(super) fn edit(&mut self, subject: &Subject<'_>, operator: &str) -> Option<Piece> {
        let replaces = operator.starts_with('/');
        // A pattern cannot be empty after `//`, so a third slash belongs to it.
        let slash = if operator == "//" { self.cursor.take_any(&["/"]) } else { None };
        let mut pattern = Vec::from_iter(slash.map(|c| Piece::new(Kind::Literal(c.into()), r"\/")));
        pattern.extend(self.operand(if replaces { &['/', '}'] } else { &['}'] }, false)?);
        self.cursor.take_any(&["/"]);
        let text = self.operand(&['}'], false)?;
        self.cursor.take_any(&["}"])?;

        let name = subject.text();
        let assignments = format!(
            "{PATTERN}={} {TEXT}={}",
            operands::assigned_pattern(&pattern),
            operands::assigned_text(&text)
        );
        let mut rest = native_rest(operator, &pattern, &text);
        if let Some(list) = subject.list() {
            let guard = self.guard_of_list(&list, operator, &rest, &assignments);
            return Some(Piece { guard, ..Piece::new(Kind::Other, format!("${{{name}{rest}}}")) });
        }
        let is_hard = is_hard_to_remove(&pattern) && !replaces;
        let may_give_up = replaces || is_hard;
        let is_misread = pattern.iter().chain(&text).any(|piece| is_misread(piece, replaces));
        let is_ours =
            is_misread || self.is_extended(&pattern) || (may_give_up && !subject.is_plain());
        if is_ours && !subject.has_effects() {
            let args = format!(r#"'{operator}' "${PATTERN}" "${TEXT}" "${{{name}}}""#);
            return Some(Piece::new(Kind::Other, self.whole_answer(&assignments, "edit", &args)));
        }

        let mut condition = match operator {
            "//" => format!("(1+${{#{name}}})*(1+{})>{MOST_REPLACED}", length_of(&text)),
            _ if replaces => format!("${{#{name}}}+{}>{MOST_REPLACED}", length_of(&text)),
            _ => format!("${{#{name}}}>{MOST_SEARCHED}"),
        };
        // A replacement is found by a regular expression, which searches any length.
        if is_hard
            && operator.len() == 2
            && !rest.contains(['/', '$', '"'])
            && !self.may_ignore_case
        {
            rest = format!("/{}/", &rest[1..]);
            condition = format!("${{#{name}}}>{MOST_REPLACED}");
        }
        let mut guard = operands::guards(&pattern);
        if may_give_up && !subject.has_effects() {
            let check = self.check(&name, "1", operator, &rest, &assignments);
            guard += &requests::only_if(&condition, &check);
        }
        let is_plain = subject.is_plain() && !(replaces && rest.contains('"'));
        let kind = if is_plain { Kind::Plain } else { Kind::Other };
        Some(Piece { guard, ..Piece::new(kind, format!("${{{name}{rest}}}")) })
    }

    /// The guard of an expansion of all of an array. Inside its quotes that would make a word of no values.
    pub(super) fn guard_of_list(
        &mut self,
        list: &str,
        operator: &str,
        rest: &str,
        assignments: &str,
    ) -> String {
        let check = self.check(list, &format!("${{#{list}}}"), operator, rest, assignments);
        if !self.splits {
            return check;
        }
        self.end_of_word += &check;
        String::new()
    }

    /// A request that ends the script unless bashkit gets an expansion of this many values right.
    fn check(
        &mut self,
        name: &str,
        count: &str,
        operator: &str,
        rest: &str,
        assignments: &str,
    ) -> String {
        let edit = format!(r#"'{name}' '{operator}' "${{{PATTERN}-}}" "${{{TEXT}-}}""#);
        self.request(
            assignments,
            &format!(r#"check {edit} {count} "${{{name}}}" "${{{name}{rest}}}""#),
        )
    }

    /// What stands for an extended pattern of `case` or `[[`: one that matches everything or nothing.
    pub(super) fn decided(&mut self, keyword: &str, word: &str, pattern: &str) -> Option<String> {
        if !pattern.contains(['(', '$']) {
            return None;
        }
        let pieces = self.of_part(pattern).operand(&[], false)?;
        let assignments =
            format!("{PATTERN}={} {TEXT}={word}", operands::assigned_pattern(&pieces));
        let request = format!(r#"match '{keyword}' "${PATTERN}" "${TEXT}""#);
        self.is_extended(&pieces).then(|| self.request(&assignments, &request))
    }

    fn is_extended(&self, pattern: &[Piece]) -> bool {
        let text = operands::unquoted_text(pattern);
        ["@(", "?(", "*(", "+(", "!("].iter().any(|opening| text.contains(opening))
            || (self.may_extend_globs && operands::has_unquoted_expansion(pattern))
    }
}

/// A group that matches what `+([SET])` or `*([SET])` does, which bashkit repeats only 24 times in a name.
pub(super) fn without_repeats(kind: char, group: &str) -> Option<String> {
    let set = group.strip_prefix("([")?.strip_suffix("])")?;
    if set.replace(":]", "").contains([']', '|']) {
        return None;
    }
    let others = set.strip_prefix(['!', '^']).map_or(format!("!{set}"), str::to_owned);
    match kind {
        '*' => Some(format!("!(*[{others}]*)")),
        '+' => Some(format!("!(|*[{others}]*)")),
        _ => None,
    }
}

/// Whether bashkit may have to try each prefix or suffix in turn.
fn is_hard_to_remove(pattern: &[Piece]) -> bool {
    let text = operands::unquoted_text(pattern);
    let stars = text.matches('*').count();
    stars > 1
        || (stars > 0 && text.contains(['?', '[']))
        || operands::has_unquoted_expansion(pattern)
}

/// Whether bashkit gets this piece of a pattern or of a replacement wrong, however short the value.
fn is_misread(piece: &Piece, replaces: bool) -> bool {
    match &piece.kind {
        Kind::Literal(value) => {
            let has_single_quotes = piece.text.contains('\'') && value.contains(['/', '"', '\'']);
            has_single_quotes || value.contains(['\\', '{', '}', '$', '`'])
        }
        Kind::Quote => false,
        Kind::Escapes => piece.text.contains(r"\\") || piece.text.contains(['/', '{', '}']),
        Kind::Variable(name) => replaces && name.len() > 1 && name.starts_with(char::is_numeric),
        Kind::Arithmetic => replaces && piece.text.contains(['/', '{']),
        Kind::Element | Kind::Plain => replaces,
        Kind::List | Kind::Substitution | Kind::Other => true,
    }
}

/// An operator with its operands, as bashkit takes them.
fn native_rest(operator: &str, pattern: &[Piece], text: &[Piece]) -> String {
    if !operator.starts_with('/') {
        return operator.to_owned() + &String::from_iter(pattern.iter().map(Piece::inner_text));
    }
    let pattern = without_braces(pattern);
    // After `//`, neither is an anchor.
    let escape = if pattern.starts_with(['#', '%']) { r"\" } else { "" };
    format!("{operator}{escape}{pattern}/{}", without_braces(text))
}

/// The pieces with `$NAME` for `${NAME}`, at whose brace bashkit would end a replacement.
fn without_braces(pieces: &[Piece]) -> String {
    let mut text = String::new();
    let mut follows_name = false;
    for piece in pieces {
        if follows_name && !identifier(&piece.text).is_empty() {
            text += r#""""#;
        }
        follows_name = matches!(piece.kind, Kind::Variable(_));
        text += &match &piece.kind {
            Kind::Variable(name) => format!("${name}"),
            _ => piece.text.clone(),
        };
    }
    text
}

/// An arithmetic expression for no fewer characters than the pieces give.
fn length_of(pieces: &[Piece]) -> String {
    let mut sum = pieces.iter().map(|piece| piece.text.len()).sum::<usize>().to_string();
    for piece in pieces {
        if let Kind::Variable(name) = &piece.kind
            && !identifier(name).is_empty()
        {
            sum += &format!("+${{#{name}}}");
        }
    }
    sum
}
