//! The bytes of files.

use fumehood_format::{BlobId, Cause, Denial};

use crate::file::{Errno, Fault, NodeId, Result};
use crate::halt::Halt;
use crate::machine::Machine;
use crate::profile::{CHUNK, price};
use crate::transcript::{PathOperation, Step};
use crate::tree::{Body, Content};

impl Content {
    pub(super) fn size(&self) -> u64 {
        match self {
            Self::Unread(size) | Self::Unreadable(size) => *size,
            Self::Captured(blob) => blob.reference().size,
            Self::Written(bytes) => bytes.len() as u64,
            Self::Null => 0,
        }
    }
}

impl Machine {
    /// A file's content, captured whole if this is the first touch.
    pub(super) fn content(&mut self, id: NodeId) -> Result<&mut Content> {
        if let (&Body::File(Content::Unread(size)), Some(origin)) =
            (&self.tree[id].body, &self.tree[id].origin)
        {
            let blob = self.capture(&origin.clone())?;
            self.tree[id].body =
                Body::File(blob.map_or(Content::Unreadable(size), Content::Captured));
        }
        match &mut self.tree[id].body {
            Body::File(Content::Unreadable(_)) => Err(Errno::Access.into()),
            Body::File(content) => Ok(content),
            _ => Err(Errno::BadDescriptor.into()),
        }
    }

    /// How many bytes a read of `most` from `offset` will give.
    fn readable(&mut self, id: NodeId, offset: u64, most: u64) -> Result<u64> {
        Ok(self.content(id)?.size().saturating_sub(offset).min(most))
    }

    /// Reads up to `most` bytes, and no more than one stream read gives.
    pub fn read_to_vec(&mut self, id: NodeId, offset: u64, most: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.readable(id, offset, most.min(CHUNK as u64))? as usize];
        self.read(id, offset, &mut bytes).map(|_| bytes)
    }

    /// Fills the buffer, unless the file ends first.
    pub fn read(&mut self, id: NodeId, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let length = self.readable(id, offset, buffer.len() as u64)? as usize;
        let digest = match self.content(id)? {
            Content::Captured(blob) => {
                blob.read_at(offset, buffer).map_err(Halt::from)?;
                Some(blob.reference().digest)
            }
            Content::Written(bytes) if length > 0 => {
                buffer[..length].copy_from_slice(&bytes[offset as usize..][..length]);
                None
            }
            _ => None,
        };
        self.charge(price::BYTE * length as u64);
        self.recorder.note(Step::Read { node: id, digest, offset, length });
        Ok(length)
    }

    /// Writes at an offset, or else at the end, and returns the offset after what it wrote.
    pub fn write(&mut self, id: NodeId, offset: Option<u64>, bytes: &[u8]) -> Result<u64> {
        let size = self.content(id)?.size();
        let start = offset.unwrap_or(size);
        let end = start.checked_add(bytes.len() as u64).filter(|end| i64::try_from(*end).is_ok());
        let end = end.ok_or(Errno::Invalid)?;
        if !bytes.is_empty() {
            self.resize(id, size.max(end))?;
            if let Content::Written(content) = self.content(id)? {
                content[start as usize..end as usize].copy_from_slice(bytes);
            }
        }
        self.charge(price::BYTE * bytes.len() as u64);
        self.recorder.note(Step::Write { node: id, offset: start, digest: BlobId::of(bytes) });
        Ok(end)
    }

    pub fn set_size(&mut self, id: NodeId, size: u64, open_for_writing: bool) -> Result<()> {
        let done = match () {
            () if !self.can_write(id) => Err(Fault::Denied(Denial::ReadOnly)),
            () if !open_for_writing || i64::try_from(size).is_err() => Err(Errno::Invalid.into()),
            () => self.resize(id, size),
        };
        self.account(PathOperation::SetSize(size), id, "", done)
    }

    /// Makes a file the guest's own copy, of this size. A host file is captured first, even to be
    /// emptied, so that the change can be shown and checked for conflicts.
    pub(super) fn resize(&mut self, id: NodeId, size: u64) -> Result<()> {
        let held = match self.content(id)? {
            Content::Written(bytes) => bytes.len() as u64,
            Content::Null => return Ok(()),
            _ => 0,
        };
        let total = (self.tree.scratch - held).saturating_add(size);
        self.within(Cause::Scratch, total)?;
        let content = self.content(id)?;
        let mut bytes = match content {
            Content::Written(bytes) => std::mem::take(bytes),
            _ => Vec::new(),
        };
        let size = size as usize;
        (bytes.try_reserve(size.saturating_sub(bytes.len())))
            .map_err(|error| Halt::Host(format!("cannot hold a guest's file: {error}").into()))?;
        bytes.resize(size, 0);
        if bytes.capacity() / 4 > size {
            bytes.shrink_to_fit();
        }
        if let Content::Captured(blob) = content {
            blob.read_at(0, &mut bytes).map_err(Halt::from)?;
        }
        *content = Content::Written(bytes);
        self.tree.scratch = total;
        self.charge(price::BYTE * (size as u64).saturating_sub(held));
        self.touch(id);
        Ok(())
    }

    /// Marks a file or a folder as modified now.
    pub(super) fn touch(&mut self, id: NodeId) {
        let now = self.wall_now();
        let node = &mut self.tree[id];
        node.modified = now;
        node.changed = now;
    }
}
