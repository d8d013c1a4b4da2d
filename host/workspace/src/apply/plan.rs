//! Comparing edits with the host: which can be written, which are there already, and which conflict.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fumehood_record::{Blob, Kind, Source};
use globset::GlobSet;

use super::merge::{MAX_MERGED, three_ways};
use super::step::Merge;
use super::target::Target;
use super::{Conflict, Skip, Status, Step, links};
use crate::edit::{Edit, Edits, Node, Permissions};
use fumehood_machine::path::join;
use fumehood_machine::path::{ancestors, is_plain, split};

/// What is to be written to one target.
pub struct Plan {
    pub(super) target: Target,
    pub(super) steps: BTreeMap<String, Step>,
    pub(super) purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A guest's changes, to the files that it saw.
    Apply,
    /// The way back. What it writes is the user's own, so links and modes return as they were.
    Undo,
    /// A guest's files, to a folder that it never saw. A file in the way is kept under another name.
    Copy,
}

impl Plan {
    /// Compares edits, which may hold anything, with the host. Nothing is written.
    pub(crate) fn new(target: Target, edits: Edits, purpose: Purpose, source: &dyn Source) -> Self {
        let mut plan = Self { target, steps: BTreeMap::new(), purpose };
        for (path, edit) in edits {
            let mut step = Step::new(edit);
            step.status = plan.compare(&path, &mut step, source).unwrap_or_else(Status::Conflict);
            step.edit.permissions = step.edit.permissions.or_else(|| plan.inherited(&step));
            let is_kept = step.found.kind == step.edit.after.kind() && step.edit.from.is_none();
            if purpose == Purpose::Apply && !is_kept {
                let lost = step.found.kind.filter(|_| step.is_ready());
                step.lost_attributes =
                    lost.and_then(|kind| plan.target.attributes(&path, kind).ok()?);
            }
            if !(step.edit.implied && step.status == Status::Already) {
                plan.steps.insert(path, step);
            }
        }
        if purpose != Purpose::Undo {
            plan.refuse_escaping_links();
            plan.keep_ignore_rules();
        }
        plan.keep_folders_in_use();
        plan.keep_stranded_files();
        plan.keep_folders_in_use();
        plan
    }

    /// The guest path that it is for.
    pub fn guest(&self) -> &str {
        &self.target.guest
    }

    /// The folder or the one file that is written. A patch may be made without one.
    pub fn host(&self) -> Option<PathBuf> {
        self.target.host()
    }

    /// Each change, in order of its path from the target. The paths are a guest's text.
    pub fn steps(&self) -> impl Iterator<Item = (&str, &Step)> {
        self.steps.iter().map(|(path, step)| (path.as_str(), step))
    }

    /// Passes over the hidden paths that match `excluded`, since the user asked for the rest.
    pub(super) fn skip_excluded(&mut self, excluded: &GlobSet) {
        let guest = &self.target.guest;
        let matches = |path| excluded.is_match(path) || excluded.is_match(join(guest, path));
        for (path, step) in &mut self.steps {
            let is_hidden = step.status == Status::Conflict(Conflict::Hidden);
            if is_hidden && ancestors(path).chain([path.as_str()]).any(matches) {
                step.status = Status::Skipped(Skip::Excluded);
            }
        }
    }

    /// Judges a step by itself, and by the step for its folder.
    fn compare(
        &self,
        path: &str,
        step: &mut Step,
        source: &dyn Source,
    ) -> Result<Status, Conflict> {
        let Edit { before, after, .. } = &step.edit;
        let is_draft = self.target.drafts.include(split(path).1);
        if !is_plain(path) || is_draft || *before == Node::Other || *after == Node::Other {
            return Err(Conflict::Invalid);
        }
        let redirects = matches!(after, Node::Link(_)) && self.target.leads_to_private(path);
        if redirects || self.target.never_writes(path, step.kind() == Kind::Dir) {
            return Err(Conflict::Hidden);
        }
        step.found = self.target.look(path, &[before, after])?;
        let found = &step.found;
        if found.node == *after && step.edit.has_its_bit(found.permissions) {
            return Ok(Status::Already);
        }
        let has_folder = match self.steps.get(split(path).0).filter(|folder| folder.is_ready()) {
            Some(folder) => folder.edit.after == Node::Dir,
            None => found.has_folder,
        };
        if !has_folder && *after != Node::Absent {
            return Err(Conflict::NoFolder);
        }
        let mode = found.permissions.map(|permissions| permissions.mode);
        let same_mode = step.edit.expected_mode.is_none_or(|expected| mode == Some(expected));
        let copies_over = self.purpose == Purpose::Copy && matches!(after, Node::File(_));
        match (before, found.kind) {
            _ if found.node == *before && same_mode => Ok(Status::Ready),
            (_, Some(Kind::File)) if copies_over => Ok(Status::Ready),
            // As a write leaves it that is cut off between its two steps.
            (_, None) if step.edit.takes_two_steps() => Ok(Status::Ready),
            (_, None) => Err(Conflict::Gone),
            (Node::File(_), Some(Kind::File)) if same_mode => self.merge(path, step, source),
            (Node::File(_), Some(Kind::File)) | (Node::Link(_), Some(Kind::Symlink)) => {
                Err(Conflict::Changed)
            }
            (_, Some(Kind::File)) => Err(Conflict::Occupied("a file")),
            (_, Some(Kind::Dir)) => Err(Conflict::Occupied("a folder")),
            (_, Some(Kind::Symlink)) => Err(Conflict::Occupied("a symbolic link")),
            (_, Some(_)) => Err(Conflict::Occupied("a pipe, a socket or a device")),
        }
    }

    /// Turns a step into one that changes the host's own copy of a file, if the two merge.
    fn merge(&self, path: &str, step: &mut Step, source: &dyn Source) -> Result<Status, Conflict> {
        let (Node::File(before), Node::File(after)) = (&step.edit.before, &step.edit.after) else {
            return Err(Conflict::Changed);
        };
        let text = self.target.read(path, MAX_MERGED)?.ok_or(Conflict::Changed)?;
        let host = Blob::new(text.as_slice());
        let found = Node::File(host.reference());
        let has_its_bit = step.edit.has_its_bit(step.found.permissions);
        if step.edit.merged_as.as_ref() == Some(&found) && has_its_bit {
            return Ok(Status::Already);
        }
        let result = three_ways(*before, *after, &text, source)?;
        if result.reference() == host.reference() && has_its_bit {
            return Ok(Status::Already);
        }
        let asked = step.edit.clone();
        step.found.node = found.clone();
        step.edit.before = found;
        step.edit.after = Node::File(result.reference());
        step.merge = Some(Box::new(Merge { asked, host, result }));
        Ok(Status::Ready)
    }

    /// The permissions of what a step was moved from, or else of the file that it replaces.
    fn inherited(&self, step: &Step) -> Option<Permissions> {
        let moved = step
            .edit
            .from
            .as_ref()
            .filter(|(from, _)| !self.target.hides(from, step.kind() == Kind::Dir));
        let source = moved.and_then(|(from, _)| self.target.look(from, &[]).ok());
        let mut candidates = source.iter().chain([&step.found]);
        candidates.find(|found| found.kind == Some(step.kind()))?.permissions
    }

    /// The mode that a step leaves, unless that is up to the umask. A guest's bytes are never
    /// set-user-id, and are never executable unless a person has seen them.
    pub(super) fn mode(&self, step: &Step) -> Option<u32> {
        let mode = step.edit.permissions?.mode;
        Some(match self.purpose {
            Purpose::Undo => mode,
            _ if step.edit.after == Node::Dir => mode | 0o700,
            Purpose::Apply => match step.edit.executable {
                // Whoever may read it may run it.
                Some(true) => mode & 0o777 | (mode & 0o444) >> 2 | 0o100,
                Some(false) => mode & 0o666,
                None => mode & 0o777,
            },
            Purpose::Copy => mode & 0o666,
        })
    }

    fn refuse_escaping_links(&mut self) {
        let planned = |path: &str| {
            let step = self.steps.get(path)?;
            (step.is_ready() || self.host().is_none()).then_some(&step.edit.after)
        };
        let refused = self.steps.iter().filter_map(|(path, step)| {
            let settled = step.status.conflict().map_or(!step.is_ready(), Conflict::is_refusal);
            match &step.edit.after {
                Node::Link(text) if !settled => {
                    Some((path.clone(), links::check(&self.target, (path, text), planned).err()?))
                }
                _ => None,
            }
        });
        for (path, conflict) in refused.collect::<Vec<_>>() {
            self.set_status(&path, Status::Conflict(conflict));
        }
    }

    /// A folder goes only if all that it holds on the host goes too.
    pub(super) fn keep_folders_in_use(&mut self) {
        let going = |(_, step): &(&String, &Step)| step.is_ready() && step.found.node == Node::Dir;
        let folders: Vec<_> = self.steps.iter().filter(going).map(|(p, _)| p.clone()).collect();
        for path in folders.iter().rev() {
            let status = self.judge_folder(path).unwrap_or_else(Status::Conflict);
            self.set_status(path, status);
        }
    }

    /// Judges the removal of a folder by what stays in it. What the guest never saw is no conflict,
    /// and for an undo, neither is what came after the apply.
    fn judge_folder(&self, folder: &str) -> Result<Status, Conflict> {
        let is_replaced = self.steps[folder].edit.after != Node::Absent;
        let mut status = Status::Ready;
        for entry in self.target.folder(folder)?.entries()? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = join(folder, &name);
            let is_harmless = match self.steps.get(&path).map(Step::status) {
                Some(Status::Ready) => continue,
                _ if self.target.drafts.include(&name) => continue,
                Some(Status::Skipped(_)) => true,
                None if self.purpose == Purpose::Undo => true,
                None if self.target.has_credential(&path) => true,
                _ => self.target.hides(&path, entry.file_type()?.is_dir()),
            };
            if is_replaced || !is_harmless {
                return Err(Conflict::NotEmpty(name));
            }
            status = Status::Skipped(Skip::Holds(name));
        }
        Ok(status)
    }

    /// Half of a move would lose the file.
    pub(super) fn keep_stranded_files(&mut self) {
        let stranded = self.steps.iter().filter_map(|(to, step)| {
            let (from, _) = step.status.conflict().and(step.edit.from.as_ref())?;
            let source = self.steps.get(from)?;
            let goes = source.is_ready() && source.edit.after == Node::Absent;
            goes.then(|| (from.clone(), to.clone()))
        });
        for (from, to) in stranded.collect::<Vec<_>>() {
            self.set_status(&from, Status::Conflict(Conflict::Stranded(to)));
        }
    }

    pub(super) fn set_status(&mut self, path: &str, status: Status) {
        if let Some(step) = self.steps.get_mut(path) {
            step.status = status;
        }
    }
}
