//! Comparing edits with the host: which can be written, which are there already, and which conflict.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fumehood_record::Kind;

use super::edit::{Edit, Edits, Node, Permissions, is_plain, split};
use super::target::{Found, Target};
use super::{Conflict, Status, links};
use crate::fs::join;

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

/// The change to one path, and how it stands.
pub struct Step {
    pub(super) edit: Edit,
    pub(super) found: Found,
    pub(super) status: Status,
    pub(super) backup: Option<String>,
    /// The mode of the file that was written.
    pub(super) written_mode: Option<u32>,
}

impl Step {
    /// How it stands.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// `add`, `modify`, `remove`, or `replace` if it becomes another kind of thing.
    pub fn action(&self) -> &'static str {
        match (&self.edit.before, &self.edit.after) {
            (Node::Absent, _) => "add",
            (_, Node::Absent) => "remove",
            (Node::File(_), Node::File(_)) | (Node::Link(_), Node::Link(_)) => "modify",
            _ => "replace",
        }
    }

    /// What it becomes, or what it was if it is removed.
    pub fn kind(&self) -> Kind {
        let Edit { before, after, .. } = &self.edit;
        after.kind().or(before.kind()).unwrap_or(Kind::Other)
    }

    /// The name under which [`Out`](super::Out) kept the file that this replaced.
    pub fn backup(&self) -> Option<&str> {
        self.backup.as_deref()
    }

    pub(super) fn is_ready(&self) -> bool {
        self.status == Status::Ready
    }
}

impl Plan {
    /// Compares edits, which may hold anything, with the host. Nothing is written.
    pub(crate) fn new(target: Target, edits: Edits, purpose: Purpose) -> Self {
        let mut plan = Self { target, steps: BTreeMap::new(), purpose };
        for (path, edit) in edits {
            let (found, status) = (Found::NOTHING, Status::Ready);
            let mut step = Step { edit, found, status, backup: None, written_mode: None };
            step.status = plan.compare(&path, &mut step).unwrap_or_else(Status::Conflict);
            step.edit.permissions = step.edit.permissions.or_else(|| plan.inherited(&step));
            if !(step.edit.implied && step.status == Status::Already) {
                plan.steps.insert(path, step);
            }
        }
        if purpose != Purpose::Undo {
            plan.refuse_escaping_links();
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

    /// Judges a step by itself, and by the step for its folder.
    fn compare(&self, path: &str, step: &mut Step) -> Result<Status, Conflict> {
        let Edit { before, after, .. } = &step.edit;
        if !is_plain(path) || *before == Node::Other || *after == Node::Other {
            return Err(Conflict::Invalid);
        }
        let redirects = matches!(after, Node::Link(_)) && self.target.leads_to_private(path);
        if redirects || self.target.hides(path, step.kind() == Kind::Dir) {
            return Err(Conflict::Hidden);
        }
        step.found = self.target.look(path, &[before, after])?;
        let found = &step.found;
        if found.node == *after {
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
            (Node::File(_), Some(Kind::File)) | (Node::Link(_), Some(Kind::Symlink)) => {
                Err(Conflict::Changed)
            }
            (_, Some(Kind::File)) => Err(Conflict::Occupied("a file")),
            (_, Some(Kind::Dir)) => Err(Conflict::Occupied("a folder")),
            (_, Some(Kind::Symlink)) => Err(Conflict::Occupied("a symbolic link")),
            (_, Some(_)) => Err(Conflict::Occupied("a pipe, a socket or a device")),
        }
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
            Purpose::Apply => mode & 0o777,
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
            self.refuse(&path, conflict);
        }
    }

    /// A folder goes only if all that it holds on the host goes too.
    pub(super) fn keep_folders_in_use(&mut self) {
        let going = |(_, step): &(&String, &Step)| step.is_ready() && step.found.node == Node::Dir;
        let folders: Vec<_> = self.steps.iter().filter(going).map(|(p, _)| p.clone()).collect();
        for path in folders.iter().rev() {
            if let Err(conflict) = self.check_emptied(path) {
                self.refuse(path, conflict);
            }
        }
    }

    fn check_emptied(&self, path: &str) -> Result<(), Conflict> {
        for entry in self.target.folder(path)?.entries()? {
            let name = entry?.file_name();
            let step = name.to_str().and_then(|name| self.steps.get(&join(path, name)));
            if !step.is_some_and(Step::is_ready) && name != *self.target.draft {
                return Err(Conflict::NotEmpty(name.to_string_lossy().into_owned()));
            }
        }
        Ok(())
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
            self.refuse(&from, Conflict::Stranded(to));
        }
    }

    fn refuse(&mut self, path: &str, conflict: Conflict) {
        if let Some(step) = self.steps.get_mut(path) {
            step.status = Status::Conflict(conflict);
        }
    }
}
