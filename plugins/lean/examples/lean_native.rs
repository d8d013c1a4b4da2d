//! Runs `check` outside the sandbox, as the benchmark's peer: `lean_native EXPORT`.

use fumehood_sdk::{Context, Result, anyhow};

fn main() -> Result<()> {
    let export = std::env::args().nth(1).context("usage: lean_native EXPORT")?;
    let check = || lean::check(lean::Check { export, max_terms: None });
    let thread = std::thread::Builder::new().stack_size(256 << 20).spawn(check)?;
    let verdict = thread.join().map_err(|_| anyhow!("the check panicked"))??;
    println!("{}", serde_json::to_string(&verdict)?);
    Ok(())
}
