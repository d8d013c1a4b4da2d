//! What a replay finds: violations, which fail it, and doubts, which keep it from passing.

use std::collections::BTreeSet;

use fumehood_sdk::{Finding, output};

use super::motion::Segment;
use crate::Replay;
use crate::source::rounded;

/// The most violations, and the most doubts, that are kept.
const MAX_KEPT: usize = 100;

#[output]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    Malformed,
    Start,
    Position,
    Velocity,
    ArmCollision,
    SelfCollision,
    ObstacleCollision,
    Duration,
    Goal,
}

#[output]
#[derive(Clone)]
pub(super) struct Violation {
    pub(super) kind: Kind,
    /// The joint, the two links or obstacles, or the goal.
    pub(super) names: Vec<String>,
    /// The sample at which, or on the way to which, it happens.
    pub(super) step: Option<usize>,
    /// When it begins, in seconds from the first sample.
    pub(super) time: Option<f64>,
    pub(super) line: usize,
    pub(super) message: String,
}

pub(super) struct Log<'a> {
    input: &'a Replay,
    /// The first for each kind and names, in order of time.
    pub(super) violations: Vec<Violation>,
    pub(super) doubts: Vec<Finding>,
    doubted: BTreeSet<String>,
    /// Whether some motion could be shown neither to be clear nor to collide.
    pub(super) lost: bool,
}

impl<'a> Log<'a> {
    pub(super) fn new(input: &'a Replay) -> Self {
        let doubted = BTreeSet::new();
        Self { input, violations: Vec::new(), doubts: Vec::new(), doubted, lost: false }
    }

    /// Whether the motion so far is known to be valid, as far as its shapes can be checked.
    pub(super) fn is_clean(&self) -> bool {
        self.violations.is_empty() && !self.lost
    }

    /// Notes a violation that begins after a share of a segment.
    pub(super) fn violation(
        &mut self,
        kind: Kind,
        names: &[&str],
        segment: &Segment,
        share: f64,
        message: impl FnOnce() -> String,
    ) {
        let step = segment.to.step;
        let time = segment.time(share.clamp(0.0, 1.0));
        let order = (Some(step), Some(time));
        let place = self.violations.partition_point(|old| (old.step, old.time) <= order);
        let known = |old: &Violation| old.kind == kind && old.names == names;
        if place == MAX_KEPT || self.violations.iter().any(known) {
            return;
        }
        let violation = Violation {
            kind,
            names: names.iter().map(|&name| name.to_owned()).collect(),
            step: Some(step),
            time: Some(time),
            line: segment.to.line,
            message: format!("step {step}, at {} s: {}", rounded(time), message()),
        };
        self.violations.insert(place, violation);
        self.violations.truncate(MAX_KEPT);
    }

    pub(super) fn doubt(&mut self, finding: Finding) {
        if self.doubts.len() < MAX_KEPT {
            self.doubts.push(finding);
        }
    }

    /// Notes one doubt for each name, at a line of the URDF file.
    pub(super) fn doubt_about_robot(
        &mut self,
        line: usize,
        name: &str,
        message: impl FnOnce() -> String,
    ) {
        if !self.doubted.contains(name) {
            self.doubted.insert(name.to_owned());
            self.doubt(Finding::new(message()).at(&self.input.urdf, line));
        }
    }

    /// Notes, the first time, that a segment could not be decided.
    pub(super) fn lose(&mut self, segment: &Segment, message: &str) {
        if !std::mem::replace(&mut self.lost, true) {
            let finding = Finding::new(format!("step {}: {message}", segment.to.step));
            self.doubt(finding.at(&self.input.trajectory, segment.to.line));
        }
    }
}
