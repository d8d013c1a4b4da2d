//! Runs WebAssembly tools in a sandbox, records each run, and replays it bit for bit.
//!
//! ```
//! use std::sync::Arc;
//!
//! use fumehood_record::{Decision, Store};
//! use fumehood_runtime::{Call, Ceiling, Guest, Options, Replayed, Runtime};
//!
//! # let folder = tempfile::tempdir()?;
//! # let database = folder.path().join("empty.mm");
//! # std::fs::write(&database, "$c wff $.")?;
//! # let (store_folder, database) = (folder.path().join("store"), database.display());
//! let store = Arc::new(Store::open(&store_folder)?);
//! let runtime = Runtime::new(Options::default());
//!
//! let mut call = Call::new(Guest::open("metamath")?);
//! call.tool = Some("check".into());
//! call.fields.push(format!("database=@{database}").parse()?);
//! let run = runtime.run(&store, call, Arc::new(()))?;
//! assert_eq!(run.record.result.verdict, Some(Decision::Pass));
//!
//! let replay = runtime.replay(store, run.id, Ceiling::default(), Arc::new(()))?;
//! assert_eq!(replay.status, Replayed::Identical);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod abi;
pub mod apply;
mod call;
#[cfg(test)]
mod conformance;
mod description;
mod desk;
mod diff;
mod embedded;
mod engine;
mod error;
mod execute;
mod explain;
mod fields;
mod fs;
mod guest;
mod host;
mod http;
mod installed;
mod profile;
mod receiver;
mod replay;
mod run;
mod runtime;
mod toolbox;
mod values;
mod watch;
mod workspace;
mod world;

pub use call::{Call, Mount};
pub use description::{Description, GuestKind, Tool};
pub use desk::{Desk, Held, Item, Tree};
pub use diff::{Difference, Part, differences};
pub use error::{Error, Result};
pub use explain::{Denied, describe_event};
pub use fields::{Field, Parameter};
pub use guest::Guest;
pub use http::{Fixtures, HttpGrant, Secret};
pub use installed::Installed;
pub use receiver::{Checked, Expectation};
pub use replay::{Ceiling, FuelCheck, Replay, Replayed};
pub use run::{Report, Run};
pub use runtime::{Options, Runtime};
pub use toolbox::{Logged, Offer, Reply, Session, Sitting, Toolbox};
pub use watch::{Channel, Phase, Watch};
pub use workspace::{Kept, Workspace};
