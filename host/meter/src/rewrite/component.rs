//! Rewrites a component, so that each of its core modules is given a page.
//!
//! Every component imports [`page::ATTACH`] and passes it on to those that it instantiates. One that
//! has core instances also makes a page, and shows it to the host from a start function. These
//! definitions come first, so the guest's own indices are shifted past them, and past any heaps.

use wasm_encoder::reencode::{self, Reencode, ReencodeComponent, component_utils};
use wasm_encoder::{
    Component, ComponentExportKind, ComponentInstanceSection, ComponentType, ComponentTypeRef,
    ComponentValType, InstanceSection, ModuleArg, ModuleSection, ModuleType,
    NestedComponentSection, PrimitiveValType,
};
use wasmparser::{ComponentInstance, Instance, Parser};

use super::module::{self, Frame, PAGE_TYPE, Page};
use super::preamble::{Added, import_attach, make_page};
use super::survey::{Survey, not_reserved};
use crate::error::Error;
use crate::page;

type Reencoded<T = ()> = Result<T, reencode::Error<Error>>;

/// A component or the declaration of a type, as far as it has been rewritten.
#[derive(Default)]
struct Scope {
    added: Added,
    /// The number of the guest's own core modules.
    modules: u32,
    /// The number of the guest's own core instances.
    instances: u32,
    /// The guest's indices of the modules that have a heap, which is put just before each.
    split_modules: Vec<u32>,
    /// The same of core instances.
    split_instances: Vec<u32>,
}

/// How many heaps are put before the definition that the guest knows by this index.
fn heaps_before(split: &[u32], index: u32) -> u32 {
    split.partition_point(|&split| split <= index) as u32
}

struct Rewriter<'a> {
    survey: Survey<'a>,
    scopes: Vec<Scope>,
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
        self.scopes.push(Scope { added, ..Scope::default() });
        component_utils::parse_component(self, &mut component, parser, wasm, whole)?;
        self.scopes.pop();
        Ok(component)
    }

    /// The open scope that is this many levels out.
    fn scope(&mut self, levels: u32) -> &mut Scope {
        let index = self.scopes.len() - 1 - levels as usize;
        &mut self.scopes[index]
    }
}

impl Reencode for Rewriter<'_> {
    type Error = Error;

    fn function_index(&mut self, index: u32) -> Reencoded<u32> {
        Ok(index + self.scope(0).added.core_funcs)
    }

    fn memory_index(&mut self, index: u32) -> Reencoded<u32> {
        Ok(index + self.scope(0).added.core_memories)
    }
}

impl ReencodeComponent for Rewriter<'_> {
    fn push_depth(&mut self) {
        self.scopes.push(Scope::default());
    }

    fn pop_depth(&mut self) {
        self.scopes.pop();
    }

    fn component_type_index(&mut self, index: u32) -> u32 {
        self.outer_component_type_index(0, index)
    }

    fn outer_component_type_index(&mut self, levels: u32, index: u32) -> u32 {
        index + self.scope(levels).added.types
    }

    fn module_index(&mut self, index: u32) -> u32 {
        self.outer_module_index(0, index)
    }

    fn outer_module_index(&mut self, levels: u32, index: u32) -> u32 {
        let scope = self.scope(levels);
        index + scope.added.core_modules + heaps_before(&scope.split_modules, index)
    }

    fn component_func_index(&mut self, index: u32) -> u32 {
        index + self.scope(0).added.funcs
    }

    fn instance_index(&mut self, index: u32) -> u32 {
        let scope = self.scope(0);
        index + scope.added.core_instances + heaps_before(&scope.split_instances, index)
    }

    fn parse_component_submodule(
        &mut self,
        component: &mut Component,
        _: Parser,
        wasm: &[u8],
    ) -> Reencoded {
        let metered = module::rewrite(wasm, &mut self.survey, Page::Imported)
            .map_err(reencode::Error::UserError)?;
        if let Some(heap) = &metered.heap {
            component.section(&ModuleSection(heap));
            self.frames.push(Vec::new());
            let scope = self.scope(0);
            scope.split_modules.push(scope.modules);
        }
        component.section(&ModuleSection(&metered.module));
        self.frames.push(metered.frames);
        self.scope(0).modules += 1;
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
        let index = self.scope(0).instances;
        self.scope(0).instances += 1;
        let Instance::Instantiate { module_index, args } = instance else {
            return component_utils::parse_instance(self, section, instance);
        };
        let mut all = vec![(page::RESERVED, ModuleArg::Instance(0))];
        for arg in args {
            not_reserved(arg.name).map_err(reencode::Error::UserError)?;
            all.push((arg.name, ModuleArg::Instance(self.instance_index(arg.index))));
        }
        let module = self.module_index(module_index);
        if self.scope(0).split_modules.contains(&module_index) {
            section.instantiate::<_, &str>(module - 1, []);
            self.scope(0).split_instances.push(index);
            all.push((page::HEAP, ModuleArg::Instance(self.instance_index(index) - 1)));
        }
        section.instantiate(module, all);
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
