//! The run's virtual clock. It starts at a recorded instant, steps on each read and jumps on sleep.
//!
//! ```
//! use std::time::Duration;
//!
//! use fumehood_sdk::clock;
//!
//! let start = clock::now();
//! clock::sleep(Duration::from_millis(2));
//! assert!(clock::now() > start);
//! ```

use std::time::Duration;

use crate::sys;

/// The time since 1970-01-01T00:00:00Z.
pub fn now() -> Duration {
    sys::now()
}

/// Moves the clock on. In the sandbox no real time passes.
pub fn sleep(duration: Duration) {
    sys::sleep(duration);
}
