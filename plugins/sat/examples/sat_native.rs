//! The checker as a native program, which `scripts/bench/sat.py` compares the plugin with.

use fumehood_sdk::{Decision, Result, bail, ensure};

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let (Some(formula), Some(certificate)) = (arguments.next(), arguments.next()) else {
        bail!("usage: sat_native FORMULA CERTIFICATE");
    };
    let verdict = sat::check(sat::Check { formula, certificate, format: None })?;
    ensure!(verdict.verdict == Decision::Pass, "{}", verdict.summary);
    println!("{}\n{}", verdict.summary, verdict.details);
    Ok(())
}
