//! The paths that the guest could not see. It may have made its own under the same names, and those
//! are never written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::MetadataExt;
use globset::GlobSet;

use crate::edit::{Edits, Node};
use fumehood_machine::path::ancestors;
use fumehood_machine::path::join;
use fumehood_runtime::Result;
use fumehood_runtime::files::hiding::{HiddenAs, Hider, globs, is_credential_path};

#[derive(Clone)]
pub(crate) struct Hidden {
    excluded: GlobSet,
    /// The store's and the cache's folders, as they were given and with their links resolved. They
    /// need not exist: a guest must not supply a cache of compiled code either.
    private: Vec<PathBuf>,
    /// The device and inode of those that do.
    identities: Vec<(u64, u64)>,
    /// A workspace's rules.
    hider: Option<Arc<Hider>>,
}

impl Hidden {
    pub(crate) fn new(exclude: &[String], private: &[PathBuf]) -> Result<Self> {
        let given = private.iter().filter_map(|path| std::path::absolute(path).ok());
        let private: Vec<PathBuf> = given.flat_map(|path| [resolved(&path), path]).collect();
        let identity = |path: &PathBuf| path.metadata().ok().map(|m| (m.dev(), m.ino()));
        let identities = private.iter().filter_map(identity).collect();
        Ok(Self { excluded: globs(exclude)?, private, identities, hider: None })
    }

    pub(super) fn and(self, hider: Option<Arc<Hider>>) -> Self {
        Self { hider, ..self }
    }

    /// The same, and each folder of credentials in `host` that the guest made anew, and so cannot
    /// have seen. Otherwise it could leave a hook in `.git`.
    pub(super) fn and_unseen_folders(mut self, host: &Path, edits: &Edits) -> Self {
        for (path, edit) in edits {
            let is_made = edit.before == Node::Absent && edit.after == Node::Dir;
            if is_made && is_credential_path(path, true) && host.join(path).is_dir() {
                self.private.push(host.join(path));
            }
        }
        self
    }

    pub(super) fn has_rules(&self) -> bool {
        self.hider.is_some()
    }

    /// Whether a path of the mount at the guest path `root` is excluded or is a workspace's
    /// credential. It is, too, if the workspace's rules cannot be read.
    pub(super) fn never_writes(&self, root: &str, path: &str, is_dir: bool) -> bool {
        let withholds = |hider: &Arc<Hider>| {
            !matches!(hider.hidden_as(path, is_dir), Ok(None | Some(HiddenAs::Ignored)))
        };
        self.excludes(root, path) || self.hider.as_ref().is_some_and(withholds)
    }

    /// Whether git's rules hide a path of a workspace, or a folder above it.
    pub(super) fn ignores(&self, path: &str, is_dir: bool) -> bool {
        self.hider.as_ref().is_some_and(|hider| hider.ignores(path, is_dir).unwrap_or(false))
    }

    /// Whether a path, or a folder above it, is excluded from the mount at the guest path `root`.
    fn excludes(&self, root: &str, path: &str) -> bool {
        let matches =
            |path| self.excluded.is_match(path) || self.excluded.is_match(join(root, path));
        !self.excluded.is_empty() && ancestors(path).chain([path]).any(matches)
    }

    /// Whether a host path is the store or the cache, or is in one.
    pub(super) fn is_private(&self, host: &Path) -> bool {
        self.private.iter().any(|private| host.starts_with(private))
    }

    /// Whether a link at this host path would decide where the store or the cache is.
    pub(super) fn leads_to_private(&self, host: &Path) -> bool {
        self.private.iter().any(|private| private.starts_with(host))
    }

    /// Whether a folder is the store or the cache, under whatever name.
    pub(super) fn is_private_folder(&self, folder: &cap_std::fs::Metadata) -> bool {
        self.identities.contains(&(folder.dev(), folder.ino()))
    }
}

/// An absolute path, with the links resolved in as much of it as exists.
pub(super) fn resolved(path: &Path) -> PathBuf {
    let found = path.ancestors().find_map(|start| {
        let mut whole = start.canonicalize().ok()?;
        for part in path.strip_prefix(start).ok()? {
            if part == ".." {
                whole.pop();
            } else {
                whole.push(part);
            }
        }
        Some(whole)
    });
    found.unwrap_or_else(|| path.to_owned())
}
