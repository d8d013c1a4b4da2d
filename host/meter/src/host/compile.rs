//! Compiles a guest so that its native stack cannot run out before its metered one.
//!
//! No rule over a function's instructions bounds its native frame usefully: an optimiser may keep
//! any number of values alive to save computing them twice. So the frames are read back from the
//! compiled code. If one is too large, a small guest is compiled again without optimisation.
//!
//! A large guest always has a few such frames, with or without optimisation, and keeps its code. If it
//! recurses through one of them until the native stack ends, that is an error and there is no run.

use wasmparser::Parser;
use wasmtime::{Collector, Config, Engine, InstanceAllocationStrategy, OptLevel, WasmFeatures};
use wasmtime_environ::object::{self, Object, ObjectSection, ObjectSymbol};

use super::prologue::{self, Machine};
use crate::error::Error;
use crate::rewrite::{Frame, REWRITTEN_FEATURES, Rewritten, rewrite_with_frames};

/// The most bytes of native stack that a byte of a metered frame may take.
const NATIVE_PER_BYTE: u64 = 8;
/// The most bytes that one native frame may take. The newest frame is not metered until it calls.
const MAX_NATIVE_FRAME: u64 = 4 << 20;
/// The size from which a guest's frames need only be within [`MAX_NATIVE_FRAME`], in bytes.
const LARGE_GUEST: usize = 4 << 20;
/// The native stack for the engine's adapters and trampolines.
const ENGINE_STACK: u64 = 4 << 20;
/// The native stack beyond the guest's, for host calls made at its deepest.
const HOST_STACK: usize = 1 << 20;
/// The most native stack that an argument takes outside its function's own frame.
const ARGUMENT: u64 = 16;

/// The native stack that [`precompile`]d code needs for this much metered stack. It is address space:
/// an ordinary guest touches about twice as many bytes as it is charged.
pub fn native_stack(logical: u64) -> u64 {
    logical.saturating_mul(NATIVE_PER_BYTE).saturating_add(MAX_NATIVE_FRAME + ENGINE_STACK)
}

/// Sets all that rewritten guests need of an engine, for stack limits of up to `stack` bytes.
///
/// That is its features, its stacks and its collector, and its own fuel and NaN handling turned off.
pub fn configure(config: &mut Config, stack: u64) {
    let native = usize::try_from(native_stack(stack)).unwrap_or(usize::MAX);
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(REWRITTEN_FEATURES, true)
        .wasm_branch_hinting(true)
        .relaxed_simd_deterministic(true)
        .cranelift_nan_canonicalization(false)
        .consume_fuel(false)
        .collector(Collector::Copying)
        .gc_heap_initial_size(0)
        .debug_symbols(true)
        .max_wasm_stack(native)
        .async_stack_size(native.saturating_add(HOST_STACK));
}

/// Rewrites a core module or a component, and compiles it for a [`configure`]d engine.
///
/// The result is for `Module::deserialize` or `Component::deserialize`.
pub fn precompile(engine: &Engine, wasm: &[u8]) -> Result<Vec<u8>, Error> {
    let mut rewritten = rewrite_with_frames(wasm)?;
    if wasm.len() >= LARGE_GUEST {
        rewritten.frames.iter_mut().for_each(Vec::clear);
    }
    match compile(engine, &rewritten) {
        Err(Error::TooLarge(_)) => {
            let mut config = engine.config().clone();
            config.cranelift_opt_level(OptLevel::None);
            config.allocation_strategy(InstanceAllocationStrategy::OnDemand);
            compile(&Engine::new(&config).map_err(failed)?, &rewritten)
        }
        compiled => compiled,
    }
}

fn compile(engine: &Engine, rewritten: &Rewritten) -> Result<Vec<u8>, Error> {
    let code = if Parser::is_component(&rewritten.wasm) {
        engine.precompile_component(&rewritten.wasm)
    } else {
        engine.precompile_module(&rewritten.wasm)
    };
    let code = code.map_err(failed)?;
    check_frames(&code, engine.is_pulley(), &rewritten.frames)?;
    Ok(code)
}

fn check_frames(code: &[u8], is_pulley: bool, frames: &[Vec<Frame>]) -> Result<(), Error> {
    let file = object::File::parse(code).map_err(failed)?;
    let machine = match file.architecture() {
        _ if is_pulley => Machine::Pulley,
        object::Architecture::X86_64 => Machine::X86_64,
        object::Architecture::Aarch64 => Machine::Aarch64,
        other => return Err(failed(format!("the meter does not know the frames of {other:?}"))),
    };
    let text = file.section_by_name(".text").ok_or_else(|| failed("it has no code"))?;
    let text = text.data().map_err(failed)?;
    let mut unchecked: usize = frames.iter().map(Vec::len).sum();
    for symbol in file.symbols() {
        let Some((module, function)) = symbol.name().ok().and_then(function_of) else { continue };
        let Some(frames) = frames.get(module) else { continue };
        let body = &text[symbol.address() as usize..][..symbol.size() as usize];
        let native = prologue::frame_size(machine, body);
        let mut allowed = MAX_NATIVE_FRAME;
        if let Ok(found) = frames.binary_search_by_key(&function, |frame| frame.function) {
            allowed =
                allowed.min(NATIVE_PER_BYTE * frames[found].size - ARGUMENT * frames[found].params);
            unchecked -= 1;
        }
        if native > allowed {
            return Err(Error::TooLarge(format!(
                "function {function} needs {native} bytes of native stack, and may have {allowed}"
            )));
        }
    }
    if unchecked > 0 {
        return Err(failed("its functions have no symbols"));
    }
    Ok(())
}

/// The indices of the module and the function in a symbol such as `wasm[0]::function[7]::main`.
fn function_of(symbol: &str) -> Option<(usize, u32)> {
    let (module, rest) = symbol.strip_prefix("wasm[")?.split_once("]::function[")?;
    Some((module.parse().ok()?, rest.split_once(']')?.0.parse().ok()?))
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Compile(format!("{error:#}"))
}
