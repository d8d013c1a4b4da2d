//! Substitutions that ask the `expand` command for what bashkit would get wrong.

use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::Rewriter;
use crate::script::expand::{BREAKS, COMMAND};

/// The first argument of an `eval` whose second is code that has been rewritten and encoded.
const ENCODED: &str = "fumehood-encoded";
/// The variables that a request's assignments set.
pub(super) const PATTERN: &str = "_fumehood_pattern";
pub(super) const TEXT: &str = "_fumehood_text";
const STATUS: &str = "_fumehood_status";

/// How many requests have been given a number.
static PLACES: AtomicUsize = AtomicUsize::new(0);

/// A simple command that runs this code, and has no quote or brace for bashkit to misread.
pub(super) fn encoded(code: &str) -> String {
    format!("eval {ENCODED} {}", URL_SAFE_NO_PAD.encode(code))
}

/// The code that the arguments of such a command stand for.
pub(super) fn decoded(args: &[String]) -> Option<String> {
    match args {
        [first, code] if first == ENCODED => {
            String::from_utf8(URL_SAFE_NO_PAD.decode(code).ok()?).ok()
        }
        _ => None,
    }
}

impl Rewriter<'_> {
    /// A substitution that makes some assignments, and then has the answer to a request.
    pub(super) fn request(&mut self, assignments: &str, request: &str) -> String {
        self.substitutions += 1;
        let rest_of_command = self.cursor.rest().split([';', '\n', '&', '|']).next();
        // Only a substitution of the script's own may change what a later `$?` gives.
        let keeps_status =
            rest_of_command.is_some_and(|rest| rest.contains("$?")) && !assignments.contains("$(");
        let status = if keeps_status { STATUS } else { "?" };
        let code = format!("{STATUS}=$? {assignments} && :; {COMMAND} ${status} {request} && :");
        format!("$({})", encoded(&code))
    }

    /// A substitution that gives the word of an assignment, for places where bashkit would misread that.
    pub(super) fn substituted(&mut self, word: &str) -> String {
        self.request(&format!("{TEXT}={word}"), &format!(r#"operand "${TEXT}""#))
    }

    /// Expansions that have the answer to a request, with the line breaks at its end.
    pub(super) fn whole_answer(&mut self, assignments: &str, verb: &str, args: &str) -> String {
        let place = PLACES.fetch_add(1, Ordering::Relaxed);
        let answer = self.request(assignments, &format!("{verb} {place} {args}"));
        format!("{answer}${{{BREAKS}[$({COMMAND} $? breaks {place} && :)]}}")
    }
}

/// An expansion that makes a request only if an arithmetic condition holds, and so is cheap otherwise.
pub(super) fn only_if(condition: &str, request: &str) -> String {
    // That array has an element 1, and no element 0.
    format!("${{{BREAKS}[{condition}]:+{request}}}")
}
