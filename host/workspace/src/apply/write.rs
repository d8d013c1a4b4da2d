//! Writing a plan. A file is made whole under a draft name and then renamed into place, so no
//! reader sees half of it, and no other hard link to the old file changes.

use fumehood_record::sys::{self, MetadataExt, PermissionsExt, open_folder, rename_to_free_name};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::ErrorKind;

use cap_std::fs::Dir;
use fumehood_record::Source;

use super::draft_names::Draft;
use super::plan::Purpose;
use super::target::{look_in, open_file};
use super::{Conflict, Plan, Status, Step, links};
use crate::edit::Node;
use fumehood_machine::path::{ancestors, is_plain, split};

/// The most backups of one file.
const MAX_BACKUPS: u32 = 9999;

/// What writing a step left behind.
#[derive(Default)]
struct Left {
    mode: Option<u32>,
    backup: Option<String>,
}

impl Plan {
    /// Writes each step that is ready. One that fails becomes a conflict, and the rest go on.
    pub(crate) fn write(&mut self, source: &dyn Source) {
        let plain = self.steps.keys().filter(|path| is_plain(path));
        let folders: BTreeSet<String> = plain.map(|path| split(path).0.to_owned()).collect();
        // Removals come last, unless they clear the way, so that a move which fails loses no file.
        // An undo removes first, since the disk may have no other room for what it brings back.
        let (mut clearing, mut making, mut removing) = (Vec::new(), Vec::new(), Vec::new());
        for (path, step) in &self.steps {
            let is_replaced =
                |folder| self.steps.get(folder).is_some_and(|step| step.edit.takes_two_steps());
            match step.edit.after {
                Node::Absent if self.purpose == Purpose::Undo => clearing.push(path.clone()),
                Node::Absent if ancestors(path).any(is_replaced) => clearing.push(path.clone()),
                Node::Absent => removing.push(path.clone()),
                _ => making.push(path.clone()),
            }
        }
        self.write_steps(clearing.iter().rev().chain(&making), source);
        self.keep_stranded_files();
        self.keep_folders_in_use();
        self.write_steps(removing.iter().rev(), source);
        if self.purpose != Purpose::Copy {
            for dir in folders.iter().filter_map(|folder| self.target.folder(folder).ok()) {
                // Some filesystems cannot sync a folder, and the files are in place either way.
                let _ = open_folder(&dir, ".".as_ref()).map(|folder| folder.sync_all());
            }
        }
    }

    fn write_steps<'p>(&mut self, paths: impl Iterator<Item = &'p String>, source: &dyn Source) {
        for path in paths {
            let Some(step) = self.steps.get(path).filter(|step| step.is_ready()) else { continue };
            let left = self.write_step(path, step, source);
            let Some(step) = self.steps.get_mut(path) else { continue };
            match left {
                Ok(Left { mode, backup }) => {
                    (step.status, step.written_mode, step.backup) = (Status::Written, mode, backup);
                }
                Err(conflict) => step.status = Status::Conflict(conflict),
            }
        }
    }

    fn write_step(&self, path: &str, step: &Step, source: &dyn Source) -> Result<Left, Conflict> {
        let (dir, name) = self.target.place(path)?;
        let beside =
            || Draft { folder: split(path).0.to_owned(), name: self.target.drafts.numbered(0) };
        let draft = step.draft.clone().unwrap_or_else(beside);
        let draft_dir = self.target.folder(&draft.folder)?;
        let draft_name = OsStr::new(&draft.name);
        let mut left = Left::default();
        let mut write = || {
            match &step.edit.after {
                Node::File(content) => {
                    if step.draft.is_none() {
                        self.write_draft(&draft, step, *content, source)?;
                    }
                    let file = open_file(&draft_dir, draft_name)?.ok_or(Conflict::Changed)?;
                    self.set_attributes(&file, path, step)?;
                    self.set_permissions(&file, step)?;
                    left.mode = Some(file.metadata()?.mode() & 0o7777);
                }
                Node::Link(text) => {
                    // What was planned around it may not all have been written.
                    if self.purpose != Purpose::Undo {
                        links::check(&self.target, (path, text), |_| None)?;
                    }
                    sys::make_link(text, &draft_dir, draft_name)?;
                }
                _ => {}
            }
            let now = look_in(&dir, name, &[&step.edit.before, &step.edit.after])?;
            if !now.is_same_entry(&step.found) {
                return Err(Conflict::Changed);
            }
            match (&now.node, &step.edit.after) {
                (Node::Absent, _) => {}
                _ if self.purpose == Purpose::Copy => left.backup = Some(self.back_up(&dir, path)?),
                (Node::Dir, _) => dir.remove_dir(name)?,
                (_, Node::Absent | Node::Dir) => dir.remove_file(name)?,
                _ => return Ok(draft_dir.rename(draft_name, &dir, name)?),
            }
            match step.edit.after {
                Node::Absent => Ok(()),
                Node::Dir => self.make_folder(path, step),
                _ => Ok(rename_to_free_name(&draft_dir, draft_name, &dir, name)?),
            }
        };
        write().inspect_err(|_| drop(draft_dir.remove_file(draft_name)))?;
        Ok(left)
    }

    /// Gives a new file or folder the extended attributes of the one that it restores, moves or replaces.
    fn set_attributes(&self, file: &File, path: &str, step: &Step) -> Result<(), Conflict> {
        let mut attributes = step.edit.attributes.clone();
        let source = step.edit.from.as_ref().map(|(source, _)| source.as_str());
        let replaced = Some(path).filter(|_| step.edit.after != Node::Dir);
        for old in source.into_iter().chain(replaced) {
            if attributes.is_none() {
                attributes = self.target.attributes(old, step.kind())?;
            }
        }
        Ok(attributes.map_or(Ok(()), |attributes| sys::write_attributes(file, &attributes))?)
    }

    fn make_folder(&self, path: &str, step: &Step) -> Result<(), Conflict> {
        let (dir, name) = self.target.place(path)?;
        let mode = if step.edit.permissions.is_some() { 0o700 } else { 0o777 };
        sys::make_folder(&dir, name, mode)?;
        let folder = open_folder(&dir, name)?;
        self.set_attributes(&folder, path, step)?;
        self.set_permissions(&folder, step)
    }

    fn set_permissions(&self, file: &File, step: &Step) -> Result<(), Conflict> {
        let (Some(wanted), Some(mut mode)) = (step.edit.permissions, self.mode(step)) else {
            return Ok(());
        };
        // Only root may give a file away, and a set-id bit must not pass to another owner.
        if sys::fchown(file, Some(wanted.user), Some(wanted.group)).is_err() {
            let _ = sys::fchown(file, None, Some(wanted.group));
            mode &= 0o1777;
            // Another group gets no more than everybody does.
            if file.metadata()?.gid() != wanted.group {
                mode &= !0o070 | ((mode & 0o007) << 3);
            }
        }
        if file.metadata()?.mode() & 0o7777 != mode {
            file.set_permissions(std::fs::Permissions::from_mode(mode))?;
        }
        Ok(())
    }

    /// Moves a file to the first `NAME.~N~` that neither the host nor the plan has, and returns that.
    fn back_up(&self, dir: &Dir, path: &str) -> Result<String, Conflict> {
        let names = (1..=MAX_BACKUPS).map(|number| format!("{path}.~{number}~"));
        for backup in names.filter(|backup| !self.steps.contains_key(backup)) {
            match rename_to_free_name(dir, split(path).1.as_ref(), dir, split(&backup).1.as_ref()) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                moved => return Ok(moved.map(|()| backup)?),
            }
        }
        Err(Conflict::Failed(format!(
            "it has {MAX_BACKUPS} backups, which is the limit; remove some"
        )))
    }
}
