//! Gives every tool's alerts the same paths, and the text of their lines.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::{Result, ensure};

use super::MOST_MIB;
use crate::files::{File, Tree, normalise};
use crate::problem::clip;
use crate::sarif::read::{Alert, is_absolute};
use crate::text::{self, Lines};

/// Rewrites each alert's path to start from the root of the project, where that can be told.
///
/// `roots` come off the front. A path that is still not one of the project's takes its longest ending
/// that is: among the files of `source`, or for an absolute path, among those and `others`.
pub(super) fn resolve<'a>(
    alerts: &mut [Alert],
    source: Option<&str>,
    roots: &[String],
    others: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let roots: Vec<String> = roots.iter().map(|root| normalise(root)).collect();
    for path in alerts.iter_mut().filter_map(|alert| alert.file.as_mut()) {
        // A drive comes with a slash before it in a URI, and without one in a path.
        let under = |root: &String| {
            path.trim_start_matches('/')
                .strip_prefix(root.trim_start_matches('/'))?
                .strip_prefix('/')
        };
        if let Some(rest) = roots.iter().filter_map(under).min_by_key(|rest| rest.len()) {
            *path = rest.to_owned();
        }
    }

    let mut files = BTreeMap::new();
    if let Some(source) = source {
        let tree = Tree::at(source)?;
        ensure!(!tree.files.is_empty(), "{source} holds no files");
        files.extend(tree.files.into_iter().map(|file| (file.name.clone(), file)));
    }
    let mut relative: BTreeSet<String> = others.map(str::to_owned).collect();
    relative.extend(alerts.iter().filter_map(|alert| alert.file.clone()));
    relative.retain(|path| !is_absolute(path));
    for path in alerts.iter_mut().filter_map(|alert| alert.file.as_mut()) {
        let later = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        let found = std::iter::once(path.as_str()).chain(later).find(|ending| {
            files.contains_key(*ending) || is_absolute(path) && relative.contains(*ending)
        });
        if let Some(ending) = found {
            *path = ending.to_owned();
        }
    }
    quote(alerts, &files)
}

/// Replaces each snippet with the line as it is in the source, reading each file once.
fn quote(alerts: &mut [Alert], files: &BTreeMap<String, File>) -> Result<()> {
    alerts.sort_by(|a, b| a.file.cmp(&b.file));
    for of_file in alerts.chunk_by_mut(|a, b| a.file == b.file) {
        let Some(file) = of_file[0].file.as_ref().and_then(|name| files.get(name)) else {
            continue;
        };
        let text = text::read(file, MOST_MIB)?;
        let lines = Lines::new(&text);
        for alert in of_file {
            if let Some(line) = alert.lines.and_then(|(first, _)| lines.text(first, first)) {
                alert.snippet = Some(clip(line, 1000));
            }
        }
    }
    Ok(())
}
