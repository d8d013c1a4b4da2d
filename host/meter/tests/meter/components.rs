//! Components: one count for all their parts, and real ones stay valid.

use std::path::{Path, PathBuf};

use fumehood_meter::{FEATURES, Reason};
use wasmparser::{Validator, WasmFeatures};
use wasmtime::{Engine, PoolingAllocationConfig, ThrownException, Trap};

use crate::guest::{AMPLE, Guest, Limits, config, engines};

/// `run` goes through three instances of a nested component to `probe`. The root only starts a module.
const COMPOSED: &str = r#"(component $root
  (import "probe" (func $probe))
  (core module $relay
    (import "" "next" (func $next))
    (memory 1)
    (data (i32.const 0) "\01")
    (func $start) (start $start)
    (func (export "run") (if (i32.load (i32.const 0)) (then (call $next)))))
  (component $link
    (import "next" (func $next))
    (alias outer $root $relay (core module $relay))
    (core func $next (canon lower (func $next)))
    (core instance $relay (instantiate $relay (with "" (instance (export "next" (func $next))))))
    (func (export "run") (canon lift (core func $relay "run"))))
  (instance $last (instantiate $link (with "next" (func $probe))))
  (instance $middle (instantiate $link (with "next" (func $last "run"))))
  (instance $first (instantiate $link (with "next" (func $middle "run"))))
  (core func $next (canon lower (func $probe)))
  (core instance (instantiate $relay (with "" (instance (export "next" (func $next))))))
  (export "run" (func $first "run")))"#;

fn pooled() -> Engine {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_memories(8).total_tables(1).total_stacks(1).total_gc_heaps(1);
    pool.max_memories_per_module(2).linear_memory_keep_resident(1 << 20);
    Engine::new(config().allocation_strategy(pool)).unwrap()
}

#[test]
fn nested_components_share_one_count() {
    let pooled = pooled();
    for engine in engines().into_iter().chain([&pooled]) {
        let guest = Guest::new(engine, COMPOSED);
        let ended = guest.run(AMPLE);
        assert_eq!(ended.fuel(), 4 + 3 * 5, "{:?}", ended.result);
        assert_eq!(ended.host.depths, [3 * 36]);
        assert_eq!(ended.host.memory, 4 << 16);
        assert_eq!(guest.run(Limits { fuel: 19, stack: 108, ..AMPLE }).reason, None);
        assert_eq!(guest.run(Limits { fuel: 18, ..AMPLE }).reason, Some(Reason::OutOfFuel));
        assert_eq!(guest.run(Limits { stack: 107, ..AMPLE }).reason, Some(Reason::OutOfStack));
    }
}

#[test]
fn a_pool_gets_its_memories_back_unshared_and_untouched() {
    let engine = pooled();
    let earlier = Guest::new(&engine, COMPOSED).run(AMPLE);
    // Each of seven memories finds a word clear, and sets it. The page takes the last slot.
    let instances = "(core instance (instantiate $marker))".repeat(6);
    let marker = format!(
        r#"(component
             (core module $marker (memory 1)
               (func $mark (if (i32.load (i32.const 8)) (then unreachable)) (i32.store (i32.const 8) (i32.const 1)))
               (start $mark)
               (func (export "run")))
             {instances} (core instance $last (instantiate $marker))
             (func (export "run") (canon lift (core func $last "run"))))"#
    );
    earlier.counters().stop();
    let ended = Guest::new(&engine, &marker).run(AMPLE);
    assert_eq!(ended.reason, None);
    ended.result.unwrap();
}

#[test]
fn each_instance_starts_with_its_own_copy_of_its_data() {
    let text = r#"(component
      (core module $empty)
      (core module $checker
        (memory 1) (memory 1)
        (data (memory 1) (i32.const 4) "\01") (data $spare "\02") (data $written (memory 0) (i32.const 8) "\03")
        (func $start
          (memory.init 0 $spare (i32.const 0) (i32.const 0) (i32.const 1))
          (if (i32.ne (i32.load 1 (i32.const 4)) (i32.const 1)) (then unreachable))
          (if (i32.ne (i32.load 0 (i32.const 0)) (i32.const 2)) (then unreachable))
          (if (i32.ne (i32.load 0 (i32.const 8)) (i32.const 3)) (then unreachable))
          (i32.store 1 (i32.const 4) (i32.const 9)))
        (start $start)
        (func (export "run") (memory.init 0 $written (i32.const 0) (i32.const 0) (i32.const 1))))
      (core module $last (import "" "run" (func $run)) (export "run" (func $run)))
      (core instance (instantiate $checker))
      (core instance (instantiate $empty))
      (core instance $second (instantiate $checker))
      (core instance $last (instantiate $last (with "" (instance $second))))
      (func (export "run") (canon lift (core func $last "run")))
      END)"#;
    // A module that is exported keeps its memories, and its code is given new indices for them.
    for end in ["", r#"(export "checker" (core module $checker))"#] {
        let ended = Guest::new(&pooled(), &text.replace("END", end)).run(AMPLE);
        assert_eq!(ended.trap(), Some(Trap::MemoryOutOfBounds));
        assert_eq!(ended.fuel(), 2 * (1 + 12 + 3 * 5 + 3));
        assert_eq!(ended.host.memory, 4 << 16);
    }
}

#[test]
fn exceptions_work_in_a_pool() {
    let text = r#"(component
      (core module $m (tag $t) (func (export "run") (block (try_table (catch $t 0) (throw $t))) (throw $t)))
      (core instance $m (instantiate $m))
      (func (export "run") (canon lift (core func $m "run"))))"#;
    let guest = Guest::new(&pooled(), text);
    for _ in 0..2 {
        let ended = guest.run(AMPLE);
        assert!(ended.result.as_ref().unwrap_err().is::<ThrownException>());
        assert_eq!(ended.fuel(), 2 + 1000 + 16 * 36 + 1000);
        assert_eq!(ended.host.memory, 0);
    }
}

#[test]
fn the_hosts_calls_of_realloc_are_metered_and_leave_the_depth_alone() {
    let text = r#"(component
      (import "probe" (func $probe))
      (import "words" (func $words (result (list string))))
      (core module $heap
        (memory (export "memory") 1)
        (func $place (result i32) (i32.const 1024))
        (func (export "realloc") (param i32 i32 i32 i32) (result i32) (call $place)))
      (core instance $heap (instantiate $heap))
      (core func $probe (canon lower (func $probe)))
      (core func $words (canon lower (func $words)
        (memory (core memory $heap "memory")) (realloc (core func $heap "realloc"))))
      (core module $main
        (import "" "probe" (func $probe)) (import "" "words" (func $words (param i32)))
        (func (export "run") (call $words (i32.const 0)) (call $probe)))
      (core instance $main (instantiate $main
        (with "" (instance (export "probe" (func $probe)) (export "words" (func $words))))))
      (func (export "run") (canon lift (core func $main "run"))))"#;
    for engine in engines() {
        let guest = Guest::new(engine, text);
        let ended = guest.run(AMPLE);
        assert_eq!(ended.fuel(), 4 + 101 * 4, "{:?}", ended.result);
        assert_eq!(ended.host.depths, [36]);
        assert_eq!(guest.run(Limits { stack: 36 + 52, ..AMPLE }).reason, None);
        assert_eq!(guest.run(Limits { stack: 36 + 51, ..AMPLE }).reason, Some(Reason::OutOfStack));
    }
}

fn assert_stays_valid(name: &str, wasm: &[u8]) {
    let rewritten = fumehood_meter::rewrite(wasm).unwrap_or_else(|error| panic!("{name} {error}"));
    let mut validator = Validator::new_with_features(FEATURES | WasmFeatures::CUSTOM_PAGE_SIZES);
    validator.validate_all(&rewritten).unwrap_or_else(|error| panic!("{name}: {error}"));
}

#[test]
fn modules_and_components_can_still_be_passed_around() {
    let text = r#"(component
      (core module $module (func (export "f")))
      (component $empty)
      (component $taker
        (import "module" (core module $module (export "f" (func))))
        (import "component" (component $component))
        (core instance (instantiate $module))
        (instance (instantiate $component)))
      (instance (instantiate $taker (with "module" (core module $module)) (with "component" (component $empty)))))"#;
    assert_stays_valid("taker", &wat::parse_str(text).unwrap());
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn real_guests_stay_valid() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut count = 0;
    for folder in ["host/runtime/builtin", "fixtures/guests", ".tools/guests"] {
        for path in files(&root.join(folder)) {
            let wasm = match path.to_str().unwrap() {
                name if name.ends_with(".wat") || name.ends_with(".wasm") => {
                    wat::parse_file(&path).unwrap()
                }
                name if name.ends_with(".wasm.zst") => {
                    zstd::decode_all(std::fs::File::open(&path).unwrap()).unwrap()
                }
                _ => continue,
            };
            assert_stays_valid(path.to_str().unwrap(), &wasm);
            count += 1;
        }
    }
    assert!(count > 30);
}
