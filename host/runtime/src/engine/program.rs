//! A guest that is compiled and linked, so that a call only has to instantiate it.

use std::collections::BTreeMap;

use wasmtime::ExternType;
use wasmtime::component::types::{ComponentItem, Type};
use wasmtime::component::{self, ComponentExportIndex};

use super::config::slots_for;
use crate::host::Host;
use crate::wit_json::{self, Function};
use crate::{Error, Result};

const TOOLS: &str = "fumehood:plugin/tools@0.1.0";
/// Found by semver, so this matches any 0.2.x.
const RUN: &str = "wasi:cli/run@0.2.0";

pub(crate) struct Program {
    pub(crate) entry: Entry,
    /// How many of a pool's slots an instance takes.
    pub(super) slots: u32,
}

/// How a guest is entered.
pub(crate) enum Entry {
    Plugin {
        pre: component::InstancePre<Host>,
        describe: ComponentExportIndex,
        call: ComponentExportIndex,
    },
    Command {
        pre: component::InstancePre<Host>,
        run: ComponentExportIndex,
    },
    /// Any other component.
    Functions {
        pre: component::InstancePre<Host>,
        functions: BTreeMap<String, Function>,
    },
    /// A preview1 module: a command or, if it has a description, a plugin.
    Module {
        pre: wasmtime::InstancePre<Host>,
        is_plugin: bool,
    },
}

impl Program {
    /// Whether it has no tools, and takes only arguments and stdin.
    pub(crate) fn is_command(&self) -> bool {
        matches!(self.entry, Entry::Command { .. } | Entry::Module { is_plugin: false, .. })
    }

    pub(super) fn component(name: &str, pre: component::InstancePre<Host>) -> Result<Self> {
        let component = &pre.component().clone();
        component.initialize_copy_on_write_image().map_err(Error::engine)?;
        let function = |interface, function: &str, signature: fn(&[Type], &[Type]) -> bool| {
            let interface = component.get_export_index(None, interface)?;
            let found = match component.get_export(Some(&interface), function) {
                Some((ComponentItem::ComponentFunc(ty), index)) => {
                    let params: Vec<Type> = ty.params().map(|(_, ty)| ty).collect();
                    signature(&params, &ty.results().collect::<Vec<_>>()).then_some(index)
                }
                _ => None,
            };
            Some(found.ok_or_else(|| {
                Error::guest(
                    format!(
                        "{name} exports no `{function}` of the type that its interface requires"
                    ),
                    "build it against an unchanged copy of the WIT",
                )
            }))
        };
        let describe = function(TOOLS, "describe", |params, results| {
            params.is_empty() && results == [Type::String]
        });
        let call = function(TOOLS, "call", |params, results| {
            params == [Type::String, Type::String] && is_result(results, Some(Type::String))
        });
        let run =
            function(RUN, "run", |params, results| params.is_empty() && is_result(results, None));
        let entry = match (describe, call, run) {
            (Some(describe), Some(call), _) => {
                Entry::Plugin { pre, describe: describe?, call: call? }
            }
            (_, _, Some(run)) => Entry::Command { pre, run: run? },
            _ => match wit_json::functions(component) {
                functions if !functions.is_empty() => Entry::Functions { pre, functions },
                _ => {
                    return Err(Error::guest(
                        format!("{name} exports nothing to run"),
                        format!(
                            "a component exports {TOOLS}, wasi:cli/run, or functions whose types hold no resources"
                        ),
                    ));
                }
            },
        };
        let slots = component.resources_required().map_or(u32::MAX, |needs| slots_for(&needs));
        Ok(Self { entry, slots })
    }

    pub(super) fn module(
        name: &str,
        pre: wasmtime::InstancePre<Host>,
        is_plugin: bool,
    ) -> Result<Self> {
        let module = pre.module().clone();
        module.initialize_copy_on_write_image().map_err(Error::engine)?;
        match module.get_export("_start") {
            Some(ExternType::Func(start)) if start.params().len() + start.results().len() == 0 => {
                let slots = slots_for(&module.resources_required());
                Ok(Self { entry: Entry::Module { pre, is_plugin }, slots })
            }
            _ => Err(Error::guest(
                format!("{name} is a module with no `_start` function to run"),
                "build it as a WASI command, or wrap it as a component",
            )),
        }
    }
}

/// Whether a function returns just a `result` with this type on both sides.
fn is_result(results: &[Type], payload: Option<Type>) -> bool {
    matches!(results, [Type::Result(result)] if result.ok() == payload && result.err() == payload)
}

pub(super) fn unlinkable(name: &str, why: &str) -> Error {
    Error::guest(
        format!("cannot link {name}: {why}"),
        "a guest may import only functions, and those of WASI 0.2 or preview1 with their own types; build it for wasm32-wasip2 or wasm32-wasip1",
    )
}
