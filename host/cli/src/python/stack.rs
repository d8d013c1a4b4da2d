//! Gives CPython a deeper stack, by editing the component that componentize-py built.
//!
//! C code in WebAssembly has two stacks: the native one, and one in its memory, which the linker
//! fixes at 1 MiB. CPython watches only the second, and raises `RecursionError` near its end.

use anyhow::{Context, Result, bail};
use wasm_encoder::{ConstExpr, Encode, Function, SectionId};
use wasmparser::{
    BinaryReader, Data, DataKind, FunctionBody, Global, ImportSectionReader, MemoryType, Operator,
    TypeRef,
};

use super::binary::{Binary, encoded};

/// The new stack. Ordinary recursion takes up to 3.5 times as much of the native one, so this ends first.
const SIZE: u32 = 10 << 20;
const PAGE: u32 = 64 << 10;
/// How far from the end CPython raises `RecursionError`, and how far from it it aborts.
const MARGINS: [u32; 2] = [4 * PAGE, PAGE];
/// CPython's record of the stack that it was built with: its top, and the same two marks.
const BUILT_LIMITS: [u32; 3] = [1 << 20, 0x4000, 0x2000];
/// What each nested deallocation is made to take of the stack.
const DEALLOC_FRAME: i32 = 1024;

const MODULE_SECTION: u8 = 1;
const STACK_POINTER: &str = "__stack_pointer";
const DEALLOC: &str = "_Py_Dealloc";

/// The same component with a stack of [`SIZE`].
pub(super) fn deepen(component: &[u8]) -> Result<Vec<u8>> {
    let mut component = Binary::read(component)?;
    let mut edits = (0, 0);
    for (_, bytes) in component.sections.iter_mut().filter(|(id, _)| *id == MODULE_SECTION) {
        let mut module = Binary::read(bytes)?;
        if module.export(STACK_POINTER)? == Some(0) {
            move_stack(&mut module)?;
            edits.0 += 1;
        } else if let Some(dealloc) = module.export(DEALLOC)? {
            give_a_frame(&mut module, dealloc)?;
            edits.1 += 1;
        } else {
            continue;
        }
        *bytes = module.to_bytes();
    }
    if edits != (1, 1) {
        bail!("it has {} stacks and {} interpreters", edits.0, edits.1);
    }
    Ok(component.to_bytes())
}

/// Puts the stack in new pages after the snapshot, which cost nothing until they are used.
fn move_stack(module: &mut Binary) -> Result<()> {
    let memory: Vec<MemoryType> = module.items(SectionId::Memory)?;
    let pages = u32::try_from(memory.first().context("it has no memory")?.initial)?;
    let end = pages.checked_mul(PAGE).context("its memory is full")?;
    let top = end.checked_add(SIZE).context("its memory is full")?;

    let limits = find_limits(module, end)?;
    let mut segment = vec![0];
    ConstExpr::i32_const(limits.cast_signed()).encode(&mut segment);
    words([top, end + MARGINS[0], end + MARGINS[1]]).as_slice().encode(&mut segment);
    module.append(SectionId::Data, &segment)?;

    // Flags for no maximum, and the size.
    let mut memory = vec![0];
    (top / PAGE).encode(&mut memory);
    module.splice(SectionId::Memory, module.span::<MemoryType>(SectionId::Memory, 0)?, &memory)?;

    // A mutable i32, and its value.
    let mut pointer = vec![0x7f, 1];
    ConstExpr::i32_const(top.cast_signed()).encode(&mut pointer);
    module.splice(SectionId::Global, module.span::<Global<'_>>(SectionId::Global, 0)?, &pointer)?;
    Ok(())
}

/// The address of CPython's record of its stack. It is static, so it comes before all that a package made.
fn find_limits(module: &Binary, size: u32) -> Result<u32> {
    let mut memory = vec![0; size as usize];
    for Data { kind, data, .. } in module.items(SectionId::Data)? {
        if let DataKind::Active { offset_expr, .. } = kind
            && let Operator::I32Const { value } = offset_expr.get_operators_reader().read()?
        {
            let start = value.cast_unsigned() as usize;
            let place = memory.get_mut(start..start + data.len());
            place.context("its data is outside its memory")?.copy_from_slice(data);
        }
    }
    let wanted = words(BUILT_LIMITS);
    let word = memory.windows(wanted.len()).step_by(4).position(|found| found == wanted);
    Ok(u32::try_from(4 * word.context("CPython's stack limits are not in its memory")?)?)
}

fn words(values: [u32; 3]) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Has a function of one argument take some of the stack while it runs.
///
/// Freeing a long chain of objects recurses through functions that take none. CPython would never
/// see that it should put the rest off, and would overflow the native stack.
fn give_a_frame(module: &mut Binary, function: u32) -> Result<()> {
    let imports = module.section(SectionId::Import)?;
    let imports = ImportSectionReader::new(BinaryReader::new(imports, 0))?.into_imports();
    let imports = imports.collect::<Result<Vec<_>, _>>()?;
    let mut globals = imports.iter().filter(|import| matches!(import.ty, TypeRef::Global(_)));
    let pointer = globals.position(|import| import.name == STACK_POINTER);
    let pointer = u32::try_from(pointer.context("it imports no stack pointer")?)?;
    let imported = imports.iter().filter(|import| matches!(import.ty, TypeRef::Func(_))).count();
    let types: Vec<u32> = module.items(SectionId::Function)?;
    let index = (function as usize).checked_sub(imported).filter(|index| *index < types.len());
    let index = index.context("it does not define the function")?;

    // The old body becomes a new last function, which the new body calls.
    let mut wrapper = Function::new([]);
    let mut code = wrapper.instructions();
    code.global_get(pointer).i32_const(DEALLOC_FRAME).i32_sub().global_set(pointer);
    code.local_get(0).call(u32::try_from(imported + types.len())?);
    code.global_get(pointer).i32_const(DEALLOC_FRAME).i32_add().global_set(pointer).end();
    let body = module.span::<FunctionBody<'_>>(SectionId::Code, index)?;
    let old = module.splice(SectionId::Code, body, &encoded(&wrapper))?;
    module.append(SectionId::Code, &old)?;
    module.append(SectionId::Function, &encoded(&types[index]))
}
