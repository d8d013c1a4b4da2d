//! The edits of a module, on a small one.

use std::sync::Arc;

use fumehood_languages::{PYTHON, PYTHON_SCIENTIFIC};
use fumehood_record::Store;
use fumehood_runtime::{Call, Guest, Options, Runtime};

use super::image::with_memory;
use super::interpreter::patch;
use super::link::link;

/// `total` reaches `price` directly and through the table, and adds a byte of memory.
const BASE: &str = r#"(module
    (import "wasi_snapshot_preview1" "sched_yield" (func $yield (result i32)))
    (type $number (func (result i32)))
    (memory (export "memory") 1)
    (global (mut i32) (i32.const 5))
    (table funcref (elem $price))
    (data (i32.const 16) "\01")
    (func $price (result i32) (i32.const 10))
    (func $total (result i32)
        (i32.add (i32.add (call $price) (call_indirect (type $number) (i32.const 0)))
            (i32.add (call $yield) (i32.load8_u (i32.const 16))))))"#;

const PATCH: &str = r#"(module
    (import "base" "price" (func $old_price (result i32)))
    (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
    (import "base" "total" (func $total (result i32)))
    (import "base" "markup" (global $markup (mut i32)))
    (func (export "price") (result i32) (i32.add (call $old_price) (global.get $markup)))
    (func (export "_start") (call $exit (call $total))))"#;

fn binary(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap()
}

fn status(module: Vec<u8>) -> Option<u32> {
    let folder = tempfile::tempdir().unwrap();
    let call = Call::new(Guest::from_bytes("test", module).unwrap());
    let store = Store::open(folder.path()).unwrap();
    Runtime::new(Options::default())
        .run(&store, call, Arc::new(()))
        .unwrap()
        .record
        .result
        .exit_code
}

#[test]
fn every_caller_gets_the_patch_and_the_patch_gets_the_original() {
    assert_eq!(status(link(&binary(BASE), &binary(PATCH)).unwrap()), Some(15 + 15 + 1));
}

#[test]
fn a_function_that_is_missing_or_ambiguous_is_named() {
    let missing = link(&binary(BASE), &binary(&PATCH.replace("\"total\"", "\"sum\"")));
    assert_eq!(missing.unwrap_err().to_string(), "it has no sum");
    let twice = BASE.replace("(func $total", r#"(func (@name "price")) (func $total"#);
    let ambiguous = link(&binary(&twice), &binary(PATCH));
    assert_eq!(ambiguous.unwrap_err().to_string(), "it has 2 functions named price");
}

#[test]
fn a_snapshot_takes_the_place_of_the_data_and_may_be_larger() {
    let linked = link(&binary(BASE), &binary(PATCH)).unwrap();
    let mut memory = vec![0; 2 << 16];
    memory[100_000] = 9;
    assert_eq!(status(with_memory(&linked, &memory).unwrap()), Some(30));
    memory[16] = 7;
    assert_eq!(status(with_memory(&linked, &memory).unwrap()), Some(37));
    assert!(with_memory(&linked, &memory[1..]).is_err());
}

#[test]
fn the_real_patches_are_valid() {
    for folders in [&[&PYTHON][..], &[&PYTHON, &PYTHON_SCIENTIFIC]] {
        wasmparser::validate(&patch(folders).unwrap()).unwrap();
    }
}
