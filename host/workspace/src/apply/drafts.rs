//! Drafts: the temporary files in which new content waits until it is renamed into place.
//!
//! An apply drafts every file before it changes any, so a disk that is too small stops it with nothing
//! written. A draft lies beside its file or, if that folder is yet to be made, in one above it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cap_std::fs::{OpenOptions, OpenOptionsExt};
use fumehood_record::{BlobRef, Source};

use super::draft_names::Draft;
use super::plan::Purpose;
use super::{Conflict, Plan, Status, Step};
use fumehood_machine::path::{ancestors, split};
use fumehood_runtime::Watch;

impl Plan {
    /// The host folders in which its drafts can be.
    pub(super) fn draft_folders(&self) -> Vec<PathBuf> {
        let accepted = self.steps.iter().filter(|(_, step)| !step.status.is_left_out());
        let folders: BTreeSet<&str> = accepted.flat_map(|(path, _)| ancestors(path)).collect();
        let folders = folders.into_iter().chain([""]);
        folders.filter_map(|folder| self.target.host_folder(folder)).collect()
    }

    /// Makes a conflict of each step that could no longer be written. The plan may be as old as a
    /// person took to read it.
    pub(super) fn check_again(&mut self) {
        let ready = self.steps.iter().filter(|(_, step)| step.is_ready());
        let failed: Vec<_> = ready
            .filter_map(|(path, step)| Some((path.clone(), self.check_step(path, step).err()?)))
            .collect();
        for (path, conflict) in failed {
            self.set_status(&path, Status::Conflict(conflict));
        }
        self.keep_folders_in_use();
    }

    fn check_step(&self, path: &str, step: &Step) -> Result<(), Conflict> {
        let now = self.target.look(path, &[&step.edit.before, &step.edit.after])?;
        if step.found.has_folder && !now.has_folder {
            return Err(Conflict::NoFolder);
        }
        if !now.is_same_entry(&step.found) {
            return Err(Conflict::Changed);
        }
        if now.has_folder {
            let folder = self.target.folder(split(path).0)?;
            fumehood_record::sys::check_open_writable(&folder)?;
        }
        Ok(())
    }

    /// Drafts each file that is ready, and says whether all were. The one that fails is a conflict.
    pub(super) fn draft_all(&mut self, source: &dyn Source, watch: &dyn Watch) -> bool {
        let paths: Vec<String> = self.steps.keys().cloned().collect();
        for (number, path) in paths.iter().enumerate() {
            let step = &self.steps[path];
            let Some(content) = step.edit.after.content().filter(|_| step.is_ready()) else {
                continue;
            };
            if watch.cancelled() {
                return false;
            }
            let is_unmade = |folder: &&str| self.steps.get(*folder).is_some_and(Step::is_ready);
            let folder = ancestors(path).take_while(|folder| !is_unmade(folder)).last();
            let folder = folder.unwrap_or_default().to_owned();
            let draft = Draft { folder, name: self.target.drafts.numbered(number + 1) };
            if let Err(conflict) = self.write_draft(&draft, step, content, source) {
                self.set_status(path, Status::Conflict(conflict));
                return false;
            }
            self.steps.entry(path.clone()).and_modify(|step| step.draft = Some(draft));
        }
        true
    }

    /// Writes a file's draft. One that is to get a mode of its own is private until then.
    pub(super) fn write_draft(
        &self,
        draft: &Draft,
        step: &Step,
        content: BlobRef,
        source: &dyn Source,
    ) -> Result<(), Conflict> {
        let mut options = OpenOptions::new();
        let usual = if step.edit.executable == Some(true) { 0o777 } else { 0o666 };
        options.write(true).create_new(true).mode(self.mode(step).map_or(usual, |_| 0o600));
        let folder = self.target.folder(&draft.folder)?;
        let mut file = folder.open_with(&draft.name, &options)?.into_std();
        step.blob(content, source)?.write_to(&mut file, Path::new("the file"))?;
        if self.purpose != Purpose::Copy {
            file.sync_all()?;
        }
        Ok(())
    }
}
