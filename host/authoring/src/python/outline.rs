//! Reads the parts of a module that linking needs.

use std::collections::BTreeMap;

use wasm_encoder::reencode;
use wasmparser::{
    CustomSectionReader, Data, Dylink0Subsection, Element, Export, FunctionBody,
    FunctionSectionReader, Global, Import, KnownCustom, MemInfo, Name, Parser, Payload, TypeRef,
    TypeSectionReader,
};

pub(crate) type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;
pub(super) type Reencoded<T = ()> = Result<T, reencode::Error>;

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub(super) types: Option<TypeSectionReader<'a>>,
    /// The functions that it imports.
    pub(super) imports: Vec<Import<'a>>,
    pub(super) imported_globals: Vec<Import<'a>>,
    pub(super) functions: Option<FunctionSectionReader<'a>>,
    pub(super) globals: Vec<Global<'a>>,
    pub(super) exports: Vec<Export<'a>>,
    pub(super) elements: Vec<Element<'a>>,
    pub(super) bodies: Vec<FunctionBody<'a>>,
    pub(super) data: Vec<Data<'a>>,
    /// The functions that have each name.
    pub(super) names: BTreeMap<&'a str, Vec<u32>>,
    /// The room that it needs, if it is a shared library.
    pub(super) needs: Option<MemInfo>,
}

impl<'a> Outline<'a> {
    pub(super) fn of(module: &'a [u8]) -> Result<Self> {
        let mut outline = Self::default();
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::TypeSection(types) => outline.types = Some(types),
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        let import = import?;
                        match import.ty {
                            TypeRef::Func(_) => outline.imports.push(import),
                            TypeRef::Global(_) => outline.imported_globals.push(import),
                            _ => {}
                        }
                    }
                }
                Payload::FunctionSection(functions) => outline.functions = Some(functions),
                Payload::GlobalSection(globals) => outline.globals = all(globals)?,
                Payload::ExportSection(exports) => outline.exports = all(exports)?,
                Payload::ElementSection(elements) => outline.elements = all(elements)?,
                Payload::CodeSectionEntry(body) => outline.bodies.push(body),
                Payload::DataSection(data) => outline.data = all(data)?,
                Payload::CustomSection(section) => outline.read_custom(&section)?,
                _ => {}
            }
        }
        Ok(outline)
    }

    fn read_custom(&mut self, section: &CustomSectionReader<'a>) -> Result<()> {
        match section.as_known() {
            KnownCustom::Name(groups) => {
                for group in groups {
                    let Name::Function(functions) = group? else { continue };
                    for function in all(functions)? {
                        self.names.entry(function.name).or_default().push(function.index);
                    }
                }
            }
            KnownCustom::Dylink0(parts) => {
                for part in parts {
                    if let Dylink0Subsection::MemInfo(needs) = part? {
                        self.needs = Some(needs);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The index of the function with this name. It is an error if there are several.
    pub(super) fn find(&self, name: &str) -> Result<Option<u32>> {
        match self.names.get(name).map(Vec::as_slice) {
            None => Ok(None),
            Some([only]) => Ok(Some(*only)),
            Some(several) => Err(format!("it has {} functions named {name}", several.len()).into()),
        }
    }
}

/// All of a section's items.
pub(super) fn all<T>(items: impl IntoIterator<Item = wasmparser::Result<T>>) -> Result<Vec<T>> {
    Ok(items.into_iter().collect::<Result<_, _>>()?)
}
