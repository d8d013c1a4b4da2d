//! Keeping what git ignores hidden when its folder is moved or removed. The guest never saw those
//! files, so they stay behind, and the rules that hide them must stay too.

use std::collections::HashSet;

use super::{Conflict, Plan, Skip, Status};
use crate::edit::Node;
use fumehood_machine::path::join;
use fumehood_machine::path::split;

impl Plan {
    /// Leaves each `.gitignore` as it is that would be removed, or replaced by way of a move, while
    /// its folder holds something that is ignored. A plain edit is the user's to review.
    pub(super) fn keep_ignore_rules(&mut self) {
        let sources = self.steps.values().filter_map(|step| step.edit.from.as_ref());
        let moved_away: HashSet<&String> = sources.map(|(from, _)| from).collect();
        let mut kept = Vec::new();
        for (path, step) in self.steps.iter().filter(|(_, step)| step.is_ready()) {
            let (folder, ".gitignore") = split(path) else { continue };
            let is_removed = step.edit.after == Node::Absent;
            if !is_removed && step.edit.from.is_none() && !moved_away.contains(path) {
                continue;
            }
            let status = match self.first_ignored(folder) {
                Ok(None) | Err(Conflict::NoFolder) => continue,
                Ok(Some(ignored)) if is_removed => Status::Skipped(Skip::Hides(ignored)),
                Ok(Some(ignored)) => Status::Conflict(Conflict::Uncovers(ignored)),
                Err(conflict) => Status::Conflict(conflict),
            };
            kept.push((path.clone(), status));
        }
        for (path, status) in kept {
            self.set_status(&path, status);
        }
    }

    /// A path anywhere in a host folder that git's rules hide, if there is one.
    fn first_ignored(&self, top: &str) -> Result<Option<String>, Conflict> {
        let mut pending =
            if self.target.has_ignore_rules() { vec![top.to_owned()] } else { vec![] };
        while let Some(folder) = pending.pop() {
            for entry in self.target.folder(&folder)?.entries()? {
                let entry = entry?;
                let name = entry.file_name().to_string_lossy().into_owned();
                let path = if folder.is_empty() { name } else { join(&folder, &name) };
                let is_dir = entry.file_type()?.is_dir();
                if self.target.ignores(&path, is_dir) {
                    return Ok(Some(path));
                }
                if is_dir && !self.target.never_writes(&path, true) {
                    pending.push(path);
                }
            }
        }
        Ok(None)
    }
}
