//! Builds, joins and compares macromolecular assemblies.
//!
//! `read` turns a PDB or mmCIF file into a `structure`. An `expansion` lists the moved copies of its
//! atoms without holding them, so that an assembly of any size is measured and written in the memory
//! of one unit. `docs/plugins/capsid.md` states the rules and the limits.

mod assemble;
mod assembly;
mod builder;
mod clash;
mod compare;
mod expansion;
mod expression;
mod fit;
mod group;
mod name;
mod options;
mod polymer;
mod read;
mod report;
mod stitch;
mod structure;
mod symmetrize;
mod symmetry;
mod write;

pub use assemble::{Assemble, Assembled, assemble};
pub use compare::{Compare, compare};
pub use stitch::{Stitch, Stitched, stitch};
pub use symmetrize::{Symmetrize, Symmetrized, symmetrize};
