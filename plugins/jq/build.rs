//! Gives the interpreter, which recurses, a shadow stack that outlasts the native one. A filter that
//! recurses without end is then reported as a stack overflow, and not as a crash.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo:rustc-cdylib-link-arg=-zstack-size={}", 176 << 20);
    }
}
