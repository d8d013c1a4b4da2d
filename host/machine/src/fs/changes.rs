//! How the writable trees differ, at the end of a run, from what was mounted.

use std::collections::{BTreeMap, HashMap};

use fumehood_format::{Answer, Blob, Cause, Change, Lookup};

use crate::file::NodeId;
use crate::machine::Machine;
use crate::path::{below, is_plain_path, join, relative, split};
use crate::profile::{ITEM_WEIGHT, MAX_RECORD};
use crate::tree::{Body, Content};

/// The changes by guest path, and the new blobs that they name.
#[derive(Default)]
pub struct Changes {
    pub paths: BTreeMap<String, Change>,
    pub blobs: Vec<Blob>,
    /// The files among them that were made executable, or were made not to be.
    pub executable: BTreeMap<String, bool>,
}

impl Machine {
    /// Takes the guest's files out of the tree. If they pass a quota there are no changes at all,
    /// since a part of them could not be applied safely.
    pub fn take_changes(&mut self) -> Result<Changes, Cause> {
        let (mut paths, mut executable) = (BTreeMap::new(), BTreeMap::new());
        let mut blobs: HashMap<NodeId, Blob> = HashMap::new();
        let (mut weight, mut bytes) = (0, 0u64);
        let writable = |(_, root): &&(String, NodeId)| self.tree.is_writable(*root);
        let roots: Vec<_> = self.tree.mounts.iter().filter(writable).cloned().collect();
        let mut pending = roots.clone();
        while let Some((path, id)) = pending.pop() {
            let Some(change) = self.change_at(&path, id, &mut pending, &mut blobs) else {
                continue;
            };
            weight += ITEM_WEIGHT + path.len() as u64;
            match &change {
                Change::Symlink(target) => weight += target.len() as u64,
                Change::File { content, from } => {
                    weight += from.as_ref().map_or(0, String::len) as u64;
                    bytes += content.size;
                }
                _ => {}
            }
            if weight > MAX_RECORD {
                return Err(Cause::Record);
            }
            // Hard links share their bytes here, but each is a file of its own once it is copied out.
            if bytes > self.limits.scratch.saturating_add(self.recorder.captured) {
                return Err(Cause::Scratch);
            }
            if let Some(flag) = self.tree[id].executable {
                weight += ITEM_WEIGHT + path.len() as u64;
                executable.insert(path.clone(), flag);
            }
            paths.insert(path, change);
        }
        // Nothing is removed without being looked up first.
        for (path, lookup) in &self.recorder.observed.lookups {
            let writable = roots.iter().any(|(root, _)| below(root, path).is_some());
            if writable && *lookup != Lookup::Absent && !self.is_present(path) {
                paths.insert(path.clone(), Change::Removed);
            }
        }
        let blobs = blobs.into_values().collect();
        Ok(Changes { paths, blobs, executable })
    }

    /// How the node at a path differs from what the host had there. A folder's entries are queued.
    fn change_at(
        &mut self,
        path: &str,
        id: NodeId,
        pending: &mut Vec<(String, NodeId)>,
        blobs: &mut HashMap<NodeId, Blob>,
    ) -> Option<Change> {
        if let Ok(folder) = self.tree.folder(id) {
            let present = folder.entries.iter().filter_map(|(name, id)| Some((name, (*id)?)));
            let own = present.filter(|(_, child)| self.tree[*child].mount != Some(*child));
            pending.extend(own.map(|(name, child)| (join(path, name), child)));
        }
        let link = self.portable_link(path, id);
        let observed = &self.recorder.observed;
        let before = observed.lookups.get(path);
        let node = &mut self.tree[id];
        let in_place = node.origin.as_deref() == Some(path);
        let blob = match &mut node.body {
            Body::File(Content::Written(bytes)) => {
                blobs.entry(id).or_insert_with(|| Blob::new(std::mem::take(bytes)))
            }
            _ if in_place && node.executable.is_none() => return None,
            Body::File(Content::Captured(blob)) => blobs.entry(id).or_insert(blob.clone()),
            Body::Dir(_) if !node.pinned && before != Some(&Lookup::Dir) => {
                return Some(Change::Dir);
            }
            Body::Symlink(_) => {
                let is_new = |target: &String| before != Some(&Lookup::Symlink(target.clone()));
                return link.filter(is_new).map(Change::Symlink);
            }
            _ => return None,
        };
        let content = blob.reference();
        let from = node.origin.clone().filter(|_| !in_place);
        let same = observed.files.get(path) == Some(&Answer::Found(content));
        (!same || node.executable.is_some()).then_some(Change::File { content, from })
    }

    /// A link's target. An absolute one in the link's own mount is made relative, so that it holds
    /// wherever the mount's files go.
    fn portable_link(&self, path: &str, id: NodeId) -> Option<String> {
        let Body::Symlink(target) = &self.tree[id].body else { return None };
        let plain = target.strip_suffix('/').unwrap_or(target);
        let innermost =
            self.tree.mounts.iter().rev().find(|(mount, _)| below(mount, plain).is_some());
        if !is_plain_path(plain) || innermost.map(|(_, root)| *root) != self.tree[id].mount {
            return Some(target.clone());
        }
        Some(relative(split(path).0, plain))
    }

    fn is_present(&self, path: &str) -> bool {
        let mut names = path.split('/').filter(|name| !name.is_empty());
        (names.try_fold(NodeId::ROOT, |folder, name| self.tree.entry(folder, name))).is_some()
    }
}
