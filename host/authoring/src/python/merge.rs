//! Merges shared libraries into one module, in which each address is a constant and each call is direct.

use std::collections::BTreeMap;

use wasm_encoder::reencode::Reencode;
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, ImportSection, MemoryType, Module, NameMap,
    NameSection, RefType, TableSection, TableType, TypeSection, ValType,
};
use wasmparser::TypeRef;

use super::layout::{Layout, STACK};
use super::outline::Result;

/// The function that the module gains, which must run once before any other.
const INITIALIZE: &str = "initialize_libraries";
/// What it calls in each library that has them, a step at a time.
const STEPS: [&str; 2] = ["__wasm_apply_data_relocs", "_initialize"];
const ALLOCATOR: &str = "cabi_realloc";

/// A module that imports its memory from `heap`, and what that must hold at the start.
pub(super) struct Merged {
    pub(super) module: Vec<u8>,
    pub(super) memory: Vec<u8>,
}

/// Merges libraries, each of which comes after those that it needs. A function that none has traps.
pub(super) fn merge(libraries: &[Vec<u8>]) -> Result<Merged> {
    let layout = Layout::of(libraries)?;
    let mut types = TypeSection::new();
    let mut functions = FunctionSection::new();
    let mut code = CodeSection::new();
    for mut library in &layout.libraries {
        let outline = &library.outline;
        library.parse_type_section(&mut types, outline.types.clone().ok_or("it has no types")?)?;
        let own = outline.functions.clone().ok_or("it has no functions")?;
        library.parse_function_section(&mut functions, own)?;
        for body in &outline.bodies {
            library.parse_function_body(&mut code, body.clone())?;
        }
    }
    for (place, import) in &layout.missing {
        let TypeRef::Func(own_type) = import.ty else { unreachable!("only functions are missing") };
        functions.function((&layout.libraries[*place]).type_index(own_type)?);
        let mut trap = Function::new([]);
        trap.instructions().unreachable().end();
        code.function(&trap);
    }
    let initialize = layout.from_host.len() as u32 + functions.len();
    functions.function(types.len());
    types.ty().function([], []);
    code.function(&initializer(&layout));

    let size = 1 + layout.table.len() as u64;
    let mut tables = TableSection::new();
    tables.table(TableType {
        element_type: RefType::FUNCREF,
        table64: false,
        minimum: size,
        maximum: Some(size),
        shared: false,
    });
    let mut elements = ElementSection::new();
    elements.active(None, &ConstExpr::i32_const(1), Elements::Functions((&layout.table).into()));
    let mut globals = GlobalSection::new();
    let pointer = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
    globals.global(pointer, &ConstExpr::i32_const(STACK.cast_signed()));
    let mut exports = ExportSection::new();
    let allocator = layout.exported.get(ALLOCATOR).ok_or("it has no allocator")?;
    exports.export(ALLOCATOR, ExportKind::Func, *allocator);

    let mut module = Module::new();
    module.section(&types).section(&imports(&layout)?).section(&functions).section(&tables);
    module.section(&globals).section(&exports).section(&elements).section(&code);
    module.section(&names(&layout, initialize));
    Ok(Merged { module: module.finish(), memory: layout.memory })
}

fn imports(layout: &Layout<'_>) -> Result<ImportSection> {
    let mut imports = ImportSection::new();
    let memory = MemoryType {
        minimum: 1,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    imports.import("heap", "memory", memory);
    for (place, import) in &layout.from_host {
        (&layout.libraries[*place]).parse_import(&mut imports, *import)?;
    }
    Ok(imports)
}

fn initializer(layout: &Layout<'_>) -> Function {
    let mut function = Function::new([]);
    for step in STEPS {
        for library in &layout.libraries {
            for export in library.outline.exports.iter().filter(|export| export.name == step) {
                function.instructions().call(library.functions[export.index as usize]);
            }
        }
    }
    function.instructions().end();
    function
}

/// The names of the libraries' own functions, by which a patch finds them.
fn names(layout: &Layout<'_>, initialize: u32) -> NameSection {
    let mut in_order = BTreeMap::from([(initialize, INITIALIZE)]);
    for library in &layout.libraries {
        for (name, indices) in &library.outline.names {
            let own =
                indices.iter().filter(|index| **index as usize >= library.outline.imports.len());
            in_order.extend(own.map(|index| (library.functions[*index as usize], *name)));
        }
    }
    let mut functions = NameMap::new();
    for (index, name) in in_order {
        functions.append(index, name);
    }
    let mut names = NameSection::new();
    names.functions(&functions);
    names
}
