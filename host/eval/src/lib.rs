//! Runs agents on task packages, and keeps what it takes to derive every score again.
//!
//! [`evaluate`] reads a [`Suite`] from disk and runs its trials. What is stored of a trial is evidence:
//! which runs it consists of. An [`Evaluation`] derives each trial's record from those runs whenever
//! it is read, and refuses evidence that they do not bear out.
//!
//! This crate is a part of the `fumehood` command, and has no API that it keeps.

#![doc(hidden)]

mod audit;
mod completions;
mod describe;
mod documents;
mod evaluate;
mod evaluation;
mod export;
mod journal;
mod merge;
mod names;
mod options;
mod package;
mod place;
mod run;
mod score;
mod timeline;
mod withhold;

use fumehood_runtime::Error;

pub use audit::{Audit, AuditedRun};
pub use describe::Reading;
pub use documents::{Budget, Ending, Finished, Usage};
pub use evaluate::{Caller, Evaluated, evaluate};
pub use evaluation::{Evaluation, Summary};
pub use export::Export;
pub use fumehood_providers::Protocol;
pub use names::{named_evaluation, named_runs};
pub use options::{Options, Shard};
pub use package::Suite;
pub use package::parquet::become_reader_if_asked;
pub use place::{Place, operand};
pub use run::{Brief, Job, Launcher, Progress, Rescored};
pub use timeline::Shown;

/// The label on the receipt of each run that may hold something hidden.
const HIDDEN_LABEL: &str = fumehood_record::ExportPlan::HIDDEN;

/// A time in microseconds since 1970, in RFC 3339 to the second.
pub fn time(microseconds: u64) -> String {
    let time = jiff::Timestamp::from_second((microseconds / 1_000_000).cast_signed());
    time.map_or_else(|_| "unknown".to_owned(), |time| time.to_string())
}

/// An error of the user's, and what to do about it.
fn refuse(message: impl Into<String>, hint: impl Into<String>) -> Error {
    Error::Call { message: message.into(), hint: hint.into() }
}
