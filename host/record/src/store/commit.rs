//! Adding runs to the store.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use super::index::{Index, Key, request_key};
use super::layout::{Lock, sync_folder};
use super::outline::{LARGE_RECORD, Outline};
use super::pack::{Appender, Entry, FULL, Kind, Pack, Reader};
use super::staging::SMALL;
use super::trusted::PackStamps;
use super::{Execution, Staging, Store, hashing, hints};
use crate::{Blob, BlobId, BlobRef, Bundle, Error, Record, Result, RunId, Source};
use fumehood_format::Doing;
use fumehood_format::encoding::encode;

/// What one commit adds.
#[derive(Default)]
struct Batch {
    blobs: BTreeSet<BlobRef>,
    records: BTreeMap<RunId, Encoded>,
    /// The pieces of the large records.
    pieces: BTreeMap<BlobRef, Blob>,
    /// A child's comes before its parent's.
    executions: Vec<Execution>,
    /// The runs whose receipts the store may have already.
    repeated: HashSet<RunId>,
}

/// A record, or its outline, ready for a pack.
struct Encoded {
    kind: Kind,
    bytes: Vec<u8>,
    request_key: i64,
}

impl Batch {
    fn push(&mut self, record: &Record, executions: impl IntoIterator<Item = Execution>) {
        self.blobs.extend(record.blobs());
        let bytes = encode(record);
        let run = RunId::of(&bytes);
        let request_key = request_key(&record.request);
        let mut encoded = Encoded { kind: Kind::Record, bytes, request_key };
        if encoded.bytes.len() > LARGE_RECORD {
            let (outline, pieces) = Outline::cut(&encoded.bytes, request_key);
            self.pieces.extend(pieces.into_iter().map(|piece| (piece.reference(), piece)));
            encoded = Encoded { kind: Kind::Outline, bytes: outline.encode(run), request_key };
        }
        self.records.insert(run, encoded);
        self.executions.extend(executions);
    }
}

impl Store {
    /// Stores all the runs and pinned blobs that are staged, with one sync for them all. Once this
    /// returns, they would survive a crash.
    #[doc(hidden)]
    pub fn commit(&self, stagings: impl IntoIterator<Item = Staging>) -> Result<()> {
        let Some(mut staging) = stagings.into_iter().reduce(Staging::joined) else { return Ok(()) };
        let mut batch = Batch { blobs: std::mem::take(&mut staging.pinned), ..Batch::default() };
        for run in std::mem::take(&mut staging.runs) {
            if run.is_stored {
                batch.repeated.insert(run.execution.receipt.run);
            }
            batch.push(&run.record, [run.execution]);
        }
        self.add(batch, staging)
    }

    /// Stores a bundle's runs and collections. Importing one twice changes nothing, except to mend damage.
    pub fn import(&self, bundle: &Bundle) -> Result<()> {
        let documents = bundle.collections().iter().flat_map(|collection| &collection.documents);
        let _gc_guard = self.layout.hold_off_removal()?;
        self.copy_in(bundle, bundle.runs(), documents.map(|document| document.content).collect())?;
        bundle.collections().iter().try_for_each(|collection| self.import_collection(collection))
    }

    /// Stores runs that were executed elsewhere, and those that they called.
    #[doc(hidden)]
    pub fn import_runs(&self, source: &dyn Source, runs: &[RunId]) -> Result<()> {
        self.copy_in(source, runs, BTreeSet::new())
    }

    fn copy_in(&self, source: &dyn Source, runs: &[RunId], blobs: BTreeSet<BlobRef>) -> Result<()> {
        let mut batch = Batch { blobs, ..Batch::default() };
        let imported_us = Some(now_us());
        let all = source.with_descendants(runs)?;
        let (roots, called) = all.split_at(runs.iter().collect::<HashSet<_>>().len());
        let called = called.iter().rev().map(|run| (*run, true));
        for (run, child) in called.chain(roots.iter().map(|run| (*run, false))) {
            let receipts = source.receipts(run)?.into_iter();
            let executions =
                receipts.map(|receipt| Execution { child, imported_us, origin: None, receipt });
            batch.push(&source.record(run)?, executions);
            batch.repeated.insert(run);
        }
        let mut staging = self.stage();
        for &blob in &batch.blobs {
            staging.add(source.blob(blob)?);
        }
        self.add(batch, staging)
    }

    fn add(&self, batch: Batch, mut staging: Staging) -> Result<()> {
        let staged = |blob: &BlobRef| {
            let missing = || Error::Damaged(format!("blob {:.12} was never staged", blob.digest));
            staging.blobs.get(blob).cloned().ok_or_else(missing)
        };
        let blobs: Vec<Blob> = batch.blobs.iter().map(staged).collect::<Result<_>>()?;
        let (mut small, large): (Vec<_>, Vec<_>) =
            (blobs.into_iter()).partition(|blob| blob.reference().size <= SMALL);
        small.extend(batch.pieces.values().cloned());

        // The slow work comes before the lock.
        let mut copies = Vec::new();
        for blob in large {
            let whole = self.trusts(&blob)
                || staging.has_compared(blob.reference())
                || hashing::checked(&self.layout.blob(blob.reference().digest), blob.reference())?
                    .is_some();
            let copy = (!whole).then(|| staging.durable_copy(&blob));
            copies.push((blob, copy.transpose()?));
        }

        let lock = self.lock_and_catch_up()?;
        if !batch.pieces.is_empty() {
            self.layout.allow_outlines(&lock)?;
        }
        let mut placed = Vec::new();
        let added = (self.place_large(copies, &mut staging, &mut placed))
            .and_then(|()| self.append(&lock, &small, &batch));
        match added {
            Ok(()) => hints::save(&self.layout, &staging.hints),
            Err(_) => placed.iter().for_each(|path| drop(fs::remove_file(path))),
        }
        added
    }

    fn trusts(&self, blob: &Blob) -> bool {
        self.trusted.has(blob.reference().digest, &self.layout.blob(blob.reference().digest))
    }

    /// Moves large blobs to their names, and notes in `placed` those that are new.
    fn place_large(
        &self,
        copies: Vec<(Blob, Option<PathBuf>)>,
        staging: &mut Staging,
        placed: &mut Vec<PathBuf>,
    ) -> Result<()> {
        if copies.iter().all(|(blob, _)| self.trusts(blob)) {
            return Ok(());
        }
        let digests: Vec<_> = copies.iter().map(|(blob, _)| blob.reference().digest).collect();
        for (blob, copy) in copies {
            let path = self.layout.blob(blob.reference().digest);
            let present = path.try_exists().doing("read", &path)?;
            let copy = match copy {
                Some(copy) => copy,
                None if present => continue,
                // gc has removed it since it was checked.
                None => staging.durable_copy(&blob)?,
            };
            fs::rename(copy, &path).doing("write", &path)?;
            placed.extend((!present).then_some(path));
        }
        // Even if all were there: whoever put them there may have died before this step.
        sync_folder(&self.layout.blobs)?;
        digests.into_iter().for_each(|blob| self.trusted.add(blob, &self.layout.blob(blob)));
        Ok(())
    }

    fn append(&self, lock: &Lock, blobs: &[Blob], batch: &Batch) -> Result<()> {
        let packs = self.query(Some(lock), Index::packs)?;
        let (pack, start) = self.next_place(packs.last().copied())?;
        let stamps = PackStamps::new(&self.layout.packs, packs.into_iter().map(|(pack, _)| pack));
        let mut appender = Appender::open(pack.path(&self.layout.packs), pack, start)?;
        let written =
            (self.write(lock, &stamps, &mut appender, blobs, batch)).and_then(|entries| {
                appender.sync()?;
                if start == 0 {
                    sync_folder(&self.layout.packs)?;
                }
                Ok(entries)
            });
        let entries = written.inspect_err(|_| appender.roll_back(start))?;
        // The run is safe whatever happens now: the next catch-up indexes it.
        if let Err(error) = self.with_index(|index| index.append(&entries)) {
            tracing::warn!(%error, "the index is behind the packs");
        }
        Ok(())
    }

    /// Where the next entry goes: the end of the last pack, unless that is full or has lost bytes.
    fn next_place(&self, last: Option<(Pack, u64)>) -> Result<(Pack, u64)> {
        let Some((pack, end)) = last else { return Ok((Pack::new(0), 0)) };
        let path = pack.path(&self.layout.packs);
        match fs::metadata(&path) {
            Ok(file) if file.len() >= end && end < FULL => return Ok((pack, end)),
            // Only the last pack may end in a write that was cut off.
            Ok(file) if file.len() > end => Appender::open(path, pack, end)?.sync()?,
            _ => {}
        }
        Ok((Pack::new(pack.number + 1), 0))
    }

    /// Writes whatever the store does not hold whole already.
    fn write(
        &self,
        lock: &Lock,
        packs: &PackStamps<'_>,
        appender: &mut Appender,
        blobs: &[Blob],
        batch: &Batch,
    ) -> Result<Vec<(Entry, Key)>> {
        // Every question is asked first: a failed index is rebuilt from the packs as they stand.
        let is_doubtful = |blob: &&Blob| !self.trusted.has_packed(blob.reference().digest, packs);
        let blobs: Vec<&Blob> = blobs.iter().filter(is_doubtful).collect();
        let digests = blobs.iter().map(|blob| (Kind::Blob, blob.reference().digest.0));
        let objects: Vec<_> =
            digests.chain(batch.records.keys().map(|run| (Kind::Record, run.0))).collect();
        let places = self.query(Some(lock), |index| index.locate_all(&objects))?;
        let mut reader = Reader::new(&self.layout.packs);
        let mut is_new = Vec::new();
        for (object, place) in objects.iter().zip(places) {
            let held = place.map(|place| reader.read(place)).transpose()?.flatten();
            let held = held.map(|(entry, _)| entry).filter(|entry| entry.object() == *object);
            if let Some(entry) = held.filter(|entry| entry.kind == Kind::Blob) {
                self.trusted.add_packed(BlobId(entry.digest), entry.place.pack, packs);
            }
            is_new.push(held.is_none());
        }
        let new_blobs = blobs.iter().zip(&is_new).filter(|(_, is_new)| **is_new);
        let new_records =
            batch.records.iter().zip(&is_new[blobs.len()..]).filter(|(_, is_new)| **is_new);
        let new_executions = self.new_executions(lock, batch)?;

        let mut entries = Vec::new();
        for (blob, _) in new_blobs {
            let digest = blob.reference().digest.0;
            entries.push((appender.push(Kind::Blob, digest, &blob.to_vec()?)?, Key::None));
        }
        for ((run, record), _) in new_records {
            let entry = appender.push(record.kind, run.0, &record.bytes)?;
            entries.push((entry, Key::Request(record.request_key)));
        }
        for (key, bytes) in new_executions {
            let entry = appender.push(Kind::Execution, Kind::Execution.digest(&bytes), &bytes)?;
            entries.push((entry, key));
        }
        Ok(entries)
    }

    /// Encodes executions, and leaves out the repeated ones that the store has already.
    fn new_executions(&self, lock: &Lock, batch: &Batch) -> Result<Vec<(Key, Vec<u8>)>> {
        let (mut asked, mut held) = (HashSet::new(), HashSet::new());
        let mut new = Vec::new();
        for execution in &batch.executions {
            let run = execution.receipt.run;
            let is_repeated = batch.repeated.contains(&run);
            if is_repeated && asked.insert(run) {
                let places = self.query(Some(lock), |index| index.executions_of(run))?;
                let known = self.executions_at(&places)?;
                held.extend(known.iter().map(|known| (known.child, encode(&known.receipt))));
            }
            if !is_repeated || held.insert((execution.child, encode(&execution.receipt))) {
                new.push((Key::of_execution(execution), encode(execution)));
            }
        }
        Ok(new)
    }
}

pub(super) fn now_us() -> u64 {
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    since_1970.as_micros() as u64
}
