//! The store: a folder that many processes record runs in.
//!
//! Small objects go into [packs](pack), large blobs into files named by their digest, and an
//! [index](index) says where each is. A run is retained for as long as an execution of it is. Every
//! change happens under one lock, and puts down what is referred to before what refers to it, so a
//! crash at any point leaves at most unreferenced bytes.

mod collections;
mod commit;
mod compact;
mod forget;
mod gc;
mod hashing;
mod hints;
mod index;
mod large;
mod layout;
mod local;
mod outline;
mod pack;
mod staging;
mod survey;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_at_scale;
mod trusted;
mod verify;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::ErrorCode;
use serde::{Deserialize, Serialize};

use crate::{Blob, BlobRef, Error, Receipt, Record, Request, Result, RunId, Source};
use fumehood_format::encoding::{decode, is_default};
use index::Index;
use layout::{Layout, Lock};
use outline::StoredRecord;
use pack::{Kind, Pack, Place};

pub use collections::{CollectionFiles, CollectionLock, GcGuard, Head};
pub use forget::Collected;
pub use gc::Retention;
pub use local::{Origin, UndoFile};
pub use staging::Staging;
pub use verify::Audit;

/// A receipt, and how it came to be in this store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Execution {
    /// Whether another run called it. It is then kept for as long as that one is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub child: bool,
    /// When it was imported, in microseconds since 1970. None if it was executed here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub imported_us: Option<u64>,
    /// Where its overlays were on this machine. None if it had none, or was imported.
    #[serde(default, skip_serializing_if = "is_default")]
    #[doc(hidden)]
    pub origin: Option<Origin>,
    /// The receipt.
    pub receipt: Receipt,
}

/// A folder of runs. Its clones share their open files.
#[derive(Clone)]
pub struct Store {
    layout: Arc<Layout>,
    /// Taken after the write lock, never before it. None while it is closed.
    index: Arc<Mutex<Option<Index>>>,
    trusted: Arc<trusted::Trusted>,
}

impl Store {
    /// Opens a store, and creates it if the folder has none.
    pub fn open(folder: &Path) -> Result<Self> {
        let layout = Arc::new(Layout::open(folder)?);
        let lock = layout.write_lock()?;
        let index = Arc::new(Mutex::new(Some(open_index(&layout, &lock)?)));
        Ok(Self { layout, index, trusted: Default::default() })
    }

    /// Its folder.
    pub fn path(&self) -> &Path {
        &self.layout.root
    }

    /// Closes its files until it is next used. Call it before the process forks: a child that inherits
    /// an open SQLite database takes its parent's locks for its own.
    pub fn release(&self) {
        *self.index.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// A place for a new run's blobs.
    #[doc(hidden)]
    pub fn stage(&self) -> Staging {
        Staging::new(Arc::clone(&self.layout))
    }

    /// Finds a run by its id, a unique prefix of it, `last`, or `last~N` for N executions before that.
    pub fn resolve(&self, name: &str) -> Result<RunId> {
        self.refresh()?;
        let plain = name.trim().to_ascii_lowercase();
        let bound = |digit: &str| (plain.clone() + &digit.repeat(64 - plain.len())).parse();
        let found = match plain.len() {
            _ if let Some(back) = steps_back(&plain) => {
                let newest = self.query(None, |index| index.executions_before(None, back + 1))?;
                newest.into_iter().skip(back as usize).map(|(_, run)| run).collect()
            }
            1..=64 => match (bound("0"), bound("f")) {
                (Ok(low), Ok(high)) => self.query(None, |index| index.runs_between(low, high))?,
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        match found[..] {
            [run] => Ok(run),
            [] => Err(Error::UnknownRun(name.to_owned())),
            _ => Err(Error::AmbiguousRun(name.to_owned())),
        }
    }

    /// Visits every execution that can be read, newest first, until `visit` breaks.
    pub fn history(&self, mut visit: impl FnMut(Execution) -> ControlFlow<()>) -> Result<()> {
        let _gc_guard = self.layout.hold_off_removal()?;
        self.refresh()?;
        let mut before = None;
        loop {
            let page = self.query(None, |index| index.executions_before(before, 256))?;
            for (place, _) in &page {
                if self.execution(*place)?.map(&mut visit) == Some(ControlFlow::Break(())) {
                    return Ok(());
                }
            }
            match page.last() {
                Some((place, _)) => before = Some(*place),
                None => return Ok(()),
            }
        }
    }

    /// The newest records of a request, up to `most`.
    #[doc(hidden)]
    pub fn records_of(&self, request: &Request, most: u32) -> Result<Vec<Record>> {
        let key = index::request_key(request);
        let mut records = Vec::new();
        for place in self.query(None, |index| index.records_of(key, most))? {
            let found = self.record_at(None, Some(place), None)?;
            let record = found.and_then(|found| decode::<Record>(&found.bytes).ok());
            records.extend(record.filter(|record| record.request == *request));
        }
        Ok(records)
    }

    /// Whether it has a blob, which is not checked against its digest.
    #[doc(hidden)]
    pub fn has_blob(&self, blob: BlobRef) -> Result<bool> {
        if blob.size > staging::SMALL {
            return Ok(self.layout.blob(blob.digest).exists());
        }
        let locate = |index: &Index| index.locate(Kind::Blob, &blob.digest.0);
        self.refresh()?;
        Ok(self.query(None, locate)?.is_some())
    }

    /// A run's executions, oldest first. There is at least one.
    pub fn executions(&self, run: RunId) -> Result<Vec<Execution>> {
        let found = self.settled(|lock| {
            let places = self.query(lock, |index| index.executions_of(run))?;
            let whole = self.executions_at(&places)?;
            // Only with the lock held does an unreadable execution mean damage and not a gc.
            let settled = !whole.is_empty() && (whole.len() == places.len() || lock.is_some());
            Ok(settled.then_some(whole))
        })?;
        found.ok_or_else(|| self.missing(run, "receipt"))
    }

    /// A run's newest execution here, or with none, its newest of all.
    pub fn latest(&self, run: RunId) -> Result<Execution> {
        for place in self.query(None, |index| index.executions_of(run))?.into_iter().rev() {
            match self.execution(place)? {
                Some(own) if own.imported_us.is_none() => return Ok(own),
                Some(_) => {}
                None => break,
            }
        }
        let all = self.executions(run)?.into_iter();
        all.max_by_key(|one| one.imported_us.is_none()).ok_or_else(|| self.missing(run, "receipt"))
    }

    fn executions_at(&self, places: &[Place]) -> Result<Vec<Execution>> {
        let read = places.iter().map(|place| self.execution(*place));
        read.filter_map(Result::transpose).collect()
    }

    fn execution(&self, place: Place) -> Result<Option<Execution>> {
        let found = place.read(&self.layout.packs)?;
        let found = found.filter(|(entry, _)| entry.kind == Kind::Execution);
        Ok(found.and_then(|(_, bytes)| decode(&bytes).ok()))
    }

    fn missing(&self, run: RunId, part: &str) -> Error {
        match self.query(None, |index| index.executions_of(run)) {
            Ok(places) if places.is_empty() => Error::UnknownRun(run.to_string()),
            _ => Error::Damaged(format!("the {part} of run {run:.12} is missing or changed")),
        }
    }

    /// A run's record, if the index leads to all of it.
    fn stored_record(&self, lock: Option<&Lock>, run: RunId) -> Result<Option<StoredRecord>> {
        let place = self.query(lock, |index| index.locate(Kind::Record, &run.0))?;
        self.record_at(lock, place, Some(run))
    }

    /// The record at a place, if it is whole and, where a run is named, is that run's.
    fn record_at(
        &self,
        lock: Option<&Lock>,
        place: Option<Place>,
        run: Option<RunId>,
    ) -> Result<Option<StoredRecord>> {
        let found = place.map(|place| place.read(&self.layout.packs)).transpose()?.flatten();
        let found = found.filter(|(entry, _)| run.is_none_or(|run| entry.digest == run.0));
        let Some(found) = found else { return Ok(None) };
        StoredRecord::of(found, |piece| self.packed(lock, Kind::Blob, piece.0))
    }

    /// A packed object, if the index leads to bytes that match its digest.
    fn packed(&self, lock: Option<&Lock>, kind: Kind, digest: [u8; 32]) -> Result<Option<Vec<u8>>> {
        self.object_at(self.query(lock, |index| index.locate(kind, &digest))?, (kind, digest))
    }

    fn object_at(&self, place: Option<Place>, object: (Kind, [u8; 32])) -> Result<Option<Vec<u8>>> {
        let Some(place) = place else { return Ok(None) };
        let found = place.read(&self.layout.packs)?;
        let found = found.filter(|(entry, _)| entry.object() == object);
        Ok(found.map(|(_, bytes)| bytes))
    }

    /// Looks for something, and if that fails, again with no commit or gc half done.
    fn settled<T>(&self, find: impl Fn(Option<&Lock>) -> Result<Option<T>>) -> Result<Option<T>> {
        match find(None)? {
            Some(found) => Ok(Some(found)),
            None => find(Some(&self.lock_and_catch_up()?)),
        }
    }

    /// Takes in whatever reached the packs and not the index.
    fn refresh(&self) -> Result<()> {
        if self.query(None, Index::packs)? != Pack::current(&self.layout.packs)? {
            self.lock_and_catch_up()?;
        }
        Ok(())
    }

    fn lock_and_catch_up(&self) -> Result<Lock> {
        let lock = self.layout.write_lock()?;
        self.query(Some(&lock), |index| index.catch_up(&self.layout.packs))?;
        Ok(lock)
    }

    /// Uses the index. If it fails, replaces it and tries once more.
    fn query<T>(
        &self,
        lock: Option<&Lock>,
        query: impl Fn(&Index) -> index::Result<T>,
    ) -> Result<T> {
        let first = self.with_index(&query);
        let Err(Error::Index(error)) = first else {
            return first;
        };
        tracing::warn!(%error, "replacing the store's index");
        let taken;
        let lock = match lock {
            Some(lock) => lock,
            None => {
                taken = self.layout.write_lock()?;
                &taken
            }
        };
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        *index = None;
        remove_index(&self.layout, lock);
        Ok(query(index.insert(open_index(&self.layout, lock)?))?)
    }

    fn with_index<T>(&self, work: impl FnOnce(&Index) -> index::Result<T>) -> Result<T> {
        match &mut *self.index.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(index) => Ok(work(index)?),
            closed => {
                let opened = Index::open(&self.layout.index()).map_err(index::Failure::from)?;
                Ok(work(closed.insert(opened))?)
            }
        }
    }
}

fn steps_back(name: &str) -> Option<u32> {
    match name.strip_prefix("last")? {
        "" => Some(0),
        rest => rest.strip_prefix('~')?.parse::<u16>().ok().map(u32::from),
    }
}

/// Opens the index and brings it up to date: the one on disk, else a new one, else one in memory.
fn open_index(layout: &Layout, lock: &Lock) -> Result<Index> {
    let level = |index: Index| index.catch_up(&layout.packs).map(|()| index);
    for _ in 0..2 {
        let opened = Index::open(&layout.index());
        let code = opened.as_ref().err().and_then(|e| e.sqlite_error_code());
        match opened.map_err(index::Failure::from).and_then(level).map_err(Error::from) {
            Err(Error::Index(error)) => tracing::warn!(%error, "the store's index is unusable"),
            done => return done,
        }
        // These say nothing against the file, which other processes may be using.
        if let Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) = code
        {
            break;
        }
        remove_index(layout, lock);
    }
    Ok(level(Index::in_memory()?)?)
}

fn remove_index(layout: &Layout, _: &Lock) {
    for extension in ["sqlite-wal", "sqlite-shm", "sqlite"] {
        let _ = std::fs::remove_file(layout.index().with_extension(extension));
    }
}

impl Source for Store {
    fn record(&self, run: RunId) -> Result<Record> {
        let found = self.settled(|lock| self.stored_record(lock, run))?;
        let bytes = found.ok_or_else(|| self.missing(run, "record"))?.bytes;
        decode(&bytes).map_err(|why| Error::Damaged(format!("run {run:.12} is malformed: {why}")))
    }

    fn receipts(&self, run: RunId) -> Result<Vec<Receipt>> {
        // A stranger's receipt never takes the place of one that was made here.
        let mut executions = self.executions(run)?;
        executions.sort_by_key(|execution| execution.imported_us.is_none());
        Ok(executions.into_iter().map(|execution| execution.receipt).collect())
    }

    fn receipt(&self, run: RunId) -> Result<Receipt> {
        Ok(self.latest(run)?.receipt)
    }

    fn blob(&self, blob: BlobRef) -> Result<Blob> {
        let found = if blob.size > staging::SMALL {
            hashing::checked(&self.layout.blob(blob.digest), blob)?
        } else {
            let bytes = self.settled(|lock| self.packed(lock, Kind::Blob, blob.digest.0))?;
            bytes.map(Blob::new).filter(|found| found.reference() == blob)
        };
        found.ok_or_else(|| {
            Error::Damaged(format!("blob {:.12} is missing or changed", blob.digest))
        })
    }
}
