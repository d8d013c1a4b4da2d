//! Opening, looking and listing.

use fumehood_format::{Denial, Kind};

use super::resolve::Last;
use crate::file::{Cursor, Entry, Errno, Fault, NodeId, OpenOptions, Opened, Result, Stat};
use crate::machine::Machine;
use crate::transcript::{PathOperation, Step};
use crate::tree::{Body, Content};
use crate::view::Standing;

impl Machine {
    pub fn open(&mut self, base: NodeId, path: &str, options: OpenOptions) -> Result<Opened> {
        let node = self.open_node(base, path, options);
        Ok(Opened {
            node: self.account(PathOperation::Open(options), base, path, node)?,
            read: options.read || !options.write,
            write: options.writes(),
            cursor: Cursor::default(),
        })
    }

    fn open_node(&mut self, base: NodeId, path: &str, options: OpenOptions) -> Result<NodeId> {
        self.tree.folder(base)?;
        if options.directory && (options.create || options.exclusive || options.truncate) {
            return Err(Errno::Invalid.into());
        }
        let fresh = options.create && options.exclusive;
        let last = match options.create {
            true if options.follow && !fresh => Last::Create,
            true => Last::Keep,
            false => Last::following(options.follow),
        };
        let found = self.resolve(base, path, last)?;
        match found.node {
            _ if options.create && found.slash && !found.is_dots() => {
                return Err(Errno::IsDirectory.into());
            }
            Some(_) if fresh => return Err(Errno::Exist.into()),
            None if options.create => {
                return self.make(&found, Body::File(Content::Written(Vec::new())));
            }
            _ => {}
        }
        let node = self.existing(&found)?;
        match self.tree.kind(node) {
            Kind::Symlink => Err(Errno::Loop.into()),
            Kind::Other => Err(Fault::Denied(Denial::Special)),
            Kind::Dir if options.writes() => Err(Errno::IsDirectory.into()),
            Kind::File if options.writes() && !self.can_write(node) => {
                Err(Fault::Denied(Denial::ReadOnly))
            }
            Kind::File if options.directory => Err(Errno::NotDirectory.into()),
            Kind::File if options.truncate => self.resize(node, 0).map(|()| node),
            Kind::Dir | Kind::File => Ok(node),
        }
    }

    pub fn stat(&mut self, id: NodeId) -> Stat {
        let node = &self.tree[id];
        let stat = Stat {
            kind: self.tree.kind(id),
            inode: id.inode(),
            links: node.links.into(),
            size: match &node.body {
                Body::File(content) => content.size(),
                Body::Symlink(target) => target.len() as u64,
                _ => 0,
            },
            accessed: node.accessed,
            modified: node.modified,
            changed: node.changed,
        };
        self.recorder.note(Step::Stat(stat));
        stat
    }

    pub fn stat_at(&mut self, base: NodeId, path: &str, follow: bool) -> Result<Stat> {
        let node = self.find(base, path, follow);
        let node = self.account(PathOperation::Find { follow }, base, path, node)?;
        Ok(self.stat(node))
    }

    pub fn read_link(&mut self, base: NodeId, path: &str) -> Result<String> {
        let target = self.find(base, path, false).and_then(|node| match &self.tree[node].body {
            Body::Symlink(target) => Ok(target.clone()),
            Body::Escape => Err(Fault::Denied(Denial::Escape)),
            _ => Err(Errno::Invalid.into()),
        });
        self.account(PathOperation::ReadLink, base, path, target)
    }

    /// A folder's entries, sorted by name, without `.` and `..`.
    pub fn read_dir(&mut self, folder: NodeId) -> Result<Vec<Entry>> {
        let children = self.visible_children(folder);
        let children = self.account(PathOperation::List, folder, "", children)?;
        let entry = |(name, node): (String, NodeId)| Entry {
            name,
            kind: self.tree.kind(node),
            inode: node.inode(),
        };
        Ok(children.into_iter().map(entry).collect())
    }

    fn visible_children(&mut self, mut folder: NodeId) -> Result<Vec<(String, NodeId)>> {
        if self.tree.working == Some(folder) {
            folder = self.find(folder, ".", true)?;
        }
        if self.standing(folder) > Standing::OnTheWay {
            return self.children(folder);
        }
        let known = self.tree.folder(folder)?.entries.iter();
        let mut known: Vec<_> =
            known.filter_map(|(name, node)| Some((name.clone(), (*node)?))).collect();
        known.retain(|(name, _)| self.sees(folder, name));
        Ok(known)
    }

    /// The inode of a folder's `..`. A mount's root is its own parent.
    pub fn parent_inode(&self, folder: NodeId) -> u64 {
        match &self.tree[folder] {
            node if node.mount == Some(folder) => folder.inode(),
            node => node.parent.inode(),
        }
    }
}
