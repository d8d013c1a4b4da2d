//! Runs WebAssembly tools in a sandbox, records each run, and replays it bit for bit.
//!
//! | To | Use |
//! |---|---|
//! | find a tool | [`Guest::open`], or [`Lock::guest`] for one that is pinned or must be signed |
//! | say what it gets and may use | a [`Call`], with [`Mount`]s, [`HttpGrant`]s and a [`Toolbox`] |
//! | run it | [`Runtime::run`]. Keep one runtime: its clones share compiled code across threads |
//! | run many | a [`Batch`], or a [`Transaction`] to store them together |
//! | follow or cancel it | a [`Watch`]; `()` does neither |
//! | check a run | [`Runtime::replay`], [`Runtime::check`] for its verdict, and [`signing`] for who sent it |
//!
//! However a guest ends, even by a trap or at a limit, that is a [`Run`] with an outcome. An
//! [`Error`] means that there was no run, and has a hint for the user.
//!
//! Secrets and the folder of installed guests come from the [`Variables`] in a runtime's [`Options`].
//! The functions that need no runtime, such as [`Guest::open`], use this process's.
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
mod batch;
#[doc(hidden)]
pub mod budget;
mod call;
mod ceiling;
#[cfg(test)]
mod conformance;
mod description;
mod engine;
mod error;
mod execute;
#[doc(hidden)]
pub mod files;
mod guest;
mod host;
mod http;
mod install;
mod live;
mod lock;
mod receiver;
mod replay;
mod run;
mod runtime;
pub mod signing;
mod small_file;
pub mod spec;
mod thin;
mod toolbox;
mod transaction;
mod variables;
mod watch;
mod wit_json;

pub use batch::{Batch, BatchOptions, Finished};
#[doc(hidden)]
pub use call::check_request;
pub use call::{Call, CallReader};
pub use ceiling::Ceiling;
pub use description::fields::{Field, Parameter};
#[doc(hidden)]
pub use description::is_identifier;
pub use description::{Description, GuestKind, Tool};
pub use engine::compiler;
pub use error::{Error, ErrorKind, Result};
pub use files::Mount;
pub use files::hiding::{HiddenAs, HiddenPath};
#[doc(hidden)]
pub use files::own::InstalledFiles;
pub use fumehood_machine::Channel;
#[doc(hidden)]
pub use guest::Roles;
pub use guest::{Guest, Installed};
#[doc(hidden)]
pub use http::tls_config;
pub use http::{Fixtures, HttpGrant, Proxies, Secret};
pub use install::Provenance;
pub use lock::{Lock, Pin};
pub use receiver::{Checked, Expectation};
pub use replay::{FuelCheck, Replay, Replayed};
pub use run::{Denied, Difference, Part, Report, Run, describe_event, differences};
pub use runtime::{Options, Runtime};
pub use spec::{CallSpec, Overrides};
pub use toolbox::{GrantedTool, NetworkAccess, Toolbox, WorkspaceAccess};
pub use transaction::Transaction;
#[doc(hidden)]
pub use transaction::{Shared, ToolWorkspace};
pub use variables::Variables;
pub use watch::{Phase, Watch};
