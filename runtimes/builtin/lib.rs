//! The two largest built-in plugins, compressed. They are apart from the others, since a published
//! crate may have only 10 MB.
//!
//! This crate is a part of the `fumehood` command, and has no API that it keeps.

/// The `js` plugin.
pub static JS: &[u8] = include_bytes!("js.wasm.zst");
/// The `shell` plugin.
pub static SHELL: &[u8] = include_bytes!("shell.wasm.zst");
