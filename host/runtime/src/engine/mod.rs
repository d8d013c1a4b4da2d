//! wasmtime, configured so that a guest computes the same everywhere, and the guests loaded in it.

mod cache;
mod inspect;
mod program;
#[cfg(test)]
mod pulley;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use fumehood_record::units::{Size, Time};
use fumehood_record::{BlobId, Budget};
use rustix::process::{Resource, getrlimit};
use wasmtime::component::{Component, Linker};
use wasmtime::{
    Config, Enabled, Module, PoolingAllocationConfig, Strategy, WasmBacktraceDetails, WasmFeatures,
};

use crate::guest::MAX_GUEST;
use crate::host::Host;
use crate::{Error, Guest, Phase, Result, Watch, abi, profile};
use inspect::{Form, MAX_MEMORIES, MAX_TABLES};

pub(crate) use cache::Cache;
pub(crate) use program::{Entry, Program};

/// The range of native stack that a guest can be given, in bytes.
pub(crate) const STACK: std::ops::RangeInclusive<u64> = 16 << 10..=1 << 30;
/// The native stack beyond the guest's, for host calls made at its deepest.
const HOST_STACK: usize = 1 << 20;
/// How long a guest may take to compile.
const COMPILE_TIME: Duration = Duration::from_secs(300);
/// How often a wait for the compiler asks whether the caller has given up.
const PATIENCE: Duration = Duration::from_millis(20);
/// How many loaded guests an engine keeps.
const LOADED: usize = 64;

/// The engine and its exact version, as a receipt names it.
pub(crate) fn version() -> String {
    format!("wasmtime {}", wasmtime_environ::VERSION)
}

/// A wasmtime engine for one size of native stack.
pub(crate) struct Engine {
    pub(crate) wasmtime: wasmtime::Engine,
    components: OnceLock<Linker<Host>>,
    modules: OnceLock<wasmtime::Linker<Host>>,
    loaded: Mutex<HashMap<BlobId, Arc<Program>>>,
    /// The guests that some thread is loading.
    loading: Mutex<HashSet<BlobId>>,
}

impl Engine {
    pub(crate) fn new(stack: u64, long_lived: bool) -> Result<Self> {
        let mut config = config(stack as usize);
        // By default each memory reserves over 4 GiB of addresses, so that it needs no bounds checks.
        let cramped = getrlimit(Resource::As).current.is_some_and(|limit| limit < 1 << 40);
        if cramped {
            config.memory_reservation(128 << 20);
            config.memory_reservation_for_growth(128 << 20);
            config.memory_guard_size(64 << 10);
        }
        let pooled = (long_lived && !cramped && stack == Budget::default().stack)
            .then(|| wasmtime::Engine::new(config.clone().allocation_strategy(pool())))
            .and_then(|pooled| pooled.inspect_err(|error| tracing::warn!(%error, "no pool")).ok());
        let wasmtime = pooled.map_or_else(|| wasmtime::Engine::new(&config), Ok);
        wasmtime.map(Self::around).map_err(Error::engine)
    }

    fn around(wasmtime: wasmtime::Engine) -> Self {
        Self {
            wasmtime,
            components: OnceLock::new(),
            modules: OnceLock::new(),
            loaded: Mutex::default(),
            loading: Mutex::default(),
        }
    }

    /// A guest, compiled and linked: from memory, else from the cache, else afresh.
    pub(crate) fn load(
        &self,
        guest: &Guest,
        cache: &Cache,
        watch: &dyn Watch,
    ) -> Result<Arc<Program>> {
        let loaded = || self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let loading = || self.loading.lock().unwrap_or_else(PoisonError::into_inner);
        let digest = guest.reference().digest;
        // Calls that arrive together wait for one of them to compile it.
        loop {
            let loaded = loaded();
            match loaded.get(&digest) {
                Some(program) => return Ok(Arc::clone(program)),
                None if loading().insert(digest) => break,
                None if watch.cancelled() => return Err(Error::Cancelled),
                None => drop(loaded),
            }
            std::thread::sleep(PATIENCE);
        }
        let program = self.load_afresh(guest, cache, watch);
        let mut loaded = loaded();
        if loaded.len() >= LOADED {
            loaded.clear();
        }
        loaded.extend(program.iter().map(|program| (digest, Arc::clone(program))));
        loading().remove(&digest);
        program
    }

    fn load_afresh(&self, guest: &Guest, cache: &Cache, watch: &dyn Watch) -> Result<Arc<Program>> {
        let reference = guest.reference();
        if reference.size > MAX_GUEST {
            let message = format!("{} is larger than the limit of {}", guest.name, Size(MAX_GUEST));
            return Err(Error::guest(message, "strip it, or move its data into mounted files"));
        }
        let mut header = [0; 8];
        guest.blob.read_at(0, &mut header)?;
        let form = Form::of(&header);
        let key = self.cache_key(reference.digest);
        let compiled = match cache.load(&self.wasmtime, form, key) {
            Some(compiled) => compiled,
            None => {
                let code = self.compile(guest, form, watch)?;
                cache.keep(&self.wasmtime, form, key, &code).map_err(Error::engine)?
            }
        };
        let program = Arc::new(self.link(&guest.name, compiled)?);
        if !matches!(program.entry, Entry::Plugin { .. }) && guest.has_description()? {
            let message = format!("{} has a plugin's description, and is not a plugin", guest.name);
            return Err(Error::guest(message, "build it again with `fumehood build`"));
        }
        Ok(program)
    }

    /// Names compiled code by all that it depends on.
    fn cache_key(&self, guest: BlobId) -> blake3::Hash {
        struct Stable(blake3::Hasher);
        impl Hasher for Stable {
            fn write(&mut self, bytes: &[u8]) {
                self.0.update(bytes);
            }
            fn finish(&self) -> u64 {
                self.0.count()
            }
        }
        let mut hasher = Stable(blake3::Hasher::new_derive_key("fumehood 1 compiled code"));
        (guest, version(), env!("CARGO_PKG_VERSION")).hash(&mut hasher);
        self.wasmtime.precompile_compatibility_hash().hash(&mut hasher);
        hasher.0.finalize()
    }

    /// Compiles on a thread of its own, which is left behind if it takes too long or the caller gives up.
    fn compile(&self, guest: &Guest, form: Form, watch: &dyn Watch) -> Result<Vec<u8>> {
        let _span = tracing::debug_span!("compile", guest = ?guest.name).entered();
        let bytes = guest.blob.to_vec()?;
        inspect::admit(&guest.name, &bytes)?;
        watch.phase(Phase::Compiling);
        let (engine, (sender, receiver)) = (self.wasmtime.clone(), channel());
        let compile = move || {
            // Not the global pool, whose threads a forked process lacks.
            let pool = rayon::ThreadPoolBuilder::new().stack_size(16 << 20).build();
            let _ = sender.send(pool.map_err(wasmtime::Error::from).and_then(|pool| {
                pool.install(|| match form {
                    Form::Component => engine.precompile_component(&bytes),
                    Form::Module => engine.precompile_module(&bytes),
                })
            }));
        };
        let thread = std::thread::Builder::new().name("compile".into()).stack_size(16 << 20);
        thread.spawn(compile).map_err(|error| Error::engine(error.into()))?;
        let started = Instant::now();
        let why = loop {
            match receiver.recv_timeout(PATIENCE) {
                Ok(Ok(code)) => return Ok(code),
                Ok(Err(error)) => break format!("{error:#}"),
                Err(RecvTimeoutError::Disconnected) => break "the compiler crashed".to_owned(),
                Err(_) if watch.cancelled() => return Err(Error::Cancelled),
                Err(_) if started.elapsed() > COMPILE_TIME => {
                    break format!("it takes longer than the limit of {}", Time(COMPILE_TIME));
                }
                Err(_) => {}
            }
        };
        Err(Error::guest(
            format!("cannot compile {}: {why}", guest.name),
            "check that the file is whole, and built without threads, exceptions, GC or 64-bit memory",
        ))
    }

    fn link(&self, name: &str, compiled: Compiled) -> Result<Program> {
        const OURS: &str = "the host's own functions have distinct names";
        match compiled {
            Compiled::Component(component) => {
                let linker = self.components.get_or_init(|| {
                    let mut linker = Linker::new(&self.wasmtime);
                    abi::p2::link(&mut linker).expect(OURS);
                    linker
                });
                Program::component(name, linker, &component)
            }
            Compiled::Module(module) => {
                let linker = self.modules.get_or_init(|| {
                    let mut linker = wasmtime::Linker::new(&self.wasmtime);
                    abi::p1::link(&mut linker).expect(OURS);
                    linker
                });
                Program::module(name, linker, &module)
            }
        }
    }
}

enum Compiled {
    Component(Component),
    Module(Module),
}

fn config(stack: usize) -> Config {
    // A fixed list, since the default one moves with wasmtime's version and Cargo features.
    let features = WasmFeatures::WASM2.difference(WasmFeatures::GC_TYPES)
        | WasmFeatures::TAIL_CALL
        | WasmFeatures::EXTENDED_CONST
        | WasmFeatures::MULTI_MEMORY
        | WasmFeatures::RELAXED_SIMD
        | WasmFeatures::COMPONENT_MODEL;
    let mut config = Config::new();
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(features, true)
        .strategy(Strategy::Cranelift)
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        .consume_fuel(true)
        .memory_init_cow(true)
        .max_wasm_stack(stack)
        .async_stack_size(stack + HOST_STACK)
        .wasm_backtrace_max_frames(std::num::NonZeroUsize::new(20))
        .wasm_backtrace_details(WasmBacktraceDetails::Disable);
    config
}

/// Slots that fit any guest that is admitted, so that pooling never changes what one sees.
fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_stacks(128)
        .total_memories(256)
        .total_tables(1024)
        .total_core_instances(u32::MAX)
        .max_memories_per_module(MAX_MEMORIES)
        .max_tables_per_module(MAX_TABLES)
        .max_memory_size(4 << 30)
        .table_elements(profile::MAX_TABLE)
        .max_core_instance_size(1 << 30)
        .max_component_instance_size(1 << 30)
        .max_unused_warm_slots(16)
        .table_keep_resident(64 << 10)
        .linear_memory_keep_resident(2 << 20)
        .pagemap_scan(Enabled::Auto);
    pool
}
