//! A log of ROS's `JointState` messages, or of a trajectory controller's states.
//!
//! An arm and its gripper often publish apart, each at its own times. So each joint's values are
//! collected alone, and there is a sample at every time at which any joint has one.

use super::members::{Members, Stamp, names, whole_list};
use super::{Builder, MAX_VALUES};
use crate::json::Node;
use crate::source::{Fault, Lines, quoted};

/// A message's list of names, and a position for each.
pub(super) struct State<'a> {
    pub(super) names: Node<'a>,
    pub(super) positions: Vec<Node<'a>>,
}

impl<'a> State<'a> {
    pub(super) fn is_in(members: &Members) -> bool {
        let has_list = |key| members.get(key).is_some_and(Node::is_array);
        (has_list("name") && has_list("position"))
            || (has_list("joint_names") && measured(members).is_some())
    }

    pub(super) fn of(message: Node, members: &Members<'a>) -> Result<Self, Fault> {
        let positions = match measured(members) {
            Some(point) => Members::of(point)?.get("positions"),
            None => members.get("position"),
        };
        let names = members.get("name").or(members.get("joint_names"));
        let (Some(names), Some(positions)) = (names, positions) else {
            return Err(message.fault("a joint state needs `name` and `position`"));
        };
        let (count, positions) = (whole_list(names)?.len(), whole_list(positions)?);
        // A message may have only velocities or efforts.
        match positions.len() == count || positions.is_empty() {
            true => Ok(Self { names, positions }),
            false => Err(message.fault(format!("{} values for {count} joints", positions.len()))),
        }
    }
}

/// Where a controller says that its joints are. Some versions have both fields, and fill in one.
fn measured<'a>(members: &Members<'a>) -> Option<Node<'a>> {
    let is_filled = |point: &Node| {
        let positions = Members::of(*point).ok().and_then(|point| point.get("positions"));
        positions.is_some_and(|list| list.items().is_ok_and(|items| !items.is_empty()))
    };
    ["feedback", "actual"].into_iter().filter_map(|key| members.get(key)).find(is_filled)
}

#[derive(Clone, Copy, PartialEq)]
struct Reading {
    time: f64,
    value: f64,
}

/// A message's time, and its line.
struct Moment {
    time: f64,
    line: usize,
}

pub(super) fn read<'a>(
    messages: impl Iterator<Item = Result<Node<'a>, Fault>>,
    text: &str,
    builder: &mut Builder,
) -> Result<(), Fault> {
    let mut log = Log {
        series: vec![Vec::new(); builder.robot.joints.len()],
        readings: 0,
        first_second: None,
        names: "",
        joints: Vec::new(),
    };
    let mut lines = Lines::new(text);
    let mut moments = Vec::new();
    for message in messages {
        let message = message?;
        let time = log.add(message, builder)?;
        moments.push(Moment { time, line: lines.of(message.text) });
    }
    let top = moments.first().map_or(1, |first| first.line);
    moments.sort_by(|a, b| a.time.total_cmp(&b.time));
    moments.dedup_by_key(|moment| moment.time);

    let joints: Vec<usize> =
        (0..log.series.len()).filter(|&joint| !log.series[joint].is_empty()).collect();
    builder.check_cover(&joints).map_err(|why| Fault::new(top, why))?;
    for Moment { time, line } in moments {
        let values: Vec<f64> =
            joints.iter().map(|&joint| value_at(&log.series[joint], time)).collect();
        builder.push(line, time, &joints, &values)?;
    }
    Ok(())
}

struct Log<'a> {
    /// Each joint's readings, at rising times.
    series: Vec<Vec<Reading>>,
    readings: usize,
    first_second: Option<i64>,
    /// The text of the last message's names, and the joint that each of them is.
    names: &'a str,
    joints: Vec<Option<usize>>,
}

impl<'a> Log<'a> {
    /// Adds a message's readings, and returns its time.
    fn add(&mut self, message: Node<'a>, builder: &mut Builder) -> Result<f64, Fault> {
        let mut members = Members::of(message)?;
        let state = State::of(message, &members)?;
        let header = members.get("header").map(Members::of).transpose()?;
        let time = match header.and_then(|header| header.get("stamp")) {
            Some(stamp) if stamp.is_object() => {
                let stamp = Stamp::of(stamp)?;
                stamp.since(*self.first_second.get_or_insert(stamp.sec))
            }
            Some(stamp) => stamp.parse("a time in seconds")?,
            None => members.take_time(message, builder)?,
        };
        if state.names.text != self.names {
            self.names = state.names.text;
            self.joints.clear();
            for name in names(state.names)? {
                let joint = builder.robot.movable(&name);
                if joint.is_none() {
                    builder.ignore(&name);
                }
                self.joints.push(joint);
            }
        }
        for (joint, value) in self.joints.iter().zip(state.positions) {
            let Some(joint) = *joint else { continue };
            let reading = Reading { time, value: value.parse("a number")? };
            match self.series[joint].last() {
                Some(&last) if last == reading => {}
                Some(last) if time <= last.time => {
                    let name = quoted(&builder.robot.joints[joint].name);
                    return Err(message
                        .fault(format!("the stamp must rise with every value of joint {name}")));
                }
                _ => self.series[joint].push(reading),
            }
        }
        self.readings += self.joints.len().max(1);
        match self.readings <= MAX_VALUES {
            true => Ok(time),
            false => {
                Err(message
                    .fault(format!("the log is over the limit of {MAX_VALUES} joint values")))
            }
        }
    }
}

/// A joint's value on the straight line between two readings. Before and after them all, it rests.
fn value_at(series: &[Reading], time: f64) -> f64 {
    let next = series.partition_point(|reading| reading.time < time);
    let before = series[next.saturating_sub(1)];
    match series.get(next) {
        None => before.value,
        Some(after) if next == 0 || after.time == time => after.value,
        Some(after) => {
            let share = (time - before.time) / (after.time - before.time);
            before.value + (after.value - before.value) * share
        }
    }
}
