//! The nodes of the guest's file tree.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Index, IndexMut};

use fumehood_format::{Access, Blob, Grant, Kind};

use crate::file::{Errno, NodeId, Result};
use crate::path::join;
use crate::profile::FILE_TIME;

pub struct Node {
    pub(crate) body: Body,
    /// Where it was made or last moved to. For a folder, that is where it is.
    pub(crate) parent: NodeId,
    pub(crate) name: String,
    /// The root of its mount. The folders that only lead to mounts have none.
    pub(crate) mount: Option<NodeId>,
    pub(crate) access: Access,
    /// The path that the world knows it by, if it came from the host.
    pub(crate) origin: Option<String>,
    /// A mount, or a folder on the way to one: it cannot be moved or removed.
    pub(crate) pinned: bool,
    /// Whether the guest has made it executable or not, if it has changed that.
    pub(crate) executable: Option<bool>,
    pub(crate) links: u32,
    handles: u32,
    pub(crate) accessed: u64,
    pub(crate) modified: u64,
    pub(crate) changed: u64,
}

pub(crate) enum Body {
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

pub(crate) enum Content {
    /// On the host, with the size that the lookup gave.
    Unread(u64),
    Unreadable(u64),
    Captured(Blob),
    Written(Vec<u8>),
    /// `/dev/null`, which is empty whatever is written.
    Null,
}

#[derive(Default)]
pub(crate) struct Folder {
    /// None is a name that is known not to be there.
    pub(crate) entries: BTreeMap<String, Option<NodeId>>,
    pub(crate) rest: Rest,
}

/// What is known of the names that a folder has no entry for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Rest {
    #[default]
    Absent,
    Unknown,
    /// The folder cannot be listed, though a name can still be looked up.
    Unlistable,
}

pub struct Tree {
    nodes: Vec<Node>,
    /// Each mount's guest path and root, in order of path.
    pub(crate) mounts: Vec<(String, NodeId)>,
    /// The bytes that writable trees hold.
    pub(crate) scratch: u64,
    /// How many files, folders and links the guest has made.
    pub(crate) made: u64,
    /// For each node that has had a hard link: the folders that name it, and how often each does.
    pub(crate) linked: HashMap<NodeId, HashMap<NodeId, u32>>,
    /// `/dev`, once it has been looked for. No folder lists it.
    devices: Option<NodeId>,
    /// A node that stands for each process's own working folder, once one has been given it.
    pub(crate) working: Option<NodeId>,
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
    pub fn new(mounts: &BTreeMap<String, Grant>) -> Self {
        let mut tree = Self {
            nodes: Vec::new(),
            mounts: Vec::new(),
            scratch: 0,
            made: 0,
            linked: HashMap::new(),
            devices: None,
            working: None,
        };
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
            node.mount = Some(id);
            node.access = grant.access;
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

    /// The folder that holds `null`, and nothing else.
    pub(crate) fn devices(&mut self) -> NodeId {
        if let Some(folder) = self.devices {
            return folder;
        }
        let folder = self.push(NodeId::ROOT, "dev", Body::Dir(Folder::default()), None);
        self[folder].mount = None;
        self[folder].access = Access::ReadOnly;
        let null = self.add(folder, "null", Body::File(Content::Null), None);
        self[null].access = Access::Scratch;
        self[null].pinned = true;
        *self.devices.insert(folder)
    }

    /// Whether a node is `/dev` or `/dev/null`, which every process sees.
    pub(crate) fn is_device(&self, id: NodeId) -> bool {
        self.devices.is_some_and(|folder| id == folder || self[id].parent == folder)
    }

    /// The node that stands for a working folder.
    pub(crate) fn working(&mut self) -> NodeId {
        let node = self
            .working
            .unwrap_or_else(|| self.push(NodeId::ROOT, "", Body::Dir(Folder::default()), None));
        *self.working.insert(node)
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
            executable: None,
            links: 1,
            handles: 0,
            accessed: FILE_TIME,
            modified: FILE_TIME,
            changed: FILE_TIME,
        });
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Makes a node, and enters it in its folder.
    pub(crate) fn add(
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

    pub(crate) fn folder(&self, id: NodeId) -> Result<&Folder> {
        match &self[id].body {
            Body::Dir(folder) => Ok(folder),
            _ => Err(Errno::NotDirectory.into()),
        }
    }

    /// What a folder is already known to hold under a name.
    pub(crate) fn entry(&self, folder: NodeId, name: &str) -> Option<NodeId> {
        *self.folder(folder).ok()?.entries.get(name)?
    }

    /// Gives a node one more name.
    pub(crate) fn link(&mut self, folder: NodeId, name: &str, node: NodeId) {
        let first = self[node].parent;
        self.linked.entry(node).or_insert_with(|| HashMap::from([(first, 1)]));
        self[node].links += 1;
        self.set_entry(folder, name, Some(node));
    }

    pub(crate) fn set_entry(&mut self, folder: NodeId, name: &str, node: Option<NodeId>) {
        if let Some(folders) = self.entry(folder, name).and_then(|old| self.linked.get_mut(&old))
            && let Some(count @ 2..) = folders.remove(&folder)
        {
            folders.insert(folder, count - 1);
        }
        if let Some(folders) = node.and_then(|new| self.linked.get_mut(&new)) {
            *folders.entry(folder).or_default() += 1;
        }
        match &mut self[folder].body {
            Body::Dir(folder) if node.is_none() && folder.rest == Rest::Absent => {
                folder.entries.remove(name);
            }
            Body::Dir(folder) => drop(folder.entries.insert(name.to_owned(), node)),
            _ => {}
        }
    }

    pub fn kind(&self, id: NodeId) -> Kind {
        match self[id].body {
            Body::Listed(kind) => kind,
            Body::Dir(_) => Kind::Dir,
            Body::File(_) | Body::Freed => Kind::File,
            Body::Symlink(_) | Body::Escape => Kind::Symlink,
            Body::Special | Body::Unreadable => Kind::Other,
        }
    }

    /// Whether a node is in a mount, and not just on the way to one.
    pub fn is_mounted(&self, id: NodeId) -> bool {
        self[id].mount.is_some()
    }

    pub(crate) fn is_writable(&self, id: NodeId) -> bool {
        self[id].access != Access::ReadOnly
    }

    pub fn retain(&mut self, id: NodeId) {
        self[id].handles += 1;
    }

    pub fn release(&mut self, id: NodeId) {
        self[id].handles -= 1;
        self.free_if_unused(id);
    }

    pub(crate) fn free_if_unused(&mut self, id: NodeId) {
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
    pub(crate) fn over(origin: Option<&str>) -> Self {
        Self { entries: BTreeMap::new(), rest: origin.map_or(Rest::Absent, |_| Rest::Unknown) }
    }
}
