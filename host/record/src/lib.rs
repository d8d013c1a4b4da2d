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
#[doc(hidden)]
pub mod json;
mod receipt;
mod record;
mod secret;
mod source;
mod store;
#[doc(hidden)]
pub mod terminal;
#[cfg(test)]
mod testing;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod units;

pub use blob::{Blob, BlobRef};
pub use bundle::{Bundle, Exported};
pub use codes::{Access, Action, Cause, Decision, Denial, Kind, Outcome};
pub use collection::Collection;
pub use digest::{BlobId, CollectionId, RunId, TranscriptId};
pub use error::{Error, Result};
pub use receipt::{Budget, Receipt};
pub use record::{Answer, Change, Event, Grant, Limits, Observed, Record, Request, RunResult};
pub use source::Source;
pub use store::{Audit, Collected, Execution, Retention, Store};

use internal::*;

/// For fumehood's own crates. Like all that is hidden from the documentation, it may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::collection::Document;
    pub use crate::http::{Exchange, HttpAnswer, Response};
    pub use crate::record::{Called, Callee, Lookup};
    pub use crate::secret::find_secret;
    pub use crate::store::{Claim, CollectionFiles, Head, Origin, Staging, Steady, UndoFile};
}
