//! One model of a coordinate file, whichever format it came in.

use std::fmt;
use std::ops::Range;

use fumehood_sdk::{Result, ensure};
use glam::DVec3;

use crate::name::check_name;
use crate::symmetry::Symmetry;

/// The most atoms that are held in memory at once.
pub(crate) const MAX_ATOMS: usize = 4_000_000;
/// The largest coordinate or translation, in Å.
pub(crate) const MAX_COORDINATE: f64 = 1e6;

/// The name of an atom, a residue or an element.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Name([u8; 8]);

impl Name {
    pub(crate) fn new(text: &[u8], what: &str) -> Result<Self> {
        let mut name = Self::default();
        ensure!(!text.is_empty(), "the {what} is missing");
        check_name(text, what, name.0.len())?;
        name.0[..text.len()].copy_from_slice(text);
        Ok(name)
    }

    /// A name that is known to be short enough.
    pub(crate) fn of(text: impl IntoIterator<Item = u8>) -> Self {
        let mut name = Self::default();
        name.0.iter_mut().zip(text).for_each(|(slot, byte)| *slot = byte);
        name
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        let padding = u64::from_le_bytes(self.0).leading_zeros() as usize / 8;
        &self.0[..self.0.len() - padding]
    }

    /// In capitals, and with the prime that old files write as `*`.
    pub(crate) fn canonical(self) -> Self {
        Self(self.0.map(|byte| if byte == b'*' { b'\'' } else { byte.to_ascii_uppercase() }))
    }

    pub(crate) fn is(self, names: &[&str]) -> bool {
        let name = self.canonical();
        names.iter().any(|other| name == Self::of(other.bytes()))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        String::from_utf8_lossy(self.bytes()).fmt(f)
    }
}

/// The author's residue number and insertion code, which is 0 if there is none.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ResidueId {
    pub(crate) number: i32,
    pub(crate) insertion: u8,
}

impl ResidueId {
    /// The largest number in a file. Sums of a few such numbers cannot overflow.
    pub(crate) const MAX: i32 = 99_999_999;

    pub(crate) fn shifted(self, by: i32) -> Self {
        Self { number: self.number + by, ..self }
    }
}

impl fmt::Display for ResidueId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.number, Name::of([self.insertion]))
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Atom {
    pub(crate) position: DVec3,
    pub(crate) name: Name,
    pub(crate) residue: Name,
    pub(crate) id: ResidueId,
    /// mmCIF's `label_seq_id`, or 0.
    pub(crate) sequence: u32,
    /// An index into [`Structure::parts`].
    pub(crate) part: u32,
    pub(crate) line: u32,
    pub(crate) occupancy: f32,
    pub(crate) b_factor: f32,
    /// In capitals, and padded with 0.
    pub(crate) element: [u8; 2],
    /// The alternative location, or 0.
    pub(crate) altloc: u8,
    pub(crate) charge: i8,
    /// Whether it is a HETATM record.
    pub(crate) hetero: bool,
    pub(crate) polymer: bool,
}

impl Atom {
    pub(crate) fn is_hydrogen(&self) -> bool {
        matches!(self.element, [b'H' | b'D', 0])
    }

    pub(crate) fn is_water(&self) -> bool {
        self.residue
            .is(&["HOH", "DOD", "WAT", "H2O", "SOL", "TIP", "TIP3", "TIP4", "TIP5", "SPCE", "SWM4"])
    }

    pub(crate) fn same_residue(&self, other: &Self) -> bool {
        (self.part, self.id, self.residue) == (other.part, other.id, other.residue)
    }
}

/// What mmCIF gives a `label_asym_id`: a chain's polymer, one of its ligands, or its water.
pub(crate) struct Part {
    /// An index into [`Structure::chains`].
    pub(crate) chain: usize,
    pub(crate) label: String,
    pub(crate) entity: String,
}

/// Consecutive atoms of one part.
#[derive(Clone)]
pub(crate) struct Piece {
    pub(crate) part: usize,
    pub(crate) atoms: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Structure {
    pub(crate) path: String,
    /// Never empty.
    pub(crate) atoms: Vec<Atom>,
    /// The author's chain names. A file may use one for several chains.
    pub(crate) chains: Vec<String>,
    pub(crate) parts: Vec<Part>,
    pub(crate) atoms_per_model: Vec<usize>,
    pub(crate) symmetry: Symmetry,
    /// What a user should know about how the file was read.
    pub(crate) notes: Vec<String>,
}

impl Structure {
    /// All atoms, in order.
    pub(crate) fn pieces(&self) -> Vec<Piece> {
        let mut end = 0;
        let piece = |run: &[Atom]| {
            end += run.len();
            Piece { part: run[0].part as usize, atoms: end - run.len()..end }
        };
        self.atoms.chunk_by(|a, b| a.part == b.part).map(piece).collect()
    }

    pub(crate) fn chain_of(&self, atom: &Atom) -> usize {
        self.parts[atom.part as usize].chain
    }

    /// The start of a message about a line.
    pub(crate) fn at(&self, line: u32) -> String {
        format!("{}:{line}", self.path)
    }
}
