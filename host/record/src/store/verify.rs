//! Checking a whole store, running nothing.

use std::collections::{BTreeSet, HashMap};

use super::Store;
use super::collections::Root;
use super::index::Index;
use super::pack::Kind;
use super::staging::SMALL;
use super::survey::Survey;
use crate::{BlobRef, Result, RunId};

/// What a check of the store found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Audit {
    /// How many runs it checked.
    pub runs: usize,
    /// How many blobs those need.
    pub blobs: usize,
    /// What is wrong. Empty if the store is whole.
    pub problems: Vec<String>,
}

impl Store {
    /// Checks every digest, and that every run has all that its replay needs. Writers are not held up.
    pub fn verify(&self) -> Result<Audit> {
        let _gc_guard = self.layout.hold_off_removal()?;
        let folder = &self.layout.packs;
        let mut problems = Vec::new();

        // Before the packs are measured, so that these name nothing newer.
        let roots = Root::all(&self.layout)?;
        let lock = self.lock_and_catch_up()?;
        let mut packs = self.query(Some(&lock), Index::packs)?;
        let listed = self.query(Some(&lock), |index| index.executions_before(None, u32::MAX))?;
        packs.retain_mut(|(pack, length)| {
            let path = pack.path(folder);
            let size = path.metadata().map(|file| file.len()).ok();
            if size < Some(*length) {
                problems.push(format!("{} is missing or cut short", path.display()));
                *length = size.unwrap_or(0);
            }
            size.is_some()
        });
        drop(lock);

        let survey = Survey::take(folder, &packs)?;
        for (pack, offset) in &survey.damage {
            let path = pack.path(folder);
            problems.push(format!("{} is damaged at byte {offset}", path.display()));
        }
        let runs: BTreeSet<RunId> = survey.executions.iter().map(|(_, run, _)| *run).collect();
        let listed_runs: BTreeSet<RunId> = listed.iter().map(|(_, run)| *run).collect();
        for run in listed_runs.difference(&runs) {
            problems.push(format!("run {run}: its receipt is missing or changed"));
        }

        let mut whole: HashMap<BlobRef, bool> = HashMap::new();
        for &run in &runs {
            let Some((record, _)) = survey.record(folder, run)? else {
                problems.push(format!("run {run}: its record is missing or changed"));
                continue;
            };
            for child in record.children().filter(|child| !runs.contains(child)) {
                problems.push(format!("run {run}: its child run {child} is missing"));
            }
            for blob in record.blobs().collect::<BTreeSet<_>>() {
                let held = match whole.get(&blob) {
                    Some(held) => *held,
                    None => self.holds(&survey, blob)?,
                };
                whole.insert(blob, held);
                if !held {
                    let digest = blob.digest;
                    problems.push(format!("run {run}: blob {digest} is missing or changed"));
                }
            }
        }

        for Root { name, head, runs: members, documents } in roots {
            for run in members.iter().filter(|run| !runs.contains(run)) {
                problems.push(format!("collection {name}: run {run} is missing"));
            }
            let pinned = head.map(|head| head.pinned).unwrap_or_else(|error| {
                problems.push(format!("collection {name}: {error}"));
                Vec::new()
            });
            for blob in pinned.into_iter().chain(documents.iter().map(|one| one.content)) {
                if !whole.get(&blob).map_or_else(|| self.holds(&survey, blob), |held| Ok(*held))? {
                    problems.push(format!(
                        "collection {name}: blob {} is missing or changed",
                        blob.digest
                    ));
                }
            }
        }

        // With damage about, the index is the only witness of what was lost, so it stays as it is.
        if problems.is_empty() && !self.index_agrees(&survey, listed.len())? {
            let lock = self.layout.write_lock()?;
            self.query(Some(&lock), |index| index.rebuild(folder))?;
        }
        Ok(Audit { runs: runs.len(), blobs: whole.len(), problems })
    }

    fn holds(&self, survey: &Survey, blob: BlobRef) -> Result<bool> {
        Ok(if blob.size > SMALL {
            super::hashing::checked(&self.layout.blob(blob.digest), blob)?.is_some()
        } else {
            survey.objects.contains_key(&(Kind::Blob, blob.digest.0))
        })
    }

    fn index_agrees(&self, survey: &Survey, executions: usize) -> Result<bool> {
        for ((kind, digest), place) in &survey.objects {
            if self.query(None, |index| index.locate(*kind, digest))? != Some(*place) {
                return Ok(false);
            }
        }
        Ok(executions == survey.executions.len())
    }
}
