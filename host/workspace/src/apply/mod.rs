//! Writing what a guest made to the host: [`Apply`] for a run's overlays or a workspace, and
//! [`Out`] for a run's `/out`.
//!
//! Both turn a record's changes into edits, compare those with the host to get a [`Plan`], and write
//! the plan. A record is untrusted here. Every host operation names one entry of a folder handle
//! that was reached from the target without following a link.

mod commit;
mod copies;
mod draft_names;
mod drafts;
mod hidden;
mod keeper;
mod links;
mod logging;
mod merge;
mod only;
mod out;
mod overlays;
mod patch;
mod plan;
mod status;
mod step;
mod target;
#[cfg(test)]
mod tests;
mod uncover;
mod workspace;
mod workspace_keeper;
mod write;

pub use out::Out;
pub use overlays::{Apply, Selection};
pub use plan::Plan;
use status::Skip;
pub use status::{Conflict, Status};
pub use step::Step;
pub(crate) use workspace::look;
