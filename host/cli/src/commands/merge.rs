//! `fumehood merge`

use std::path::Path;

use anyhow::Result;
use fumehood_eval::{Evaluation, named_evaluation};
use fumehood_record::Store;

use crate::context::{BundleLimit, Context};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Evaluations' names, or bundles of them, which are imported
    #[arg(required = true, value_name = "NAME|BUNDLE")]
    shards: Vec<String>,
    /// The name of the whole
    #[arg(long)]
    name: String,
    #[command(flatten)]
    bundle: BundleLimit,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let (store, mut names) = (context.store()?, Vec::new());
    for shard in &args.shards {
        if shard.contains(['/', '.']) || Path::new(shard).is_file() {
            let bundle = context.bundle(Path::new(shard), &args.bundle)?;
            store.import(&bundle)?;
            names.extend(bundle.collections().iter().map(Store::imported_name));
        } else {
            names.push(shard.clone());
        }
    }
    let find = |name: &String| named_evaluation(&store, name, "no evaluation");
    let shards: Vec<_> = names.iter().map(find).collect::<Result<_, _>>()?;
    let summary = Evaluation::merge(&store, &shards, &args.name)?.summary();
    if context.json {
        context.console.json(&summary);
    } else {
        context.console.out(&super::evals::in_words(&summary));
    }
    Ok(0)
}
