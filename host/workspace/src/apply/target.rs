//! The host's side. [`Target::open`] alone turns a host path into a capability; all else walks down
//! from there a name at a time, and never follows a link.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, MetadataExt, OpenOptions};
use fumehood_record::sys::{self, Attributes};
use fumehood_record::{BlobId, BlobRef, Kind};

use super::Conflict;
use super::draft_names::DraftNames;
use super::hidden::Hidden;
use crate::edit::{Node, Permissions};
use fumehood_machine::path::split;
use fumehood_runtime::{Error, Result};

/// A host folder, or one file in it, that changes are written to.
pub(crate) struct Target {
    /// Where the guest saw it.
    pub(super) guest: String,
    /// None for a patch that is made without the host's files.
    root: Option<Root>,
    hidden: Hidden,
    pub(super) drafts: DraftNames,
}

struct Root {
    dir: Dir,
    folder: PathBuf,
    file: Option<OsString>,
}

/// What the host has at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Found {
    pub(super) node: Node,
    /// None if nothing is there.
    pub(super) kind: Option<Kind>,
    pub(super) permissions: Option<Permissions>,
    /// Whether every name above it is a real folder.
    pub(super) has_folder: bool,
}

impl Found {
    pub(super) const NOTHING: Self =
        Self { node: Node::Absent, kind: None, permissions: None, has_folder: true };

    /// Whether two looks at a path found the same there, whatever became of its folder.
    pub(super) fn is_same_entry(&self, other: &Self) -> bool {
        self.node == other.node && self.kind == other.kind && self.permissions == other.permissions
    }
}

impl Target {
    /// Opens a folder, or a file's folder. `host` had no link in it when it was chosen, and must
    /// still have none.
    pub(crate) fn open(
        (host, kind): (&Path, Kind),
        guest: &str,
        hidden: Hidden,
        drafts: DraftNames,
    ) -> Result<Self> {
        let refuse = |why: &dyn std::fmt::Display| {
            let message = format!("cannot write to {}: {why}", host.display());
            Error::call(message, "if it has moved, say where it is with --to")
        };
        let file = host.file_name().filter(|_| kind != Kind::Dir);
        let folder = host.ancestors().nth(file.iter().len()).unwrap_or(host);
        if folder.canonicalize().map_err(|error| refuse(&error))? != folder {
            return Err(refuse(&"its path now leads through a symbolic link"));
        }
        let dir = Dir::open_ambient_dir(folder, cap_std::ambient_authority());
        let dir = dir.map_err(|error| refuse(&error))?;
        let root = Root { dir, folder: folder.to_owned(), file: file.map(OsString::from) };
        Ok(Self { guest: guest.to_owned(), root: Some(root), hidden, drafts })
    }

    /// A target that holds nothing, and cannot be written to.
    pub(super) fn nowhere(guest: &str, hidden: Hidden) -> Self {
        Self { guest: guest.to_owned(), root: None, hidden, drafts: DraftNames::default() }
    }

    /// The folder, or the one file.
    pub(super) fn host(&self) -> Option<PathBuf> {
        let Root { folder, file, .. } = self.root.as_ref()?;
        Some(file.as_ref().map_or_else(|| folder.clone(), |name| folder.join(name)))
    }

    /// The host path of one of its folders, or with the empty path, of that which holds it all.
    pub(super) fn host_folder(&self, path: &str) -> Option<PathBuf> {
        Some(self.root.as_ref()?.folder.join(path))
    }

    /// Whether the host has a credential at a path, by its name or by what it holds.
    pub(super) fn has_credential(&self, path: &str) -> bool {
        self.host_path(path).is_some_and(|host| {
            fumehood_runtime::files::hiding::is_credential(&host).unwrap_or(false)
        })
    }

    fn host_path(&self, path: &str) -> Option<PathBuf> {
        let root = self.root.as_ref()?;
        Some(root.folder.join(root.file.as_deref().unwrap_or(path.as_ref())))
    }

    /// Whether the guest could not see what the host has at a path.
    pub(super) fn hides(&self, path: &str, is_dir: bool) -> bool {
        self.never_writes(path, is_dir) || self.ignores(path, is_dir)
    }

    /// Whether git's rules hide a path.
    pub(super) fn ignores(&self, path: &str, is_dir: bool) -> bool {
        self.hidden.ignores(path, is_dir)
    }

    /// Whether git's rules count here, as they do in a workspace.
    pub(super) fn has_ignore_rules(&self) -> bool {
        self.hidden.has_rules()
    }

    /// Whether a path is hidden for more than being ignored by git.
    pub(super) fn never_writes(&self, path: &str, is_dir: bool) -> bool {
        self.hidden.never_writes(&self.guest, path, is_dir)
            || self.host_path(path).is_some_and(|host| self.hidden.is_private(&host))
    }

    pub(super) fn leads_to_private(&self, path: &str) -> bool {
        self.host_path(path).is_some_and(|host| self.hidden.leads_to_private(&host))
    }

    /// Opens a folder by its plain path, which is empty for the target itself.
    pub(super) fn folder(&self, path: &str) -> Result<Dir, Conflict> {
        let mut dir = self.root.as_ref().ok_or(Conflict::NoFolder)?.dir.try_clone()?;
        for name in path.split_terminator('/') {
            dir = dir.open_dir_nofollow(name).map_err(|error| match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => Conflict::NoFolder,
                _ if sys::met_link_or_socket(&error) => Conflict::NoFolder,
                _ => error.into(),
            })?;
            if self.hidden.is_private_folder(&dir.dir_metadata()?) {
                return Err(Conflict::Hidden);
            }
        }
        Ok(dir)
    }

    /// The folder that holds a plain path, and its name there.
    pub(super) fn place<'a>(&'a self, path: &'a str) -> Result<(Dir, &'a OsStr), Conflict> {
        let (folder, name) = split(path);
        let file = self.root.as_ref().and_then(|root| root.file.as_deref());
        Ok((self.folder(folder)?, file.unwrap_or(name.as_ref())))
    }

    /// What is at a plain path. A file is hashed only if it could be one of `candidates`.
    pub(super) fn look(&self, path: &str, candidates: &[&Node]) -> Result<Found, Conflict> {
        match self.place(path) {
            Ok((dir, name)) => Ok(look_in(&dir, name, candidates)?),
            Err(Conflict::NoFolder) => Ok(Found { has_folder: false, ..Found::NOTHING }),
            Err(other) => Err(other),
        }
    }

    /// The extended attributes of the file or the folder at a plain path, if one of that kind can be opened.
    pub(super) fn attributes(&self, path: &str, kind: Kind) -> io::Result<Option<Attributes>> {
        let open = || {
            let (dir, name) = self.place(path).ok()?;
            let found = dir.symlink_metadata(name).ok()?;
            match kind {
                Kind::File if found.is_file() => open_file(&dir, name).ok()?,
                Kind::Dir => sys::open_folder(&dir, name).ok(),
                _ => None,
            }
        };
        open().as_ref().map(sys::read_attributes).transpose()
    }

    /// The bytes of the file at a plain path, if there is one that is no larger than `most`.
    pub(super) fn read(&self, path: &str, most: u64) -> Result<Option<Vec<u8>>, Conflict> {
        let (dir, name) = self.place(path)?;
        let Some(file) = open_file(&dir, name)? else { return Ok(None) };
        let mut bytes = Vec::new();
        file.take(most + 1).read_to_end(&mut bytes)?;
        Ok(Some(bytes).filter(|bytes| bytes.len() as u64 <= most))
    }
}

pub(super) fn look_in(dir: &Dir, name: &OsStr, candidates: &[&Node]) -> io::Result<Found> {
    let metadata = match dir.symlink_metadata(name) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Found::NOTHING),
        metadata => metadata?,
    };
    let fits = |node: &&Node| matches!(node, Node::File(blob) if blob.size == metadata.len());
    let (kind, node) = match metadata.file_type() {
        kind if kind.is_dir() => (Kind::Dir, Node::Dir),
        kind if kind.is_file() && candidates.iter().any(fits) => (Kind::File, hash(dir, name)?),
        kind if kind.is_file() => (Kind::File, Node::Other),
        kind if kind.is_symlink() => {
            let target = dir.read_link_contents(name)?.into_os_string().into_string();
            (Kind::Symlink, target.map_or(Node::Other, Node::Link))
        }
        _ => (Kind::Other, Node::Other),
    };
    let permissions = matches!(kind, Kind::File | Kind::Dir).then(|| Permissions {
        mode: metadata.mode() & 0o7777,
        user: metadata.uid(),
        group: metadata.gid(),
    });
    Ok(Found { node, kind: Some(kind), permissions, has_folder: true })
}

/// Opens a regular file. A pipe put in its place cannot make this wait.
pub(super) fn open_file(dir: &Dir, name: &OsStr) -> io::Result<Option<std::fs::File>> {
    let mut options = OpenOptions::new();
    let file = dir.open_with(name, options.read(true).follow(FollowSymlinks::No).nonblock(true))?;
    Ok(file.metadata()?.is_file().then(|| file.into_std()))
}

fn hash(dir: &Dir, name: &OsStr) -> io::Result<Node> {
    let Some(file) = open_file(dir, name)? else { return Ok(Node::Other) };
    let mut hasher = BlobId::hasher();
    hasher.update_reader(file)?;
    Ok(Node::File(BlobRef { digest: hasher.finalize().into(), size: hasher.count() }))
}
