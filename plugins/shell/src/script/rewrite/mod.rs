//! Rewrites a script so that bashkit does with it what bash does with the original.
//!
//! bashkit takes only text, and its syntax tree has no places of words. So this reads as much of the
//! syntax as it needs, and copies all that it does not change. Each command stays on its line.

mod arithmetic;
mod arrays;
mod braces;
mod commands;
mod conditions;
mod cursor;
mod operands;
mod parameters;
mod patterns;
mod redirects;
mod requests;
mod routes;
mod simple;
mod words;

use crate::streams::{self, STREAM_PATH};
use cursor::Cursor;
use routes::indirect;

/// The command that shares its stdin, and prints the stream's number. It takes the status to end with,
/// and then `file` if the stream is one.
pub(super) const SHARE: &str = "fumehood-share";
/// The command that runs `read` or `mapfile` on as much of a shared stream as that takes.
pub(super) const FEED: &str = "fumehood-feed";
/// The last argument of a `read` or a `mapfile` whose stdin is known not to be a token.
pub(super) const FED: &str = "_fumehood_fed";
/// The command that takes a script, and prints the path of a file which that reads when the shell ends.
pub(super) const LATER: &str = "fumehood-later";
/// With a descriptor's number, this is the variable that holds the number of its shared stream.
pub(super) const DESCRIPTOR: &str = "_fumehood_fd";
/// The variable that holds the definitions of the exported functions.
pub(super) const FUNCTIONS: &str = "BASH_FUNCTIONS";

/// How deep commands and words may nest. bashkit refuses less.
const MOST_DEPTH: usize = 400;

struct Rewriter<'a> {
    cursor: Cursor<'a>,
    /// The here-documents that start on the next line.
    documents: Vec<words::Document>,
    /// The functions that have been defined so far.
    functions: Vec<String>,
    /// The names that look as if they are defined as functions anywhere.
    likely_functions: &'a [&'a str],
    depth: usize,
    /// Whether the word that is being read may become several.
    splits: bool,
    /// What must come at the end of that word.
    end_of_word: String,
    /// The commands that must run before the simple command that is being read, where some may.
    preparations: Option<Vec<String>>,
    /// How many substitutions have been read.
    substitutions: usize,
    /// How many of them are open.
    captures: usize,
    /// How many descriptors have been opened for the length of a command.
    scopes: usize,
    /// Whether each command first sets `BASH_COMMAND`, which bashkit lacks.
    names_commands: bool,
    /// Whether descriptors are left to bashkit, since some are of a kind that only it has.
    leaves_descriptors: bool,
    /// Whether commands are told where their output goes. A trace would show that.
    tells_routes: bool,
    may_extend_globs: bool,
    may_have_keys: bool,
    may_ignore_case: bool,
    may_refuse_unset: bool,
    may_save_stdout: bool,
    may_trap_errors: bool,
}

/// The same command, with a shared stream in place of its stdin.
fn sharing(command: &str, is_file: bool) -> String {
    let kind = if is_file { " file" } else { "" };
    // The `&&` keeps the status that is passed on from counting as a new error.
    format!("{{ {command}; }} < {STREAM_PATH}$({SHARE} $?{kind} && :)")
}

/// Rewrites the shell's own script.
pub(super) fn main_script(text: &str) -> String {
    routes::direct(&rewrite(text))
}

/// Rewrites code that the script runs, as with `source`, `eval` or `trap`.
pub(super) fn code(text: &str) -> String {
    indirect(&rewrite(text))
}

/// The code that `eval` runs, given these arguments.
pub(super) fn evaluated(args: &[String]) -> String {
    let own = requests::decoded(args).or_else(|| arrays::assignment(args));
    own.unwrap_or_else(|| code(args.join(" ").trim_start_matches("-- ")))
}

/// Text that cannot be read is left as it is, so that bashkit reports the mistake.
fn rewrite(text: &str) -> String {
    if text.contains("pipefail") || text.contains("PIPESTATUS") {
        streams::note_statuses_count();
    }
    let rewritten = Rewriter::new(text, &routes::likely_functions(text)).all();
    if rewritten.is_none() && text.contains("exec ") {
        streams::note_redirected();
    }
    rewritten.unwrap_or_else(|| text.to_owned())
}

/// Whether `set` may turn on the option that has this letter and this name.
fn may_set(text: &str, letter: char, name: &str) -> bool {
    let turns_on = |after: &str| {
        let options = after.split([';', '\n', '&']).next().unwrap_or_default();
        options.split(' ').any(|word| word.starts_with('-') && word.contains(letter))
    };
    text.contains(name) || text.split("set ").skip(1).any(turns_on)
}

impl<'a> Rewriter<'a> {
    fn new(text: &'a str, likely_functions: &'a [&'a str]) -> Self {
        Self {
            cursor: Cursor::new(text),
            documents: Vec::new(),
            functions: Vec::new(),
            likely_functions,
            depth: 0,
            splits: false,
            end_of_word: String::new(),
            preparations: None,
            substitutions: 0,
            captures: 0,
            scopes: 0,
            names_commands: text.contains("BASH_COMMAND"),
            leaves_descriptors: text.contains("coproc") || text.contains("<>"),
            tells_routes: !may_set(text, 'x', "xtrace") && !text.contains("DEBUG"),
            may_extend_globs: text.contains("extglob"),
            may_have_keys: ["-A", "-gA", "-rA"].iter().any(|option| text.contains(option)),
            may_ignore_case: text.contains("nocasematch"),
            may_refuse_unset: may_set(text, 'u', "nounset"),
            may_save_stdout: (3..=9).any(|number| text.contains(&format!("{number}>&1"))),
            may_trap_errors: text.contains(" ERR") && text.contains("trap "),
        }
    }

    /// A rewriter of a part that bash reads apart, such as a here-document.
    fn of_part<'b>(&'b self, text: &'b str) -> Rewriter<'b> {
        Rewriter {
            cursor: Cursor::new(text),
            documents: Vec::new(),
            functions: self.functions.clone(),
            likely_functions: self.likely_functions,
            depth: self.depth,
            splits: false,
            end_of_word: String::new(),
            preparations: None,
            substitutions: 0,
            captures: self.captures,
            scopes: self.scopes,
            names_commands: false,
            leaves_descriptors: self.leaves_descriptors,
            tells_routes: self.tells_routes,
            may_extend_globs: self.may_extend_globs,
            may_have_keys: self.may_have_keys,
            may_ignore_case: self.may_ignore_case,
            may_refuse_unset: self.may_refuse_unset,
            may_save_stdout: self.may_save_stdout,
            may_trap_errors: self.may_trap_errors,
        }
    }

    fn all(&mut self) -> Option<String> {
        self.list().filter(|_| self.cursor.rest().is_empty())
    }

    /// Reads something that may hold another of its kind.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = if self.depth < MOST_DEPTH { read(self) } else { None };
        self.depth -= 1;
        result
    }
}
