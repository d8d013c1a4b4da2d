//! Runs `main.js` in the pinned Node, which compiles the engine and its library for the sandbox.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// The bytes of C's stack. It is a little more than `c/native.c` lets the engine use.
const STACK: usize = 4 << 20;
/// The heap that there is from the start, so that a short program need not ask for more.
const HEAP: usize = 4 << 20;

fn main() -> Result<(), Box<dyn Error>> {
    for source in ["build", "c", "lib", "../../plugin-sdk/javascript/builder/locale.js"] {
        println!("cargo:rerun-if-changed={source}");
    }
    let own = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = env::var("OUT_DIR")?;
    // Clippy links nothing, so it need not wait for the engine.
    if cfg!(clippy) {
        return Ok(fs::write(format!("{out}/library.rs"), "id.is_empty().then_some(&[])")?);
    }
    let mut node = Command::new(own.join("../../.tools/js/node/bin/node"));
    node.args(["--no-deprecation", "build/main.js", &out]).env_remove("NODE_OPTIONS");
    if !node.status().map_err(|_| "the pinned Node is not installed; run scripts/setup")?.success()
    {
        return Err("build/main.js failed".into());
    }
    println!("cargo:rustc-link-search=native={out}");
    println!("cargo:rustc-link-lib=static=engine");
    println!("cargo:rustc-link-lib=static=c");
    println!("cargo:rustc-cdylib-link-arg=-zstack-size={STACK}");
    println!("cargo:rustc-cdylib-link-arg=--initial-heap={HEAP}");
    Ok(())
}
