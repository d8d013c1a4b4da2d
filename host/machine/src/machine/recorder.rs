//! What a run leaves in its record as it goes: observations, events and the transcript.

use std::collections::{BTreeMap, HashMap};

use fumehood_format::{
    Action, Answer, Blob, Cause, Denial, Event, Kind, Lookup, Observed, TranscriptId,
};

use super::Machine;
use crate::halt::Halt;
use crate::profile::{ENTRY_WEIGHT, ITEM_WEIGHT, MAX_RECORD, price};
use crate::transcript::{Encode, Step};

pub(crate) struct Recorder {
    pub(crate) observed: Observed,
    pub(crate) operations: u64,
    /// Bytes of files and stdin.
    pub(crate) captured: u64,
    transcript: blake3::Hasher,
    /// Each distinct event, with its rank and its count.
    events: HashMap<Event, (usize, u64)>,
    weight: u64,
    /// What the current operation has noted and asked. It counts only if the operation completes.
    notes: Vec<u8>,
    asked: Vec<(Question, String)>,
}

/// What a run's operations have left for its record.
pub struct Recording {
    pub observed: Observed,
    pub events: Vec<Event>,
    pub operations: u64,
    pub transcript: TranscriptId,
}

enum Question {
    Lookup,
    Listing,
    File,
    Executable,
}

impl Recorder {
    pub(super) fn new() -> Self {
        Self {
            observed: Observed::default(),
            operations: 0,
            captured: 0,
            transcript: TranscriptId::hasher(),
            events: HashMap::new(),
            weight: 0,
            notes: Vec::new(),
            asked: Vec::new(),
        }
    }

    /// Adds a step, with its arguments and result, to the transcript.
    pub(crate) fn note(&mut self, step: Step<'_>) {
        step.encode(&mut self.notes);
    }

    /// Keeps an event. Nothing after it in the operation may be stopped from outside.
    pub(crate) fn event(
        &mut self,
        action: Action,
        denial: Option<Denial>,
        failed: bool,
        target: String,
    ) {
        let weight = ITEM_WEIGHT + target.len() as u64;
        let event = Event::new(action, denial, failed, target);
        let rank = self.events.len();
        let (_, count) = self.events.entry(event).or_insert((rank, 0));
        self.weight += if *count == 0 { weight } else { 0 };
        *count += 1;
    }

    pub(crate) fn deny(&mut self, action: Action, denial: Denial, target: String) {
        self.event(action, Some(denial), true, target);
    }

    /// Counts the current operation, and returns how many that makes.
    pub(super) fn complete(&mut self) -> u64 {
        self.operations += 1;
        if !self.notes.is_empty() {
            self.note(Step::Done(self.operations));
            self.transcript.update(&self.notes);
            self.notes.clear();
        }
        self.asked.clear();
        self.operations
    }

    /// Takes back the current operation.
    pub(super) fn abandon(&mut self) {
        self.notes.clear();
        for (question, path) in self.asked.drain(..) {
            match question {
                Question::Lookup => drop(self.observed.lookups.remove(&path)),
                Question::Listing => drop(self.observed.listings.remove(&path)),
                Question::Executable => drop(self.observed.executable.remove(&path)),
                Question::File => drop(self.observed.files.remove(&path)),
            }
        }
    }

    /// Counts an observation of this many bytes toward the record's quota.
    pub(super) fn weigh(&mut self, bytes: usize) {
        self.weight += ITEM_WEIGHT + bytes as u64;
    }

    pub(super) fn is_full(&self) -> bool {
        self.weight > MAX_RECORD
    }
}

impl Machine {
    /// Ends the recording.
    pub fn take_recording(&mut self) -> Result<Recording, Halt> {
        let recorder = &mut self.recorder;
        let mut events: Vec<_> = recorder.events.drain().collect();
        events.sort_unstable_by_key(|(_, (rank, _))| *rank);
        let events = events.into_iter().map(|(mut event, (_, count))| {
            event.count = count;
            event
        });
        let mut observed = std::mem::take(&mut recorder.observed);
        observed.stdin = self.world.consumed_stdin()?;
        Ok(Recording {
            observed,
            events: events.collect(),
            operations: recorder.operations,
            transcript: recorder.transcript.finalize().into(),
        })
    }
}

/// The only ways to the world's files. The tree asks each question at most once.
impl Machine {
    fn asking(&mut self, question: Question, path: &str) -> Result<(), Halt> {
        self.supervisor.check()?;
        if self.recorder.is_full() {
            return Err(Halt::Quota(Cause::Record));
        }
        self.charge(price::QUESTION);
        self.recorder.weight += ITEM_WEIGHT + path.len() as u64;
        self.recorder.asked.push((question, path.to_owned()));
        Ok(())
    }

    pub(crate) fn look_up(&mut self, path: &str) -> Result<Lookup, Halt> {
        self.asking(Question::Lookup, path)?;
        let lookup = self.world.lookup(path)?;
        if let Lookup::Symlink(target) = &lookup {
            self.recorder.weight += target.len() as u64;
        }
        (self.recorder.observed.lookups).insert(path.to_owned(), lookup.clone());
        Ok(lookup)
    }

    /// A folder's entries, unless it is unreadable.
    pub(crate) fn list(&mut self, path: &str) -> Result<Option<BTreeMap<String, Kind>>, Halt> {
        self.asking(Question::Listing, path)?;
        let room = MAX_RECORD.saturating_sub(self.recorder.weight);
        let answer = self.world.list(path, room)?;
        (self.recorder.observed.listings).insert(path.to_owned(), answer.clone());
        let entries = found(answer, Cause::Record)?;
        let names = entries.iter().flat_map(BTreeMap::keys);
        self.recorder.weight += names.map(|name| ENTRY_WEIGHT + name.len() as u64).sum::<u64>();
        Ok(entries)
    }

    /// Whether a host file is executable.
    pub(crate) fn ask_executable(&mut self, path: &str) -> Result<bool, Halt> {
        if let Some(known) = self.recorder.observed.executable.get(path) {
            return Ok(*known);
        }
        self.asking(Question::Executable, path)?;
        let answer = self.world.is_executable(path)?;
        self.recorder.observed.executable.insert(path.to_owned(), answer);
        Ok(answer)
    }

    /// A file's bytes, unless it is unreadable.
    pub(crate) fn capture(&mut self, path: &str) -> Result<Option<Blob>, Halt> {
        self.asking(Question::File, path)?;
        let room = self.limits.read.saturating_sub(self.recorder.captured);
        let answer = self.world.read(path, room)?;
        let recorded = match &answer {
            Answer::Found(blob) => Answer::Found(blob.reference()),
            Answer::Unreadable => Answer::Unreadable,
            Answer::TooLarge => Answer::TooLarge,
        };
        self.recorder.captured += recorded.found().map_or(0, |blob| blob.size);
        (self.recorder.observed.files).insert(path.to_owned(), recorded);
        self.within(Cause::Read, self.recorder.captured)?;
        found(answer, Cause::Read)
    }
}

fn found<T>(answer: Answer<T>, quota: Cause) -> Result<Option<T>, Halt> {
    match answer {
        Answer::Found(contents) => Ok(Some(contents)),
        Answer::Unreadable => Ok(None),
        Answer::TooLarge => Err(Halt::Quota(quota)),
    }
}
