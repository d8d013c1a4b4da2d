//! Gives a run's processes their turns on this thread, in the order that the machine decides.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use fumehood_machine::{Halt, ProcessId};
use fumehood_record::{Cause, Outcome};

use super::ending::{Ended, Ending};
use super::process::{Role, run_process};
use super::{Failure, Loader, Plan};
use crate::Error;
use crate::engine::Ready;
use crate::host::Running;

type Process<'a> = Pin<Box<dyn Future<Output = Ended> + 'a>>;

/// Runs the first process and all that it starts, until the run ends. `setup_fuel` gets what the
/// first one's instantiation used, once that is over.
pub(super) fn run(
    running: &Arc<Running>,
    guest: Ready,
    plan: &Plan<'_>,
    setup_fuel: &Cell<Option<u64>>,
    load: Loader<'_>,
) -> Result<Ending, Failure> {
    let first: Process<'_> =
        Box::pin(run_process(running, guest, plan, Role::First { setup_fuel }));
    let mut processes = BTreeMap::from([(ProcessId::FIRST, first)]);
    let ending_of = |ended| Ending::of(ended, running, plan, setup_fuel.get().is_some());
    loop {
        let id = running.machine().process.id;
        let process = match processes.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let (program, stack) =
                    running.machine().process.program.take().expect("it has not begun");
                let ready = match load(program) {
                    Err(Error::Cancelled) => {
                        return ending_of(Ended::by(running.progress.stop.reason()));
                    }
                    loaded => loaded?,
                };
                new.insert(Box::pin(run_process(running, ready, plan, Role::Started { stack })))
            }
        };
        let mut goes_on = Ok(());
        if let Poll::Ready(ended) = process.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            let ending = ending_of(ended)?;
            if id == ProcessId::FIRST || ends_the_run(&ending, running) {
                return Ok(ending);
            }
            goes_on = running.machine().end_process(ending.outcome, ending.cause, ending.exit_code);
        }
        let passed: Result<(), Halt> = goes_on.and_then(|()| running.machine().next_turn());
        if let Err(halt) = passed {
            return ending_of(Ended::by(halt));
        }
        processes.retain(|id, _| running.machine().is_alive(*id));
    }
}

/// Whether a started process has met a limit of the whole run's. Its starter survives all else.
fn ends_the_run(ending: &Ending, running: &Running) -> bool {
    match (ending.outcome, ending.cause) {
        _ if ending.reached => true,
        (Outcome::Quota, Some(Cause::Handles | Cause::Transfer)) => false,
        (Outcome::Quota | Outcome::Timeout | Outcome::Cancelled, _) => true,
        (Outcome::OutOfFuel, _) => running.machine().fuel_used().1,
        _ => false,
    }
}
