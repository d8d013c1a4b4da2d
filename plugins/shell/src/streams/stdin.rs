//! A stdin of which each command uses up only what it reads.
//!
//! bashkit gives each command in a loop or a function a copy of the whole input, or else all of the pipe.
//! So where commands share an input, it is kept here, and bashkit hands out a token that names it.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bashkit::{CommandInput, Result};
use fumehood_sdk::{process, random};

use super::escape::{self, RESERVED};
use crate::executor::{at_once, lock, yield_turn};

/// With a stream's number, this is a path whose content is the stream's token.
pub(crate) const STREAM_PATH: &str = "/dev/stream-";
/// The most bytes that are taken at a time.
const CHUNK: usize = 4096;
/// What a pipe holds on Linux.
const PIPE: usize = 64 << 10;
/// How many turns a writer may need to refill a pipe, through the stages before it.
const REFILL_TURNS: usize = 8;

/// The streams that commands share, by number.
static SHARED: Mutex<Vec<Stdin>> = Mutex::new(Vec::new());
static STATUSES_COUNT: AtomicBool = AtomicBool::new(false);

#[derive(Clone)]
pub(crate) enum Source {
    Ended,
    Shell(CommandInput),
    /// The stdin of this process, which others may share.
    Process,
    Zeros,
    Random,
}

#[derive(Clone)]
pub(crate) struct Stdin(Arc<Mutex<State>>);

struct State {
    /// What has come from the source and has not been taken.
    unread: VecDeque<u8>,
    /// The start of an escape, whose rest is yet to come.
    held: Vec<u8>,
    source: Source,
    /// Its place in [`SHARED`].
    number: Option<usize>,
    is_file: bool,
}

/// Notes that the script may look at the status of a stage that is not a pipeline's last.
pub(crate) fn note_statuses_count() {
    STATUSES_COUNT.store(true, Ordering::Relaxed);
}

pub(crate) fn is_any_shared() -> bool {
    !lock(&SHARED).is_empty()
}

/// The token that a path holds, if it is that of a shared stream.
pub(crate) fn token_at(path: &str) -> Option<String> {
    Some(Stdin::numbered(path.strip_prefix(STREAM_PATH)?)?.token())
}

impl Stdin {
    pub(crate) fn new(source: Source) -> Self {
        let unread = VecDeque::new();
        let state = State { unread, held: Vec::new(), source, number: None, is_file: false };
        Self(Arc::new(Mutex::new(state)))
    }

    /// The stdin of a command: the stream that its token names, or else what bashkit gave it.
    pub(crate) fn of_command(input: &CommandInput) -> Result<Self> {
        let own = Self::new(Source::Shell(input.clone()));
        let Some(first) = at_once(input.read_chunk()).transpose()? else { return Ok(own) };
        if let Some(shared) = first.as_deref().and_then(Self::named_by) {
            return Ok(shared);
        }
        let bytes = own.receive(first);
        own.put_back(bytes);
        Ok(own)
    }

    /// The stream whose token this is.
    pub(crate) fn named_by(token: &[u8]) -> Option<Self> {
        let number = token.strip_prefix(RESERVED.encode_utf8(&mut [0; 4]).as_bytes())?;
        Self::numbered(str::from_utf8(number).ok()?)
    }

    pub(crate) fn numbered(number: &str) -> Option<Self> {
        lock(&SHARED).get(number.parse::<usize>().ok()?).cloned()
    }

    /// Lets other commands find it, by the number that this returns.
    pub(crate) fn share(&self) -> usize {
        *lock(&self.0).number.get_or_insert_with(|| {
            let mut shared = lock(&SHARED);
            shared.push(self.clone());
            shared.len() - 1
        })
    }

    /// Shares it, and returns what stands for it as a stdin of bashkit's.
    pub(crate) fn token(&self) -> String {
        format!("{RESERVED}{}", self.share())
    }

    pub(crate) fn is_shared(&self) -> bool {
        lock(&self.0).number.is_some()
    }

    pub(crate) fn note_file(&self) {
        lock(&self.0).is_file = true;
    }

    pub(crate) fn is_file(&self) -> bool {
        lock(&self.0).is_file
    }

    pub(crate) fn is_endless(&self) -> bool {
        matches!(lock(&self.0).source, Source::Zeros | Source::Random)
    }

    /// Its source, unless some bytes that came from there are still unread.
    pub(crate) fn untouched_source(&self) -> Option<Source> {
        let state = lock(&self.0);
        state.unread.is_empty().then(|| state.source.clone())
    }

    /// The next bytes, up to a count that is not 0.
    pub(crate) async fn take(&self, most: usize) -> Result<Option<Vec<u8>>> {
        let most = most.min(CHUNK);
        while let Some(source) = self.untouched_source() {
            let bytes = match source {
                Source::Ended => return Ok(None),
                Source::Shell(input) => self.receive(input.read_chunk().await?),
                Source::Zeros => vec![0; most],
                Source::Random => {
                    let mut bytes = vec![0; most];
                    random::fill(&mut bytes);
                    bytes
                }
                Source::Process => {
                    let mut bytes = vec![0; most];
                    let length = process::stdin().read(&mut bytes)?;
                    bytes.truncate(length);
                    return Ok((length > 0).then_some(bytes));
                }
            };
            if (1..=most).contains(&bytes.len()) {
                return Ok(Some(bytes));
            }
            self.put_back(bytes);
        }
        let mut bytes = vec![0; most];
        let length = lock(&self.0).unread.read(&mut bytes)?;
        bytes.truncate(length);
        Ok(Some(bytes))
    }

    pub(crate) async fn chunk(&self) -> Result<Option<Vec<u8>>> {
        self.take(CHUNK).await
    }

    /// Makes these the next bytes.
    pub(crate) fn put_back(&self, bytes: Vec<u8>) {
        let unread = &mut lock(&self.0).unread;
        if unread.is_empty() {
            *unread = bytes.into();
        } else {
            unread.extend(&bytes);
            unread.rotate_right(bytes.len());
        }
    }

    /// The true bytes of a chunk from bashkit, or of its end.
    fn receive(&self, chunk: Option<Vec<u8>>) -> Vec<u8> {
        let mut state = lock(&self.0);
        let mut text = std::mem::take(&mut state.held);
        match chunk {
            Some(chunk) => {
                text.extend(chunk);
                state.held = text.split_off(escape::whole_length(&text));
            }
            None => state.source = Source::Ended,
        }
        if escape::has_escapes(&text) { escape::decode(&text).into_owned() } else { text }
    }

    /// Takes what a pipe of Linux would have held after its reader left, since bashkit's hold less.
    ///
    /// A writer whose output fits in there then succeeds, as it does in bash.
    pub(crate) async fn leave(&self) {
        if !STATUSES_COUNT.load(Ordering::Relaxed) || self.is_shared() {
            return;
        }
        let mut taken = 0;
        let mut idle_turns = 0;
        while taken < PIPE && idle_turns < REFILL_TURNS {
            match at_once(self.chunk()) {
                Some(Ok(Some(chunk))) => {
                    taken += chunk.len();
                    idle_turns = 0;
                }
                Some(_) => return,
                None => {
                    idle_turns += 1;
                    yield_turn().await;
                }
            }
        }
    }
}
