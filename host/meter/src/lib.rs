//! Rewrites a WebAssembly guest so that it counts its own fuel and stack.
//!
//! The rules and prices are in `docs/internals/metering.md`. To run a guest under them:
//!
//! 1. Make an engine from a [`configure`]d `Config`.
//! 2. [`precompile`] the guest, and load the result as a `Module` or a `Component`.
//! 3. Put a store and new [`Counters`] in a [`MeteredStore`].
//! 4. Instantiate a module with [`MeteredStore::instantiate`], or a component with a linker that
//!    has been through [`add_to_linker`].
//! 5. In every host call, stop the guest if [`Counters::charge`] fails. When it has ended in any
//!    way, ask [`Counters::reason`] first.

mod error;
mod host;
mod page;
mod prices;
mod rewrite;

pub use error::Error;
pub use host::{
    Counters, MeteredStore, Reason, add_to_linker, configure, native_stack, precompile,
};
pub use rewrite::{FEATURES, rewrite};

/// The version of the code that [`rewrite`] generates, for the key of a cache of compiled code.
///
/// It changes whenever that code does. What a guest computes and is charged stays the same.
pub const VERSION: u32 = 2;
