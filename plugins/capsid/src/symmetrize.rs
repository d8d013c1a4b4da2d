//! The `symmetrize` tool.

use std::collections::BTreeMap;
use std::rc::Rc;

use fumehood_sdk::{Context, Result, bail, ensure, input, output, tool};
use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::clash::{self, Clashes};
use crate::expansion::{Expansion, MAX_EXPANDED};
use crate::group::{self, MAX_ORDER};
use crate::options::{Id, within};
use crate::read::read;
use crate::report::{self, Built};
use crate::structure::{MAX_COORDINATE, Piece, Structure};
use crate::symmetry::MAX_COPIES;
use crate::write::{Destination, Format};

/// A unit, and the symmetry to give it.
#[input]
pub struct Symmetrize {
    /// A PDB or mmCIF file. Its own symmetry records are not used.
    structure: String,
    /// `Cn` or `Dn`, such as `C5`; `T`, `O` or `I`; or `helix`.
    symmetry: String,
    /// The point that all axes pass through. The default is the origin.
    center: Option<[f64; 3]>,
    /// The main axis: the n-fold or the helix's, a 4-fold of O, or a 2-fold of T or I. The default is z.
    axis: Option<[f64; 3]>,
    /// The axis at right angles to it: a 2-fold of Dn, T or I, or a 4-fold of O. The default is x. With
    /// both defaults, I has a 5-fold axis through (0, 1, 1.618).
    second_axis: Option<[f64; 3]>,
    /// A helix's rise from one unit to the next, in Å.
    rise: Option<f64>,
    /// A helix's turn from one unit to the next, in degrees. Positive is right-handed.
    twist: Option<f64>,
    /// How many units a strand of the helix has.
    copies: Option<u32>,
    /// The order of a helix's rotational symmetry about its axis. The default is 1.
    cyclic: Option<u32>,
    /// An atom this close to an axis, in Å, is on it, and is not copied onto itself. The default is 0.1.
    tolerance: Option<f64>,
    /// The model's position in the file, or `all` to take them together. The default is 1.
    model: Option<Id>,
    /// Counts atom pairs from different copies that are closer than this, in Å.
    clash_cutoff: Option<f64>,
    /// The format to write, as `/out/symmetrized.cif` or `.pdb`. The default is `cif`.
    write: Option<Format>,
    /// Another path to write to.
    output: Option<String>,
}

/// A symmetric assembly.
#[output]
pub struct Symmetrized {
    #[serde(flatten)]
    built: Built,
    /// How many operators were applied.
    operators: usize,
    /// How many of the unit's atoms are on an axis.
    atoms_on_axes: usize,
    /// How many copies of those were left out.
    duplicates_removed: u64,
    clashes: Option<Clashes>,
    /// What a reader of these figures should know.
    notes: Vec<String>,
}

/// Expands a unit by a point group (Cn, Dn, T, O, I) or a helix, and writes the result. Atoms on a
/// symmetry axis are not duplicated.
#[tool]
pub fn symmetrize(input: Symmetrize) -> Result<Symmetrized> {
    let (rotations, steps) = input.operators()?;
    let frame = input.frame()?;
    let tolerance = within("tolerance", input.tolerance.unwrap_or(0.1), 0.0..=2.0)?;
    let destination = Destination::choose(input.write, input.output, "symmetrized", Format::Cif)?;
    let structure = read(&input.structure, input.model.as_ref())?;
    let operators = rotations.len() * steps.len();
    let all = structure.atoms.len() as u64 * operators as u64;
    ensure!(all <= MAX_EXPANDED, "{all} atoms would pass the limit of {MAX_EXPANDED}");

    let to_frame = frame.inverse();
    let special = Special::find(&structure, &to_frame, &rotations, tolerance);
    let pieces = structure.pieces();
    let mut kept: Vec<Rc<[Piece]>> = Vec::new();
    let mut expansion = Expansion::new(&structure);
    for step in steps {
        for (index, rotation) in rotations.iter().enumerate() {
            if index == kept.len() {
                kept.push(special.kept(&pieces, index).into());
            }
            let motion = frame * step * DAffine3::from_mat3(*rotation) * to_frame;
            expansion.add(motion, &kept[index])?;
        }
    }
    Ok(Symmetrized {
        operators,
        atoms_on_axes: special.atoms.len(),
        duplicates_removed: all - expansion.atoms(),
        clashes: clash::between_copies(&expansion, input.clash_cutoff)?,
        built: report::build(&expansion, destination)?,
        notes: structure.notes.clone(),
    })
}

impl Symmetrize {
    /// The point group's rotations and the helix's steps, in the standard frame.
    fn operators(&self) -> Result<(Vec<DMat3>, Vec<DAffine3>)> {
        let symbol = self.symmetry.trim().to_ascii_uppercase();
        if !["H", "HELIX", "HELICAL"].contains(&symbol.as_str()) {
            let rotations = group::rotations(&symbol).with_context(|| {
                format!(
                    "symmetry must be Cn or Dn with n from 1 to {MAX_ORDER}, T, O, I or helix, not {:?}",
                    self.symmetry
                )
            })?;
            ensure!(
                self.rise.or(self.twist).is_none() && self.copies.or(self.cyclic).is_none(),
                "rise, twist, copies and cyclic are for symmetry=helix"
            );
            return Ok((rotations, vec![DAffine3::IDENTITY]));
        }
        let (Some(rise), Some(twist), Some(copies)) = (self.rise, self.twist, self.copies) else {
            bail!("a helix needs rise (Å), twist (degrees) and copies")
        };
        let order = self.cyclic.unwrap_or(1);
        ensure!(rise != 0.0, "a helix with no rise is a ring; use symmetry=Cn");
        within("rise", rise, -1e4..=1e4)?;
        within("twist", twist, -360.0..=360.0)?;
        within("copies", copies.into(), 1.0..=MAX_COPIES as f64)?;
        within("cyclic", order.into(), 1.0..=MAX_ORDER.into())?;
        let step = |k: f64| {
            let turn = DMat3::from_rotation_z((k * twist).to_radians());
            DAffine3::from_mat3_translation(turn, DVec3::Z * k * rise)
        };
        Ok((group::cyclic(order), (0..copies).map(f64::from).map(step).collect()))
    }

    /// The motion that takes the standard frame to the user's.
    fn frame(&self) -> Result<DAffine3> {
        let direction = |field: &str, vector: [f64; 3]| {
            let unit = DVec3::from_array(vector).try_normalize();
            unit.with_context(|| format!("{field} needs a direction, and {vector:?} has none"))
        };
        let center = self.center.unwrap_or_default();
        for coordinate in center {
            within("center", coordinate, -MAX_COORDINATE..=MAX_COORDINATE)?;
        }
        let z = self.axis.map_or(Ok(DVec3::Z), |axis| direction("axis", axis))?;
        let x = match self.second_axis {
            Some(axis) => {
                let x = direction("second_axis", axis)?;
                ensure!(x.dot(z).abs() < 0.02, "second_axis must be at right angles to axis");
                x.reject_from(z).normalize()
            }
            None if z.x.abs() < 1e-9 => DVec3::X,
            None => {
                let symbol = self.symmetry.trim_start();
                ensure!(
                    symbol.starts_with(['C', 'c', 'H', 'h']),
                    "{symbol} needs second_axis too, since x is not at right angles to axis"
                );
                z.any_orthonormal_vector()
            }
        };
        Ok(DAffine3::from_cols(x, z.cross(x), z, DVec3::from_array(center)))
    }
}

/// The atoms that some rotations leave in place.
struct Special {
    /// Each one's index and its entry in `firsts`, in order.
    atoms: Vec<(usize, usize)>,
    /// For a half axis or the centre, whether each rotation is the first to put it where it does.
    firsts: BTreeMap<usize, Vec<bool>>,
}

impl Special {
    /// An atom belongs to the centre or to its one nearest axis. Its copies are then those of that exact
    /// place, so their number always divides the group's order, however near it is to the tolerance.
    fn find(structure: &Structure, to_frame: &DAffine3, group: &[DMat3], tolerance: f64) -> Self {
        let same = |a: DVec3, b: DVec3| a.distance_squared(b) < 1e-10;
        let mut places = Vec::new();
        for rotation in &group[1..] {
            let axis = DQuat::from_mat3(rotation).xyz().normalize();
            if !places.iter().any(|&known| same(known, axis)) {
                places.extend([axis, -axis]);
            }
        }
        let centre = (places.len() > 2).then_some((places.len(), DVec3::ZERO));
        // Rounding must not move an atom off its axis, even with no tolerance.
        let reach = tolerance + 1e-6;
        let mut special = Self { atoms: Vec::new(), firsts: BTreeMap::new() };
        for (index, atom) in structure.atoms.iter().enumerate() {
            let position = to_frame.transform_point3(atom.position);
            let axes = places.iter().copied().enumerate();
            let nearest = axes.max_by(|a, b| a.1.dot(position).total_cmp(&b.1.dot(position)));
            let on_axis = nearest.filter(|(_, axis)| axis.cross(position).length() <= reach);
            let Some((entry, place)) = centre.filter(|_| position.length() <= reach).or(on_axis)
            else {
                continue;
            };
            special.atoms.push((index, entry));
            special.firsts.entry(entry).or_insert_with(|| {
                let images: Vec<DVec3> = group.iter().map(|rotation| *rotation * place).collect();
                let first = |at: usize| !images[..at].iter().any(|&other| same(other, images[at]));
                (0..images.len()).map(first).collect()
            });
        }
        special
    }

    /// The pieces, without the atoms that an earlier rotation has put where this one would.
    fn kept(&self, pieces: &[Piece], rotation: usize) -> Vec<Piece> {
        let dropped = self.atoms.iter().filter(|(_, entry)| !self.firsts[entry][rotation]);
        let mut dropped = dropped.map(|(index, _)| *index).peekable();
        let mut kept = Vec::new();
        for Piece { part, atoms } in pieces {
            let mut start = atoms.start;
            while start < atoms.end {
                let end = dropped.next_if(|&index| index < atoms.end).unwrap_or(atoms.end);
                if start < end {
                    kept.push(Piece { part: *part, atoms: start..end });
                }
                start = end + 1;
            }
        }
        kept
    }
}
