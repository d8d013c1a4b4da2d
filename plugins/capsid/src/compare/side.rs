//! One of the two structures in a comparison, reduced to what is compared.

use std::collections::BTreeMap;

use fumehood_sdk::{Result, ensure};
use glam::DVec3;

use crate::assembly::{self};
use crate::clash::{self, Point};
use crate::expansion::Expansion;
use crate::options::{Id, listed};
use crate::polymer::{Atoms, Site, polymers};
use crate::read::read;
use crate::structure::{Piece, Structure};
use crate::symmetry::UNIT;

const MAX_CHAINS: usize = 10_000;

/// Which part of which file.
pub(super) struct Source<'a> {
    pub(super) path: &'a str,
    pub(super) model: Option<&'a Id>,
    pub(super) assembly: Option<&'a Id>,
    pub(super) chains: Option<&'a [String]>,
}

pub(super) struct Chain {
    /// Its name in the file. In an assembly, the operator's position follows, as in `A/7`.
    pub(super) name: String,
    pub(super) line: u32,
    /// An index into [`Side::kinds`].
    pub(super) kind: usize,
    pub(super) positions: Vec<DVec3>,
}

pub(super) struct Side {
    pub(super) chains: Vec<Chain>,
    /// The distinct lists of sites that the chains have.
    pub(super) kinds: Vec<Vec<Site>>,
    /// Heavy-atom pairs from different chains. None if there are too many to count.
    pub(super) clashes: Option<u64>,
    pub(super) notes: Vec<String>,
}

impl Side {
    pub(super) fn read(source: &Source, atoms: Atoms, clash_cutoff: f64) -> Result<Self> {
        let structure = read(source.path, source.model)?;
        let id = match source.assembly {
            Some(wanted) => assembly::find(&structure, &wanted.to_string())?,
            None => UNIT,
        };
        let expansion = select(&assembly::expand(&structure, id, false)?.0, source.chains)?;
        expansion.ensure_held("a comparison")?;

        let (mut chains, mut kinds, mut points) = (Vec::new(), BTreeMap::new(), Vec::new());
        let mut owner = 0;
        for (number, image) in (1..).zip(expansion.images()) {
            let moved = |position| image.motion.transform_point3(position);
            for polymer in polymers(&structure, &image.pieces, atoms)? {
                let (name, next) = (&structure.chains[polymer.chain], kinds.len());
                chains.push(Chain {
                    name: if id == UNIT { name.clone() } else { format!("{name}/{number}") },
                    line: polymer.line,
                    kind: *kinds.entry(polymer.sites).or_insert(next),
                    positions: polymer.positions.into_iter().map(moved).collect(),
                });
            }
            let path = source.path;
            ensure!(chains.len() <= MAX_CHAINS, "{path}: the limit is {MAX_CHAINS} polymer chains");
            for polymer in polymers(&structure, &image.pieces, Atoms::Heavy)? {
                let positions = polymer.positions.into_iter().map(moved);
                points.extend(positions.map(|position| Point { position, owner }));
                owner += 1;
            }
        }
        let mut notes = structure.notes.clone();
        if source.assembly.is_none() && structure.symmetry.assemblies() != [UNIT] {
            notes.push(format!(
                "{}: its coordinates were compared, not an assembly of them",
                source.path
            ));
        }
        drop(expansion);
        drop(structure);
        let mut kinds: Vec<(Vec<Site>, usize)> = kinds.into_iter().collect();
        kinds.sort_by_key(|(_, index)| *index);
        let kinds = kinds.into_iter().map(|(sites, _)| sites).collect();
        Ok(Self { chains, kinds, clashes: clash::count(&points, clash_cutoff), notes })
    }

    /// How many residues one of its chains has.
    pub(super) fn residues(&self, chain: usize) -> usize {
        self.kinds[self.chains[chain].kind].chunk_by(|a, b| a.id == b.id).count()
    }

    pub(super) fn atoms(&self) -> usize {
        self.chains.iter().map(|chain| chain.positions.len()).sum()
    }
}

/// Keeps the chains with some names, which may also be given as one list with commas.
fn select<'a>(all: &Expansion<'a>, names: Option<&[String]>) -> Result<Expansion<'a>> {
    let Structure { path, chains, parts, .. } = all.structure;
    let mut wanted = vec![names.is_none(); chains.len()];
    for name in names.into_iter().flatten().flat_map(|list| list.split(',')).map(str::trim) {
        let known = chains.iter().any(|chain| chain == name);
        ensure!(known, "{path}: there is no chain {name:?}; there are {}", listed(chains));
        wanted.iter_mut().zip(chains).for_each(|(wanted, chain)| *wanted |= chain == name);
    }
    let mut selected = Expansion::new(all.structure);
    for image in all.images() {
        let keep = |piece: &&Piece| wanted[parts[piece.part].chain];
        selected.add(image.motion, &image.pieces.iter().filter(keep).cloned().collect())?;
    }
    Ok(selected)
}
