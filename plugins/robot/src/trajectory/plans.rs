//! ROS's `JointTrajectory`, alone or in the messages of MoveIt and of controllers that carry it.

use super::Builder;
use super::members::{Members, names, numbers, whole_list};
use super::states::State;
use crate::json::Node;
use crate::model::AGREEMENT;
use crate::source::{Fault, Lines, bounded};

/// The fields that lead from a message to its `JointTrajectory`.
const CARRIERS: [&str; 9] = [
    "joint_trajectory",
    "trajectory",
    "planned_trajectory",
    "robot_trajectory",
    "motion_plan_response",
    "goal",
    "result",
    "response",
    "msg",
];
/// How many of those fields and lists may lie in each other.
const MAX_DEPTH: usize = 8;

/// Whether a value is a `JointTrajectory`, or a message that should have one.
pub(super) fn is_plan(node: Node) -> Result<bool, Fault> {
    let members = Members::of(node)?;
    let has = |key| members.get(key).is_some();
    let is_state = State::is_in(&members);
    let is_sample = members.0.iter().any(|(key, _)| super::TIME_NAMES.contains(&key.as_str()));
    let carries = |key| members.get(key).is_some_and(|field| field.is_object() || field.is_array());
    let is_carrier =
        carries("joint_trajectory") || (!is_sample && CARRIERS.into_iter().any(carries));
    Ok(!is_state && (has("joint_names") || has("points") || is_carrier))
}

pub(super) fn read(message: Node, text: &str, builder: &mut Builder) -> Result<(), Fault> {
    Reader { builder, lines: Lines::new(text) }.visit(message, 0)
}

struct Reader<'a, 'b> {
    builder: &'a mut Builder<'b>,
    lines: Lines<'a>,
}

impl Reader<'_, '_> {
    /// Reads a message, or a list of them that follow each other.
    fn visit(&mut self, node: Node, depth: usize) -> Result<(), Fault> {
        if depth > MAX_DEPTH {
            return Err(node.fault(format!("this is over the limit of {MAX_DEPTH} levels")));
        }
        if node.is_array() {
            return whole_list(node)?.into_iter().try_for_each(|item| self.visit(item, depth + 1));
        }
        let members = Members::of(node)?;
        if let Some(state) = members.get("trajectory_start").or(members.get("start_state")) {
            self.start(state)?;
        }
        if let Some(free) = members.get("multi_dof_joint_trajectory")
            && let Some(points) = Members::of(free)?.get("points")
            && !points.items()?.is_empty()
        {
            return Err(free.fault("floating and planar joints cannot be replayed"));
        }
        let carriers = CARRIERS.iter().filter_map(|key| members.get(key));
        let mut carriers = carriers.filter(|field| field.is_object() || field.is_array());
        match (members.get("joint_names"), members.get("points"), carriers.next()) {
            (Some(_), Some(_), Some(other)) if is_plan(other).unwrap_or(false) => Err(two(other)),
            (Some(names), Some(points), _) => self.points(names, points),
            (None, None, Some(field)) => match carriers.next() {
                Some(other) => Err(two(other)),
                None => self.visit(field, depth + 1),
            },
            _ => Err(node.fault("a trajectory needs both `joint_names` and `points`")),
        }
    }

    /// Takes MoveIt's `RobotState` as the place of the joints that a plan leaves out.
    fn start(&mut self, robot_state: Node) -> Result<(), Fault> {
        // Once there is a sample, the robot is where that has it.
        let state = Members::of(robot_state)?.get("joint_state");
        let Some(node) = state.filter(|_| self.builder.trajectory.times.is_empty()) else {
            return Ok(());
        };
        let state = State::of(node, &Members::of(node)?)?;
        for (name, value) in names(state.names)?.iter().zip(state.positions) {
            let Some(joint) = self.builder.robot.movable(name) else { continue };
            if self.builder.robot.joints[joint].mimic.is_none() {
                let value = bounded(value.parse("a number")?).map_err(|why| value.fault(why))?;
                self.builder.resting[joint] = self.builder.held[joint].or(Some(value));
            }
        }
        Ok(())
    }

    /// Adds one `JointTrajectory`, whose times count from the end of the one before.
    fn points(&mut self, joint_names: Node, points: Node) -> Result<(), Fault> {
        let points = whole_list(points)?;
        if points.is_empty() {
            return Ok(());
        }
        let joints =
            self.builder.columns(&names(joint_names)?).map_err(|why| joint_names.fault(why))?;
        let begins = self.builder.trajectory.times.last().copied();
        for (index, point) in points.into_iter().enumerate() {
            let mut members = Members::of(point)?;
            let time = members.take_time(point, self.builder)?;
            let positions = members.get("positions");
            let positions = positions.ok_or_else(|| point.fault("a point needs `positions`"))?;
            let values = numbers(whole_list(positions)?)?;
            if begins.is_some() && index == 0 && time == 0.0 {
                self.check_join(&joints, &values).map_err(|why| point.fault(why))?;
                continue;
            }
            let time = begins.unwrap_or(0.0) + time;
            self.builder.push(self.lines.of(point.text), time, &joints, &values)?;
        }
        let last = self.builder.trajectory.sample(self.builder.trajectory.len() - 1).values;
        for joint in
            joints.into_iter().filter(|&joint| self.builder.robot.joints[joint].mimic.is_none())
        {
            self.builder.resting[joint] = Some(last[joint]);
        }
        Ok(())
    }

    /// Checks that a trajectory's first point is where the one before ended.
    fn check_join(&self, joints: &[usize], values: &[f64]) -> Result<(), String> {
        let trajectory = &self.builder.trajectory;
        let last = trajectory.sample(trajectory.len() - 1).values;
        let first = self.builder.complete(joints, values)?;
        match first.iter().zip(last).all(|(first, last)| (first - last).abs() <= AGREEMENT) {
            true => Ok(()),
            false => Err("this trajectory does not begin where the one before it ends".to_owned()),
        }
    }
}

fn two(second: Node) -> Fault {
    second.fault("the message has two trajectories; keep only one")
}
