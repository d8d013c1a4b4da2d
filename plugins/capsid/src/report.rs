//! What every tool that builds a structure says about it.

use std::collections::BTreeSet;

use fumehood_sdk::{Result, output};
use glam::{DAffine3, DVec3};

use crate::expansion::Expansion;
use crate::write::{self, Destination};

/// A structure that was built. Lengths are in Å, and every atom weighs the same.
#[output]
pub(crate) struct Built {
    atoms: u64,
    /// Copies of author chains.
    chains: usize,
    /// Copies of polymers, ligands and bodies of water: mmCIF's `label_asym_id`s.
    subchains: usize,
    centroid: [f64; 3],
    radius_of_gyration: f64,
    bbox_min: [f64; 3],
    bbox_max: [f64; 3],
    /// The file that was written, if one was.
    file: Option<String>,
}

/// Measures an expansion, and writes it if there is a destination.
pub(crate) fn build(expansion: &Expansion, destination: Option<Destination>) -> Result<Built> {
    // Sums are taken about one of the atoms, so that a distant origin costs no precision.
    let first = expansion.images().iter().find_map(|image| expansion.placed(image).next());
    let origin = first.map_or(DVec3::ZERO, |(_, position)| position);
    let (mut sum, mut squares, mut low, mut high) = (DVec3::ZERO, 0.0, origin, origin);
    let (mut chains, mut subchains) = (0, 0);
    for image in expansion.images() {
        expansion.placed(image).for_each(|(_, position)| {
            sum += position - origin;
            squares += position.distance_squared(origin);
            (low, high) = (low.min(position), high.max(position));
        });
        let parts: BTreeSet<usize> = image.pieces.iter().map(|piece| piece.part).collect();
        let owners = parts.iter().map(|&part| expansion.structure.parts[part].chain);
        chains += owners.collect::<BTreeSet<_>>().len();
        subchains += parts.len();
    }
    let count = expansion.atoms() as f64;
    let mean = sum / count;
    Ok(Built {
        atoms: expansion.atoms(),
        chains,
        subchains,
        centroid: point(origin + mean),
        radius_of_gyration: length((squares / count - mean.length_squared()).max(0.0).sqrt()),
        bbox_min: point(low),
        bbox_max: point(high),
        file: destination.map(|destination| write::write(expansion, destination)).transpose()?,
    })
}

/// A length to 0.0001 Å, a tenth of what files hold.
pub(crate) fn length(value: f64) -> f64 {
    rounded(value, 1e4)
}

fn point(point: DVec3) -> [f64; 3] {
    point.to_array().map(length)
}

/// Adding zero turns -0 into 0.
fn rounded(value: f64, scale: f64) -> f64 {
    (value * scale).round() / scale + 0.0
}

/// A rigid motion, which takes x to `rotation` · x + `translation`.
#[output]
pub(crate) struct Motion {
    /// By rows.
    rotation: [[f64; 3]; 3],
    translation: [f64; 3],
}

impl From<DAffine3> for Motion {
    fn from(motion: DAffine3) -> Self {
        let rows = motion.matrix3.transpose().to_cols_array_2d();
        let rotation = rows.map(|row| row.map(|value| rounded(value, 1e10)));
        Self { rotation, translation: point(motion.translation) }
    }
}
