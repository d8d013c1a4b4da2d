//! From a path to a node. A path leaves the folder that it is relative to only by an absolute link
//! of the guest's own making.

use fumehood_format::{Denial, Kind};

use crate::file::{Errno, Fault, NodeId, Result};
use crate::machine::Machine;
use crate::profile::{MAX_LINKS, MAX_NAME, MAX_PATH, price};
use crate::tree::Body;

/// What to do if a path's last name is a link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Last {
    Follow,
    /// Follow it only if a slash comes after it.
    Slash,
    /// Follow it unless a slash comes after it, which no file to be created can have.
    Create,
    /// The name itself is meant, as when it is made or removed.
    Keep,
}

impl Last {
    pub(super) fn following(follow: bool) -> Self {
        if follow { Self::Follow } else { Self::Slash }
    }

    fn follows(self, slash: bool) -> bool {
        match self {
            Self::Follow => true,
            Self::Slash => slash,
            Self::Create => !slash,
            Self::Keep => false,
        }
    }
}

/// Where a path leads.
pub(super) struct Found {
    pub(super) parent: NodeId,
    /// The last name, which may be `.` or `..`.
    pub(super) name: String,
    pub(super) node: Option<NodeId>,
    /// Whether a slash came after the last name.
    pub(super) slash: bool,
}

impl Found {
    pub(super) fn is_dots(&self) -> bool {
        self.name == "." || self.name == ".."
    }
}

impl Machine {
    pub(super) fn resolve(&mut self, base: NodeId, path: &str, last: Last) -> Result<Found> {
        if let Some(path) = self.rooted(base, path) {
            return self.resolve(NodeId::ROOT, &path, last);
        }
        self.tree.folder(base)?;
        let mut names = Vec::new();
        let mut slash = self.push_names(&mut names, path)?;
        let (mut at, mut depth, mut links) = (base, 0usize, 0);
        // The names above this many came from a link's target.
        let mut given = names.len();
        while let Some(name) = names.pop() {
            let from_link = names.len() >= given;
            given = given.min(names.len());
            let node = match name.as_str() {
                "." => Some(at),
                ".." if depth == 0 || (from_link && self.tree[at].mount == Some(at)) => {
                    return Err(Fault::Denied(Denial::Escape));
                }
                ".." => Some(self.tree[at].parent),
                _ if name.len() > MAX_NAME => return Err(Errno::NameTooLong.into()),
                "dev" if at == NodeId::ROOT && self.has_devices() => Some(self.tree.devices()),
                _ if !self.sees(at, &name) => return Err(Fault::Denied(Denial::NotMounted)),
                _ => self.child(at, &name)?,
            };
            let is_last = names.is_empty();
            let follow = !is_last || last.follows(slash);
            match node.map(|node| &self.tree[node].body) {
                Some(Body::Escape) if follow => return Err(Fault::Denied(Denial::Escape)),
                Some(Body::Symlink(_)) if follow && links == MAX_LINKS => {
                    return Err(Errno::Loop.into());
                }
                Some(Body::Symlink(target)) if follow => {
                    links += 1;
                    let mut target = target.clone();
                    if target.starts_with('/') && self.profile.has_system {
                        target.insert(0, '.');
                        (at, depth) = (NodeId::ROOT, 0);
                    }
                    slash |= self.push_names(&mut names, &target)? && is_last;
                    continue;
                }
                Some(Body::Unreadable) => return Err(Errno::Access.into()),
                _ if is_last => {
                    return Ok(Found { parent: at, name, node, slash });
                }
                _ => {}
            }
            at = node.ok_or_else(|| self.absent(at))?;
            self.tree.folder(at)?;
            depth = match name.as_str() {
                "." => depth,
                ".." => depth - 1,
                _ => depth + 1,
            };
        }
        Err(Errno::NoEntry.into())
    }

    /// Whether `/dev` is the machine's own, and no mount's.
    fn has_devices(&self) -> bool {
        let is_taken =
            self.tree.is_mounted(NodeId::ROOT) || self.tree.entry(NodeId::ROOT, "dev").is_some();
        self.profile.has_system && !is_taken
    }

    /// Stacks a path's names, the first on top, and says whether it ends in a slash.
    fn push_names(&mut self, names: &mut Vec<String>, path: &str) -> Result<bool> {
        match path {
            "" => return Err(Errno::NoEntry.into()),
            _ if path.len() > MAX_PATH => return Err(Errno::NameTooLong.into()),
            _ if path.contains('\0') => return Err(Errno::Invalid.into()),
            _ if path.starts_with('/') => return Err(Fault::Denied(Denial::Escape)),
            _ => {}
        }
        let before = names.len();
        names.extend(path.rsplit('/').filter(|name| !name.is_empty()).map(String::from));
        self.charge(price::ITEM * (names.len() - before) as u64 + price::BYTE * path.len() as u64);
        Ok(path.ends_with('/'))
    }

    /// The error for a name that a folder does not have.
    pub(super) fn absent(&self, folder: NodeId) -> Fault {
        match self.tree[folder].mount {
            Some(_) => Errno::NoEntry.into(),
            None => Fault::Denied(Denial::NotMounted),
        }
    }

    /// The node that was found, which must be there, and be a folder if a slash said so.
    pub(super) fn existing(&self, found: &Found) -> Result<NodeId> {
        let node = found.node.ok_or_else(|| self.absent(found.parent))?;
        if found.slash && self.tree.kind(node) != Kind::Dir {
            return Err(Errno::NotDirectory.into());
        }
        Ok(node)
    }

    pub(super) fn find(&mut self, base: NodeId, path: &str, follow: bool) -> Result<NodeId> {
        let found = self.resolve(base, path, Last::following(follow))?;
        self.existing(&found)
    }

    /// A path as the guest gave it, made absolute, for an event. Very deep folders lose their start.
    pub(super) fn describe_path(&mut self, base: NodeId, path: &str) -> String {
        if path.starts_with('/') {
            return path.to_owned();
        }
        if let Some(path) = self.rooted(base, path) {
            return self.describe_path(NodeId::ROOT, &path);
        }
        let given = path.rsplit('/').filter(|name| !matches!(*name, "" | "."));
        let mut names: Vec<&str> = given.collect();
        let (mut at, mut length) = (base, 0);
        while at != NodeId::ROOT && length < MAX_PATH {
            let node = &self.tree[at];
            names.push(&node.name);
            length += node.name.len() + 1;
            at = node.parent;
        }
        names.reverse();
        let described = format!("/{}", names.join("/"));
        self.charge(price::BYTE * described.len() as u64);
        described
    }
}
