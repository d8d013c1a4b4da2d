//! Folders that are embedded, so that an installed binary needs no checkout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::Dir;

use crate::error::Result;
use crate::files;

/// The text of each file, by its path.
pub(crate) type Files = BTreeMap<PathBuf, &'static str>;

/// The files of a folder, placed `under` another, less what tools drop in a checkout. A template's
/// name ends in `.in`, which is cut: `cargo package` would leave out a folder with a Cargo.toml.
pub(crate) fn list(folder: &Dir<'static>, under: impl AsRef<Path>) -> Files {
    let mut found = Files::new();
    for entry in folder.entries() {
        let name = entry.path().file_name().unwrap_or_default().to_string_lossy();
        let path = under.as_ref().join(name.trim_end_matches(".in"));
        if name.starts_with('.') || name == "__pycache__" || name == "node_modules" {
            continue;
        }
        match entry.as_dir() {
            Some(inner) => found.extend(list(inner, path)),
            None => {
                found.extend(entry.as_file().and_then(|file| Some((path, file.contents_utf8()?))))
            }
        }
    }
    found
}

/// Copies an embedded folder to a real one.
pub(crate) fn unpack(folder: &Dir<'static>, to: &Path) -> Result<()> {
    list(folder, to).iter().try_for_each(|(path, text)| files::replace(path, text.as_bytes()))
}
