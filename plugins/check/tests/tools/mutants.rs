//! Damaged inputs never panic a tool.

use fumehood_sdk::json;

use crate::answers::cases;
use crate::support::{Folder, call};

fn mutate(random: &mut fastrand::Rng, text: &str, other: &str) -> String {
    let mut text: Vec<char> = text.chars().collect();
    let spare: Vec<char> =
        other.chars().chain("{}[]()\\\"^_,;:=.-/ \né≈∈⦃\u{e000}".chars()).collect();
    for _ in 0..random.usize(1..4) {
        let (at, from) = (random.usize(..=text.len()), random.usize(..spare.len()));
        let (removed, added) = (random.usize(..4), random.usize(..9));
        text.splice(at..text.len().min(at + removed), spare[from..].iter().take(added).copied());
    }
    text.into_iter().collect()
}

#[test]
fn a_damaged_response_always_gets_a_verdict() {
    let (mut random, cases) = (fastrand::Rng::with_seed(2), cases());
    for _ in 0..5000 {
        let [(expected, response, _), (_, other, _)] =
            [(); 2].map(|()| &cases[random.usize(..cases.len())]);
        let response = mutate(&mut random, response, other);
        call("answer", json!({"expected": expected, "response": response})).unwrap();
    }
}

#[test]
fn a_damaged_artifact_always_gets_a_verdict() {
    let (mut random, folder) = (fastrand::Rng::with_seed(3), Folder::new());
    let meta = json!({"$ref": "https://json-schema.org/draft/2020-12/schema"});
    for (tool, field, mut input, name, text) in [
        (
            "schema",
            "instance_file",
            json!({"schema": meta}),
            "a.json",
            r#"{"type": ["null"], "enum": [-1.5e3, "\u00e9\"", {}]}"#,
        ),
        ("units", "actual_file", json!({"expected": "N"}), "a.txt", "1.5e3 kg·m^(1/2)/(µs² K-1)"),
        (
            "graph",
            "graph_file",
            json!({"acyclic": true}),
            "a.csv",
            "Title\nfrom,to\n\"a\",b\n\nb,é\n",
        ),
    ] {
        for _ in 0..700 {
            input[field] = json!(folder.file(name, mutate(&mut random, text, text)));
            call(tool, &input).unwrap();
        }
    }
}
