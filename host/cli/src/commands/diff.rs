//! `fumehood diff`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_runtime::{Difference, Part, differences};
use serde_json::json;

use crate::context::{BundleLimit, Context};
use crate::text;

/// How many differences in one part of a run are shown without `--json`.
const SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run id, a prefix of one, `last`, `last~1`, or a bundle of one run
    #[arg(value_name = "RUN")]
    first: PathBuf,
    /// Another
    #[arg(value_name = "RUN")]
    second: PathBuf,
    #[command(flatten)]
    bundle: BundleLimit,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let load = |name| context.target(name, &args.bundle)?.only(None);
    let (a, b) = (load(&args.first)?, load(&args.second)?);
    let (found, console) = (differences(&a, &b), &context.console);
    if context.json {
        console
            .json(&json!({"a": a.id, "b": b.id, "same": found.is_empty(), "differences": found}));
        return Ok(0);
    }
    if found.is_empty() {
        console.out(&format!("no difference: both are run {}", a.id));
    }
    for group in found.chunk_by(|a, b| a.part == b.part) {
        console.out(match group[0].part {
            Part::Request => "They were asked different things:",
            Part::Observed => "They saw different things:",
            Part::Result => "Their results differ:",
        });
        for Difference { subject, a: first, b: second, .. } in group.iter().take(SHOWN) {
            console.out(&text::line(&format!(
                "  {subject} is {first} in {:.8}, and {second} in {:.8}",
                a.id, b.id
            )));
        }
        if group.len() > SHOWN {
            console.out(&format!("  ... and {} more; --json lists all", group.len() - SHOWN));
        }
    }
    Ok(0)
}
