//! A package's files, captured once so that every trial meets the same ones.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use fumehood_record::Staging;
use fumehood_record::sys::MetadataExt;
use fumehood_record::units::Size;
use fumehood_record::{BlobId, BlobRef};
use fumehood_runtime::files::{Item, Snapshot};
use fumehood_runtime::{Error, Result};

use crate::refuse;

const MAX_BYTES: u64 = 4 << 30;
const MAX_DEPTH: usize = 64;

/// A task's folder, and what in it an agent may not see. No path here has a link in it.
pub(super) struct Folder {
    root: PathBuf,
    private: Vec<PathBuf>,
}

/// Who a file is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reader {
    Agent,
    Check,
}

pub(super) fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        let hint = "paths are relative to the task file";
        refuse(format!("cannot read {}: {error}", path.display()), hint)
    }
}

impl Folder {
    /// `private` are the task file and its dataset.
    pub(super) fn new(root: &Path, private: impl Iterator<Item = PathBuf>) -> Result<Self> {
        let own = ["hidden", "solution"].map(|name| root.join(name));
        let private = private.chain(own).filter_map(|path| path.canonicalize().ok()).collect();
        Ok(Self { root: root.canonicalize().map_err(unreadable(root))?, private })
    }

    /// Where a path really leads, if that is somewhere that it may.
    pub(super) fn admit(&self, path: &Path, reader: Reader) -> Result<PathBuf> {
        let real = path.canonicalize().map_err(unreadable(path))?;
        if !real.starts_with(&self.root) {
            let message = format!("{} leads out of the task's folder", path.display());
            return Err(refuse(message, "copy it into the folder"));
        }
        let overlaps = |private: &&PathBuf| private.starts_with(&real) || real.starts_with(private);
        match self.private.iter().find(overlaps).filter(|_| reader == Reader::Agent) {
            Some(private) => Err(refuse(
                format!("{} would show {} to the agent", path.display(), private.display()),
                "keep what the agent gets apart from the task file, the dataset, hidden/ and solution/",
            )),
            None => Ok(real),
        }
    }

    /// A real path, from the task's folder.
    pub(super) fn relative(&self, real: &Path) -> String {
        real.strip_prefix(&self.root).unwrap_or(real).to_string_lossy().into_owned()
    }

    /// Stages a folder's files. One that does not exist is empty.
    pub(super) fn capture(
        &self,
        path: &Path,
        reader: Reader,
        into: &mut Staging,
    ) -> Result<Snapshot> {
        if path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            return Ok(Snapshot::default());
        }
        self.walk(path, reader, &mut |path| {
            let file = fs::File::open(path).map_err(unreadable(path))?;
            Ok(into.capture(file)?.map_err(unreadable(path))?.reference())
        })
    }

    /// The digest of a file or a folder that a tool mounts.
    pub(super) fn digest(&self, path: &Path) -> Result<BlobId> {
        if self.admit(path, Reader::Agent)?.is_file() {
            return Ok(hash(path)?.digest);
        }
        Ok(BlobId::of(&crate::documents::encode(&self.walk(path, Reader::Agent, &mut hash)?)))
    }

    fn walk(
        &self,
        top: &Path,
        reader: Reader,
        take: &mut dyn FnMut(&Path) -> Result<BlobRef>,
    ) -> Result<Snapshot> {
        let (mut tree, mut bytes) = (Snapshot::default(), 0u64);
        // Many links may lead to one file, which is read once.
        let mut taken = HashMap::new();
        let mut pending = vec![(top.to_owned(), String::new())];
        let bad = |path: &Path, why: &str| {
            refuse(format!("{} {why}", path.display()), "remove it, or keep it outside the task")
        };
        while let Some((folder, prefix)) = pending.pop() {
            self.admit(&folder, reader)?;
            if prefix.matches('/').count() > MAX_DEPTH {
                return Err(bad(top, "has folders more than 64 deep, or a loop of links"));
            }
            for entry in fs::read_dir(&folder).map_err(unreadable(&folder))? {
                let entry = entry.map_err(unreadable(&folder))?;
                let path = entry.path();
                let name = entry.file_name().into_string();
                let name =
                    prefix.clone() + &name.map_err(|_| bad(&path, "is not named in UTF-8"))?;
                if entry.file_type().map_err(unreadable(&path))?.is_symlink() {
                    self.admit(&path, reader)?;
                }
                let found = path.metadata().map_err(unreadable(&path))?;
                bytes += if found.is_file() { found.len() } else { 0 };
                if bytes > MAX_BYTES {
                    return Err(bad(top, &format!("holds more than {}", Size(MAX_BYTES))));
                } else if found.is_dir() {
                    tree.insert(&name, Item::Dir)?;
                    pending.push((path, name + "/"));
                } else if found.is_file() {
                    let identity = (found.dev(), found.ino());
                    let content = taken.get(&identity).copied().map_or_else(|| take(&path), Ok)?;
                    taken.insert(identity, content);
                    let is_executable = found.mode() & 0o100 != 0;
                    let item = if is_executable { Item::Executable } else { Item::File };
                    tree.insert(&name, item(content))?;
                } else {
                    return Err(bad(&path, "is a pipe, a device or a socket"));
                }
            }
        }
        Ok(tree)
    }
}

pub(super) fn hash(path: &Path) -> Result<BlobRef> {
    let mut hasher = BlobId::hasher();
    let read = fs::File::open(path).and_then(|file| hasher.update_reader(file).map(drop));
    read.map_err(unreadable(path))?;
    Ok(BlobRef { digest: hasher.finalize().into(), size: hasher.count() })
}
