//! A trajectory as JSON: ROS's `JointTrajectory`, or an object for each sample.

use serde::Deserialize;

use super::Builder;
use crate::json::Node;
use crate::source::{Fault, Lines};

type Members<'a> = Vec<(String, Node<'a>)>;

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), Fault> {
    let mut reader = Reader { builder, lines: Lines::new(text), names: Vec::new(), columns: None };
    let mut roots = Node::roots(text);
    let Some(first) = roots.next().transpose()? else { return Ok(()) };
    if first.is_array() {
        first.items()?.into_iter().try_for_each(|sample| reader.record(sample))?;
    } else {
        let mut members = first.members()?;
        match (take(&mut members, "joint_names"), take(&mut members, "points")) {
            (Some(names), Some(points)) => reader.points(names, points)?,
            (None, None) => {
                reader.record(first)?;
                return roots.try_for_each(|sample| reader.record(sample?));
            }
            _ => return Err(first.fault("a trajectory needs both `joint_names` and `points`")),
        }
    }
    match roots.next() {
        Some(more) => Err(more?.fault("there is more after the end of the trajectory")),
        None => Ok(()),
    }
}

fn take<'a>(members: &mut Members<'a>, key: &str) -> Option<Node<'a>> {
    let at = members.iter().position(|(name, _)| name == key)?;
    Some(members.remove(at).1)
}

/// A duration as ROS 1 or ROS 2 writes it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Duration {
    #[serde(alias = "secs")]
    sec: i64,
    #[serde(default, alias = "nsecs", alias = "nsec")]
    nanosec: u32,
}

struct Reader<'a, 'b> {
    builder: &'a mut Builder<'b>,
    lines: Lines<'a>,
    /// The last record's joint names, and their columns.
    names: Vec<String>,
    columns: Option<Vec<usize>>,
}

impl Reader<'_, '_> {
    fn points(&mut self, names: Node, points: Node) -> Result<(), Fault> {
        let list: Result<Vec<String>, _> =
            names.items()?.into_iter().map(|name| name.parse("a joint's name")).collect();
        let columns = self.builder.columns(&list?).map_err(|why| names.fault(why))?;
        for point in points.items()? {
            let mut members = point.members()?;
            let time = self.time(point, &mut members)?;
            let positions = take(&mut members, "positions");
            let positions = positions.ok_or_else(|| point.fault("a point needs `positions`"))?;
            let values = numbers(positions.items()?)?;
            self.builder.push(self.lines.of(point.text), time, &columns, &values)?;
        }
        Ok(())
    }

    /// `{"time": 0, "joints": {NAME: VALUE}}`, or `{"time": 0, NAME: VALUE}`.
    fn record(&mut self, sample: Node) -> Result<(), Fault> {
        let mut members = sample.members()?;
        let time = self.time(sample, &mut members)?;
        if let Some(joints) = take(&mut members, "joints") {
            members.extend(joints.members()?);
        }
        let (names, values): (Vec<String>, Vec<Node>) = members.into_iter().unzip();
        let columns = match self.columns.take().filter(|_| names == self.names) {
            Some(same) => same,
            None => self.builder.columns(&names).map_err(|why| sample.fault(why))?,
        };
        self.builder.push(self.lines.of(sample.text), time, &columns, &numbers(values)?)?;
        (self.names, self.columns) = (names, Some(columns));
        Ok(())
    }

    fn time(&self, sample: Node, members: &mut Members) -> Result<f64, Fault> {
        let mut times = members.extract_if(.., |(name, _)| self.builder.is_time(name));
        match (times.next(), times.next()) {
            (Some((_, time)), None) if time.is_object() => {
                let Duration { sec, nanosec } = time.parse("`sec` and `nanosec`")?;
                Ok(sec as f64 + f64::from(nanosec) / 1e9)
            }
            (Some((_, time)), None) => time.parse("a time in seconds"),
            (Some(_), Some(_)) => Err(sample.fault("this sample has two times")),
            (None, _) => Err(sample.fault(
                "expected a sample with a `time`, or a trajectory with `joint_names` and `points`",
            )),
        }
    }
}

fn numbers(nodes: Vec<Node>) -> Result<Vec<f64>, Fault> {
    nodes.into_iter().map(|node| node.parse("a number")).collect()
}
