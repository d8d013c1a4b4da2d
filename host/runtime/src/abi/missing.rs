//! Imports that no host provides. They link, and a call of one ends the guest with its name.
//!
//! Each function here offers a stand-in for every import. The linker refuses those that it has
//! already, so that error is ignored.

use fumehood_machine::Halt;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, Linker, LinkerInstance, ResourceType};
use wasmtime::{Engine, ExternType, Module};

use super::p2::provided_as;
use crate::host::{Host, serve};

/// The type of the resources that no host provides. No guest ever has one.
enum Missing {}

fn missing(name: &str) -> Halt {
    Halt::MissingImport(format!("{name:.400}"))
}

pub(crate) fn stub_module(linker: &mut wasmtime::Linker<Host>, module: &Module) {
    for import in module.imports() {
        if let ExternType::Func(ty) = import.ty() {
            let name = format!("{}::{}", import.module(), import.name());
            let _ = linker.func_new(import.module(), import.name(), ty, move |caller, _, _| {
                serve(caller, None, |_, _| Err(missing(&name)))
            });
        }
    }
}

pub(crate) fn stub_component(linker: &mut Linker<Host>, component: &Component) {
    let mut stubs = Stubs { engine: component.engine(), resources: Vec::new() };
    for (name, import) in component.component_type().imports(component.engine()) {
        stubs.add(&mut linker.root(), name, &import.ty, name);
    }
}

struct Stubs<'a> {
    engine: &'a Engine,
    /// The resources that have been imported. A later import of one is only another name for it.
    resources: Vec<ResourceType>,
}

impl Stubs<'_> {
    fn add(
        &mut self,
        within: &mut LinkerInstance<'_, Host>,
        name: &str,
        item: &ComponentItem,
        whole_name: &str,
    ) {
        match item {
            ComponentItem::ComponentFunc(_) => {
                let whole_name = whole_name.to_owned();
                let _ = within.func_new(name, move |store, _, _, _| {
                    serve(store, None, |_, _| Err(missing(&whole_name)))
                });
            }
            ComponentItem::Resource(resource) if !self.resources.contains(resource) => {
                self.resources.push(*resource);
                let _ = within.resource(name, ResourceType::host::<Missing>(), |_, _| Ok(()));
            }
            ComponentItem::ComponentInstance(instance) => {
                let Ok(mut inner) = within.instance(&provided_as(name)) else { return };
                for (own, export) in instance.exports(self.engine) {
                    self.add(&mut inner, own, &export.ty, &format!("{whole_name}#{own}"));
                }
            }
            _ => {}
        }
    }
}
