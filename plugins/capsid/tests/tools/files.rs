//! Ordinary differences between files change nothing, and faults are refused with their line.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use crate::support::{CIF, PDB, assemble, built, compare, edit, refused};

#[test]
fn ordinary_differences_give_the_same_result_and_file() {
    for text in [PDB, CIF] {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(format!("\u{feff}{text}").as_bytes()).unwrap();
        let utf16 = |bytes: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
        };
        let mut variants: Vec<Vec<u8>> =
            vec![gzip.finish().unwrap(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
        variants.push([b"# \xc5ngstr\xf6m\n", text.as_bytes()].concat());
        let texts = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "   \n\n"),
            format!("\n\n{text}\n\n"),
            text.trim_end().to_owned(),
            text.replace("ATOM ", "atom ")
                .replace("REMARK", "Remark")
                .replace("_atom_site", "_ATOM_SITE"),
            text.replace("0.000000 -1", "0.000000-1").replace("BIOMT2   ", "BIOMT2\t"),
            text.replace("               AND CHAINS: B", "B")
                .replace(" 20.00 ? ", "\t20.00(3)\n?\t"),
        ];
        variants.extend(texts.map(String::into_bytes));
        let outcome = |bytes: &[u8]| {
            let (mut output, file) = built("assemble", bytes, json!({}), "cif");
            output["file"].take();
            (output, file)
        };
        for (index, variant) in variants.iter().enumerate() {
            assert!(outcome(variant) == outcome(text.as_bytes()), "variant {index}");
        }
    }
}

#[test]
fn an_old_entry_reads_like_a_new_one() {
    let file = |text: &str| built("assemble", text, json!({"assembly": 2}), "pdb").1;
    let list = "APPLY THE FOLLOWING TO CHAINS: B";
    assert_eq!(file(&edit(PDB, list, &format!("IN ADDITION {list}"))), file(PDB));

    // Columns 73 to 80 held the entry's id and the line's number.
    let tailed = |tail: fn(usize) -> String| -> String {
        PDB.lines().enumerate().map(|(n, line)| format!("{line:72.72}{}\n", tail(n))).collect()
    };
    assert_eq!(file(&tailed(|n| format!("1ABC{n:4}"))), file(&tailed(|_| String::new())));
}

#[test]
fn a_fault_in_a_pdb_file_names_its_line() {
    for (from, to, line, cause) in [
        ("  16.880", "  16.8x0", 32, "x coordinate \"16.8x0\" is not a number"),
        ("  16.880", "     nan", 32, "not a number"),
        ("  16.880", "    9e99", 32, "beyond the limit"),
        ("  16.880", " 16.880", 32, "out of line"),
        ("18.067  1.00 20.00           N", "18.0", 32, "cut short"),
        ("SER A  11", "SER A  1x", 32, "residue number"),
        ("  1.00 20.00", "  1,00 20.00", 32, "occupancy"),
        ("TER", "\0", 113, "binary"),
        ("BIOMT2   1", "", 7, "expected row 2"),
        ("BIOMT3   1", "BIOMT3   2", 7, "lacks row 3"),
        ("BIOMT3   3", "", 14, "lacks row 3"),
        ("MTRIX3   2", "", 29, "lacks row 3"),
        ("0.000000        0.00000\n", "0.000000\n", 5, "four numbers"),
        ("1  1.000000", "1  1.500000", 5, "not a rotation"),
        ("1  1.000000", "1 -1.000000", 5, "reflection"),
        ("CHAINS: A,", "CHAINS: Q,", 3, "chain \"Q\""),
        (
            "REMARK 350   BIOMT1",
            "REMARK 350 APPLY THE FOLLOWING TO CHAINS: A\nREMARK 350 BIOMT1",
            3,
            "no BIOMT",
        ),
    ] {
        for text in [edit(PDB, from, to), edit(PDB, from, to).replace('\n', "\r\n")] {
            refused(assemble(text, json!({})), &format!("1:{line}: "), cause);
        }
    }
}

#[test]
fn a_fault_in_an_mmcif_file_names_its_line() {
    for (from, to, line, cause) in [
        ("16.880", "?", 74, "Cartn_x is missing"),
        ("16.880", "inf", 74, "not a number"),
        ("16.880 ", "", 74, "residue number"),
        (" 201 A 1\n#\n", "", 180, "cut short"),
        ("'(1-3)'", "'(1-3)", 11, "not closed"),
        ("\n;\n", "\n", 3, "text field"),
        ("_struct.title", "_struct.title a b", 2, "has no tag"),
        ("_struct.title", "_a.b _struct.title", 2, "has no value"),
        ("_atom_site.id", "_atom_site.Cartn_x", 65, "given twice"),
        ("_atom_site.label_comp_id", "_atom_site.other", 74, "label_comp_id"),
        ("\nF 1", "\n1 1", 34, "given twice"),
        ("oper_list.vector[3]", "oper_list.other", 31, "vector[3] is missing"),
        ("N N . SER", "N N . SERINEXXX", 74, "longer than 8"),
    ] {
        refused(assemble(edit(CIF, from, to), json!({})), &format!("1:{line}: "), cause);
    }
    refused(
        assemble(CIF.repeat(2).replace("_pdbx_struct_op", "_x"), json!({})),
        "1:255: ",
        "second",
    );
}

#[test]
fn other_files_are_refused() {
    for text in ["", "\n", "<html>404</html>", "data_x _a.b 1"] {
        refused(assemble(text, json!({})), "1:1: ", "without any atoms");
    }
    refused(assemble(PDB.replace('\n', "\r"), json!({})), "1:1: ", "end lines with LF or CRLF");
    refused(assemble("x".repeat(2 << 20), json!({})), "1:1: ", "limit of 1 MiB");
    refused(assemble(b"\x1f\x8b\x08\0\0\0", json!({})), "1: ", "gzip");
}

#[test]
fn an_entry_without_its_end_gets_a_note() {
    let notes =
        |text: &str| assemble(format!("HEADER\n{text}"), json!({})).unwrap()["notes"].take();
    assert_eq!(notes(PDB), json!([]));
    assert!(notes(&edit(PDB, "END\n", ""))[0].as_str().unwrap().contains("cut short"));
}

#[test]
fn single_items_and_quotes_are_read() {
    let text = "data_x _atom_site.label_atom_id 'O5'' _other.a \"_b # c\" _atom_site.label_comp_id DA \
        _atom_site.label_seq_id 1 _atom_site.label_asym_id 'data_ 1'\n\
        _atom_site.Cartn_x 1 _atom_site.Cartn_y -0.0004 _atom_site.Cartn_z 3e0 # done";
    let row = "ATOM 1 O \"O5'\" . DA A 1 1 ? 1.000 0.000 3.000 1.00 0.00 ? 1 \"data_ 1\" 1\n";
    assert!(built("assemble", text, json!({}), "cif").1.contains(row));
}

#[test]
fn copies_may_be_models_or_reuse_their_chain_names() {
    let (_, ring) = built("assemble", PDB, json!({}), "pdb");
    let records: Vec<&str> = ring.lines().filter(|line| line.len() > 3).collect();
    let rename = |copy: &[&str]| -> String {
        let chain = |index| if (81..105).contains(&index) { 'B' } else { 'A' };
        let lines = copy.iter().enumerate();
        lines
            .map(|(index, line)| format!("{}{}{}\n", &line[..21], chain(index), &line[22..]))
            .collect()
    };
    let copies: Vec<String> = records.chunks(107).map(rename).collect();
    let models: String = copies.iter().map(|copy| format!("MODEL\n{copy}ENDMDL\n")).collect();
    assert_eq!(compare(&copies.concat(), &ring, json!({})).unwrap()["verdict"], "pass");
    assert_eq!(compare(&models, &ring, json!({"model": "all"})).unwrap()["verdict"], "pass");
    let first = compare(&models, &ring, json!({})).unwrap();
    assert_eq!(first["verdict"], "fail");
    assert!(first["details"]["notes"][0].as_str().unwrap().contains("3 models"));
    assert_eq!(
        assemble(&models, json!({"model": 3})).unwrap()["unit"]["atoms_per_model"],
        json!([107, 107, 107])
    );
    refused(assemble(&models, json!({"model": 4})), "1: ", "the last is 3");
}
