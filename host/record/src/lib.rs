//! Run records, the store that keeps them, and the bundles that carry them.
//!
//! A [`Record`] holds all that is needed to compute a run again, and its hash is the [`RunId`]. A
//! [`Receipt`] holds what differs from one execution to the next. Both name their bulk data by
//! [`BlobRef`]. A [`Store`] and a [`Bundle`] are each a [`Source`] of all three.
//!
//! `docs/internals/format.md` specifies the encoding and the bundle. The store's layout is private.

mod bundle;
mod secret;
mod storage;
mod store;
#[doc(hidden)]
pub mod sys;
#[doc(hidden)]
pub mod terminal;
#[cfg(test)]
mod testing;

pub use bundle::{Bundle, ExportOptions, ExportPlan, Exported, ExportedFile};
pub use fumehood_format::{
    Access, Action, Answer, Blob, BlobId, BlobRef, Budget, Called, Callee, Cause, Change,
    Collection, CollectionId, Decision, Denial, Document, Error, Event, Exchange, Grant,
    HttpAnswer, Kind, Limits, Lookup, Observed, Outcome, Paid, Receipt, Record, Request, Response,
    Result, RunId, RunResult, Source, TranscriptId,
};
#[doc(hidden)]
pub use fumehood_format::{bounded, bundle::Omission, json, text, units};
#[doc(hidden)]
pub use secret::find_secret;
pub use store::{Audit, Collected, Execution, Retention, Store};
#[doc(hidden)]
pub use store::{CollectionFiles, CollectionLock, GcGuard, Head, Origin, Staging, UndoFile};
