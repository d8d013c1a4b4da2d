//! The thread that writes to stdout and stderr, and draws the progress line when there is a lull.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use fumehood_record::units::{Count, Size};
use fumehood_runtime::Channel;

use crate::sys::write_all;

const TICK: Duration = Duration::from_millis(100);
/// Work that takes less than this gets no progress line.
const QUIET: Duration = Duration::from_millis(300);
/// A reader who takes nothing for this long, once time is up, has stopped reading.
const STUCK: Duration = Duration::from_millis(300);
/// How much is written at a time, so that a slow reader is told from a stuck one.
const PIECE: usize = 32 << 10;
/// The width of a progress bar, in characters.
const BAR: usize = 24;
const CLEAR: &[u8] = b"\r\x1b[K";

pub(super) struct Printer {
    state: Mutex<State>,
    changed: Condvar,
    /// The fuel used so far in the work in hand.
    pub(super) fuel: AtomicU64,
    /// How many of its bytes are done.
    pub(super) done: AtomicU64,
    /// How many bytes it has, or 0 if that is not known.
    pub(super) total: AtomicU64,
}

#[derive(Default)]
struct State {
    queue: VecDeque<(Channel, Vec<u8>)>,
    /// Since when a write has been under way.
    writing: Option<Instant>,
    work: Option<(&'static str, Instant)>,
    /// Whether what was last queued for stderr, or for a terminal, lacks its newline.
    open_line: bool,
    stdout_is_terminal: bool,
    drawn: bool,
    failure: Option<io::Error>,
    /// Whether stdout's reader has left, as `head` does. They have had all that they wanted.
    left: bool,
}

pub(super) enum Flushed {
    Done,
    Failed(io::Error),
    Stuck,
}

impl Printer {
    pub(super) fn start(show_progress: bool) -> Arc<Self> {
        let printer = Arc::new(Self {
            state: Mutex::new(State {
                stdout_is_terminal: io::stdout().is_terminal(),
                ..State::default()
            }),
            changed: Condvar::new(),
            fuel: AtomicU64::new(0),
            done: AtomicU64::new(0),
            total: AtomicU64::new(0),
        });
        let own = Arc::clone(&printer);
        std::thread::spawn(move || own.print(show_progress));
        printer
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        self.changed.wait_timeout(state, TICK).unwrap_or_else(PoisonError::into_inner).0
    }

    pub(super) fn push(&self, channel: Channel, bytes: &[u8]) {
        let mut state = self.state();
        if !bytes.is_empty() && (channel == Channel::Stderr || state.stdout_is_terminal) {
            state.open_line = !bytes.ends_with(b"\n");
        }
        let idle = state.queue.is_empty();
        for piece in bytes.chunks(PIECE) {
            match state.queue.back_mut() {
                Some((last, held)) if *last == channel && held.len() < PIECE => held.extend(piece),
                _ => state.queue.push_back((channel, piece.to_vec())),
            }
        }
        if idle {
            self.changed.notify_all();
        }
    }

    /// Queues a line for stderr, on a line of its own.
    pub(super) fn push_line(&self, line: &str) {
        let start = if self.state().open_line { "\n" } else { "" };
        self.push(Channel::Stderr, format!("{start}{line}\n").as_bytes());
    }

    pub(super) fn progress(&self, work: Option<&'static str>) {
        self.fuel.store(0, Ordering::Relaxed);
        self.total.store(0, Ordering::Relaxed);
        self.state().work = work.map(|work| (work, Instant::now()));
    }

    pub(super) fn wait_for_reader(&self, give_up: impl Fn() -> bool) {
        let mut state = self.state();
        while !state.queue.is_empty() && !give_up() {
            state = self.wait(state);
        }
    }

    pub(super) fn is_read(&self) -> bool {
        let state = self.state();
        !state.left && state.failure.is_none()
    }

    /// Ends the progress line, and waits until all is written, or until it is `late` and nothing moves.
    pub(super) fn flush(&self, late: impl Fn() -> bool) -> Flushed {
        let mut state = self.state();
        state.work = None;
        self.changed.notify_all();
        while state.drawn || state.writing.is_some() || !state.queue.is_empty() {
            if state.writing.is_some_and(|since| since.elapsed() > STUCK) && late() {
                return Flushed::Stuck;
            }
            state = self.wait(state);
        }
        state.failure.take().map_or(Flushed::Done, Flushed::Failed)
    }

    fn print(&self, show_progress: bool) {
        let mut state = self.state();
        let mut due = Instant::now();
        loop {
            let work = state.work.filter(|(_, since)| show_progress && since.elapsed() > QUIET);
            let (channel, bytes) = if state.drawn && (work.is_none() || !state.queue.is_empty()) {
                state.drawn = false;
                (Channel::Stderr, CLEAR.to_vec())
            } else if let Some(next) = state.queue.pop_front() {
                next
            } else if let Some((work, since)) =
                work.filter(|_| !state.open_line && Instant::now() >= due)
            {
                (state.drawn, due) = (true, Instant::now() + TICK);
                (Channel::Stderr, [CLEAR, self.progress_line(work, since).as_bytes()].concat())
            } else {
                self.changed.notify_all();
                state = self.wait(state);
                continue;
            };
            state.writing = Some(Instant::now());
            drop(state);
            let written = match channel {
                Channel::Stdout => write_all(io::stdout(), &bytes),
                Channel::Stderr => write_all(io::stderr(), &bytes).or(Ok(())),
            };
            state = self.state();
            state.writing = None;
            match written {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => state.left = true,
                written => state.failure = state.failure.take().or(written.err()),
            }
        }
    }

    fn progress_line(&self, work: &str, since: Instant) -> String {
        let line = format!("{work}... {:.1}s", since.elapsed().as_secs_f64());
        let total = self.total.load(Ordering::Relaxed);
        let done = self.done.load(Ordering::Relaxed).min(total);
        if let Some(filled) = (done * BAR as u64).checked_div(total) {
            let bar = "=".repeat(filled as usize);
            return format!("{line} [{bar:BAR$}] {} of {}", Size(done), Size(total));
        }
        match self.fuel.load(Ordering::Relaxed) {
            0 => line,
            fuel => format!("{line}, {} fuel", Count(fuel)),
        }
    }
}

/// Queues for stdout.
impl io::Write for &Printer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(Channel::Stdout, bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
