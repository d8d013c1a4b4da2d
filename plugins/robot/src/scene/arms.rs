//! Which links make up each arm.

use crate::model::{Robot, listed};
use crate::source::quoted;

/// A branch with this many joints in a row is an arm, whatever else the robot has.
const ARM_JOINTS: usize = 3;

/// The first link of each arm, from the name of that link or its joint.
pub(super) fn named(robot: &Robot, names: &[String]) -> Result<Vec<usize>, String> {
    let head = |name: &String| match robot.link_names.get(name) {
        Some(&link) if !matches!(robot.joint_names.get(name), Some(Some(_))) => Ok(link),
        _ => robot.joint(name).map(|joint| robot.joints[joint].link),
    };
    let heads: Vec<usize> = names.iter().map(head).collect::<Result<_, _>>()?;
    let arms = members(robot, &heads);
    for (arm, &head) in heads.iter().enumerate() {
        if arms[head] != Some(arm) || robot.links[head].parent.is_some_and(|up| arms[up].is_some())
        {
            return Err(format!("{} is part of another arm", quoted(&names[arm])));
        }
    }
    Ok(heads)
}

/// The first link of each arm: the long branches of the fork whose second branch is longest. Other
/// forks, such as a hand's, must have clearly shorter ones.
pub(super) fn found(robot: &Robot) -> Result<Vec<usize>, String> {
    let links = &robot.links;
    // The most driven joints on any way down from each link, its own included.
    let mut length = vec![0; links.len()];
    for (index, link) in links.iter().enumerate().rev() {
        length[index] += usize::from(link.joint.is_some_and(|at| robot.joints[at].mimic.is_none()));
        if let Some(parent) = link.parent {
            length[parent] = length[parent].max(length[index]);
        }
    }
    let bodies = bodies(robot);
    let mut branches = vec![Vec::new(); links.len()];
    for link in robot.joints.iter().map(|joint| joint.link).filter(|&link| length[link] > 0) {
        branches[links[link].parent.map_or(0, |parent| bodies[parent])].push(link);
    }
    let second_longest = |fork: &Vec<usize>| {
        let mut lengths: Vec<usize> = fork.iter().map(|&link| length[link]).collect();
        lengths.sort_unstable();
        lengths.into_iter().nth_back(1).unwrap_or(0)
    };
    let enough = branches.iter().map(second_longest).max().unwrap_or(0).clamp(1, ARM_JOINTS);
    branches.retain(|fork| second_longest(fork) >= enough);
    let heads: Vec<usize> =
        branches.concat().into_iter().filter(|&at| length[at] >= enough).collect();
    match branches.len() {
        0 | 1 => Ok(heads),
        _ => Err(format!(
            "cannot tell which are the arms among {}; list their first joints in the scene's `arms`",
            listed(heads.iter().map(|&head| name(robot, head)))
        )),
    }
}

/// An arm goes by its first joint, or else by its first link.
pub(crate) fn name(robot: &Robot, head: usize) -> &String {
    let link = &robot.links[head];
    link.joint.map_or(&link.name, |joint| &robot.joints[joint].name)
}

/// The arm that each link is in.
pub(crate) fn members(robot: &Robot, heads: &[usize]) -> Vec<Option<usize>> {
    let mut arms = vec![None; robot.links.len()];
    for (arm, &head) in heads.iter().enumerate() {
        arms[head] = Some(arm);
    }
    for (index, link) in robot.links.iter().enumerate() {
        arms[index] = arms[index].or(link.parent.and_then(|parent| arms[parent]));
    }
    arms
}

/// For each link, the first of the links that are rigidly joined to it: 0 if it cannot move.
pub(crate) fn bodies(robot: &Robot) -> Vec<usize> {
    let mut bodies = Vec::new();
    for (index, link) in robot.links.iter().enumerate() {
        let rigid = link.parent.filter(|_| link.joint.is_none());
        bodies.push(rigid.map_or(index, |parent| bodies[parent]));
    }
    bodies
}
