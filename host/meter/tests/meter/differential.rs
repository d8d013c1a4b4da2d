//! Compares a generated module under the meter with the same under wasmtime's fuel and canonical
//! NaNs. The fuzz target `meter` runs this too.

use std::pin::pin;
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};

use arbitrary::Unstructured;
use fumehood_meter::{Counters, FEATURES, MeteredStore};
use wasm_smith::{InstructionKind, InstructionKinds};
use wasmparser::{Operator, Parser, Payload, WasmFeatures};
use wasmtime::{
    AsContextMut, Config, Engine, Extern, Instance, Linker, Module, OperatorCost, Store,
    StoreLimits, StoreLimitsBuilder, ThrownException, Trap, Val, ValType,
};

/// The fuel of one call of the original. A call that needs more is not compared.
const FUEL: u64 = 5_000;
/// More than the frames of any call that the original survives.
const STACK: u64 = 16 << 20;

/// Bits that are NaNs of several kinds as `f64` and as pairs of `f32`, and some that make NaNs.
const BITS: [u64; 8] = [
    0xfff9_4567_ffc1_2345,
    0x7ff0_0001_7fa1_2345,
    0xffff_ffff_ffff_ffff,
    0x7ff0_0000_0000_0000,
    0xbff0_0000_bf80_0000,
    0x7f80_0000_ff80_0000,
    0,
    3,
];

static ORIGINAL: LazyLock<Engine> = LazyLock::new(|| {
    let mut prices = OperatorCost::new();
    prices.MemoryCopy = 8;
    prices.MemoryFill = 8;
    prices.MemoryInit = 8;
    prices.TableCopy = 20;
    prices.TableFill = 20;
    prices.TableInit = 20;
    prices.ElemDrop = 20;
    prices.RefFunc = 100;
    prices.TableGrow = 200;
    prices.variable.table_copy_per_element = 4;
    prices.variable.table_fill_per_element = 4;
    prices.variable.table_init_per_element = 4;
    prices.variable.table_grow_per_element = 4;
    let mut config = Config::new();
    config.wasm_features(WasmFeatures::all(), false).wasm_features(FEATURES, true);
    config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    config.consume_fuel(true).operator_cost(prices).max_wasm_stack(64 << 10);
    Engine::new(&config).unwrap()
});

static METERED: LazyLock<[Engine; 2]> = LazyLock::new(|| {
    let mut config = Config::new();
    fumehood_meter::configure(&mut config, STACK);
    [Engine::new(&config).unwrap(), Engine::new(config.target("pulley64").unwrap()).unwrap()]
});

pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return value;
        }
    }
}

/// How much a comparison covered.
#[derive(Debug, Default)]
pub(crate) struct Coverage {
    pub(crate) returns: u32,
    pub(crate) traps: u32,
    pub(crate) exceptions: u32,
    /// The calls whose fuel was compared with wasmtime's.
    pub(crate) fuels: u32,
}

pub(crate) fn generate(input: &mut Unstructured<'_>) -> arbitrary::Result<Vec<u8>> {
    use InstructionKind::*;
    let mut config = wasm_smith::Config {
        gc_enabled: false,
        threads_enabled: false,
        memory64_enabled: false,
        wide_arithmetic_enabled: false,
        export_everything: true,
        disallow_traps: input.arbitrary()?,
        exceptions_enabled: input.arbitrary()?,
        simd_enabled: input.arbitrary()?,
        allow_start_export: false,
        max_imports: 0,
        min_types: 3,
        min_funcs: 3,
        max_funcs: 6,
        max_globals: 8,
        max_tags: 3,
        max_instructions: 300,
        max_memories: 2,
        max_tables: 2,
        max_memory32_bytes: 2 << 16,
        max_table_elements: 50,
        max_data_segments: 2,
        max_element_segments: 2,
        ..Default::default()
    };
    config.relaxed_simd_enabled = config.simd_enabled;
    if input.arbitrary()? {
        config.allowed_instructions =
            InstructionKinds::new(&[Numeric, Control, Variable, Parametric]);
    }
    Ok(wasm_smith::Module::new(config, input)?.to_bytes())
}

/// Calls each export of a module without imports, and panics if the meter makes any difference.
#[expect(unsafe_code, reason = "it loads compiled code")]
pub(crate) fn compare(wasm: &[u8], input: &mut Unstructured<'_>, coverage: &mut Coverage) {
    let original = Module::new(&ORIGINAL, wasm).unwrap();
    let metered = METERED.each_ref().map(|engine| {
        let code = fumehood_meter::precompile(engine, wasm).unwrap();
        // SAFETY: this engine has just compiled it.
        unsafe { Module::deserialize(engine, code) }.unwrap()
    });
    let same_prices = has_prices_of_wasmtime(wasm);
    for export in original.exports() {
        let Some(ty) = export.ty().func().cloned() else { continue };
        let params = ty.params().map(|ty| argument(&ty, input)).collect();
        let call = Call { original: &original, name: export.name(), params };
        let wanted = call.unmetered();
        match wanted.result.as_ref().map_err(String::as_str) {
            Err("OutOfFuel" | "StackOverflow") => continue,
            Err("exception") => coverage.exceptions += 1,
            Err(_) => coverage.traps += 1,
            Ok(_) => coverage.returns += 1,
        }
        let [native, pulley] = metered.each_ref().map(|module| call.metered(module));
        for found in [&native, &pulley] {
            assert_eq!(found.result, wanted.result);
            assert!(found.state == wanted.state, "globals, memories or tables differ");
        }
        assert_eq!(native.fuel, pulley.fuel, "Cranelift and Pulley");
        if same_prices && wanted.result.is_ok() && wanted.fuel < FUEL {
            assert_eq!(native.fuel, wanted.fuel, "the meter and wasmtime");
            coverage.fuels += 1;
        }
    }
}

/// A call of one export in a fresh instance.
struct Call<'a> {
    original: &'a Module,
    name: &'a str,
    params: Vec<Val>,
}

struct Outcome {
    result: Result<Vec<u128>, String>,
    state: Vec<u8>,
    /// The fuel of the call, without that of instantiation.
    fuel: u64,
}

impl Call<'_> {
    fn unmetered(&self) -> Outcome {
        let mut store = store(&ORIGINAL);
        store.set_fuel(FUEL).unwrap();
        let instance = Instance::new(&mut store, self.original, &[]);
        store.set_fuel(FUEL).unwrap();
        let outcome = self.make(&mut store, instance);
        Outcome { fuel: FUEL - store.get_fuel().unwrap(), ..outcome }
    }

    fn metered(&self, module: &Module) -> Outcome {
        let counters = Counters::default();
        counters.set_fuel(u64::MAX);
        counters.set_stack_limit(STACK);
        counters.set_exception_limit(u64::MAX);
        let mut store = MeteredStore::new(store(module.engine()), &counters);
        let pre = Linker::new(module.engine()).instantiate_pre(module).unwrap();
        let instance = block_on(store.instantiate(&pre));
        counters.set_fuel(u64::MAX);
        let outcome = self.make(&mut store, instance);
        assert_eq!(counters.reason(), None);
        assert!(outcome.result.is_err() || counters.stack_used() == 0);
        Outcome { fuel: u64::MAX - counters.fuel().unwrap(), ..outcome }
    }

    fn make(&self, mut store: impl AsContextMut, instance: wasmtime::Result<Instance>) -> Outcome {
        let instance = match instance {
            Ok(instance) => instance,
            Err(error) => {
                return Outcome { result: Err(ending(&error)), state: Vec::new(), fuel: 0 };
            }
        };
        let func = instance.get_func(&mut store, self.name).unwrap();
        let mut results = vec![Val::I32(0); func.ty(&store).results().len()];
        let result = match func.call(&mut store, &self.params, &mut results) {
            Ok(()) => Ok(results.iter().map(bits_of).collect()),
            Err(error) => Err(ending(&error)),
        };
        Outcome { result, state: state(store, instance, self.original), fuel: 0 }
    }
}

fn store(engine: &Engine) -> Store<StoreLimits> {
    let limits = StoreLimitsBuilder::new().memory_size(4 << 20).table_elements(1000);
    let mut store = Store::new(engine, limits.build());
    store.limiter(|limits| limits);
    store
}

/// Whether wasmtime can be given the meter's price for all that is in a module.
fn has_prices_of_wasmtime(wasm: &[u8]) -> bool {
    Parser::new(0).parse_all(wasm).all(|payload| {
        let Payload::CodeSectionEntry(body) = payload.unwrap() else { return true };
        let locals: u32 =
            body.get_locals_reader().unwrap().into_iter().map(|group| group.unwrap().0).sum();
        // A generated function has at most 20 parameters and 20 results.
        locals <= 24
            && body.get_operators_reader().unwrap().into_iter().all(|op| {
                !matches!(
                    op.unwrap(),
                    Operator::Throw { .. } | Operator::ThrowRef | Operator::MemoryGrow { .. }
                )
            })
    })
}

fn argument(ty: &ValType, input: &mut Unstructured<'_>) -> Val {
    let mut bits = || *input.choose(&BITS).unwrap();
    match ty {
        ValType::I32 => Val::I32(bits() as i32),
        ValType::I64 => Val::I64(bits() as i64),
        ValType::F32 => Val::F32(bits() as u32),
        ValType::F64 => Val::F64(bits()),
        ValType::V128 => Val::V128((u128::from(bits()) << 64 | u128::from(bits())).into()),
        ValType::Ref(ty) => Val::null_ref(ty.heap_type()),
    }
}

fn ending(error: &wasmtime::Error) -> String {
    match error.downcast_ref::<Trap>() {
        Some(trap) => format!("{trap:?}"),
        None if error.is::<ThrownException>() => "exception".to_owned(),
        None => error.root_cause().to_string(),
    }
}

fn bits_of(value: &Val) -> u128 {
    match *value {
        Val::I32(value) => value as u128,
        Val::I64(value) => value as u128,
        Val::F32(bits) => bits.into(),
        Val::F64(bits) => bits.into(),
        Val::V128(bits) => bits.as_u128(),
        reference => reference.ref_().unwrap().is_null().into(),
    }
}

/// The contents of the globals and memories that the original exports, and the sizes of its tables.
fn state(mut store: impl AsContextMut, instance: Instance, original: &Module) -> Vec<u8> {
    let mut state = Vec::new();
    for export in original.exports() {
        match instance.get_export(&mut store, export.name()).unwrap() {
            Extern::Global(global) => state.extend(bits_of(&global.get(&mut store)).to_le_bytes()),
            Extern::Memory(memory) => state.extend_from_slice(memory.data(&store)),
            Extern::Table(table) => state.extend(table.size(&store).to_le_bytes()),
            _ => {}
        }
    }
    state
}
