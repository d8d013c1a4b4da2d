//! Atomic instructions on a memory that is not shared.

use wasmtime::Trap;

use crate::guest::{AMPLE, Guest, NATIVE, module};

const BEFORE: u64 = 0x8877_6655_4433_2211;
const OPERAND: u64 = 0xf0e1_d2c3_b4a5_96f7;

/// How a guest ends that runs some code on a memory which holds `BEFORE` at address 8.
fn trap_of(code: &str) -> Option<Trap> {
    let setup = format!("(i64.store (i32.const 8) (i64.const {BEFORE}))");
    let text = module(&format!(r#"(memory 1) (func (export "run") (local f32) {setup} {code})"#));
    Guest::new(&NATIVE, &text).run(AMPLE).trap()
}

/// Code that traps unless an expression has a value.
fn expect(ty: &str, expression: &str, value: u64) -> String {
    format!("(if ({ty}.ne {expression} ({ty}.const {value})) (then unreachable))")
}

#[test]
fn each_operation_gives_the_old_value_and_changes_only_its_own_bytes() {
    for (ty, size) in [("i32", 32), ("i64", 64)] {
        for bits in [8, 16, 32, 64].into_iter().filter(|bits| *bits <= size) {
            let mask = u64::MAX >> (64 - bits);
            let whole = u64::MAX >> (64 - size);
            let old = BEFORE & mask;
            let (width, sign) =
                if bits < size { (bits.to_string(), "_u") } else { Default::default() };
            let operand = format!("({ty}.const {})", OPERAND & whole);
            let cases = [
                ("add", operand.clone(), old.wrapping_add(OPERAND)),
                ("sub", operand.clone(), old.wrapping_sub(OPERAND)),
                ("and", operand.clone(), old & OPERAND),
                ("or", operand.clone(), old | OPERAND),
                ("xor", operand.clone(), old ^ OPERAND),
                ("xchg", operand.clone(), OPERAND),
                ("cmpxchg", format!("({ty}.const {}) {operand}", BEFORE & whole), OPERAND),
                ("cmpxchg", format!("({ty}.const 0) {operand}"), old),
            ];
            let mut code = String::new();
            for (name, operands, new) in cases {
                let change = format!(
                    "({ty}.atomic.rmw{width}.{name}{sign} offset=8 (i32.const 0) {operands})"
                );
                code += &expect(ty, &change, old);
                code += &expect("i64", "(i64.load (i32.const 8))", BEFORE & !mask | new & mask);
                code += &expect(
                    ty,
                    &format!("({ty}.atomic.load{width}{sign} (i32.const 8))"),
                    new & mask,
                );
                code += &format!(
                    "({ty}.atomic.store{width} (i32.const 8) ({ty}.const {old})) atomic.fence"
                );
            }
            assert_eq!(trap_of(&code), None, "{ty} {bits}");
        }
    }
}

#[test]
fn nobody_is_woken_and_to_wait_is_a_trap() {
    let notify = "(memory.atomic.notify (i32.const 8) (i32.const 1))";
    assert_eq!(trap_of(&expect("i32", notify, 0)), None);
    let wait = "(drop (memory.atomic.wait32 (i32.const 8) (i32.const 0) (i64.const -1)))";
    assert_eq!(trap_of(wait), Some(Trap::UnreachableCodeReached));
}
