//! Trial records, and all that is computed from them. Nothing here runs a guest or opens a store.
//!
//! An [`Evaluation`] comes from the harness, or is [`read`] from a file. A [`Report`] analyses one,
//! and a [`Comparison`] two. Each serialises to its JSON, and is [`Render`]ed in the other forms.
//!
//! Modules depend one way: `stats` and `figures` compute and have no wording, `report` and `compare`
//! gather figures and warn of them, and `render` sets the result.
//!
//! This crate is a part of the `fumehood` command, and has no API that it keeps.

#![doc(hidden)]

mod compare;
mod evaluation;
mod export;
mod figures;
mod measures;
mod read;
mod render;
mod report;
mod stats;
#[cfg(test)]
mod tests;
pub mod text;
pub mod timeline;
mod trace;
mod trial;
mod words;

pub use compare::{Comparison, Gate};
pub use evaluation::{Evaluation, Exclusion, Layer, Settings, Task};
pub use export::{atif_files, inspect_log};
pub use figures::Quantity;
pub use measures::{Citation, Leak, Measures, Support};
pub use read::{MAX_FILE, MAX_STREAM, ReadError, read};
pub use render::{Format, Render};
pub use report::{NO_CALLS, Options, Replayed, Report, called_no_tool};
pub use trace::{Call, Event, ReplyFault, Sent, Speaker, Spent, Step, Trace, Unauthorised};
pub use trial::{Check, FailedCase, Failure, Milestone, Role, Trial, Verdict, Withheld};
