//! `NAME=(WORD...)`. bashkit joins or splits some words there that it gets right as a command's arguments.

use super::Rewriter;
use super::operands::Kind;
use crate::quoting::quote_all;

/// The first argument of an `eval` whose others are an array's name and its values.
const VALUES: &str = "fumehood-values";

/// The assignment that the arguments of such an `eval` stand for.
pub(super) fn assignment(args: &[String]) -> Option<String> {
    match args {
        [first, name, values @ ..] if first == VALUES => {
            Some(format!("{name}=({})", quote_all(values)))
        }
        _ => None,
    }
}

impl Rewriter<'_> {
    /// Reads `=(WORD...)`. If it must, and may, it adds a command to `preparations` that expands the words.
    pub(super) fn array(&mut self) -> Option<String> {
        let preparations = self.preparations.take();
        let mut text = self.cursor.take(2).to_owned();
        let mut gaps = String::new();
        let mut words = String::new();
        let mut has_keys = false;
        let mut is_misread = false;
        loop {
            let gap = self.lines();
            text += &gap;
            gaps += &gap;
            if self.cursor.take_any(&[")"]).is_some() {
                break;
            }
            let start = self.cursor;
            has_keys |= self.cursor.peek() == Some('[');
            let word = if has_keys { self.word()? } else { self.splitting_word()? }.expanded();
            is_misread |= self.is_misread_in_array(self.cursor.since(start));
            text += &word;
            words += &format!(" {word}");
        }
        self.preparations = preparations;
        match &mut self.preparations {
            Some(commands) if is_misread && !has_keys => {
                let name = format!("_fumehood_values{}", commands.len());
                commands.push(format!("eval {VALUES} {name}{words}; "));
                Some(format!(r#"=({gaps}"${{{name}[@]}}")"#))
            }
            _ => Some(text + ")"),
        }
    }

    fn is_misread_in_array(&self, word: &str) -> bool {
        let pieces = self.of_part(word).operand(&[], false).unwrap_or_default();
        let mut expansions = pieces.iter().filter(|piece| piece.is_expansion());
        expansions.any(|piece| match piece.kind {
            Kind::Other => true,
            Kind::Plain => !piece.is_quoted,
            _ => !piece.is_quoted && pieces.len() > 1,
        })
    }
}
