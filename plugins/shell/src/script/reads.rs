//! Changes the files that bashkit's interpreter reads in order to run them.
//!
//! bashkit takes every executable file for a shell script, and has no hook before it does. So its reads
//! are told apart by what came before them. It reads a file's metadata just before it runs it.
//! For a redirection it reads that of each folder on the way, and then the file's twice.

use std::borrow::Cow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use fumehood_sdk::fs::Kind;

use super::{catalog, rewrite};
use crate::executor::lock;
use crate::files::{self, Watcher};
use crate::programs;
use crate::streams::{self, Source, Stdin, escape};

#[derive(Default)]
pub(super) struct Reads {
    history: Mutex<History>,
    /// What the next file that is sourced holds, whatever is in it.
    next_source: Mutex<Option<String>>,
    is_exiting: AtomicBool,
    ended_without_exit: AtomicBool,
}

/// What has happened since the last command began.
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
    Make,
    Utility,
}

impl Reads {
    pub(super) fn set_next_source(&self, text: String) {
        *lock(&self.next_source) = Some(text);
    }

    /// Notes that the shell ends before the end of its script.
    pub(super) fn note_end_of_shell(&self) {
        self.ended_without_exit.store(!self.is_exiting.load(Ordering::Relaxed), Ordering::Relaxed);
    }

    /// Whether something other than `exit` has ended the shell.
    pub(super) fn ended_without_exit(&self) -> bool {
        self.ended_without_exit.load(Ordering::Relaxed)
    }

    pub(super) fn note_command(&self, name: &str, args: &[String]) {
        self.is_exiting.store(name == "exit", Ordering::Relaxed);
        let reader = match name {
            "." | "source" => Reader::Source,
            "make" => Reader::Make,
            _ if catalog::reads_files(name) => Reader::Utility,
            _ => Reader::Interpreter,
        };
        let asks_for_link =
            matches!(name, "[" | "test") && args.iter().any(|arg| arg == "-L" || arg == "-h");
        *lock(&self.history) = History { reader, asks_for_link, examined: Vec::new() };
    }

    pub(super) fn note_end_of_command(&self) {
        *lock(&self.history) = History::default();
    }
}

impl Watcher for Reads {
    fn follows_link(&self, path: &str) -> bool {
        let mut history = lock(&self.history);
        history.examined.push(path.to_owned());
        !std::mem::take(&mut history.asks_for_link)
    }

    fn device(&self, path: &str) -> Option<Vec<u8>> {
        let token = match path {
            "/dev/zero" => Stdin::new(Source::Zeros).token(),
            "/dev/random" | "/dev/urandom" => Stdin::new(Source::Random).token(),
            _ => streams::token_at(path)?,
        };
        Some(token.into_bytes())
    }

    fn for_host<'a>(&self, content: &'a [u8]) -> Cow<'a, [u8]> {
        escape::decode(content)
    }

    fn adapt(&self, path: &str, content: Vec<u8>) -> Vec<u8> {
        let mut history = lock(&self.history);
        let examined = std::mem::take(&mut history.examined);
        let is_redirection =
            examined.ends_with(&[files::parent(path), path, path].map(str::to_owned));
        let is_to_be_run = examined.last().is_some_and(|last| last == path);
        match history.reader {
            _ if is_redirection => escape::encoded(content),
            Reader::Source => {
                history.reader = Reader::Interpreter;
                let rewritten = || rewrite::code(&escape::encode(&content));
                lock(&self.next_source).take().unwrap_or_else(rewritten).into_bytes()
            }
            Reader::Make => with_whole_recipes(&escape::encode(&content)).into_bytes(),
            Reader::Interpreter if is_to_be_run && files::mode(path, Kind::File) & 0o100 != 0 => {
                format!("#!/{}\n", programs::START).into_bytes()
            }
            _ => escape::encoded(content),
        }
    }
}

/// A makefile with the continued lines of its recipes joined, since bashkit's `make` would run each alone.
fn with_whole_recipes(text: &str) -> String {
    let mut joined = String::new();
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        joined += line;
        let mut breaks = 0;
        while line.starts_with('\t')
            && joined.ends_with("\\\n")
            && let Some(next) = lines.next()
        {
            joined.truncate(joined.len() - "\\\n".len());
            joined += next.strip_prefix('\t').unwrap_or(next);
            breaks += 1;
        }
        // Later lines keep their numbers.
        joined += &"\n".repeat(breaks);
    }
    joined
}
