//! Gives CPython a deeper stack, by editing the component that componentize-py built.
//!
//! C code in WebAssembly has two stacks: the native one, and one in its memory, which the linker
//! fixes at 1 MiB. CPython watches only the second, and raises `RecursionError` near its end.

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, Component, ConstExpr, DataSection, Function, FunctionSection, GlobalSection,
    GlobalType, MemorySection, Module, RawSection, ValType,
};
use wasmparser::{Data, DataKind, DataSectionReader, Operator, Parser, Payload, TypeRef};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The new stack. Ordinary recursion takes up to 3.5 times as much of the native one, so this ends first.
const SIZE: u32 = 10 << 20;
const PAGE: u32 = 64 << 10;
/// How far from the end CPython raises `RecursionError`, and how far from it it aborts.
const MARGINS: [u32; 2] = [4 * PAGE, PAGE];
/// CPython's record of the stack that it was built with: its top, and the same two marks.
const BUILT_LIMITS: [u32; 3] = [1 << 20, 0x4000, 0x2000];
/// What each nested deallocation is made to take of the stack.
const DEALLOC_FRAME: i32 = 1024;

const STACK_POINTER: &str = "__stack_pointer";
const DEALLOC: &str = "_Py_Dealloc";

/// The same component with a stack of [`SIZE`].
pub(super) fn deepen(component: &[u8]) -> Result<Vec<u8>> {
    let mut edited = Component::new();
    let mut stacks = 0;
    let mut interpreters = 0;
    for payload in outermost(component)? {
        let Some((id, range)) = payload.as_section() else { continue };
        let mut data = component[range].to_vec();
        if let Payload::ModuleSection { .. } = payload {
            if export(&data, STACK_POINTER)? == Some(0) {
                data = move_stack(&data)?;
                stacks += 1;
            } else if let Some(dealloc) = export(&data, DEALLOC)? {
                data = give_a_frame(&data, dealloc)?;
                interpreters += 1;
            }
        }
        edited.section(&RawSection { id, data: &data });
    }
    if stacks != 1 || interpreters != 1 {
        Err(format!("it has {stacks} stacks and {interpreters} interpreters"))?;
    }
    Ok(edited.finish())
}

/// The parts of a module or a component, without the parts of those that it holds.
fn outermost(binary: &[u8]) -> Result<Vec<Payload<'_>>> {
    let mut depth = 0;
    let mut parts = Vec::new();
    for payload in Parser::new(0).parse_all(binary) {
        match payload? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            part if depth == 1 => parts.push(part),
            _ => {}
        }
    }
    Ok(parts)
}

/// The index of what a module exports under this name.
fn export(module: &[u8], name: &str) -> Result<Option<u32>> {
    let exports = outermost(module)?.into_iter().filter_map(|part| match part {
        Payload::ExportSection(exports) => Some(exports),
        _ => None,
    });
    Ok(exports.flatten().flatten().find(|export| export.name == name).map(|export| export.index))
}

/// Copies a part of a module as it is.
fn copy(part: &Payload<'_>, from: &[u8], to: &mut Module) {
    if let Some((id, range)) = part.as_section() {
        to.section(&RawSection { id, data: &from[range] });
    }
}

/// Puts the stack in new pages after the snapshot, which cost nothing until they are used.
fn move_stack(module: &[u8]) -> Result<Vec<u8>> {
    let mut edited = Module::new();
    let mut stack = 0..0;
    for part in outermost(module)? {
        match part {
            Payload::MemorySection(memories) => {
                let memory = memories.into_iter().next().ok_or("it has no memory")??;
                let mut memory = RoundtripReencoder.memory_type(memory)?;
                let bottom = memory.minimum * u64::from(PAGE);
                stack = u32::try_from(bottom)?..u32::try_from(bottom + u64::from(SIZE))?;
                memory.minimum = (stack.end / PAGE).into();
                memory.maximum = None;
                edited.section(MemorySection::new().memory(memory));
            }
            Payload::GlobalSection(old) => {
                let mut globals = GlobalSection::new();
                let pointer = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
                globals.global(pointer, &ConstExpr::i32_const(stack.end.cast_signed()));
                for global in old.into_iter().skip(1) {
                    RoundtripReencoder.parse_global(&mut globals, global?)?;
                }
                edited.section(&globals);
            }
            Payload::DataSection(old) => {
                let place =
                    ConstExpr::i32_const(find_limits(old.clone(), stack.start)?.cast_signed());
                let limits = [stack.end, stack.start + MARGINS[0], stack.start + MARGINS[1]];
                let mut data = DataSection::new();
                RoundtripReencoder.parse_data_section(&mut data, old)?;
                edited.section(data.active(0, &place, words(limits)));
            }
            other => copy(&other, module, &mut edited),
        }
    }
    Ok(edited.finish())
}

/// The address of CPython's record of its stack. It is static, so it comes before all that a package made.
fn find_limits(segments: DataSectionReader<'_>, size: u32) -> Result<u32> {
    let mut memory = vec![0; size as usize];
    for segment in segments {
        let Data { kind, data, .. } = segment?;
        if let DataKind::Active { offset_expr, .. } = kind
            && let Operator::I32Const { value } = offset_expr.get_operators_reader().read()?
        {
            let start = value.cast_unsigned() as usize;
            let place = memory.get_mut(start..start + data.len());
            place.ok_or("its data is outside its memory")?.copy_from_slice(data);
        }
    }
    let wanted = words(BUILT_LIMITS);
    let word = memory.windows(wanted.len()).step_by(4).position(|found| found == wanted);
    Ok(u32::try_from(4 * word.ok_or("CPython's stack limits are not in its memory")?)?)
}

fn words(values: [u32; 3]) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Has a function of one argument take some of the stack while it runs.
///
/// Freeing a long chain of objects recurses through functions that take none. CPython would never
/// see that it should put the rest off, and would overflow the native stack.
fn give_a_frame(module: &[u8], function: u32) -> Result<Vec<u8>> {
    let parts = outermost(module)?;
    let mut imported_functions = 0;
    let mut imported_globals = Vec::new();
    let mut bodies = Vec::new();
    for part in &parts {
        match part {
            Payload::ImportSection(imports) => {
                for import in imports.clone().into_imports().flatten() {
                    match import.ty {
                        TypeRef::Func(_) => imported_functions += 1,
                        TypeRef::Global(_) => imported_globals.push(import.name),
                        _ => {}
                    }
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            _ => {}
        }
    }
    let pointer = imported_globals.iter().position(|name| *name == STACK_POINTER);
    let pointer = u32::try_from(pointer.ok_or("it imports no stack pointer")?)?;
    let index = (function as usize).checked_sub(imported_functions);
    let index =
        index.filter(|index| *index < bodies.len()).ok_or("it does not define the function")?;

    // The old body becomes a new last function, which the new body calls.
    let mut wrapper = Function::new([]);
    let mut code = wrapper.instructions();
    code.global_get(pointer).i32_const(DEALLOC_FRAME).i32_sub().global_set(pointer);
    code.local_get(0).call(u32::try_from(imported_functions + bodies.len())?);
    code.global_get(pointer).i32_const(DEALLOC_FRAME).i32_add().global_set(pointer).end();
    let wrapper = wrapper.into_raw_body();
    bodies.push(bodies[index]);
    bodies[index] = &wrapper;

    let mut edited = Module::new();
    for part in &parts {
        match part {
            Payload::FunctionSection(old) => {
                let its_type = old.clone().into_iter().nth(index).ok_or("it has no type")??;
                let mut functions = FunctionSection::new();
                RoundtripReencoder.parse_function_section(&mut functions, old.clone())?;
                edited.section(functions.function(its_type));
            }
            Payload::CodeSectionStart { .. } => {
                let mut code = CodeSection::new();
                for body in &bodies {
                    code.raw(body);
                }
                edited.section(&code);
            }
            other => copy(other, module, &mut edited),
        }
    }
    Ok(edited.finish())
}
