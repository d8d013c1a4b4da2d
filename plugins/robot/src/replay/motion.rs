//! The motion from one sample to the next, which is a straight line in joint space.

use crate::model::{Motion, Robot};
use crate::trajectory::Sample;

/// The way to a sample. The first sample's has no length.
#[derive(Clone, Copy)]
pub(super) struct Segment<'a> {
    pub(super) from: Sample<'a>,
    pub(super) to: Sample<'a>,
}

impl Segment<'_> {
    pub(super) fn change(&self, joint: usize) -> f64 {
        self.to.values[joint] - self.from.values[joint]
    }

    /// A joint's value after a share of the way, from 0 to 1.
    pub(super) fn value(&self, joint: usize, share: f64) -> f64 {
        self.to.values[joint] - self.change(joint) * (1.0 - share)
    }

    pub(super) fn duration(&self) -> f64 {
        self.to.interval
    }

    pub(super) fn time(&self, share: f64) -> f64 {
        self.to.time - self.duration() * (1.0 - share)
    }

    /// Bounds how fast each link moves, anywhere along the segment.
    pub(super) fn speeds(&self, robot: &Robot) -> Vec<Speed> {
        let mut speeds: Vec<Speed> = Vec::with_capacity(robot.links.len());
        for link in &robot.links {
            let mut speed = link.parent.map_or(Speed::default(), |parent| speeds[parent]);
            speed.linear += speed.angular * link.origin.translation.length();
            match link.joint.map(|joint| (joint, robot.joints[joint].motion)) {
                Some((joint, Motion::Turn(_))) => speed.angular += self.change(joint).abs(),
                Some((joint, Motion::Slide(_))) => {
                    let extended = self.from.values[joint].abs().max(self.to.values[joint].abs());
                    speed.linear += self.change(joint).abs() + speed.angular * extended;
                }
                Some((_, Motion::Free)) | None => {}
            }
            speeds.push(speed);
        }
        speeds
    }
}

/// Upper bounds on the speed of a link's frame, in metres and radians per whole segment.
#[derive(Clone, Copy, Default)]
pub(super) struct Speed {
    linear: f64,
    angular: f64,
}

impl Speed {
    /// The bound for every point within `reach` of the frame's origin.
    pub(super) fn within(self, reach: f64) -> f64 {
        self.linear + self.angular * reach
    }
}
