//! The templates, SDKs and builders of `plugin-sdk/`, so that an installed binary needs no checkout.

use std::path::Path;

use anyhow::Result;

use super::files;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The files under an embedded folder, each by its path from there and with its text. A template's
/// name ends in `.in`, which is dropped: `cargo package` would leave out a folder with a Cargo.toml.
pub(super) fn under(folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(move |(path, text)| {
        let path = path.strip_prefix(folder)?.strip_prefix('/')?;
        Some((path.strip_suffix(".in").unwrap_or(path), *text))
    })
}

/// Copies an embedded folder to a real one.
pub(super) fn unpack(folder: &str, to: &Path) -> Result<()> {
    under(folder).try_for_each(|(path, text)| files::replace(&to.join(path), text.as_bytes()))
}
