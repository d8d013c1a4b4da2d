//! Seeded damage to each format: no tool may panic, and every refusal says where.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{CIF, Folder, PDB};

fn mutate(rng: &mut Rng, text: &str) -> Vec<u8> {
    const WORDS: [&str; 16] = [
        "'",
        "\"",
        "\n;",
        "\n",
        " ",
        "-",
        "(",
        ")",
        "?",
        "é",
        "loop_",
        "9e9",
        "99999999",
        "nan",
        "\nENDMDL\n",
        "\nTER\n",
    ];
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..rng.usize(1..4) {
        // Half of the damage goes to the operators, at the start.
        let end = if rng.bool() { bytes.len().min(2000) } else { bytes.len() };
        let at = rng.usize(..=end);
        let span = at..bytes.len().min(at + rng.usize(..200));
        let word = WORDS[rng.usize(..WORDS.len())].bytes();
        match rng.u8(..6) {
            0 => drop(bytes.drain(span)),
            1 => drop(bytes.splice(at..at, bytes[span].to_vec())),
            2 => drop(bytes.splice(at..at, word)),
            3 => bytes[at..].iter_mut().zip(word).for_each(|(byte, new)| *byte = new),
            4 => bytes[at..].iter_mut().take(1).for_each(|byte| *byte = rng.u8(..)),
            _ if rng.u8(..4) == 0 => bytes.truncate(at),
            _ => bytes[span]
                .iter_mut()
                .filter(|b| b.is_ascii_digit())
                .take(1)
                .for_each(|b| *b = b'7'),
        }
    }
    bytes
}

#[test]
fn damaged_files_give_a_located_error_or_a_file_that_reads_back() {
    for (seed, text) in [(1, PDB), (2, CIF)] {
        let (mut rng, mut accepted, mut refused) = (Rng::with_seed(seed), 0, 0);
        for _ in 0..500 {
            let folder = Folder::new();
            let (mutant, sound) = (folder.file(mutate(&mut rng, text)), folder.file(text));
            let output = folder.path(if rng.bool() { "out.cif" } else { "out.pdb" });
            let run = |tool, input: Value| folder.run(tool, input, json!({}));
            let unit = run("assemble", json!({"structure": mutant, "assembly": "unit"}));
            let verdict = run("compare", json!({"structure": mutant, "reference": sound}));
            assert!(unit.is_ok() || verdict.is_err());
            let (tool, input) = match rng.u8(..4) {
                0 => ("stitch", json!({"segments": [sound, mutant]})),
                1 => ("symmetrize", json!({"structure": mutant, "symmetry": "D2"})),
                _ => ("assemble", json!({"structure": mutant, "clash_cutoff": 3})),
            };
            match folder.run(tool, input, json!({"output": output})) {
                Ok(built) => {
                    let again = run("assemble", json!({"structure": output})).unwrap();
                    assert_eq!(again["atoms"], built["atoms"]);
                    accepted += 1;
                }
                Err(error) => {
                    let line = error.split(':').nth(1).and_then(|line| line.parse::<u32>().ok());
                    assert!(line.is_some_and(|line| line > 0), "{error}");
                    refused += 1;
                }
            }
        }
        assert!(accepted > 30 && refused > 100, "{accepted} accepted, {refused} refused");
    }
}
