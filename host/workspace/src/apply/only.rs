//! Choosing some of the changes, by path.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fumehood_record::Kind;

use super::hidden::resolved;
use crate::edit::{Edits, Node};
use fumehood_machine::path::ancestors;
use fumehood_runtime::{Error, Result};

/// One way to read a path: it gives the edits that the path then means.
type Reading<'a> = &'a dyn Fn(&Overlay) -> Vec<String>;

/// One overlay's edits, and where they go.
pub(crate) struct Overlay {
    pub(crate) guest: String,
    pub(crate) kind: Kind,
    pub(crate) host: Option<PathBuf>,
    pub(crate) edits: Edits,
    /// The paths of the edits that git ignores.
    pub(crate) ignored: BTreeSet<String>,
}

impl Overlay {
    /// The paths of the edits at or below `wanted`, where the overlay itself is spelt `root`.
    fn matching(&self, root: &Path, wanted: &Path) -> Vec<String> {
        let whole_file = self.kind != Kind::Dir && root.has_root();
        let matches = |path: &&String| {
            (if whole_file { root.to_owned() } else { root.join(path) }).starts_with(wanted)
        };
        let mut paths: Vec<String> = self.edits.keys().filter(matches).cloned().collect();
        // Ignored files are meant only by a path that has no other change.
        if !paths.iter().all(|path| self.ignored.contains(path)) {
            paths.retain(|path| !self.ignored.contains(path));
        }
        paths
    }
}

/// Keeps the edits at or below these paths, and the new folders that those need. Each path is read
/// as it is listed, or else as a guest path, or else as a host path. With no paths, it keeps
/// all that are not ignored.
pub(crate) fn narrow(overlays: &mut [Overlay], only: &[PathBuf]) -> Result<()> {
    if only.is_empty() {
        for Overlay { edits, ignored, .. } in overlays {
            edits.retain(|path, _| !ignored.contains(path));
        }
        return Ok(());
    }
    let mut chosen = vec![BTreeSet::new(); overlays.len()];
    for given in only {
        let listed = given.strip_prefix(".").unwrap_or(given);
        let on_host = host_path(given);
        let readings: [Reading<'_>; 3] = [
            &|overlay| overlay.matching(Path::new(""), listed),
            &|overlay| overlay.matching(Path::new(&overlay.guest), given),
            &|overlay| match (&overlay.host, &on_host) {
                (Some(root), Some(wanted)) => overlay.matching(root, wanted),
                _ => Vec::new(),
            },
        ];
        let mut found = readings.iter().map(|read| overlays.iter().map(read).collect::<Vec<_>>());
        let found = found.find(|paths| paths.iter().any(|paths| !paths.is_empty()));
        let found = found.ok_or_else(|| {
            let message = format!("there is no change at or below {given:?}");
            Error::call(message, "leave out --only and --yes to see the paths")
        })?;
        chosen.iter_mut().zip(found).for_each(|(chosen, paths)| chosen.extend(paths));
    }
    for (overlay, chosen) in overlays.iter_mut().zip(chosen) {
        let made = chosen.iter().filter(|path| overlay.edits[*path].after != Node::Absent);
        let needed: BTreeSet<&str> = made.flat_map(|path| ancestors(path)).collect();
        overlay.edits.retain(|path, edit| {
            chosen.contains(path) || (edit.after == Node::Dir && needed.contains(path.as_str()))
        });
    }
    Ok(())
}

/// The last name is left as it is, since it may be a link that is to change.
fn host_path(given: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(given).ok()?;
    Some(match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => resolved(folder).join(name),
        _ => resolved(&path),
    })
}
