//! The host's half of the meter: all that depends on wasmtime.

mod compile;
mod counters;
mod mirror;
mod prologue;
mod store;

pub use compile::{configure, native_stack, precompile};
pub use counters::{Counters, Reason};
pub use store::{MeteredStore, add_to_linker};
