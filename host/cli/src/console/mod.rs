//! All that the command prints. It goes through a queue to a thread of its own, so that a reader
//! who stops reading cannot hold a run past its deadline.

mod printer;

use std::io::{BufWriter, IsTerminal, Write, stderr, stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::Instant;

use fumehood_runtime::{Channel, Phase, Watch};
use serde::Serialize;

use crate::environment::variable;
use crate::{OWN_ERROR, sys, text};
use printer::{Flushed, Printer};

/// The exit status when a limit stopped something.
const LIMITED: u8 = 124;

#[derive(Clone, Copy)]
pub(crate) enum Tone {
    Good = 32,
    Bad = 31,
    Doubtful = 33,
}

pub(crate) struct Console {
    printer: Arc<Printer>,
    colour: bool,
    interrupted: Arc<AtomicBool>,
    /// After this, output that nobody reads is given up on.
    deadline: Mutex<Option<Instant>>,
    /// The line that must reach stderr even then.
    last_word: Mutex<String>,
}

impl Console {
    pub(crate) fn start() -> Arc<Self> {
        let capable = stderr().is_terminal() && variable("TERM").is_none_or(|term| term != "dumb");
        Arc::new(Self {
            printer: Printer::start(capable && variable("FUMEHOOD_LOG").is_none()),
            colour: capable && variable("NO_COLOR").is_none(),
            interrupted: Arc::default(),
            deadline: Mutex::default(),
            last_word: Mutex::default(),
        })
    }

    /// Prints lines of text on stdout.
    pub(crate) fn out(&self, lines: &str) {
        self.printer.push(Channel::Stdout, format!("{}\n", text::plain(lines)).as_bytes());
    }

    /// Prints a line of JSON on stdout.
    pub(crate) fn json(&self, value: &impl Serialize) {
        // Piece by piece, since escapes can make a report many times the size of a guest's output.
        let mut out = BufWriter::new(&*self.printer);
        let written = text::write_json(&mut out, value).and_then(|()| out.write_all(b"\n"));
        written.and_then(|()| out.flush()).expect("reports are plain data");
    }

    /// Prints bytes on stdout once those before them are out, so that a slow reader holds up the
    /// writer. Says whether anyone still reads.
    pub(crate) fn stream(&self, bytes: &[u8]) -> bool {
        self.printer.wait_for_reader(|| self.is_interrupted());
        self.printer.push(Channel::Stdout, bytes);
        self.printer.is_read()
    }

    /// Prints a line on stderr.
    pub(crate) fn note(&self, line: &str) {
        self.printer.push_line(&text::line(line));
    }

    /// Prints a word in colour on stderr, and then the rest of its line.
    pub(crate) fn headline(&self, tone: Tone, word: &str, rest: &str) {
        let line = format!("{}{}", self.paint(tone, word), text::line(rest));
        self.printer.push_line(&line);
        *self.last_word.lock().unwrap_or_else(PoisonError::into_inner) = line;
    }

    /// Prints an error. Its further lines, which may be a guest's, are indented.
    pub(crate) fn error(&self, message: &str) {
        let message = text::plain(message).replace('\n', "\n  ");
        self.printer.push_line(&format!("{}: {message}", self.paint(Tone::Bad, "error")));
    }

    pub(crate) fn hint(&self, hint: &str) {
        self.printer.push_line(&format!(
            "{}: {}",
            self.paint(Tone::Doubtful, "hint"),
            text::line(hint)
        ));
    }

    fn paint(&self, tone: Tone, word: &str) -> String {
        if self.colour { format!("\x1b[1;{}m{word}\x1b[0m", tone as u8) } else { word.to_owned() }
    }

    /// Names the work in hand, for the progress line that a terminal gets if it takes long.
    pub(crate) fn doing(&self, work: &'static str) {
        self.printer.progress(Some(work));
    }

    /// Adds a bar to that line, for work whose size in bytes is known.
    pub(crate) fn advanced(&self, done: u64, total: u64) {
        self.printer.done.store(done, Ordering::Relaxed);
        self.printer.total.store(total, Ordering::Relaxed);
    }

    /// From now on Ctrl-C stops the guest, which is then recorded, and does not kill the process.
    pub(crate) fn watch(self: &Arc<Self>, echo: Echo) -> Arc<Watcher> {
        static LISTENING: Once = Once::new();
        LISTENING.call_once(|| sys::listen(Arc::clone(&self.interrupted)));
        Arc::new(Watcher {
            console: Arc::clone(self),
            echo,
            terminal: [stdout().is_terminal(), stderr().is_terminal()],
            unfinished: Mutex::default(),
        })
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    pub(crate) fn give_up_at(&self, deadline: Option<Instant>) {
        *self.deadline.lock().unwrap_or_else(PoisonError::into_inner) = deadline;
    }

    /// Waits until all is printed, as before a question or before writing to stdout directly.
    pub(crate) fn flush(&self) {
        self.printer.flush(|| false);
    }

    /// Waits until all is printed, and returns the exit status: `status`, unless output was lost.
    pub(crate) fn finish(&self, status: u8) -> u8 {
        let deadline = *self.deadline.lock().unwrap_or_else(PoisonError::into_inner);
        let late = || self.is_interrupted() || deadline.is_some_and(|at| Instant::now() >= at);
        let (status, why) = match self.printer.flush(late) {
            Flushed::Done => return status,
            Flushed::Failed(error) => {
                (OWN_ERROR, format!("error: cannot write to stdout: {error}"))
            }
            Flushed::Stuck => {
                let last_word = self.last_word.lock().unwrap_or_else(PoisonError::into_inner);
                let why = "error: nobody read the output in time; `fumehood cat RUN stdout` has it";
                (LIMITED, format!("{why}\n{last_word}"))
            }
        };
        let spare = Printer::start(false);
        spare.push_line(why.trim_end());
        spare.flush(|| true);
        status
    }
}

/// What becomes of a guest's stdout and stderr as it writes them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Echo {
    Nothing,
    /// Both go to stderr as text, since stdout is for a tool's result.
    Log,
    /// Each goes to its namesake: byte for byte, unless that is a terminal.
    Stdio,
}

/// Follows a run on the console.
pub(crate) struct Watcher {
    console: Arc<Console>,
    echo: Echo,
    terminal: [bool; 2],
    /// For each channel, the start of a character or a CRLF whose rest has not come yet.
    unfinished: Mutex<[Vec<u8>; 2]>,
}

impl Watcher {
    fn print_text(&self, channel: Channel, bytes: &[u8], more_to_come: bool) {
        let mut unfinished = self.unfinished.lock().unwrap_or_else(PoisonError::into_inner);
        let held = &mut unfinished[channel as usize];
        held.extend_from_slice(bytes);
        let open_end = held.utf8_chunks().last().map_or(0, |chunk| match chunk.invalid() {
            [] => usize::from(chunk.valid().ends_with('\r')),
            start => start.len(),
        });
        let ready: Vec<u8> =
            held.drain(..held.len() - if more_to_come { open_end } else { 0 }).collect();
        let to = if self.echo == Echo::Log { Channel::Stderr } else { channel };
        self.console.printer.push(to, text::plain(&String::from_utf8_lossy(&ready)).as_bytes());
    }
}

impl Watch for Watcher {
    fn cancelled(&self) -> bool {
        self.console.is_interrupted()
    }

    fn phase(&self, phase: Phase) {
        self.console.printer.progress(match phase {
            Phase::Compiling => Some("compiling"),
            // The user may be typing to the guest.
            Phase::Running if self.echo == Echo::Stdio && std::io::stdin().is_terminal() => None,
            Phase::Running => Some("running"),
            Phase::Replaying => Some("replaying"),
            _ => {
                self.print_text(Channel::Stdout, &[], false);
                self.print_text(Channel::Stderr, &[], false);
                Some("recording")
            }
        });
    }

    fn output(&self, channel: Channel, bytes: &[u8]) {
        match self.echo {
            Echo::Nothing => {}
            Echo::Stdio if !self.terminal[channel as usize] => {
                self.console.printer.push(channel, bytes)
            }
            Echo::Stdio | Echo::Log => self.print_text(channel, bytes, true),
        }
    }

    fn used_fuel(&self, fuel: u64) {
        self.console.printer.fuel.fetch_add(fuel, Ordering::Relaxed);
    }
}
