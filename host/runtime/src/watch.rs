//! How a caller follows a run, and stops it.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use fumehood_machine::{Channel, Halt, Supervisor};

/// How often a wait asks whether its run has been stopped.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// What the runtime is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Compiling a guest that is not in the cache.
    Compiling,
    /// Running the guest.
    Running,
    /// Running it again from a record.
    Replaying,
    /// Writing the record.
    Storing,
}

/// Follows a run. Its methods are called from the run's thread and from others, and must not block:
/// nothing can enforce a deadline while they do. `()` follows nothing.
pub trait Watch: Send + Sync {
    /// Asked often. Once it is true, the run ends as `cancelled`.
    fn cancelled(&self) -> bool {
        false
    }

    /// A phase has begun.
    fn phase(&self, _phase: Phase) {}

    /// The guest wrote these bytes. Not called in a replay.
    fn output(&self, _channel: Channel, _bytes: &[u8]) {}

    /// The guest used about this much more fuel.
    fn used_fuel(&self, _fuel: u64) {}
}

impl Watch for () {}

/// Passes on all but the guest's output.
pub(crate) struct Quiet(pub(crate) Arc<dyn Watch>);

impl Watch for Quiet {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }

    fn used_fuel(&self, fuel: u64) {
        self.0.used_fuel(fuel);
    }
}

/// What can stop a run from outside: its deadline, and its caller.
#[derive(Clone)]
pub(crate) struct StopSignal {
    pub(crate) deadline: Option<Instant>,
    pub(crate) watch: Arc<dyn Watch>,
}

impl StopSignal {
    /// A signal whose deadline is this long from now.
    pub(crate) fn after(timeout: Duration, watch: Arc<dyn Watch>) -> Self {
        Self { deadline: Instant::now().checked_add(timeout), watch }
    }

    pub(crate) fn check(&self) -> Result<(), Halt> {
        if self.watch.cancelled() {
            Err(Halt::Cancelled)
        } else if self.deadline.is_some_and(|at| Instant::now() >= at) {
            Err(Halt::Timeout)
        } else {
            Ok(())
        }
    }

    /// Why a run that is known to have been stopped was.
    pub(crate) fn reason(&self) -> Halt {
        self.check().err().unwrap_or(Halt::Cancelled)
    }

    /// Does work that cannot be interrupted on a thread of its own, and leaves it behind if the run
    /// is stopped first.
    pub(crate) fn detach<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Halt> {
        let fault = |why: &dyn std::fmt::Display| {
            Halt::Host(format!("the {name} thread failed: {why}").into())
        };
        let (sender, receiver) = channel();
        let thread = std::thread::Builder::new().name(name.into()).stack_size(8 << 20);
        thread.spawn(move || drop(sender.send(work()))).map_err(|error| fault(&error))?;
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(done) => return self.check().map(|()| done),
                Err(RecvTimeoutError::Timeout) => self.check()?,
                Err(crashed) => return Err(fault(&crashed)),
            }
        }
    }
}

/// Lets a run's deadline end a wait that knows only of cancelling.
impl Watch for StopSignal {
    fn cancelled(&self) -> bool {
        self.check().is_err()
    }
}

impl Supervisor for StopSignal {
    fn check(&self) -> Result<(), Halt> {
        self.check()
    }

    fn output(&self, channel: Channel, bytes: &[u8]) {
        self.watch.output(channel, bytes);
    }
}
