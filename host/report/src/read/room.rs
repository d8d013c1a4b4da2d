//! How much a trial file may ask of its reader. Some things cost hundreds of times their text to
//! hold or to analyse, so each is weighed, in bytes, before that work is done.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use super::Fault;
use crate::{Check, Trace, Trial};

/// What any file may weigh.
const BASE: usize = 384 << 20;
/// What it may weigh besides, for each of its own bytes.
const PER_BYTE: usize = 8;
/// The weight of a trial that has no checks and no trace.
const TRIAL: usize = 512;
/// The weight of an object, a sentence or a name.
const OBJECT: usize = 256;
/// The weight of an item in a list.
const ITEM: usize = 32;
/// The weight of a cell in the table of two judges' labels.
const CELL: usize = 2048;

/// What is left of a file's allowance.
pub(super) struct Room {
    left: usize,
    hasher: RandomState,
    /// The cells that have been weighed, each as the hashes of its two labels.
    cells: HashSet<[u64; 2]>,
}

impl Room {
    /// The room for a file that has this size on disk.
    pub(super) fn for_file(size: usize) -> Self {
        Self { left: BASE + PER_BYTE * size, hasher: RandomState::new(), cells: HashSet::new() }
    }

    fn take(&mut self, weight: usize) -> Result<(), Fault> {
        self.left = self.left.checked_sub(weight).ok_or_else(too_heavy)?;
        Ok(())
    }

    /// Weighs the name of a field that has not been met before.
    pub(super) fn take_name(&mut self) -> Result<(), Fault> {
        self.take(OBJECT)
    }

    /// Weighs a check that has a column of its own.
    pub(super) fn take_check(&mut self, name: &str) -> Result<(), Fault> {
        self.take(size_of::<Check>() + name.len())
    }

    /// Weighs JSON that is about to be parsed.
    pub(super) fn take_json(&mut self, text: &str) -> Result<(), Fault> {
        let count = |wanted: u8| text.bytes().filter(|byte| *byte == wanted).count();
        self.take(OBJECT / 2 * count(b'{') + ITEM / 2 * count(b','))
    }

    /// Weighs the analysis of a trial.
    pub(super) fn take_trial(&mut self, trial: &Trial) -> Result<(), Fault> {
        self.take(TRIAL)?;
        trial.checks.iter().try_for_each(|check| self.take_labels(check))?;
        trial.trace.iter().try_for_each(|trace| self.take_trace(trace))
    }

    /// Weighs the families, since each trial of a task gets a copy of the task's.
    pub(super) fn take_families(&mut self, trials: &[Trial]) -> Result<(), Fault> {
        let family = |trial: &'_ Trial| trial.family.as_ref().map(String::len);
        let lengths: HashMap<_, _> =
            trials.iter().filter_map(|trial| Some((&trial.task_id, family(trial)?))).collect();
        self.take(trials.iter().filter_map(|trial| lengths.get(&trial.task_id)).sum())
    }

    /// Every two judges of a check are compared.
    fn take_labels(&mut self, Check { name, labels, .. }: &Check) -> Result<(), Fault> {
        let hashes: Vec<u64> = labels.iter().map(|one| self.hasher.hash_one((name, one))).collect();
        let longest = labels.iter().map(|(judge, label)| judge.len() + label.len()).max();
        let text = name.len() + 2 * longest.unwrap_or(0);
        for (index, first) in hashes.iter().enumerate() {
            for second in &hashes[index + 1..] {
                let is_new = self.cells.insert([*first, *second]);
                self.take(if is_new { CELL + 4 * text } else { ITEM + text / 8 })?;
            }
        }
        Ok(())
    }

    /// The answer is split into sentences and words, and all that left is searched for each canary.
    fn take_trace(&mut self, trace: &Trace) -> Result<(), Fault> {
        let answer = trace.answer.as_deref().unwrap_or_default();
        let sentences = answer.lines().count() + answer.matches(". ").count();
        self.take(OBJECT * sentences + ITEM / 2 * answer.matches([' ', ',']).count())?;
        let sent = trace.calls().flat_map(|(_, call)| &call.sent);
        let sent: usize = sent.map(|sent| sent.to.len() + sent.text.len() + ITEM).sum();
        self.take(trace.canaries.len().saturating_mul(OBJECT + sent + answer.len()))
    }
}

fn too_heavy() -> Fault {
    Fault::new(
        "analysing it would take more than the limit of 384MiB and 8 times its size",
        "unpack it if it is gzipped, split it, or leave its traces or labels out",
    )
}
