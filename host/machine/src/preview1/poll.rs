//! `poll_oneoff`. Only pipes and processes can be waited for, besides the clock.

use fumehood_format::Kind;

use super::process::{LAST_CLOCK, REALTIME};
use super::{Memory, handle};
use crate::file::{Errno, Result};
use crate::machine::{Handle, Machine, Trigger};
use crate::profile::MAX_HANDLES;

const SUBSCRIPTION: usize = 48;
const CLOCK: u8 = 0;
const READ: u8 = 1;
const WRITE: u8 = 2;
const ABSOLUTE: u64 = 1;
const HANGUP: u64 = 1;

pub fn poll_oneoff(
    machine: &mut Machine,
    memory: &mut Memory<'_>,
    (subscriptions, events, count, out): (u32, u32, u32, u32),
) -> Result<()> {
    if !(1..=MAX_HANDLES).contains(&(count as usize)) {
        return Err(Errno::Invalid.into());
    }
    let (mut triggers, mut answers) = (Vec::new(), Vec::new());
    let bytes = memory.slice(subscriptions, SUBSCRIPTION * count as usize)?;
    for subscription in bytes.chunks_exact(SUBSCRIPTION) {
        let (words, _) = subscription.as_chunks::<8>();
        let word = |index: usize| u64::from_le_bytes(words[index]);
        let (kind, target) = (word(1) as u8, word(2) as u32);
        let (trigger, [bytes, flags]) = match kind {
            CLOCK => (
                Trigger::Time(deadline(machine, target, word(3), word(5) & ABSOLUTE != 0)?),
                [0, 0],
            ),
            READ | WRITE => readiness(machine, target, kind)?,
            _ => return Err(Errno::Invalid.into()),
        };
        triggers.push(trigger);
        // User data; no error, and the kind; the bytes that are ready; flags.
        answers.push([word(0), u64::from(kind) << 16, bytes, flags].map(u64::to_le_bytes));
    }
    let ready = machine.wait(&triggers)?;
    let fired: Vec<[u8; 8]> = ready.iter().flat_map(|&index| answers[index as usize]).collect();
    memory.write(events, fired.as_flattened())?;
    memory.write_size(out, ready.len())
}

fn deadline(machine: &Machine, clock: u32, time: u64, absolute: bool) -> Result<u64> {
    match clock {
        _ if clock > LAST_CLOCK => Err(Errno::Invalid.into()),
        _ if !absolute => Ok(machine.end_of_timeout(time)),
        REALTIME => Ok(machine.clock.at_wall_time(time)),
        _ => Ok(time),
    }
}

/// What a descriptor waits for, then how many bytes are ready and the event's flags.
fn readiness(machine: &mut Machine, fd: u32, kind: u8) -> Result<(Trigger, [u64; 2])> {
    let (node, position) = match (handle(machine, fd)?, kind) {
        (Handle::Input(stream), READ) => return Ok((stream.trigger(), [1, 0])),
        (Handle::Output(sink), WRITE) => return Ok((sink.trigger(), [1, 0])),
        (Handle::Process(process), READ) => return Ok((Trigger::Ended(*process), [1, 0])),
        (Handle::Descriptor(opened), _) => (opened.node, opened.cursor.position),
        _ => return Err(Errno::BadDescriptor.into()),
    };
    let stat = machine.stat(node);
    match stat.size.saturating_sub(position) {
        _ if stat.kind != Kind::File => Err(Errno::BadDescriptor.into()),
        _ if kind == WRITE => Ok((Trigger::Now, [1, 0])),
        0 => Ok((Trigger::Now, [0, HANGUP])),
        left => Ok((Trigger::Now, [left, 0])),
    }
}
