//! Filling in the nodes that stand for host files, as the guest touches them.

use fumehood_format::Lookup;

use crate::file::{Errno, NodeId, Result};
use crate::machine::Machine;
use crate::path::join;
use crate::profile::price;
use crate::tree::{Body, Content, Folder, Rest};

impl Machine {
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
