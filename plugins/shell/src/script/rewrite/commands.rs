//! Lists, pipelines and compound commands.

use super::redirects::{Body, Redirect};
use super::{Rewriter, indirect, requests, routes, sharing};
use crate::quoting::quote_all;

/// The words that end a list of commands.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// The variable that holds the word of a `case`, if that must not be expanded twice.
const SUBJECT: &str = "_fumehood_subject";

/// A command, as rewritten.
pub(super) struct Command {
    pub(super) text: String,
    pub(super) is_simple: bool,
}

impl Rewriter<'_> {
    /// Reads blanks, comments and line breaks, with the here-documents that start after those.
    pub(super) fn lines(&mut self) -> String {
        let mut text = String::new();
        loop {
            text += self.cursor.take_gap();
            if !matches!(self.cursor.peek(), Some('#' | '\n')) {
                return text;
            }
            text += self.cursor.take_line();
            text += &self.here_documents();
        }
    }

    pub(super) fn list(&mut self) -> Option<String> {
        let mut text = String::new();
        loop {
            text += &self.lines();
            let is_closed = CLOSERS.contains(&self.cursor.plain_word());
            if is_closed || matches!(self.cursor.peek(), None | Some(')' | ';')) {
                return Some(text);
            }
            let mut item = self.pipeline()?;
            while let Some(operator) = self.cursor.take_after_gap(&["&&", "||"]) {
                item += operator;
                item += &self.lines();
                item += &self.pipeline()?;
            }
            item += self.cursor.take_gap();
            let ends_case = [";;", ";&"].iter().any(|end| self.cursor.rest().starts_with(end));
            match self.cursor.peek() {
                Some('&') => item = indirect(&item) + self.cursor.take(1),
                Some(';') if !ends_case => item += self.cursor.take(1),
                _ => {}
            }
            text += &item;
        }
    }

    fn pipeline(&mut self) -> Option<String> {
        let mut text = String::new();
        while let Some(word) = self.cursor.take_keyword(&["!", "time"]) {
            text += word;
            text += self.cursor.take_gap();
            text += self.cursor.take_keyword(&["-p"]).unwrap_or_default();
            text += self.cursor.take_gap();
        }
        let mut is_piped = false;
        loop {
            let start = self.cursor;
            let stage = self.nested(|this| this.command(is_piped))?;
            let source = self.cursor.since(start);
            let mut ahead = self.cursor;
            let is_last = ahead.take_after_gap(&["||"]).is_some();
            let pipe = if is_last { None } else { self.cursor.take_after_gap(&["|&", "|"]) };
            let Some(pipe) = pipe else {
                text += &stage.text;
                let is_named = self.names_commands && stage.is_simple;
                return Some(if is_named { with_name(&text, source) } else { text });
            };
            text += &indirect(&stage.text);
            text += pipe;
            text += &self.lines();
            is_piped = true;
        }
    }

    /// Reads a command with its redirections. `is_piped` says that a pipe leads into it.
    fn command(&mut self, is_piped: bool) -> Option<Command> {
        let substitutions = self.substitutions;
        let mut command = if let Some(text) = self.function_header() {
            Command { text: text + &self.function_body()?, is_simple: false }
        } else if let Some(body) = self.compound() {
            let mut body = body?;
            let is_whole = self.documents.is_empty();
            let redirects = self.redirects()?;
            // bashkit runs such commands only after a simple command.
            if is_whole && redirects.iter().any(Redirect::feeds_commands) {
                let breaks = " \\\n".repeat(body.text.matches('\n').count());
                body.text = requests::encoded(&indirect(&body.text)) + &breaks;
            }
            Command { text: self.redirected(body, redirects, is_piped), is_simple: false }
        } else {
            self.simple(is_piped)?
        };
        // The first utility in a substitution would take the pipe away.
        if is_piped && command.is_simple && self.substitutions > substitutions {
            command.text = sharing(&command.text, false);
        }
        Some(command)
    }

    fn function_header(&mut self) -> Option<String> {
        let mut ahead = self.cursor;
        let has_keyword = ahead.take_keyword(&["function"]).is_some();
        ahead.take_gap();
        let name = ahead.take(ahead.plain_word().len());
        let mut after = ahead;
        if after.take_after_gap(&["("]).is_some() && after.take_after_gap(&[")"]).is_some() {
            ahead = after;
        } else if !has_keyword {
            return None;
        }
        if name.is_empty() || name.contains(['=', '$', '"', '\'', '`']) {
            return None;
        }
        self.functions.push(name.to_owned());
        let header = ahead.since(self.cursor).to_owned();
        self.cursor = ahead;
        Some(header + &self.lines())
    }

    fn function_body(&mut self) -> Option<String> {
        let start = self.cursor;
        let mut body = self.command(false)?;
        // A trap's handler must leave the name of the command that it reports.
        if self.names_commands && self.cursor.since(start).contains("BASH_COMMAND") {
            self.cursor = start;
            self.names_commands = false;
            body = self.command(false)?;
            self.names_commands = true;
        }
        Some(routes::as_called(&body.text))
    }

    /// Reads a compound command, if one starts here. The inner result says whether it could be read.
    fn compound(&mut self) -> Option<Option<Body>> {
        if let Some(text) = self.arithmetic() {
            return Some(Some(Body { text, shares: false }));
        }
        let word = self.cursor.plain_word();
        let text = match word {
            "" if self.cursor.peek() == Some('(') => self.parenthesized(1),
            "{" => self.keywords_until("}"),
            "if" => self.keywords_until("fi"),
            "while" | "until" => self.keywords_until("done"),
            "for" => self.for_loop(),
            // It reads bashkit's own stdin, which must not be a token.
            "select" => self.for_loop().map(|text| format!("{{ {text}; }} < <(cat)")),
            "case" => self.case(),
            "[[" => self.condition(),
            "coproc" => self.coprocess(),
            _ => return None,
        };
        Some(text.map(|text| Body { text, shares: word != "[[" }))
    }

    /// Reads an opening of this length, a list and a closing parenthesis.
    pub(super) fn parenthesized(&mut self, opening: usize) -> Option<String> {
        let text = self.cursor.take(opening).to_owned() + &self.list()?;
        Some(text + self.cursor.take_any(&[")"])?)
    }

    /// Reads a keyword, and then lists with keywords between them.
    fn keywords_until(&mut self, last: &str) -> Option<String> {
        let mut text = self.cursor.take(self.cursor.plain_word().len()).to_owned();
        loop {
            text += &self.list()?;
            let keyword = self.cursor.take_keyword(&CLOSERS)?;
            text += keyword;
            if keyword == last {
                return Some(text);
            }
        }
    }

    fn for_loop(&mut self) -> Option<String> {
        let mut text = self.cursor.take_keyword(&["for", "select"])?.to_owned();
        text += self.cursor.take_gap();
        match self.arithmetic() {
            Some(header) => text += &header,
            None => text += &self.word()?.text(),
        }
        text += &self.lines();
        if let Some(keyword) = self.cursor.take_keyword(&["in"]) {
            text += keyword;
            text += self.cursor.take_gap();
            while !matches!(self.cursor.peek()?, ';' | '\n' | '#') {
                text += &self.splitting_word()?.expanded();
                text += self.cursor.take_gap();
            }
        }
        text += self.cursor.take_any(&[";"]).unwrap_or_default();
        text += &self.lines();
        let last = if self.cursor.plain_word() == "{" { "}" } else { "done" };
        Some(text + &self.keywords_until(last)?)
    }

    fn case(&mut self) -> Option<String> {
        let keyword = self.cursor.take_keyword(&["case"])?.to_owned() + self.cursor.take_gap();
        let word = self.word()?.text();
        let has_commands = word.contains("$(") || word.contains('`');
        let subject = if has_commands { format!("${SUBJECT}") } else { word.clone() };
        let mut is_decided = false;
        let mut text = self.lines();
        text += self.cursor.take_keyword(&["in"])?;
        loop {
            text += &self.lines();
            if self.cursor.take_keyword(&["esac"]).is_some() {
                return Some(match has_commands && is_decided {
                    true => format!("{{ {SUBJECT}={word} && :; {keyword}{subject}{text}esac; }}"),
                    false => format!("{keyword}{word}{text}esac"),
                });
            }
            text += self.cursor.take_any(&["("]).unwrap_or_default();
            loop {
                text += self.cursor.take_gap();
                let start = self.cursor;
                let pattern = self.word()?.text();
                let decided = self.decided("case", &subject, self.cursor.since(start));
                is_decided |= decided.is_some();
                text += &decided.unwrap_or(pattern);
                let separator = self.cursor.take_after_gap(&["|", ")"])?;
                text += separator;
                if separator.ends_with(')') {
                    break;
                }
            }
            text += &self.list()?;
            text += self.cursor.take_any(&[";;&", ";;", ";&"]).unwrap_or_default();
        }
    }

    fn coprocess(&mut self) -> Option<String> {
        let mut text = self.cursor.take_keyword(&["coproc"])?.to_owned();
        text += self.cursor.take_gap();
        let mut ahead = self.cursor;
        ahead.take(ahead.plain_word().len());
        ahead.take_gap();
        if ahead.plain_word() == "{" || ahead.peek() == Some('(') {
            text += ahead.since(self.cursor);
            self.cursor = ahead;
        }
        Some(text + &indirect(&self.command(true)?.text))
    }
}

/// A pipeline that first sets `BASH_COMMAND` to the source of its last command, and keeps `$?`.
fn with_name(pipeline: &str, source: &str) -> String {
    if source.contains("BASH_COMMAND") || source.contains("PIPESTATUS") {
        return pipeline.to_owned();
    }
    let name = quote_all(&[source.replace("\\\n", "")]).replace('\n', r"'$'\n''");
    format!("{{ BASH_COMMAND={name}$(exit $?) && :; {pipeline}; }}")
}
