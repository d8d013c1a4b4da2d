//! wasmtime, and the guests that are loaded in it.

mod cache;
pub mod compiler;
mod config;
mod inspect;
mod linkers;
mod program;
#[cfg(test)]
mod pulley;
mod slots;
#[cfg(test)]
mod tests;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use fumehood_machine::Profile;
use fumehood_record::units::Size;
use fumehood_record::{BlobId, Budget};
use quick_cache::sync::GuardResult;
use wasmtime::Module;
use wasmtime::component::Component;

use crate::guest::MAX_GUEST;

use crate::watch::POLL_INTERVAL;
use crate::{Error, Guest, Phase, Result, Watch};
use config::{POOL_SLOTS, Target};
use inspect::Form;
use linkers::Linkers;
use program::unlinkable;
use slots::{Slots, Taken};

pub(crate) use cache::Cache;
pub(crate) use program::{Entry, Program};

/// The range of stack that a guest can be given, in bytes.
pub(crate) const STACK: std::ops::RangeInclusive<u64> = 16 << 10..=1 << 30;
/// How many loaded guests an engine keeps.
const LOADED: usize = 64;
/// How many guests an engine compiles at once. Each may use every processor, and much memory.
const COMPILERS: u32 = 2;

/// The engine and its exact version, as a receipt names it.
pub(crate) fn version() -> String {
    format!("wasmtime {}", wasmtime_environ::VERSION)
}

/// A wasmtime engine for one profile and one size of stack.
pub(crate) struct Engine {
    wasmtime: wasmtime::Engine,
    target: Target,
    profile: Profile,
    linkers: Linkers,
    /// A guest that was refused is kept too, so that each call of it does not compile it again.
    loaded: quick_cache::sync::Cache<BlobId, Result<Arc<Program>, Refusal>>,
    compilers: Arc<Slots>,
    pool: Option<Pool>,
}

struct Pool {
    slots: Arc<Slots>,
    /// An engine with no pool, for the instances that cannot wait for this one's slots.
    overflow: Box<Engine>,
}

/// Why a guest cannot be loaded.
#[derive(Clone)]
struct Refusal {
    message: String,
    hint: String,
}

/// What a call does when the pool has too few free slots for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WhenFull {
    /// It waits for them.
    Wait,
    /// It runs outside the pool. A child must, since its parent holds slots until it ends.
    Overflow,
}

/// A guest that is ready to be instantiated once.
pub(crate) struct Ready {
    pub(crate) engine: wasmtime::Engine,
    pub(crate) program: Arc<Program>,
    _slots: Option<Taken>,
}

enum Compiled {
    Component(Component),
    Module(Module),
}

impl Engine {
    pub(crate) fn new(profile: Profile, stack: u64, long_lived: bool) -> Result<Self> {
        let target = Target::of_this_process();
        let plain = Self::unpooled(target, profile, stack)?;
        if !long_lived || target != Target::Native || stack != Budget::default().stack {
            return Ok(plain);
        }
        match wasmtime::Engine::new(
            target.config(profile, stack).allocation_strategy(config::pool()),
        ) {
            Ok(pooled) => {
                let pool = Pool { slots: Slots::new(POOL_SLOTS), overflow: Box::new(plain) };
                Ok(Self { pool: Some(pool), ..Self::around(pooled, target, profile) })
            }
            Err(error) => {
                tracing::warn!(%error, "no pool");
                Ok(plain)
            }
        }
    }

    fn unpooled(target: Target, profile: Profile, stack: u64) -> Result<Self> {
        let wasmtime =
            wasmtime::Engine::new(&target.config(profile, stack)).map_err(Error::engine)?;
        Ok(Self::around(wasmtime, target, profile))
    }

    fn around(wasmtime: wasmtime::Engine, target: Target, profile: Profile) -> Self {
        Self {
            linkers: Linkers::new(&wasmtime, profile),
            wasmtime,
            target,
            profile,
            loaded: quick_cache::sync::Cache::new(LOADED),
            compilers: Slots::new(COMPILERS),
            pool: None,
        }
    }

    /// Loads a guest, and reserves room for an instance of it.
    pub(crate) fn ready(
        &self,
        guest: &Guest,
        cache: &Cache,
        when_full: WhenFull,
        watch: &dyn Watch,
    ) -> Result<Ready> {
        let program = self.load(guest, cache, watch)?;
        let engine = self.wasmtime.clone();
        let Some(pool) = &self.pool else {
            return Ok(Ready { engine, program, _slots: None });
        };
        let taken = if when_full == WhenFull::Wait && program.slots <= POOL_SLOTS {
            Some(pool.slots.take(program.slots, watch)?)
        } else {
            pool.slots.try_take(program.slots)
        };
        match taken {
            Some(taken) => Ok(Ready { engine, program, _slots: Some(taken) }),
            None => pool.overflow.ready(guest, cache, when_full, watch),
        }
    }

    /// A guest, compiled and linked. Calls that arrive together wait for one of them to load it.
    fn load(&self, guest: &Guest, cache: &Cache, watch: &dyn Watch) -> Result<Arc<Program>> {
        let digest = guest.reference().digest;
        let loaded = loop {
            match self.loaded.get_value_or_guard(&digest, Some(POLL_INTERVAL)) {
                GuardResult::Value(loaded) => break loaded,
                GuardResult::Timeout if watch.cancelled() => return Err(Error::Cancelled),
                GuardResult::Timeout => {}
                GuardResult::Guard(guard) => {
                    let loaded = match self.load_afresh(guest, cache, watch) {
                        Ok(program) => Ok(Arc::new(program)),
                        Err(Error::Guest { message, hint }) => Err(Refusal { message, hint }),
                        Err(other) => return Err(other),
                    };
                    let _ = guard.insert(loaded.clone());
                    break loaded;
                }
            }
        };
        loaded.map_err(|Refusal { message, hint }| Error::Guest { message, hint })
    }

    fn load_afresh(&self, guest: &Guest, cache: &Cache, watch: &dyn Watch) -> Result<Program> {
        if guest.reference().size > MAX_GUEST {
            let message = format!("{} is larger than the limit of {}", guest.name, Size(MAX_GUEST));
            return Err(Error::guest(message, "strip it, or move its data into mounted files"));
        }
        let program = self.link(guest, self.compiled(guest, cache, watch)?)?;
        let may_have_tools = matches!(program.entry, Entry::Plugin { .. } | Entry::Module { .. });
        if !may_have_tools && guest.has_description()? {
            let message = format!("{} has a plugin's description, and is not a plugin", guest.name);
            return Err(Error::guest(message, "build it again with `fumehood build`"));
        }
        Ok(program)
    }

    /// A guest's code, from the cache or else from the compiler.
    fn compiled(&self, guest: &Guest, cache: &Cache, watch: &dyn Watch) -> Result<Compiled> {
        let mut header = [0; 8];
        guest.blob.read_at(0, &mut header)?;
        let form = Form::of(&header);
        let key = self.cache_key(guest.code_digest()?);
        if let Some(compiled) = cache.load(&self.wasmtime, form, key) {
            return Ok(compiled);
        }
        let bytes = guest.blob.to_vec()?;
        inspect::admit(&guest.name, &bytes)?;
        watch.phase(Phase::Compiling);
        let _turn = self.compilers.take(1, watch)?;
        let _lock = cache.lock(key, watch)?;
        // Another process may have compiled it while this one waited for the lock.
        if let Some(compiled) = cache.load(&self.wasmtime, form, key) {
            return Ok(compiled);
        }
        let code = compiler::compile(&guest.name, &bytes, self.target, self.profile, watch)?;
        cache.keep(&self.wasmtime, form, key, &code).map_err(Error::engine)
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
        (guest, self.profile, fumehood_meter::VERSION, version(), env!("CARGO_PKG_VERSION"))
            .hash(&mut hasher);
        self.wasmtime.precompile_compatibility_hash().hash(&mut hasher);
        hasher.0.finalize()
    }

    fn link(&self, guest: &Guest, compiled: Compiled) -> Result<Program> {
        let name = &guest.name;
        let unlinkable = |error: wasmtime::Error| unlinkable(name, &format!("{error:#}"));
        match compiled {
            Compiled::Component(component) => {
                Program::component(name, self.linkers.component(&component).map_err(unlinkable)?)
            }
            Compiled::Module(module) => {
                let pre = self.linkers.module(&module).map_err(unlinkable)?;
                Program::module(name, pre, guest.has_description()?)
            }
        }
    }
}
