//! The nodes of the tree, and how those that stand for host files are filled in.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use fumehood_record::internal::Lookup;
use fumehood_record::{Access, Blob, Grant, Kind};
use serde::Serialize;

use super::{Errno, Result, join};
use crate::host::Host;
use crate::profile::{FILE_TIME, price};

/// Nodes are numbered as they come into being, and no number is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct NodeId(u32);

impl NodeId {
    pub(crate) const ROOT: Self = Self(0);

    pub(crate) fn inode(self) -> u64 {
        u64::from(self.0) + 1
    }
}

pub(crate) struct Node {
    pub(super) body: Body,
    /// Where it was made or last moved to. For a folder, that is where it is.
    pub(super) parent: NodeId,
    pub(super) name: String,
    /// The root of its mount. The folders that only lead to mounts have none.
    pub(super) mount: Option<NodeId>,
    pub(super) access: Access,
    /// The path that the world knows it by, if it came from the host.
    pub(super) origin: Option<String>,
    /// A mount, or a folder on the way to one: it cannot be moved or removed.
    pub(super) pinned: bool,
    pub(super) links: u32,
    handles: u32,
    pub(super) accessed: u64,
    pub(super) modified: u64,
    pub(super) changed: u64,
}

pub(super) enum Body {
    /// Named by a listing or a mount, and not looked up yet.
    Listed(Kind),
    Dir(Folder),
    File(Content),
    Symlink(String),
    /// A host link that leads out of its mount.
    Escape,
    /// A device, pipe or socket.
    Special,
    /// Something that the host's user may not look at.
    Unreadable,
    /// A file whose last name and last handle are gone.
    Freed,
}

pub(super) enum Content {
    /// On the host, with the size that the lookup gave.
    Unread(u64),
    Unreadable(u64),
    Captured(Blob),
    Written(Vec<u8>),
}

#[derive(Default)]
pub(super) struct Folder {
    /// None is a name that is known not to be there.
    pub(super) entries: BTreeMap<String, Option<NodeId>>,
    pub(super) rest: Rest,
}

/// What is known of the names that a folder has no entry for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Rest {
    #[default]
    Absent,
    Unknown,
    /// The folder cannot be listed, though a name can still be looked up.
    Unlistable,
}

pub(crate) struct Tree {
    nodes: Vec<Node>,
    /// Each mount's guest path and root, in order of path.
    pub(super) mounts: Vec<(String, NodeId)>,
    /// The bytes that writable trees hold.
    pub(super) scratch: u64,
    /// How many files, folders and links the guest has made.
    pub(super) made: u64,
}

impl Index<NodeId> for Tree {
    type Output = Node;
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl IndexMut<NodeId> for Tree {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }
}

impl Tree {
    /// The mounts and the folders that lead to them. Their paths are plain, and none is under a file.
    pub(crate) fn new(mounts: &BTreeMap<String, Grant>) -> Self {
        let mut tree = Self { nodes: Vec::new(), mounts: Vec::new(), scratch: 0, made: 0 };
        tree.push(NodeId::ROOT, "", Body::Dir(Folder::default()), None);
        // A path sorts before those below it, so an outer mount is in place before an inner one.
        for (path, grant) in mounts {
            let mut id = NodeId::ROOT;
            for name in path.split('/').filter(|name| !name.is_empty()) {
                id = tree.entry(id, name).unwrap_or_else(|| {
                    let origin = tree[id].origin.as_deref().map(|origin| join(origin, name));
                    let body = Body::Dir(Folder::over(origin.as_deref()));
                    tree.add(id, name, body, origin)
                });
                tree[id].pinned = true;
            }
            let node = &mut tree[id];
            node.origin = (grant.access != Access::Scratch).then(|| path.clone());
            node.body = match grant.kind {
                Kind::Dir => Body::Dir(Folder::over(node.origin.as_deref())),
                _ => Body::Listed(Kind::File),
            };
            (node.mount, node.access) = (Some(id), grant.access);
            tree.mounts.push((path.clone(), id));
        }
        tree[NodeId::ROOT].pinned = true;
        tree
    }

    /// The folders that a guest starts with: each mounted one, then the root, through which it
    /// reaches mounted files, and through which an attempt on any other path is seen.
    pub(crate) fn preopens(&self) -> Vec<(String, NodeId)> {
        let folders = self.mounts.iter().filter(|(_, id)| self.kind(*id) == Kind::Dir);
        let root = self[NodeId::ROOT].mount.is_none().then(|| ("/".to_owned(), NodeId::ROOT));
        folders.cloned().chain(root).collect()
    }

    fn push(&mut self, parent: NodeId, name: &str, body: Body, origin: Option<String>) -> NodeId {
        let above = self.nodes.get(parent.0 as usize);
        self.nodes.push(Node {
            body,
            parent,
            name: name.to_owned(),
            mount: above.and_then(|parent| parent.mount),
            access: above.map_or(Access::ReadOnly, |parent| parent.access),
            origin,
            pinned: false,
            links: 1,
            handles: 0,
            accessed: FILE_TIME,
            modified: FILE_TIME,
            changed: FILE_TIME,
        });
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Makes a node, and enters it in its folder.
    pub(super) fn add(
        &mut self,
        parent: NodeId,
        name: &str,
        body: Body,
        origin: Option<String>,
    ) -> NodeId {
        let id = self.push(parent, name, body, origin);
        self.set_entry(parent, name, Some(id));
        id
    }

    pub(super) fn folder(&self, id: NodeId) -> Result<&Folder> {
        match &self[id].body {
            Body::Dir(folder) => Ok(folder),
            _ => Err(Errno::NotDirectory.into()),
        }
    }

    /// What a folder is already known to hold under a name.
    pub(super) fn entry(&self, folder: NodeId, name: &str) -> Option<NodeId> {
        *self.folder(folder).ok()?.entries.get(name)?
    }

    pub(super) fn set_entry(&mut self, folder: NodeId, name: &str, node: Option<NodeId>) {
        match &mut self[folder].body {
            Body::Dir(folder) if node.is_none() && folder.rest == Rest::Absent => {
                folder.entries.remove(name);
            }
            Body::Dir(folder) => drop(folder.entries.insert(name.to_owned(), node)),
            _ => {}
        }
    }

    pub(crate) fn kind(&self, id: NodeId) -> Kind {
        match self[id].body {
            Body::Listed(kind) => kind,
            Body::Dir(_) => Kind::Dir,
            Body::File(_) | Body::Freed => Kind::File,
            Body::Symlink(_) | Body::Escape => Kind::Symlink,
            Body::Special | Body::Unreadable => Kind::Other,
        }
    }

    /// Whether a node is in a mount, and not just on the way to one.
    pub(crate) fn is_mounted(&self, id: NodeId) -> bool {
        self[id].mount.is_some()
    }

    pub(crate) fn is_writable(&self, id: NodeId) -> bool {
        self[id].access != Access::ReadOnly
    }

    pub(crate) fn retain(&mut self, id: NodeId) {
        self[id].handles += 1;
    }

    pub(crate) fn release(&mut self, id: NodeId) {
        self[id].handles -= 1;
        self.free_if_unused(id);
    }

    pub(super) fn free_if_unused(&mut self, id: NodeId) {
        let node = &mut self[id];
        let held = match &node.body {
            _ if node.links > 0 || node.handles > 0 => return,
            Body::File(Content::Written(bytes)) => bytes.len(),
            Body::Symlink(target) if node.origin.is_none() => target.len(),
            _ => return,
        };
        node.body = Body::Freed;
        self.scratch -= held as u64;
    }
}

impl Folder {
    fn over(origin: Option<&str>) -> Self {
        Self { entries: BTreeMap::new(), rest: origin.map_or(Rest::Absent, |_| Rest::Unknown) }
    }
}

impl Host {
    /// What a folder holds under a name, looked up on first touch and fixed from then on.
    pub(super) fn child(&mut self, parent: NodeId, name: &str) -> Result<Option<NodeId>> {
        self.charge(price::ITEM);
        let folder = self.tree.folder(parent)?;
        let (listed, origin) = match folder.entries.get(name) {
            Some(&Some(id)) if matches!(self.tree[id].body, Body::Listed(_)) => {
                (Some(id), self.tree[id].origin.clone())
            }
            Some(known) => return Ok(*known),
            None if folder.rest == Rest::Absent => return Ok(None),
            None => (None, self.tree[parent].origin.as_deref().map(|o| join(o, name))),
        };
        let Some(origin) = origin else {
            return Ok(None);
        };
        let body = match self.look_up(&origin)? {
            // A mounted file stays a file, whatever has been put in its place.
            Lookup::File(size) => Body::File(Content::Unread(size)),
            _ if listed.is_some_and(|id| self.tree[id].pinned) => Body::Unreadable,
            Lookup::Dir => Body::Dir(Folder::over(Some(&origin))),
            Lookup::Symlink(target) => Body::Symlink(target),
            Lookup::Escape => Body::Escape,
            Lookup::Other => Body::Special,
            Lookup::Unreadable => Body::Unreadable,
            Lookup::Absent => {
                self.tree.set_entry(parent, name, None);
                return Ok(None);
            }
        };
        Ok(Some(match listed {
            Some(id) => {
                self.tree[id].body = body;
                id
            }
            None => self.tree.add(parent, name, body, Some(origin)),
        }))
    }

    /// Every entry of a folder, sorted. What was learnt of a name earlier wins over the listing.
    pub(super) fn children(&mut self, id: NodeId) -> Result<Vec<(String, NodeId)>> {
        if let (Rest::Unknown, Some(origin)) =
            (self.tree.folder(id)?.rest, self.tree[id].origin.clone())
        {
            let listing = self.list(&origin)?;
            // The way to an inner mount need not exist on the host.
            let on_the_way = self.tree[id].pinned && self.tree[id].mount != Some(id);
            let rest =
                if listing.is_some() || on_the_way { Rest::Absent } else { Rest::Unlistable };
            for (name, kind) in listing.unwrap_or_default() {
                if !self.tree.folder(id)?.entries.contains_key(&name) {
                    let origin = Some(join(&origin, &name));
                    self.tree.add(id, &name, Body::Listed(kind), origin);
                }
            }
            if let Body::Dir(folder) = &mut self.tree[id].body {
                folder.rest = rest;
            }
        }
        let folder = self.tree.folder(id)?;
        if folder.rest == Rest::Unlistable {
            return Err(Errno::Access.into());
        }
        let present = folder.entries.iter().filter_map(|(name, id)| Some((name.clone(), (*id)?)));
        let (children, seen): (Vec<_>, _) = (present.collect(), folder.entries.len());
        self.charge(price::ITEM * seen as u64);
        Ok(children)
    }
}
