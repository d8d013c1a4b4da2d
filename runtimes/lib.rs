//! The languages that `fumehood install` knows: for each, a folder with its manifest and the code
//! that runs inside it.
//!
//! This crate is a part of the `fumehood` command, and has no API that it keeps.

mod manifest;

use include_dir::{Dir, include_dir};

pub use manifest::{Assembly, Manifest, Package, Registry};

/// The program of the `python` tool, and its description.
pub static PYTHON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/python");
