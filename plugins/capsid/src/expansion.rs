//! Moved copies of a structure's atoms, listed but never held.

use std::rc::Rc;

use fumehood_sdk::{Result, ensure};
use glam::{DAffine3, DVec3};

use crate::structure::{Atom, MAX_ATOMS, Piece, Structure};
use crate::symmetry::MAX_COPIES;

pub(crate) const MAX_EXPANDED: u64 = 200_000_000;
const MAX_PIECES: usize = 2_000_000;

/// Some of the atoms, moved by one operator.
pub(crate) struct Image {
    pub(crate) motion: DAffine3,
    pub(crate) pieces: Rc<[Piece]>,
}

pub(crate) struct Expansion<'a> {
    pub(crate) structure: &'a Structure,
    images: Vec<Image>,
    atoms: u64,
    pieces: usize,
}

impl<'a> Expansion<'a> {
    pub(crate) fn new(structure: &'a Structure) -> Self {
        Self { structure, images: Vec::new(), atoms: 0, pieces: 0 }
    }

    /// The structure as it is.
    pub(crate) fn unit(structure: &'a Structure) -> Result<Self> {
        let mut expansion = Self::new(structure);
        expansion.add(DAffine3::IDENTITY, &structure.pieces().into())?;
        Ok(expansion)
    }

    pub(crate) fn add(&mut self, motion: DAffine3, pieces: &Rc<[Piece]>) -> Result<()> {
        self.atoms += pieces.iter().map(|piece| piece.atoms.len() as u64).sum::<u64>();
        self.pieces += pieces.len();
        for (count, limit, what) in [
            (self.images.len() as u64 + 1, MAX_COPIES as u64, "copies"),
            (self.atoms, MAX_EXPANDED, "atoms"),
            (self.pieces as u64, MAX_PIECES as u64, "chains and ligands"),
        ] {
            ensure!(count <= limit, "the result would pass the limit of {limit} {what}");
        }
        self.images.push(Image { motion, pieces: Rc::clone(pieces) });
        Ok(())
    }

    pub(crate) fn images(&self) -> &[Image] {
        &self.images
    }

    pub(crate) fn atoms(&self) -> u64 {
        self.atoms
    }

    /// Refuses an expansion that is too large for something that needs all of it in memory.
    pub(crate) fn ensure_held(&self, purpose: &str) -> Result<()> {
        let (path, atoms) = (&self.structure.path, self.atoms);
        ensure!(
            atoms <= MAX_ATOMS as u64,
            "{path}: the limit for {purpose} is {MAX_ATOMS} atoms, and there are {atoms}; use a \
             smaller assembly"
        );
        Ok(())
    }

    /// An image's atoms, and where it puts them.
    pub(crate) fn placed(&self, image: &Image) -> impl Iterator<Item = (&'a Atom, DVec3)> {
        let atoms =
            image.pieces.iter().flat_map(|piece| &self.structure.atoms[piece.atoms.clone()]);
        atoms.map(|atom| (atom, image.motion.transform_point3(atom.position)))
    }
}
