//! Simple commands.

use super::commands::Command;
use super::operands::identifier;
use super::redirects::{Body, Redirect};
use super::routes::{CALL_MARK, DIRECT_MARK};
use super::{FED, FEED, FUNCTIONS, Rewriter};
use crate::files::command_at;
use crate::programs::START;
use crate::script::catalog;
use crate::streams::MERGED;
use crate::utilities;

/// The builtins that take part of their stdin.
const READERS: [&str; 3] = ["read", "mapfile", "readarray"];
/// The builtins whose arguments may be assignments.
const DECLARERS: [&str; 5] = ["declare", "export", "local", "readonly", "typeset"];
/// The commands that run others in this shell.
const RUNNERS: [&str; 9] =
    [".", "builtin", "command", "env", "eval", "make", "nice", "nohup", "source"];

/// The parts of a simple command. Each word has the gap before it.
#[derive(Default)]
struct Parts {
    /// The commands that must run before it.
    preparations: Vec<String>,
    assignments: String,
    words: Vec<String>,
    redirects: Vec<Redirect>,
}

impl Parts {
    fn word(&self, index: usize) -> &str {
        self.words.get(index).map_or("", |word| word.trim_start())
    }
}

impl Rewriter<'_> {
    pub(super) fn simple(&mut self, is_piped: bool) -> Option<Command> {
        let mut parts = self.parts()?;
        let name = parts.word(0).to_owned();
        let is_function = self.functions.contains(&name);
        let mut text = match name.as_str() {
            "exec" if parts.words.len() == 1 => self.exec(parts.redirects),
            "export" | "declare"
                if matches!((&*name, parts.word(1)), ("export", "-f") | (_, "-fx" | "-xf")) =>
            {
                let names = parts.words[2..].concat();
                format!(r#"export {FUNCTIONS}="${{{FUNCTIONS}-}}$(declare -f{names});""#)
            }
            _ => {
                let shares = is_function || shares_stdin(&parts, is_piped);
                let mut text = self.route(&name, &parts.redirects);
                if !is_function {
                    use_own_command(&mut parts);
                }
                text += &parts.assignments;
                text += &parts.words.concat();
                if self.may_trap_errors && READERS.contains(&name.as_str()) {
                    // Both it and the command that feeds it would set off the trap.
                    text = format!("{{ {text} || (exit $?); }}");
                }
                self.redirected(Body { text, shares }, parts.redirects, is_piped)
            }
        };
        if !parts.preparations.is_empty() {
            text = format!("{{ {}{text}; }}", parts.preparations.concat());
        }
        Some(Command { text: text.trim_start().to_owned(), is_simple: true })
    }

    fn parts(&mut self) -> Option<Parts> {
        let mut parts = Parts::default();
        let start = self.cursor;
        loop {
            parts.redirects.extend(self.redirects()?);
            let end = self.cursor;
            let gap = self.cursor.take_gap();
            if matches!(self.cursor.peek(), None | Some('\n' | ';' | '&' | '|' | '(' | ')' | '#')) {
                self.cursor = end;
                return (!end.since(start).is_empty()).then_some(parts);
            }
            let gap = if gap.is_empty() { " " } else { gap };
            let declares = DECLARERS.contains(&parts.word(0));
            let rest = self.cursor.rest();
            let assigns = (declares || parts.words.is_empty())
                && rest[identifier(rest).len()..].starts_with(['=', '+', '[']);
            // What runs before the command would miss its earlier assignments, and would change `$?`.
            let may_prepare =
                assigns && parts.assignments.is_empty() && !end.since(start).contains("$?");
            self.preparations = may_prepare.then(|| std::mem::take(&mut parts.preparations));
            let word = if assigns { self.word()? } else { self.splitting_word()? };
            parts.preparations.extend(self.preparations.take().into_iter().flatten());
            if parts.words.is_empty() && word.is_assignment() {
                parts.assignments += &[gap, &word.text()].concat();
            } else {
                parts.words.push([gap, &word.expanded()].concat());
            }
        }
    }

    /// What stands before a simple command to tell where its output goes.
    fn route(&self, name: &str, redirects: &[Redirect]) -> String {
        let mut text = String::new();
        if !self.tells_routes || name.is_empty() {
            return text;
        }
        let is_defined = self.functions.iter().any(|function| function == name);
        let may_be_function = is_defined || self.likely_functions.binary_search(&name).is_ok();
        let is_ours = !is_defined && (is_shell(name) || utilities::has(name) || is_program(name));
        let mut outputs = redirects.iter().filter(|redirect| !redirect.is_input());
        if may_be_function && !catalog::is_kept(name) {
            text.push(CALL_MARK);
        } else if is_ours && outputs.clone().all(Redirect::is_stderr_to_stdout) {
            text.push(DIRECT_MARK);
        }
        let mut ahead = self.cursor;
        let pipes_both = ahead.take_after_gap(&["|&"]).is_some();
        if is_ours && (pipes_both || outputs.next_back().is_some_and(Redirect::merges)) {
            text += &format!("{MERGED}=1 ");
        }
        text
    }
}

fn is_shell(name: &str) -> bool {
    matches!(command_at(name).unwrap_or(name), "bash" | "sh")
}

fn is_program(name: &str) -> bool {
    !name.is_empty() && !name.contains(['$', '`', '"', '\'']) && catalog::is_external(name)
}

/// Whether a command needs a shared stream in place of the stdin that bashkit would give it.
fn shares_stdin(parts: &Parts, is_piped: bool) -> bool {
    match parts.word(0) {
        "" | "exec" => false,
        name if READERS.contains(&name) => is_piped,
        // The width of its columns depends on whether it reads a file.
        "wc" => !is_piped && (parts.words.len() != 2 || parts.word(1).len() != 2),
        name => RUNNERS.contains(&name) || !(catalog::is_own(name) || is_program(name)),
    }
}

/// Puts one of our commands before those of bashkit's that would take a token for their input.
fn use_own_command(parts: &mut Parts) {
    let index = usize::from(matches!(parts.word(0), "builtin" | "command"));
    match parts.word(index) {
        // bashkit takes only a line from a descriptor of its own, if it sees `read`.
        "read" if parts.redirects.iter().any(Redirect::copies_input) => {
            parts.words.push(format!(" {FED}"))
        }
        name if READERS.contains(&name) => parts.words.insert(index, format!(" {FEED}")),
        name if is_shell(name) => parts.words.insert(index, format!(" {START}")),
        _ => {}
    }
}
