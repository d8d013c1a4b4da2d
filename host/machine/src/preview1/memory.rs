//! A module's memory. A pointer out of bounds is a trap, as preview1 specifies.

use std::ops::Range;

use crate::file::{self, Errno};
use crate::halt::Halt;
use crate::profile::{MAX_PATH, MAX_START};

/// The most buffers in one read or write, as `IOV_MAX`.
const MAX_VECTORS: u32 = 1024;

pub struct Memory<'a>(pub(super) &'a mut [u8]);

impl Memory<'_> {
    fn range(&self, at: u32, length: usize) -> Result<Range<usize>, Halt> {
        let end = (at as usize).checked_add(length).filter(|end| *end <= self.0.len());
        Ok(at as usize..end.ok_or(Halt::Abi)?)
    }

    pub(super) fn slice(&mut self, at: u32, length: usize) -> Result<&mut [u8], Halt> {
        let range = self.range(at, length)?;
        Ok(&mut self.0[range])
    }

    pub(super) fn write(&mut self, at: u32, bytes: &[u8]) -> Result<(), Halt> {
        self.slice(at, bytes.len()).map(|slice| slice.copy_from_slice(bytes))
    }

    pub(super) fn write_size(&mut self, at: u32, size: usize) -> file::Result<()> {
        Ok(self.write(at, &(size as u32).to_le_bytes())?)
    }

    pub(super) fn write_u64(&mut self, at: u32, value: u64) -> file::Result<()> {
        Ok(self.write(at, &value.to_le_bytes())?)
    }

    pub(super) fn text(&self, at: u32, length: u32) -> file::Result<&str> {
        let bytes = &self.0[self.range(at, length as usize)?];
        Ok(str::from_utf8(bytes.get(..=MAX_START).unwrap_or(bytes)).map_err(|_| Errno::Invalid)?)
    }

    pub(super) fn path(&self, at: u32, length: u32) -> file::Result<&str> {
        let bytes = &self.0[self.range(at, length as usize)?];
        if bytes.len() > MAX_PATH {
            return Err(Errno::NameTooLong.into());
        }
        Ok(str::from_utf8(bytes).map_err(|_| Errno::IllegalByteSequence)?)
    }

    /// The buffers that an array of `iovec` names, less the empty ones.
    pub(super) fn vectors(&self, at: u32, count: u32) -> file::Result<Vec<Range<usize>>> {
        if count > MAX_VECTORS {
            return Err(Errno::Invalid.into());
        }
        let (words, _) = self.0[self.range(at, 8 * count as usize)?].as_chunks::<4>();
        let mut buffers = Vec::new();
        for pair in words.chunks_exact(2) {
            let (start, length) = (u32::from_le_bytes(pair[0]), u32::from_le_bytes(pair[1]));
            if length > 0 {
                buffers.push(self.range(start, length as usize)?);
            }
        }
        if i32::try_from(buffers.iter().map(Range::len).sum::<usize>()).is_err() {
            return Err(Errno::Invalid.into());
        }
        Ok(buffers)
    }
}
