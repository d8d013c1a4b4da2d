//! `fumehood compare`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_report::{Comparison, Gate, Report};

use super::report::{Analysis, Outputs};
use crate::console::Tone;
use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The baseline: an evaluation, or a JSON Lines or CSV file of trial records
    a: PathBuf,
    /// The candidate
    b: PathBuf,
    #[command(flatten)]
    analysis: Analysis,
    /// Exit with 1 if B's success is more than this below A's: 2%, 0.02 or 0
    #[arg(long, alias = "threshold", value_name = "SHARE", value_parser = share, help_heading = GATE)]
    max_drop: Option<f64>,
    /// Forgive a larger drop while it is within the noise
    #[arg(long, requires = "max_drop", help_heading = GATE)]
    allow_noise: bool,
    /// Forgive B for lacking trials that A has
    #[arg(long, requires = "max_drop", help_heading = GATE)]
    allow_unpaired: bool,
    #[command(flatten)]
    outputs: Outputs,
}

const GATE: &str = "A gate for CI";

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    args.outputs.check(&[], &[&args.a, &args.b], context)?;
    let a = args.analysis.load(&args.a, context)?;
    let b = args.analysis.load(&args.b, context)?;
    let [a, b] = [a, b].map(|evaluation| Report::new(evaluation, &args.analysis.options()));
    let mut comparison = Comparison::new(&a, &b);
    let gate = args.max_drop.map(|max_drop| {
        let Args { allow_noise, allow_unpaired, .. } = *args;
        let (passed, reason) = comparison.apply(Gate { max_drop, allow_noise, allow_unpaired });
        (passed, format!(": {reason}"))
    });
    args.outputs.write(&comparison, None, context)?;
    match gate.as_ref().filter(|_| !context.json) {
        Some((true, reason)) => context.console.headline(Tone::Good, "gate passed", reason),
        Some((false, reason)) => context.console.headline(Tone::Bad, "gate failed", reason),
        None => {}
    }
    Ok(gate.is_some_and(|(passed, _)| !passed).into())
}

/// A bare 1 or 5 is refused: as a fraction it would let every drop through.
fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().map(|number| number / whole);
    (share.ok().filter(|share| (0.0..1.0).contains(share)))
        .ok_or("expected a percentage such as 2%, or a fraction below 1 such as 0.02")
}
