//! Tells the commands of ours where their output goes, which bashkit does not.
//!
//! A command is marked when it is read. Whatever redirects, pipes or captures it then takes the mark away.

use crate::streams::{CALLEE, DIRECT};

/// Stands before a command of ours while its output may still turn out to be the script's own.
pub(super) const DIRECT_MARK: char = '\u{10FF01}';
/// Stands before such a call of a function.
pub(super) const CALL_MARK: char = '\u{10FF05}';
/// How many functions and sourced files are running.
const DEPTH: &str = "${#BASH_SOURCE[@]}";

/// The same commands, whose output is known to be the script's own.
pub(super) fn direct(text: &str) -> String {
    direct_if(text, "1")
}

/// The same commands, whose output is known not to be the script's own.
pub(super) fn indirect(text: &str) -> String {
    text.replace([DIRECT_MARK, CALL_MARK], "")
}

/// The body of a function, whose output is the script's own if this call of it has said so.
pub(super) fn as_called(text: &str) -> String {
    direct_if(text, &format!("$((${{{CALLEE}:-0}}=={DEPTH}))"))
}

/// The same commands, whose output is the script's own if an expansion gives 1.
fn direct_if(text: &str, condition: &str) -> String {
    text.replace(DIRECT_MARK, &format!("{DIRECT}={condition} "))
        .replace(CALL_MARK, &format!("{CALLEE}=$(({condition}*({DEPTH}+1))) "))
}

/// The words that stand before `()` or after `function`, in order.
pub(super) fn likely_functions(text: &str) -> Vec<&str> {
    let is_gap = |c: char| c.is_whitespace() || c == ';';
    let before =
        text.match_indices("()").map(|(end, _)| text[..end].trim_end().rsplit(is_gap).next());
    let after = text.split("function ").skip(1).map(|rest| rest.split(is_gap).next());
    let mut names: Vec<&str> = before.chain(after).flatten().collect();
    names.sort_unstable();
    names
}
