//! Words, with their quotes and substitutions, and here-documents.

use super::cursor::BREAKS;
use super::{Rewriter, braces, indirect, patterns, sharing};
use crate::streams::escape;

/// A word, in which marks stand for the braces and commas that are not quoted.
pub(super) struct Word(String);

impl Word {
    pub(super) fn text(&self) -> String {
        braces::unmarked(&self.0)
    }

    /// Its text where bash expands braces, which is many words if bashkit would not make them all.
    pub(super) fn expanded(&self) -> String {
        braces::expanded_if_large(&self.0).unwrap_or_else(|| self.text())
    }

    pub(super) fn is_assignment(&self) -> bool {
        let after = self.0.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let assigns = after.starts_with('=') || after.starts_with("+=");
        after.len() < self.0.len() && (assigns || (after.starts_with('[') && after.contains('=')))
    }
}

/// A here-document whose lines are yet to come.
pub(super) struct Document {
    end: String,
    is_quoted: bool,
    strips_tabs: bool,
}

impl Document {
    pub(super) fn new(word: &str, strips_tabs: bool) -> Self {
        let end = word.replace(['\'', '"', '\\'], "");
        Self { is_quoted: end != word, end, strips_tabs }
    }

    fn ends_at(&self, line: &str) -> bool {
        let line = line.strip_suffix('\n').unwrap_or(line);
        self.end == if self.strips_tabs { line.trim_start_matches('\t') } else { line }
    }
}

impl Rewriter<'_> {
    /// Reads a word that stays one, as that of an assignment does.
    pub(super) fn word(&mut self) -> Option<Word> {
        self.word_that_splits(false)
    }

    /// Reads a word that may become several, as an argument may.
    pub(super) fn splitting_word(&mut self) -> Option<Word> {
        self.word_that_splits(true)
    }

    fn word_that_splits(&mut self, splits: bool) -> Option<Word> {
        let outer_splits = std::mem::replace(&mut self.splits, splits);
        let outer_end = std::mem::take(&mut self.end_of_word);
        let mut text = String::new();
        while let Some(c) = self.cursor.peek() {
            let opens = self.cursor.rest()[c.len_utf8()..].starts_with('(');
            match c {
                '<' if opens => text += &self.substitution()?,
                '>' if opens => {
                    let commands = self.substitution()?;
                    text += &format!(">({})", sharing(&commands[1..], false));
                }
                '@' | '?' | '*' | '+' | '!' if opens => {
                    self.cursor.take(1);
                    let group = self.cursor.take_parentheses()?;
                    let shorter = patterns::without_repeats(c, group).filter(|_| splits);
                    text += &shorter.unwrap_or(format!("{c}{group}"));
                }
                '=' if opens => text += &self.nested(Self::array)?,
                _ if BREAKS.contains(&c) => break,
                '{' | ',' | '}' => {
                    self.cursor.take(1);
                    text.push(braces::mark(c));
                }
                _ => text += &self.piece(false)?,
            }
        }
        self.splits = outer_splits;
        text += &std::mem::replace(&mut self.end_of_word, outer_end);
        (!text.is_empty()).then_some(Word(text))
    }

    /// Reads one character, or all of the quotation or the expansion that it starts.
    pub(super) fn piece(&mut self, is_in_quotes: bool) -> Option<String> {
        let rest = self.cursor.rest();
        Some(match self.cursor.peek()? {
            '\\' => self.cursor.take_chars(2).to_owned(),
            '\'' if !is_in_quotes => self.cursor.take_quoted(false)?.to_owned(),
            '"' if !is_in_quotes => self.nested(Self::double_quoted)?,
            '`' => self.backquoted()?,
            '$' if rest.starts_with("$(") => self.dollar_parentheses()?,
            '$' if rest.starts_with("${") => self.nested(|this| this.parameter(is_in_quotes))?,
            '$' if rest.starts_with("$$") => self.cursor.take(2).to_owned(),
            '$' if rest.starts_with("$'") && !is_in_quotes => {
                self.cursor.take(1);
                format!("${}", escape::resolve_high_bytes(self.cursor.take_quoted(true)?, false))
            }
            _ => self.cursor.take_chars(1).to_owned(),
        })
    }

    fn double_quoted(&mut self) -> Option<String> {
        let mut text = self.cursor.take(1).to_owned();
        while self.cursor.peek()? != '"' {
            text += &self.piece(true)?;
        }
        Some(text + self.cursor.take(1))
    }

    fn backquoted(&mut self) -> Option<String> {
        let whole = self.cursor.take_quoted(true)?;
        let commands = &whole[1..whole.len() - 1];
        self.substitutions += 1;
        let rewritten = if commands.contains('\\') { None } else { self.of_part(commands).all() };
        Some(rewritten.map_or_else(|| whole.to_owned(), |text| format!("`{}`", indirect(&text))))
    }

    fn dollar_parentheses(&mut self) -> Option<String> {
        let start = self.cursor;
        self.cursor.take(1);
        if let Some(arithmetic) = self.nested(Self::arithmetic) {
            return Some(format!("${arithmetic}"));
        }
        self.cursor = start;
        let text = self.substitution()?;
        // That would be the token of a shared stream.
        Some(if text.replace(' ', "") == "$(</dev/stdin)" { "$(cat)".to_owned() } else { text })
    }

    fn substitution(&mut self) -> Option<String> {
        self.substitutions += 1;
        let preparations = self.preparations.take();
        self.captures += 1;
        let text = self.nested(|this| this.parenthesized(2));
        self.captures -= 1;
        self.preparations = preparations;
        text.map(|text| indirect(&text))
    }

    /// Reads the here-documents that start on this line.
    pub(super) fn here_documents(&mut self) -> String {
        let mut text = String::new();
        for document in std::mem::take(&mut self.documents) {
            let start = self.cursor;
            let mut body = "";
            let mut line = self.cursor.take_line();
            while !line.is_empty() && !document.ends_at(line) {
                body = self.cursor.since(start);
                line = self.cursor.take_line();
            }
            let rewritten = if document.is_quoted { None } else { self.of_part(body).expansions() };
            text += rewritten.as_deref().unwrap_or(body);
            text += line;
        }
        text
    }

    fn expansions(&mut self) -> Option<String> {
        let mut text = String::new();
        while self.cursor.peek().is_some() {
            text += &self.piece(true)?;
        }
        Some(text)
    }
}
