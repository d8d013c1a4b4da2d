//! Exact fuel and depth, worked out by hand from `docs/internals/metering.md`. Records depend on these.

use fumehood_meter::Reason;
use wasmtime::Trap;

use crate::guest::{AMPLE, Guest, Limits, engines, module};

/// Runs a module on each engine, and checks its fuel, its depth at each probe, and its trap.
#[track_caller]
fn check(fields: &str, fuel: u64, depths: &[u64], trap: Option<Trap>) {
    for engine in engines() {
        let guest = Guest::new(engine, &module(fields));
        let ended = guest.run(AMPLE);
        assert_eq!(ended.trap(), trap, "{:?}", ended.result);
        assert_eq!(ended.reason, None);
        assert_eq!(ended.fuel(), fuel);
        assert_eq!(ended.host.depths, depths);
        if ended.result.is_ok() {
            assert_eq!(ended.counters().stack_used(), 0);
        }
        assert_eq!(guest.run(Limits { fuel, ..AMPLE }).reason, None);
        assert_eq!(guest.run(Limits { fuel: fuel - 1, ..AMPLE }).reason, Some(Reason::OutOfFuel));
        if let Some(&stack) = depths.iter().max().filter(|depth| **depth > 0) {
            assert_eq!(guest.run(Limits { stack, ..AMPLE }).reason, None);
            let short = guest.run(Limits { stack: stack - 1, ..AMPLE });
            assert_eq!(short.reason, Some(Reason::OutOfStack));
        }
    }
}

fn run(body: &str) -> String {
    format!(r#"(memory 1) (table 8 funcref) (func $run (export "run") {body})"#)
}

/// Two instructions, and then ten turns of five.
const COUNTDOWN: &str = "(local $n i32) (local.set $n (i32.const 10))
    (loop $again (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))";
const DIVIDE_BY_ZERO: &str = "(drop (i32.div_u (i32.const 1) (i32.load (i32.const 0))))";

#[test]
fn instructions_cost_one_and_structure_is_free() {
    check(&run(""), 1, &[], None);
    check(
        &run("nop (block (loop (drop (i32.add (i32.const 1) (i32.const 2))))) return"),
        1 + 3,
        &[],
        None,
    );
    check(&run(COUNTDOWN), 1 + 2 + 10 * 5, &[], None);
    check(&run("(drop (f32.sqrt (f32.const -1))) (drop (ref.func $run))"), 1 + 2 + 100, &[], None);
}

#[test]
fn only_the_path_that_is_taken_is_charged() {
    for (choice, arm) in [(0, 2), (1, 1)] {
        let body = format!(
            "(if (i32.const {choice}) (then i32.const 0 drop) (else i64.const 0 i64.eqz drop))"
        );
        check(&run(&body), 1 + 2 + arm, &[], None);
    }
    for (choice, rest) in [(0, 2), (1, 1), (2, 0)] {
        let body = format!(
            "(block (block (br_table 0 1 2 (i32.const {choice}))) i32.const 0 drop) i32.const 0 drop"
        );
        check(&run(&body), 1 + 2 + rest, &[], None);
    }
}

#[test]
fn a_trap_leaves_the_count_that_was_last_posted() {
    let by_zero = Some(Trap::IntegerDivisionByZero);
    // The head of the tenth turn.
    check(&run(&format!("{COUNTDOWN} {DIVIDE_BY_ZERO}")), 1 + 2 + 9 * 5, &[], by_zero);
    check(&run(&format!("{COUNTDOWN} unreachable")), 53, &[], Some(Trap::UnreachableCodeReached));
    check(&run(&format!("(call $probe) {DIVIDE_BY_ZERO}")), 2, &[40], by_zero);
    check(&run("(call_indirect (i32.const 0))"), 3, &[], Some(Trap::IndirectCallToNull));
    // Straight code posts at its 1,001st unit, and at the 1,001st after that.
    let straight = "i32.const 0 drop ".repeat(2500);
    check(&run(&format!("{straight} {DIVIDE_BY_ZERO}")), 2002, &[], by_zero);
    // The dearer path, of 3 + 990, decides where: 8 units after the paths meet.
    let skipped = format!("(if (i32.const 0) (then {}))", "i32.const 0 drop ".repeat(990));
    let after = "i32.const 0 drop ".repeat(20);
    check(&run(&format!("{skipped} {after} {DIVIDE_BY_ZERO}")), 3 + 8, &[], by_zero);
}

#[test]
fn bulk_instructions_are_charged_by_size_first() {
    let sized =
        |op: &str, size: u32| run(&format!("({op} (i32.add (i32.const {size}) (i32.const 0)))"));
    let fill = "memory.fill (i32.const 0) (i32.const 0)";
    check(&sized(fill, 100), 1 + 5 + 8 + 100, &[], None);
    check(&sized(fill, u32::MAX), 14 + u64::from(u32::MAX), &[], Some(Trap::MemoryOutOfBounds));
    check(&run(&format!("({fill} (i32.const 100))")), 1 + 3 + 8 + 100, &[], None);
    check(&run(&format!("({fill} (i32.const 70000))")), 70_012, &[], Some(Trap::MemoryOutOfBounds));
    check(&sized("memory.copy (i32.const 0) (i32.const 9)", 7), 14 + 7, &[], None);
    check(&sized("table.fill (i32.const 0) (ref.null func)", 8), 26 + 4 * 8, &[], None);
    check(&sized("table.copy (i32.const 0) (i32.const 1)", 3), 26 + 4 * 3, &[], None);
    let segments = r#"(data $d "abc") (elem $e func $run $run)"#;
    check(&(sized("memory.init $d (i32.const 0) (i32.const 0)", 3) + segments), 14 + 3, &[], None);
    check(
        &(sized("table.init $e (i32.const 0) (i32.const 0)", 2) + segments),
        26 + 4 * 2,
        &[],
        None,
    );
    check(&(run("(elem.drop $e) (data.drop $d)") + segments), 1 + 20 + 1, &[], None);
    check(&run("(drop (memory.grow (i32.const 2)))"), 2 + 200 + 2 * 1024, &[], None);
    check(&run("(drop (memory.grow (i32.const -1)))"), 2 + 200 + 65_536 * 1024, &[], None);
    check(&run("(drop (table.grow (ref.null func) (i32.const 5)))"), 3 + 200 + 4 * 5, &[], None);
    check(&run("(drop (table.grow (ref.null func) (i32.const -1)))"), 203 + (4 << 24), &[], None);
}

#[test]
fn a_frame_counts_locals_and_operands() {
    check(&run("(call $probe)"), 2, &[32], None);
    check(
        &run("(local i32 v128) i32.const 0 i64.const 0 drop drop (call $probe)"),
        4,
        &[32 + 4 * 4],
        None,
    );
    check(&run(&format!("(local {}) (call $probe)", "f64 ".repeat(100))), 1 + 36 + 1, &[432], None);
}

#[test]
fn every_way_out_of_a_function_releases_its_frame() {
    for (exit, price) in [
        ("", 0),
        ("return", 0),
        ("br 0", 1),
        ("(br_if 0 (i32.const 1)) unreachable", 2),
        ("(br_table 0 0 (i32.const 1))", 2),
        ("(return_call $pair)", 1 + 3),
    ] {
        // `$inner` has at most two results and a condition on its stack, and `$run` has two results.
        let fields = run("(call $inner) drop drop (call $probe)")
            + &format!(
                "(func $inner (result i32 i32) i32.const 1 i32.const 2 i32.const 3 drop (call $probe) {exit})"
            )
            + "(func $pair (result i32 i32) i32.const 1 i32.const 2)";
        check(&fields, 2 + (1 + 3 + 1 + price) + 1, &[40 + 44, 40], None);
    }
}

#[test]
fn tail_calls_use_no_stack() {
    let fields = run("(call $down (i32.const 1000))")
        + "(func $down (param i32) (call $leaf)
             (if (local.get 0) (then (return_call $down (i32.sub (local.get 0) (i32.const 1)))))
             (call $probe))
           (func $leaf)";
    check(&fields, 3 + 1000 * (5 + 4) + 5 + 1, &[36 + 44], None);
}

#[test]
fn a_start_function_is_metered() {
    let fields =
        run("") + &format!("(start $start) (func $start {COUNTDOWN} (call $probe) unreachable)");
    check(&fields, 54, &[44], Some(Trap::UnreachableCodeReached));
}

#[test]
fn an_exception_pays_for_its_throw_and_for_the_frames_that_it_leaves() {
    // `$run` has one operand and one clause, `$middle` nothing, and `$thrower` one operand.
    let depth = 40 + 32 + 36;
    let functions = "(tag $t (param i32)) (func $middle (call $thrower))
        (func $thrower (call $probe) (throw $t (i32.const 7)))";
    let body = "(drop (block (result i32) (try_table (catch $t 0) (call $middle)) unreachable)) (call $probe)";
    let thrown = 3 + 2 + 3 + 1000 + depth / 64;
    check(&(run(body) + functions), thrown + 16 * depth + 1, &[depth, 40], None);

    // An `exnref` operand adds the 48 bytes of the largest exception, and rethrowing makes none.
    let frame = 32 + 4 * (1 + 2) + 48;
    let body = "(block (try_table (catch_all 0)
        (throw_ref (block (result exnref) (try_table (catch_all_ref 0) (call $middle)) unreachable))))
        (call $probe)";
    let depth = frame + 32 + 36;
    let thrown = 4 + 2 + 3 + 1000 + depth / 64;
    check(
        &(run(body) + functions),
        thrown + 16 * depth + 1000 + 16 * frame + 1,
        &[depth, frame],
        None,
    );

    // A loop as the handler: the first turn throws, and the second leaves.
    let body = "(local $turn i32) (loop $again
        (br_if 1 (local.get $turn)) (local.set $turn (i32.const 1))
        (try_table (catch_all $again) (call $middle)))";
    let depth = 44 + 32 + 36;
    let thrown = 7 + 2 + 3 + 1000 + depth / 64;
    check(&(run(body) + functions), thrown + 16 * depth + 2, &[depth], None);

    // Nobody catches it.
    let depth = 32 + 32 + 36;
    check(&(run("(call $middle)") + functions), 2 + 2 + 3 + 1000 + depth / 64, &[depth], None);
}
