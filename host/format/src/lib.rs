//! Digests, the canonical encoding, records and the reading of bundles, as `docs/internals/format.md` has them.
//!
//! A [`Record`] holds all that is needed to compute a run again, and its hash is the [`RunId`]. A
//! [`Receipt`] holds what differs from one execution to the next. Both name their bulk data by
//! [`BlobRef`], and a [`Source`] gives all three.
//!
//! This crate uses no operating system, so it builds for `wasm32-unknown-unknown`. Programs take its
//! types from `fumehood-record`.

mod blob;
#[doc(hidden)]
pub mod bounded;
#[doc(hidden)]
pub mod bundle;
mod codes;
mod collection;
mod digest;
#[doc(hidden)]
pub mod encoding;
mod error;
mod http;
#[doc(hidden)]
pub mod json;
mod receipt;
mod record;
mod source;
#[cfg(test)]
mod testing;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod units;

pub use blob::{Blob, BlobRef};
#[doc(hidden)]
pub use blob::{CHUNK, Storage};
pub use codes::{Access, Action, Cause, Decision, Denial, Kind, Outcome};
pub use collection::{Collection, Document};
#[doc(hidden)]
pub use digest::ReceiptId;
pub use digest::{BlobId, CollectionId, RunId, TranscriptId};
#[doc(hidden)]
pub use error::Doing;
pub use error::{Error, Result};
pub use http::{Exchange, HttpAnswer, Response};
pub use receipt::{Budget, Receipt};
pub use record::{
    Answer, Called, Callee, Change, Event, Grant, Limits, Lookup, Observed, Paid, Record, Request,
    RunResult,
};
pub use source::Source;
