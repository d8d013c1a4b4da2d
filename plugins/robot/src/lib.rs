//! Forward kinematics for URDF robots, and a verifier for their trajectories.
//!
//! `urdf` reads a `model`, `scene` turns what is asked of it into a task, and `replay` steps a
//! `trajectory` through that task with the distances of `geometry`. `meshes` reads the shapes that are
//! files, and `draw` shows what was found. `docs/plugins/robot.md` states the rules and the limits.

mod draw;
mod geometry;
mod json;
mod meshes;
mod model;
mod pose;
mod replay;
mod scene;
mod source;
mod trajectory;
mod urdf;
mod xml;

use std::collections::BTreeMap;

use fumehood_sdk::{Result, Verdict, input, tool, verifier};

pub use pose::{LinkPose, Poses};
pub use scene::Scene;

/// A robot, and where its joints are.
#[input]
pub struct Pose {
    /// The robot's URDF file.
    pub urdf: String,
    /// Joint values by name, in radians or metres. A joint that is left out is at 0, and a mimic
    /// joint follows its source.
    #[serde(default)]
    pub joints: BTreeMap<String, f64>,
}

/// Computes the position and rotation of every link of a URDF robot, in its root link's frame. Values
/// beyond a joint's limits are reported, and used as they are.
#[tool]
pub fn pose(input: Pose) -> Result<Poses> {
    pose::run(&input)
}

/// A robot, a task, and an attempt at it.
#[input]
pub struct Replay {
    /// The trusted URDF file.
    pub urdf: String,
    /// The untrusted trajectory: CSV with the columns `time` and one for each joint, JSON as
    /// `{"joint_names": [...], "points": [{"time_from_start": 0, "positions": [...]}]}`, or what ROS
    /// and MoveIt print of a trajectory or of joint states. Units are seconds, radians and metres.
    #[submission]
    pub trajectory: String,
    /// The trusted start, obstacles and goals: a JSON file, or the object itself. Without it, only
    /// joint limits and arm-to-arm collisions are checked.
    #[serde(default)]
    pub scene: Option<SceneSource>,
    /// The name of a goal. The replay then ends, and passes, once that goal is reached.
    #[serde(default)]
    pub until: Option<String>,
    /// The trusted folder in which mesh paths are looked up: a ROS package, a folder that has the
    /// packages somewhere under it, or the meshes' own. By default, the folders around the URDF file.
    #[serde(default)]
    pub meshes: Option<String>,
    /// The trusted SRDF file. With it, the robot is checked against itself too, except for the pairs
    /// of links that it allows to touch.
    #[serde(default)]
    pub srdf: Option<String>,
    /// Whether to write `violation.svg`, `clearance.svg` and `contacts.json`. The default is true.
    #[serde(default)]
    pub write: Option<bool>,
    /// The folder to write them in, in place of `/out`.
    #[serde(default)]
    pub output: Option<String>,
}

/// Where a scene comes from.
#[input]
#[serde(untagged)]
pub enum SceneSource {
    /// A JSON file.
    File(String),
    /// The scene itself.
    Inline(Box<Scene>),
}

/// Checks a joint trajectory for position and velocity limits, for arm-to-arm and obstacle collisions
/// at and between its samples, and for goal poses in order. Names and draws the first violation. The
/// check is kinematic: it does not show that a motion is safe on a real robot.
#[verifier]
pub fn replay(input: Replay) -> Result<Verdict> {
    replay::run(input)
}
