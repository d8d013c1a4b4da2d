//! The code that runs inside each language that `fumehood install` knows, a folder for each.
//!
//! This crate is a part of the `fumehood` command, and has no API that it keeps.

use include_dir::{Dir, include_dir};

/// The program of the `python` tool, and its description.
pub static PYTHON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/python");
