//! Adding runs to the store.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use super::index::Index;
use super::layout::{Lock, sync_folder};
use super::pack::{Appender, Entry, FULL, Kind, Pack};
use super::staging::SMALL;
use super::{Execution, Staging, Store};
use crate::encoding::encode;
use crate::error::Doing;
use crate::{Blob, BlobRef, Bundle, Error, Receipt, Record, Result, RunId, Source};

/// What one commit adds.
#[derive(Default)]
struct Batch {
    blobs: BTreeSet<BlobRef>,
    records: BTreeSet<Vec<u8>>,
    /// A child's comes before its parent's.
    executions: Vec<Execution>,
}

impl Batch {
    fn of(staging: &mut Staging) -> Self {
        let mut batch = Self { blobs: std::mem::take(&mut staging.pinned), ..Self::default() };
        for (record, receipt, child) in std::mem::take(&mut staging.runs) {
            batch.push(&record, [Execution { child, imported_us: None, origin: None, receipt }]);
        }
        batch
    }

    fn push(&mut self, record: &Record, executions: impl IntoIterator<Item = Execution>) {
        self.blobs.extend(record.blobs());
        self.records.insert(encode(record));
        self.executions.extend(executions);
    }
}

impl Store {
    /// Stores a run that was executed here. Once this returns, the run would survive a crash.
    pub fn commit(&self, record: &Record, receipt: &Receipt, mut staging: Staging) -> Result<()> {
        let mut batch = Batch::of(&mut staging);
        let (origin, receipt) = (staging.origin.take(), receipt.clone());
        batch.push(record, [Execution { child: false, imported_us: None, origin, receipt }]);
        self.add(batch, staging)
    }

    /// Stores all the runs and pinned blobs that are staged, with one sync for them all.
    pub fn commit_staged(&self, mut staging: Staging) -> Result<()> {
        self.add(Batch::of(&mut staging), staging)
    }

    /// Stores a bundle's runs and collections. Importing one twice changes nothing, except to mend damage.
    pub fn import(&self, bundle: &Bundle) -> Result<()> {
        let mut batch = Batch::default();
        let imported_us = Some(now_us());
        let all = bundle.with_descendants(bundle.runs())?;
        let (roots, called) = all.split_at(bundle.runs().len());
        let called = called.iter().rev().map(|run| (*run, true));
        for (run, child) in called.chain(roots.iter().map(|run| (*run, false))) {
            let receipts = bundle.receipts(run)?.into_iter();
            let executions =
                receipts.map(|receipt| Execution { child, imported_us, origin: None, receipt });
            batch.push(&bundle.record(run)?, executions);
        }
        let documents = bundle.collections().iter().flat_map(|collection| &collection.documents);
        batch.blobs.extend(documents.map(|document| document.content));
        let mut staging = self.stage();
        for &blob in &batch.blobs {
            staging.add(bundle.blob(blob)?);
        }
        let _steady = self.layout.hold_off_removal()?;
        self.add(batch, staging)?;
        bundle.collections().iter().try_for_each(|collection| self.import_collection(collection))
    }

    fn add(&self, batch: Batch, mut staging: Staging) -> Result<()> {
        let staged = |blob: &BlobRef| {
            let missing = || Error::Damaged(format!("blob {:.12} was never staged", blob.digest));
            staging.blobs.get(blob).cloned().ok_or_else(missing)
        };
        let blobs: Vec<Blob> = batch.blobs.iter().map(staged).collect::<Result<_>>()?;
        let (small, large): (Vec<_>, Vec<_>) =
            (blobs.into_iter()).partition(|blob| blob.reference.size <= SMALL);

        // The slow work comes before the lock.
        let mut copies = Vec::new();
        for blob in large {
            let whole = self.trusts(&blob)
                || Blob::checked(&self.layout.blob(blob.reference.digest), blob.reference)?
                    .is_some();
            let copy = (!whole).then(|| staging.durable_copy(&blob));
            copies.push((blob, copy.transpose()?));
        }

        let lock = self.lock_and_catch_up()?;
        let mut placed = Vec::new();
        let added = (self.place_large(copies, &mut staging, &mut placed))
            .and_then(|()| self.append(&lock, &small, &batch));
        if added.is_err() {
            for path in placed {
                let _ = fs::remove_file(path);
            }
        }
        added
    }

    fn trusts(&self, blob: &Blob) -> bool {
        self.trusted.has(blob.reference.digest, &self.layout.blob(blob.reference.digest))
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
        let digests: Vec<_> = copies.iter().map(|(blob, _)| blob.reference.digest).collect();
        for (blob, copy) in copies {
            let path = self.layout.blob(blob.reference.digest);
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
        let (pack, start) = self.next_place(lock)?;
        let mut appender = Appender::open(pack.path(&self.layout.packs), pack, start)?;
        let written = (self.write(lock, &mut appender, blobs, batch)).and_then(|entries| {
            appender.sync()?;
            if start == 0 {
                sync_folder(&self.layout.packs)?;
            }
            Ok(entries)
        });
        let entries = written.inspect_err(|_| appender.roll_back(start))?;
        // The run is safe whatever happens now: the next catch-up indexes it.
        let index = self.index.lock().unwrap_or_else(|e| e.into_inner());
        if let Err(error) = index.append(&entries) {
            tracing::warn!(%error, "the index is behind the packs");
        }
        Ok(())
    }

    /// Where the next entry goes: the end of the last pack, unless that is full or has lost bytes.
    fn next_place(&self, lock: &Lock) -> Result<(Pack, u64)> {
        let Some((pack, end)) = self.query(Some(lock), Index::packs)?.pop() else {
            return Ok((Pack::new(0), 0));
        };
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
        appender: &mut Appender,
        blobs: &[Blob],
        batch: &Batch,
    ) -> Result<Vec<(Entry, Option<RunId>)>> {
        // Every question is asked first: a failed index is rebuilt from the packs as they stand.
        let mut new_blobs = Vec::new();
        for blob in blobs {
            let held = self.packed(Some(lock), Kind::Blob, blob.reference.digest.0)?;
            new_blobs.extend(held.is_none().then_some(blob));
        }
        let mut new_records = Vec::new();
        for record in &batch.records {
            let digest = Kind::Record.digest(record);
            let held = self.packed(Some(lock), Kind::Record, digest)?;
            new_records.extend(held.is_none().then_some((digest, record)));
        }
        let new_executions = self.new_executions(lock, &batch.executions)?;

        let mut entries = Vec::new();
        for blob in new_blobs {
            let digest = blob.reference.digest.0;
            entries.push((appender.push(Kind::Blob, digest, &blob.to_vec()?)?, None));
        }
        for (digest, record) in new_records {
            entries.push((appender.push(Kind::Record, digest, record)?, None));
        }
        for execution in new_executions {
            let bytes = encode(execution);
            let entry = appender.push(Kind::Execution, Kind::Execution.digest(&bytes), &bytes)?;
            entries.push((entry, Some(execution.receipt.run)));
        }
        Ok(entries)
    }

    /// Leaves out imported receipts that the store has already.
    fn new_executions<'a>(&self, lock: &Lock, all: &'a [Execution]) -> Result<Vec<&'a Execution>> {
        let (mut asked, mut held) = (HashSet::new(), HashSet::new());
        let mut new = Vec::new();
        for execution in all {
            let run = execution.receipt.run;
            if execution.imported_us.is_some() && asked.insert(run) {
                let places = self.query(Some(lock), |index| index.executions_of(run))?;
                let known = self.executions_at(&places)?;
                held.extend(known.iter().map(|known| (known.child, encode(&known.receipt))));
            }
            if held.insert((execution.child, encode(&execution.receipt))) {
                new.push(execution);
            }
        }
        Ok(new)
    }
}

pub(super) fn now_us() -> u64 {
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    since_1970.as_micros() as u64
}
