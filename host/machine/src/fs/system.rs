//! The file operations that WASI lacks: executable bits, and finding what a process is started with.

use fumehood_format::{Blob, Denial, Kind};

use crate::file::{Errno, Fault, NodeId, OpenOptions, Result};
use crate::machine::Machine;
use crate::profile::price;
use crate::transcript::PathOperation;
use crate::tree::Content;

impl Machine {
    pub fn is_executable(&mut self, base: NodeId, path: &str) -> Result<bool> {
        let answer =
            self.find(base, path, true).and_then(|node| match self.tree[node].executable {
                Some(flag) => Ok(flag),
                None => self.was_executable(node),
            });
        self.account(PathOperation::IsExecutable, base, path, answer)
    }

    /// Makes a file executable, or not. A folder stays as it is.
    pub fn set_executable(&mut self, base: NodeId, path: &str, flag: bool) -> Result<()> {
        let done = self.find(base, path, true).and_then(|node| {
            if !self.can_write(node) {
                return Err(Fault::Denied(Denial::ReadOnly));
            }
            if self.tree.kind(node) == Kind::File {
                // The file is then among the changes, which needs its bytes.
                self.content(node)?;
                let is_change = flag != self.was_executable(node)?;
                self.tree[node].executable = is_change.then_some(flag);
            }
            Ok(())
        });
        self.account(PathOperation::SetExecutable(flag), base, path, done)
    }

    /// Whether a node was executable before the guest changed that.
    fn was_executable(&mut self, node: NodeId) -> Result<bool> {
        match (self.tree.kind(node), self.tree[node].origin.clone()) {
            (Kind::File, Some(origin)) => Ok(self.ask_executable(&origin)?),
            (kind, _) => Ok(kind == Kind::Dir),
        }
    }

    /// The plain path of the folder that an absolute path leads to.
    pub(crate) fn path_of_folder(&mut self, path: &str) -> Result<String> {
        let node = self.find(NodeId::ROOT, &format!(".{path}"), true)?;
        self.tree.folder(node)?;
        Ok(self.describe_path(node, ""))
    }

    /// The bytes of the file at an absolute path, unless it is something else or has more than `most`.
    pub(crate) fn read_whole(&mut self, path: &str, most: u64) -> Result<Option<Blob>> {
        let to_read = OpenOptions { follow: true, read: true, ..OpenOptions::default() };
        let node = self.open(NodeId::ROOT, &format!(".{path}"), to_read)?.node;
        if self.tree.kind(node) != Kind::File || self.stat(node).size > most {
            return Ok(None);
        }
        let blob = match self.content(node)? {
            Content::Captured(blob) => blob.clone(),
            Content::Written(bytes) => Blob::new(bytes.clone()),
            _ => return Err(Errno::NotAProgram.into()),
        };
        self.charge(price::BYTE * blob.reference().size);
        Ok(Some(blob).filter(|blob| blob.reference().size <= most))
    }
}
