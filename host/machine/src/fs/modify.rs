//! Making, moving and removing names, and setting times.
//!
//! Each operation first does all that can fail or be interrupted, and only then changes the tree.

use fumehood_format::{Cause, Denial, Kind};

use super::resolve::{Found, Last};
use crate::file::{Errno, Fault, NewTime, NodeId, Result};
use crate::halt::Halt;
use crate::machine::Machine;
use crate::path::below;
use crate::profile::{MAX_NODES, MAX_PATH, price};
use crate::transcript::{PathOperation, Step};
use crate::tree::{Body, Folder};
use crate::view::Standing;

/// A folder, and a path from it.
type Place<'p> = (NodeId, &'p str);

impl Machine {
    pub fn create_dir(&mut self, base: NodeId, path: &str) -> Result<()> {
        self.change(PathOperation::CreateDir, base, path, |machine| {
            let found = machine.resolve(base, path, Last::Keep)?;
            machine.make(&found, Body::Dir(Folder::default())).map(drop)
        })
    }

    pub fn symlink(&mut self, target: &str, base: NodeId, path: &str) -> Result<()> {
        let noted = &target[..target.floor_char_boundary(MAX_PATH)];
        self.change(PathOperation::Symlink(noted), base, path, |machine| {
            machine.tree.folder(base)?;
            match target {
                _ if target.starts_with('/') && !machine.may_link_to(target) => {
                    return Err(Fault::Denied(Denial::Escape));
                }
                _ if target.len() > MAX_PATH => return Err(Errno::NameTooLong.into()),
                _ if target.contains('\0') => return Err(Errno::Invalid.into()),
                "" => return Err(Errno::NoEntry.into()),
                _ => {}
            }
            let found = machine.resolve_link((base, path))?;
            let total = machine.tree.scratch + target.len() as u64;
            machine.may_fill(&found)?;
            machine.within(Cause::Scratch, total)?;
            machine.make(&found, Body::Symlink(target.to_owned()))?;
            machine.tree.scratch = total;
            Ok(())
        })
    }

    pub fn link(
        &mut self,
        (old_base, old_path, follow): (NodeId, &str, bool),
        base: NodeId,
        path: &str,
    ) -> Result<()> {
        let (from, to) = ((old_base, old_path), (base, path));
        self.change_two(PathOperation::Link, from, to, |machine, subject| {
            if follow {
                return Err(Errno::Invalid.into());
            }
            let old = machine.resolve_link(from)?;
            *subject = to;
            let new = machine.resolve_link(to)?;
            *subject = from;
            let node = machine.existing(&old)?;
            *subject = to;
            machine.may_fill(&new)?;
            machine.same_mount(node, new.parent)?;
            if machine.tree.kind(node) == Kind::Dir {
                return Err(Errno::NotPermitted.into());
            }
            *subject = from;
            machine.may_write_in_view(node)?;
            machine.capture_all(node)?;
            machine.count_node()?;

            machine.recorder.note(Step::NewName { folder: new.parent, name: &new.name });
            machine.tree.link(new.parent, &new.name, node);
            machine.touch(new.parent);
            Ok(())
        })
    }

    pub fn remove_file(&mut self, base: NodeId, path: &str) -> Result<()> {
        self.change(PathOperation::RemoveFile, base, path, |machine| {
            let found = machine.resolve(base, path, Last::Slash)?;
            let node = machine.existing(&found)?;
            if machine.tree.kind(node) == Kind::Dir {
                return Err(Errno::IsDirectory.into());
            }
            machine.may_write_in_view(found.parent)?;
            machine.may_remove(node)?;
            machine.unlink(&found, node);
            Ok(())
        })
    }

    pub fn remove_dir(&mut self, base: NodeId, path: &str) -> Result<()> {
        self.change(PathOperation::RemoveDir, base, path, |machine| {
            let found = machine.resolve(base, path, Last::Keep)?;
            if found.is_dots() {
                return Err(Errno::Invalid.into());
            }
            let node = machine.existing(&found)?;
            machine.tree.folder(node)?;
            machine.may_write_in_view(found.parent)?;
            machine.may_remove(node)?;
            machine.unlink(&found, node);
            Ok(())
        })
    }

    pub fn rename(&mut self, base: NodeId, path: &str, to: Place<'_>) -> Result<()> {
        let from = (base, path);
        self.change_two(PathOperation::Rename, from, to, |machine, subject| {
            let old = machine.resolve(base, path, Last::Keep)?;
            *subject = to;
            let new = machine.resolve(to.0, to.1, Last::Keep)?;
            if old.is_dots() || new.is_dots() {
                return Err(Errno::Busy.into());
            }
            *subject = from;
            let node = machine.existing(&old)?;
            let is_dir = machine.tree.kind(node) == Kind::Dir;
            machine.may_write_in_view(old.parent)?;
            machine.may_move(node)?;
            *subject = to;
            machine.may_add(new.parent)?;
            machine.same_mount(node, new.parent)?;
            match new.node.map(|replaced| (replaced, machine.tree.kind(replaced))) {
                _ if new.slash && !is_dir => return Err(Errno::NotDirectory.into()),
                _ if machine.is_within(new.parent, node) => return Err(Errno::Invalid.into()),
                None => {}
                Some((replaced, _)) if machine.is_within(old.parent, replaced) => {
                    return Err(Errno::NotEmpty.into());
                }
                Some((replaced, _)) if replaced == node => return Ok(()),
                Some((_, Kind::Dir)) if !is_dir => return Err(Errno::IsDirectory.into()),
                Some((_, kind)) if is_dir && kind != Kind::Dir => {
                    return Err(Errno::NotDirectory.into());
                }
                Some((replaced, _)) => machine.may_remove(replaced)?,
            }
            *subject = from;
            machine.capture_all(node)?;

            machine.recorder.note(Step::NewName { folder: new.parent, name: &new.name });
            if let Some(replaced) = new.node {
                machine.unlink(&new, replaced);
            }
            machine.tree.set_entry(old.parent, &old.name, None);
            machine.tree.set_entry(new.parent, &new.name, Some(node));
            machine.touch(old.parent);
            machine.touch(new.parent);
            machine.tree[node].parent = new.parent;
            machine.tree[node].name = new.name;
            Ok(())
        })
    }

    /// Sets the times of what a path names, or with no path, of `base` itself.
    pub fn set_times(
        &mut self,
        base: NodeId,
        path: Option<(&str, bool)>,
        times: [NewTime; 2],
    ) -> Result<()> {
        let named = path.map_or("", |(path, _)| path);
        self.change(PathOperation::SetTimes(times), base, named, |machine| {
            let id = path.map_or(Ok(base), |(path, follow)| machine.find(base, path, follow))?;
            machine.may_change(id)?;
            let now = machine.wall_now();
            let node = &mut machine.tree[id];
            for (time, new) in [&mut node.accessed, &mut node.modified].into_iter().zip(times) {
                *time = match new {
                    NewTime::Keep => *time,
                    NewTime::Now => now,
                    NewTime::At(at) => at,
                };
            }
            node.changed = now;
            Ok(())
        })
    }

    fn change(
        &mut self,
        operation: PathOperation<'_>,
        base: NodeId,
        path: &str,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let done = body(self);
        self.account(operation, base, path, done)
    }

    /// The same for a change with two paths. The body keeps `subject` at the one that it is
    /// checking, so that a denial names the path that was refused.
    fn change_two<'p>(
        &mut self,
        operation: PathOperation<'_>,
        from: Place<'p>,
        to: Place<'p>,
        body: impl FnOnce(&mut Self, &mut Place<'p>) -> Result<()>,
    ) -> Result<()> {
        let mut subject = from;
        let folders = self.tree.folder(from.0).and(self.tree.folder(to.0)).map(drop);
        let done = folders.and_then(|()| body(self, &mut subject));
        self.account(operation, subject.0, subject.1, done)
    }

    /// Resolves either end of a link, where a slash asks for a folder that is already there.
    fn resolve_link(&mut self, (base, path): Place<'_>) -> Result<Found> {
        let found = self.resolve(base, path, Last::Slash)?;
        if found.slash {
            self.existing(&found)?;
        }
        Ok(found)
    }

    fn may_fill(&mut self, found: &Found) -> Result<()> {
        match found.node {
            Some(_) => Err(Errno::Exist.into()),
            None => self.may_add(found.parent),
        }
    }

    pub(super) fn make(&mut self, found: &Found, body: Body) -> Result<NodeId> {
        self.may_fill(found)?;
        self.count_node()?;
        let id = self.tree.add(found.parent, &found.name, body, None);
        self.touch(found.parent);
        self.touch(id);
        self.tree[id].accessed = self.tree[id].modified;
        Ok(id)
    }

    fn unlink(&mut self, found: &Found, node: NodeId) {
        self.tree.set_entry(found.parent, &found.name, None);
        self.tree[node].links -= 1;
        self.tree.free_if_unused(node);
        self.touch(found.parent);
    }

    fn count_node(&mut self) -> Result<()> {
        self.tree.made += 1;
        if self.tree.made > MAX_NODES {
            return Err(Halt::Quota(Cause::Nodes).into());
        }
        Ok(())
    }

    /// Whether an absolute link may be made: one into a mount, or to `/dev/null`.
    fn may_link_to(&self, target: &str) -> bool {
        let is_mounted = self.tree.mounts.iter().any(|(mount, _)| below(mount, target).is_some());
        self.profile.has_system && (is_mounted || target == "/dev/null")
    }

    /// A file can have names in several folders, so a process's view is asked about the name too.
    fn may_write_in_view(&mut self, node: NodeId) -> Result<()> {
        if self.standing(node) < Standing::Writable {
            return Err(Fault::Denied(Denial::ReadOnly));
        }
        Ok(())
    }

    fn may_change(&mut self, node: NodeId) -> Result<()> {
        if !self.can_write(node) {
            return Err(Fault::Denied(Denial::ReadOnly));
        }
        Ok(())
    }

    fn may_add(&mut self, folder: NodeId) -> Result<()> {
        self.may_change(folder)?;
        if self.tree[folder].links == 0 {
            return Err(Errno::NoEntry.into());
        }
        Ok(())
    }

    fn may_move(&mut self, node: NodeId) -> Result<()> {
        self.may_change(node)?;
        // With its folder moved away, a file that is only readable could be made anew.
        let is_way = self.process.view.as_ref().is_some_and(|view| view.is_way(node));
        if self.tree[node].pinned || is_way {
            return Err(Errno::Busy.into());
        }
        Ok(())
    }

    fn may_remove(&mut self, node: NodeId) -> Result<()> {
        self.may_move(node)?;
        match self.tree.kind(node) {
            Kind::Dir if !self.children(node)?.is_empty() => Err(Errno::NotEmpty.into()),
            Kind::Dir | Kind::Symlink => Ok(()),
            _ => self.capture_all(node),
        }
    }

    fn same_mount(&self, node: NodeId, folder: NodeId) -> Result<()> {
        if self.tree[node].mount != self.tree[folder].mount {
            return Err(Errno::CrossDevice.into());
        }
        Ok(())
    }

    /// Whether `folder` is `ancestor` or lies below it.
    fn is_within(&mut self, mut folder: NodeId, ancestor: NodeId) -> bool {
        while folder != ancestor && folder != NodeId::ROOT {
            self.charge(price::ITEM);
            folder = self.tree[folder].parent;
        }
        folder == ancestor
    }

    /// Captures all that the host has at and below a node, before it leaves its place.
    fn capture_all(&mut self, top: NodeId) -> Result<()> {
        let mut nodes = vec![top];
        while let Some(id) = nodes.pop() {
            match self.tree[id].body {
                Body::File(_) => drop(self.content(id)?),
                Body::Dir(_) if self.tree[id].origin.is_some() => {
                    for (name, _) in self.children(id)? {
                        nodes.extend(self.child(id, &name)?);
                    }
                }
                Body::Escape => return Err(Fault::Denied(Denial::Escape)),
                Body::Special => return Err(Fault::Denied(Denial::Special)),
                Body::Unreadable => return Err(Errno::Access.into()),
                _ => {}
            }
        }
        Ok(())
    }
}
