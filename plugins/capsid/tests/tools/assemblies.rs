//! Operators, and what is written. Expected shapes were computed with numpy.

use glam::DVec3;
use serde_json::{Value, json};

use crate::support::{CIF, Chain, Folder, PDB, assemble, built, cif, compare, edit, near, refused};

#[track_caller]
fn has_shape(output: &Value, atoms: u64, centroid: [f64; 3], radius: f64) {
    assert_eq!(output["atoms"], atoms);
    (0..3).for_each(|axis| near(&output["centroid"][axis], centroid[axis], 1e-3));
    near(&output["radius_of_gyration"], radius, 1e-3);
}

#[test]
fn both_formats_give_each_assembly() {
    for text in [PDB, CIF] {
        let build = |id: Value| assemble(text, json!({"assembly": id})).unwrap();
        has_shape(&build(Value::Null), 321, [0.0, 0.0, 17.7316], 23.0632);
        has_shape(&build(json!(2)), 131, [29.3207, 2.4763, 10.0861], 25.535);
        has_shape(&build(json!("NCS")), 214, [21.0935, 0.0, 0.0], 20.0346);
        has_shape(&build(json!("unit")), 107, [21.0935, 0.7887, 17.7316], 9.2926);
        assert_eq!(build(json!("1"))["point_group"]["group"], "C3");
        assert_eq!(build(json!(2))["point_group"], Value::Null);
        refused(assemble(text, json!({"assembly": 9})), "1: there is no assembly", "1, 2, ");
    }
}

#[test]
fn a_product_applies_its_right_factor_first() {
    let dihedral = assemble(CIF, json!({"assembly": 3})).unwrap();
    has_shape(&dihedral, 630, [0.0; 3], 29.2988);
    assert_eq!(dihedral["point_group"]["group"], "D3");
    has_shape(
        &assemble(CIF, json!({"assembly": 4})).unwrap(),
        81,
        [26.5176, 15.3671, 15.9911],
        5.3037,
    );
}

#[test]
fn expressions_are_read_in_every_form_or_refused() {
    let with = |expression: &str| assemble(edit(CIF, "'(1-3)'", expression), json!({}));
    for (expression, operators) in
        [("1-3", 3), ("'( 1 , 2 - 3 )'", 3), ("'(S) (1-2,F)(1,3)'", 6), ("\n;(1,\n2)\n;", 2)]
    {
        assert_eq!(with(expression).unwrap()["operators"], operators, "{expression}");
    }
    for bad in ["(1-3", "1)(2", "()", "(1,,2)", "(1)2", "((1))"] {
        refused(with(bad), "1:11: ", "is not like");
    }
    refused(with("(3-1)"), "1:11: ", "backwards");
    refused(with("(1-4000000000)"), "1:11: ", "no operator \"4\"");
    refused(with(&"(1-3)".repeat(11)), "1:11: ", "limit of 100000 copies");
}

#[test]
fn the_default_falls_back_on_ncs_and_then_the_unit_and_says_so() {
    let without = |starts: &[&str]| {
        let lines = PDB.lines().filter(|line| !starts.iter().any(|start| line.starts_with(start)));
        assemble(lines.collect::<Vec<_>>().join("\n"), json!({})).unwrap()
    };
    for (output, id, atoms) in
        [(without(&["REM"]), "ncs", 214), (without(&["REM", "MT"]), "unit", 107)]
    {
        assert_eq!((&output["assembly"], &output["atoms"]), (&json!(id), &json!(atoms)));
        assert!(output["notes"][0].as_str().unwrap().contains("describes no assembly"));
    }
}

#[test]
fn a_listed_chain_may_be_missing_only_on_request() {
    let dry = edit(CIF, "HETATM 107", "#");
    refused(assemble(&dry, json!({})), "1:11: ", "chain \"D\", which has no atoms");
    let output = assemble(&dry, json!({"allow_missing": true})).unwrap();
    assert_eq!(output["atoms"], 318);
    assert!(output["notes"][0].as_str().unwrap().ends_with(": D"));
}

#[test]
fn what_is_written_reads_back_the_same() {
    for (text, format) in [(PDB, "pdb"), (PDB, "cif"), (CIF, "pdb"), (CIF, "cif")] {
        let (output, file) = built("assemble", text, json!({}), format);
        let (again, second) = built("assemble", &file, json!({}), format);
        assert_eq!(second, file);
        for field in ["atoms", "chains", "subchains"] {
            assert_eq!(again[field], output[field], "{field}");
        }
        let verdict = compare(&file, text, json!({"reference_assembly": 1, "atoms": "heavy"}));
        near(&verdict.unwrap()["details"]["rmsd_without_fit"], 0.0, 1e-3);
    }
    let records = |text: &str| -> Vec<String> {
        let lines = text.lines().filter(|line| ["ATO", "HET", "TER"].contains(&&line[..3]));
        lines.map(|line| line.trim_end().to_owned()).collect()
    };
    assert_eq!(
        records(&built("assemble", CIF, json!({"assembly": "unit"}), "pdb").1),
        records(PDB)
    );
}

#[test]
fn copies_never_take_a_name_that_is_in_use() {
    let (_, file) = built("assemble", CIF.replace(" B 1\n", " A-2 1\n"), json!({}), "cif");
    let mut names: Vec<_> = file
        .lines()
        .filter(|row| row.starts_with("ATOM"))
        .map(|row| row.rsplit(' ').nth(1).unwrap())
        .collect();
    names.dedup();
    assert_eq!(names, ["A", "A-2", "A-3", "A-2-2", "A-4", "A-2-3"]);
}

#[test]
fn what_pdb_cannot_hold_is_refused_and_leaves_no_file() {
    let one = |number, name, x| cif(&[Chain(vec![(number, name, DVec3::X * x)])]);
    for (text, cause) in [
        (one(1, "ALA", -1000.0), "coordinate -1000.000"),
        (one(1, "A1BCD", 0.0), "residue name A1BCD"),
        (one(-1000, "ALA", 0.0), "residue number -1000"),
    ] {
        let folder = Folder::new();
        let input = json!({"structure": folder.file(text), "output": folder.path("a.pdb")});
        refused(folder.run("assemble", input, json!({})), "1:2: the PDB format cannot", cause);
        assert!(!std::fs::exists(folder.path("a.pdb")).unwrap());
    }
    let (_, file) = built("assemble", one(10_035, "ALA", 0.0), json!({}), "pdb");
    assert_eq!(&file[22..26], "A00Z");
    assert!(built("assemble", file, json!({}), "cif").1.contains(" 10035 0 1\n"));
}
