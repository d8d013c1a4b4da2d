//! Entering a plan's steps in the undo log.

use std::collections::BTreeMap;

use super::plan::Purpose;
use super::{Conflict, Plan, Status, Step};
use crate::edit::Node;
use crate::undo_log::{Entry, Site, UndoLog};

impl Entry {
    fn of(step: &Step) -> Self {
        Self {
            before: step.edit.before.clone(),
            permissions: step.found.permissions,
            attributes: step.lost_attributes.clone(),
            after: step.edit.after.clone(),
            written_mode: step.written_mode,
            merged_from: step.merge.as_ref().map(|merge| merge.asked.after.clone()),
        }
    }
}

impl UndoLog {
    /// Takes in what a plan has written and, if it is an apply, what it is about to.
    pub(crate) fn note(&mut self, plan: &Plan) {
        let Some(host) = plan.host() else { return };
        let mut site = match self.site(plan.guest(), &host) {
            Some(at) => self.sites.remove(at),
            None => {
                Site { guest: plan.guest().into(), host: host.into(), entries: BTreeMap::new() }
            }
        };
        for (path, step) in &plan.steps {
            match (plan.purpose, &step.status) {
                (Purpose::Undo, status) if status.is_done() => drop(site.entries.remove(path)),
                (Purpose::Undo, _) | (_, Status::Already | Status::Skipped(_)) => {}
                // It may have failed between its two steps, with the old one gone.
                (_, Status::Conflict(Conflict::Failed(_))) if step.edit.takes_two_steps() => {
                    site.entries.entry(path.clone()).or_insert_with(|| Entry::of(step));
                }
                (_, Status::Conflict(_)) => {}
                (_, Status::Ready | Status::Written) => {
                    let mut entry = Entry::of(step);
                    // The user has removed it, or an earlier apply was cut off after doing so.
                    let is_gone = step.found.node == Node::Absent;
                    let leads_here = |earlier: &Entry| is_gone || earlier.after == step.found.node;
                    match site.entries.remove(path).filter(leads_here) {
                        Some(earlier) => {
                            entry.before = earlier.before;
                            entry.permissions = earlier.permissions;
                            entry.attributes = earlier.attributes.or(entry.attributes);
                        }
                        None if is_gone => entry.before = Node::Absent,
                        None => {}
                    }
                    site.entries.insert(path.clone(), entry);
                }
            }
        }
        if !site.entries.is_empty() {
            self.sites.push(site);
        }
    }
}
