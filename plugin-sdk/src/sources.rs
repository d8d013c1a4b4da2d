//! This package's own files, from which the `fumehood` command starts and builds projects.

use include_dir::{Dir, include_dir};

pub static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates");
pub static WIT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/wit");
pub static RUST: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src");
pub static RUST_MACROS: &str = fumehood_sdk_macros::source!();
pub static PYTHON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/python/fumehood_sdk");
pub static PYTHON_BUILDER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/python/builder");
pub static JAVASCRIPT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/javascript/sdk");
pub static JAVASCRIPT_BUILDER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/javascript/builder");
