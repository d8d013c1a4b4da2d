//! Starts a process with the stack that it needs, and says how it ended.

use std::io::{self, ErrorKind};

use fumehood_sdk::process::{Child, Command, Ending};

/// The stack that deep recursion in Python or C needs. The shell and jq do with the default.
const DEEP_STACK: u64 = 40 << 20;

pub(super) fn spawn(program: &str, command: impl Fn() -> Command) -> io::Result<Child> {
    if matches!(program, "bash" | "jq") {
        return command().spawn();
    }
    match command().stack(DEEP_STACK).spawn() {
        Err(error) if error.kind() == ErrorKind::OutOfMemory => command().spawn(),
        started => started,
    }
}

/// What to say of a process that did not end by itself.
pub(super) fn complaint(ending: &Ending) -> Option<String> {
    match (ending.outcome.as_str(), &ending.cause) {
        ("ok" | "error", _) => None,
        (outcome, Some(cause)) => Some(format!("it ended as {outcome} ({cause})")),
        (outcome, None) => Some(format!("it ended as {outcome}")),
    }
}
