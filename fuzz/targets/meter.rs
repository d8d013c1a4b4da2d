//! The meter: a generated module computes the same with it as under wasmtime's own metering.

#![no_main]

#[path = "../../host/meter/tests/meter/differential.rs"]
mod differential;

use arbitrary::Unstructured;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(wasm) = differential::generate(&mut Unstructured::new(bytes)) {
        differential::compare(&wasm, &mut Unstructured::new(bytes), &mut Default::default());
    }
});
