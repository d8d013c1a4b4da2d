//! What is refused, above all any way to the counters.

use fumehood_meter::{Error, rewrite};

fn refusal(text: &str) -> Error {
    rewrite(&wat::parse_str(text).unwrap()).expect_err(text)
}

#[test]
fn no_index_reaches_what_the_meter_adds() {
    for text in [
        "(module (func (i64.store (i32.const 0) (i64.const -1))))",
        "(module (memory 1) (func (i64.store 1 (i32.const 0) (i64.const -1))))",
        r#"(module (memory 1) (data (memory 1) (i32.const 0) "x"))"#,
        r#"(module (export "memory" (memory 0)))"#,
        "(module (func (local.set 0 (i64.const 1))))",
        "(module (func (br 1)))",
        "(module (func unreachable (local.set 0 (i64.const 1))))",
        "(component (core module (func (drop (memory.size)))))",
        r#"(component (alias core export 0 "fumehood-meter-page" (core memory)))"#,
        r#"(component (core instance (export "memory" (memory 0))))"#,
        "(component (core func (canon lower (func 0))))",
        "(component (core instance (instantiate 0)))",
    ] {
        assert!(matches!(refusal(text), Error::Invalid(_)), "{text}");
    }
}

#[test]
fn no_name_reaches_what_the_meter_adds() {
    for text in [
        r#"(module (memory (export "fumehood-meter-page") 1))"#,
        r#"(module (func (export "fumehood-meter-start")))"#,
        r#"(component (core module (import "fumehood-meter" "fumehood-meter-page" (memory 0))))"#,
        r#"(component (import "fumehood-meter-attach" (func (param "page" (list u8)))))"#,
        r#"(component (component (import "FUMEHOOD-METER-ATTACH" (func))))"#,
        r#"(component (core module $m) (core instance $i) (core instance (instantiate $m (with "fumehood-meter" (instance $i)))))"#,
        r#"(component (import "f" (func $f)) (component $c) (instance (instantiate $c (with "fumehood-meter-attach" (func $f)))))"#,
    ] {
        assert!(matches!(refusal(text), Error::Reserved(_)), "{text}");
    }
}

#[test]
fn features_outside_the_list_are_refused() {
    for text in [
        "(module (memory 64 64 (pagesize 1)))",
        "(module (memory i64 1))",
        "(module (memory 1 1 shared))",
        "(module (type (struct)))",
        "(module (type $t (func)) (func (param (ref $t))))",
        "(module (func try catch_all end))",
    ] {
        assert!(matches!(refusal(text), Error::Invalid(_)), "{text}");
    }
}

#[test]
fn a_guest_at_the_validators_limits_is_told_which() {
    let locals = |count| format!("(module (func (local {})))", "i32 ".repeat(count));
    rewrite(&wat::parse_str(locals(49_994)).unwrap()).unwrap();
    let wanted = "is too large to be metered: a function has more than 49994 locals";
    assert_eq!(refusal(&locals(49_995)).to_string(), wanted);
    let memories = refusal(&format!("(module {})", "(memory 0)".repeat(100))).to_string();
    assert!(memories.starts_with("is too large to be metered: memories"), "{memories}");
    let calls = refusal(&format!("(module (func {}))", "call 0 ".repeat(400_000))).to_string();
    assert!(calls.starts_with("is too large to be metered: function body"), "{calls}");
}

#[test]
fn no_truncated_guest_panics() {
    let wasm = wat::parse_str(include_str!("../../../../fixtures/guests/functions.wat")).unwrap();
    let refused = (0..wasm.len()).filter(|&length| rewrite(&wasm[..length]).is_err()).count();
    assert!(refused > wasm.len() / 2);
}
