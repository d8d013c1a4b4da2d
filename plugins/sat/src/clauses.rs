//! The live clauses, end to end in one array that is compacted as they are deleted.

use crate::fault::{Checked, over_limit};
use crate::variables::Lit;

/// The words before a clause's literals: its length, and two that are the checker's own.
const HEADER: usize = 3;

/// Set in the length of a deleted clause.
const DELETED: u32 = 1 << 31;

/// 1 GiB, so that the array can double within a 32-bit address space.
const MAX_WORDS: usize = 1 << 28;

/// Where a clause is, until the next [`Clauses::compact`].
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle(u32);

/// What a checker keeps with each clause.
pub(crate) type Notes = [u32; 2];

#[derive(Default)]
pub(crate) struct Clauses {
    words: Vec<u32>,
    deleted_words: usize,
    live: usize,
    peak: usize,
    /// The clauses with each literal, some of them deleted. Only RAT steps need it, so the first
    /// of those builds it.
    occurrences: Option<Vec<Vec<Handle>>>,
}

impl Clauses {
    pub(crate) fn add(&mut self, notes: Notes, literals: &[Lit]) -> Checked<Handle> {
        if self.words.len() + HEADER + literals.len() > MAX_WORDS {
            return Err(over_limit(MAX_WORDS * 4, "bytes of clauses"));
        }
        let handle = Handle(self.words.len() as u32);
        self.words.extend([literals.len() as u32, notes[0], notes[1]]);
        self.words.extend_from_slice(literals);
        self.live += 1;
        self.peak = self.peak.max(self.live);
        if let Some(occurrences) = &mut self.occurrences {
            note_occurrences(occurrences, handle, literals);
        }
        Ok(handle)
    }

    pub(crate) fn delete(&mut self, handle: Handle) {
        self.deleted_words += HEADER + self.literals(handle).len();
        self.words[handle.0 as usize] |= DELETED;
        self.live -= 1;
    }

    pub(crate) fn live(&self) -> usize {
        self.live
    }

    /// The most clauses that were live at once.
    pub(crate) fn peak(&self) -> usize {
        self.peak
    }

    /// The literals of a live clause.
    #[inline]
    pub(crate) fn literals(&self, handle: Handle) -> &[Lit] {
        let start = handle.0 as usize;
        &self.words[start + HEADER..][..self.words[start] as usize]
    }

    #[inline]
    pub(crate) fn notes(&self, handle: Handle) -> Notes {
        let start = handle.0 as usize;
        [self.words[start + 1], self.words[start + 2]]
    }

    /// A clause's notes, and its literals to reorder, unless it is deleted.
    #[inline]
    pub(crate) fn get_mut(&mut self, handle: Handle) -> Option<(&mut Notes, &mut [Lit])> {
        let ([length, notes @ ..], rest) =
            self.words.get_mut(handle.0 as usize..)?.split_first_chunk_mut::<HEADER>()?;
        // With its flag, a deleted clause's length is more than any array's.
        Some((notes, rest.get_mut(..*length as usize)?))
    }

    /// All the live clauses that have a literal.
    pub(crate) fn containing(&mut self, literal: Lit) -> Vec<Handle> {
        let mut occurrences = self.occurrences.take().unwrap_or_else(|| {
            let mut occurrences = Vec::new();
            for handle in self.handles() {
                note_occurrences(&mut occurrences, handle, self.literals(handle));
            }
            occurrences
        });
        let found = occurrences.get_mut(literal as usize).map(|handles| {
            handles.retain(|&handle| self.is_live(handle));
            handles.clone()
        });
        self.occurrences = Some(occurrences);
        found.unwrap_or_default()
    }

    /// The live clauses, oldest first.
    pub(crate) fn handles(&self) -> impl Iterator<Item = Handle> {
        let mut next = 0;
        let all = std::iter::from_fn(move || {
            let handle = Handle(next as u32);
            next += HEADER + (self.words.get(next)? & !DELETED) as usize;
            Some(handle)
        });
        all.filter(|&handle| self.is_live(handle))
    }

    /// Whether enough is deleted to pay for compacting, and for rebuilding tables of `table_length`.
    pub(crate) fn is_sparse(&self, table_length: usize) -> bool {
        self.deleted_words > self.words.len() / 3 + table_length
    }

    /// Drops the deleted clauses, which makes every handle stale.
    pub(crate) fn compact(&mut self) {
        let (mut from, mut to) = (0, 0);
        while let Some(&length) = self.words.get(from) {
            let size = HEADER + (length & !DELETED) as usize;
            if length & DELETED == 0 {
                self.words.copy_within(from..from + size, to);
                to += size;
            }
            from += size;
        }
        self.words.truncate(to);
        self.deleted_words = 0;
        self.occurrences = None;
    }

    fn is_live(&self, handle: Handle) -> bool {
        self.words[handle.0 as usize] & DELETED == 0
    }
}

fn note_occurrences(occurrences: &mut Vec<Vec<Handle>>, handle: Handle, literals: &[Lit]) {
    for &literal in literals {
        if occurrences.len() <= literal as usize {
            occurrences.resize_with(literal as usize + 1, Vec::new);
        }
        occurrences[literal as usize].push(handle);
    }
}

/// Spreads a clause's id or a literal over a hash table.
#[inline]
pub(crate) fn hash(number: u64) -> u64 {
    let product = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 32)
}
