//! All that a guest can see or do: its files, its clock, its random bytes, its processes and its tools.
//!
//! A [`Machine`] is one run's state, and follows the rules of a [`Profile`]. Whatever it needs from
//! outside it asks of a [`World`], and it never knows whether that world is live or recorded. This
//! crate has no engine, thread or clock, so it builds for `wasm32-unknown-unknown`.

#![expect(missing_docs, reason = "only fumehood-runtime uses it, so plain names go without")]

pub mod file;
mod fs;
mod halt;
mod machine;
pub mod path;
pub mod preview1;
pub mod profile;
mod transcript;
mod tree;
mod view;
pub mod world;

pub use fs::Changes;
pub use halt::Halt;
pub use machine::{
    Exit, Handle, HttpHandle, Machine, Process, ProcessId, Recording, RequestHead, Sink, Stdio,
    Stream, Supervisor, ToolCall, Trigger, Word,
};
pub use profile::Profile;
pub use transcript::Channel;
pub use world::World;
