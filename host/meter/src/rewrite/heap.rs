//! Moves a module's memories and their initial data to a module of their own, its heap.
//!
//! wasmtime maps initial data copy-on-write only for a module that imports no memory. One that
//! imports the page would otherwise have all its data copied for every run.

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    ConstExpr, DataSection, Encode, EntityType, ExportKind, ExportSection, MemorySection, Module,
};
use wasmparser::{DataKind, DataSectionReader, MemorySectionReader, Operator};

use crate::error::Error;
use crate::page;

pub(super) struct Split {
    pub(super) heap: Module,
    /// The entries that the original module's import section gets in place of its memories.
    pub(super) imports: Vec<Vec<u8>>,
    /// The segments that the original module keeps.
    pub(super) data: DataSection,
}

/// Splits a module that imports no memory, unless the place of some data has to be computed.
pub(super) fn split(
    memories: MemorySectionReader<'_>,
    segments: DataSectionReader<'_>,
) -> Result<Option<Split>, Error> {
    let mut moved = DataSection::new();
    let mut kept = DataSection::new();
    for segment in segments {
        let segment = segment?;
        let bytes = segment.data.iter().copied();
        let DataKind::Active { memory_index, offset_expr } = segment.kind else {
            kept.passive(bytes);
            continue;
        };
        let mut offset = offset_expr.get_operators_reader();
        let (Operator::I32Const { value }, Operator::End) = (offset.read()?, offset.read()?) else {
            return Ok(None);
        };
        moved.active(memory_index, &ConstExpr::i32_const(value), bytes);
        // An active segment is empty once it has been written.
        kept.passive([]);
    }

    let mut defined = MemorySection::new();
    let mut exports = ExportSection::new();
    let mut imports = Vec::new();
    for (index, memory) in (0..).zip(memories) {
        let memory =
            RoundtripReencoder.memory_type(memory?).expect("a memory's type names nothing");
        let name = index.to_string();
        defined.memory(memory);
        exports.export(&name, ExportKind::Memory, index);
        let mut import = Vec::new();
        page::HEAP.encode(&mut import);
        name.encode(&mut import);
        EntityType::Memory(memory).encode(&mut import);
        imports.push(import);
    }
    let mut heap = Module::new();
    heap.section(&defined).section(&exports).section(&moved);
    Ok(Some(Split { heap, imports, data: kept }))
}
