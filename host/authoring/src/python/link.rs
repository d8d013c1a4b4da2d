//! Links a small module, the patch, into a large one, the base.
//!
//! The patch shares the base's memory, table and globals, and finds its functions by the names in its name
//! section. It imports them from the module `base`, and its other imports are added to the base's. A
//! function that it exports takes the place of the base's of that name, or else is exported.

use std::convert::Infallible;

use wasm_encoder::reencode::{Reencode, utils};
use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, FunctionSection, ImportSection, Module, TypeSection,
};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, Export, ExportSectionReader, FunctionSectionReader,
    ImportSectionReader, Parser, TypeSectionReader,
};

use super::outline::{Outline, Reencoded, Result};

const BASE: &str = "base";

/// The base with the patch in it, and without its custom sections.
pub(super) fn link(base: &[u8], patch: &[u8]) -> Result<Vec<u8>> {
    let old = Outline::of(base)?;
    let new = Outline::of(patch)?;

    // The added imports follow the base's, which moves its own functions up. The patch's come last.
    let imported = old.imports.len() as u32;
    let added = new.imports.iter().filter(|import| import.module != BASE).count() as u32;
    let moved = |index: u32| if index < imported { index } else { index + added };
    let count = imported + old.bodies.len() as u32;

    let mut patch_places = Vec::new();
    let mut next_import = imported..;
    for import in &new.imports {
        patch_places.push(match import.module {
            BASE => moved(old.find(import.name)?.ok_or(format!("it has no {}", import.name))?),
            _ => next_import.next().unwrap_or_default(),
        });
    }
    patch_places.extend((count + added..).take(new.bodies.len()));

    let mut places: Vec<u32> = (0..count).map(moved).collect();
    let mut exports = Vec::new();
    for export in &new.exports {
        match old.find(export.name)? {
            Some(replaced) => places[replaced as usize] = patch_places[export.index as usize],
            None => exports.push(*export),
        }
    }

    let first_type = old.types.as_ref().map_or(0, TypeSectionReader::count);
    let renumbered = Renumbered { places: patch_places, first_type };
    let mut linker = Linker { places, patch: new, renumbered, exports };
    let mut module = Module::new();
    linker.parse_core_module(&mut module, Parser::new(0), base)?;
    Ok(module.finish())
}

/// Copies parts of the patch, with the indices that they have in the result.
struct Renumbered {
    /// The new index of each function.
    places: Vec<u32>,
    first_type: u32,
}

impl Reencode for Renumbered {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Reencoded<u32> {
        Ok(self.places[index as usize])
    }

    fn type_index(&mut self, index: u32) -> Reencoded<u32> {
        Ok(self.first_type + index)
    }
}

/// Copies the base, and adds the patch's part to the end of each section.
struct Linker<'a> {
    /// For each of the base's functions, the index that its callers now use.
    places: Vec<u32>,
    patch: Outline<'a>,
    renumbered: Renumbered,
    /// The patch's exports that replace nothing.
    exports: Vec<Export<'a>>,
}

impl Reencode for Linker<'_> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Reencoded<u32> {
        Ok(self.places[index as usize])
    }

    fn parse_type_section(
        &mut self,
        to: &mut TypeSection,
        own: TypeSectionReader<'_>,
    ) -> Reencoded {
        utils::parse_type_section(self, to, own)?;
        let added = self.patch.types.clone();
        added.map_or(Ok(()), |added| self.renumbered.parse_type_section(to, added))
    }

    fn parse_import_section(
        &mut self,
        to: &mut ImportSection,
        own: ImportSectionReader<'_>,
    ) -> Reencoded {
        utils::parse_import_section(self, to, own)?;
        let mut added = self.patch.imports.iter().filter(|import| import.module != BASE);
        added.try_for_each(|import| self.renumbered.parse_import(to, *import))
    }

    fn parse_function_section(
        &mut self,
        to: &mut FunctionSection,
        own: FunctionSectionReader<'_>,
    ) -> Reencoded {
        utils::parse_function_section(self, to, own)?;
        let added = self.patch.functions.clone();
        added.map_or(Ok(()), |added| self.renumbered.parse_function_section(to, added))
    }

    fn parse_export_section(
        &mut self,
        to: &mut ExportSection,
        own: ExportSectionReader<'_>,
    ) -> Reencoded {
        utils::parse_export_section(self, to, own)?;
        for export in &self.exports {
            to.export(export.name, ExportKind::Func, self.renumbered.function_index(export.index)?);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        to: &mut CodeSection,
        own: CodeSectionReader<'_>,
    ) -> Reencoded {
        utils::parse_code_section(self, to, own)?;
        let mut added = self.patch.bodies.iter().cloned();
        added.try_for_each(|body| self.renumbered.parse_function_body(to, body))
    }

    fn parse_custom_section(&mut self, _: &mut Module, _: CustomSectionReader<'_>) -> Reencoded {
        Ok(())
    }
}
