//! The `diff` tool.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::fs::{self, Entry, Kind};
use fumehood_sdk::{Context, Result, bail, input, output, tool};
use page::Next;

use crate::walk::Walk;
use crate::{lookalike, path, text, unified};

/// The user's own folder, and the JSON list of the workspace's paths that differ from it.
const ORIGINAL: &str = "/original";
const CHANGED: &str = "/changed";
const MAX_COMPARED: u64 = 16 << 20;

#[input]
struct Diff {
    /// Show only the changes to this file or folder.
    path: Option<String>,
    /// Compare the file at path with this file instead.
    other: Option<String>,
    /// From `next`.
    #[serde(default)]
    offset: usize,
}

#[output]
struct Difference {
    /// Empty if nothing differs.
    #[schemars(extend("x-text" = true))]
    diff: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<Next>,
}

/// Shows the workspace's changes so far as a unified diff, or compares two files.
#[tool(read_only)]
fn diff(input: Diff) -> Result<Difference> {
    let path = input.path.as_deref().map(lookalike::find).transpose()?;
    let mut out = String::new();
    match (path, input.other) {
        (None, Some(_)) => bail!("other needs path, the file to compare it with"),
        (Some(path), Some(other)) => {
            let other = lookalike::find(&other)?;
            let (old, new) = (text::load(&path, MAX_COMPARED)?, text::load(&other, MAX_COMPARED)?);
            unified::write(&mut out, (&path, Some(&old)), (&other, Some(&new)));
        }
        (path, None) => {
            let mut trees = Trees::default();
            for path in trees.changed(path.as_deref().unwrap_or("."))? {
                if let Err(error) = trees.compare(&mut out, &path) {
                    out.push_str(&format!("Changed, but not compared: {error}\n"));
                }
                if page::is_full(out.len(), input.offset) {
                    break;
                }
            }
        }
    }
    let (diff, next) = page::at(&out, input.offset)?;
    Ok(Difference { diff, next })
}

/// The original folder and the workspace, with the listings that were read so far.
#[derive(Default)]
struct Trees {
    listings: BTreeMap<String, Vec<Entry>>,
}

impl Trees {
    /// The changed paths at or below `scope`, with all that was in a folder that went. The list
    /// itself has what a new folder holds.
    fn changed(&mut self, scope: &str) -> Result<BTreeSet<String>> {
        let list = fs::read(CHANGED)
            .context("there is no workspace here; give path and other to compare two files")?;
        let listed: BTreeSet<String> = serde_json::from_slice(&list).context(CHANGED)?;
        let scope = &self.scope(scope)?;
        let mut paths = BTreeSet::new();
        for path in listed {
            // A path that is there already came with a whole folder.
            if !paths.insert(path.clone()) {
                continue;
            }
            if self.kinds(&path).is_ok_and(|kinds| kinds.map(is_folder) == [true, false]) {
                let inside = Walk::new(&path::join(ORIGINAL, &path), usize::MAX);
                let inside = inside.into_iter().flatten();
                paths.extend(
                    inside.filter_map(|found| Some(path::below(&found.path, ORIGINAL)?.into())),
                );
            }
        }
        paths.retain(|path| path::below(path, scope).is_some());
        Ok(paths)
    }

    /// The path that is meant by one that the workspace has, or once had.
    fn scope(&mut self, asked: &str) -> Result<String> {
        if asked == "." || self.kinds(asked)? != [None, None] {
            return Ok(asked.to_owned());
        }
        let original = lookalike::find(&path::join(ORIGINAL, asked))?;
        match path::below(&original, ORIGINAL) {
            Some(deleted) if !asked.starts_with('/') && self.kinds(deleted)? != [None, None] => {
                Ok(deleted.to_owned())
            }
            _ => bail!("{asked}: no such file or folder, in the workspace or the original"),
        }
    }

    /// What a path is in the original and in the workspace.
    fn kinds(&mut self, path: &str) -> Result<[Option<Kind>; 2]> {
        Ok([self.kind(ORIGINAL, path)?, self.kind(".", path)?])
    }

    /// Nothing lies below a link, since that would show its target's files as changes.
    fn kind(&mut self, root: &str, path: &str) -> Result<Option<Kind>> {
        let (mut folder, mut kind) = (root.to_owned(), Some(Kind::Dir));
        for name in path.split('/') {
            if !is_folder(kind) {
                return Ok(None);
            }
            if !self.listings.contains_key(&folder) {
                self.listings.insert(folder.clone(), fs::read_dir(&folder)?);
            }
            let entries = &self.listings[&folder];
            let index = entries.binary_search_by(|entry| entry.name.as_str().cmp(name));
            kind = index.ok().map(|index| entries[index].kind);
            folder = path::join(&folder, name);
        }
        Ok(kind)
    }

    fn compare(&mut self, out: &mut String, path: &str) -> Result<()> {
        let [before, after] = self.kinds(path)?;
        let original = path::join(ORIGINAL, path);
        let load = |kind, path| (kind == Some(Kind::File)).then(|| text::load(path, MAX_COMPARED));
        let (old, new) = (load(before, &original).transpose()?, load(after, path).transpose()?);
        let (a, b) = (format!("a/{path}"), format!("b/{path}"));
        unified::write(out, (&a, old.as_deref()), (&b, new.as_deref()));

        let is_empty = |folder| fs::read_dir(folder).is_ok_and(|entries| entries.is_empty());
        let (what, how) = match (before, after) {
            (Some(Kind::Symlink), Some(Kind::Symlink)) => ("Link", "changed"),
            (Some(Kind::Symlink), _) => ("Link", "deleted"),
            (_, Some(Kind::Symlink)) => ("Link", "added"),
            _ if before == after => return Ok(()),
            (Some(Kind::Dir), _) if is_empty(original.as_str()) => ("Empty folder", "deleted"),
            (_, Some(Kind::Dir)) if is_empty(path) => ("Empty folder", "added"),
            _ => return Ok(()),
        };
        out.push_str(&format!("{what} {path} {how}\n"));
        Ok(())
    }
}

fn is_folder(kind: Option<Kind>) -> bool {
    kind == Some(Kind::Dir)
}
