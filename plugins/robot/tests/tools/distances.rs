//! Distances between shapes, against values that are known by construction.

use fumehood_sdk::{Decision, Value, json};

use crate::support::{Random, assert_near, replay, tree};

/// A random shape at the origin, and its point that is furthest along z.
fn shape(random: &mut Random, kind: &str, scale: f64) -> (Value, [f64; 3]) {
    let [a, b, c] = random.triple(0.01 * scale, scale);
    // Flat faces and parallel edges are the hard cases, so half of the angles are right angles.
    let [roll, pitch, yaw] = [(); 3].map(|()| match random.below(2) {
        0 => random.below(4) as f64 * std::f64::consts::FRAC_PI_2,
        _ => random.between(-3.0, 3.0),
    });
    let turn = glam::DMat3::from_euler(glam::EulerRot::ZYX, yaw, pitch, roll);
    let up = turn.row(2);
    let end = glam::DVec3::Z * b.copysign(up.z);
    let top = match kind {
        "box" => glam::DVec3::new(a, b, c).copysign(up),
        "cylinder" => end + up.with_z(0.0).normalize_or_zero() * a,
        "capsule" => end + up * a,
        _ => up * a,
    };
    let shape = json!({
        "shape": kind, "size": [2.0 * a, 2.0 * b, 2.0 * c], "radius": a, "length": 2.0 * b,
        "rpy": [roll, pitch, yaw],
    });
    (shape, (turn * top).into())
}

/// One shape's top is put right under the other's bottom, so the gap between them is their distance.
#[test]
fn every_pair_of_shapes_has_its_distance_at_every_scale() {
    const KINDS: [&str; 4] = ["box", "cylinder", "capsule", "sphere"];
    let (urdf, mut random) = (tree("a continuous base"), Random(0xd157));
    for case in 0..1600 {
        let scale = [0.01, 0.3, 10.0][random.below(3)];
        let (lower, top) = shape(&mut random, KINDS[case % 4], 0.3);
        let (mut upper, bottom) = shape(&mut random, KINDS[case / 4 % 4], scale);
        let gap = [-1e-4, 0.0, 2e-5, 1e-3, 0.5][random.below(5)];
        upper["position"] =
            json!([top[0] + bottom[0], top[1] + bottom[1], top[2] + bottom[2] + gap]);
        let scene = json!({"shapes": {"a": [lower]}, "obstacles": [upper]});
        let verdict = replay(&urdf, scene.to_string(), "time,a\n0,0").unwrap();
        let expected = if gap > 0.0 { Decision::Pass } else { Decision::Fail };
        assert_eq!(verdict.verdict, expected, "{gap} {scene}");
        let found = verdict.details["closest"]["obstacles"]["distance"].as_f64().unwrap();
        assert_near(found, gap.max(0.0), 1e-6);
    }
}
