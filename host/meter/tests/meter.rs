//! Tests of the meter.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

#[path = "meter/atomics.rs"]
mod atomics;
#[path = "meter/components.rs"]
mod components;
#[path = "meter/differential.rs"]
mod differential;
#[path = "meter/exceptions.rs"]
mod exceptions;
#[path = "meter/generated.rs"]
mod generated;
#[path = "meter/guest.rs"]
mod guest;
#[path = "meter/limits.rs"]
mod limits;
#[path = "meter/nans.rs"]
mod nans;
#[path = "meter/refusals.rs"]
mod refusals;
#[path = "meter/vectors.rs"]
mod vectors;
