//! Trajectories as ROS and MoveIt write them, and tables with more columns than joints.

use fumehood_sdk::{Value, Verdict, json};

use crate::support::{
    CSV, JSON, SCENE, TWIN, assert_error, assert_fails, assert_passes, moving, replay,
};

const EPOCH: u64 = 1_700_000_000;

fn run(trajectory: impl AsRef<[u8]>) -> Verdict {
    replay(TWIN, SCENE, trajectory).unwrap()
}

fn names() -> Vec<&'static str> {
    CSV.lines().next().unwrap().split(',').skip(1).collect()
}

/// The example's samples, each written from its nanoseconds and its values.
fn rows(write: impl Fn(u64, &[&str]) -> String) -> String {
    let row = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        write((cells[0].parse::<f64>().unwrap() * 1e9) as u64, &cells[1..])
    };
    CSV.lines().skip(1).map(row).collect()
}

fn stamp(nanos: u64) -> String {
    format!("{{sec: {}, nanosec: {}}}", nanos / 1_000_000_000, nanos % 1_000_000_000)
}

fn echoed_plan() -> String {
    let points = rows(|nanos, values| {
        let (positions, time) = (values.join("\n  - "), stamp(nanos));
        format!("- positions:\n  - {positions}\n  effort: []\n  time_from_start: {time}\n")
    });
    format!(
        "header:\n  frame_id: ''\njoint_names:\n- {}\npoints:\n{points}---\n",
        names().join("\n- ")
    )
}

fn state(nanos: u64, names: &[&str], values: &[&str]) -> String {
    let (time, names, values) =
        (stamp(EPOCH * 1_000_000_000 + nanos), names.join(", "), values.join(", "));
    format!(
        "header:\n  stamp: {time}\nname: [{names}]\nposition: [{values}]\neffort: [.nan]\n---\n"
    )
}

fn numbered(prefix: &str) -> String {
    (0..8).map(|at| format!(",{prefix}{at}")).collect()
}

fn plan() -> Value {
    serde_json::from_str(JSON).unwrap()
}

#[test]
fn every_message_gives_the_verdict_of_the_table() {
    let (expected, listed) = (run(CSV), names().join(","));
    let no_base = json!({"joint_names": [], "points": []});
    let moveit = json!({"joint_trajectory": plan(), "multi_dof_joint_trajectory": no_base});
    let fields: String = (0..5)
        .map(|at| {
            format!(
                "{},field.points{at}.time_from_start",
                numbered(&format!("field.points{at}.positions"))
            )
        })
        .collect();
    let nanos_since_1970 = |nanos| EPOCH * 1_000_000_000 + nanos;
    for text in [
        echoed_plan(),
        echoed_plan().replace("sec:", "secs:").replace("nanosecs", "nsecs").replace('\n', "\r\n"),
        echoed_plan()
            .replacen("effort: []", "effort: &none []", 1)
            .replace("effort: []", "effort: *none"),
        JSON.replace('"', ""),
        moveit.to_string(),
        json!({"goal": {"trajectory": plan(), "path_tolerance": []}}).to_string(),
        json!({"model_id": "twin", "trajectory": [moveit]}).to_string(),
        rows(|nanos, values| state(nanos, &names(), values)),
        rows(|nanos, values| {
            let (time, values) = (stamp(nanos), values.join(", "));
            format!(
                "header: {{stamp: {time}}}\njoint_names: [{listed}]\nfeedback: {{positions: [{values}]}}\n---\n"
            )
        }),
        format!(
            "%time,field.header.stamp{}{}\n",
            numbered("field.name"),
            numbered("field.position")
        ) + &rows(|nanos, values| {
            format!("7,{},{listed},{}\n", nanos_since_1970(nanos), values.join(","))
        }),
        format!("%time{}{fields}\n7,{listed}", numbered("field.joint_names"))
            + &rows(|nanos, values| format!(",{},{nanos}", values.join(","))),
        rows(|nanos, values| {
            let (sec, nanosec, values) =
                (EPOCH + nanos / 1_000_000_000, nanos % 1_000_000_000, values.join(","));
            format!("{sec},{nanosec},base,{listed},{values},{values}\n")
        }),
        format!(
            "Time,header.seq,header.stamp.secs,header.stamp.nsecs,name{}\n",
            numbered("position_")
        ) + &rows(|nanos, values| {
            let (sec, nanosec, names) =
                (nanos / 1_000_000_000, nanos % 1_000_000_000, names().join("', '"));
            format!("7.5,1,{sec},{nanosec},\"['{names}']\",{}\n", values.join(","))
        }),
        format!("__time,/joint_states/{}/position\n", names().join("/position,/joint_states/"))
            + CSV.split_once('\n').unwrap().1,
        format!("points: 5\n{CSV}"),
    ] {
        assert_eq!(run(&text), expected, "{text}");
    }
}

#[test]
fn other_columns_are_ignored_and_listed() {
    let header = format!("note,time,{},left_lift_vel\n", names().join("_pos,") + "_pos");
    let table = header
        + &rows(|nanos, values| format!("go on,{},{},99\n", nanos as f64 / 1e9, values.join(",")));
    let verdict = run(&table);
    assert_passes(&verdict);
    assert_eq!(verdict.details["ignored_columns"], json!(["left_lift_vel", "note"]));
    assert!(verdict.summary.ends_with("2 columns in `ignored_columns`"));

    for (from, to, line, message) in [
        ("left_lift_pos", "lift", 1, "missing: \"left_lift\""),
        ("left_lift_vel", "left_gripp", 1, "if \"left_grip\" is meant"),
        ("left_lift_vel", "left_grip (mm)", 1, "if \"left_grip\" is meant"),
        ("left_lift_vel", "q_left_lift", 1, "given twice"),
        ("left_lift_vel", "timestamp", 1, "two times"),
        ("go on,3,0,", "go on,3,", 6, "10 cells, and the header 11"),
    ] {
        assert_fails(&run(table.replace(from, to)), "malformed", line, message);
    }
}

#[test]
fn joints_that_are_published_apart_move_evenly_between_their_own_readings() {
    let log = rows(|nanos, values| {
        let left = state(nanos, &names()[..4], &values[..4]);
        left + &state(nanos + 1000, &names()[4..], &values[4..]) + &state(nanos, &["fan"], &["3"])
    });
    let verdict = replay(TWIN, SCENE.replace("\"by\": 2", "\"by\": 2.1"), log).unwrap();
    assert_passes(&verdict);
    assert_eq!(
        (&verdict.details["steps"], &verdict.details["ignored_columns"]),
        (&json!(10), &json!(["fan"]))
    );
}

#[test]
fn a_display_trajectory_has_its_start_and_its_plans_in_turn() {
    let part = |joint: &str, from: f64, to: f64| {
        let points = json!([{"time_from_start": 0, "positions": [from]}, {"time_from_start": 1, "positions": [to]}]);
        json!({"joint_trajectory": {"joint_names": [joint], "points": points}})
    };
    let message = |second: Value| {
        let start = json!({"joint_state": {"name": names(), "position": vec![0; 8]}});
        let message = json!({"trajectory": [part("left_shoulder", 0.0, 1.0), second], "trajectory_start": start});
        replay(TWIN, r#"{"hold": {"left_grip": 0, "right_grip": 0}}"#, message.to_string()).unwrap()
    };
    let verdict = message(part("left_lift", 0.0, 0.1));
    assert_passes(&verdict);
    assert_eq!((&verdict.details["steps"], &verdict.details["duration"]), (&json!(3), &json!(2.0)));
    assert_fails(&message(part("left_shoulder", 1.0, 2.2)), "position", 1, "step 2, at 1.833333 s");
    assert_fails(&message(part("left_shoulder", 0.0, 0.1)), "malformed", 1, "does not begin where");
}

#[test]
fn no_motion_in_a_message_is_passed_over() {
    let echoed = echoed_plan();
    let flying =
        json!({"joint_trajectory": plan(), "multi_dof_joint_trajectory": {"points": [{}]}});
    let states = rows(|nanos, values| state(nanos, &names(), values));
    let aliases: String =
        (1..40).map(|at| format!("k{at}: &a{at} [*a{0}, *a{0}]\n", at - 1)).collect();
    for (text, line, message) in [
        (echoed.replace("---", "- '...'"), 68, "--full-length"),
        (echoed.repeat(2), 69, "more after the end"),
        (echoed.replacen("- 0.15", "- .nan", 1), 38, "expected a number"),
        (echoed.replacen("effort: []", "positions: []", 1), 22, "given twice"),
        (echoed.replacen("effort: []", "effort: ]", 1), 22, "invalid YAML"),
        (flying.to_string(), 1, "floating and planar"),
        (json!({"trajectory": plan(), "goal": plan()}).to_string(), 1, "two trajectories"),
        (states.repeat(2), 31, "stamp must rise"),
        (states.replacen("[0, ", "[", 1), 1, "7 values for 8 joints"),
        (format!("points: &a0 {}\n{aliases}", "x".repeat(9999)), 15, "over the limit"),
    ] {
        assert_fails(&run(text), "malformed", line, message);
    }
}

#[test]
fn a_plan_at_full_speed_survives_its_times_being_cut_to_nanoseconds() {
    let run =
        |seconds: &str| moving(TWIN, json!({}), &format!("time,left_shoulder\n0,0\n{seconds},0.1"));
    assert_passes(&run("0.066666666"));
    assert_fails(&run("0.066666665"), "velocity", 3, "left_shoulder");
}

#[test]
fn a_bag_is_an_error_that_says_how_to_export_it() {
    assert_error(replay(TWIN, SCENE, "#ROSBAG V2.0\n"), "is a ROS 1 bag; save `rostopic echo");
    assert_error(replay(TWIN, SCENE, b"\x89MCAP0\r\n"), "is an MCAP bag");
}
