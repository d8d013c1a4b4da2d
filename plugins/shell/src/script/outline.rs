//! What must be known of a script before bashkit runs it.

use bashkit::{ScriptAnalysis, analysis};

/// Commands that write no files.
const NEVER_WRITE: [&str; 11] =
    ["cat", "cd", "echo", "git", "grep", "head", "ls", "pwd", "tail", "true", "wc"];

pub(super) struct Outline {
    /// The commands that it names.
    pub(super) commands: Vec<String>,
    pub(super) may_write: bool,
}

impl Outline {
    pub(super) fn of(text: &str) -> Self {
        let all = analysis::analyze(text).unwrap_or_default();
        Self {
            commands: all.command_names().into_iter().map(str::to_owned).collect(),
            may_write: may_write(&all),
        }
    }
}

fn may_write(all: &ScriptAnalysis) -> bool {
    let mut outputs = all.redirects.iter().filter(|redirect| redirect.mode.is_write());
    let has_output = outputs.any(|redirect| redirect.path.as_deref() != Some("/dev/null"));
    has_output
        || all.is_opaque()
        || !all.command_names().iter().all(|name| NEVER_WRITE.contains(name))
}
