//! Robot poses and replays in the sandbox, against Pinocchio's and Coal's values for Baxter.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Lab, checkout, optional};

struct Baxter {
    lab: Lab,
    expected: Value,
}

impl Baxter {
    fn new() -> Option<Self> {
        let data = optional(checkout("../shared/data/robot"))?;
        let lab = Lab::new();
        lab.write("baxter.urdf", fs::read(data.join("baxter.urdf")).unwrap());
        let mut all: Value =
            serde_json::from_slice(&fs::read(data.join("expected.json")).unwrap()).unwrap();
        Some(Self { lab, expected: all["files"]["baxter.urdf"].take() })
    }

    fn run(&self, tool: &str, field: &str) -> Value {
        let mut report =
            self.lab.json(&["run", "robot", tool, "urdf=@baxter.urdf", field, "--replay"]);
        assert_eq!(
            (&report["outcome"], &report["replay"]),
            (&json!("ok"), &json!("identical")),
            "{report}"
        );
        report["output"].take()
    }

    fn pose(&self, values: &Value) -> Value {
        let names = list(&self.expected["joint_order"]).iter().map(|name| name.as_str().unwrap());
        let joints: Value = names.zip(list(values).iter().cloned()).collect();
        self.run("pose", &format!("joints={joints}"))
    }

    /// Replays samples that are a second apart.
    fn replay(&self, samples: &[Value]) -> Value {
        let point = |(time, values)| json!({"time_from_start": time, "positions": values});
        let points: Value = samples.iter().enumerate().map(point).collect();
        let trajectory = json!({"joint_names": self.expected["joint_order"], "points": points});
        self.lab.write("motion.json", trajectory.to_string());
        self.run("replay", "trajectory=@motion.json")
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    list(value).iter().map(|number| number.as_f64().unwrap()).collect()
}

#[test]
fn every_reference_pose_and_limit_is_matched() {
    let Some(baxter) = Baxter::new() else { return };
    let expected = &baxter.expected;
    assert_eq!(list(&expected["cases"]).len(), 12);
    for case in list(&expected["cases"]) {
        let found = baxter.pose(&case["q"]);
        assert_eq!(found["root"], expected["root_link"]);
        assert_eq!(found["links"].as_object().unwrap().len(), expected["links"]);
        assert_eq!(found["limit_violations"], case["limit_violations"]);
        for (link, pose) in case["poses"].as_object().unwrap() {
            for part in ["position", "rotation"] {
                let (found, expected) =
                    (numbers(&found["links"][link][part]), numbers(&pose[part]));
                assert_eq!(found.len(), expected.len());
                assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-9), "{link}");
            }
        }
    }
    for (limit, outwards) in [("lower", -1e-9), ("upper", 1e-9)] {
        let beyond = numbers(&expected[limit]).iter().map(|value| value + outwards).collect();
        let violations = baxter.pose(&beyond)["limit_violations"].take();
        assert!(
            list(&expected["joint_order"]).iter().all(|joint| list(&violations).contains(joint))
        );
    }
}

#[test]
fn every_reference_collision_and_distance_is_matched() {
    let Some(baxter) = Baxter::new() else { return };
    let expected = &baxter.expected["arm_to_arm"];
    assert_eq!(list(&expected["cases"]).len(), 16);
    for case in list(&expected["cases"]) {
        let found = baxter.replay(std::slice::from_ref(&case["q"]));
        let details = &found["details"];
        assert_eq!(details["shape_pairs"], expected["shape_pairs"]);
        assert_eq!(details["colliding_pairs"], case["colliding_link_pairs"]);
        assert_eq!(found["verdict"], if case["min_distance"].is_null() { "fail" } else { "pass" });
        let distance = details["closest"]["arms"]["distance"].as_f64().unwrap();
        assert!((distance - case["min_distance"].as_f64().unwrap_or(0.0)).abs() < 1e-5, "{case}");
    }
}

#[test]
fn the_reference_trajectory_collides_at_the_same_steps_however_it_is_sampled() {
    let Some(baxter) = Baxter::new() else { return };
    let expected = &baxter.expected["trajectory"];
    let (start, end) = (numbers(&expected["start"]), numbers(&expected["end"]));
    let at = |step: i32| -> Value {
        start.iter().zip(&end).map(|(a, b)| a + (b - a) * f64::from(step) / 100.0).collect()
    };
    let fine = baxter.replay(&(0..=100).map(at).collect::<Vec<_>>())["details"].take();
    assert_eq!(fine["colliding_steps"], expected["colliding_steps"]);
    assert_eq!(fine["first_violation"]["step"], expected["colliding_steps"][0]);

    // Steps 0 and 48 are both clear.
    let point = |step| json!({"time_from_start": step, "positions": at(step)});
    let names = &baxter.expected["joint_order"];
    let jump = json!({"joint_names": names, "points": [point(0), point(48)]});
    baxter.lab.write("jump.json", jump.to_string());
    let coarse = baxter.run("replay", "trajectory=@jump.json")["details"].take();
    assert_eq!(coarse["colliding_steps"], json!([]));
    let [fine, coarse] = [fine, coarse].map(|mut details| details["first_violation"].take());
    assert_eq!((&coarse["kind"], &coarse["names"]), (&json!("arm-collision"), &fine["names"]));
    assert!((coarse["time"].as_f64().unwrap() - fine["time"].as_f64().unwrap()).abs() < 0.01);
}

fn example() -> Lab {
    let lab = Lab::new();
    for name in ["twin.urdf", "scene.json", "pick.csv", "shortcut.csv"] {
        lab.fixture(&format!("robot/{name}"));
    }
    lab
}

#[test]
fn the_example_has_its_verdicts_and_replays_from_a_bundle() {
    let lab = example();
    let run = |trajectory: &str, scene: &str| {
        lab.fumehood(&["run", "robot", "replay", "urdf=@twin.urdf", trajectory, scene])
    };
    run("trajectory=@pick.csv", "scene=@scene.json").expect(0);
    let inline = format!("scene={}", fs::read_to_string(lab.path("scene.json")).unwrap());
    let verdict = run("trajectory=@shortcut.csv", &inline).expect(1).json();
    assert_eq!(verdict["findings"][0]["file"], "/in/trajectory/shortcut.csv");
    assert_eq!(verdict["details"]["milestones_passed"], 1);
    let manual = fs::read_to_string(checkout("docs/plugins/robot.md")).unwrap();
    assert!(manual.contains(verdict["summary"].as_str().unwrap()), "{verdict}");
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn a_mesh_is_found_in_its_package_and_its_collision_is_drawn() {
    let lab = example();
    let spike =
        "v 0 0 -0.2\nv 0.02 0 0\nv 0 0.02 0\nv -0.02 -0.02 0\nf 1 3 2\nf 1 4 3\nf 1 2 4\nf 2 3 4";
    lab.write("src/tools/meshes/spike.obj", spike);
    let urdf = fs::read_to_string(lab.path("twin.urdf")).unwrap();
    let mesh = "<mesh filename=\"package://tools/meshes/spike.obj\"/>";
    lab.write("spiked.urdf", urdf.replacen("<sphere radius=\"0.03\"/>", mesh, 1));
    let replay = ["run", "robot", "replay", "urdf=@spiked.urdf", "scene=@scene.json"];
    let run = |more: &[&str]| lab.json(&[&replay[..], &["trajectory=@pick.csv"], more].concat());

    assert_eq!(run(&[])["verdict"], "undecided");
    let report = run(&["meshes=@src", "--out", "drawings"]);
    let details = &report["output"]["details"];
    assert_eq!(details["first_violation"]["names"], json!(["left_hand", "wall"]), "{report}");
    assert_eq!(report["denied"], json!([]));
    for file in ["violation.svg", "clearance.svg"] {
        assert!(
            fs::read_to_string(lab.path(format!("drawings/{file}"))).unwrap().starts_with("<svg")
        );
    }
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn fuel_and_memory_grow_no_faster_than_the_trajectory() {
    let lab = example();
    let header =
        fs::read_to_string(lab.path("pick.csv")).unwrap().lines().next().unwrap().to_owned();
    let cost = |samples: u32| {
        let rows = (0..samples).map(|step| f64::from(step) / 100.0).map(|time| {
            let angle = time.sin();
            format!("{time:.2},0,{:.6},0,0,0,{angle:.6},0,0,0,0\n", -angle)
        });
        lab.write(
            "long.csv",
            format!("{header},left_grip,right_grip\n{}", rows.collect::<String>()),
        );
        let report =
            lab.json(&["run", "robot", "replay", "urdf=@twin.urdf", "trajectory=@long.csv"]);
        assert_eq!(report["output"]["verdict"], "pass", "{report}");
        ["fuel", "peak_memory"].map(|measure| report[measure].as_u64().unwrap())
    };
    let (small, large) = (cost(3_000), cost(30_000));
    assert!(large[0] < 11 * small[0] && large[1] < 11 * small[1], "{small:?} {large:?}");
}
