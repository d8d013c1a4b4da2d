//! Where a run's blobs wait until it is committed. gc never touches a living writer's.

use crate::sys::{FileExt, MetadataExt};
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use tempfile::TempDir;

use super::layout::Layout;
use super::{Execution, Origin, hints};
use crate::storage::{SharedFile, blob_in, file_of};
use crate::{Blob, BlobId, BlobRef, Receipt, Record, Result, RunId};
use fumehood_format::Doing;

/// A blob up to this size goes into a pack, and a larger one gets a file of its own.
pub(super) const SMALL: u64 = 64 << 10;
/// How much of captured small files stays in memory before the rest is spooled.
const IN_MEMORY: u64 = 64 << 20;
const PREFIX: &str = "fumehood-";

/// Runs that are not committed yet, and their blobs.
#[derive(Debug)]
pub struct Staging {
    pub(super) layout: Arc<Layout>,
    pub(super) blobs: HashMap<BlobRef, Blob>,
    /// In the order in which they ended.
    pub(super) runs: Vec<StagedRun>,
    places: HashMap<RunId, usize>,
    /// The blobs to commit even if no run names them.
    pub(super) pinned: BTreeSet<BlobRef>,
    /// The large files that were copied, by the names of their hints.
    pub(super) hints: Vec<(String, BlobId)>,
    /// The store's blobs that were found equal to a file, and the link that keeps each from gc.
    pub(super) compared: HashMap<BlobRef, PathBuf>,
    /// Made on first need, each with the lock that tells gc that its owner lives. New files go in the first.
    folders: Vec<(TempDir, File)>,
    files: u64,
    /// The copies that are being synced while their guest runs.
    syncing: Vec<JoinHandle<io::Result<()>>>,
    in_memory: u64,
    spool: Option<(Arc<File>, u64)>,
}

#[derive(Debug)]
pub(super) struct StagedRun {
    pub(super) record: Record,
    pub(super) execution: Execution,
    /// Whether it is the child of a reused run. The store has it, unless gc removes it first.
    pub(super) is_stored: bool,
}

impl Staging {
    pub(super) fn new(layout: Arc<Layout>) -> Self {
        Self {
            layout,
            blobs: HashMap::new(),
            runs: Vec::new(),
            places: HashMap::new(),
            pinned: BTreeSet::new(),
            hints: Vec::new(),
            compared: HashMap::new(),
            folders: Vec::new(),
            files: 0,
            syncing: Vec::new(),
            in_memory: 0,
            spool: None,
        }
    }

    /// The same with another's runs and blobs too, ready for a commit.
    pub(super) fn joined(mut self, other: Self) -> Self {
        for (reference, blob) in other.blobs {
            self.blobs.entry(reference).or_insert(blob);
        }
        self.runs.extend(other.runs);
        self.pinned.extend(other.pinned);
        self.hints.extend(other.hints);
        self.compared.extend(other.compared);
        self.folders.extend(other.folders);
        self.syncing.extend(other.syncing);
        self.files = self.files.max(other.files);
        self
    }

    /// About how much memory it holds besides its guests. Its open files count as 4 MiB.
    pub fn weight(&self) -> u64 {
        let guests: BTreeSet<_> =
            self.runs.iter().flat_map(|run| run.record.blobs_of_guests()).collect();
        let blobs = self.blobs.values().filter(|blob| blob.storage().is_none());
        let blobs = blobs.map(Blob::reference).filter(|blob| !guests.contains(blob));
        blobs.map(|blob| blob.size + 256).sum::<u64>()
            + 2048 * self.runs.len() as u64
            + (4 << 20) * self.folders.len() as u64
    }

    /// Whether a run has been added.
    pub fn has_runs(&self) -> bool {
        !self.runs.is_empty()
    }

    /// Adds a run that no other called. `origin` says where its overlays are.
    pub fn add_run(&mut self, record: Record, receipt: Receipt, origin: Option<Origin>) {
        let execution = Execution { child: false, imported_us: None, origin, receipt };
        self.push(StagedRun { record, execution, is_stored: false });
    }

    /// Adds a run that another called. If it `is_stored`, it is written again only if it has gone.
    pub fn add_child(&mut self, record: Record, receipt: Receipt, is_stored: bool) {
        let execution = Execution { child: true, imported_us: None, origin: None, receipt };
        self.push(StagedRun { record, execution, is_stored });
    }

    fn push(&mut self, run: StagedRun) {
        self.places.insert(run.execution.receipt.run, self.runs.len());
        self.runs.push(run);
    }

    /// A run that has been added.
    pub fn run(&self, run: RunId) -> Option<(&Record, &Receipt)> {
        let staged = self.runs.get(*self.places.get(&run)?)?;
        Some((&staged.record, &staged.execution.receipt))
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
        let reference = blob.reference();
        self.blobs.entry(reference).or_insert(blob);
        reference
    }

    /// Adds a blob that was read from the store, in a form that outlasts a gc.
    pub fn add_stored(&mut self, blob: Blob) -> Result<Blob> {
        let reference = blob.reference();
        let kept = match file_of(&blob) {
            Some(path) => {
                let own = self.new_path()?;
                let linked = fs::hard_link(path, &own);
                linked.or_else(|_| fs::copy(path, &own).map(drop)).doing("keep", path)?;
                self.compared.insert(reference, own.clone());
                blob_in(own, reference)
            }
            None => self.keep_small(blob.to_vec()?)?,
        };
        Ok(self.blobs.entry(reference).or_insert(kept).clone())
    }

    /// Copies and hashes all that a reader gives. The inner error is the reader's.
    pub fn capture(&mut self, reader: impl Read) -> Result<io::Result<Blob>> {
        self.capture_as(reader, None)
    }

    /// The same for a file that should have this size. If the store has its bytes already, they are
    /// compared and not copied.
    pub fn capture_file(&mut self, reader: impl Read, size: u64) -> Result<io::Result<Blob>> {
        self.capture_as(reader, Some(size))
    }

    fn capture_as(&mut self, mut reader: impl Read, size: Option<u64>) -> Result<io::Result<Blob>> {
        let mut head = Vec::with_capacity(size.map_or(0, |size| size.min(SMALL) as usize + 1));
        if let Err(error) = reader.by_ref().take(SMALL + 1).read_to_end(&mut head) {
            return Ok(Err(error));
        }
        let blob = if head.len() as u64 <= SMALL {
            Ok(self.keep_small(head)?)
        } else {
            let hint = size.map(|size| hints::name(size, &head));
            self.keep_large(head.as_slice().chain(reader), hint)?
        };
        Ok(blob.map(|blob| self.blobs.entry(blob.reference()).or_insert(blob).clone()))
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
        Ok(Blob::stored(BlobRef::of(&bytes), Arc::new(SharedFile(file)), offset))
    }

    /// Whether the store's file of a blob is the one that was just found whole.
    pub(super) fn has_compared(&self, blob: BlobRef) -> bool {
        let inode = |path: &Path| path.metadata().ok().map(|file| file.ino());
        let own = self.compared.get(&blob).and_then(|link| inode(link));
        own.is_some() && own == inode(&self.layout.blob(blob.digest))
    }

    /// Begins to sync a copy, unless the disk is still busy with the last, so that a commit waits less.
    pub(super) fn sync_ahead(&mut self, file: File) -> Result<()> {
        if self.syncing.iter().all(JoinHandle::is_finished) {
            self.await_syncs()?;
            let thread = std::thread::Builder::new().name("sync".into());
            self.syncing.extend(thread.spawn(move || file.sync_data()));
        }
        Ok(())
    }

    /// The system reports a failed sync only once, so a later one would not notice.
    fn await_syncs(&mut self) -> Result<()> {
        let join = |sync: JoinHandle<_>| {
            sync.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        self.syncing.drain(..).try_for_each(join).doing("write in", &self.layout.staging)
    }

    /// A durable file of this writer's own that holds the blob, ready to be renamed into place.
    pub(super) fn durable_copy(&mut self, blob: &Blob) -> Result<PathBuf> {
        self.await_syncs()?;
        let is_own =
            |path: &Path| self.folders.iter().any(|(own, _)| path.parent() == Some(own.path()));
        let (path, file) = match file_of(blob) {
            Some(path) if is_own(path) => (path.to_owned(), File::open(path).doing("read", path)?),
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
        let path = self.new_path()?;
        let file = File::create_new(&path).doing("write", &path)?;
        Ok((path, file))
    }

    pub(super) fn new_path(&mut self) -> Result<PathBuf> {
        if self.folders.is_empty() {
            self.folders.push(claim(&self.layout)?);
        }
        self.files += 1;
        Ok(self.folders[0].0.path().join(self.files.to_string()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sync_that_failed_ahead_of_time_fails_the_commit() {
        let folder = tempfile::tempdir().unwrap();
        let mut staging = Staging::new(Layout::open(folder.path()).unwrap().into());
        // A device cannot be synced.
        staging.sync_ahead(File::open("/dev/null").unwrap()).unwrap();
        assert!(staging.durable_copy(&Blob::new("text")).is_err());
        assert!(staging.durable_copy(&Blob::new("text")).is_ok());
    }
}
