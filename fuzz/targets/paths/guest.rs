//! A guest's view of the tree: its open descriptors, and all that it can find by walking.

use std::collections::BTreeMap;

use fumehood_record::{BlobRef, Change, Kind, Request};

use crate::input::{At, Op, mounts};
use crate::world::{InMemory, Paths, Unsupervised};
use fumehood_machine::file::{NewTime, NodeId, OpenOptions, Opened, Result};
use fumehood_machine::path::join;
use fumehood_machine::{Machine, Profile};

const LOOK: OpenOptions = options(0);

const fn options(bits: u8) -> OpenOptions {
    OpenOptions {
        follow: bits & 1 != 0,
        create: bits & 2 != 0,
        exclusive: bits & 4 != 0,
        truncate: bits & 8 != 0,
        directory: bits & 16 != 0,
        read: bits & 32 != 0,
        write: bits & 64 != 0,
    }
}

/// What is at a path.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Seen {
    pub(crate) inode: u64,
    pub(crate) modified: u64,
    /// As the change that would make it. A pipe, or a link that cannot be read, has none.
    pub(crate) item: Option<Change>,
}

pub(crate) type Snapshot = BTreeMap<String, Seen>;

/// What an operation gave, and the inode that it reached, if it says.
pub(crate) type Done = (String, Option<u64>);

pub(crate) struct Guest {
    pub(crate) machine: Machine,
    /// The preopens stay open.
    open: Vec<Opened>,
    preopens: usize,
}

impl Guest {
    pub(crate) fn new(paths: Paths) -> Self {
        let mut request = Request::new(BlobRef::of(b""), 1, 0);
        request.mounts = mounts();
        request.limits.scratch = 1 << 14;
        let world = Box::new(InMemory { paths, asked: Default::default() });
        let mut machine = Machine::new(&request, Profile::FIRST, world, Box::new(Unsupervised));
        let preopens = machine.preopens().into_iter();
        let open: Vec<_> = preopens.map(|(name, node)| Opened::preopen(node, name)).collect();
        Self { machine, preopens: open.len(), open }
    }

    pub(crate) fn opened(&self, index: u8) -> &Opened {
        &self.open[usize::from(index) % self.open.len()]
    }

    fn at<'p>(&self, (index, path): &'p At) -> (NodeId, &'p str) {
        (self.opened(*index).node, &path.0)
    }

    /// Does what the ABIs would, after the checks that they make of a descriptor.
    pub(crate) fn perform(&mut self, op: &Op) -> Result<Done> {
        let is_file = |index: &u8| self.machine.tree.kind(self.opened(*index).node) == Kind::File;
        match op {
            Op::Open(at, bits) => {
                let (base, path) = self.at(at);
                let opened = self.machine.open(base, path, options(*bits))?;
                let inode = opened.node.inode();
                self.machine.tree.retain(opened.node);
                self.open.push(opened);
                return Ok((String::new(), Some(inode)));
            }
            Op::Close(index) if usize::from(*index) % self.open.len() >= self.preopens => {
                let closed = self.open.remove(usize::from(*index) % self.open.len());
                self.machine.tree.release(closed.node);
            }
            Op::Read(index, offset) if is_file(index) => {
                let mut buffer = [0; 8];
                let length = self.machine.read(self.opened(*index).node, *offset, &mut buffer)?;
                return Ok((format!("{:?}", &buffer[..length]), None));
            }
            Op::Write(index, offset, byte) if is_file(index) && self.opened(*index).write => {
                self.machine.write(self.opened(*index).node, offset.map(u64::from), &[*byte])?;
            }
            Op::SetSize(index, size) if is_file(index) => {
                let &Opened { node, write, .. } = self.opened(*index);
                self.machine.set_size(node, (*size).into(), write)?;
            }
            Op::Close(_) | Op::Read(..) | Op::Write(..) | Op::SetSize(..) => {}
            Op::List(index) => {
                let entries = self.machine.read_dir(self.opened(*index).node)?.into_iter();
                let entries: Vec<_> = entries.map(|entry| (entry.name, entry.kind)).collect();
                return Ok((format!("{entries:?}"), None));
            }
            Op::Stat(at, follow) => {
                let (base, path) = self.at(at);
                let stat = self.machine.stat_at(base, path, *follow)?;
                return Ok((format!("{:?}", (stat.kind, stat.size, stat.links)), Some(stat.inode)));
            }
            Op::SetTimes(at, follow) => {
                let (base, path) = self.at(at);
                self.machine.set_times(base, Some((path, *follow)), [NewTime::Now; 2])?;
            }
            Op::ReadLink(at) => {
                let (base, path) = self.at(at);
                return Ok((self.machine.read_link(base, path)?, None));
            }
            Op::MakeDir(at) | Op::RemoveDir(at) | Op::Unlink(at) | Op::Symlink(_, at) => {
                let (base, path) = self.at(at);
                match op {
                    Op::MakeDir(_) => self.machine.create_dir(base, path),
                    Op::RemoveDir(_) => self.machine.remove_dir(base, path),
                    Op::Symlink(target, _) => self.machine.symlink(&target.0, base, path),
                    _ => self.machine.remove_file(base, path),
                }?;
            }
            Op::Link(from, to) => {
                let (from, to) = (self.at(from), self.at(to));
                self.machine.link((from.0, from.1, false), to.0, to.1)?;
            }
            Op::Rename(from, to) => {
                let (from, to) = (self.at(from), self.at(to));
                self.machine.rename(from.0, from.1, to)?;
            }
        }
        Ok((String::new(), None))
    }

    /// Walks the whole tree, which makes it capture everything.
    pub(crate) fn snapshot(&mut self) -> Result<Snapshot> {
        let (machine, mut snapshot) = (&mut self.machine, Snapshot::new());
        let mut pending = vec![("/".to_owned(), NodeId::ROOT, ".".to_owned())];
        while let Some((path, folder, name)) = pending.pop() {
            let stat = machine.stat_at(folder, &name, false)?;
            let item = match stat.kind {
                Kind::Dir => {
                    let node = machine.open(folder, &name, LOOK)?.node;
                    let entries = machine.read_dir(node)?.into_iter();
                    pending
                        .extend(entries.map(|entry| (join(&path, &entry.name), node, entry.name)));
                    Some(Change::Dir)
                }
                Kind::File => {
                    let (node, mut bytes) =
                        (machine.open(folder, &name, LOOK)?.node, vec![0; stat.size as usize]);
                    assert_eq!(machine.read(node, 0, &mut bytes)?, bytes.len());
                    Some(Change::File { content: BlobRef::of(&bytes), from: None })
                }
                Kind::Symlink => machine.read_link(folder, &name).ok().map(Change::Symlink),
                Kind::Other => None,
            };
            snapshot.insert(path, Seen { inode: stat.inode, modified: stat.modified, item });
        }
        Ok(snapshot)
    }
}
