//! Runs in the order in which they happened, with what each read, changed and was denied.
//!
//! This is the plain data behind `show --html`. Whoever fills it keeps its texts and lists short.

mod diff;

use serde::Serialize;

pub use diff::Diff;

/// A run with those that it called, or all the runs of a bundle or a workspace.
#[derive(Debug, Default)]
pub struct Timeline {
    /// What it is of: `Run`, `Bundle` or `Workspace`.
    pub kind: &'static str,
    /// That thing's name.
    pub name: String,
    /// How a command that names one of its runs starts.
    pub program: String,
    /// Command lines that replay it all.
    pub commands: Vec<String>,
    /// What it leaves out, and why.
    pub warnings: Vec<String>,
    /// Each run, followed by those that it called.
    pub entries: Vec<Entry>,
}

/// One run.
#[derive(Debug, Default, Serialize)]
pub struct Entry {
    /// Its id.
    pub run: String,
    /// How many callers it is below.
    pub depth: usize,
    /// Its guest and tool.
    pub name: String,
    /// Its verdict if it gave one, and else its outcome.
    pub result: &'static str,
    /// When it started, in RFC 3339.
    pub started: String,
    /// How long it took.
    pub seconds: f64,
    /// Whether all that it was asked and gave is left out, since a task hides it.
    pub withheld: bool,
    /// A verifier's summary, or the error.
    pub summary: String,
    /// What it was asked: its input's fields, arguments and variables, each with a name.
    pub asked: Vec<[String; 2]>,
    /// What it gave: its result's fields, stdout and stderr, each with a name.
    pub gave: Vec<[String; 2]>,
    /// The path and the size of each file that it read.
    pub read: Vec<[String; 2]>,
    /// What it changed.
    pub changed: Vec<Change>,
    /// Whether a workspace drops those changes, as it does when a run crashes or is stopped.
    pub dropped: bool,
    /// What it was refused, each with the grant that is missing.
    pub denied: Vec<[String; 2]>,
    /// Each HTTP request, with its answer's status.
    pub sent: Vec<[String; 2]>,
    /// Its guest's digest, grants and use of fuel, each with a name.
    pub facts: Vec<[String; 2]>,
    /// How many items each list lacks, by the list's name.
    pub left_out: Vec<(&'static str, usize)>,
}

/// What a run did to one path.
#[derive(Debug, Serialize)]
pub struct Change {
    /// The guest path.
    pub path: String,
    /// What became of it, such as `new`, `removed` or `link to PATH`.
    pub kind: String,
    /// How its lines changed. None for a folder, a link, or a file that is large or is not text.
    pub diff: Option<Diff>,
}

impl Entry {
    /// How many items one of its lists lacks.
    pub(crate) fn lacks(&self, list: &str) -> usize {
        self.left_out.iter().find(|(name, _)| *name == list).map_or(0, |(_, count)| *count)
    }
}
