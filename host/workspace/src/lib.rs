//! Gives an agent tools over a private copy of a folder, and writes its changes back when the user says so.
//!
//! | To | Use |
//! |---|---|
//! | keep changes from call to call, and from process to process | a [`Workspace`] |
//! | call a toolbox's tools in one, within a budget | a [`Session`] |
//! | write a workspace's changes, or a run's, to the host | [`Apply`] |
//! | copy the files that a run left in `/out` | [`Out`] |
//!
//! ```
//! use std::sync::Arc;
//!
//! use fumehood_record::Store;
//! use fumehood_runtime::{Guest, Options, Overrides, Runtime, Toolbox, Watch};
//! use fumehood_workspace::{Apply, Approval, Selection, Session, Workspace};
//!
//! # let temporary = tempfile::tempdir()?;
//! # let (store_folder, project) = (temporary.path().join("store"), temporary.path().join("project"));
//! # std::fs::create_dir(&project)?;
//! let store = Store::open(&store_folder)?;
//! let runtime = Runtime::new(Options::default());
//! let watch: Arc<dyn Watch> = Arc::new(());
//!
//! let mut toolbox = Toolbox::default();
//! toolbox.add(Guest::open("files")?)?;
//! let workspace = Workspace::open(&store, Some(&project), None)?;
//! let session = Session::new(&runtime, toolbox, &workspace, Overrides::default(), &watch)?;
//! session.call("files_write", r#"{"path": "a.txt", "content": "hi"}"#, Approval::NotAsked, watch)?;
//! assert!(!project.join("a.txt").exists());
//!
//! Apply::prepare_workspace(&runtime, &workspace, &Selection::default())?.write(&())?;
//! assert_eq!(std::fs::read_to_string(project.join("a.txt"))?, "hi");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod apply;
mod edit;
mod mounts;
mod session;
mod snapshot;
mod undo_log;
mod workspace;

pub use apply::{Apply, Conflict, Out, Plan, Selection, Status, Step};
pub use mounts::ChangeOutcome;
#[doc(hidden)]
pub use mounts::{CHANGED, MOUNT, ORIGINAL};
pub use session::{Approval, Reply, Session};
#[doc(hidden)]
pub use session::{CallLogEntry, TrialSetting};
#[doc(hidden)]
pub use snapshot::{SnapshotWorkspace, apply_changes, without_excluded};
pub use workspace::Workspace;
