//! Which atoms of two chains correspond, if the chains are the same molecule.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::polymer::Site;
use crate::structure::{Name, ResidueId};

/// The share of the residues that two chains have in common whose names must agree.
const LEAST_IDENTITY: f64 = 0.9;
/// How many consecutive residues vote together for a shift in numbering.
const WORD: usize = 4;
/// The most pairs of kinds, and the most atoms summed over those pairs.
const MAX_PAIRS: u64 = 1_000_000;
const MAX_WORK: u64 = 100_000_000;

/// Consecutive sites of one chain that correspond to consecutive sites of another.
pub(super) struct Run {
    pub(super) starts: [usize; 2],
    pub(super) length: usize,
}

/// The runs for each kind of one side and each of the other, which are none for different molecules.
/// Returns nothing if there are too many kinds to try.
pub(super) fn table(rows: &[Vec<Site>], columns: &[Vec<Site>]) -> Option<Vec<Vec<Vec<Run>>>> {
    let size = |kinds: &[Vec<Site>]| kinds.iter().map(|sites| sites.len() as u64).sum::<u64>();
    let (height, width) = (rows.len() as u64, columns.len() as u64);
    if height * width > MAX_PAIRS || size(rows) * width + size(columns) * height > MAX_WORK {
        return None;
    }
    let columns: Vec<Sequence> = columns.iter().map(|sites| Sequence::new(sites)).collect();
    let row = |a: Sequence| columns.iter().map(|b| runs(&a, b)).collect();
    Some(rows.iter().map(|sites| Sequence::new(sites)).map(row).collect())
}

struct Sequence<'a> {
    names: Vec<Name>,
    ids: Vec<ResidueId>,
    /// Each residue's sites, and the index of the first.
    residues: Vec<(usize, &'a [Site])>,
    /// The residue number at which each word first occurs.
    words: BTreeMap<[Name; WORD], i32>,
}

impl<'a> Sequence<'a> {
    fn new(sites: &'a [Site]) -> Self {
        let (mut residues, mut start) = (Vec::new(), 0);
        for residue in sites.chunk_by(|a, b| a.id == b.id) {
            residues.push((start, residue));
            start += residue.len();
        }
        let (names, ids): (Vec<_>, Vec<_>) =
            residues.iter().map(|(_, sites)| (sites[0].residue, sites[0].id)).unzip();
        let mut words = BTreeMap::new();
        for (word, id) in names.array_windows().zip(&ids) {
            words.entry(*word).or_insert(id.number);
        }
        Self { names, ids, residues, words }
    }
}

fn runs(a: &Sequence, b: &Sequence) -> Vec<Run> {
    let residues = match a.names == b.names {
        true => Some((0..a.names.len()).map(|index| [index; 2]).collect()),
        false => by_number(a, b, 0).or_else(|| by_number(a, b, likeliest_shift(a, b)?)),
    };
    let mut runs: Vec<Run> = Vec::new();
    for [i, j] in residues.into_iter().flatten() {
        let ((first, left), (second, right)) = (a.residues[i], b.residues[j]);
        for [i, j] in join(left, right, |a, b| a.atom.cmp(&b.atom)) {
            let starts = [first + i, second + j];
            match runs.last_mut() {
                Some(run) if run.starts.map(|start| start + run.length) == starts => {
                    run.length += 1
                }
                _ => runs.push(Run { starts, length: 1 }),
            }
        }
    }
    runs
}

/// The residues that agree in name and, once `a` is shifted, in number, if they are at least half of the
/// shorter chain and few disagree.
fn by_number(a: &Sequence, b: &Sequence, shift: i32) -> Option<Vec<[usize; 2]>> {
    let mut pairs: Vec<_> = join(&a.ids, &b.ids, |a, b| a.shifted(shift).cmp(b)).collect();
    let shared = pairs.len() as f64;
    pairs.retain(|&[i, j]| a.names[i] == b.names[j]);
    let enough = 2 * pairs.len() >= a.ids.len().min(b.ids.len());
    (enough && pairs.len() as f64 >= LEAST_IDENTITY * shared).then_some(pairs)
}

fn likeliest_shift(a: &Sequence, b: &Sequence) -> Option<i32> {
    let mut votes: BTreeMap<i32, usize> = BTreeMap::new();
    for (word, number) in &a.words {
        if let Some(other) = b.words.get(word) {
            *votes.entry(other - number).or_default() += 1;
        }
    }
    votes.into_iter().max_by_key(|(_, count)| *count).map(|(shift, _)| shift)
}

/// The indices of the equal items of two sorted lists.
fn join<T>(
    a: &[T],
    b: &[T],
    order: impl Fn(&T, &T) -> Ordering,
) -> impl Iterator<Item = [usize; 2]> {
    let (mut i, mut j) = (0, 0);
    std::iter::from_fn(move || {
        loop {
            match order(a.get(i)?, b.get(j)?) {
                Ordering::Less => i += 1,
                Ordering::Greater => j += 1,
                Ordering::Equal => {
                    (i, j) = (i + 1, j + 1);
                    return Some([i - 1, j - 1]);
                }
            }
        }
    })
}
