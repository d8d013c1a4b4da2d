//! Trial records, and all that is computed from them. Nothing here runs a guest or opens a store.

mod evaluation;
mod trace;
mod trial;

pub use evaluation::{Evaluation, Exclusion, Layer, Settings, Task};
pub use trace::{Call, Event, Sent, Speaker, Spent, Step, Trace, Unauthorised};
pub use trial::{Check, Failure, Milestone, Role, Trial, Verdict};
