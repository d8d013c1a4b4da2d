//! The words inside an expansion, such as its default value or its pattern, in pieces.

use super::Rewriter;
use crate::script::expand::{ACTIVE, QUOTED};

#[derive(PartialEq)]
pub(super) enum Kind {
    /// Characters that stand for themselves, without their quotes.
    Literal(String),
    /// A double quote, which opens or closes.
    Quote,
    /// `$'...'`.
    Escapes,
    /// `$NAME` or `${NAME}`.
    Variable(String),
    /// `$((...))`, with no command in it.
    Arithmetic,
    /// `${NAME[SUBSCRIPT]}`.
    Element,
    /// Another expansion that bashkit can work out inside an operand.
    Plain,
    /// All of an array or of the arguments, as they are.
    List,
    Substitution,
    /// An expansion that bashkit leaves out of an operand, in silence.
    Other,
}

pub(super) struct Piece {
    pub(super) kind: Kind,
    pub(super) is_quoted: bool,
    /// Its rewritten source.
    pub(super) text: String,
    /// An empty expansion that ends the script if bashkit has given up on this one.
    pub(super) guard: String,
}

impl Piece {
    pub(super) fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self { kind, is_quoted: false, text: text.into(), guard: String::new() }
    }

    fn literal(value: &str, source: &str, is_quoted: bool) -> Self {
        Self { is_quoted, ..Self::new(Kind::Literal(value.to_owned()), source) }
    }

    pub(super) fn is_expansion(&self) -> bool {
        !matches!(self.kind, Kind::Literal(_) | Kind::Quote | Kind::Escapes)
    }

    /// Its text inside an operand, where bashkit knows an element only if it has an operator.
    pub(super) fn inner_text(&self) -> String {
        match self.kind {
            Kind::Element => format!("{}#}}", &self.text[..self.text.len() - 1]),
            _ => self.text.clone(),
        }
    }

    /// Its text in the word of an assignment.
    pub(super) fn assigned(&self) -> String {
        match &self.kind {
            Kind::Literal(value) => format!("'{}'", value.replace('\'', r"'\''")),
            Kind::Quote => String::new(),
            Kind::Escapes => self.text.clone(),
            _ if self.is_quoted => format!(r#""{}{}""#, self.text, self.guard),
            _ => format!("{}{}", self.text, self.guard),
        }
    }
}

/// The pieces as the word of an assignment.
pub(super) fn assigned_text(pieces: &[Piece]) -> String {
    pieces.iter().map(Piece::assigned).collect()
}

/// The pieces as the word of an assignment, with marks that tell which were quoted.
pub(super) fn assigned_pattern(pieces: &[Piece]) -> String {
    let marked = |piece: &Piece| {
        format!("'{}'{}", if piece.is_quoted { QUOTED } else { ACTIVE }, piece.assigned())
    };
    pieces.iter().map(marked).collect()
}

/// The characters that may be wildcards, as far as the script's text shows them.
pub(super) fn unquoted_text(pieces: &[Piece]) -> String {
    let unquoted = pieces.iter().filter(|piece| !piece.is_quoted && !piece.is_expansion());
    unquoted.map(|piece| piece.text.as_str()).collect()
}

/// Whether some wildcards may come from an expansion.
pub(super) fn has_unquoted_expansion(pieces: &[Piece]) -> bool {
    pieces.iter().any(|piece| !piece.is_quoted && piece.is_expansion())
}

pub(super) fn guards(pieces: &[Piece]) -> String {
    pieces.iter().map(|piece| piece.guard.as_str()).collect()
}

impl Rewriter<'_> {
    /// Reads pieces up to one of the `ends`. With `is_text_in_quotes`, single quotes are characters.
    pub(super) fn operand(&mut self, ends: &[char], is_text_in_quotes: bool) -> Option<Vec<Piece>> {
        let splits = std::mem::take(&mut self.splits);
        let mut pieces = Vec::from_iter(self.home(ends).filter(|_| !is_text_in_quotes));
        let mut is_quoted = false;
        let mut brackets = 0;
        while let Some(c) = self.cursor.peek() {
            match c {
                '[' if !is_quoted && ends == [']'] => brackets += 1,
                ']' if !is_quoted && brackets > 0 => brackets -= 1,
                _ if !is_quoted && ends.contains(&c) => break,
                '"' if is_quoted && pieces.last()?.kind == Kind::Quote => {
                    pieces.push(Piece::literal("", "", true));
                }
                _ => {}
            }
            is_quoted ^= c == '"';
            let mut piece = self.operand_piece(is_quoted, is_text_in_quotes)?;
            piece.is_quoted |= is_quoted;
            push(&mut pieces, piece);
        }
        self.splits = splits;
        Some(pieces)
    }

    /// Reads a `~` that stands for the home folder, if the operand starts with one.
    fn home(&mut self, ends: &[char]) -> Option<Piece> {
        let next = self.cursor.rest().strip_prefix('~')?.chars().next();
        if next.is_some_and(|c| c != '/' && !ends.contains(&c)) {
            return None;
        }
        self.cursor.take(1);
        Some(Piece::new(Kind::Variable("HOME".to_owned()), "${HOME}"))
    }

    fn operand_piece(&mut self, is_quoted: bool, is_text_in_quotes: bool) -> Option<Piece> {
        let is_in_quotes = is_quoted || is_text_in_quotes;
        let rest = self.cursor.rest();
        let name = rest.strip_prefix('$').map_or("", variable_name);
        Some(match self.cursor.peek()? {
            '"' => Piece::new(Kind::Quote, self.cursor.take(1)),
            '\\' => {
                let source = self.cursor.take_chars(2);
                let value = match &source[1..] {
                    "\n" => "",
                    escaped @ ("$" | "`" | "\"" | "\\" | "}") => escaped,
                    escaped if !is_in_quotes => escaped,
                    _ => source,
                };
                Piece::literal(value, source, true)
            }
            '\'' if !is_in_quotes => {
                let source = self.cursor.take_quoted(false)?;
                Piece::literal(&source[1..source.len() - 1], source, true)
            }
            '$' if rest.starts_with("$'") && !is_quoted => {
                Piece { is_quoted: true, ..Piece::new(Kind::Escapes, self.piece(false)?) }
            }
            '$' if rest.starts_with("${") => self.nested(|this| this.expansion(is_in_quotes))?,
            '$' if rest.starts_with("$((") => {
                let text = self.piece(true)?;
                let is_plain = !text[1..].contains("$(") && !text.contains(['`', '"', '\\']);
                Piece::new(if is_plain { Kind::Arithmetic } else { Kind::Other }, text)
            }
            '$' if !name.is_empty() => {
                Piece::new(Kind::Variable(name.to_owned()), self.cursor.take(1 + name.len()))
            }
            _ if rest.starts_with("$(") || rest.starts_with('`') => {
                Piece::new(Kind::Substitution, self.piece(true)?)
            }
            _ => {
                let source = self.cursor.take_chars(1);
                Piece::literal(source, source, false)
            }
        })
    }
}

/// Adds a piece, as part of the last one if both are characters that are quoted alike.
fn push(pieces: &mut Vec<Piece>, piece: Piece) {
    if let Some(last) = pieces.last_mut().filter(|last| last.is_quoted == piece.is_quoted)
        && let Kind::Literal(value) = &mut last.kind
        && let Kind::Literal(more) = &piece.kind
    {
        *value += more;
        last.text += &piece.text;
    } else {
        pieces.push(piece);
    }
}

/// The letters, digits and underscores at the start of a text.
pub(super) fn identifier(text: &str) -> &str {
    let after = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    &text[..text.len() - after.len()]
}

/// The name that follows a `$` without braces.
fn variable_name(text: &str) -> &str {
    let is_special = |c: char| c.is_ascii_digit() || "@*#?$!-".contains(c);
    if text.starts_with(is_special) { &text[..1] } else { identifier(text) }
}
