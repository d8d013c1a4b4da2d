//! Telling a call that carries too much from one that is malformed.
//!
//! wasmtime does not export the type of that error, and its wording may change. So the linked
//! wasmtime is made to raise one, and another error is compared with that.

use std::sync::LazyLock;

use wasmtime::component::{Component, Linker};
use wasmtime::{Engine, Store};

/// Returns a string of one byte.
const SAMPLE: &str = r#"(component
    (core module $m
        (memory (export "memory") 1)
        (data (i32.const 4) "\01")
        (func (export "f") (result i32) i32.const 0))
    (core instance $i (instantiate $m))
    (func (export "f") (result string) (canon lift (core func $i "f") (memory (core memory $i "memory")))))"#;

/// Whether an error says that a call carried more than the store allows.
pub(super) fn is_exceeded(error: &wasmtime::Error) -> bool {
    static WORDS: LazyLock<Option<String>> =
        LazyLock::new(|| call_with_no_room().err().map(|error| error.root_cause().to_string()));
    WORDS.as_ref() == Some(&error.root_cause().to_string())
}

fn call_with_no_room() -> wasmtime::Result<(String,)> {
    let mut config = wasmtime::Config::new();
    config.parallel_compilation(false).memory_reservation(0).memory_guard_size(0);
    let engine = Engine::new(config.memory_reservation_for_growth(0))?;
    let component = Component::from_binary(&engine, &wat::parse_str(SAMPLE)?)?;
    let mut store = Store::new(&engine, ());
    store.set_hostcall_fuel(0);
    let instance = Linker::new(&engine).instantiate(&mut store, &component)?;
    instance.get_typed_func(&mut store, "f")?.call(&mut store, ())
}
