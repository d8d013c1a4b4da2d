//! An untrusted trajectory. Whatever the format, every sample passes the checks here.

mod csv;
mod json;

use std::io;

use crate::model::{AGREEMENT, Robot, listed};
use crate::source::{self, Fault, bounded, quoted};

const MAX_MIB: u64 = 128;
const MAX_SAMPLES: usize = 1_000_000;
/// Samples times joints.
const MAX_VALUES: usize = 20_000_000;
/// Room for seconds since 1970, but not for milliseconds.
const MAX_TIME: f64 = 1e10;

/// What the time may be called, in any letter case.
const TIME_NAMES: [&str; 6] = ["time", "t", "time_from_start", "timestamp", "time_s", "seconds"];

/// At least one sample, at rising times, with a bounded value for every joint.
pub(crate) struct Trajectory {
    times: Vec<f64>,
    lines: Vec<usize>,
    values: Vec<f64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    /// Its place in the trajectory, from 0.
    pub(crate) step: usize,
    /// Seconds since the first sample.
    pub(crate) time: f64,
    /// Seconds since the one before.
    pub(crate) interval: f64,
    pub(crate) line: usize,
    pub(crate) values: &'a [f64],
}

impl Trajectory {
    /// `held` has a value for each joint that must stay where it is, and so may be left out.
    pub(crate) fn read(
        path: &str,
        robot: &Robot,
        held: &[Option<f64>],
    ) -> io::Result<Result<Self, Fault>> {
        let trajectory = Self { times: Vec::new(), lines: Vec::new(), values: Vec::new() };
        let mut builder = Builder { robot, held, trajectory };
        Ok(source::read(path, MAX_MIB)?.and_then(|text| {
            match text.trim_start().starts_with(['{', '[']) {
                true => json::read(&text, &mut builder)?,
                false => csv::read(&text, &mut builder)?,
            }
            match builder.trajectory.times.is_empty() {
                true => Err(Fault::new(1, "the trajectory has no samples")),
                false => Ok(builder.trajectory),
            }
        }))
    }

    pub(crate) fn len(&self) -> usize {
        self.times.len()
    }

    pub(crate) fn sample(&self, step: usize) -> Sample<'_> {
        let width = self.values.len() / self.len();
        Sample {
            step,
            time: self.times[step] - self.times[0],
            interval: self.times[step] - self.times[step.saturating_sub(1)],
            line: self.lines[step],
            values: &self.values[step * width..][..width],
        }
    }
}

struct Builder<'a> {
    robot: &'a Robot,
    held: &'a [Option<f64>],
    trajectory: Trajectory,
}

impl Builder<'_> {
    /// Whether a name stands for the time. A joint's own name never does.
    fn is_time(&self, name: &str) -> bool {
        TIME_NAMES.iter().any(|time| time.eq_ignore_ascii_case(name))
            && !self.robot.joint_names.contains_key(name)
    }

    /// The joints with these names, which must cover all that are free to move.
    fn columns(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>, String> {
        let joints = &self.robot.joints;
        let (mut columns, mut named) = (Vec::new(), vec![false; joints.len()]);
        for name in names {
            let joint = self.robot.joint(name.as_ref())?;
            if std::mem::replace(&mut named[joint], true) {
                return Err(format!("joint {} is given twice", quoted(name.as_ref())));
            }
            columns.push(joint);
        }
        let missing: Vec<&String> = (0..joints.len())
            .filter(|&joint| !named[joint] && self.held[joint].is_none())
            .filter(|&joint| joints[joint].mimic.is_none())
            .map(|joint| &joints[joint].name)
            .collect();
        match missing.is_empty() {
            true => Ok(columns),
            false => Err(format!(
                "joints are missing: {}; give every joint that is not in the scene's `hold`",
                listed(missing.into_iter())
            )),
        }
    }

    fn push(
        &mut self,
        line: usize,
        time: f64,
        columns: &[usize],
        values: &[f64],
    ) -> Result<(), Fault> {
        let sample = self.check_time(time).and_then(|()| self.complete(columns, values));
        self.trajectory.values.extend(sample.map_err(|why| Fault::new(line, why))?);
        self.trajectory.times.push(time);
        self.trajectory.lines.push(line);
        if self.trajectory.len() > MAX_SAMPLES || self.trajectory.values.len() > MAX_VALUES {
            let limit = format!("{MAX_SAMPLES} samples or {MAX_VALUES} joint values");
            return Err(Fault::new(line, format!("the trajectory is over the limit of {limit}")));
        }
        Ok(())
    }

    fn check_time(&self, time: f64) -> Result<(), String> {
        if !(-MAX_TIME..=MAX_TIME).contains(&time) {
            return Err(format!(
                "the time {time:e} is not a number of seconds within ±{MAX_TIME:e}"
            ));
        }
        match self.trajectory.times.last() {
            Some(&last) if time <= last => {
                Err(format!("the time must rise with every sample, but {time} follows {last}"))
            }
            _ => Ok(()),
        }
    }

    /// Every joint's value, from those of the columns.
    fn complete(&self, columns: &[usize], values: &[f64]) -> Result<Vec<f64>, String> {
        if values.len() != columns.len() {
            return Err(format!("{} values for {} joints", values.len(), columns.len()));
        }
        let mut stated = self.held.to_vec();
        for (&joint, &value) in columns.iter().zip(values) {
            let name = || quoted(&self.robot.joints[joint].name);
            bounded(value).map_err(|why| format!("joint {}: {why}", name()))?;
            let held = *stated[joint].get_or_insert(value);
            if (held - value).abs() > AGREEMENT {
                return Err(format!("joint {} is at {value}, but is held at {held}", name()));
            }
        }
        self.robot.values(&stated)
    }
}
