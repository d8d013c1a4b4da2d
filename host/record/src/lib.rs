//! Run records, the store that keeps them, and the bundles that carry them.
//!
//! A [`Record`] holds all that is needed to compute a run again, and its hash is the [`RunId`]. A
//! [`Receipt`] holds what differs from one execution to the next. Both name their bulk data by
//! [`BlobRef`]. A [`Store`] and a [`Bundle`] are each a [`Source`] of all three.
//!
//! `docs/format.md` specifies the encoding and the bundle. The store's layout is private.

mod blob;
mod bundle;
mod codes;
mod collection;
mod digest;
mod encoding;
mod error;
mod hashing;
mod http;
pub mod json;
mod receipt;
mod record;
mod source;
mod store;
#[cfg(test)]
mod testing;
pub mod text;
pub mod units;

pub use blob::{Blob, BlobRef};
pub use bundle::{Bundle, Exported};
pub use codes::{Access, Action, Cause, Decision, Denial, Kind, Outcome};
pub use collection::{Collection, Document};
pub use digest::{BlobId, CollectionId, RunId, TranscriptId};
pub use error::{Error, Result};
pub use http::{Exchange, HttpAnswer, Response};
pub use receipt::{Budget, Receipt};
pub use record::{
    Answer, Called, Callee, Change, Event, Grant, Limits, Lookup, Observed, Record, Request,
    RunResult,
};
pub use source::Source;
pub use store::{
    Audit, Claim, Collected, CollectionFiles, Execution, Head, Origin, Retention, Staging, Steady,
    Store, UndoFile,
};
