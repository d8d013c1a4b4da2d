//! `bare PLUGIN TOOL INPUT CALLS` prints the microseconds that a call takes in a fresh pooled instance.

use std::time::Instant;

use fumehood_meter::{Counters, MeteredStore};
use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Result, Store, bail};

const STACK: u64 = 1 << 20;

#[expect(unsafe_code, reason = "it loads compiled code")]
fn main() -> Result<()> {
    let [_, plugin, tool, input, calls] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: bare PLUGIN TOOL INPUT CALLS");
    };
    let mut pool = PoolingAllocationConfig::new();
    pool.total_memories(16).total_tables(16).total_stacks(1).total_gc_heaps(1);
    pool.pagemap_scan(Enabled::Auto);
    pool.linear_memory_keep_resident(2 << 20).table_keep_resident(64 << 10);
    let mut config = Config::new();
    fumehood_meter::configure(&mut config, STACK);
    let engine = Engine::new(config.allocation_strategy(pool))?;
    let code = fumehood_meter::precompile(&engine, &std::fs::read(plugin)?)?;
    // SAFETY: this engine has just compiled it.
    let component = unsafe { Component::deserialize(&engine, code) }?;
    let mut linker = Linker::new(&engine);
    // SAFETY: the only component that it instantiates is metered.
    unsafe { fumehood_meter::add_to_linker(&mut linker, |counters| counters) }?;
    linker.define_unknown_imports_as_traps(&component)?;
    let linked = linker.instantiate_pre(&component)?;
    let tools = component.get_export_index(None, "fumehood:plugin/tools@0.1.0");
    let Some(entry) = component.get_export_index(tools.as_ref(), "call") else {
        bail!("{plugin} is not a plugin");
    };

    let (calls, started): (u32, _) = (calls.parse()?, Instant::now());
    let mut last = Ok(String::new());
    for _ in 0..calls {
        let counters = Counters::default();
        counters.set_fuel(1 << 40);
        counters.set_stack_limit(STACK);
        let mut store = MeteredStore::new(Store::new(&engine, counters.clone()), &counters);
        let instance = linked.instantiate(&mut store)?;
        let call = instance.get_typed_func::<_, (Result<String, String>,)>(&mut store, entry)?;
        (last,) = call.call(&mut store, (tool.as_str(), input.as_str()))?;
    }
    println!("{} {last:?}", started.elapsed().as_secs_f64() * 1e6 / f64::from(calls));
    Ok(())
}
