//! The atoms of a chain that superposition uses, under names that are comparable between files.

use std::collections::BTreeMap;

use fumehood_sdk::{Result, ensure, input};
use glam::DVec3;

use crate::structure::{Atom, Name, Piece, ResidueId, Structure};

/// Which atoms of each polymer residue: `ca` (Cα, or C3' of a nucleotide), `backbone`, or `heavy`
/// (all but hydrogens).
#[input]
#[derive(Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Atoms {
    Ca,
    Backbone,
    Heavy,
}

impl Atoms {
    pub(crate) fn include(self, atom: &Atom) -> bool {
        const BACKBONE: &[&str] = &["N", "CA", "C", "O", "P", "O5'", "C5'", "C4'", "C3'", "O3'"];
        atom.polymer
            && !atom.is_hydrogen()
            && match self {
                Self::Ca => atom.name.is(&["CA", "C3'"]),
                Self::Backbone => atom.name.is(BACKBONE),
                Self::Heavy => true,
            }
    }
}

/// What an atom is within its chain. Sites sort by residue and then by name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site {
    pub(crate) id: ResidueId,
    pub(crate) residue: Name,
    pub(crate) atom: Name,
}

/// A chain's chosen atoms, sorted by site. There is at least one.
pub(crate) struct Polymer {
    /// An index into [`Structure::chains`].
    pub(crate) chain: usize,
    pub(crate) sites: Vec<Site>,
    pub(crate) positions: Vec<DVec3>,
    /// The line of its first atom.
    pub(crate) line: u32,
}

/// A residue's name, with those that differ only in protonation or by selenium made the same.
pub(crate) fn residue_name(atom: &Atom) -> Name {
    let name = atom.residue.canonical();
    let standard = match name.bytes() {
        b"HID" | b"HIE" | b"HIP" | b"HSD" | b"HSE" | b"HSP" => "HIS",
        b"CYX" | b"CYM" => "CYS",
        b"MSE" => "MET",
        _ => return name,
    };
    Name::of(standard.bytes())
}

/// The polymers among some pieces, each in its first conformation.
pub(crate) fn polymers(
    structure: &Structure,
    pieces: &[Piece],
    atoms: Atoms,
) -> Result<Vec<Polymer>> {
    let mut chains: BTreeMap<usize, Vec<&Atom>> = BTreeMap::new();
    for piece in pieces {
        let chosen = structure.atoms[piece.atoms.clone()].iter().filter(|atom| atoms.include(atom));
        chains.entry(structure.parts[piece.part].chain).or_default().extend(chosen);
    }
    let chains = chains.into_iter().filter(|(_, atoms)| !atoms.is_empty());
    chains.map(|(chain, atoms)| polymer(structure, chain, atoms)).collect()
}

fn polymer(structure: &Structure, chain: usize, mut atoms: Vec<&Atom>) -> Result<Polymer> {
    let line = atoms[0].line;
    let mut polymer = Polymer { chain, sites: Vec::new(), positions: Vec::new(), line };
    atoms.sort_by_key(|atom| atom.id);
    for residue in atoms.chunk_by_mut(|a, b| a.id == b.id) {
        let name = residue_name(residue[0]);
        residue.sort_by_key(|atom| atom.name.canonical());
        for versions in residue.chunk_by(|a, b| a.name.canonical() == b.name.canonical()) {
            for atom in &versions[1..] {
                ensure!(
                    atom.altloc != versions[0].altloc,
                    "{}: atom {} of residue {} in chain {:?} is on line {} too; give each chain and \
                     residue a name or number of its own",
                    structure.at(atom.line),
                    atom.name,
                    atom.id,
                    structure.chains[chain],
                    versions[0].line
                );
            }
            if let Some(atom) = versions.iter().find(|atom| residue_name(atom) == name) {
                polymer.sites.push(Site {
                    id: atom.id,
                    residue: name,
                    atom: atom.name.canonical(),
                });
                polymer.positions.push(atom.position);
            }
        }
    }
    Ok(polymer)
}
