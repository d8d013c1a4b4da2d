//! Where a run's blobs wait until it is committed. gc never touches a living writer's.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::Origin;
use super::layout::Layout;
use crate::blob::{Body, CHUNK};
use crate::error::Doing;
use crate::{Blob, BlobId, BlobRef, Receipt, Record, Result, RunId};

/// A blob up to this size goes into a pack, and a larger one gets a file of its own.
pub(super) const SMALL: u64 = 64 << 10;
/// How much of captured small files stays in memory before the rest is spooled.
const IN_MEMORY: u64 = 16 << 20;
const PREFIX: &str = "fumehood-";

/// The blobs of a run that is not committed yet.
#[derive(Debug)]
pub struct Staging {
    layout: Layout,
    pub(super) blobs: HashMap<BlobRef, Blob>,
    /// In the order in which they ended, each with whether another called it.
    pub(super) runs: Vec<(Record, Receipt, bool)>,
    places: HashMap<RunId, usize>,
    /// The blobs to commit even if no run names them.
    pub(super) pinned: BTreeSet<BlobRef>,
    pub(super) origin: Option<Origin>,
    /// Made on first need, with the lock that tells gc that its owner lives.
    folder: Option<(TempDir, File)>,
    files: u64,
    in_memory: u64,
    spool: Option<(Arc<File>, u64)>,
}

impl Staging {
    pub(super) fn new(layout: Layout) -> Self {
        Self {
            layout,
            blobs: HashMap::new(),
            runs: Vec::new(),
            places: HashMap::new(),
            pinned: BTreeSet::new(),
            origin: None,
            folder: None,
            files: 0,
            in_memory: 0,
            spool: None,
        }
    }

    /// Says where the run's overlays are, to be committed with its receipt.
    pub fn set_origin(&mut self, origin: Option<Origin>) {
        self.origin = origin;
    }

    /// Adds a run that this one called, to be committed with it. Its blobs are staged here too.
    pub fn add_child(&mut self, record: Record, receipt: Receipt) {
        self.places.insert(receipt.run, self.runs.len());
        self.runs.push((record, receipt, true));
    }

    /// How many such runs there are.
    pub fn children(&self) -> usize {
        self.runs.iter().filter(|(.., child)| *child).count()
    }

    /// Adds a run that stands by itself, to be committed with the rest.
    pub fn add_run(&mut self, record: Record, receipt: Receipt) {
        self.places.insert(receipt.run, self.runs.len());
        self.runs.push((record, receipt, false));
    }

    /// A run that has been added.
    pub fn run(&self, run: RunId) -> Option<(&Record, &Receipt)> {
        let (record, receipt, _) = self.runs.get(*self.places.get(&run)?)?;
        Some((record, receipt))
    }

    /// A blob that has been staged.
    pub fn blob(&self, blob: BlobRef) -> Option<Blob> {
        self.blobs.get(&blob).cloned()
    }

    /// Has a staged blob committed even if no run names it. Only a collection then keeps it from gc.
    pub fn pin(&mut self, blob: BlobRef) {
        self.pinned.insert(blob);
    }

    /// Adds a blob that is already at hand.
    pub fn add(&mut self, blob: Blob) -> BlobRef {
        let reference = blob.reference;
        self.blobs.entry(reference).or_insert(blob);
        reference
    }

    /// Copies and hashes all that a reader gives. The inner error is the reader's.
    pub fn capture(&mut self, mut reader: impl Read) -> Result<io::Result<Blob>> {
        let mut head = Vec::new();
        if let Err(error) = reader.by_ref().take(SMALL + 1).read_to_end(&mut head) {
            return Ok(Err(error));
        }
        let blob = if head.len() as u64 <= SMALL {
            Ok(self.keep_small(head)?)
        } else {
            self.keep_large(head.as_slice().chain(reader))?
        };
        Ok(blob.map(|blob| self.blobs.entry(blob.reference).or_insert(blob).clone()))
    }

    fn keep_small(&mut self, mut bytes: Vec<u8>) -> Result<Blob> {
        if self.in_memory < IN_MEMORY {
            self.in_memory += bytes.len() as u64;
            bytes.shrink_to_fit();
            return Ok(Blob::new(bytes));
        }
        let (file, offset) = match self.spool.take() {
            Some(spool) => spool,
            None => (Arc::new(self.new_file()?.1), 0),
        };
        (file.write_all_at(&bytes, offset)).doing("write in", &self.layout.staging)?;
        self.spool = Some((Arc::clone(&file), offset + bytes.len() as u64));
        Ok(Blob { reference: BlobRef::of(&bytes), body: Body::Spooled { file, offset } })
    }

    fn keep_large(&mut self, mut reader: impl Read) -> Result<io::Result<Blob>> {
        let (path, mut file) = self.new_file()?;
        let mut hasher = BlobId::hasher();
        let mut chunk = Vec::with_capacity(CHUNK);
        loop {
            chunk.clear();
            match reader.by_ref().take(CHUNK as u64).read_to_end(&mut chunk) {
                Ok(0) => break,
                Ok(_) => hasher.update(&chunk),
                Err(error) => return Ok(Err(error)),
            };
            file.write_all(&chunk).doing("write in", &self.layout.staging)?;
        }
        Ok(Ok(Blob {
            reference: BlobRef { digest: hasher.finalize().into(), size: hasher.count() },
            body: Body::File(Arc::new(path)),
        }))
    }

    /// A durable file of this writer's own that holds the blob, ready to be renamed into place.
    pub(super) fn durable_copy(&mut self, blob: &Blob) -> Result<PathBuf> {
        let own = self.folder.as_ref().map(|(folder, _)| folder.path());
        let (path, file) = match &blob.body {
            Body::File(path) if path.parent() == own => {
                (path.to_path_buf(), File::open(&**path).doing("read", path)?)
            }
            _ => {
                let (path, mut file) = self.new_file()?;
                blob.write_to(&mut file, &path)?;
                (path, file)
            }
        };
        file.sync_data().doing("write", &path)?;
        Ok(path)
    }

    pub(super) fn new_file(&mut self) -> Result<(PathBuf, File)> {
        let (folder, _) = match &mut self.folder {
            Some(claimed) => claimed,
            empty => empty.insert(claim(&self.layout)?),
        };
        self.files += 1;
        let path = folder.path().join(self.files.to_string());
        let file = File::create_new(&path).doing("write", &path)?;
        Ok((path, file))
    }
}

fn claim(layout: &Layout) -> Result<(TempDir, File)> {
    remove_abandoned(layout)?;
    let _lock = layout.staging_lock()?;
    let folder = TempDir::with_prefix_in(PREFIX, &layout.staging)
        .map_err(|error| io::Error::from(error.kind()))
        .doing("write in", &layout.staging)?;
    let held = File::open(folder.path()).and_then(|file| file.lock().map(|()| file));
    let held = held.doing("lock", folder.path())?;
    Ok((folder, held))
}

/// Removes what writers that died left behind, and returns its size.
pub(super) fn remove_abandoned(layout: &Layout) -> Result<u64> {
    let _lock = layout.staging_lock()?;
    let mut freed = 0;
    for entry in fs::read_dir(&layout.staging).doing("list", &layout.staging)? {
        let entry = entry.doing("list", &layout.staging)?;
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && File::open(&path).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            let size = size_of_files(&path);
            freed += fs::remove_dir_all(&path).map_or(0, |()| size);
        }
    }
    Ok(freed)
}

fn size_of_files(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let sizes = entries.filter_map(|entry| entry.metadata().ok());
    sizes.map(|metadata| metadata.len()).sum()
}
