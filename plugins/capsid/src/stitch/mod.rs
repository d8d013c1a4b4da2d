//! The `stitch` tool.

mod merge;
mod segment;

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::{Result, bail, ensure, input, output, tool};
use glam::{DAffine3, DVec3};

use self::merge::{Junction, merge};
use self::segment::{Key, Segment, Segments};
use crate::expansion::Expansion;
use crate::fit::{Pair, Sums, rmsd};
use crate::polymer::Atoms;
use crate::report::{self, Built, Motion, length};
use crate::structure::Name;
use crate::write::{Destination, Format};

const MAX_SEGMENTS: usize = 1000;
const LEAST_RESIDUES: usize = 3;
/// An overlap with a larger RMSD, in Å, gets a note.
const DOUBTFUL: f64 = 2.0;

/// Overlapping segments of one structure.
#[input]
pub struct Stitch {
    /// Two or more PDB or mmCIF files. The first stays where it is.
    segments: Vec<String>,
    /// The number that each segment's first residue has in the whole. By default the files' own numbers
    /// are used, or their sequences if all start at the same number.
    starts: Option<Vec<i32>>,
    /// The atoms to superpose. The default is `backbone`.
    atoms: Option<Atoms>,
    /// The format to write, as `/out/stitched.cif` or `.pdb`. The default is `cif`.
    write: Option<Format>,
    /// Another path to write to.
    output: Option<String>,
}

/// A joined structure.
#[output]
pub struct Stitched {
    #[serde(flatten)]
    built: Built,
    overlaps: Vec<Overlap>,
    /// The largest RMSD of an overlap.
    max_rmsd: f64,
    junctions: Vec<Junction>,
    segments: Vec<Placement>,
    /// What a reader of these figures should know.
    notes: Vec<String>,
}

/// What a segment shares with one that was placed before it.
#[output]
struct Overlap {
    /// The earlier and the later, counted from 1.
    segments: [usize; 2],
    residues: usize,
    atoms: usize,
    /// In Å, as the two are placed.
    rmsd: f64,
}

/// What was done to a segment.
#[output]
struct Placement {
    file: String,
    /// What was added to its residue numbers.
    shift: i32,
    #[serde(flatten)]
    motion: Motion,
}

/// Joins separately predicted, overlapping segments by superposing what they share, and writes the
/// result. Reports each overlap's RMSD.
#[tool]
pub fn stitch(input: Stitch) -> Result<Stitched> {
    let count = input.segments.len();
    ensure!((2..=MAX_SEGMENTS).contains(&count), "give 2 to {MAX_SEGMENTS} segments, not {count}");
    let destination = Destination::choose(input.write, input.output, "stitched", Format::Cif)?;
    let atoms = input.atoms.unwrap_or(Atoms::Backbone);
    let segments = Segments::read(&input.segments, atoms, input.starts.as_deref())?;
    let (motions, overlaps) = place(&segments.list)?;
    let (structure, junctions) = merge(&segments, &motions)?;

    let mut notes = segments.notes;
    for Overlap { segments: [a, b], rmsd, .. } in overlaps.iter().filter(|o| o.rmsd > DOUBTFUL) {
        notes.push(format!("segments {a} and {b} differ by {rmsd} Å, so their joint is doubtful"));
    }
    let placement = |(segment, motion): (Segment, DAffine3)| Placement {
        file: segment.structure.path,
        shift: segment.shift,
        motion: motion.into(),
    };
    Ok(Stitched {
        built: report::build(&Expansion::unit(&structure)?, destination)?,
        max_rmsd: overlaps.iter().map(|overlap| overlap.rmsd).fold(0.0, f64::max),
        overlaps,
        junctions,
        segments: segments.list.into_iter().zip(motions).map(placement).collect(),
        notes,
    })
}

/// An atom of the joined structure.
type Slot = (Key, Name);

fn slots(segment: &Segment) -> impl Iterator<Item = (Slot, DVec3)> {
    segment.polymers.iter().flat_map(move |polymer| {
        let sites = polymer.sites.iter().zip(&polymer.positions);
        sites.map(move |(site, at)| ((segment.key(polymer.chain, site.id), site.atom), *at))
    })
}

/// Places segments in the order given, each as soon as it overlaps enough of those already placed.
/// An atom is fitted to its most recently placed version.
fn place(segments: &[Segment]) -> Result<(Vec<DAffine3>, Vec<Overlap>)> {
    let mut holders: BTreeMap<Slot, Vec<usize>> = BTreeMap::new();
    for (index, segment) in segments.iter().enumerate() {
        slots(segment).for_each(|(slot, _)| holders.entry(slot).or_default().push(index));
    }
    let mut placed: BTreeMap<Slot, (usize, DVec3)> = BTreeMap::new();
    let (mut motions, mut overlaps) = (vec![None; segments.len()], Vec::new());
    // The segments that have gained a placed atom since they were last tried.
    let mut waiting = BTreeSet::from([0]);
    while let Some(index) = waiting.pop_first() {
        let mut shared: BTreeMap<usize, (BTreeSet<Key>, Vec<Pair>)> = BTreeMap::new();
        for (slot, position) in slots(&segments[index]) {
            if let Some(&(owner, fixed)) = placed.get(&slot) {
                let (residues, pairs) = shared.entry(owner).or_default();
                residues.insert(slot.0);
                pairs.push((position, fixed));
            }
        }
        let residues: BTreeSet<&Key> = shared.values().flat_map(|(residues, _)| residues).collect();
        let pairs = shared.values().flat_map(|(_, pairs)| pairs.iter().copied());
        let motion = match (residues.len() >= LEAST_RESIDUES).then(|| Sums::of(pairs).fit()) {
            Some(fit) if fit.unique => fit.motion,
            _ if index == 0 => DAffine3::IDENTITY,
            _ => continue,
        };
        motions[index] = Some(motion);
        overlaps.extend(shared.into_iter().map(|(owner, (residues, pairs))| Overlap {
            segments: [owner + 1, index + 1],
            residues: residues.len(),
            atoms: pairs.len(),
            rmsd: length(rmsd(&motion, pairs)),
        }));
        for (slot, position) in slots(&segments[index]) {
            placed.insert(slot, (index, motion.transform_point3(position)));
            let others = holders.remove(&slot).into_iter().flatten();
            waiting.extend(others.filter(|&other| motions[other].is_none()));
        }
    }
    if let Some((Segment { structure, polymers, .. }, _)) =
        segments.iter().zip(&motions).find(|(_, motion)| motion.is_none())
    {
        bail!(
            "{}: the segment is not joined to the first: it must share {LEAST_RESIDUES} residues, \
             not in a straight line, with others that are; check its chain names and numbering",
            structure.at(polymers[0].line)
        );
    }
    Ok((motions.into_iter().flatten().collect(), overlaps))
}
