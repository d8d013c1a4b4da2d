//! Joining segments.

use fastrand::Rng;
use glam::DVec3;
use serde_json::{Value, json};

use crate::support::{Chain, Folder, Outcome, PDB, cif, compare, motion, near, refused};

fn input(folder: &Folder, segments: &[Vec<Chain>]) -> Value {
    let rng = &mut Rng::with_seed(9);
    let file = |chains: &Vec<Chain>| {
        let motion = motion(rng);
        folder.file(cif(&chains.iter().map(|chain| chain.moved(motion)).collect::<Vec<_>>()))
    };
    json!({"segments": segments.iter().map(file).collect::<Vec<_>>()})
}

/// Moves each segment at random, joins them, and checks that the whole comes back.
#[track_caller]
fn rejoin(segments: &[Vec<Chain>], whole: &[Chain], options: Value) -> Value {
    let folder = Folder::new();
    let (output, file) = folder.build("stitch", input(&folder, segments), options, "cif");
    let verdict = compare(&file, &cif(whole), json!({"max_rmsd": 0.01})).unwrap();
    assert_eq!(verdict["verdict"], "pass", "{}", verdict["summary"]);
    assert_eq!(output["atoms"], verdict["details"]["pairs"]);
    output
}

fn stitch(segments: &[Chain], options: Value) -> Outcome {
    let folder = Folder::new();
    let mut input =
        input(&folder, &segments.iter().map(|chain| vec![chain.clone()]).collect::<Vec<_>>());
    input["write"] = json!("none");
    folder.run("stitch", input, options)
}

fn whole() -> Chain {
    Chain::random(&mut Rng::with_seed(1), 90, DVec3::ZERO)
}

#[test]
fn numbered_segments_join_in_any_order_and_change_over_mid_overlap() {
    let chain = whole();
    let segments = [(1, 40), (61, 90), (31, 70)].map(|(first, last)| vec![chain.cut(first, last)]);
    let output = rejoin(&segments, &[chain], json!({}));
    let column = |list: &str, field: &str| -> Value {
        output[list].as_array().unwrap().iter().map(|row| row[field].clone()).collect()
    };
    assert_eq!(column("overlaps", "segments"), json!([[1, 3], [3, 2]]));
    assert_eq!(column("overlaps", "residues"), json!([10, 10]));
    assert_eq!(column("junctions", "residues"), json!([["35", "36"], ["65", "66"]]));
    near(&output["junctions"][1]["distance"], 3.8, 3e-3);
    near(&output["max_rmsd"], 0.0, 2e-3);
}

#[test]
fn segments_numbered_from_one_are_placed_by_sequence_or_by_starts() {
    let (a, b) = (whole(), whole().map(|at| at.with_x(at.x + 30.0)));
    let cut = |chains: &[&Chain]| {
        [(1, 40), (31, 70), (61, 90)].map(|(first, last)| {
            chains.iter().map(|chain| chain.cut(first, last).numbered_from(1)).collect()
        })
    };
    assert_eq!(rejoin(&cut(&[&a]), &[whole()], json!({}))["segments"][2]["shift"], 60);
    rejoin(&cut(&[&a, &b]), &[whole(), b], json!({}));

    let plain = Chain(a.0.iter().map(|&(number, _, at)| (number, "ALA", at)).collect());
    let segments: [Vec<Chain>; 3] = cut(&[&plain]);
    refused(stitch(&segments.concat(), json!({})), "2:2: ", "in several ways");
    rejoin(&segments, &[plain], json!({"starts": [1, 31, 61]}));
}

#[test]
fn an_overlaps_rmsd_is_that_of_its_best_fit() {
    let (chain, rng) = (whole(), &mut Rng::with_seed(2));
    let (first, second) = (chain.cut(1, 50), chain.cut(31, 90).shaken(rng, 3.0));
    let fitted =
        compare(&cif(&[second.cut(31, 50)]), &cif(&[first.cut(31, 50)]), json!({})).unwrap();
    let output = stitch(&[first, second], json!({})).unwrap();
    near(&output["overlaps"][0]["rmsd"], fitted["details"]["rmsd"].as_f64().unwrap(), 2e-3);
    assert!(output["notes"][0].as_str().unwrap().contains("doubtful"));
}

#[test]
fn a_ligand_in_two_segments_is_kept_once() {
    let folder = Folder::new();
    let other = PDB.replace("   9.000   1.000", "  19.000   1.000");
    let input = json!({"segments": [folder.file(PDB), folder.file(other)]});
    let (output, file) = folder.build("stitch", input, json!({}), "pdb");
    assert_eq!(output["atoms"], 108);
    assert!(file.contains("HOH A 201       9.000") && file.contains("HOH A 202      19.000"));
}

#[test]
fn segments_that_cannot_be_placed_are_refused() {
    let chain = whole();
    let line = Chain(
        chain.0.iter().map(|&(n, name, _)| (n, name, DVec3::X * 3.8 * f64::from(n))).collect(),
    );
    for (first, second, cause) in [
        (&chain, chain.cut(41, 90), "not joined"),
        (&chain, chain.cut(39, 90), "not joined"),
        (&line, line.cut(31, 90), "straight line"),
        (&chain, chain.cut(31, 90).numbered_from(25), "if the numberings differ"),
        (&chain, chain.cut(41, 90).numbered_from(1), "does not overlap"),
    ] {
        refused(stitch(&[first.cut(1, 40), second], json!({})), "2:", cause);
    }
    refused(stitch(&[whole()], json!({})), "give 2 to", "not 1");
    refused(stitch(&[whole(), whole()], json!({"starts": [1]})), "starts", "each of 2");
}
