//! A plugin's life before it is run: starting, building, testing, sharing and installing it.
//!
//! This crate is a part of the `fumehood` command, and has no API that it keeps.

#![doc(hidden)]

mod archive;
mod assembly;
pub mod build;
mod embedded;
mod environment;
mod error;
mod files;
pub mod install;
mod interfaces;
pub mod lock;
mod program;
mod project;
pub mod publish;
mod python;
mod registry;
mod runtimes;
pub mod scaffold;
mod scientific;
mod source;
pub mod test;
mod web;

pub use environment::{Environment, Progress};
pub use files::replace;
pub use interfaces::Interfaces;
pub use project::{Language, Project};
pub use source::Source;
pub use web::Network;
