//! The definitions that are put at the start of a component.

use wasm_encoder::{
    Alias, CanonicalFunctionSection, CanonicalOption, CodeSection, Component,
    ComponentAliasSection, ComponentImportSection, ComponentTypeRef, ComponentTypeSection,
    ComponentValType, EntityType, ExportKind, ExportSection, Function, FunctionSection,
    ImportSection, InstanceSection, MemorySection, Module, ModuleArg, ModuleSection,
    PrimitiveValType, StartSection, TypeSection, ValType,
};

use super::module::PAGE_TYPE;
use crate::page;

/// How many definitions were added at the start of each index space of one scope.
#[derive(Clone, Copy, Default)]
pub(super) struct Added {
    pub(super) types: u32,
    pub(super) funcs: u32,
    pub(super) core_modules: u32,
    pub(super) core_instances: u32,
    pub(super) core_funcs: u32,
    pub(super) core_memories: u32,
}

/// Adds function 0, the import that attaches a page.
pub(super) fn import_attach(component: &mut Component) -> Added {
    let mut types = ComponentTypeSection::new();
    types.defined_type().list(PrimitiveValType::U8);
    types.function().params([("page", ComponentValType::Type(0))]).result(None);
    component.section(&types);
    component
        .section(ComponentImportSection::new().import(page::ATTACH, ComponentTypeRef::Func(1)));
    Added { types: 2, funcs: 1, ..Added::default() }
}

/// Adds core instance 0, which exports a page, and has that page attached.
pub(super) fn make_page(component: &mut Component, added: Added) -> Added {
    let mut owner = Module::new();
    owner.section(MemorySection::new().memory(PAGE_TYPE));
    owner.section(ExportSection::new().export(page::NAME, ExportKind::Memory, 0));
    component.section(&ModuleSection(&owner));
    component.section(&ModuleSection(&announcer()));
    component.section(InstanceSection::new().instantiate::<_, &str>(0, []));
    let memory =
        Alias::CoreInstanceExport { instance: 0, kind: ExportKind::Memory, name: page::NAME };
    component.section(ComponentAliasSection::new().alias(memory));
    component.section(CanonicalFunctionSection::new().lower(0, [CanonicalOption::Memory(0)]));
    let mut instances = InstanceSection::new();
    instances.export_items([(page::ATTACH, ExportKind::Func, 0)]);
    instances.instantiate(1, [(page::RESERVED, ModuleArg::Instance(1))]);
    component.section(&instances);
    Added { core_modules: 2, core_instances: 3, core_funcs: 1, core_memories: 1, ..added }
}

/// A module whose start function passes the whole page to the host.
fn announcer() -> Module {
    let mut types = TypeSection::new();
    types.ty().function([ValType::I32; 2], []);
    types.ty().function([], []);
    let mut start = Function::new([]);
    start.instructions().i32_const(0).i32_const(page::SIZE as i32).call(0).end();
    let mut module = Module::new();
    module.section(&types);
    module.section(ImportSection::new().import(
        page::RESERVED,
        page::ATTACH,
        EntityType::Function(0),
    ));
    module.section(FunctionSection::new().function(1));
    module.section(&StartSection { function_index: 1 });
    module.section(CodeSection::new().function(&start));
    module
}
