//! `fumehood import`

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use fumehood_eval::Evaluation;
use fumehood_record::Store;
use serde_json::json;

use crate::context::{BundleLimit, Context};
use crate::sharing::Trust;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The bundle
    file: PathBuf,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    bundle: BundleLimit,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    // The bundle is checked whole before the store is even opened.
    let (bundle, _) = context.signed_bundle(&args.file, &args.bundle, &args.trust.keys()?)?;
    context.console.doing("importing");
    context.store()?.import(&bundle)?;
    let collections: Vec<String> = bundle.collections().iter().map(Store::imported_name).collect();
    if context.json {
        context.console.json(&json!({"runs": bundle.runs(), "collections": collections}));
    } else {
        let evaluations = bundle.collections().iter().filter(|one| Evaluation::is(one));
        let trials: HashSet<_> = evaluations.flat_map(|collection| &collection.runs).collect();
        for run in bundle.runs().iter().filter(|run| !trials.contains(run)) {
            context.console.out(&format!("imported run {run}"));
        }
        for (collection, name) in bundle.collections().iter().zip(collections) {
            let kind = if Evaluation::is(collection) { "evaluation" } else { "collection" };
            context.console.out(&format!("imported the {kind} {name}"));
        }
        context
            .console
            .hint("an imported result is its sender's word until `fumehood replay` bears it out");
    }
    Ok(0)
}
