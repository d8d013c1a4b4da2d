//! The store's folder: its names, its format and its locks.

use crate::sys::DirBuilderExt;
use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::{BlobId, Error, Result};
use fumehood_format::Doing;

/// The layout of a new store. It becomes [`WITH_OUTLINES`] once it holds one.
const FORMAT: u32 = 1;
const WITH_OUTLINES: u32 = 2;
const FORMAT_PREFIX: &str = "fumehood store ";

#[derive(Debug)]
pub(super) struct Layout {
    pub(super) root: PathBuf,
    pub(super) packs: PathBuf,
    pub(super) blobs: PathBuf,
    pub(super) staging: PathBuf,
}

/// Held until it is dropped or its process dies.
pub(super) struct Lock(File);

impl Drop for Lock {
    /// Closing is not enough: a process that was forked meanwhile shares the open file.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

impl Layout {
    /// Opens the folder, and lays it out if it is new.
    pub(super) fn open(root: &Path) -> Result<Self> {
        let root = std::path::absolute(root).doing("open the store", root)?;
        let layout = Self {
            packs: root.join("packs"),
            blobs: root.join("blobs"),
            staging: root.join("staging"),
            root,
        };
        let marker = layout.root.join("format");
        match fs::read_to_string(&marker) {
            Ok(text) => check_format(&text, &marker)?,
            Err(error) if error.kind() == ErrorKind::NotFound => layout.create(&marker)?,
            Err(error) => return Err(error).doing("open the store", &layout.root),
        }
        // A copy of a store may have lost its empty folders.
        for folder in [&layout.packs, &layout.blobs, &layout.staging] {
            if !folder.is_dir() {
                make_folder(folder)?;
            }
        }
        Ok(layout)
    }

    fn create(&self, marker: &Path) -> Result<()> {
        // gc would take another program's files for its own. A store's marker comes before them.
        let is_used = |folder: &&PathBuf| {
            fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some())
        };
        if let Some(used) = [&self.packs, &self.blobs, &self.staging]
            .into_iter()
            .find(is_used)
            .filter(|_| !marker.exists())
        {
            let why =
                "it has files, and the folder around it is not a store; choose another folder";
            return Err(std::io::Error::other(why)).doing("use", used);
        }
        make_folder(&self.root)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.root).doing("write", marker)?;
        writeln!(file, "{FORMAT_PREFIX}{FORMAT}").doing("write", marker)?;
        file.as_file().sync_all().doing("write", marker)?;
        (file.persist(marker).map_err(|failure| failure.error)).doing("write", marker)?;
        sync_folder(&self.root)
    }

    /// Marks the store as one that holds outlines, which an older release would take for damage.
    pub(super) fn allow_outlines(&self, _: &Lock) -> Result<()> {
        let marker = format!("{FORMAT_PREFIX}{WITH_OUTLINES}\n");
        if fs::read_to_string(self.root.join("format")).is_ok_and(|text| text == marker) {
            return Ok(());
        }
        replace_file(&self.root, "format", marker.as_bytes())
    }

    pub(super) fn index(&self) -> PathBuf {
        self.root.join("index.sqlite")
    }

    /// The folder of undo files, which is made on first need.
    pub(super) fn undo(&self) -> PathBuf {
        self.root.join("undo")
    }

    /// The folder of collections, which is made on first need.
    pub(super) fn collections(&self) -> PathBuf {
        self.root.join("collections")
    }

    /// The folder of [hints](super::hints), which is made on first need.
    pub(super) fn hints(&self) -> PathBuf {
        self.root.join("hints")
    }

    pub(super) fn blob(&self, digest: BlobId) -> PathBuf {
        self.blobs.join(digest.to_string())
    }

    /// The lock under which packs, blobs and the index change.
    pub(super) fn write_lock(&self) -> Result<Lock> {
        lock(&self.packs, File::lock)
    }

    /// The lock that gc holds, before the write lock, while it removes things.
    pub(super) fn removal_lock(&self) -> Result<Lock> {
        lock(&self.blobs, File::lock)
    }

    /// Keeps gc waiting, and nobody else.
    pub(super) fn hold_off_removal(&self) -> Result<Lock> {
        lock(&self.blobs, File::lock_shared)
    }

    /// The lock under which the undo files, or one collection's, change. It is taken after gc is
    /// held off.
    pub(super) fn lock_own_folder(folder: &Path) -> Result<Lock> {
        make_folder(folder)?;
        lock(folder, File::lock)
    }

    /// The lock under which a staging folder is made and claimed, or found to be abandoned.
    pub(super) fn staging_lock(&self) -> Result<Lock> {
        lock(&self.staging, File::lock)
    }
}

/// Locks a folder, which takes no space and no write permission.
fn lock(folder: &Path, how: fn(&File) -> std::io::Result<()>) -> Result<Lock> {
    let file = File::open(folder).doing("lock", folder)?;
    loop {
        match how(&file) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            locked => return locked.doing("lock", folder).map(|()| Lock(file)),
        }
    }
}

fn check_format(text: &str, marker: &Path) -> Result<()> {
    let found = text.trim().strip_prefix(FORMAT_PREFIX);
    match found.and_then(|number| number.parse().ok()) {
        Some(FORMAT | WITH_OUTLINES) => Ok(()),
        Some(found) if found > WITH_OUTLINES => Err(Error::NewerFormat { what: "store", found }),
        _ => Err(std::io::Error::other(
            "it is not a fumehood store's marker; choose another folder for the store",
        ))
        .doing("use", marker),
    }
}

/// Makes a folder and its parents, durably, for this user alone: records hold private data.
fn make_folder(folder: &Path) -> Result<()> {
    let missing = folder.ancestors().take_while(|path| !path.exists()).count();
    let mut builder = DirBuilder::new();
    (builder.recursive(true).mode(0o700).create(folder)).doing("create", folder)?;
    (folder.ancestors().skip(1).take(missing)).try_for_each(sync_folder)
}

/// Replaces a file in a locked folder, in one step that would survive a crash.
pub(super) fn replace_file(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let (draft, path) = (folder.join("draft"), folder.join(name));
    let write = |mut file: File| file.write_all(bytes).and_then(|()| file.sync_data());
    let replaced = File::create(&draft).and_then(write).and_then(|()| fs::rename(&draft, &path));
    if replaced.is_err() {
        let _ = fs::remove_file(&draft);
    }
    replaced.doing("write", &path)?;
    sync_folder(folder)
}

/// Makes the names in a folder survive a crash.
pub(super) fn sync_folder(folder: &Path) -> Result<()> {
    (File::open(folder).and_then(|file| file.sync_all())).doing("sync", folder)
}
