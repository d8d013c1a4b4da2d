//! Rewrites the arguments of bashkit's own commands, where it would take them wrongly.

mod dates;
mod widths;

use super::rewrite::{self, FED};
use crate::files::NOWHERE;
use crate::programs::START;
use crate::streams::{self, CALLEE, escape};

/// Stands where a variable's name should, so that the command fails and shows it.
const UNFED: &str = "here it reads only when it is called by its plain name";
/// The end of a handler of `ERR`. With `set -eE`, bashkit would run that again for each caller.
const ONLY_ONCE: &str = "\ncase $- in *e*E* | *E*e*) trap - ERR; esac";
/// The tests of a file that a folder would pass.
const FILE_TESTS: [&str; 11] =
    ["-e", "-d", "-r", "-w", "-x", "-s", "-O", "-G", "-ef", "-nt", "-ot"];

pub(super) fn adapt(name: &str, mut args: Vec<String>) -> Vec<String> {
    match name {
        // A shell gets a process, in which it is set up for its script.
        "bash" | "sh" => {
            args.splice(..0, ["-c".to_owned(), format!(r#"{START} {name} "$@""#), name.to_owned()]);
        }
        "eval" => args = vec![rewrite::evaluated(&args)],
        "trap" => {
            let sets = args.first().is_some_and(|first| !matches!(&**first, "" | "-" | "-p"));
            let is_for_errors = sets && args.iter().skip(1).any(|arg| arg == "ERR");
            if let Some(handler) = args.iter_mut().find(|arg| !arg.starts_with('-')) {
                *handler = rewrite::code(handler);
                if is_for_errors && !matches!(handler.as_str(), "" | "ERR") {
                    *handler += ONLY_ONCE;
                }
            }
        }
        "env" if args.is_empty() => args = vec!["-u".to_owned(), CALLEE.to_owned()],
        // It takes each option only by itself.
        "jobs" => args = args.iter().flat_map(|arg| separate_options(arg)).collect(),
        "read" | "mapfile" | "readarray" => {
            // Its stdin may be a token.
            if args.pop_if(|last| last == FED).is_none() && streams::is_any_shared() {
                args = vec![UNFED.to_owned()];
            }
        }
        "echo" if args.first().is_some_and(|first| turns_on_escapes(first)) => {
            args.iter_mut().for_each(|arg| *arg = escape::resolve_high_bytes(arg, true));
        }
        "printf" => adapt_printf(&mut args),
        "date" => dates::adapt(&mut args),
        "touch" => {
            dates::adapt(&mut args);
            replace_empty_paths(&mut args, |_| true);
        }
        "du" | "rmdir" | "tree" => replace_empty_paths(&mut args, |_| true),
        "[" | "test" => replace_empty_paths(&mut args, |test| FILE_TESTS.contains(&test)),
        _ => {}
    }
    args
}

/// bashkit takes an empty path for the working folder. `takes_path` is asked of the word before one.
fn replace_empty_paths(args: &mut [String], takes_path: impl Fn(&str) -> bool) {
    let mut is_path = takes_path("");
    for arg in args {
        if is_path && arg.is_empty() {
            NOWHERE.clone_into(arg);
        }
        is_path = takes_path(arg);
    }
}

fn separate_options(word: &str) -> Vec<String> {
    match word.strip_prefix('-') {
        Some(letters) => letters.chars().map(|letter| format!("-{letter}")).collect(),
        None => vec![word.to_owned()],
    }
}

fn turns_on_escapes(word: &str) -> bool {
    word.strip_prefix('-')
        .is_some_and(|flags| flags.contains('e') && flags.chars().all(|c| "en".contains(c)))
}

fn adapt_printf(args: &mut Vec<String>) {
    let mut start = if args.first().is_some_and(|first| first == "-v") { 2 } else { 0 };
    start += usize::from(args.get(start).is_some_and(|word| word == "--"));
    let Some(format) = args.get_mut(start) else { return };
    // It drops the byte `\x00`, and keeps `\000`.
    let parts: Vec<String> =
        format.split(r"\\").map(|part| part.replace(r"\x00", r"\000")).collect();
    *format = escape::resolve_high_bytes(&parts.join(r"\\"), false);
    if let Some(narrow) = widths::without_wide_fields(&args[start], &args[start + 1..]) {
        args.splice(start.., narrow);
    }
}
