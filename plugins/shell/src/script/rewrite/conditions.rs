//! `[[ ... ]]`, in which bashkit gets some patterns and some tests of files wrong.

use super::Rewriter;
use super::operands::{self, Kind, Piece};
use super::requests::PATTERN;

const UNARY: [&str; 17] = [
    "-e", "-d", "-o", "-L", "-h", "-p", "-S", "-b", "-c", "-O", "-G", "-k", "-u", "-g", "-r", "-w",
    "-x",
];
const BINARY: [&str; 2] = ["-nt", "-ot"];
/// What stands between two tests.
const JOINERS: [&str; 5] = ["&&", "||", "(", ")", "]]"];

impl Rewriter<'_> {
    pub(super) fn condition(&mut self) -> Option<String> {
        let mut text = self.cursor.take(2).to_owned();
        // The words of the test that is being read, and the same with their gaps.
        let mut words: Vec<String> = Vec::new();
        let mut source = String::new();
        loop {
            source += &self.lines();
            let is_expression = words.last().is_some_and(|word| word == "=~");
            let joiner = match self.cursor.plain_word() {
                _ if is_expression => None,
                "!" if words.is_empty() => self.cursor.take_any(&["!"]),
                "" | "]]" => self.cursor.take_any(&JOINERS),
                _ => None,
            };
            if let Some(joiner) = joiner {
                let mended = by_test_command(&words, &source).or_else(|| self.by_matching(&words));
                text += &mended.unwrap_or(source);
                text += joiner;
                if joiner == "]]" {
                    return Some(text);
                }
                words.clear();
                source = String::new();
                continue;
            }
            let word = match self.cursor.peek()? {
                _ if is_expression => self.regular_expression()?,
                '<' | '>' => self.cursor.take(1).to_owned(),
                _ => self.word()?.text(),
            };
            source += &word;
            words.push(word);
        }
    }

    /// A comparison with an extended pattern, if these words are one.
    fn by_matching(&mut self, words: &[String]) -> Option<String> {
        match words {
            [word, test, pattern] if matches!(test.as_str(), "=" | "==" | "!=") => {
                Some(format!(" any {test} {} ", self.decided("[[", word, pattern)?))
            }
            _ => None,
        }
    }

    /// Reads what follows `=~`. If that has a quote, bashkit would expand nothing in it.
    fn regular_expression(&mut self) -> Option<String> {
        let start = self.cursor;
        let mut depth = 0;
        loop {
            match self.cursor.peek()? {
                ' ' | '\t' | '\n' | ')' if depth == 0 => break,
                '(' => depth += 1,
                ')' => depth -= 1,
                _ => {}
            }
            self.piece(false)?;
        }
        let source = self.cursor.since(start);
        let pieces = self.of_part(source).operand(&[], false)?;
        let is_plain = |piece: &Piece| {
            !piece.is_quoted && matches!(piece.kind, Kind::Literal(_) | Kind::Variable(_))
        };
        if pieces.iter().all(is_plain) || !pieces.iter().any(Piece::is_expansion) {
            return Some(source.to_owned());
        }
        let assignment = format!("{PATTERN}={}", operands::assigned_pattern(&pieces));
        Some(self.request(&assignment, &format!(r#"expression "${PATTERN}""#)))
    }
}

/// A test that `[` decides, if these words are one that `[[` gets wrong.
fn by_test_command(words: &[String], source: &str) -> Option<String> {
    // Like `[[`, an assignment does not split its word.
    let commands = match words {
        // A substitution turns this option off.
        [test, option] if test == "-o" && option == "errexit" => return Some(" $- == *e* ".into()),
        [test, path] if UNARY.contains(&test.as_str()) => format!(r#"_a={path}; [ {test} "$_a" ]"#),
        [left, test, right] if test == "-ef" => {
            format!(
                r#"_a={left}; _b={right}; [ "$(realpath -m -- "$_a")" -ef "$(realpath -m -- "$_b")" ]"#
            )
        }
        [left, test, right] if BINARY.contains(&test.as_str()) => {
            format!(r#"_a={left}; _b={right}; [ "$_a" {test} "$_b" ]"#)
        }
        _ => return None,
    };
    let breaks = "\n".repeat(source.matches('\n').count());
    Some(format!(" -n $({breaks}{commands} && echo true) "))
}
