//! The `replay` tool: steps a trajectory through a task, and gives the verdict.

mod clearance;
mod collisions;
mod contacts;
mod files;
mod goals;
mod limits;
mod log;
mod motion;
mod pairs;

use std::collections::BTreeMap;

use fumehood_sdk::{Context, Finding, Result, Verdict, output};

use crate::meshes::Meshes;
use crate::model::{Motion, Robot, listed};
use crate::scene::{Goal, Task, arms};
use crate::source::{Fault, quoted, rounded};
use crate::trajectory::Trajectory;
use crate::{Replay, urdf};
use collisions::Collisions;
use contacts::Contacts;
use files::Ended;
use goals::{Milestone, Progress};
use log::{Kind, Log, Violation};
use motion::Segment;
use pairs::Pairs;

const MAX_FINDINGS: usize = 20;

#[output]
struct Details {
    /// The samples that were stepped through, and the seconds that they span.
    steps: usize,
    duration: f64,
    first_violation: Option<Violation>,
    /// The first for each joint, pair or goal, in order of time.
    violations: Vec<Violation>,
    milestones: Vec<Milestone>,
    milestones_passed: usize,
    milestones_total: usize,
    /// The first joint of each arm.
    arms: Vec<String>,
    shape_pairs: usize,
    /// The links with a visual or a collision shape that were checked against nothing.
    unchecked_links: Vec<String>,
    /// The trajectory's columns and logged joints that are none of the robot's joints.
    ignored_columns: Vec<String>,
    /// The file that each checked mesh was read from.
    meshes: BTreeMap<String, String>,
    /// The drawings and lists that were written.
    files: Vec<String>,
    #[serde(flatten)]
    contacts: Contacts,
}

pub(crate) fn run(mut input: Replay) -> Result<Verdict> {
    let robot = urdf::read(&input.urdf)?;
    refuse_free_joints(&robot).map_err(|fault| fault.in_file(&input.urdf))?;
    let task = Task::load(robot, input.scene.take(), input.srdf.as_deref())?;
    let goals = goals_until(&task.goals, input.until.as_deref())?;
    let mut log = Log::new(&input);
    let mut meshes = Meshes::new(input.meshes.as_deref(), &task)?;
    let pairs = Pairs::new(&task, &mut meshes, &mut log)?;
    let (mut collisions, mut progress) = (Collisions::new(&task, &pairs), Progress::new(goals));

    let (mut steps, mut duration) = (0, 0.0);
    let trajectory = Trajectory::read(&input.trajectory, &task.robot, &task.held)?;
    match &trajectory {
        Ok(trajectory) => {
            if input.until.is_none() {
                collisions.preview(trajectory);
            }
            while steps < trajectory.len() && !(input.until.is_some() && progress.is_done()) {
                let segment = Segment::to(trajectory, steps);
                (steps, duration) = (steps + 1, segment.to.time);
                // Once the first violation is known, only the samples themselves are checked.
                let sweep = log.violations.is_empty();
                limits::check(&task, &segment, &mut log);
                collisions.check(&segment, sweep, &mut log);
                if log.is_clean() {
                    progress.check(&task.robot, &segment, steps == trajectory.len(), &mut log);
                }
            }
        }
        Err(fault) => log.violations.push(malformed(fault, &input.trajectory)),
    }
    let doubt = trajectory.as_ref().ok().and_then(|read| progress.doubt_about_start(&task, read));
    if let Some(doubt) = doubt {
        log.doubt(Finding::new(doubt));
    }

    let mut details = Details {
        steps,
        duration,
        first_violation: log.violations.first().cloned(),
        violations: log.violations,
        milestones_passed: progress.passed,
        milestones_total: goals.len(),
        milestones: progress.milestones,
        arms: task.arms.iter().map(|&head| arms::name(&task.robot, head).clone()).collect(),
        shape_pairs: pairs.pairs.len(),
        unchecked_links: pairs.unchecked.clone(),
        ignored_columns: trajectory.iter().flat_map(|read| read.ignored.iter().cloned()).collect(),
        meshes: meshes.files.clone(),
        files: Vec::new(),
        contacts: collisions.contacts,
    };
    if let (Ok(trajectory), true) = (&trajectory, input.write.unwrap_or(true)) {
        let ended = Ended { task: &task, pairs: &pairs, trajectory, details: &details };
        let contacts = collisions.contact_log.into_pairs();
        details.files = ended.write(input.output.as_deref(), &mut meshes, &contacts)?;
    }
    Ok(verdict(&task, &input.trajectory, log.doubts, details))
}

fn refuse_free_joints(robot: &Robot) -> Result<(), Fault> {
    match robot.joints.iter().find(|joint| matches!(joint.motion, Motion::Free)) {
        None => Ok(()),
        Some(joint) => Err(Fault::new(
            joint.line,
            format!(
                "joint {} is floating or planar; make it fixed, or a chain of joints with one axis each",
                quoted(&joint.name)
            ),
        )),
    }
}

fn goals_until<'a>(goals: &'a [Goal], until: Option<&str>) -> Result<&'a [Goal]> {
    let Some(name) = until else { return Ok(goals) };
    let last = goals.iter().position(|goal| goal.name == name).with_context(|| {
        let known = listed(goals.iter().map(|goal| &goal.name));
        format!("until: the scene has no goal {}; it has {known}", quoted(name))
    })?;
    Ok(&goals[..=last])
}

fn malformed(fault: &Fault, path: &str) -> Violation {
    let message = format!("malformed trajectory: {}", fault.in_file(path));
    let line = fault.line;
    Violation { kind: Kind::Malformed, names: Vec::new(), step: None, time: None, line, message }
}

fn verdict(task: &Task, trajectory: &str, doubts: Vec<Finding>, details: Details) -> Verdict {
    let (passed, total) = (details.milestones_passed, details.milestones_total);
    let mut verdict = match (&details.first_violation, doubts.first()) {
        // The last goal earns its share only in a pass, so that no failure scores as well as one.
        (Some(first), _) => Verdict::fail(&first.message)
            .score(passed.min(total.saturating_sub(1)) as f64 / total.max(1) as f64),
        (None, Some(first)) => Verdict::undecided(&first.message),
        (None, None) => Verdict::pass(summary(task, &details)).score(1.0),
    };
    let finding = |found: &Violation| Finding::new(&found.message).at(trajectory, found.line);
    // Doubts keep some room, since one may say that the rest of the motion was not checked.
    let room = MAX_FINDINGS - doubts.len().min(MAX_FINDINGS / 2);
    let violations = details.violations.iter().take(room).map(finding);
    verdict.findings.extend(violations.chain(doubts).take(MAX_FINDINGS));
    verdict.details(details)
}

/// What a pass covers, and what the scene left out of it.
fn summary(task: &Task, details: &Details) -> String {
    let counted = |count: usize, noun: &str| match count {
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    };
    let mut summary = format!(
        "{} over {} s within limits, with {} kept apart and {} reached",
        counted(details.steps, "sample"),
        rounded(details.duration),
        counted(details.shape_pairs, "shape pair"),
        counted(details.milestones_total, "goal"),
    );
    let links = format!("{} in `unchecked_links`", counted(details.unchecked_links.len(), "link"));
    let columns =
        format!("{} in `ignored_columns`", counted(details.ignored_columns.len(), "column"));
    let left_out = [
        (task.start.is_none() && details.milestones_total == 0, "the start"),
        (task.arms.len() < 2 && !task.self_collision, "arm against arm"),
        (!task.self_collision, "an arm against itself or the body"),
        (!details.unchecked_links.is_empty(), &links),
        (!details.ignored_columns.is_empty(), &columns),
    ];
    let left_out: Vec<&str> = left_out.iter().filter(|item| item.0).map(|item| item.1).collect();
    if !left_out.is_empty() {
        summary += &format!("; not checked: {}", left_out.join(", "));
    }
    summary
}
