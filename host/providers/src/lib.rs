//! All that fumehood knows of models' providers: where they are, how they take a key, and what
//! their servers' words mean.
//!
//! The plugins that talk to models use it, and so does the host, which grants the origin, adds the
//! key and retries. The host asks no guest for any of this, since a guest must not choose which
//! variable is sent where.
//!
//! This crate is a part of the `fumehood` command, and has no API that it keeps.

#![doc(hidden)]

mod complaint;
mod finish;
mod protocol;
mod retry;
mod route;
mod thinking;

pub use complaint::{Cause, Complaint, read_body};
pub use finish::Finish;
pub use protocol::Protocol;
pub use retry::is_worth_retrying;
pub use route::{Misroute, Route, key_variable};
pub use thinking::split_thinking;
