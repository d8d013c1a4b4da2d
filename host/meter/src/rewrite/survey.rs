//! A first pass over a whole guest, which validates all but its function bodies.

use std::collections::VecDeque;

use wasmparser::types::TypesRef;
use wasmparser::{
    ComponentAlias, ComponentExternalKind, ComponentInstance, ComponentOuterAliasKind, Encoding,
    FuncToValidate, FunctionBody, Parser, Payload, RefType, ValType, ValidPayload, Validator,
    ValidatorResources, WasmFeatures,
};

use crate::error::Error;
use crate::{page, prices};

/// What a guest can do with exceptions. They pass between modules, so this holds for all of them.
#[derive(Clone, Copy, Default)]
pub(super) struct Exceptions {
    /// The size of the largest one. It is zero if the guest has no tags.
    pub(super) size: u64,
    /// Whether one can be kept outside the stack: in a table, a global or another exception.
    pub(super) can_be_stored: bool,
}

/// What the rewriting must know in advance. The queues are in the order of the guest's bytes.
#[derive(Default)]
pub(super) struct Survey<'a> {
    pub(super) functions: VecDeque<(FuncToValidate<ValidatorResources>, FunctionBody<'a>)>,
    /// For each component, whether it has core instances of its own.
    pub(super) runs_code: VecDeque<bool>,
    /// Whether any module is imported, exported or aliased, and not just instantiated where it is.
    pub(super) passes_modules: bool,
    pub(super) exceptions: Exceptions,
}

pub(super) fn survey(wasm: &[u8], features: WasmFeatures) -> Result<Survey<'_>, Error> {
    let mut survey = Survey::default();
    let mut validator = Validator::new_with_features(features);
    let mut parser = Parser::new(0);
    parser.set_features(features);
    // For each open component, its place in `runs_code`. An open module has none.
    let mut open = Vec::new();
    for payload in parser.parse_all(wasm) {
        let payload = payload?;
        match validator.payload(&payload)? {
            ValidPayload::Func(function, body) => survey.functions.push_back((function, body)),
            ValidPayload::End(types) => {
                let is_module = open.pop().flatten().is_none();
                if is_module {
                    survey.exceptions.include(types.as_ref());
                }
            }
            _ => {}
        }
        refuse_reserved_names(&payload)?;
        survey.passes_modules |= passes_modules(&payload);
        match payload {
            Payload::Version { encoding: Encoding::Module, .. } => open.push(None),
            Payload::Version { encoding: Encoding::Component, .. } => {
                open.push(Some(survey.runs_code.len()));
                survey.runs_code.push_back(false);
            }
            // The parser takes the end of the file for the end of what is nested.
            Payload::ModuleSection { unchecked_range, .. }
            | Payload::ComponentSection { unchecked_range, .. }
                if unchecked_range.end > wasm.len() =>
            {
                return Err(Error::Invalid("unexpected end-of-file".to_owned()));
            }
            Payload::InstanceSection(_) => {
                if let Some(&Some(component)) = open.last() {
                    survey.runs_code[component] = true;
                }
            }
            _ => {}
        }
    }
    Ok(survey)
}

impl Exceptions {
    fn include(&mut self, module: TypesRef<'_>) {
        for tag in 0..module.tag_count() {
            let values = module[module.tag_at(tag)].unwrap_func().params();
            self.size = self.size.max(prices::exception_size(values.len() as u64));
            self.can_be_stored |= values.contains(&ValType::EXNREF);
        }
        self.can_be_stored |= (0..module.table_count())
            .any(|table| module.table_at(table).element_type == RefType::EXNREF);
        self.can_be_stored |= (0..module.global_count())
            .any(|global| module.global_at(global).content_type == ValType::EXNREF);
    }
}

/// Whether a valid section adds to a component's modules, or takes one elsewhere.
fn passes_modules(payload: &Payload<'_>) -> bool {
    const MODULE: ComponentExternalKind = ComponentExternalKind::Module;
    match payload {
        Payload::ComponentImportSection(imports) => {
            imports.clone().into_iter().flatten().any(|import| import.ty.kind() == MODULE)
        }
        Payload::ComponentExportSection(exports) => {
            exports.clone().into_iter().flatten().any(|export| export.kind == MODULE)
        }
        Payload::ComponentAliasSection(aliases) => {
            aliases.clone().into_iter().flatten().any(|alias| match alias {
                ComponentAlias::InstanceExport { kind, .. } => kind == MODULE,
                ComponentAlias::Outer { kind, .. } => kind == ComponentOuterAliasKind::CoreModule,
                ComponentAlias::CoreInstanceExport { .. } => false,
            })
        }
        Payload::ComponentInstanceSection(instances) => {
            instances.clone().into_iter().flatten().any(|instance| match instance {
                ComponentInstance::Instantiate { args, .. } => {
                    args.iter().any(|arg| arg.kind == MODULE)
                }
                ComponentInstance::FromExports(exports) => {
                    exports.iter().any(|export| export.kind == MODULE)
                }
            })
        }
        _ => false,
    }
}

fn refuse_reserved_names(payload: &Payload<'_>) -> Result<(), Error> {
    match payload {
        Payload::ImportSection(imports) => {
            imports.clone().into_imports().try_for_each(|import| not_reserved(import?.module))
        }
        Payload::ExportSection(exports) => {
            exports.clone().into_iter().try_for_each(|export| not_reserved(export?.name))
        }
        Payload::ComponentImportSection(imports) => {
            imports.clone().into_iter().try_for_each(|import| not_reserved(import?.name.name))
        }
        _ => Ok(()),
    }
}

pub(super) fn not_reserved(name: &str) -> Result<(), Error> {
    match name.get(..page::RESERVED.len()) {
        Some(start) if start.eq_ignore_ascii_case(page::RESERVED) => {
            Err(Error::Reserved(format!("{:.100}", name.escape_debug().to_string())))
        }
        _ => Ok(()),
    }
}
