//! Removing runs, and the bytes that only they held.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::time::Duration;

use super::Store;
use super::collections::Root;
use super::commit::now_us;
use super::compact::Thinned;
use super::forget::Collected;
use super::local::{remove_undo_files, undo_blobs};
use super::pack::{Entry, HEADER, Kind, Pack};
use super::staging::remove_abandoned;
use super::survey::{Survey, blob_files};
use crate::{BlobId, Result, RunId};
use fumehood_format::Doing;

/// Which runs to remove. By default none, so that only unreferenced bytes go. A collection's runs go
/// only by name, and never for their age or size.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Retention {
    /// Remove these, unless a collection that has documents holds them, since those rest on its runs.
    pub forget: Vec<RunId>,
    /// Remove the runs of these collections, except those that another collection has too.
    pub forget_collections: Vec<String>,
    /// Remove those that were last executed or imported longer ago than this.
    pub older_than: Option<Duration>,
    /// Remove the oldest until the records and blobs of the rest fit in this many bytes.
    pub max_size: Option<u64>,
    /// Go on even though packs are damaged, and so remove what is left of the runs affected.
    pub drop_damaged: bool,
    /// Only say what would go.
    pub dry_run: bool,
}

/// What stays.
#[derive(Default)]
struct Live {
    runs: HashSet<RunId>,
    blobs: HashSet<BlobId>,
}

impl Store {
    /// Removes runs and unreferenced bytes. Runs in progress are safe: their blobs are staged apart,
    /// and their commits wait for this to end.
    pub fn collect(&self, retention: &Retention) -> Result<Collected> {
        let _removal = self.layout.removal_lock()?;
        let lock = self.layout.write_lock()?;
        let folder = &self.layout.packs;
        let roots = Root::all(&self.layout)?;
        let is_only_by_name = retention.forget_collections.is_empty()
            && retention.older_than.is_none()
            && retention.max_size.is_none()
            && !retention.drop_damaged
            && !retention.dry_run;
        if is_only_by_name
            && let Some(forgotten) = self.forget_few(&lock, &roots, &retention.forget)?
        {
            return Ok(forgotten);
        }
        let survey = Survey::take(folder, &Pack::current(folder)?)?;
        // A record, a receipt or a head that cannot be read no longer says what it needs.
        let damaged = !survey.damage.is_empty() || roots.iter().any(|root| root.head.is_err());
        if damaged && !retention.drop_damaged {
            return Err(crate::Error::Damaged(
                "nothing was removed, since a damaged run's other data would go too".to_owned(),
            ));
        }
        let forgets = |root: &Root| retention.forget_collections.contains(&root.name);
        let runs_of = |forgotten: bool| {
            let roots = roots.iter().filter(|root| forgets(root) == forgotten);
            roots.flat_map(|root| root.runs.iter().copied()).collect::<HashSet<_>>()
        };
        let members = runs_of(false);
        let mut forget = &(&runs_of(true) - &members) | &retention.forget.iter().copied().collect();
        for root in roots.iter().filter(|root| !forgets(root) && !root.documents.is_empty()) {
            root.runs.iter().for_each(|run| _ = forget.remove(run));
        }
        let (mut live, mut collected) = self.mark(&survey, retention, &members, &forget)?;
        // First, so that no collection ever names what is gone.
        for root in &roots {
            let remainder = root.remainder(&live.runs, forgets(root));
            if let (Ok(head), Some(_)) = (&root.head, &remainder) {
                live.blobs.extend(head.pinned.iter().map(|blob| blob.digest));
                for blob in root.documents.iter().map(|document| document.content) {
                    collected.size += u64::from(live.blobs.insert(blob.digest)) * blob.size;
                }
                collected.collections.push(root.name.clone());
            }
            if !retention.dry_run {
                root.prune(&self.layout, remainder.as_deref())?;
            }
        }
        live.blobs.extend(undo_blobs(&self.layout, &live.runs)?);
        let executions: HashSet<_> = (survey.executions.iter())
            .filter(|(_, run, _)| live.runs.contains(run))
            .map(|(place, ..)| (place.pack.number, place.offset))
            .collect();
        let stays = |entry: &&Entry| match entry.kind {
            Kind::Gap => false,
            Kind::Execution => executions.contains(&(entry.place.pack.number, entry.place.offset)),
            _ if survey.objects.get(&entry.object()) != Some(&entry.place) => false,
            Kind::Record | Kind::Outline => live.runs.contains(&RunId(entry.digest)),
            Kind::Blob => live.blobs.contains(&BlobId(entry.digest)),
        };
        let mut dead_files = blob_files(&self.layout)?;
        dead_files.retain(|file| !live.blobs.contains(&file.digest));
        collected.freed = dead_files.iter().map(|file| file.size).sum();

        if !retention.dry_run {
            collected.freed += remove_abandoned(&self.layout)?;
        }
        collected.freed += remove_undo_files(&self.layout, &live.runs, retention.dry_run)?;
        let mut with_gaps = Vec::new();
        // Newest first, since an entry refers only to earlier ones.
        for (pack, size, entries) in survey.packs.iter().rev() {
            let (kept, dead) = entries.iter().partition(stays);
            let thinned = Thinned { pack: *pack, kept, dead };
            collected.freed += size - thinned.size();
            if thinned.size() < *size && !retention.dry_run {
                with_gaps.extend(self.compact(thinned)?);
            }
        }
        if !retention.dry_run {
            for file in dead_files {
                let path = self.layout.blob(file.digest);
                fs::remove_file(&path).doing("remove", &path)?;
            }
            super::hints::prune(&self.layout);
            for thinned in with_gaps {
                let wasted = self.close_gaps(&thinned)?;
                collected.freed = collected.freed.saturating_sub(wasted);
            }
            self.remove_superseded()?;
            // To forget a few runs, it is enough to index the packs that were rewritten.
            let is_slight = (1..=collected.kept / 10).contains(&collected.removed.len());
            self.query(Some(&lock), |index| {
                if is_slight && !damaged {
                    index.catch_up(folder)?;
                    if index.packs()? == Pack::current(folder)? {
                        index.empty_log();
                        return Ok(());
                    }
                }
                index.rebuild(folder).map(|()| index.shrink())
            })?;
        }
        Ok(collected)
    }

    /// Decides which runs stay, from the newest to the oldest. Each keeps the runs that it called.
    fn mark(
        &self,
        survey: &Survey,
        retention: &Retention,
        members: &HashSet<RunId>,
        forget: &HashSet<RunId>,
    ) -> Result<(Live, Collected)> {
        let mut sizes: HashMap<RunId, u64> = HashMap::new();
        let mut arrivals: HashMap<RunId, u64> = HashMap::new();
        for &(place, run, arrived) in &survey.executions {
            *sizes.entry(run).or_default() += HEADER + u64::from(place.length);
            arrivals.extend(arrived.max(arrivals.get(&run).copied()).map(|newest| (run, newest)));
        }
        let now = now_us();
        let expired = |arrived: u64| {
            let age = Duration::from_micros(now.saturating_sub(arrived));
            retention.older_than.is_some_and(|limit| age >= limit)
        };

        let (mut live, mut collected) = (Live::default(), Collected::default());
        let mut full = false;
        let newest_first = survey.executions.iter().rev().filter(|(.., time)| time.is_some());
        // Members stay whatever their size, so they come first, and the rest get the room that is left.
        let (held, loose): (Vec<_>, Vec<_>) =
            newest_first.partition(|(_, run, _)| members.contains(run));
        for (_, root, _) in held.into_iter().chain(loose) {
            let Some(arrived) = arrivals.remove(&root) else {
                continue;
            };
            let loose = !members.contains(&root);
            if forget.contains(&root) || (loose && (full || expired(arrived))) {
                collected.removed.push(root);
                continue;
            }
            let (more, size) = self.needed_for(root, survey, &live, &sizes)?;
            full = loose && (retention.max_size).is_some_and(|limit| collected.size + size > limit);
            if full {
                collected.removed.push(root);
            } else {
                collected.size += size;
                collected.kept += 1;
                live.runs.extend(more.runs);
                live.blobs.extend(more.blobs);
            }
        }
        collected.removed.retain(|run| !live.runs.contains(run));
        Ok((live, collected))
    }

    /// What a run needs beyond what stays already, and its size.
    fn needed_for(
        &self,
        root: RunId,
        survey: &Survey,
        live: &Live,
        receipts: &HashMap<RunId, u64>,
    ) -> Result<(Live, u64)> {
        let (mut more, mut size, mut pending) = (Live::default(), 0, vec![root]);
        while let Some(run) = pending.pop() {
            if live.runs.contains(&run) || !more.runs.insert(run) {
                continue;
            }
            let place = survey.objects.get(&(Kind::Record, run.0));
            size += receipts.get(&run).unwrap_or(&0)
                + place.map_or(0, |place| HEADER + u64::from(place.length));
            let Some((record, pieces)) = survey.record(&self.layout.packs, run)? else {
                continue;
            };
            pending.extend(record.children());
            let new = record.blobs().chain(pieces).filter(|blob| {
                !live.blobs.contains(&blob.digest) && more.blobs.insert(blob.digest)
            });
            size += new.map(|blob| HEADER + blob.size).sum::<u64>();
        }
        Ok((more, size))
    }
}
