//! Runs WebAssembly tools in a sandbox, records each run, and replays it bit for bit.
//!
//! | To | Use |
//! |---|---|
//! | find a tool | [`Guest::open`], or [`Lock::guest`] for one that is pinned or must be signed |
//! | say what it gets and may use | a [`Call`], with [`Mount`]s, [`HttpGrant`]s and a [`Toolbox`] |
//! | run it | [`Runtime::run`]. Keep one runtime: its clones share compiled code across threads |
//! | run many | a [`Batch`] |
//! | follow or cancel it | a [`Watch`]; `()` does neither |
//! | check a run | [`Runtime::replay`], [`Runtime::check`] for its verdict, and [`signing`] for who sent it |
//!
//! However a guest ends, even by a trap or at a limit, that is a [`Run`] with an outcome. An
//! [`Error`] means that there was no run, and has a hint for the user.
//!
//! # Running a verifier
//!
//! ```
//! use std::sync::Arc;
//!
//! use fumehood_record::{Decision, Store};
//! use fumehood_runtime::{Call, Ceiling, Guest, Options, Replayed, Runtime};
//!
//! # let folder = tempfile::tempdir()?;
//! # let database = folder.path().join("tiny.mm");
//! # std::fs::write(&database, "$c wff $. ax $a wff $. th $p wff $= ax $.")?;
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
//!
//! # Stopping a guest, and sending its run to someone else
//!
//! ```
//! use std::sync::Arc;
//!
//! use fumehood_record::{Bundle, Outcome, Store};
//! use fumehood_runtime::signing::{self, PrivateKey};
//! use fumehood_runtime::{Call, Ceiling, Guest, Options, Replayed, Runtime};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (store_folder, file) = (folder.path().join("store"), folder.path().join("spin.fume"));
//! let store = Store::open(&store_folder)?;
//! let runtime = Runtime::new(Options::default());
//!
//! let spin = r#"(module (memory (export "memory") 1) (func (export "_start") (loop br 0)))"#;
//! let mut call = Call::new(Guest::from_bytes("spin.wat", spin.into())?);
//! call.budget.fuel = 1_000_000;
//! let run = runtime.run(&store, call, Arc::new(()))?;
//! assert_eq!(run.record.result.outcome, Outcome::OutOfFuel);
//!
//! let key = PrivateKey::generate()?;
//! Bundle::export(&store, &[run.id], &[], &file)?;
//! signing::sign_bundle(&file, &key)?;
//!
//! // The receiver needs only the file and the public key.
//! let (bundle, _) = signing::open_bundle(&file, Bundle::DEFAULT_LIMIT, &[key.public()])?;
//! let replay = runtime.replay(Arc::new(bundle), run.id, Ceiling::default(), Arc::new(()))?;
//! assert_eq!(replay.status, Replayed::Identical);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod abi;
mod apply;
mod batch;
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
mod lock;
mod overrides;
mod profile;
mod receiver;
mod replay;
mod reuse;
mod run;
mod runtime;
pub mod signing;
mod small_file;
mod toolbox;
mod values;
mod watch;
mod workspace;
mod world;

pub use batch::{Batch, BatchOptions, Finished};
pub use call::{Call, Mount};
pub use description::{Description, GuestKind, Tool};
pub use engine::compiler;
pub use error::{Error, Result};
pub use explain::Denied;
pub use fields::Field;
pub use guest::Guest;
pub use http::{Fixtures, HttpGrant, Proxies, Secret};
pub use lock::Lock;
pub use receiver::{Checked, Expectation};
pub use replay::{Ceiling, FuelCheck, Replay, Replayed};
pub use run::{Report, Run};
pub use runtime::{Options, Runtime};
pub use toolbox::Toolbox;
pub use watch::{Channel, Phase, Watch};
pub use world::{HiddenAs, HiddenPath};

use internal::*;

/// For fumehood's own crates. Like all that is hidden from the documentation, it may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::apply::{Apply, Conflict, Out, Plan, Selection, Status, Step};
    pub use crate::desk::{Desk, Held, Item, Tree};
    pub use crate::diff::{Difference, Part, differences};
    pub use crate::explain::describe_event;
    pub use crate::fields::Parameter;
    pub use crate::installed::{Installed, Provenance};
    pub use crate::lock::Pin;
    pub use crate::overrides::Overrides;
    pub use crate::toolbox::{Logged, Offer, Reply, Session, Sitting};
    pub use crate::workspace::{Kept, Workspace};
    pub use crate::world::is_credential;
}
