//! Waiting for the first of several pipes, processes and timers.

use std::time::Duration;

use super::{Child, PipeReader, PipeWriter};
use crate::sys;

/// Something that can be waited for. Drop it before the pipe or the process that it is about.
pub struct Event(sys::Event);

impl Event {
    /// The pipe has bytes to read, or has met its end.
    pub fn readable(pipe: &PipeReader) -> Self {
        Self(sys::Event::readable(&pipe.0))
    }

    /// The pipe has room for a write, or has lost its readers.
    pub fn writable(pipe: &PipeWriter) -> Self {
        Self(sys::Event::writable(&pipe.0))
    }

    /// The process has ended.
    pub fn ended(child: &Child) -> Self {
        Self(sys::Event::ended(&child.process))
    }

    /// This much time has passed on the run's clock.
    pub fn after(duration: Duration) -> Self {
        Self(sys::Event::after(duration))
    }
}

/// Waits until at least one of the events has happened, and returns the indices of all that have.
///
/// ```
/// use std::time::Duration;
///
/// use fumehood_sdk::process::{self, Event};
///
/// let late = Event::after(Duration::from_secs(60));
/// let soon = Event::after(Duration::from_millis(1));
/// assert_eq!(process::wait_for_any(&[&late, &soon]), [1]);
/// ```
///
/// # Panics
///
/// If there are no events.
pub fn wait_for_any(events: &[&Event]) -> Vec<usize> {
    assert!(!events.is_empty(), "there is nothing to wait for");
    sys::wait_for_any(&Vec::from_iter(events.iter().map(|event| &event.0)))
}
