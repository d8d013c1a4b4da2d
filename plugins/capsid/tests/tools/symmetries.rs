//! Point groups, helices, atoms on their axes, and clashes.

use fastrand::Rng;
use glam::{DMat3, DVec3};
use serde_json::{Value, json};

use crate::support::{Chain, Folder, Outcome, PDB, built, cif, compare, positions, refused};

const GOLDEN: f64 = 1.618_033_988_75;

fn atom(at: [f64; 3]) -> String {
    cif(&[Chain(vec![(1, "ALA", at.into())])])
}

fn symmetrize(text: &str, options: Value) -> Outcome {
    let folder = Folder::new();
    folder.run("symmetrize", json!({"structure": folder.file(text), "write": "none"}), options)
}

#[test]
fn an_atom_has_as_many_copies_as_its_place_allows() {
    let (general, z, x, corner) = ([3.0, 7.0, 29.0], [0.0, 0.0, 9.0], [9.0, 0.0, 0.0], [9.0; 3]);
    for (symmetry, at, copies) in [
        ("C1", z, 1),
        ("c7", general, 7),
        ("C7", z, 1),
        ("C360", [0.05, 0.0, 0.0], 1),
        ("C360", [0.11, 0.0, 0.0], 360),
        ("D1", x, 1),
        ("D2", general, 4),
        ("D5", z, 2),
        ("D5", x, 5),
        ("D5", [-9.0, 0.05, 0.0], 5),
        ("D6", [0.0, 9.0, 0.0], 6),
        ("T", general, 12),
        ("T", corner, 4),
        ("T", [-9.0; 3], 4),
        ("T", z, 6),
        ("O", general, 24),
        ("O", z, 6),
        ("O", corner, 8),
        ("O", [9.0, 9.0, 0.0], 12),
        ("I", general, 60),
        ("I", [0.0, 50.0, 50.0 * GOLDEN], 12),
        ("I", corner, 20),
        ("I", x, 30),
        ("I", [0.0, 0.02, 0.0], 1),
    ] {
        let (output, file) = built("symmetrize", atom(at), json!({"symmetry": symmetry}), "cif");
        assert_eq!(output["atoms"], copies, "{symmetry} {at:?}");
        let mut points: Vec<String> = positions(&file).iter().map(DVec3::to_string).collect();
        points.sort();
        points.dedup();
        assert_eq!(points.len(), copies, "{symmetry} {at:?}");
    }
}

#[test]
fn a_ring_is_the_deposited_one_with_a_single_ion() {
    let (output, file) = built("symmetrize", PDB, json!({"symmetry": "C3"}), "pdb");
    let counts = ["atoms", "atoms_on_axes", "duplicates_removed"].map(|field| &output[field]);
    assert_eq!(counts, [319, 1, 2]);
    let verdict = compare(&file, PDB, json!({"reference_assembly": 1})).unwrap();
    assert!(verdict["details"]["rmsd_without_fit"].as_f64().unwrap() < 1e-3);
}

#[test]
fn a_frame_moves_the_axes() {
    let points = |at, options| positions(&built("symmetrize", atom(at), options, "cif").1);
    let ring = json!({"symmetry": "C2", "axis": [2, 0, 0], "center": [0, 5, 0]});
    assert_eq!(points([1.0, 2.0, 3.0], ring.clone())[1], DVec3::new(1.0, 8.0, -3.0));
    assert_eq!(points([7.0, 5.0, 0.0], ring).len(), 1);
    let turned = json!({"symmetry": "I", "second_axis": [0, 1, 0]});
    assert_eq!(points([50.0, 0.0, 50.0 * GOLDEN], turned).len(), 12);
}

#[test]
fn a_helix_is_right_handed_and_may_have_strands() {
    let helix =
        json!({"symmetry": "helix", "rise": 1.408, "twist": 22.03, "copies": 49, "cyclic": 2});
    let points = positions(&built("symmetrize", atom([40.0, 0.0, 0.0]), helix.clone(), "cif").1);
    assert_eq!(points.len(), 98);
    for (index, point) in points.into_iter().enumerate() {
        let (step, strand) = ((index / 2) as f64, (index % 2) as f64);
        let turn = DMat3::from_rotation_z((22.03 * step + 180.0 * strand).to_radians());
        assert!(point.distance(turn * DVec3::new(40.0, 0.0, 1.408 * step)) < 1e-3);
    }
    assert_eq!(symmetrize(&atom([0.0; 3]), helix).unwrap()["atoms"], 49);
}

#[test]
fn clashes_are_those_of_every_pair_tried() {
    let unit = cif(&[Chain::random(&mut Rng::with_seed(3), 60, DVec3::ZERO)]);
    for cutoff in [2.0, 3.5, 6.0] {
        let options = json!({"symmetry": "D2", "clash_cutoff": cutoff});
        let (output, file) = built("symmetrize", &unit, options, "cif");
        let points = positions(&file);
        let pairs = (0..240).flat_map(|a| (0..a / 60 * 60).map(move |b| (a, b)));
        let close = pairs.filter(|&(a, b)| points[a].distance(points[b]) < cutoff).count();
        assert!(close > 0);
        assert_eq!(output["clashes"]["pairs"], close);
    }
}

#[test]
fn unsound_requests_are_refused() {
    let helix =
        |rise, copies| json!({"symmetry": "H", "rise": rise, "twist": 10, "copies": copies});
    for (options, cause) in [
        (json!({"symmetry": "C0"}), "from 1 to 360"),
        (json!({"symmetry": "D361"}), "from 1 to 360"),
        (json!({"symmetry": "Ih"}), "T, O, I or helix"),
        (json!({"symmetry": "é"}), "T, O, I or helix"),
        (json!({"symmetry": "C3", "rise": 1}), "for symmetry=helix"),
        (json!({"symmetry": "helix"}), "needs rise"),
        (helix(0, 5), "no rise"),
        (helix(1, 100_001), "copies must be"),
        (json!({"symmetry": "C3", "axis": [0, 0, 0]}), "direction"),
        (json!({"symmetry": "D3", "axis": [1, 1, 1]}), "needs second_axis"),
        (json!({"symmetry": "D3", "second_axis": [1, 0, 1]}), "right angles"),
        (json!({"symmetry": "C3", "clash_cutoff": -1}), "clash_cutoff must be"),
        (json!({"symmetry": "C3", "output": "a.txt"}), "must end in"),
    ] {
        refused(symmetrize(PDB, options), "", cause);
    }
}
