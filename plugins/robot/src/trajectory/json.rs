//! A trajectory as JSON: a plan, a log of joint states, or an object for each sample.

use std::iter;

use super::columns::Picked;
use super::members::{Members, numbers};
use super::{Builder, plans, states};
use crate::json::Node;
use crate::source::{Fault, Lines};

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), Fault> {
    let mut roots = Node::roots(text);
    let Some(first) = roots.next().transpose()? else { return Ok(()) };
    if first.is_array() {
        let items = first.items()?;
        if !items.is_empty() && plans::is_plan(items[0])? {
            plans::read(first, text, builder)?;
        } else {
            samples(items.into_iter().map(Ok), text, builder)?;
        }
    } else if plans::is_plan(first)? {
        plans::read(first, text, builder)?;
    } else {
        return samples(iter::once(Ok(first)).chain(roots), text, builder);
    }
    match roots.next() {
        Some(more) => {
            Err(more?.fault("there is more after the end of the trajectory; keep only one"))
        }
        None => Ok(()),
    }
}

fn samples<'a>(
    nodes: impl Iterator<Item = Result<Node<'a>, Fault>>,
    text: &str,
    builder: &mut Builder,
) -> Result<(), Fault> {
    let mut nodes = nodes.peekable();
    if let Some(Ok(first)) = nodes.peek()
        && states::State::is_in(&Members::of(*first)?)
    {
        return states::read(nodes, text, builder);
    }
    let mut records = Records { builder, lines: Lines::new(text), names: Vec::new(), picked: None };
    nodes.try_for_each(|sample| records.add(sample?))
}

/// Reads `{"time": 0, "joints": {NAME: VALUE}}` and `{"time": 0, NAME: VALUE}`.
struct Records<'a, 'b> {
    builder: &'a mut Builder<'b>,
    lines: Lines<'a>,
    /// The last record's names, and the joints among them.
    names: Vec<String>,
    picked: Option<Picked>,
}

impl Records<'_, '_> {
    fn add(&mut self, sample: Node) -> Result<(), Fault> {
        let mut members = Members::of(sample)?;
        let time = members.take_time(sample, self.builder)?;
        if let Some(joints) = members.take("joints") {
            for (name, value) in joints.members()? {
                self.builder.robot.joint(&name).map_err(|why| value.fault(why))?;
                members.0.push((name, value));
            }
        }
        let (names, values): (Vec<String>, Vec<Node>) = members.0.into_iter().unzip();
        let picked = match self.picked.take().filter(|_| names == self.names) {
            Some(same) => same,
            None => self.builder.pick(&names).map_err(|why| sample.fault(why))?,
        };
        let values = numbers(picked.places.iter().map(|&place| values[place]))?;
        self.builder.push(self.lines.of(sample.text), time, &picked.joints, &values)?;
        self.names = names;
        self.picked = Some(picked);
        Ok(())
    }
}
