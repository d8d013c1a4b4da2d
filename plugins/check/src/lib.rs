//! The verifiers that most tasks need. `docs/plugins/check.md` states their rules and limits.
//!
//! Each module is one tool, with its input. They share `data`, which reads both sides of a check,
//! and `fault`, which keeps a wrong artifact (a `fail`) apart from a wrong task (an error).
//!
//! Every call is a fresh instance, so nothing here builds a table or compiles a pattern up front.

mod answer;
#[cfg(target_family = "wasm")]
#[expect(unsafe_code, reason = "an allocator")]
mod arena;
mod conservation;
mod controls;
mod data;
mod exact;
mod fault;
mod graph;
mod number;
mod numeric;
mod schema;
mod units;

pub use answer::{Answer, Kind, answer};
pub use conservation::{Conservation, conservation};
pub use controls::{Controls, controls};
pub use exact::{Compare, Exact, exact};
pub use graph::{Graph, graph};
pub use numeric::{Numeric, numeric};
pub use schema::{Schema, schema};
pub use units::{Units, units};
