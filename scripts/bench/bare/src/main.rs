//! `bare PLUGIN TOOL INPUT CALLS` prints the microseconds that a call takes in a fresh pooled instance.

use std::time::Instant;

use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Result, Store, bail};

fn main() -> Result<()> {
    let [_, plugin, tool, input, calls] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: bare PLUGIN TOOL INPUT CALLS");
    };
    let mut pool = PoolingAllocationConfig::new();
    pool.total_memories(16).total_tables(16).pagemap_scan(Enabled::Auto);
    pool.linear_memory_keep_resident(2 << 20).table_keep_resident(64 << 10);
    let mut config = Config::new();
    config.consume_fuel(true).cranelift_nan_canonicalization(true).allocation_strategy(pool);
    let engine = Engine::new(&config)?;
    let component = Component::from_file(&engine, plugin)?;
    let mut linker = Linker::new(&engine);
    linker.define_unknown_imports_as_traps(&component)?;
    let linked = linker.instantiate_pre(&component)?;
    let tools = component.get_export_index(None, "fumehood:plugin/tools@0.1.0");
    let Some(entry) = component.get_export_index(tools.as_ref(), "call") else {
        bail!("{plugin} is not a plugin");
    };

    let (calls, started): (u32, _) = (calls.parse()?, Instant::now());
    let mut last = Ok(String::new());
    for _ in 0..calls {
        let mut store = Store::new(&engine, ());
        store.set_fuel(1 << 40)?;
        let instance = linked.instantiate(&mut store)?;
        let call = instance.get_typed_func::<_, (Result<String, String>,)>(&mut store, entry)?;
        (last,) = call.call(&mut store, (tool.as_str(), input.as_str()))?;
    }
    println!("{} {last:?}", started.elapsed().as_secs_f64() * 1e6 / f64::from(calls));
    Ok(())
}
