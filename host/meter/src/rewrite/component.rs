//! Rewrites a component, so that each of its core modules is given a page.
//!
//! Every component imports [`page::ATTACH`] and passes it on to those that it instantiates. One that
//! has core instances also makes a page, and shows it to the host from a start function. These
//! definitions come first, so the guest's own indices are shifted past them.

use wasm_encoder::reencode::{self, Reencode, ReencodeComponent, component_utils};
use wasm_encoder::{
    Alias, CanonicalFunctionSection, CanonicalOption, CodeSection, Component,
    ComponentAliasSection, ComponentExportKind, ComponentImportSection, ComponentInstanceSection,
    ComponentType, ComponentTypeRef, ComponentTypeSection, ComponentValType, EntityType,
    ExportKind, ExportSection, Function, FunctionSection, ImportSection, InstanceSection,
    MemorySection, Module, ModuleArg, ModuleSection, ModuleType, NestedComponentSection,
    PrimitiveValType, StartSection, TypeSection, ValType,
};
use wasmparser::{ComponentInstance, Instance, Parser};

use super::module::{self, Frame, PAGE_TYPE, Page};
use super::survey::{Survey, not_reserved};
use crate::error::Error;
use crate::page;

type Reencoded<T = ()> = Result<T, reencode::Error<Error>>;

/// How many definitions were added at the start of each index space of one scope.
#[derive(Clone, Copy, Default)]
struct Added {
    types: u32,
    funcs: u32,
    core_modules: u32,
    core_instances: u32,
    core_funcs: u32,
    core_memories: u32,
}

struct Rewriter<'a> {
    survey: Survey<'a>,
    /// The open scopes, which are components and the declarations of types.
    scopes: Vec<Added>,
    frames: Vec<Vec<Frame>>,
}

pub(super) fn rewrite<'a>(
    wasm: &'a [u8],
    survey: Survey<'a>,
) -> Result<(Vec<u8>, Vec<Vec<Frame>>), Error> {
    let mut rewriter = Rewriter { survey, scopes: Vec::new(), frames: Vec::new() };
    let component = rewriter.component(Parser::new(0), wasm, wasm)?;
    Ok((component.finish(), rewriter.frames))
}

impl Rewriter<'_> {
    fn component(&mut self, parser: Parser, wasm: &[u8], whole: &[u8]) -> Reencoded<Component> {
        let mut component = Component::new();
        let mut added = import_attach(&mut component);
        if self.survey.runs_code.pop_front() == Some(true) {
            added = make_page(&mut component, added);
            self.frames.extend((0..added.core_modules).map(|_| Vec::new()));
        }
        self.scopes.push(added);
        component_utils::parse_component(self, &mut component, parser, wasm, whole)?;
        self.scopes.pop();
        Ok(component)
    }

    /// What was added to the scope that is this many levels out.
    fn added(&self, levels: u32) -> Added {
        self.scopes[self.scopes.len() - 1 - levels as usize]
    }
}

fn import_attach(component: &mut Component) -> Added {
    let mut types = ComponentTypeSection::new();
    types.defined_type().list(PrimitiveValType::U8);
    types.function().params([("page", ComponentValType::Type(0))]).result(None);
    component.section(&types);
    component
        .section(ComponentImportSection::new().import(page::ATTACH, ComponentTypeRef::Func(1)));
    Added { types: 2, funcs: 1, ..Added::default() }
}

/// Adds core instance 0, which exports a page, and has that page attached.
fn make_page(component: &mut Component, added: Added) -> Added {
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

impl Reencode for Rewriter<'_> {
    type Error = Error;

    fn function_index(&mut self, index: u32) -> Reencoded<u32> {
        Ok(index + self.added(0).core_funcs)
    }

    fn memory_index(&mut self, index: u32) -> Reencoded<u32> {
        Ok(index + self.added(0).core_memories)
    }
}

impl ReencodeComponent for Rewriter<'_> {
    fn push_depth(&mut self) {
        self.scopes.push(Added::default());
    }

    fn pop_depth(&mut self) {
        self.scopes.pop();
    }

    fn component_type_index(&mut self, index: u32) -> u32 {
        self.outer_component_type_index(0, index)
    }

    fn outer_component_type_index(&mut self, levels: u32, index: u32) -> u32 {
        index + self.added(levels).types
    }

    fn module_index(&mut self, index: u32) -> u32 {
        self.outer_module_index(0, index)
    }

    fn outer_module_index(&mut self, levels: u32, index: u32) -> u32 {
        index + self.added(levels).core_modules
    }

    fn component_func_index(&mut self, index: u32) -> u32 {
        index + self.added(0).funcs
    }

    fn instance_index(&mut self, index: u32) -> u32 {
        index + self.added(0).core_instances
    }

    fn parse_component_submodule(
        &mut self,
        component: &mut Component,
        _: Parser,
        wasm: &[u8],
    ) -> Reencoded {
        let (module, frames) = module::rewrite(wasm, &mut self.survey, Page::Imported)
            .map_err(reencode::Error::UserError)?;
        self.frames.push(frames);
        component.section(&ModuleSection(&module));
        Ok(())
    }

    fn parse_component_subcomponent(
        &mut self,
        component: &mut Component,
        parser: Parser,
        wasm: &[u8],
        whole: &[u8],
    ) -> Reencoded {
        component.section(&NestedComponentSection(&self.component(parser, wasm, whole)?));
        Ok(())
    }

    fn parse_component_custom_section(
        &mut self,
        _: &mut Component,
        _: wasmparser::CustomSectionReader<'_>,
    ) -> Reencoded {
        Ok(())
    }

    fn parse_instance(
        &mut self,
        section: &mut InstanceSection,
        instance: Instance<'_>,
    ) -> Reencoded {
        let Instance::Instantiate { module_index, args } = instance else {
            return component_utils::parse_instance(self, section, instance);
        };
        let mut all = vec![(page::RESERVED, ModuleArg::Instance(0))];
        for arg in args {
            not_reserved(arg.name).map_err(reencode::Error::UserError)?;
            all.push((arg.name, ModuleArg::Instance(self.instance_index(arg.index))));
        }
        section.instantiate(self.module_index(module_index), all);
        Ok(())
    }

    fn parse_component_instance(
        &mut self,
        section: &mut ComponentInstanceSection,
        instance: ComponentInstance<'_>,
    ) -> Reencoded {
        let ComponentInstance::Instantiate { component_index, args } = instance else {
            return component_utils::parse_component_instance(self, section, instance);
        };
        let mut all = vec![(page::ATTACH, ComponentExportKind::Func, 0)];
        for arg in args {
            not_reserved(arg.name).map_err(reencode::Error::UserError)?;
            all.push((
                arg.name,
                arg.kind.into(),
                self.component_external_index(arg.kind, arg.index),
            ));
        }
        section.instantiate(component_index, all);
        Ok(())
    }

    fn component_module_type(
        &mut self,
        declarations: Box<[wasmparser::ModuleTypeDeclaration<'_>]>,
    ) -> Reencoded<ModuleType> {
        let mut ty = component_utils::component_module_type(self, declarations)?;
        ty.import(page::RESERVED, page::NAME, PAGE_TYPE.into());
        Ok(ty)
    }

    fn component_type(
        &mut self,
        declarations: Box<[wasmparser::ComponentTypeDeclaration<'_>]>,
    ) -> Reencoded<ComponentType> {
        let mut ty = component_utils::component_type(self, declarations)?;
        let list = ty.type_count();
        ty.ty().defined_type().list(PrimitiveValType::U8);
        ty.ty().function().params([("page", ComponentValType::Type(list))]).result(None);
        ty.import(page::ATTACH, ComponentTypeRef::Func(list + 1));
        Ok(ty)
    }
}
