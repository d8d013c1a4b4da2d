//! Segments, and the common numbering that says where they overlap.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::{Result, bail, ensure};

use crate::options::within;
use crate::polymer::{Atoms, Polymer, polymers};
use crate::read::read;
use crate::structure::{MAX_ATOMS, Name, ResidueId, Structure};

/// The shortest overlap that sequence alone may establish.
const LEAST_SEQUENCE_OVERLAP: usize = 5;
/// Trying every overlap takes quadratic time at worst.
const MAX_SEQUENCE: usize = 10_000;
const ADVICE: &str = "give each segment's first residue number in `starts`";

/// A residue of the joined structure: its chain, as an index into [`Segments::chains`], and its id.
pub(super) type Key = (usize, ResidueId);

pub(super) struct Segment {
    pub(super) structure: Structure,
    /// There is at least one.
    pub(super) polymers: Vec<Polymer>,
    /// What each of its chains is in the joined structure.
    pub(super) chains: Vec<usize>,
    /// What is added to its residue numbers.
    pub(super) shift: i32,
}

impl Segment {
    pub(super) fn key(&self, chain: usize, id: ResidueId) -> Key {
        (self.chains[chain], id.shifted(self.shift))
    }

    fn start(&self) -> i32 {
        self.polymers[0].sites[0].id.number
    }

    fn at(&self) -> String {
        self.structure.at(self.polymers[0].line)
    }
}

fn residues(polymer: &Polymer) -> Vec<(ResidueId, Name)> {
    let residues = polymer.sites.chunk_by(|a, b| a.id == b.id);
    residues.map(|sites| (sites[0].id, sites[0].residue)).collect()
}

pub(super) struct Segments {
    pub(super) list: Vec<Segment>,
    /// The names of the joined structure's chains.
    pub(super) chains: Vec<String>,
    pub(super) notes: Vec<String>,
}

impl Segments {
    pub(super) fn read(paths: &[String], atoms: Atoms, starts: Option<&[i32]>) -> Result<Self> {
        let (mut list, mut total) = (Vec::new(), 0);
        for path in paths {
            let structure = read(path, None)?;
            total += structure.atoms.len();
            ensure!(total <= MAX_ATOMS / 2, "{path}: the segments pass {} atoms", MAX_ATOMS / 2);
            let polymers = polymers(&structure, &structure.pieces(), atoms)?;
            let at = structure.at(structure.atoms[0].line);
            ensure!(!polymers.is_empty(), "{at}: the segment has no polymer atoms to superpose");
            let mut names = BTreeSet::new();
            for Polymer { chain, line, .. } in &polymers {
                let (name, at) = (&structure.chains[*chain], structure.at(*line));
                ensure!(names.insert(name), "{at}: a second chain is named {name:?}; rename it");
            }
            list.push(Segment { structure, polymers, chains: Vec::new(), shift: 0 });
        }
        let notes = list.iter().flat_map(|segment| segment.structure.notes.clone()).collect();
        let mut segments = Self { list, chains: Vec::new(), notes };
        segments.name_chains();
        segments.number(starts)?;
        Ok(segments)
    }

    fn single_chains(&self) -> bool {
        self.list.iter().all(|segment| segment.polymers.len() == 1)
    }

    /// Chains of one name are one chain. So are the polymers of segments that each have only one.
    fn name_chains(&mut self) {
        let only = |segment: &Segment| segment.structure.chains[segment.polymers[0].chain].clone();
        let (single, first) = (self.single_chains(), only(&self.list[0]));
        if single && self.list.iter().any(|segment| only(segment) != first) {
            self.notes.push(format!("chains with different names were joined as {first:?}"));
        }
        let mut indices = BTreeMap::new();
        for segment in &mut self.list {
            for (chain, name) in segment.structure.chains.iter().enumerate() {
                let name = if single && chain == segment.polymers[0].chain { &first } else { name };
                segment.chains.push(*indices.entry(name.clone()).or_insert_with(|| {
                    self.chains.push(name.clone());
                    self.chains.len() - 1
                }));
            }
        }
    }

    fn number(&mut self, starts: Option<&[i32]>) -> Result<()> {
        let restarted = self.list.iter().all(|segment| segment.start() == self.list[0].start());
        if let Some(starts) = starts {
            let count = self.list.len();
            ensure!(starts.len() == count, "starts needs one number for each of {count} segments");
            for (segment, &start) in self.list.iter_mut().zip(starts) {
                segment.shift = start.saturating_sub(segment.start());
                within("starts", start.into(), -1e6..=1e6)?;
            }
        } else if restarted && (self.single_chains() || self.agree().is_err()) {
            for index in 1..self.list.len() {
                self.list[index].shift = by_sequence(&self.list[index - 1], &self.list[index])?;
            }
            self.notes.push("the segments start at one number, so sequence placed them".to_owned());
        }
        self.agree()
    }

    /// Checks that a residue has the same name in every segment.
    fn agree(&self) -> Result<()> {
        let mut known: BTreeMap<Key, (Name, &str)> = BTreeMap::new();
        for segment in &self.list {
            let structure = &segment.structure;
            for polymer in &segment.polymers {
                for (id, name) in residues(polymer) {
                    let key = segment.key(polymer.chain, id);
                    let (other, path) = *known.entry(key).or_insert((name, &structure.path));
                    if other != name {
                        let mut atoms = structure.atoms.iter();
                        let atom =
                            atoms.find(|a| a.id == id && structure.chain_of(a) == polymer.chain);
                        bail!(
                            "{}: residue {} of chain {:?} is {name} here and {other} in {path}; if \
                             the numberings differ, {ADVICE}",
                            structure.at(atom.map_or(polymer.line, |atom| atom.line)),
                            key.1,
                            self.chains[key.0]
                        );
                    }
                }
            }
        }
        Ok(())
    }
}

/// The one shift under which a segment's first chain overlaps that of the segment before it.
fn by_sequence(before: &Segment, segment: &Segment) -> Result<i32> {
    let (known, new) = (residues(&before.polymers[0]), residues(&segment.polymers[0]));
    let (at, path) = (segment.at(), &before.structure.path);
    ensure!(
        known.len().max(new.len()) <= MAX_SEQUENCE,
        "{at}: sequence places segments of up to {MAX_SEQUENCE} residues; {ADVICE}"
    );
    let starts = (0..known.len()).map(|i| (i, 0)).chain((1..new.len()).map(|j| (0, j)));
    let mut fitting = starts.filter(|&(i, j)| {
        let mut overlap = known[i..].iter().zip(&new[j..]);
        overlap.len() >= LEAST_SEQUENCE_OVERLAP && overlap.all(|(a, b)| a.1 == b.1)
    });
    match (fitting.next(), fitting.next()) {
        (Some((i, j)), None) => {
            let shift = before.shift + known[i].0.number - new[j].0.number;
            ensure!(shift.abs() <= ResidueId::MAX, "{at}: residue numbers would pass 8 digits");
            Ok(shift)
        }
        (Some(_), Some(_)) => bail!("{at}: its sequence overlaps {path} in several ways; {ADVICE}"),
        (None, _) => bail!(
            "{at}: its sequence does not overlap {path} by {LEAST_SEQUENCE_OVERLAP} residues; list \
             the segments in order, or {ADVICE}"
        ),
    }
}
