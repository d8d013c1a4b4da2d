//! Rewrites a core module's sections.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use wasm_encoder::reencode::Reencode;
use wasm_encoder::{
    BlockType, BranchHints, CodeSection, DataSection, Encode, EntityType, ExportKind,
    ExportSection, MemoryType, Module, RawSection, SectionId,
};
use wasmparser::{
    BinaryReader, ExternalKind, FuncType, FuncValidatorAllocations, Parser, Payload, TypeRef,
    ValType, WasmModuleResources,
};

use super::body::{self, Context};
use super::code::Memories;
use super::heap::{self, Split};
use super::outline::Outline;
use super::survey::Survey;
use crate::error::Error;
use crate::page;

pub(super) const PAGE_TYPE: MemoryType = MemoryType {
    minimum: page::SIZE as u64,
    maximum: Some(page::SIZE as u64),
    memory64: false,
    shared: false,
    page_size_log2: Some(0),
};

/// The sections in the order that a module must have them.
const ORDER: [SectionId; 12] = {
    use SectionId::*;
    [Type, Import, Function, Table, Memory, Tag, Global, Export, Start, Element, DataCount, Code]
};

/// Where a module gets its page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Page {
    /// From the component around it.
    Imported,
    /// It has its own, which the host finds among its exports.
    Exported,
}

/// A function whose frame counts against the stack, because it calls or throws.
pub(crate) struct Frame {
    pub(crate) function: u32,
    pub(crate) size: u64,
    pub(crate) params: u64,
}

pub(super) struct Metered {
    pub(super) module: Module,
    /// The module that has its memories, if they were moved out.
    pub(super) heap: Option<Module>,
    pub(super) frames: Vec<Frame>,
}

/// The parts of a module. Those that change little are kept as their bytes.
#[derive(Default)]
struct Parts<'a> {
    sections: BTreeMap<u8, Cow<'a, [u8]>>,
    exports: Option<wasmparser::ExportSectionReader<'a>>,
    data: Option<wasmparser::DataSectionReader<'a>>,
    names: Option<&'a [u8]>,
    start: Option<u32>,
    imported_memories: u32,
    memories: Option<wasmparser::MemorySectionReader<'a>>,
    types: u32,
    bodies: u32,
    /// The types that were added for blocks with several results.
    block_types: BTreeMap<Vec<ValType>, u32>,
}

pub(super) fn rewrite(wasm: &[u8], survey: &mut Survey<'_>, page: Page) -> Result<Metered, Error> {
    let mut parts = Parts::read(wasm)?;
    let may_split = page == Page::Imported && !survey.passes_modules;
    let split = if may_split { parts.split()? } else { None };
    let mut memories = parts.add_page(page)?;

    let mut exports = ExportSection::new();
    let mut exported = HashSet::new();
    for export in parts.exports.take().into_iter().flatten() {
        let export = export?;
        if export.kind == ExternalKind::Func {
            exported.insert(export.index);
        }
        memories.parse_export(&mut exports, export)?;
    }
    if page == Page::Exported {
        exports.export(page::NAME, ExportKind::Memory, memories.page);
        if let Some(start) = parts.start {
            parts.sections.remove(&SectionId::Start.into());
            exports.export(page::START, ExportKind::Func, start);
        }
    }

    let mut code = CodeSection::new();
    let mut hints = BranchHints::new();
    let mut frames = Vec::new();
    let mut allocations = FuncValidatorAllocations::default();
    for (function, original) in survey.functions.drain(..parts.bodies as usize) {
        let index = function.index;
        let ty = function.resources.sub_type_at(function.ty).map(|ty| ty.unwrap_func().clone());
        let ty = ty.expect("the function section was validated");
        let mut validator = function.into_validator(allocations);
        let outline = Outline::of(&original, &mut validator, survey.exceptions)?;
        allocations = validator.into_allocations();
        let context = Context {
            memories,
            exceptions: survey.exceptions,
            results: parts.block_type(ty.results(), &mut memories)?,
            result_count: ty.results().len() as u64,
            may_be_realloc: exported.contains(&index) && has_type_of_realloc(&ty),
        };
        let rewritten = body::rewrite(&original, &outline, &context)?;
        code.raw(&rewritten.bytes);
        if !rewritten.hints.is_empty() {
            hints.function_hints(index, rewritten.hints);
        }
        if outline.calls {
            frames.push(Frame {
                function: index,
                size: outline.frame,
                params: ty.params().len() as u64,
            });
        }
    }

    let mut module = Module::new();
    for id in ORDER {
        match (id, parts.sections.get(&id.into())) {
            (SectionId::Export, _) => module.section(&exports),
            (SectionId::Code, _) if !code.is_empty() => module.section(&hints).section(&code),
            (_, Some(data)) => module.section(&RawSection { id: id.into(), data }),
            (_, None) => continue,
        };
    }
    drop(code);
    if let Some(split) = &split {
        module.section(&split.data);
    } else if let Some(original) = parts.data {
        let mut data = DataSection::new();
        memories.parse_data_section(&mut data, original)?;
        module.section(&data);
    }
    if let Some(names) = parts.names {
        module.section(&wasm_encoder::CustomSection { name: "name".into(), data: names.into() });
    }
    Ok(Metered { module, heap: split.map(|split| split.heap), frames })
}

fn has_type_of_realloc(ty: &FuncType) -> bool {
    ty.params() == [ValType::I32; 4] && ty.results() == [ValType::I32]
}

impl<'a> Parts<'a> {
    fn read(wasm: &'a [u8]) -> Result<Self, Error> {
        let mut parts = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload?;
            if let Some((id, range)) = payload.as_section() {
                parts.sections.insert(id, Cow::Borrowed(&wasm[range]));
            }
            match payload {
                Payload::TypeSection(types) => parts.types = types.count(),
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        parts.imported_memories +=
                            u32::from(matches!(import?.ty, TypeRef::Memory(_)));
                    }
                }
                Payload::MemorySection(memories) => parts.memories = Some(memories),
                Payload::ExportSection(exports) => parts.exports = Some(exports),
                Payload::StartSection { func, .. } => parts.start = Some(func),
                Payload::CodeSectionStart { count, .. } => parts.bodies = count,
                Payload::DataSection(data) => parts.data = Some(data),
                Payload::CustomSection(custom) if custom.name() == "name" => {
                    parts.names = Some(custom.data());
                }
                _ => {}
            }
        }
        Ok(parts)
    }

    /// Moves the memories to a heap and imports them, if that lets their data be mapped.
    fn split(&mut self) -> Result<Option<Split>, Error> {
        let split = match (&self.memories, &self.data) {
            (Some(memories), Some(data)) if self.imported_memories == 0 => {
                heap::split(memories.clone(), data.clone())?
            }
            _ => None,
        };
        if let Some(split) = &split {
            self.sections.remove(&SectionId::Memory.into());
            for import in &split.imports {
                self.append(SectionId::Import, import)?;
                self.imported_memories += 1;
            }
        }
        Ok(split)
    }

    fn add_page(&mut self, page: Page) -> Result<Memories, Error> {
        let mut entry = Vec::new();
        match page {
            Page::Imported => {
                page::RESERVED.encode(&mut entry);
                page::NAME.encode(&mut entry);
                EntityType::Memory(PAGE_TYPE).encode(&mut entry);
                self.append(SectionId::Import, &entry)?;
                Ok(Memories { page: self.imported_memories })
            }
            Page::Exported => {
                PAGE_TYPE.encode(&mut entry);
                self.append(SectionId::Memory, &entry)?;
                let defined = self.memories.as_ref().map_or(0, |memories| memories.count());
                Ok(Memories { page: self.imported_memories + defined })
            }
        }
    }

    /// The type of a block that takes nothing and has these results.
    fn block_type(
        &mut self,
        results: &[ValType],
        memories: &mut Memories,
    ) -> Result<BlockType, Error> {
        Ok(match results {
            [] => BlockType::Empty,
            [result] => BlockType::Result(memories.val_type(*result)?),
            _ if let Some(index) = self.block_types.get(results) => BlockType::FunctionType(*index),
            _ => {
                let mut entry = vec![0x60, 0];
                memories.val_types(results.to_vec())?.encode(&mut entry);
                self.append(SectionId::Type, &entry)?;
                let index = self.types + self.block_types.len() as u32;
                self.block_types.insert(results.to_vec(), index);
                BlockType::FunctionType(index)
            }
        })
    }

    /// Adds an entry at the end of a section, which is made if the module has none.
    fn append(&mut self, id: SectionId, entry: &[u8]) -> Result<(), Error> {
        let section = self.sections.entry(id.into()).or_insert(Cow::Borrowed(&[0])).to_mut();
        let mut reader = BinaryReader::new(section, 0);
        let mut count = Vec::new();
        (reader.read_var_u32()? + 1).encode(&mut count);
        let old_count = ..reader.current_position();
        section.splice(old_count, count);
        section.extend(entry);
        Ok(())
    }
}
