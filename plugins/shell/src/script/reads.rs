//! Changes the files that bashkit's interpreter reads in order to run them.
//!
//! bashkit takes every executable file for a shell script, and has no hook before it does. So its reads
//! are told apart by what came before them. It reads a file's metadata just before it runs it.
//! For a redirection it reads that of each folder on the way, and then the file's twice.

use std::sync::Mutex;

use fumehood_sdk::fs::Kind;

use super::{catalog, gaps};
use crate::executor::lock;
use crate::files::{self, Watcher};
use crate::programs;

/// What has happened since the last command began.
#[derive(Default)]
pub(super) struct Reads(Mutex<History>);

#[derive(Default)]
struct History {
    reader: Reader,
    /// Whether the command is a test for a symbolic link.
    asks_for_link: bool,
    /// The paths whose metadata has been read, since the last read of a file. The latest is last.
    examined: Vec<String>,
}

/// Who will read the next file.
#[derive(Default, PartialEq)]
enum Reader {
    #[default]
    Interpreter,
    Source,
    Utility,
}

impl Reads {
    pub(super) fn note_command(&self, name: &str, args: &[String]) {
        let reader = match name {
            "." | "source" | "bash" | "sh" if !args.iter().any(|arg| arg == "-c") => Reader::Source,
            _ if catalog::reads_files(name) => Reader::Utility,
            _ => Reader::Interpreter,
        };
        let asks_for_link =
            matches!(name, "[" | "test") && args.iter().any(|arg| arg == "-L" || arg == "-h");
        *lock(&self.0) = History { reader, asks_for_link, examined: Vec::new() };
    }

    pub(super) fn note_end_of_command(&self) {
        *lock(&self.0) = History::default();
    }
}

impl Watcher for Reads {
    fn follows_link(&self, path: &str) -> bool {
        let mut history = lock(&self.0);
        history.examined.push(path.to_owned());
        !std::mem::take(&mut history.asks_for_link)
    }

    fn adapt(&self, path: &str, content: Vec<u8>) -> Vec<u8> {
        let mut history = lock(&self.0);
        let examined = std::mem::take(&mut history.examined);
        let is_redirection =
            examined.ends_with(&[files::parent(path), path, path].map(str::to_owned));
        let is_to_be_run = examined.last().is_some_and(|last| last == path);
        match history.reader {
            _ if is_redirection => content,
            Reader::Source => {
                history.reader = Reader::Interpreter;
                str::from_utf8(&content)
                    .map(|text| gaps::adapt(text).into_owned().into())
                    .unwrap_or(content)
            }
            Reader::Interpreter if is_to_be_run && files::mode(path, Kind::File) & 0o100 != 0 => {
                format!("#!/{}\n", programs::START).into_bytes()
            }
            _ => content,
        }
    }
}
