//! Chain matching, and what must not pass.

use fastrand::Rng;
use glam::{DAffine3, DVec3};
use serde_json::{Value, json};

use crate::support::{
    CIF, Chain, PDB, built, chains_of, cif, compare, direction, edit, motion, near, refused,
};

fn assembly(unit: &Chain, symmetry: Value) -> Vec<Chain> {
    chains_of(&built("symmetrize", cif(std::slice::from_ref(unit)), symmetry, "cif").1, unit)
}

fn shell(rng: &mut Rng, symmetry: &str) -> Vec<Chain> {
    assembly(&Chain::random(rng, 20, DVec3::new(11.0, 23.0, 70.0)), json!({"symmetry": symmetry}))
}

/// The same chains elsewhere, and in another order.
fn disguised(rng: &mut Rng, chains: &[Chain]) -> Vec<Chain> {
    let motion = motion(rng);
    let mut chains: Vec<Chain> = chains.iter().map(|chain| chain.moved(motion)).collect();
    rng.shuffle(&mut chains);
    chains
}

fn judge(structure: &[Chain], reference: &[Chain], options: Value) -> Value {
    compare(&cif(structure), &cif(reference), options).unwrap()
}

#[track_caller]
fn fails(verdict: &Value, cause: &str) {
    assert_eq!(verdict["verdict"], "fail", "{}", verdict["summary"]);
    assert!(verdict["findings"].to_string().contains(cause), "{}", verdict["findings"]);
}

#[test]
fn the_one_exact_matching_of_a_nearly_symmetric_assembly_is_found() {
    let rng = &mut Rng::with_seed(1);
    let helix = json!({"symmetry": "helix", "rise": 5, "twist": 47, "copies": 40});
    let helix = assembly(&Chain::random(rng, 20, DVec3::X * 30.0), helix);
    for chains in
        ["C1", "C2", "C17", "D6", "T", "O", "I"].map(|s| shell(rng, s)).into_iter().chain([helix])
    {
        let reference: Vec<Chain> = chains.iter().map(|chain| chain.shaken(rng, 0.3)).collect();
        let verdict = judge(&disguised(rng, &reference), &reference, json!({}));
        assert_eq!((&verdict["verdict"], &verdict["score"]), (&json!("pass"), &json!(1.0)));
        near(&verdict["details"]["rmsd"], 0.0, 1e-3);

        let noisy: Vec<Chain> = reference.iter().map(|chain| chain.shaken(rng, 2.0)).collect();
        let known = &judge(&noisy, &reference, json!({}))["details"]["rmsd"];
        near(known, 1.9, 0.15);
        let found = judge(&disguised(rng, &noisy), &reference, json!({}));
        near(&found["details"]["rmsd"], known.as_f64().unwrap(), 1e-3);
    }
}

#[test]
fn chains_of_one_atom_or_a_straight_line_are_matched() {
    let rng = &mut Rng::with_seed(2);
    for length in [1, 5] {
        let line = (0..length).map(|i| (i, "ALA", DVec3::new(5.0 + 3.8 * f64::from(i), 9.0, 40.0)));
        let reference = assembly(&Chain(line.collect()), json!({"symmetry": "O"}));
        near(
            &judge(&disguised(rng, &reference), &reference, json!({}))["details"]["rmsd"],
            0.0,
            1e-3,
        );
    }
}

#[test]
fn the_share_counts_the_atoms_within_the_cutoff() {
    // Scaling a ring about its axis leaves the best superposition where it is.
    let unit =
        Chain((1..=10).map(|i| (i, "ALA", DVec3::new(10.0 * f64::from(i), 0.0, 0.0))).collect());
    let reference = assembly(&unit, json!({"symmetry": "C4"}));
    let wider: Vec<Chain> = reference.iter().map(|chain| chain.map(|at| at * 1.04)).collect();
    let verdict = judge(&wider, &reference, json!({}));
    near(&verdict["details"]["rmsd"], 0.4 * 38.5_f64.sqrt(), 1e-3);
    assert_eq!([&verdict["details"]["within"], &verdict["details"]["sample_size"]], [28, 40]);
    assert_eq!((&verdict["verdict"], &verdict["score"]), (&json!("pass"), &json!(0.7)));
    fails(&judge(&wider, &reference, json!({"min_share": 0.8})), "28 atoms within 3 Å");
    let strict = judge(&wider, &reference, json!({"cutoff": 2}));
    fails(&strict, "RMSD is above 2 Å");
    assert_eq!(strict["score"], 0.5);
}

#[test]
fn a_mirror_image_fails_however_loose_the_limits() {
    let rng = &mut Rng::with_seed(3);
    for symmetry in ["C1", "C3", "T"] {
        let reference = shell(rng, symmetry);
        let mirrored: Vec<Chain> =
            reference.iter().map(|chain| chain.map(|at| at.with_x(-at.x))).collect();
        let verdict = judge(&disguised(rng, &mirrored), &reference, json!({"max_rmsd": 100}));
        fails(&verdict, "mirror image");
        assert!(verdict["details"]["rmsd"].as_f64().unwrap() > 2.0);
        let rows = serde_json::from_value(verdict["details"]["rotation"].clone()).unwrap();
        assert!((glam::DMat3::from_cols_array_2d(&rows).determinant() - 1.0).abs() < 1e-6);
    }
}

#[test]
fn leaving_out_adding_or_misplacing_a_chain_fails() {
    let rng = &mut Rng::with_seed(4);
    let reference = shell(rng, "I");
    let mut judged =
        |chains: &[Chain], options| judge(&disguised(rng, chains), &reference, options);
    let pentamer = judged(&reference[..5], json!({}));
    fails(&pentamer, "only 100 of the reference's 1200");
    near(&pentamer["details"]["rmsd"], 0.0, 2e-3);
    near(&pentamer["score"], 5.0 / 60.0, 1e-9);
    assert_eq!(judged(&reference[..5], json!({"min_coverage": 0.05}))["verdict"], "pass");

    let doubled = [&reference[..], &reference[..1]].concat();
    let doubled = judged(&doubled, json!({}));
    fails(&doubled, "no partner for chains");
    near(&doubled["score"], 60.0 / 61.0, 1e-9);
    let mut altered = reference.clone();
    altered[0] = reference[0].cut(1, 19);
    fails(&judged(&altered, json!({})), "only 1199");
    altered[0] = reference[0].moved(DAffine3::from_translation(DVec3::Z * 15.0));
    let astray = judged(&altered, json!({}));
    assert!(astray["details"]["rmsd"].as_f64().unwrap() < 2.0);
    fails(&astray, "from the reference's");
    assert!(astray["findings"][0]["line"].as_u64().is_some());

    let heap: Vec<Chain> =
        (0..3).flat_map(|_| &reference).map(|chain| chain.map(|_| DVec3::ZERO)).collect();
    fails(&judged(&heap, json!({})), "on top of each other");
    fails(&judged(&shell(&mut Rng::with_seed(5), "C2"), json!({})), "no polymer chain has");
}

#[test]
fn only_chains_of_one_molecule_are_matched() {
    let rng = &mut Rng::with_seed(6);
    let a = Chain::random(rng, 30, DVec3::X * 20.0);
    let b =
        Chain(a.0.iter().map(|&(number, _, at)| (number, "LEU", at + DVec3::Y * 25.0)).collect());
    let swapped = [a.map(|at| at + DVec3::Y * 25.0), b.map(|at| at - DVec3::Y * 25.0)];
    fails(&judge(&swapped, &[a, b], json!({})), "RMSD is above");
}

#[test]
fn a_prediction_may_be_longer_and_numbered_from_one() {
    let rng = &mut Rng::with_seed(7);
    let mut unit = Chain::random(rng, 60, DVec3::X * 30.0);
    let tail = direction(rng) * 3.8;
    (0..25).for_each(|index| unit.0[index].2 += tail * (25 - index) as f64);
    let full = assembly(&unit, json!({"symmetry": "D4"}));
    let seen = |chain: &Chain| {
        Chain([chain.cut(26, 40).0, chain.cut(46, 60).0].concat()).numbered_from(126)
    };
    let verdict =
        judge(&disguised(rng, &full), &full.iter().map(seen).collect::<Vec<_>>(), json!({}));
    assert_eq!((&verdict["verdict"], &verdict["details"]["pairs"]), (&json!("pass"), &json!(240)));
    near(&verdict["details"]["rmsd"], 0.0, 2e-3);
}

#[test]
fn numbering_that_jumps_or_hides_a_gap_is_paired_by_sequence() {
    let full = Chain::random(&mut Rng::with_seed(8), 80, DVec3::ZERO);
    for second in [26, 1001] {
        let seen = Chain(
            [full.cut(6, 30).numbered_from(1).0, full.cut(41, 75).numbered_from(second).0].concat(),
        );
        let details = &judge(std::slice::from_ref(&full), &[seen], json!({}))["details"];
        assert_eq!((&details["pairs"], &details["rmsd"]), (&json!(60), &json!(0.0)));
    }
}

#[test]
fn a_modified_residue_is_in_its_polymer_and_a_free_one_is_not() {
    let hetero = |residue: &str| -> String {
        let line = |line: &str| match line.contains(residue) {
            true => format!("{}\n", line.replace("ATOM  ", "HETATM")),
            false => format!("{line}\n"),
        };
        PDB.lines().map(line).collect()
    };
    let pairs = |text: &str| compare(text, text, json!({})).unwrap()["details"]["pairs"].take();
    assert_eq!([pairs(&hetero("SER A  11")), pairs(&hetero("SER B   6"))], [26, 26]);
    assert_eq!(pairs(&hetero("SER B   6").replace("SER B   6", "SER A 301")), 25);
}

#[test]
fn clashes_are_counted_between_chains_and_can_be_limited() {
    let line =
        |y| Chain((0..5).map(|i| (i, "GLY", DVec3::new(3.8 * f64::from(i), y, 0.0))).collect());
    let (tight, reference) = ([line(0.0), line(1.5)], [line(0.0), line(4.0)]);
    let verdict = judge(&tight, &reference, json!({}));
    assert_eq!([&verdict["details"]["clashes"], &verdict["details"]["reference_clashes"]], [5, 0]);
    fails(&judge(&tight, &reference, json!({"max_clashes": 4})), "5 clashes");
}

#[test]
fn atoms_are_those_of_the_polymers_first_conformation() {
    for (atoms, pairs) in [("ca", 26), ("heavy", 104)] {
        let details = &compare(CIF, PDB, json!({"atoms": atoms})).unwrap()["details"];
        assert_eq!((&details["pairs"], &details["rmsd"]), (&json!(pairs), &json!(0.0)));
    }
    let one = json!({"chains": ["B"], "reference_chains": ["B"]});
    assert_eq!(compare(CIF, PDB, one).unwrap()["details"]["pairs"], 6);
    refused(compare(CIF, PDB, json!({"chains": ["A,Z"]})), "1: there is no chain \"Z\"", "A, B");
    refused(
        compare(&edit(PDB, "CA  ASP A  12", "CA  SER A  11"), PDB, json!({})),
        "1:37: ",
        "line 33 too",
    );
    refused(compare(PDB, &PDB.replace(" CA  ", " CB  "), json!({})), "2: ", "at least 3");
}
