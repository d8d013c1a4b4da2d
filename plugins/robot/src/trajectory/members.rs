//! The parts that every form of trajectory in JSON has: objects, times and lists.

use serde::Deserialize;

use super::Builder;
use crate::json::Node;
use crate::source::Fault;

/// An object's members, from which a reader takes those that it knows.
pub(super) struct Members<'a>(pub(super) Vec<(String, Node<'a>)>);

impl<'a> Members<'a> {
    pub(super) fn of(object: Node<'a>) -> Result<Self, Fault> {
        object.members().map(Self)
    }

    pub(super) fn get(&self, key: &str) -> Option<Node<'a>> {
        self.0.iter().find(|(name, _)| name == key).map(|&(_, node)| node)
    }

    pub(super) fn take(&mut self, key: &str) -> Option<Node<'a>> {
        let at = self.0.iter().position(|(name, _)| name == key)?;
        Some(self.0.remove(at).1)
    }

    /// Takes a sample's time, in seconds.
    pub(super) fn take_time(&mut self, sample: Node, builder: &Builder) -> Result<f64, Fault> {
        let mut times = self.0.extract_if(.., |(name, _)| builder.is_time(name));
        match (times.next(), times.next()) {
            (Some((_, time)), None) if time.is_object() => Ok(Stamp::of(time)?.since(0)),
            (Some((_, time)), None) => time.parse("a time in seconds"),
            (Some(_), Some(_)) => Err(sample.fault("this sample has two times")),
            (None, _) => Err(sample.fault(
                "expected a sample with a `time`, or a trajectory with `joint_names` and `points`",
            )),
        }
    }
}

/// A time or a duration as ROS 1 or ROS 2 writes it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stamp {
    #[serde(alias = "secs")]
    pub(super) sec: i64,
    #[serde(default, alias = "nsecs", alias = "nsec")]
    nanosec: u32,
}

impl Stamp {
    pub(super) fn of(node: Node) -> Result<Self, Fault> {
        node.parse("`sec` and `nanosec`")
    }

    /// The seconds since a whole second. Those since 1970 would not keep their nanoseconds.
    pub(super) fn since(&self, second: i64) -> f64 {
        self.sec.saturating_sub(second) as f64 + f64::from(self.nanosec) / 1e9
    }
}

pub(super) fn numbers<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Result<Vec<f64>, Fault> {
    nodes.into_iter().map(|node| node.parse("a number")).collect()
}

/// A list's items. `ros2 topic echo` ends a long list with three dots, in place of the rest.
pub(super) fn whole_list(list: Node) -> Result<Vec<Node>, Fault> {
    let items = list.items()?;
    match items.last().filter(|last| last.text == "\"...\"") {
        Some(last) => Err(last.fault("the list is cut short; use `ros2 topic echo --full-length`")),
        None => Ok(items),
    }
}

pub(super) fn names(list: Node) -> Result<Vec<String>, Fault> {
    whole_list(list)?.into_iter().map(Node::name).collect()
}
