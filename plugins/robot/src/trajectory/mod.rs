//! An untrusted trajectory. Whatever the format, every sample passes the checks here.

mod columns;
mod csv;
mod json;
mod members;
mod plans;
mod ros_table;
mod states;
mod yaml;

use std::collections::BTreeSet;
use std::io::Read;

use fumehood_sdk::fs::File;
use fumehood_sdk::{Result, bail};

use crate::model::{AGREEMENT, Robot};
use crate::source::{self, Fault, bounded, quoted};

const MAX_MIB: u64 = 128;
const MAX_SAMPLES: usize = 1_000_000;
/// Samples times joints.
const MAX_VALUES: usize = 20_000_000;
/// Room for seconds since 1970, but not for milliseconds.
const MAX_TIME: f64 = 1e10;
/// The most ignored columns that are listed.
const MAX_IGNORED: usize = 1000;

/// What the time may be called, in any letter case.
const TIME_NAMES: [&str; 8] =
    ["time", "%time", "__time", "t", "time_from_start", "timestamp", "time_s", "seconds"];

/// How the files that ROS records in begin, and what they are.
const BAGS: [(&[u8], &str); 3] = [
    (b"#ROSBAG V", "a ROS 1 bag; save `rostopic echo -b BAG TOPIC`"),
    (b"\x89MCAP", "an MCAP bag; play it and save `ros2 topic echo --full-length TOPIC`"),
    (b"SQLite format 3", "a ROS 2 bag; play it and save `ros2 topic echo --full-length TOPIC`"),
];

/// At least one sample, at rising times, with a bounded value for every joint.
#[derive(Default)]
pub(crate) struct Trajectory {
    times: Vec<f64>,
    lines: Vec<usize>,
    values: Vec<f64>,
    /// The names that it has values for, but that are none of the robot's joints.
    pub(crate) ignored: BTreeSet<String>,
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
    ) -> Result<Result<Self, Fault>> {
        let mut start = Vec::new();
        File::open(path)?.take(16).read_to_end(&mut start)?;
        if let Some((_, bag)) = BAGS.iter().find(|(magic, _)| start.starts_with(magic)) {
            bail!("{path} is {bag}, and pass that as the trajectory");
        }
        let mut builder =
            Builder { robot, held, resting: held.to_vec(), trajectory: Self::default() };
        Ok(source::read(path, MAX_MIB)?.and_then(|text| {
            builder.read(&text)?;
            match builder.trajectory.times.is_empty() {
                true => Err(Fault::new(1, "the trajectory has no samples")),
                false => Ok(builder.trajectory),
            }
        }))
    }

    /// The first sample that is not before a time, or else the last.
    pub(crate) fn step_at(&self, time: f64) -> usize {
        self.times.partition_point(|at| at - self.times[0] < time).min(self.len() - 1)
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
    /// Where each joint stays if a sample leaves it out: where it is held, or where a plan has put it.
    resting: Vec<Option<f64>>,
    trajectory: Trajectory,
}

impl Builder<'_> {
    /// Tells the format from the content. What ROS prints is first rewritten as JSON, line for line.
    fn read(&mut self, text: &str) -> Result<(), Fault> {
        if text.trim_start().starts_with(['{', '[']) {
            match yaml::is_flow(text) {
                true => json::read(&yaml::to_json(text)?, self),
                false => json::read(text, self),
            }
        } else if let Some(messages) = ros_table::to_json(text, self.robot)? {
            json::read(&messages, self)
        } else if yaml::is_block(text) && !csv::names_joints(text, self) {
            json::read(&yaml::to_json(text)?, self)
        } else {
            csv::read(text, self)
        }
    }

    fn ignore(&mut self, name: &str) {
        if self.trajectory.ignored.len() < MAX_IGNORED {
            self.trajectory.ignored.insert(name.chars().take(80).collect());
        }
    }

    /// Whether a name stands for the time. A joint's own name never does.
    fn is_time(&self, name: &str) -> bool {
        TIME_NAMES.iter().any(|time| time.eq_ignore_ascii_case(name))
            && !self.robot.joint_names.contains_key(name)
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
        let mut stated = self.resting.clone();
        for (&joint, &value) in columns.iter().zip(values) {
            let name = || quoted(&self.robot.joints[joint].name);
            bounded(value).map_err(|why| format!("joint {}: {why}", name()))?;
            let held = self.held[joint].unwrap_or(value);
            stated[joint] = Some(held);
            if (held - value).abs() > AGREEMENT {
                return Err(format!("joint {} is at {value}, but is held at {held}", name()));
            }
        }
        self.robot.values(&stated)
    }
}
