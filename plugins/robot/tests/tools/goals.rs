//! Milestones, and the credit for them.

use fumehood_sdk::{Value, json};
use robot::Replay;

use crate::support::{
    CSV, Folder, SCENE, TWIN, assert_error, assert_fails, assert_passes, assert_undecided, moving,
    replay,
};

const SHORTCUT: &str = include_str!("../../../../fixtures/robot/shortcut.csv");

fn height(name: &str, z: f64) -> Value {
    json!({"name": name, "links": {"left_hand": {"position": [0.65, 0.4, z]}}})
}

#[test]
fn goals_count_in_order_and_only_at_samples() {
    let csv = "time,left_lift\n0,0\n1,0.1\n2,0.2";
    let goals = |goals: Value| moving(TWIN, json!({"goals": goals}), csv);
    let both = goals(json!([height("half", 0.2), height("low", 0.109)]));
    assert_passes(&both);
    assert_eq!(both.details["milestones"][1]["step"], 2);
    let reversed = goals(json!([height("low", 0.1), height("half", 0.2)]));
    assert_fails(
        &reversed,
        "goal",
        4,
        "\"half\" is not reached; the closest sample, step 2, is off by 0.1 m",
    );
    assert_eq!((reversed.score, &reversed.details["milestones_passed"]), (Some(0.5), &json!(1)));
    assert_fails(&goals(json!([height("between", 0.25)])), "goal", 4, "between");
}

#[test]
fn all_of_a_goals_links_must_be_there_at_once() {
    let mut goal = height("both", 0.1);
    goal["links"]["right_hand"] = json!({"position": [0.65, -0.4, 0.1]});
    let csv = "time,left_lift,right_lift\n0,0,0\n1,0.2,0\n2,0,0.2";
    assert_fails(&moving(TWIN, json!({"goals": [goal]}), csv), "goal", 4, "both");
    assert_passes(&moving(TWIN, json!({"goals": [goal]}), &format!("{csv}\n3,0.2,0.2")));
}

#[test]
fn an_orientation_may_be_written_in_three_ways() {
    for target in [
        json!({"rpy": [0, 0, 1.57]}),
        json!({"quaternion": [0, 0, -0.707, -0.707]}),
        json!({"rotation": [0, -1, 0, 1, 0, 0, 0, 0, 1]}),
    ] {
        let scene = json!({"goals": [{"name": "turn", "links": {"left_hand": target}}]});
        let turn = |angle| moving(TWIN, scene.clone(), &format!("time,left_wrist\n0,0\n9,{angle}"));
        [1.53, -4.7].into_iter().for_each(|angle| assert_passes(&turn(angle)));
        for angle in [1.63, -1.57, 4.71] {
            assert_fails(&turn(angle), "goal", 3, "turn");
        }
    }
}

#[test]
fn deadlines_and_final_poses_are_kept() {
    let late = replay(TWIN, SCENE.replace("\"by\": 2", "\"by\": 1.4"), CSV).unwrap();
    assert_fails(&late, "goal", 4, "\"grasp\" is not reached by 1.4 s");
    let wanders = replay(TWIN, SCENE, format!("{CSV}4,0.5,0,0,0,0,0,0,0")).unwrap();
    assert_fails(&wanders, "goal", 7, "\"home\" is not reached at the end");
}

#[test]
fn no_goal_counts_after_a_violation_and_no_failure_scores_in_full() {
    let shortcut = replay(TWIN, SCENE, SHORTCUT).unwrap();
    assert_fails(&shortcut, "obstacle-collision", 5, "\"wall\"");
    assert_eq!((shortcut.score, &shortcut.details["milestones_passed"]), (Some(0.5), &json!(1)));
    let scene = json!({"goals": [height("low", 0.1)]});
    let overshoot = moving(TWIN, scene, "time,left_lift\n0,0\n1,0.2\n2,0.3");
    assert_eq!((overshoot.score, &overshoot.details["milestones_passed"]), (Some(0.0), &json!(1)));
}

#[test]
fn each_milestone_can_be_a_check_of_its_own() {
    let folder = Folder::new();
    let until = |goal: &str| {
        robot::replay(Replay { until: Some(goal.into()), ..folder.task(TWIN, SCENE, SHORTCUT) })
    };
    assert_passes(&until("grasp").unwrap());
    assert_fails(&until("home").unwrap(), "obstacle-collision", 5, "\"wall\"");
    assert_error(until("lift"), "no goal \"lift\"; it has \"grasp\", \"home\"");
}

#[test]
fn beginning_at_the_goal_shows_nothing() {
    let verdict =
        moving(TWIN, json!({"goals": [height("low", 0.1)]}), "time,left_lift\n0,0.2\n1,0.2");
    assert_undecided(&verdict, "begins at its last goal");
}

#[test]
fn beginning_beside_the_goal_passes_only_if_the_scene_says_so() {
    let csv = "time,left_lift\n0,0.18\n1,0.2";
    let mut scene = json!({"goals": [height("low", 0.1)]});
    assert_undecided(
        &moving(TWIN, scene.clone(), csv),
        "\"left_lift\" begins at 0.18, and not at 0",
    );
    scene["start"] = json!({"left_lift": 0.18});
    assert_passes(&moving(TWIN, scene, csv));
}
