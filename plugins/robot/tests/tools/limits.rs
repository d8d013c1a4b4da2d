//! The start, and limits on position, velocity and duration.

use fumehood_sdk::json;

use crate::support::{
    CSV, SCENE, TWIN, assert_fails, assert_near, assert_passes, assert_undecided, moving, replay,
};

#[test]
fn position_limits_are_inclusive() {
    let lift = |end| moving(TWIN, json!({}), &format!("time,left_lift\n0,0\n10,{end}"));
    assert_passes(&lift(0.2));
    assert_fails(&lift(0.200_000_001), "position", 3, "upper limit of 0.2");
    assert_fails(&lift(-1e-9), "position", 3, "lower limit of 0");
    assert_near(assert_fails(&lift(0.8), "position", 3, "\"left_lift\" reaches 0.8 m"), 2.5, 1e-9);
}

#[test]
fn velocity_limits_are_inclusive_and_do_not_leak_with_small_steps() {
    let ramp = |speed: f64, interval: f64| {
        let times = (0..30).map(|step| f64::from(step) * interval);
        let rows: String = times.map(|time| format!("{time},{}\n", -speed * time)).collect();
        moving(TWIN, json!({}), &format!("time,right_shoulder\n{rows}"))
    };
    for interval in [0.01, 1e-15] {
        assert_passes(&ramp(1.5, interval));
        assert_fails(
            &ramp(1.500_01, interval),
            "velocity",
            3,
            "1.50001 rad/s, over its limit of 1.5",
        );
    }
}

#[test]
fn a_continuous_joint_turns_without_end_but_does_not_wrap() {
    assert_passes(&moving(TWIN, json!({}), "time,left_wrist\n0,0\n10,50"));
    let jump = moving(TWIN, json!({}), "time,left_wrist\n0,3.1\n0.1,-3.1");
    assert_fails(&jump, "velocity", 3, "unwrap");
}

#[test]
fn a_mimic_joint_keeps_its_own_limits() {
    let urdf = TWIN.replace("multiplier=\"-1\"", "multiplier=\"-2\"");
    let grip = |row| moving(&urdf, json!({}), &format!("time,left_grip\n0,0\n{row}"));
    assert_fails(&grip("1,0.02"), "position", 3, "left_grip_mirror");
    assert_fails(&grip("0.15,0.01"), "velocity", 3, "left_grip_mirror");
}

#[test]
fn an_unknown_velocity_limit_is_a_doubt_until_the_scene_sets_it() {
    let (urdf, csv) =
        (TWIN.replace("velocity=\"2\"", "velocity=\"0\""), "time,left_elbow\n0,0\n1,1");
    assert_undecided(&moving(&urdf, json!({}), csv), "velocity limit is not known");
    let limited = |limits| moving(&urdf, json!({"limits": {"left_elbow": limits}}), csv);
    assert_passes(&limited(json!({"velocity": 1})));
    assert_fails(&limited(json!({"velocity": 0.9})), "velocity", 3, "limit of 0.9");
    assert_fails(&limited(json!({"velocity": 1, "upper": 0.5})), "position", 3, "limit of 0.5");
}

#[test]
fn a_trajectory_starts_where_the_scene_says_and_ends_in_time() {
    let from_the_goal = CSV.lines().enumerate().filter(|(row, _)| !(1..3).contains(row));
    let from_the_goal: Vec<&str> = from_the_goal.map(|(_, line)| line).collect();
    let verdict = replay(TWIN, SCENE, from_the_goal.join("\n")).unwrap();
    assert_fails(&verdict, "start", 2, "\"left_elbow\" starts at -1.5708, not at 0");
    assert_eq!(verdict.score, Some(0.0));
    let slow = replay(TWIN, SCENE, CSV.replace("\n3,", "\n6,")).unwrap();
    assert_near(assert_fails(&slow, "duration", 6, "limit of 5 s"), 5.0, 1e-9);
}

#[test]
fn the_first_violation_is_the_earliest() {
    let verdict = moving(TWIN, json!({}), "time,left_lift,right_lift\n0,0,0\n1,0.25,0.4\n1.1,0,0");
    assert_fails(&verdict, "position", 3, "right_lift");
    let violations = verdict.details["violations"].as_array().unwrap();
    let kinds: Vec<_> = violations.iter().map(|violation| &violation["kind"]).collect();
    assert_eq!(kinds, ["position", "position", "velocity", "velocity"]);
}
