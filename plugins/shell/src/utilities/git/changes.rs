//! The files in which the workspace differs from the user's folder.

use std::io;
use std::path::Path;

use fumehood_sdk::fs::{self, Kind};

use super::{ORIGINAL, WORKSPACE, unsaved};
use crate::call::{Result, at};
use crate::files::{self, join};
use crate::pattern;

/// A JSON array of the paths that earlier calls changed, except those that git ignores.
const CHANGED: &str = "/changed";

pub(super) struct Change {
    /// Its path in the workspace.
    pub(super) path: String,
    pub(super) old: Option<Version>,
    pub(super) new: Option<Version>,
}

#[derive(PartialEq)]
pub(super) struct Version {
    /// As git writes it.
    pub(super) mode: &'static str,
    pub(super) content: Vec<u8>,
}

/// The changes to the files that `specs` name from `folder`, or else to all, in order of path.
pub(super) fn below(folder: &Path, specs: &[String]) -> Result<Vec<Change>> {
    let list = fs::read(CHANGED)
        .map_err(|_| "there is no workspace here, so there are no changes to show")?;
    let listed: Vec<String> =
        serde_json::from_slice(&list).map_err(|error| format!("{CHANGED}: {error}"))?;
    let glob = |spec: &String| pattern::glob(&files::resolve(folder, spec), false);
    let globs = specs.iter().map(glob).collect::<Result<Vec<_>>>()?;
    let is_named = |path: &String| {
        let whole = join(WORKSPACE, path);
        let mut ancestors =
            Path::new(&whole).ancestors().map(|one| one.as_os_str().as_encoded_bytes());
        globs.is_empty() || ancestors.any(|one| globs.iter().any(|glob| glob.is_match(one)))
    };
    let mut paths = unsaved::paths().map_err(at(WORKSPACE))?;
    paths.extend(listed);
    let mut changes = Vec::new();
    for path in paths.into_iter().filter(is_named) {
        let old = version(ORIGINAL, &path).map_err(at(&path))?;
        let new = version(WORKSPACE, &path).map_err(at(&path))?;
        if old != new {
            changes.push(Change { path, old, new });
        }
    }
    Ok(changes)
}

fn version(root: &str, path: &str) -> io::Result<Option<Version>> {
    let path = join(root, path);
    Ok(match fs::symlink_metadata(&path).map(|found| found.kind) {
        Ok(Kind::Symlink) => {
            Some(Version { mode: "120000", content: fs::read_link(&path)?.into() })
        }
        Ok(Kind::File) => {
            let mode = if fs::is_executable(&path)? { "100755" } else { "100644" };
            Some(Version { mode, content: fs::read(&path)? })
        }
        _ => None,
    })
}
