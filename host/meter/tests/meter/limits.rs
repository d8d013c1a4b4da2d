//! Running out, being stopped, and the native stack.

use std::pin::pin;
use std::task::{Context, Waker};

use fumehood_meter::Reason;
use wasmtime::{Engine, Trap, WasmBacktrace};

use crate::differential::block_on;
use crate::guest::{AMPLE, Guest, Limits, NATIVE, config, engines, module};

/// Guests that never end, and the ways in which they avoid it.
const ENDLESS: [&str; 6] = [
    r#"(func (export "run") (loop (br 0)))"#,
    r#"(func (export "run") (loop (br_table 0 0 (i32.const 0))))"#,
    r#"(func $run (export "run") (return_call $run))"#,
    r#"(tag $t) (func (export "run") (loop (try_table (catch_all 0) (throw $t))))"#,
    r#"(func $start (loop (br 0))) (start $start) (func (export "run"))"#,
    r#"(func (export "run") (call $tree (i32.const 80)))
       (func $tree (param i32) (if (local.get 0) (then
         (call $tree (i32.sub (local.get 0) (i32.const 1)))
         (call $tree (i32.sub (local.get 0) (i32.const 1))))))"#,
];

#[test]
fn fuel_ends_every_kind_of_loop() {
    for fields in ENDLESS {
        for engine in engines() {
            let ended = Guest::new(engine, &module(fields)).run(Limits { fuel: 100_000, ..AMPLE });
            assert_eq!(ended.trap(), Some(Trap::UnreachableCodeReached));
            assert_eq!(ended.reason, Some(Reason::OutOfFuel));
            assert_eq!(ended.counters().fuel(), None);
        }
    }
}

#[test]
fn another_thread_sees_progress_and_stops_every_kind_of_loop() {
    for fields in ENDLESS {
        for engine in engines() {
            let guest = Guest::new(engine, &module(fields));
            let counters = AMPLE.counters();
            let ended = std::thread::scope(|scope| {
                scope.spawn(|| {
                    while counters.fuel() > Some(AMPLE.fuel - 100_000) {
                        std::thread::yield_now();
                    }
                    counters.stop();
                });
                block_on(guest.run_with(&counters))
            });
            assert_eq!(ended.reason, Some(Reason::Stopped));
            assert!(ended.fuel() >= 100_000);
        }
    }
}

#[test]
fn stores_take_turns_on_one_thread() {
    let text = r#"(module (import "host" "yield" (func $yield)) (func (export "run") (loop (call $yield) (br 0))))"#;
    let guest = Guest::new(&NATIVE, text);
    let counters = [AMPLE.counters(), AMPLE.counters()];
    let mut first = pin!(guest.run_with(&counters[0]));
    let mut second = pin!(guest.run_with(&counters[1]));
    let mut context = Context::from_waker(Waker::noop());
    for _ in 0..3 {
        assert!(first.as_mut().poll(&mut context).is_pending());
        assert!(second.as_mut().poll(&mut context).is_pending());
    }
    assert_eq!(counters[0].fuel(), Some(AMPLE.fuel - 6));
    assert_eq!(counters[0].charge(4), Some(AMPLE.fuel - 10));
    counters[1].set_fuel(5);
    assert_eq!(counters[1].charge(6), None);
    assert_eq!(block_on(second).reason, Some(Reason::OutOfFuel));
    assert!(first.as_mut().poll(&mut context).is_pending());
    assert_eq!(counters[0].fuel(), Some(AMPLE.fuel - 12));
}

#[test]
fn bounds_checks_change_no_count() {
    let mut config = config();
    config.memory_reservation(1 << 20).memory_reservation_for_growth(0).memory_guard_size(0);
    let text = module(
        r#"(memory 1) (func (export "run") (drop (memory.grow (i32.const 100))) (call $probe))"#,
    );
    let ended = Guest::new(&Engine::new(&config).unwrap(), &text).run(AMPLE);
    assert_eq!(ended.fuel(), 2 + 200 + 100 * 1024 + 1);
    assert_eq!(ended.host.memory, 101 << 16);
}

/// Recursion whose frames are small by the rules, and as large as can be natively. The code that
/// makes them large is compiled, but never runs.
fn recursions() -> Vec<String> {
    let each = |count, code: &dyn Fn(u32) -> String| (0..count).map(code).collect::<String>();
    let recursion = |locals: &str, body: &str| {
        format!(
            r#"(memory 1) (func (export "run") (call $down (i32.load (i32.const 0))))
               (func $down (param $x i32) {locals}
                 (if (local.get $x) (then {body})) (call $down (local.get $x)))"#
        )
    };
    let call = "(call $down (local.get $x))";
    let product = |n: u32| {
        format!(
            "(i32.store (i32.const {}) (i32.mul (local.get $x) (i32.const {})))",
            4 * n,
            2 * n + 1001
        )
    };
    let case = |n: u32| format!("(if (i32.load (i32.const {})) (then {}))", 4 * n, product(n));
    let load = |n: u32| format!("(f32.load (i32.const {}))", 4 * n);
    let set = |n: u32| format!("(local.set {} (v128.load (i32.const {})))", n + 1, 16 * n);
    let store = |n: u32| format!("(v128.store (i32.const {}) (local.get {}))", 16 * n, n + 1);
    let vectors = format!("(local {})", "v128 ".repeat(500));
    let mut all = vec![
        recursion("", call),
        // Values that an optimiser takes out of a loop.
        recursion("", &format!("(loop {} {call} (br 0))", each(300, &case))),
        recursion(
            "",
            &format!(
                "{} {call} {} (f32.store (i32.const 0) (f32.const 0)) i32.reinterpret_f32 {call} (call $down)",
                each(500, &load),
                "f32.add ".repeat(499)
            ),
        ),
        recursion(&vectors, &format!("{} {call} {}", each(500, &set), each(500, &store))),
        // Arguments that a tail call puts on the stack.
        format!(
            r#"(func $run (export "run") (return_call $wide {}))"#,
            "(v128.const i64x2 0 0) ".repeat(500)
        ) + &format!("(func $wide (param {}) (call $run))", "v128 ".repeat(500)),
    ];
    // Values that an optimiser keeps so as not to compute them twice, in frames of each encoding.
    for count in [12, 60, 300, 4200] {
        all.push(recursion("", &format!("{0} {call} {0}", each(count, &product))));
    }
    all
}

#[test]
fn the_native_stack_never_runs_out_first() {
    for (number, fields) in recursions().iter().enumerate() {
        let fuels = engines().map(|engine| {
            let ended = Guest::new(engine, &module(fields)).run(AMPLE);
            assert_eq!(ended.reason, Some(Reason::OutOfStack), "{number}: {:?}", ended.trap());
            ended.fuel()
        });
        assert_eq!(fuels[0], fuels[1]);
    }
}

#[test]
fn backtraces_keep_names_and_indices() {
    let text = module(r#"(func $outer (export "run") (call $inner)) (func $inner unreachable)"#);
    let error = Guest::new(&NATIVE, &text).run(AMPLE).result.unwrap_err();
    let frames = error.downcast_ref::<WasmBacktrace>().unwrap().frames();
    let frames: Vec<_> =
        frames.iter().map(|frame| (frame.func_index(), frame.func_name())).collect();
    assert_eq!(frames, [(2, Some("inner")), (1, Some("outer"))]);
}
