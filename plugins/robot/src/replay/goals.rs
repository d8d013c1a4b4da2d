//! Goal poses, reached in order.

use fumehood_sdk::output;
use glam::DQuat;

use super::limits::ROUNDING;
use super::log::{Kind, Log};
use super::motion::Segment;
use crate::model::{AGREEMENT, Robot};
use crate::scene::{Goal, Task};
use crate::source::{quoted, rounded};
use crate::trajectory::{Sample, Trajectory};

/// What rounding may add to a distance or an angle.
const EXACT: f64 = 1e-9;

#[output]
pub(super) struct Milestone {
    name: String,
    /// Whether it was reached in order, and before any violation.
    pub(super) reached: bool,
    /// The sample that reached it, and its time.
    pub(super) step: Option<usize>,
    time: Option<f64>,
    /// The best of the samples at which it was the next goal.
    closest: Option<Miss>,
}

/// How far a sample is from a goal, for the worst of the goal's links.
#[output]
#[derive(Clone, Copy)]
struct Miss {
    step: usize,
    distance: f64,
    angle: f64,
}

impl Miss {
    fn new(robot: &Robot, goal: &Goal, sample: Sample) -> Self {
        let mut miss = Self { step: sample.step, distance: 0.0, angle: 0.0 };
        for target in &goal.targets {
            let frame = robot.frame(target.link, |joint| sample.values[joint]);
            if let Some(position) = target.position {
                miss.distance = miss.distance.max(frame.translation.distance(position));
            }
            if let Some(rotation) = target.rotation {
                let turn = DQuat::from_mat3(&(rotation.transpose() * frame.matrix3));
                miss.angle = miss.angle.max(2.0 * turn.xyz().length().atan2(turn.w.abs()));
            }
        }
        miss
    }

    /// As a multiple of the goal's tolerances.
    fn size(&self, goal: &Goal) -> f64 {
        (self.distance / (goal.tolerance + EXACT)).max(self.angle / (goal.angle_tolerance + EXACT))
    }
}

pub(super) struct Progress<'a> {
    goals: &'a [Goal],
    pub(super) milestones: Vec<Milestone>,
    /// How many goals are reached.
    pub(super) passed: usize,
}

impl<'a> Progress<'a> {
    pub(super) fn new(goals: &'a [Goal]) -> Self {
        let open = |goal: &Goal| {
            let name = goal.name.clone();
            Milestone { name, reached: false, step: None, time: None, closest: None }
        };
        Self { goals, milestones: goals.iter().map(open).collect(), passed: 0 }
    }

    pub(super) fn is_done(&self) -> bool {
        self.passed == self.goals.len()
    }

    /// Why the goals show nothing, if the trajectory could choose to begin beside them. With no `start`,
    /// the only pose that is not its choice is the URDF's own, in which every joint is at 0.
    pub(super) fn doubt_about_start(&self, task: &Task, trajectory: &Trajectory) -> Option<String> {
        let last = self.milestones.last().filter(|_| task.start.is_none())?;
        if last.step == Some(0) {
            let doubt = "the trajectory begins at its last goal, which shows nothing unless the scene has a `start`";
            return Some(doubt.to_owned());
        }
        let first = Segment::to(trajectory, 0).to.values;
        let joints = &task.robot.joints;
        let is_chosen = |&index: &usize| {
            joints[index].mimic.is_none()
                && task.held[index].is_none()
                && first[index].abs() > AGREEMENT
        };
        let index = (0..joints.len()).find(is_chosen)?;
        Some(format!(
            "the scene has goals and no `start`, so the trajectory could begin beside them: joint {} begins at {}, and not at 0; add `start`",
            quoted(&joints[index].name),
            first[index]
        ))
    }

    /// Credits the goals that a segment's end reaches, and notes one that can no longer be reached.
    pub(super) fn check(&mut self, robot: &Robot, segment: &Segment, is_last: bool, log: &mut Log) {
        let sample = segment.to;
        while let Some(goal) = self.goals.get(self.passed) {
            let milestone = &mut self.milestones[self.passed];
            let late = sample.time > goal.by * ROUNDING;
            if !late && (is_last || !goal.at_end) {
                let miss = Miss::new(robot, goal, sample);
                if milestone.closest.is_none_or(|best| miss.size(goal) < best.size(goal)) {
                    milestone.closest = Some(miss);
                }
                if miss.size(goal) <= 1.0 {
                    milestone.reached = true;
                    (milestone.step, milestone.time) = (Some(sample.step), Some(sample.time));
                    self.passed += 1;
                    continue;
                }
            }
            if late || is_last {
                let share =
                    if late { 1.0 - (sample.time - goal.by) / segment.duration() } else { 1.0 };
                let message = || missed(goal, late, milestone.closest);
                log.violation(Kind::Goal, &[&goal.name], segment, share, message);
            }
            break;
        }
    }
}

fn missed(goal: &Goal, late: bool, closest: Option<Miss>) -> String {
    let when = match (late, goal.at_end) {
        (true, _) => format!(" by {} s", goal.by),
        (false, true) => " at the end".to_owned(),
        (false, false) => String::new(),
    };
    let nearest = closest.map(|Miss { step, distance, angle }| {
        format!(
            "; the closest sample, step {step}, is off by {} m and {} rad, where {} and {} are allowed",
            rounded(distance),
            rounded(angle),
            goal.tolerance,
            goal.angle_tolerance
        )
    });
    format!("goal {} is not reached{when}{}", quoted(&goal.name), nearest.unwrap_or_default())
}
