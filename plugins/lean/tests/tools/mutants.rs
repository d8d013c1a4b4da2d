//! Seeded changes to real exports.

use fumehood_sdk::{Decision, Value};

use crate::support::{Export, LIBRARY, LOGIC, check};

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

fn theorems(export: &Export) -> Vec<(&str, Value)> {
    let found = export.constants.iter().filter(|(_, (_, pointer))| pointer == "/thm");
    let mut theorems: Vec<_> = found.map(|(name, _)| (name.as_str(), export.get(name))).collect();
    theorems.sort_by_key(|&(name, _)| export.constants[name].0);
    theorems
}

/// The export with every term before every declaration, so that a proof can move to any theorem.
fn terms_first(export: &Export) -> String {
    let text = export.text();
    let is_declaration = |line: &&str| line.contains("levelParams");
    let (declarations, terms): (Vec<_>, Vec<_>) = text.lines().partition(is_declaration);
    [terms, declarations].concat().join("\n")
}

#[test]
fn swapped_proofs_are_rejected() {
    let mut random = Random(8);
    for (export, rounds) in [(&*LOGIC, 60), (&*LIBRARY, 15)] {
        assert_eq!(check(terms_first(export), None).verdict, Decision::Pass);
        let theorems = theorems(export);
        for _ in 0..rounds {
            let [(first, a), (second, b)] =
                [(); 2].map(|()| &theorems[random.below(theorems.len())]);
            if a["type"] == b["type"] {
                continue;
            }
            let swapped = export.clone().set(first, "value", b["value"].clone());
            let verdict =
                check(terms_first(&swapped.set(second, "value", a["value"].clone())), None);
            assert_eq!(verdict.verdict, Decision::Fail, "{first} and {second}");
            let blamed = verdict.findings[0].message.split(": ").next().unwrap();
            assert!([*first, *second].contains(&blamed), "{first} and {second}: {verdict:?}");
        }
    }
}

#[test]
fn no_mutation_panics() {
    let mut random = Random(2026);
    let mut failed = 0;
    let rounds = 400;
    for _ in 0..rounds {
        let mut export = LOGIC.clone();
        let at = random.below(export.lines.len());
        let line = &mut export.lines[at];
        let numbers: Vec<_> =
            line.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty()).collect();
        let number = numbers[random.below(numbers.len())];
        *line = match random.below(8) {
            0 => line[..line.floor_char_boundary(random.below(line.len()))].to_owned(),
            1 => line.replacen(number, "4294967295", 1),
            _ => {
                let near = number.parse::<usize>().unwrap().saturating_sub(1 + random.below(12));
                line.replacen(&format!(":{number}"), &format!(":{near}"), 1)
            }
        };
        failed += usize::from(check(export.text(), Some(100_000)).verdict == Decision::Fail);
    }
    // Some change only a variable's name.
    assert!(failed > rounds / 2, "{failed}");
}
