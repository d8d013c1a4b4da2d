//! What has been applied, and where. It is saved before the first write, so it covers an apply that
//! is cut off. It holds no file's bytes: those are in the store.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use fumehood_record::BlobRef;
use fumehood_record::sys::Attributes;
use serde::{Deserialize, Serialize};

use crate::edit::{Edit, Edits, Node, Permissions, is_executable};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct UndoLog {
    /// The one that was applied to last comes last.
    pub(crate) sites: Vec<Site>,
    /// The host folders in which an apply that was killed may have left drafts.
    #[serde(default)]
    pub(crate) draft_folders: Vec<OsString>,
    /// The paths that a workspace's apply failed to write. While one of them still has a change,
    /// the next apply continues that one.
    #[serde(default)]
    pub(crate) unfinished: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    pub(crate) guest: String,
    pub(crate) host: OsString,
    pub(crate) entries: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) before: Node,
    pub(crate) permissions: Option<Permissions>,
    /// The extended attributes of `before`, unless they passed to `after`.
    #[serde(default)]
    pub(crate) attributes: Option<Attributes>,
    pub(crate) after: Node,
    /// Not known until the file is written.
    pub(crate) written_mode: Option<u32>,
    /// The guest's own content, if `after` is a merge of it.
    #[serde(default)]
    pub(crate) merged_from: Option<Node>,
}

impl Entry {
    /// Whether the file was executable, if nothing else about it was changed.
    fn executable_before(&self) -> Option<bool> {
        let permissions = self.permissions.filter(|_| self.before == self.after);
        permissions.map(|permissions| is_executable(permissions.mode))
    }
}

impl UndoLog {
    /// No bytes are the empty log.
    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        if bytes.is_empty() {
            return Some(Self::default());
        }
        let (digest, body) = bytes.split_first_chunk::<32>()?;
        (blake3::hash(body) == *digest).then(|| rmp_serde::from_slice(body).ok())?
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let body = rmp_serde::to_vec_named(self).expect("a log is plain data");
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

    pub(crate) fn site(&self, guest: &str, host: &Path) -> Option<usize> {
        self.sites.iter().position(|site| site.guest == guest && site.host == host)
    }

    /// The edits that take back what was applied to a host path.
    pub(crate) fn reversed(&self, guest: &str, host: &Path) -> Edits {
        let entries = self.site(guest, host).into_iter().flat_map(|at| &self.sites[at].entries);
        let reverse = |entry: &Entry| Edit {
            permissions: entry.permissions,
            attributes: entry.attributes.clone(),
            executable: entry.executable_before(),
            expected_mode: entry.written_mode,
            ..Edit::new(entry.after.clone(), entry.before.clone())
        };
        entries.map(|(path, entry)| (path.clone(), reverse(entry))).collect()
    }

    /// Tells edits what an earlier apply did: which of them it merged, and the permissions of the
    /// moved files whose sources it took away.
    pub(crate) fn recall(&self, guest: &str, host: &Path, edits: &mut Edits) {
        let Some(at) = self.site(guest, host) else { return };
        let entries = &self.sites[at].entries;
        for (path, edit) in edits {
            let is_its_merge = |entry: &&Entry| entry.merged_from.as_ref() == Some(&edit.after);
            edit.merged_as =
                entries.get(path).filter(is_its_merge).map(|entry| entry.after.clone());
            if let Some((from, was)) = &edit.from {
                let entry = entries.get(from).filter(|entry| entry.before == *was);
                edit.permissions = entry.and_then(|entry| entry.permissions);
                edit.attributes = entry.and_then(|entry| entry.attributes.clone());
            }
        }
    }
}
