//! The heap that exceptions live in.

use fumehood_meter::Reason;

use crate::guest::{AMPLE, Ended, Guest, Limits, engines, module};

const LIMIT: u64 = 4 << 20;
/// What the heap may have beyond the amount that is counted: the collector's least size, and a page.
const UNCOUNTED: u64 = (128 << 10) + 64;

/// Throws an exception of `$t`, and catches it as an `exnref`.
fn caught(values: &str) -> String {
    format!("(block (result exnref) (try_table (catch_all_ref 0) (throw $t {values})) unreachable)")
}

/// Runs a guest on each engine, which must agree, and checks that the heap is within what is counted.
fn run(fields: &str, fuel: u64) -> Ended {
    let [native, pulley] = engines().map(|engine| {
        let ended =
            Guest::new(engine, &module(fields)).run(Limits { fuel, exceptions: LIMIT, ..AMPLE });
        let counted = ended.counters().exception_memory().min(LIMIT);
        assert!(
            ended.host.other_memory as u64 <= counted + UNCOUNTED,
            "{}",
            ended.host.other_memory
        );
        assert_eq!(ended.host.memory, 0);
        ended
    });
    assert_eq!(native.reason, pulley.reason);
    assert_eq!(native.counters().fuel(), pulley.counters().fuel());
    native
}

#[test]
fn exceptions_that_are_dropped_take_no_room() {
    let fields = format!(r#"(tag $t) (func (export "run") (loop (drop {}) (br 0)))"#, caught(""));
    let ended = run(&fields, 50_000_000);
    assert_eq!(ended.reason, Some(Reason::OutOfFuel));
    // The frame has one operand, which is an `exnref`, and one clause. One more exception is new.
    assert_eq!(ended.counters().exception_memory(), 8 * ((32 + 4 * 2 + 32) + 32));
}

#[test]
fn exceptions_that_can_be_stored_count_for_good() {
    let chain = format!(
        r#"(tag $t (param exnref)) (func (export "run") (local exnref) (loop (local.set 0 {}) (br 0)))"#,
        caught("(local.get 0)")
    );
    let table = format!(
        r#"(tag $t (param i32)) (table 0 exnref)
           (func (export "run") (loop (drop (table.grow {} (i32.const 1))) (br 0)))"#,
        caught("(i32.const 0)")
    );
    let global = format!(
        r#"(tag $t (param i32)) (global (mut exnref) (ref.null exn))
           (func (export "run") (loop (global.set 0 {}) (br 0)))"#,
        caught("(i32.const 0)")
    );
    for fields in [chain, table, global] {
        let ended = run(&fields, AMPLE.fuel);
        assert_eq!(ended.reason, Some(Reason::ExceptionHeap));
        assert_eq!(ended.counters().exception_memory(), (LIMIT / (8 * 48) + 1) * 8 * 48);
    }
}

#[test]
fn exceptions_that_frames_hold_are_counted() {
    let fields = format!(
        r#"(tag $t (param {})) (func $run (export "run") {} (call $run) throw_ref)"#,
        "v128 ".repeat(100),
        caught(&"(v128.const i64x2 1 2) ".repeat(100)),
    );
    assert_eq!(run(&fields, AMPLE.fuel).reason, Some(Reason::ExceptionHeap));
}
