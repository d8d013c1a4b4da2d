//! NaN bits, against wasmtime with canonical NaNs. Generated modules seldom move floats this much.

use arbitrary::Unstructured;

use crate::differential::{Coverage, compare};
use crate::generated::noise;

const UNARY: [&str; 7] = ["sqrt", "ceil", "floor", "trunc", "nearest", "neg", "abs"];
const BINARY: [&str; 6] = ["add", "sub", "mul", "div", "min", "max"];
const TYPES: [&str; 3] = ["f32", "f64", "v128"];

/// Writes code over three parameters of each type, whose values are mostly NaNs.
struct Writer<'a>(Unstructured<'a>);

impl Writer<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *self.0.choose(choices).unwrap()
    }

    fn local(&mut self, ty: &str) -> String {
        format!("${ty}_{}", self.pick(&[0, 1, 2]))
    }

    fn condition(&mut self) -> String {
        format!("(i32.and (local.get $flags) (i32.const {}))", self.pick(&[1, 2, 4, 64]))
    }

    fn value(&mut self, ty: &str, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return format!("(local.get {})", self.local(ty));
        };
        let shape = if ty == "v128" { self.pick(&["f32x4", "f64x2"]) } else { ty };
        let a = self.value(ty, depth);
        let shallow = self.pick(&[0, depth]);
        let b = self.value(ty, shallow);
        match self.0.int_in_range(0..=10).unwrap() {
            0 | 1 => format!("({shape}.{} {a})", self.pick(&UNARY)),
            2 | 3 => format!("({shape}.{} {a} {b})", self.pick(&BINARY)),
            4 => format!("(select {a} {b} {})", self.condition()),
            5 => format!("(if (result {ty}) {} (then {a}) (else {b}))", self.condition()),
            6 => format!("(block (result {ty}) (drop (br_if 0 {a} {})) {b})", self.condition()),
            7 => format!("(local.tee {} {a})", self.local(ty)),
            8 => self.converted(shape, depth),
            9 if ty == "v128" => match self.pick(&[
                "pmin",
                "pmax",
                "relaxed_min",
                "relaxed_max",
                "relaxed_madd",
                "relaxed_nmadd",
                "lt",
            ]) {
                fused if fused.ends_with("madd") => format!("({shape}.{fused} {a} {b} {b})"),
                op => format!("({shape}.{op} {a} {b})"),
            },
            9 => format!("({ty}.copysign {a} {b})"),
            _ => b,
        }
    }

    fn converted(&mut self, shape: &str, depth: u32) -> String {
        let (op, from) = self.pick(match shape {
            "f32" => &[("demote_f64", "f64"), ("", "v128")],
            "f64" => &[("promote_f32", "f32"), ("", "v128")],
            "f32x4" => &[("demote_f64x2_zero", "v128"), ("splat", "f32")],
            _ => &[("promote_low_f32x4", "v128"), ("splat", "f64")],
        });
        let value = self.value(from, depth);
        match (op, shape) {
            ("", "f32") => format!("(f32x4.extract_lane 1 {value})"),
            ("", _) => format!("(f64x2.extract_lane 1 {value})"),
            _ => format!("({shape}.{op} {value})"),
        }
    }

    fn statement(&mut self, number: u32) -> String {
        let ty = self.pick(&TYPES);
        let value = self.value(ty, 2);
        match self.0.int_in_range(0..=5).unwrap() {
            0 => format!("({ty}.store (i32.const {}) {value})", 16 * number),
            1 => format!("(if {} (then (local.set {} {value})))", self.condition(), self.local(ty)),
            _ => format!("(local.set {} {value})", self.local(ty)),
        }
    }

    /// A function that runs its statements twice, so that values also flow backwards.
    fn function(&mut self, name: u32) -> String {
        let params = TYPES
            .map(|ty| format!("(param ${ty}_0 {ty}) (param ${ty}_1 {ty}) (param ${ty}_2 {ty})"));
        let statements: String = (0..4).map(|number| self.statement(number)).collect();
        let ty = self.pick(&TYPES);
        format!(
            r#"(func (export "{name}") (param $flags i32) {} (result {ty}) (local $again i32)
                 (loop {statements} (br_if 0 (local.tee $again (i32.eqz (local.get $again))))) {})"#,
            params.concat(),
            self.value(ty, 2),
        )
    }
}

#[test]
fn computed_nans_are_canonical_and_moved_ones_keep_their_bits() {
    let mut coverage = Coverage::default();
    for seed in 0..20 {
        let bytes = noise(seed);
        let mut writer = Writer(Unstructured::new(&bytes));
        let functions: String = (0..30).map(|name| writer.function(name)).collect();
        let text = format!(r#"(module (memory (export "memory") 1) {functions})"#);
        println!("seed {seed}");
        compare(&wat::parse_str(text).unwrap(), &mut Unstructured::new(&bytes), &mut coverage);
    }
    assert_eq!(coverage.returns, 600);
}
