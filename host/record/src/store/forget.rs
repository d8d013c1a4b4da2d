//! Removing a few runs by name, without working out what every other run needs.
//!
//! The packs are searched for the digests of those runs and their blobs, which is many times quicker
//! than reading them. Only a pack that mentions one is read. Anything unusual is left to a whole gc.

use std::collections::{HashMap, HashSet};
use std::fs;

use aho_corasick::AhoCorasick;
use fumehood_format::Doing;
use fumehood_format::encoding::decode;

use super::Store;
use super::collections::Root;
use super::compact::Thinned;
use super::index::Index;
use super::layout::Lock;
use super::local::{runs_with_undo_data, undo_blobs};
use super::pack::{Entry, Kind, Pack, start_of_entry};
use super::survey::{Survey, blob_files};
use crate::{BlobId, Record, Result, RunId};

/// The most runs, with their children, that are removed in this way.
const FEW: usize = 1000;

/// What a collection did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Collected {
    /// The runs that were removed, newest first.
    pub removed: Vec<RunId>,
    /// How many runs are left.
    pub kept: usize,
    /// The collections that are left, and keep their runs or files.
    pub collections: Vec<String>,
    /// The bytes that were given back.
    pub freed: u64,
    /// The bytes that the runs left take.
    pub size: u64,
}

/// What a run keeps in the store.
struct Needs {
    children: Vec<RunId>,
    blobs: Vec<BlobId>,
}

impl Needs {
    fn of(record: &Record, pieces: Vec<BlobId>) -> Self {
        let blobs = record.blobs().map(|blob| blob.digest).chain(pieces).collect();
        Self { children: record.children().collect(), blobs }
    }
}

/// The runs and the blobs that are to go, unless something else turns out to need them.
#[derive(Default)]
struct Doomed {
    runs: HashMap<RunId, Needs>,
    blobs: HashSet<BlobId>,
}

impl Doomed {
    /// Keeps all that a run which stays needs.
    fn spare(&mut self, needs: Needs) {
        let mut pending = vec![needs];
        while let Some(needs) = pending.pop() {
            for blob in &needs.blobs {
                self.blobs.remove(blob);
            }
            pending.extend(needs.children.iter().filter_map(|child| self.runs.remove(child)));
        }
    }

    /// A search for the bytes that show a pack to matter. A large record may name one of the digests
    /// across two pieces, so any outline matters.
    fn search(&self) -> Option<AhoCorasick> {
        let runs = self.runs.keys().map(|run| run.0.to_vec());
        let blobs = self.blobs.iter().map(|blob| blob.0.to_vec());
        AhoCorasick::new(runs.chain(blobs).chain([start_of_entry(Kind::Outline)])).ok()
    }
}

impl Store {
    /// Removes some runs, and what only they held. None if it has changed nothing, and gc must do it.
    pub(super) fn forget_few(
        &self,
        lock: &Lock,
        roots: &[Root],
        named: &[RunId],
    ) -> Result<Option<Collected>> {
        let folder = &self.layout.packs;
        let packs = Pack::current(folder)?;
        // A store of one pack is read whole in either case.
        if named.is_empty() || packs.len() < 2 {
            return Ok(None);
        }
        self.query(Some(lock), |index| index.catch_up(folder))?;
        let Some(mut doomed) = self.doom(lock, named)? else { return Ok(None) };
        if !self.spare_what_is_pinned(&mut doomed, roots)? {
            return Ok(None);
        }
        let mut surveys = Vec::new();
        for (pack, size) in packs.into_iter().rev() {
            let path = pack.path(folder);
            let Some(search) = doomed.search() else { return Ok(None) };
            if search.is_match(&fs::read(&path).doing("read", &path)?) {
                let survey = Survey::take(folder, &[(pack, size)])?;
                if !self.spare_what_others_need(lock, &mut doomed, &survey, named)? {
                    return Ok(None);
                }
                surveys.push(survey);
            }
        }
        let freed = self.remove(&doomed, &surveys)?;
        self.query(Some(lock), |index| index.catch_up(folder).map(|()| index.empty_log()))?;

        let sizes = Pack::current(folder)?.into_iter().map(|(_, size)| size);
        Ok(Some(Collected {
            removed: named.iter().copied().filter(|run| doomed.runs.contains_key(run)).collect(),
            kept: self.query(Some(lock), Index::count_runs)?,
            collections: roots.iter().map(|root| root.name.clone()).collect(),
            freed,
            size: sizes.chain(blob_files(&self.layout)?.iter().map(|file| file.size)).sum(),
        }))
    }

    fn needs(&self, lock: &Lock, run: RunId) -> Result<Option<Needs>> {
        let Some(stored) = self.stored_record(Some(lock), run)? else { return Ok(None) };
        Ok(decode(&stored.bytes).ok().map(|record| Needs::of(&record, stored.pieces)))
    }

    /// The named runs, their descendants and their blobs, unless there are many or one is damaged.
    fn doom(&self, lock: &Lock, named: &[RunId]) -> Result<Option<Doomed>> {
        let mut doomed = Doomed::default();
        let mut pending = named.to_vec();
        while let Some(run) = pending.pop() {
            if doomed.runs.contains_key(&run) {
                continue;
            }
            let needs = self.needs(lock, run)?.filter(|_| doomed.runs.len() < FEW);
            let Some(needs) = needs else { return Ok(None) };
            pending.extend(&needs.children);
            doomed.blobs.extend(&needs.blobs);
            doomed.runs.insert(run, needs);
        }
        Ok(Some(doomed))
    }

    /// Spares the blobs of collections and of undo data. False if one of those would have to change.
    fn spare_what_is_pinned(&self, doomed: &mut Doomed, roots: &[Root]) -> Result<bool> {
        let undoable = runs_with_undo_data(&self.layout)?;
        let mut members = roots.iter().flat_map(|root| &root.runs).chain(&undoable);
        if members.any(|run| doomed.runs.contains_key(run)) {
            return Ok(false);
        }
        let mut blobs = undo_blobs(&self.layout, &undoable)?;
        for root in roots {
            let Ok(head) = &root.head else { return Ok(false) };
            let documents = root.documents.iter().map(|document| &document.content);
            blobs.extend(head.pinned.iter().chain(documents).map(|blob| blob.digest));
        }
        doomed.spare(Needs { children: Vec::new(), blobs });
        Ok(true)
    }

    /// Spares whatever the other runs of one pack need. False if the pack is damaged.
    fn spare_what_others_need(
        &self,
        lock: &Lock,
        doomed: &mut Doomed,
        survey: &Survey,
        named: &[RunId],
    ) -> Result<bool> {
        // A child that was also run by itself stays.
        let alone = survey.executions.iter().filter(|(.., arrived)| arrived.is_some());
        let children = alone.map(|(_, run, _)| *run).filter(|run| !named.contains(run)).collect();
        doomed.spare(Needs { children, blobs: Vec::new() });

        let mut is_whole = survey.damage.is_empty();
        let search = doomed.search();
        for (pack, size, _) in &survey.packs {
            pack.scan(&self.layout.packs, 0..*size, |entry, bytes| {
                let run = RunId(entry.digest);
                let may_need = match entry.kind {
                    Kind::Record => search.as_ref().is_none_or(|search| search.is_match(bytes)),
                    kind => kind == Kind::Outline,
                };
                if may_need && !doomed.runs.contains_key(&run) {
                    let needs = match decode::<Record>(bytes) {
                        Ok(record) if entry.kind == Kind::Record => {
                            Some(Needs::of(&record, Vec::new()))
                        }
                        _ => self.needs(lock, run)?,
                    };
                    is_whole &= needs.map(|needs| doomed.spare(needs)).is_some();
                }
                Ok(())
            })?;
        }
        Ok(is_whole)
    }

    /// Takes the doomed out of the surveyed packs, which are newest first, and returns the bytes freed.
    fn remove(&self, doomed: &Doomed, surveys: &[Survey]) -> Result<u64> {
        let mut freed = 0;
        for survey in surveys {
            let executions =
                survey.executions.iter().filter(|(_, run, _)| doomed.runs.contains_key(run));
            let offsets: HashSet<u64> = executions.map(|(place, ..)| place.offset).collect();
            let stays = |entry: &&Entry| match entry.kind {
                Kind::Blob => !doomed.blobs.contains(&BlobId(entry.digest)),
                Kind::Record | Kind::Outline => !doomed.runs.contains_key(&RunId(entry.digest)),
                Kind::Execution | Kind::Gap => !offsets.contains(&entry.place.offset),
            };
            for (pack, size, entries) in &survey.packs {
                let (kept, dead): (Vec<_>, Vec<_>) = entries.iter().partition(stays);
                if !dead.is_empty() {
                    let thinned = Thinned { pack: *pack, kept, dead };
                    freed += size - thinned.size();
                    self.compact(thinned)?;
                }
            }
        }
        for file in
            blob_files(&self.layout)?.iter().filter(|file| doomed.blobs.contains(&file.digest))
        {
            let path = self.layout.blob(file.digest);
            fs::remove_file(&path).doing("remove", &path)?;
            freed += file.size;
        }
        super::hints::prune(&self.layout);
        Ok(freed)
    }
}
