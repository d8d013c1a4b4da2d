//! Gives the guest a shadow stack that outlasts the kernel's limit on depth.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family.contains("wasm")) {
        println!("cargo:rustc-cdylib-link-arg=-zstack-size={}", 32 << 20);
    }
}
