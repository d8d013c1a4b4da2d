//! Copying what a run left in `/out` to a host folder.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use fumehood_record::{Change, Kind, Record, Source, Store};

use super::Plan;
use super::copies::files_read;
use super::draft_names::DraftNames;
use super::hidden::{Hidden, resolved};
use super::plan::Purpose;
use super::target::Target;
use crate::edit::{self, Edit, Node};
use fumehood_runtime::{Call, Error, Mount, Result, Runtime};

const OUT: &str = "/out";

/// A host folder that is to get the files which a run leaves in `/out`.
pub struct Out {
    folder: PathBuf,
    exclude: Vec<String>,
    private: Vec<PathBuf>,
    /// Each mount's host path, by guest path.
    mounts: BTreeMap<String, PathBuf>,
}

impl Out {
    /// Checks that the folder can be written, or made, and gives the call an empty `/out` unless
    /// it mounts something there. The host does not change yet.
    pub fn prepare(
        runtime: &Runtime,
        store: &Store,
        call: &mut Call,
        folder: &Path,
    ) -> Result<Self> {
        let absolute = std::path::absolute(folder).map_err(|error| refuse(folder, &error))?;
        let (place, private) = (resolved(&absolute), runtime.private(store));
        if Hidden::new(&[], &private)?.is_private(&place) {
            return Err(refuse(folder, &"it is in fumehood's store or cache"));
        }
        let nearest = place.ancestors().find(|path| path.symlink_metadata().is_ok());
        let nearest = nearest.unwrap_or(&place);
        if !nearest.is_dir() {
            return Err(refuse(folder, &format!("{} is not a folder", nearest.display())));
        }
        fumehood_record::sys::check_writable(nearest).map_err(|error| refuse(folder, &error))?;
        if call.mounts.iter().all(|mount| mount.guest() != OUT) {
            call.mounts.push(Mount::scratch(OUT));
        }
        let on_host =
            |mount: &Mount| Some((mount.guest().to_owned(), mount.host()?.canonicalize().ok()?));
        let mounts = call.mounts.iter().filter_map(on_host).collect();
        Ok(Self { folder: place, exclude: call.exclude.clone(), private, mounts })
    }

    /// Makes the folder and copies the files, however the run ended. Nothing there is removed: a
    /// file that is replaced is kept as `NAME.~N~`, and anything else in the way is a conflict.
    pub fn copy(self, source: &dyn Source, record: &Record) -> Result<Plan> {
        let left = record.result.changes.iter().filter(|(_, change)| **change != Change::Removed);
        let mut edits = edit::from_record(record, OUT, left);
        for edit in edits.values_mut() {
            edit.before = Node::Absent;
            edit.from = None;
            edit.executable = None;
        }
        let folders = edits.keys().flat_map(|path| fumehood_machine::path::ancestors(path));
        let missing = folders.filter(|folder| !edits.contains_key(*folder)).map(String::from);
        for folder in missing.collect::<BTreeSet<_>>() {
            edits.insert(folder, Edit::implied_folder());
        }
        // Nothing is hidden in a scratch folder.
        let is_overlay = (record.request.mounts.get(OUT))
            .is_some_and(|grant| grant.access == fumehood_record::Access::Overlay);
        let hidden = Hidden::new(if is_overlay { &self.exclude } else { &[] }, &self.private)?;
        std::fs::create_dir_all(&self.folder).map_err(|error| refuse(&self.folder, &error))?;
        let drafts = DraftNames::of(format!("{:016x}", RandomState::new().hash_one(())));
        let target = Target::open((&self.folder, Kind::Dir), OUT, hidden, drafts);
        let target = target.map_err(|error| Error::call(error.to_string(), HINT))?;
        let mut plan = Plan::new(target, edits, Purpose::Copy, source);
        plan.protect_copies(|_| files_read(record, &self.mounts), source);
        plan.write(source);
        Ok(plan)
    }
}

const HINT: &str = "give --out a folder that you can write to, or a new name in one";

fn refuse(folder: &Path, why: &dyn std::fmt::Display) -> Error {
    Error::call(format!("cannot copy {OUT} to {}: {why}", folder.display()), HINT)
}
