//! Makes one structure of placed segments, with each residue from just one of them.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::{Result, output};
use glam::{DAffine3, DVec3};

use super::segment::{Key, Segments};
use crate::builder::{Builder, Place};
use crate::polymer::Atoms;
use crate::report::length;
use crate::structure::{Atom, ResidueId, Structure};

/// A ligand or water that two segments name alike, and put this close in Å, is one molecule.
const SAME_LIGAND: f64 = 2.0;

/// Where a chain passes from one segment to another.
#[output]
pub(super) struct Junction {
    chain: String,
    /// The residues on either side.
    residues: [String; 2],
    /// Their segments, counted from 1.
    segments: [usize; 2],
    /// The distance between their Cα or C3' atoms. Across a peptide bond it should be 3.8 Å.
    distance: Option<f64>,
}

/// A residue as one segment has it.
struct Residue<'a> {
    segment: usize,
    atoms: Vec<&'a Atom>,
    /// How many residues lie between it and the nearer end of its chain in that segment.
    depth: usize,
}

pub(super) fn merge(
    segments: &Segments,
    motions: &[DAffine3],
) -> Result<(Structure, Vec<Junction>)> {
    let placed = |residue: &Residue, atom: &Atom| -> DVec3 {
        motions[residue.segment].transform_point3(atom.position)
    };
    let polymer = polymer(segments);
    let ligands = ligands(segments, motions, &polymer);
    let mut builder = Builder::default();
    for (&(chain, id), residue) in polymer.iter().chain(&ligands) {
        let place = Place { chain: segments.chains[chain].as_bytes(), ..Place::default() };
        for atom in &residue.atoms {
            builder.add(Atom { id, position: placed(residue, atom), ..**atom }, place)?;
        }
    }
    let trace = |residue: &Residue| {
        let atom = residue.atoms.iter().find(|atom| Atoms::Ca.include(atom));
        atom.map(|atom| placed(residue, atom))
    };
    let neighbours = polymer.iter().zip(polymer.iter().skip(1));
    let junctions = neighbours.filter(|((p, a), (q, b))| p.0 == q.0 && a.segment != b.segment).map(
        |((p, a), (q, b))| Junction {
            chain: segments.chains[p.0].clone(),
            residues: [p.1.to_string(), q.1.to_string()],
            segments: [a.segment + 1, b.segment + 1],
            distance: trace(a).zip(trace(b)).map(|(a, b)| length(a.distance(b))),
        },
    );
    Ok((Structure { path: "a segment".to_owned(), ..builder.finish() }, junctions.collect()))
}

/// Predictions are worst at their cut ends, so a residue comes from the segment that has it deepest.
fn polymer(segments: &Segments) -> BTreeMap<Key, Residue<'_>> {
    let mut chosen: BTreeMap<Key, Residue> = BTreeMap::new();
    for (index, segment) in segments.list.iter().enumerate() {
        let mut chains: BTreeMap<usize, BTreeMap<Key, Vec<&Atom>>> = BTreeMap::new();
        for atom in segment.structure.atoms.iter().filter(|atom| atom.polymer) {
            let key = segment.key(segment.structure.chain_of(atom), atom.id);
            chains.entry(key.0).or_default().entry(key).or_default().push(atom);
        }
        for residues in chains.into_values() {
            let last = residues.len() - 1;
            for (place, (key, atoms)) in residues.into_iter().enumerate() {
                let depth = place.min(last - place);
                if chosen.get(&key).is_none_or(|known| known.depth < depth) {
                    chosen.insert(key, Residue { segment: index, atoms, depth });
                }
            }
        }
    }
    chosen
}

/// Ligands and water move with their segments, and keep their numbers unless those are taken.
fn ligands<'a>(
    segments: &'a Segments,
    motions: &[DAffine3],
    polymer: &BTreeMap<Key, Residue>,
) -> BTreeMap<Key, Residue<'a>> {
    let mut seen: BTreeMap<_, Vec<DVec3>> = BTreeMap::new();
    let mut found = Vec::new();
    for (index, segment) in segments.list.iter().enumerate() {
        let mut own = BTreeMap::new();
        let residues = segment.structure.atoms.chunk_by(Atom::same_residue);
        for atoms in residues.filter(|atoms| !atoms[0].polymer) {
            let key = (segment.chains[segment.structure.chain_of(&atoms[0])], atoms[0].id);
            let name = (key, atoms[0].residue);
            let position = motions[index].transform_point3(atoms[0].position);
            let mut earlier = seen.get(&name).into_iter().flatten();
            if !earlier.any(|other| other.distance(position) < SAME_LIGAND) {
                own.entry(name).or_insert(position);
                found.push((
                    key,
                    Residue { segment: index, atoms: atoms.iter().collect(), depth: 0 },
                ));
            }
        }
        own.into_iter().for_each(|(name, position)| seen.entry(name).or_default().push(position));
    }
    let keys = polymer.keys().chain(found.iter().map(|(key, _)| key));
    let mut highest = keys.map(|key| key.1.number).max().unwrap_or(0);
    let mut taken: BTreeSet<Key> = polymer.keys().copied().collect();
    let free = |(key, residue): (Key, Residue<'a>)| {
        if taken.insert(key) {
            return (key, residue);
        }
        highest += 1;
        ((key.0, ResidueId { number: highest, insertion: 0 }), residue)
    };
    found.into_iter().map(free).collect()
}
