//! Turns atomic instructions into plain ones. With one thread and no shared memory, they do the same.
//!
//! C++ libraries use them even where there are no threads. An unaligned access does not trap here.

use wasm_encoder::{BlockType, CodeSection, Encode, InstructionSink, Module, RawSection, ValType};
use wasmparser::{FunctionBody, Parser, Payload, Validator, WasmFeatures};

const PREFIX: u8 = 0xfe;
const NOTIFY: u8 = 0x00;
const FENCE: u8 = 0x03;
/// The first load. From here on, each operation has one opcode for each of [`WIDTHS`].
const FIRST_ACCESS: u8 = 0x10;
/// The last `cmpxchg`.
const LAST_ACCESS: u8 = 0x4e;
/// The operations, in the order of their opcodes. Arithmetic and then `xchg` lie between these.
const LOAD: usize = 0;
const STORE: usize = 1;
const FIRST_ARITHMETIC: usize = 2;
const COMPARE_EXCHANGE: usize = 8;
/// The `i32` and the `i64` opcodes of `add`, `sub`, `and`, `or` and `xor`.
const ARITHMETIC: [[u8; 2]; 5] =
    [[0x6a, 0x7c], [0x6b, 0x7d], [0x71, 0x83], [0x72, 0x84], [0x73, 0x85]];

/// One size of access, with the opcodes of its plain load and store.
struct Width {
    load: u8,
    store: u8,
    is_i64: bool,
    bits: u32,
}

const WIDTHS: [Width; 7] = [
    Width { load: 0x28, store: 0x36, is_i64: false, bits: 32 },
    Width { load: 0x29, store: 0x37, is_i64: true, bits: 64 },
    Width { load: 0x2d, store: 0x3a, is_i64: false, bits: 8 },
    Width { load: 0x2f, store: 0x3b, is_i64: false, bits: 16 },
    Width { load: 0x31, store: 0x3c, is_i64: true, bits: 8 },
    Width { load: 0x33, store: 0x3d, is_i64: true, bits: 16 },
    Width { load: 0x35, store: 0x3e, is_i64: true, bits: 32 },
];

/// The locals that a function gains: an address, then three values of each type.
const ADDED_LOCALS: [(u32, ValType); 2] = [(4, ValType::I32), (3, ValType::I64)];

/// The same core module without atomic instructions, if it is valid once they are allowed.
pub(super) fn lowered(wasm: &[u8], features: WasmFeatures) -> Option<Vec<u8>> {
    if !Parser::is_core_wasm(wasm) {
        return None;
    }
    let mut validator = Validator::new_with_features(features | WasmFeatures::THREADS);
    let types = validator.validate_all(wasm).ok()?;
    let types = types.as_ref();
    let mut module = Module::new();
    let mut code = CodeSection::new();
    let mut first_defined = 0;
    for payload in Parser::new(0).parse_all(wasm) {
        match payload.ok()? {
            Payload::CodeSectionStart { count, .. } => {
                first_defined = types.function_count() - count;
            }
            Payload::CodeSectionEntry(body) => {
                let function = first_defined + code.len();
                let params = types[types.core_function_at(function)].unwrap_func().params().len();
                code.raw(&lowered_body(wasm, &body, params as u32).ok()?);
                if function + 1 == types.function_count() {
                    module.section(&code);
                }
            }
            other => {
                if let Some((id, range)) = other.as_section() {
                    module.section(&RawSection { id, data: &wasm[range] });
                }
            }
        }
    }
    Some(module.finish())
}

fn lowered_body(wasm: &[u8], body: &FunctionBody<'_>, params: u32) -> wasmparser::Result<Vec<u8>> {
    let mut locals = body.get_locals_reader()?;
    let groups = locals.get_count();
    let start_of_locals = locals.original_position();
    let mut first_added = params;
    for _ in 0..groups {
        first_added += locals.read()?.0;
    }
    let mut out = Vec::new();
    (groups + ADDED_LOCALS.len() as u32).encode(&mut out);
    out.extend(&wasm[start_of_locals..locals.original_position()]);
    for (count, ty) in ADDED_LOCALS {
        count.encode(&mut out);
        ty.encode(&mut out);
    }

    let mut has_atomics = false;
    let mut operators = body.get_operators_reader()?;
    while !operators.eof() {
        let (_, start) = operators.read_with_offset()?;
        let bytes = &wasm[start..operators.original_position()];
        match bytes {
            [PREFIX, opcode @ ..=LAST_ACCESS, place @ ..] => {
                has_atomics = true;
                lower(*opcode, place, first_added, &mut out);
            }
            _ => out.extend(bytes),
        }
    }
    Ok(if has_atomics { out } else { body.as_bytes().to_vec() })
}

/// Writes the plain form of one instruction. `place` is its alignment, memory and offset, as encoded.
fn lower(opcode: u8, place: &[u8], address: u32, out: &mut Vec<u8>) {
    let access = |out: &mut Vec<u8>, opcode: u8| {
        out.push(opcode);
        out.extend(place);
    };
    let Some(index) = opcode.checked_sub(FIRST_ACCESS).map(usize::from) else {
        match opcode {
            FENCE => {}
            NOTIFY => {
                // Nobody waits, so it only checks its address.
                InstructionSink::new(out).drop();
                access(out, WIDTHS[0].load);
                InstructionSink::new(out).drop().i32_const(0);
            }
            // To wait on a memory that is not shared is a trap.
            _ => _ = InstructionSink::new(out).unreachable(),
        }
        return;
    };
    let width = &WIDTHS[index % WIDTHS.len()];
    let value = address + if width.is_i64 { 4 } else { 1 };
    let old = value + 1;
    let expected = value + 2;
    let operation = index / WIDTHS.len();
    match operation {
        LOAD => return access(out, width.load),
        STORE => return access(out, width.store),
        COMPARE_EXCHANGE => _ = InstructionSink::new(out).local_set(value).local_set(expected),
        _ => _ = InstructionSink::new(out).local_set(value),
    }
    InstructionSink::new(out).local_tee(address);
    access(out, width.load);
    InstructionSink::new(out).local_set(old);
    let is_conditional = operation == COMPARE_EXCHANGE;
    if is_conditional {
        let mask = u64::MAX >> (64 - width.bits);
        let mut sink = InstructionSink::new(out);
        sink.local_get(old).local_get(expected);
        match width.is_i64 {
            true => sink.i64_const(mask.cast_signed()).i64_and().i64_eq(),
            false => sink.i32_const(mask as i32).i32_and().i32_eq(),
        };
        sink.if_(BlockType::Empty);
    }
    InstructionSink::new(out).local_get(address);
    if let Some(opcodes) = ARITHMETIC.get(operation - FIRST_ARITHMETIC) {
        InstructionSink::new(out).local_get(old).local_get(value);
        out.push(opcodes[usize::from(width.is_i64)]);
    } else {
        InstructionSink::new(out).local_get(value);
    }
    access(out, width.store);
    if is_conditional {
        InstructionSink::new(out).end();
    }
    InstructionSink::new(out).local_get(old);
}
