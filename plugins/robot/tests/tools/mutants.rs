//! Seeded random damage to each kind of file.

use fumehood_sdk::Decision;

use crate::support::{CSV, JSON, Random, SCENE, TWIN, pose, replay};

const WORDS: [&str; 12] = ["nan", "1e999", "-", "0", "9", "\"", ",", "\n", "é", "[", "<", "null"];

fn mutants(text: &str, seed: u64) -> impl Iterator<Item = Vec<u8>> {
    let mut random = Random(seed);
    (0..500).map(move |_| {
        let mut bytes = text.as_bytes().to_vec();
        let (at, from) = (random.below(bytes.len()), random.below(bytes.len()));
        let end = (at + random.below(12)).min(bytes.len());
        match random.below(5) {
            0 => bytes[at] = random.below(256) as u8,
            1 => bytes.truncate(at),
            2 => drop(bytes.drain(at..end)),
            3 => drop(bytes.splice(at..at, text.bytes().skip(from).take(end - at))),
            _ => drop(bytes.splice(at..=at, WORDS[random.below(WORDS.len())].bytes())),
        }
        bytes
    })
}

#[track_caller]
fn assert_located(error: &fumehood_sdk::Error, file: &str) {
    let error = error.to_string();
    let line = error.split_once(file).and_then(|(_, rest)| rest.split(':').nth(1));
    assert!(line.and_then(|line| line.parse::<usize>().ok()) > Some(0), "{error}");
}

#[test]
fn a_damaged_robot_has_finite_poses_or_a_located_error() {
    let mut read = 0;
    for mutant in mutants(TWIN, 1) {
        match pose(mutant, &[]) {
            Ok(poses) => {
                let links = poses.links.values();
                let mut numbers = links.flat_map(|link| link.position.iter().chain(&link.rotation));
                assert!(numbers.all(|number| number.is_finite()));
                read += 1;
            }
            Err(error) => assert_located(&error, "robot.urdf"),
        }
    }
    assert!((20..300).contains(&read), "{read}");
}

#[test]
fn a_damaged_scene_gives_a_verdict_or_a_located_error() {
    let errors = mutants(SCENE, 2).filter_map(|mutant| replay(TWIN, mutant, CSV).err());
    let count = errors.inspect(|error| assert_located(error, "scene.json")).count();
    assert!((250..490).contains(&count), "{count}");
}

/// No motion meets this deadline: the lift alone needs 0.28 s.
#[test]
fn no_damaged_trajectory_passes_an_impossible_task() {
    let scene = SCENE.replace("\"by\": 2", "\"by\": 0.25");
    for mutant in mutants(CSV, 3).chain(mutants(JSON, 4)) {
        let verdict = replay(TWIN, &scene, &mutant).unwrap();
        assert_eq!((verdict.verdict, verdict.score), (Decision::Fail, Some(0.0)));
        assert!(verdict.findings[0].line > Some(0), "{}", mutant.escape_ascii());
    }
}
