//! What has been applied, and where. It is saved before the first write, so it covers an apply that
//! is cut off. It holds no file's bytes: only files that match the run's record are replaced.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use fumehood_record::BlobRef;
use serde::{Deserialize, Serialize};

use super::edit::{Edit, Edits, Node, Permissions};
use super::plan::Purpose;
use super::{Conflict, Plan, Status};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Journal {
    /// The one that was applied to last comes last.
    sites: Vec<Site>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Site {
    guest: String,
    host: OsString,
    entries: BTreeMap<String, Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    before: Node,
    permissions: Option<Permissions>,
    after: Node,
    /// Not known until the file is written.
    written_mode: Option<u32>,
}

impl Journal {
    /// No bytes are the empty journal.
    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        if bytes.is_empty() {
            return Some(Self::default());
        }
        let (digest, body) = bytes.split_first_chunk::<32>()?;
        (blake3::hash(body) == *digest).then(|| rmp_serde::from_slice(body).ok())?
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let body = rmp_serde::to_vec_named(self).expect("a journal is plain data");
        [blake3::hash(&body).as_bytes(), body.as_slice()].concat()
    }

    /// The files that the way back, and its diff, need.
    pub(crate) fn blobs(&self) -> impl Iterator<Item = BlobRef> {
        let entries = self.sites.iter().flat_map(|site| site.entries.values());
        entries.flat_map(|entry| [&entry.before, &entry.after]).filter_map(Node::content)
    }

    /// The host paths that an overlay has been applied to, the latest first.
    pub(crate) fn hosts(&self, guest: &str) -> impl Iterator<Item = &Path> {
        let sites = self.sites.iter().rev().filter(move |site| site.guest == guest);
        sites.map(|site| Path::new(&site.host))
    }

    fn site(&self, guest: &str, host: &Path) -> Option<usize> {
        self.sites.iter().position(|site| site.guest == guest && site.host == host)
    }

    /// The edits that take back what was applied to a host path.
    pub(crate) fn reversed(&self, guest: &str, host: &Path) -> Edits {
        let entries = self.site(guest, host).into_iter().flat_map(|at| &self.sites[at].entries);
        let reverse = |entry: &Entry| Edit {
            permissions: entry.permissions,
            expected_mode: entry.written_mode,
            ..Edit::new(entry.after.clone(), entry.before.clone())
        };
        entries.map(|(path, entry)| (path.clone(), reverse(entry))).collect()
    }

    /// Gives each moved file the permissions of its source, if an earlier apply has taken that away.
    pub(crate) fn recall_permissions(&self, guest: &str, host: &Path, edits: &mut Edits) {
        let Some(at) = self.site(guest, host) else { return };
        for edit in edits.values_mut() {
            let Some((from, was)) = &edit.from else { continue };
            let entry = self.sites[at].entries.get(from).filter(|entry| entry.before == *was);
            edit.permissions = entry.and_then(|entry| entry.permissions);
        }
    }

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
            let entry = || Entry {
                before: step.edit.before.clone(),
                permissions: step.found.permissions,
                after: step.edit.after.clone(),
                written_mode: step.written_mode,
            };
            match (plan.purpose, &step.status) {
                (Purpose::Undo, Status::Written | Status::Already) => {
                    drop(site.entries.remove(path))
                }
                (Purpose::Undo, _) | (_, Status::Already) => {}
                // It may have failed between its two steps, with the old one gone.
                (_, Status::Conflict(Conflict::Failed(_))) if step.edit.takes_two_steps() => {
                    site.entries.entry(path.clone()).or_insert_with(entry);
                }
                (_, Status::Conflict(_)) => {}
                (_, Status::Ready | Status::Written) => {
                    let mut entry = entry();
                    // Either an earlier apply was cut off after removing the old one, or the user did.
                    if step.found.node == Node::Absent {
                        let earlier = site.entries.remove(path);
                        (entry.before, entry.permissions) = earlier
                            .map_or((Node::Absent, None), |old| (old.before, old.permissions));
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
