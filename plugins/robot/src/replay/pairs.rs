//! Which shapes must stay apart, and which of those cannot be checked.

use fumehood_sdk::{Finding, Result, ensure};

use super::log::{Kind, Log};
use crate::geometry::{Geometry, Solid};
use crate::scene::{Task, arms};
use crate::source::quoted;

const MAX_PAIRS: usize = 1_000_000;

/// One shape of a link or an obstacle.
pub(super) struct Collider<'a> {
    pub(super) owner: &'a str,
    /// The link that carries it, which for an obstacle is the root.
    pub(super) link: usize,
    pub(super) solid: Solid,
}

pub(super) struct Pair {
    pub(super) kind: Kind,
    pub(super) colliders: [usize; 2],
}

pub(super) struct Pairs<'a> {
    pub(super) colliders: Vec<Collider<'a>>,
    pub(super) pairs: Vec<Pair>,
    /// The links with a visual or a collision shape that are checked against nothing.
    pub(super) unchecked: Vec<String>,
}

/// A link or an obstacle.
struct Part<'a> {
    name: &'a str,
    link: Option<usize>,
    geometry: &'a Geometry,
    colliders: std::ops::Range<usize>,
}

impl<'a> Pairs<'a> {
    pub(super) fn new(task: &'a Task, log: &mut Log) -> Result<Self> {
        let links = task.robot.links.iter().enumerate();
        let links = links.map(|(index, link)| (&link.name, Some(index), &link.geometry));
        let obstacles = task.obstacles.iter().map(|(name, geometry)| (name, None, geometry));
        let (mut colliders, mut parts) = (Vec::new(), Vec::new());
        for (name, link, geometry) in links.chain(obstacles).filter(|part| !part.2.is_empty()) {
            let first = colliders.len();
            let collider = |&solid| Collider { owner: name, link: link.unwrap_or(0), solid };
            colliders.extend(geometry.solids.iter().map(collider));
            parts.push(Part { name, link, geometry, colliders: first..colliders.len() });
        }

        let rules = Rules::new(task);
        let (mut pairs, mut count, mut paired) = (Vec::new(), 0, vec![false; parts.len()]);
        for (first, a) in parts.iter().enumerate().filter(|(_, part)| part.link.is_some()) {
            for (second, b) in parts.iter().enumerate().skip(first + 1) {
                let Some(kind) = rules.kind(a, b) else { continue };
                (paired[first], paired[second]) = (true, true);
                count += (a.colliders.len() as u64 * b.colliders.len() as u64).max(1);
                ensure!(
                    count <= MAX_PAIRS as u64,
                    "the robot and the scene make over the limit of {MAX_PAIRS} pairs of shapes; \
                     use fewer obstacles or simpler shapes"
                );
                for one in a.colliders.clone() {
                    pairs.extend(
                        b.colliders.clone().map(|two| Pair { kind, colliders: [one, two] }),
                    );
                }
            }
        }

        let mut checked = vec![false; task.robot.links.len()];
        for (part, _) in parts.iter().zip(paired).filter(|&(_, paired)| paired) {
            doubt_shapes(task, part, log);
            if let Some(link) = part.link {
                checked[link] = !part.colliders.is_empty();
            }
        }
        rules.doubt_bare_arms(log);
        let unchecked = (task.robot.links.iter().zip(checked))
            .filter(|(link, checked)| !checked && (link.visible || !link.geometry.is_empty()))
            .map(|(link, _)| link.name.clone());
        Ok(Self { colliders, pairs, unchecked: unchecked.collect() })
    }
}

fn doubt_shapes(task: &Task, part: &Part, log: &mut Log) {
    let Some(kind) = &part.geometry.unsupported else { return };
    let problem =
        format!("{} has a {} shape, which cannot be checked", quoted(part.name), quoted(kind));
    match part.link {
        Some(link) => log.doubt_about_robot(task.robot.links[link].line, part.name, || {
            format!("link {problem}; give it a stand-in in the scene's `shapes`")
        }),
        None => log.doubt(Finding::new(format!(
            "obstacle {problem}; use boxes, spheres, cylinders or capsules"
        ))),
    }
}

struct Rules<'a> {
    task: &'a Task,
    arms: Vec<Option<usize>>,
    bodies: Vec<usize>,
}

impl<'a> Rules<'a> {
    fn new(task: &'a Task) -> Self {
        Self {
            task,
            arms: arms::members(&task.robot, &task.arms),
            bodies: arms::bodies(&task.robot),
        }
    }

    /// What it would be if a link touched a later part, unless they may touch.
    fn kind(&self, a: &Part, b: &Part) -> Option<Kind> {
        let (first, links) = (a.link?, &self.task.robot.links);
        let (body, other) = (self.bodies[first], b.link.map_or(0, |link| self.bodies[link]));
        let hangs_from = |lower: usize, upper: usize| {
            links[lower].parent.is_some_and(|parent| self.bodies[parent] == upper)
        };
        let kind = match b.link.map(|second| (self.arms[first], self.arms[second])) {
            _ if body == other => return None,
            None => Kind::ObstacleCollision,
            Some((Some(one), Some(two))) if one != two => Kind::ArmCollision,
            _ if !self.task.self_collision => return None,
            _ if hangs_from(body, other) || hangs_from(other, body) => return None,
            _ => Kind::SelfCollision,
        };
        let allowed = self.task.allowed.get(a.name).is_some_and(|names| names.contains(b.name));
        (!allowed).then_some(kind)
    }

    /// An arm with no collision shapes would pass through anything.
    fn doubt_bare_arms(&self, log: &mut Log) {
        let Task { robot, arms, obstacles, self_collision, .. } = self.task;
        if arms.len() < 2 && obstacles.is_empty() && !self_collision {
            return;
        }
        let mut bare = vec![true; arms.len().max(1)];
        for (index, link) in robot.links.iter().enumerate() {
            let arm = if arms.is_empty() { Some(0) } else { self.arms[index] };
            if let Some(arm) = arm.filter(|_| self.bodies[index] != 0) {
                bare[arm] &= link.geometry.is_empty();
            }
        }
        for arm in (0..bare.len()).filter(|&arm| bare[arm]) {
            let head = &robot.links[arms.get(arm).copied().unwrap_or(0)];
            log.doubt_about_robot(head.line, &head.name, || {
                let name = quoted(&head.name);
                format!("no moving link from {name} down has a collision shape; add some in the scene's `shapes`")
            });
        }
    }
}
