use std::path::Path;

use wit_component::{ComponentEncoder, StringEncoding, dummy_module, embed_component_metadata};
use wit_parser::{ManglingAndAbi, Resolve};

use super::*;

fn load(bytes: Vec<u8>) -> Result<Arc<Program>> {
    let guest = Guest::from_bytes("guest", bytes)?;
    Engine::new(Profile::NEWEST, Budget::default().stack, false)?.load(
        &guest,
        &Cache::new(None),
        &(),
    )
}

#[track_caller]
fn assert_refused(text: &str, reason: &str) {
    let error = load(text.into()).err().unwrap().to_string();
    assert!(error.contains(reason), "{error}");
}

#[test]
fn every_function_of_the_contract_links() {
    let mut resolve = Resolve::new();
    let wit = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../wit");
    let (package, _) = resolve.push_dir(wit).unwrap();
    let world = resolve.select_world(&[package], Some("plugin")).unwrap();
    let mut module = dummy_module(&resolve, world, ManglingAndAbi::Standard32);
    embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8).unwrap();
    let component = ComponentEncoder::default().module(&module).unwrap().encode();
    let program = load(component.unwrap()).unwrap();
    assert!(matches!(program.entry, Entry::Plugin { .. }));
}

#[test]
fn instances_that_double_at_each_level_are_refused() {
    let twice = "(instance (instantiate $c)) (instance (instantiate $c))";
    let nested = (0..30).fold(String::new(), |inner, _| format!("(component $c {inner}) {twice}"));
    assert_refused(&format!("(component {nested})"), "limit of 1000 instances");

    let level =
        |n: u32| format!("(component $c{} (alias outer $top $c{n} (component $c)) {twice})", n + 1);
    let flat: String = (0..30).map(level).collect();
    assert_refused(&format!("(component $top (component $c0) {flat})"), "limit of 1000 instances");

    let passed = format!("(component (component (import \"c\" (component $c)) {twice}))");
    assert_refused(&passed, "passed around as a value");
}

#[test]
fn definitions_count_once_for_each_instance() {
    let module = format!("(core module $m {})", "(global (mut i32) (i32.const 0))".repeat(5000));
    let instances = "(core instance (instantiate $m))".repeat(900);
    assert_refused(&format!("(component {module} {instances})"), "bytes of definitions");
}

#[test]
fn a_function_whose_names_would_multiply_is_not_offered() {
    let with_name = |name: &str| {
        format!(
            r#"(component (core module $m (func (export "f") (param i32))) (core instance $i (instantiate $m))
               (type $e (enum "{name}")) (export $named "e" (type $e))
               (func (export "f") (param "x" $named) (canon lift (core func $i "f"))))"#
        )
    };
    assert!(load(with_name(&"a".repeat(100)).into()).is_ok());
    assert_refused(&with_name(&"a".repeat(101)), "exports nothing to run");
}

#[test]
fn what_cannot_run_is_named() {
    assert_refused("(module (memory 1 1 shared))", "uses threads");
    assert_refused(r#"(module (import "wasi" "thread-spawn" (func)))"#, "uses threads");
    assert_refused(r#"(component (import "wasi:cli/stdout@0.3.0" (instance)))"#, "WASI 0.3");
    assert_refused(r#"(module (import "env" "mystery" (memory 1)))"#, "env::mystery");
    assert_refused("(module (memory i64 1))", "memory64");
    assert_refused("(module)", "no `_start`");
    assert_refused("(component)", "exports nothing to run");
    assert_refused("\0asm\x01\0\0\0\x01\x7f", "not valid WebAssembly");
    assert_refused("hello", "not WebAssembly");
    assert_refused(&format!("(module {})", "(memory 1)".repeat(17)), "limit of 16 memories");
}

#[test]
fn imports_are_checked_before_any_code() {
    // The compiler would refuse these functions, which return nothing.
    let module = r#"(module (import "env" "mystery" (memory 1)) (func (result i32)))"#;
    assert_refused(module, "env::mystery");
    let component =
        r#"(component (core module (func (result i32))) (import "mystery" (core module)))"#;
    assert_refused(component, "cannot link guest");
    assert_refused("(module (func (result i32)))", "cannot compile guest");
}

#[test]
fn a_full_pool_makes_a_call_wait_and_a_child_run_outside_it() {
    let engine = Engine::new(Profile::NEWEST, Budget::default().stack, true).unwrap();
    let text = format!(r#"(module {} (func (export "_start")))"#, "(memory 1)".repeat(16));
    let guest = Guest::from_bytes("guest", text.into()).unwrap();
    let cache = Cache::new(None);
    let ready = |when_full| engine.ready(&guest, &cache, when_full, &()).unwrap();
    let is_pooled = |ready: &Ready| wasmtime::Engine::same(&ready.engine, &engine.wasmtime);

    // Each takes 6 of the 128 slots.
    let mut running: Vec<Ready> = (0..21).map(|_| ready(WhenFull::Wait)).collect();
    assert!(running.iter().all(is_pooled));
    assert!(!is_pooled(&ready(WhenFull::Overflow)));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| ready(WhenFull::Wait));
        std::thread::sleep(3 * POLL_INTERVAL);
        assert!(!waiting.is_finished());
        running.pop();
        assert!(is_pooled(&waiting.join().unwrap()));
    });
}
