//! Made-up chains, and short ways to run the tools on text.

use std::cell::Cell;
use std::fmt::Write;

use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3};
use serde_json::{Value, from_value, json, to_value};
use tempfile::TempDir;

pub(crate) const PDB: &str = include_str!("../../../../fixtures/capsid/ring.pdb");
pub(crate) const CIF: &str = include_str!("../../../../fixtures/capsid/ring.cif");

pub(crate) type Outcome = Result<Value, String>;

pub(crate) struct Folder(TempDir, Cell<usize>);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap(), Cell::new(0))
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Writes a file named `1`, then `2` and so on, and returns its path.
    pub(crate) fn file(&self, bytes: impl AsRef<[u8]>) -> String {
        self.1.set(self.1.get() + 1);
        let path = self.path(&self.1.get().to_string());
        std::fs::write(&path, bytes).unwrap();
        path
    }

    /// Runs a tool on the fields of two objects. An error names files without their folder.
    pub(crate) fn run(&self, tool: &str, mut input: Value, more: Value) -> Outcome {
        input.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let output = match tool {
            "assemble" => capsid::assemble(from_value(input).unwrap()).map(to_value),
            "symmetrize" => capsid::symmetrize(from_value(input).unwrap()).map(to_value),
            "stitch" => capsid::stitch(from_value(input).unwrap()).map(to_value),
            _ => capsid::compare(from_value(input).unwrap()).map(to_value),
        };
        output.map(Result::unwrap).map_err(|error| format!("{error:#}").replace(&self.path(""), ""))
    }

    /// Runs a tool that builds something, and returns its result and the file that it wrote.
    pub(crate) fn build(
        &self,
        tool: &str,
        mut input: Value,
        more: Value,
        format: &str,
    ) -> (Value, String) {
        let path = self.path(&format!("out.{format}"));
        input["output"] = json!(path);
        (self.run(tool, input, more).unwrap(), std::fs::read_to_string(path).unwrap())
    }
}

pub(crate) fn assemble(text: impl AsRef<[u8]>, options: Value) -> Outcome {
    let folder = Folder::new();
    folder.run("assemble", json!({"structure": folder.file(text)}), options)
}

/// The result of `assemble` or `symmetrize`, and the file that it writes.
pub(crate) fn built(
    tool: &str,
    text: impl AsRef<[u8]>,
    options: Value,
    format: &str,
) -> (Value, String) {
    let folder = Folder::new();
    folder.build(tool, json!({"structure": folder.file(text)}), options, format)
}

pub(crate) fn compare(structure: &str, reference: &str, options: Value) -> Outcome {
    let folder = Folder::new();
    let input = json!({"structure": folder.file(structure), "reference": folder.file(reference)});
    folder.run("compare", input, options)
}

#[track_caller]
pub(crate) fn refused(outcome: Outcome, start: &str, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.starts_with(start) && error.contains(cause), "{start} {cause}: {error}");
}

#[track_caller]
pub(crate) fn near(actual: &Value, expected: f64, tolerance: f64) {
    assert!((actual.as_f64().unwrap() - expected).abs() <= tolerance, "{actual} is not {expected}");
}

/// Replaces the first occurrence of some text, which must be there.
#[track_caller]
pub(crate) fn edit(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "{from}");
    text.replacen(from, to, 1)
}

/// Each residue's number, name and Cα.
#[derive(Clone)]
pub(crate) struct Chain(pub(crate) Vec<(i32, &'static str, DVec3)>);

impl Chain {
    /// A compact random walk about a point, with a random sequence.
    pub(crate) fn random(rng: &mut Rng, length: i32, centre: DVec3) -> Self {
        const NAMES: [&str; 10] =
            ["ALA", "GLY", "SER", "LYS", "TRP", "ASP", "VAL", "HIS", "PRO", "THR"];
        let mut at = DVec3::ZERO;
        let residue = |number| {
            at += (direction(rng) - at / 20.0).normalize() * 3.8;
            (number, NAMES[rng.usize(..10)], centre + at)
        };
        Self((1..=length).map(residue).collect())
    }

    pub(crate) fn map(&self, mut change: impl FnMut(DVec3) -> DVec3) -> Self {
        Self(self.0.iter().map(|&(number, name, at)| (number, name, change(at))).collect())
    }

    pub(crate) fn moved(&self, motion: DAffine3) -> Self {
        self.map(|at| motion.transform_point3(at))
    }

    /// With every atom moved by exactly this distance.
    pub(crate) fn shaken(&self, rng: &mut Rng, distance: f64) -> Self {
        self.map(|at| at + direction(rng) * distance)
    }

    pub(crate) fn cut(&self, first: i32, last: i32) -> Self {
        Self(self.0.iter().filter(|residue| (first..=last).contains(&residue.0)).copied().collect())
    }

    pub(crate) fn numbered_from(&self, first: i32) -> Self {
        Self(self.0.iter().map(|&(n, name, at)| (n - self.0[0].0 + first, name, at)).collect())
    }
}

pub(crate) fn direction(rng: &mut Rng) -> DVec3 {
    (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5).normalize()
}

pub(crate) fn motion(rng: &mut Rng) -> DAffine3 {
    let turn = DQuat::from_axis_angle(direction(rng), rng.f64() * 6.3);
    DAffine3::from_rotation_translation(turn, direction(rng) * 100.0)
}

/// An mmCIF file of chains named 0, 1 and so on, with the fewest columns that can be.
pub(crate) fn cif(chains: &[Chain]) -> String {
    let columns = "label_asym_id label_seq_id label_comp_id label_atom_id Cartn_x Cartn_y Cartn_z";
    let mut text = format!("data_x loop_ _atom_site.{}\n", columns.replace(' ', " _atom_site."));
    for (chain, residues) in chains.iter().enumerate() {
        for (number, name, DVec3 { x, y, z }) in &residues.0 {
            writeln!(text, "{chain} {number} {name} CA {x:.3} {y:.3} {z:.3}").unwrap();
        }
    }
    text
}

/// The chains of an mmCIF file that a tool wrote from [`cif`] chains.
pub(crate) fn chains_of(text: &str, like: &Chain) -> Vec<Chain> {
    let points = positions(text);
    let chain = |points: &[DVec3]| {
        let mut points = points.iter();
        like.map(|_| *points.next().unwrap())
    };
    points.chunks(like.0.len()).map(chain).collect()
}

/// The atoms' positions in an mmCIF file that a tool wrote.
pub(crate) fn positions(text: &str) -> Vec<DVec3> {
    let position = |row: &str| {
        let numbers: Vec<f64> =
            row.split(' ').skip(10).take(3).map(|x| x.parse().unwrap()).collect();
        DVec3::from_slice(&numbers)
    };
    text.lines()
        .filter(|row| row.starts_with("ATOM") || row.starts_with("HETATM"))
        .map(position)
        .collect()
}
