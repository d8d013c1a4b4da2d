//! The languages that `fumehood install` knows: for each, a folder with its manifest and the code
//! that runs inside it.
//!
//! This crate is a part of the `fumehood` command, and has no API that it keeps.

mod manifest;

use include_dir::{Dir, include_dir};

pub use manifest::{Assembly, Manifest, Package, Registry};

/// The program of the `python` tool, and its description.
pub static PYTHON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/python");

/// What the scientific build of `python` has besides, or in its place.
pub static PYTHON_SCIENTIFIC: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/python-scientific");

/// The files that `cc` adds to the compiler's own, as they lie in /usr.
pub static CC_FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/cc/usr");

/// The component of plugins/cc, compressed.
pub static CC_DRIVER: &[u8] = include_bytes!("cc/cc.wasm.zst");
