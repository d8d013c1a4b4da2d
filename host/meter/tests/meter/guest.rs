//! Runs a metered guest as a host would.

use std::sync::LazyLock;

use fumehood_meter::{Counters, MeteredStore, Reason};
use wasmtime::component::{self, Component};
use wasmtime::{Caller, Config, Engine, Linker, Module, ResourceLimiter, Result, Store, Trap};

use crate::differential::block_on;

pub(crate) const STACK: u64 = 4 << 20;

pub(crate) fn config() -> Config {
    let mut config = Config::new();
    fumehood_meter::configure(&mut config, STACK);
    config
}

pub(crate) static NATIVE: LazyLock<Engine> = LazyLock::new(|| Engine::new(&config()).unwrap());
pub(crate) static PULLEY: LazyLock<Engine> =
    LazyLock::new(|| Engine::new(config().target("pulley64").unwrap()).unwrap());

pub(crate) fn engines() -> [&'static Engine; 2] {
    [&NATIVE, &PULLEY]
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) fuel: u64,
    pub(crate) stack: u64,
    pub(crate) exceptions: u64,
}

pub(crate) const AMPLE: Limits = Limits { fuel: u64::MAX, stack: STACK, exceptions: 1 << 30 };

impl Limits {
    pub(crate) fn counters(self) -> Counters {
        let counters = Counters::default();
        counters.set_fuel(self.fuel);
        counters.set_stack_limit(self.stack);
        counters.set_exception_limit(self.exceptions);
        counters
    }
}

#[derive(Default)]
pub(crate) struct Host {
    counters: Counters,
    /// The stack in use at each call of the import `probe`.
    pub(crate) depths: Vec<u64>,
    /// The bytes of the guest's own memories.
    pub(crate) memory: usize,
    /// The bytes of the meter's pages and the heap for exceptions.
    pub(crate) other_memory: usize,
}

impl Host {
    fn probe(&mut self) -> Result<()> {
        wasmtime::ensure!(self.counters.charge(0).is_some(), "out of fuel");
        self.depths.push(self.counters.stack_used());
        Ok(())
    }
}

impl ResourceLimiter for Host {
    fn memory_growing(&mut self, from: usize, to: usize, _: Option<usize>) -> Result<bool> {
        if self.counters.is_own_growth(to) {
            self.other_memory += to - from;
        } else if to <= 128 << 20 {
            self.memory += to - from;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, to: usize, _: Option<usize>) -> Result<bool> {
        Ok(to <= 1 << 20)
    }
}

pub(crate) struct Ended {
    pub(crate) result: Result<()>,
    pub(crate) host: Host,
    pub(crate) reason: Option<Reason>,
}

impl Ended {
    pub(crate) fn trap(&self) -> Option<Trap> {
        self.result.as_ref().err()?.downcast_ref().copied()
    }

    /// The fuel that a guest with [`AMPLE`] limits used.
    pub(crate) fn fuel(&self) -> u64 {
        AMPLE.fuel - self.host.counters.fuel().unwrap()
    }

    pub(crate) fn counters(&self) -> &Counters {
        &self.host.counters
    }
}

pub(crate) enum Guest {
    Module(Module),
    Component(Component),
}

impl Guest {
    #[expect(unsafe_code, reason = "it loads compiled code")]
    pub(crate) fn new(engine: &Engine, text: &str) -> Self {
        let wasm = wat::parse_str(text).unwrap();
        let code = fumehood_meter::precompile(engine, &wasm).unwrap();
        if wasmparser::Parser::is_component(&wasm) {
            // SAFETY: this engine has just compiled it.
            Self::Component(unsafe { Component::deserialize(engine, code) }.unwrap())
        } else {
            // SAFETY: this engine has just compiled it.
            Self::Module(unsafe { Module::deserialize(engine, code) }.unwrap())
        }
    }

    pub(crate) fn run(&self, limits: Limits) -> Ended {
        block_on(self.run_with(&limits.counters()))
    }

    pub(crate) fn store(&self, counters: &Counters) -> MeteredStore<Host> {
        let engine = match self {
            Self::Module(module) => module.engine(),
            Self::Component(component) => component.engine(),
        };
        let mut store = Store::new(engine, Host { counters: counters.clone(), ..Host::default() });
        store.limiter(|host| host);
        MeteredStore::new(store, counters)
    }

    /// Instantiates the guest, and calls its export `run`.
    pub(crate) async fn run_with(&self, counters: &Counters) -> Ended {
        let mut store = self.store(counters);
        let result = match self {
            Self::Module(module) => run_module(&mut store, module).await,
            Self::Component(component) => run_component(&mut store, component).await,
        };
        Ended { result, host: store.into_data(), reason: counters.reason() }
    }
}

async fn run_module(store: &mut MeteredStore<Host>, module: &Module) -> Result<()> {
    let mut linker = Linker::new(module.engine());
    linker.func_wrap("host", "probe", |mut caller: Caller<'_, Host>| caller.data_mut().probe())?;
    linker.func_wrap_async("host", "yield", |_, ()| Box::new(yield_once()))?;
    let instance = store.instantiate(&linker.instantiate_pre(module)?).await?;
    instance.get_typed_func(&mut *store, "run")?.call_async(store, ()).await
}

#[expect(unsafe_code, reason = "it gives components their page")]
async fn run_component(store: &mut MeteredStore<Host>, component: &Component) -> Result<()> {
    let mut linker = component::Linker::<Host>::new(component.engine());
    // SAFETY: `Guest::new` rewrote the component.
    unsafe { fumehood_meter::add_to_linker(&mut linker, |host| &host.counters) }?;
    linker.root().func_wrap("probe", |mut store, ()| store.data_mut().probe())?;
    linker.root().func_wrap("words", |_, ()| Ok((vec!["word".to_owned(); 100],)))?;
    let instance = linker.instantiate_async(&mut *store, component).await?;
    instance.get_typed_func(&mut *store, "run")?.call_async(store, ()).await
}

async fn yield_once() {
    let mut polled = false;
    std::future::poll_fn(|_| match std::mem::replace(&mut polled, true) {
        true => std::task::Poll::Ready(()),
        false => std::task::Poll::Pending,
    })
    .await;
}

/// A module with these fields, which may call `$probe`.
pub(crate) fn module(fields: &str) -> String {
    format!(r#"(module (import "host" "probe" (func $probe)) {fields})"#)
}
