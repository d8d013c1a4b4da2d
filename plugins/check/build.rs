//! Starts with room for a small call. Growing a memory changes its pages' protection, which takes
//! longer than such a call does.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo:rustc-cdylib-link-arg=--initial-heap={}", 256 << 10);
    }
}
