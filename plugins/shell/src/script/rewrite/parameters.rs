//! `${...}`. Inside one, bashkit leaves out many expansions and misreads many quotes, all in silence.

use super::Rewriter;
use super::operands::{self, Kind, Piece, identifier};
use super::requests::TEXT;

const DEFAULT_OPERATORS: [&str; 8] = [":-", ":+", ":=", ":?", "-", "+", "=", "?"];
/// Each operator comes before those that it starts with.
const EDIT_OPERATORS: [&str; 8] = ["##", "%%", "#", "%", "//", "/#", "/%", "/"];
/// The characters before which bashkit leaves a backslash, if they are quoted in a default value.
const PATTERN_CHARS: [char; 9] = ['*', '?', '[', ']', '(', ')', '|', '+', '@'];
/// The characters that may not mean themselves between double quotes in a default value.
const SYNTAX_CHARS: [char; 8] = ['"', '\'', '\\', '$', '`', '{', '}', '!'];
/// The variables that hold a subscript or an offset, and a length.
const KEY: &str = "_fumehood_key";
const LENGTH: &str = "_fumehood_length";

/// What an expansion is of.
pub(super) struct Subject<'a> {
    /// `#`, `!` or nothing.
    prefix: &'a str,
    name: &'a str,
    /// The subscript with its brackets, or nothing.
    subscript: &'a str,
}

impl Subject<'_> {
    pub(super) fn text(&self) -> String {
        [self.prefix, self.name, self.subscript].concat()
    }

    /// The name that gives each value as a word, if it is all of an array or of the arguments.
    pub(super) fn list(&self) -> Option<String> {
        let is_list = matches!(self.name, "@" | "*") || matches!(self.subscript, "[@]" | "[*]");
        (is_list && self.prefix.is_empty()).then(|| self.text().replace('*', "@"))
    }

    /// Whether its subscript may change a variable, and so must be worked out once, in this shell.
    pub(super) fn has_effects(&self) -> bool {
        ["++", "--", "="].iter().any(|sign| self.subscript.contains(sign))
    }

    /// Whether it is one value that bashkit can also find inside another expansion.
    pub(super) fn is_plain(&self) -> bool {
        let has_syntax = self.subscript.contains(['"', '\'', '{', '(', '\\']);
        self.prefix.is_empty() && self.list().is_none() && !self.has_effects() && !has_syntax
    }
}

impl<'a> Rewriter<'a> {
    /// Reads `${...}` where it is a part of a word.
    pub(super) fn parameter(&mut self, is_in_quotes: bool) -> Option<String> {
        let piece = self.expansion(is_in_quotes)?;
        // Only with an operator is an element that is not set an error. bashkit's own arrays have gaps.
        let is_own = ["${BASH", "${FUNCNAME"].iter().any(|start| piece.text.starts_with(start));
        let text = if self.may_refuse_unset && !is_own { piece.inner_text() } else { piece.text };
        Some(text + &piece.guard)
    }

    pub(super) fn expansion(&mut self, is_in_quotes: bool) -> Option<Piece> {
        let start = self.cursor;
        self.cursor.take(2);
        let prefix = self.cursor.take_any(&["#", "!"]).unwrap_or_default();
        let name = match self.cursor.take_any(&["@", "*"]) {
            Some(name) => name,
            None => self.cursor.take(identifier(self.cursor.rest()).len()),
        };
        // A function that has been exported is rewritten again.
        if name.is_empty() || name.starts_with("_fumehood") {
            self.rest_of_expansion()?;
            return Some(Piece::new(Kind::Other, self.cursor.since(start)));
        }
        let before = self.cursor;
        let mut key = Vec::new();
        if self.cursor.take_any(&["["]).is_some() {
            key = self.operand(&[']'], false)?;
            self.cursor.take_any(&["]"])?;
        }
        let subject = Subject { prefix, name, subscript: self.cursor.since(before) };
        if key.iter().any(|piece| self.is_misread_in_key(piece)) && !subject.has_effects() {
            self.with_key(&subject, &key)
        } else if let Some(operator) = self.cursor.take_any(&DEFAULT_OPERATORS) {
            self.with_default(&subject, operator, is_in_quotes)
        } else if let Some(operator) = self.cursor.take_any(&EDIT_OPERATORS) {
            self.edit(&subject, operator)
        } else {
            self.without_operand(&subject)
        }
    }

    /// Reads up to the closing brace, and returns the source before that.
    fn rest_of_expansion(&mut self) -> Option<&'a str> {
        let start = self.cursor;
        self.operand(&['}'], false)?;
        let rest = self.cursor.since(start);
        self.cursor.take_any(&["}"]).map(|_| rest)
    }

    fn without_operand(&mut self, subject: &Subject<'_>) -> Option<Piece> {
        let rest = self.rest_of_expansion()?;
        if let Some(range) = rest.strip_prefix(':').filter(|_| subject.is_plain())
            && self.in_arithmetic(range).replace("$((", "").contains("$(")
        {
            return self.with_range(subject, range);
        }
        let changes_case = matches!(rest, "^" | "^^" | "," | ",,");
        let kind = match (subject.prefix, subject.subscript, rest) {
            ("", "", "") => Kind::Variable(subject.name.to_owned()),
            ("#", "", "") if !matches!(subject.name, "@" | "*") => Kind::Plain,
            (_, _, "") if subject.list().is_some() => Kind::List,
            (_, _, "") if subject.is_plain() => Kind::Element,
            _ if changes_case && subject.is_plain() => Kind::Plain,
            _ => Kind::Other,
        };
        let mut piece = Piece::new(kind, format!("${{{}{rest}}}", subject.text()));
        if let Some(list) = subject.list().filter(|_| rest.starts_with(['^', ',', '~', '@']))
            && !matches!(rest, "@A" | "@K" | "@k")
        {
            piece.guard = self.guard_of_list(&list, "", rest, "");
        }
        Some(piece)
    }

    /// `${x:OFFSET:LENGTH}`, with both first put in variables, since bashkit runs no command there.
    fn with_range(&mut self, subject: &Subject<'_>, range: &str) -> Option<Piece> {
        let mut part = self.of_part(range);
        let offset = operands::assigned_text(&part.operand(&[':'], false)?);
        let has_length = part.cursor.take_any(&[":"]).is_some();
        let length = operands::assigned_text(&part.operand(&[], false)?);
        let end = if has_length { format!(":${LENGTH}") } else { String::new() };
        let value = format!("${{{}:${KEY}{end}}}", subject.text());
        Some(self.assigned_value(&format!("{KEY}={offset} {LENGTH}={length} {TEXT}={value}")))
    }

    /// An expansion that gives what these assignments leave in [`TEXT`].
    fn assigned_value(&mut self, assignments: &str) -> Piece {
        Piece::new(Kind::Other, self.whole_answer(assignments, "text", &format!(r#""${TEXT}""#)))
    }

    /// Whether bashkit would not expand this in a subscript. In a key it does no arithmetic.
    fn is_misread_in_key(&self, piece: &Piece) -> bool {
        let is_known = piece.text.starts_with("${#") || piece.text.ends_with("]}");
        match piece.kind {
            Kind::Substitution => true,
            Kind::Arithmetic => self.may_have_keys,
            Kind::Plain | Kind::Other => !is_known,
            _ => false,
        }
    }

    /// Reads the rest of an expansion whose subscript is first put in a variable.
    fn with_key(&mut self, subject: &Subject<'_>, key: &[Piece]) -> Option<Piece> {
        let rest = self.rest_of_expansion()?;
        let source = format!("${{{}{}[${KEY}]{rest}}}", subject.prefix, subject.name);
        let value = self.of_part(&source).parameter(false)?;
        let assignments = format!("{KEY}={} {TEXT}={value}", operands::assigned_text(key));
        Some(self.assigned_value(&assignments))
    }

    /// Reads the rest of `${x:-WORD}` or its like.
    fn with_default(
        &mut self,
        subject: &Subject<'_>,
        operator: &str,
        is_in_quotes: bool,
    ) -> Option<Piece> {
        let pieces = self.operand(&['}'], is_in_quotes)?;
        self.cursor.take_any(&["}"])?;
        // Only there does bashkit take the operand for a word, with quotes that prevent splitting.
        let is_word = self.splits
            && operator.ends_with(['-', '+'])
            && (!is_in_quotes || pieces.iter().any(gives_words));
        let mut operand = String::new();
        let mut guard = String::new();
        for piece in pieces.iter().filter(|piece| piece.kind != Kind::Quote) {
            let native = in_default(piece, is_word);
            guard.extend(native.is_some().then_some(piece.guard.as_str()));
            let text = native.unwrap_or_else(|| self.substituted(&piece.assigned()));
            let is_literal = matches!(piece.kind, Kind::Literal(_)) && !text.starts_with('$');
            let has_quotes =
                piece.is_quoted && piece.kind != Kind::Escapes && (is_word || is_literal);
            operand += &if has_quotes { format!(r#""{text}""#) } else { text };
        }
        let is_plain = subject.is_plain() && !operand.contains("$(");
        let text = format!("${{{}{operator}{operand}}}", subject.text());
        Some(Piece { guard, ..Piece::new(if is_plain { Kind::Plain } else { Kind::Other }, text) })
    }
}

/// Whether a piece gives a word for each value of an array, or for each argument.
fn gives_words(piece: &Piece) -> bool {
    let is_of_array = piece.text.starts_with("${") && !piece.text.starts_with("${#");
    let all = ["$@", "${@"].iter().any(|start| piece.text.starts_with(start));
    piece.is_expansion() && (all || (is_of_array && piece.text.contains("[@]")))
}

/// The text of a piece in a default value, without its quotes, if bashkit gets it right there.
fn in_default(piece: &Piece, is_word: bool) -> Option<String> {
    match &piece.kind {
        Kind::Literal(value) if !piece.is_quoted => (!value.contains('{')).then(|| value.clone()),
        // Empty quotes make a word only if an expansion stands between them.
        Kind::Literal(value) if value.is_empty() => Some("${_fumehood_nothing-}".to_owned()),
        Kind::Literal(value) => {
            let is_safe =
                !value.contains(SYNTAX_CHARS) && (is_word || !value.contains(PATTERN_CHARS));
            is_safe.then(|| value.clone())
        }
        Kind::Variable(name) if !identifier(name).is_empty() => Some(format!("${{{name}}}")),
        Kind::Substitution if piece.text.contains(['"', '\'', '\\', '`']) => None,
        Kind::List | Kind::Other => (is_word && gives_words(piece)).then(|| piece.text.clone()),
        _ => Some(piece.inner_text()),
    }
}
