//! A WebAssembly module or component as its sections, so that a few items can be changed.

use std::ops::Range;

use anyhow::{Context, Result};
use wasm_encoder::{Encode, SectionId};
use wasmparser::{BinaryReader, Export, FromReader, SectionLimited};

const PREAMBLE: usize = 8;

pub(super) struct Binary {
    preamble: Vec<u8>,
    /// Each section's id and contents.
    pub(super) sections: Vec<(u8, Vec<u8>)>,
}

impl Binary {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let mut reader = BinaryReader::new(bytes, 0);
        let (preamble, mut sections) = (reader.read_bytes(PREAMBLE)?.to_vec(), Vec::new());
        while !reader.eof() {
            let (id, size) = (reader.read_u8()?, reader.read_var_u32()?);
            sections.push((id, reader.read_bytes(size as usize)?.to_vec()));
        }
        Ok(Self { preamble, sections })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.preamble.clone();
        for (id, contents) in &self.sections {
            bytes.push(*id);
            contents.as_slice().encode(&mut bytes);
        }
        bytes
    }

    fn position(&self, id: SectionId) -> Result<usize> {
        let position = self.sections.iter().position(|(own, _)| *own == u8::from(id));
        position.with_context(|| format!("it has no {id:?} section"))
    }

    pub(super) fn section(&self, id: SectionId) -> Result<&[u8]> {
        Ok(&self.sections[self.position(id)?].1)
    }

    fn reader<T>(&self, id: SectionId) -> Result<SectionLimited<'_, T>> {
        Ok(SectionLimited::new(BinaryReader::new(self.section(id)?, 0))?)
    }

    pub(super) fn items<'a, T: FromReader<'a>>(&'a self, id: SectionId) -> Result<Vec<T>> {
        Ok(self.reader(id)?.into_iter().collect::<Result<_, _>>()?)
    }

    /// The index of what a module exports under this name.
    pub(super) fn export(&self, name: &str) -> Result<Option<u32>> {
        if self.position(SectionId::Export).is_err() {
            return Ok(None);
        }
        let exports: Vec<Export<'_>> = self.items(SectionId::Export)?;
        Ok(exports.iter().find(|export| export.name == name).map(|export| export.index))
    }

    /// Where an item is in its section.
    pub(super) fn span<'a, T: FromReader<'a>>(
        &'a self,
        id: SectionId,
        index: usize,
    ) -> Result<Range<usize>> {
        let mut items = self.reader::<T>(id)?.into_iter_with_offsets();
        let (start, _) = items.nth(index).with_context(|| format!("it lacks {id:?} {index}"))??;
        let end = items.next().transpose()?.map(|(end, _)| end);
        Ok(start..end.unwrap_or(self.section(id)?.len()))
    }

    /// Replaces part of a section, and returns what was there.
    pub(super) fn splice(
        &mut self,
        id: SectionId,
        span: Range<usize>,
        new: &[u8],
    ) -> Result<Vec<u8>> {
        let position = self.position(id)?;
        Ok(self.sections[position].1.splice(span, new.iter().copied()).collect())
    }

    /// Adds an item at the end of a section.
    pub(super) fn append(&mut self, id: SectionId, item: &[u8]) -> Result<()> {
        let mut reader = BinaryReader::new(self.section(id)?, 0);
        let end = reader.bytes_remaining();
        let (count, first) = (reader.read_var_u32()?, reader.current_position());
        self.splice(id, end..end, item)?;
        self.splice(id, 0..first, &encoded(&(count + 1))).map(drop)
    }
}

pub(super) fn encoded(value: &impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.encode(&mut bytes);
    bytes
}
